"""Draws the rows of docs/performance.md that have a target above 1."""

from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"


def rows_with_targets(page: str) -> list[tuple[str, float, float]]:
    """Each row's title, ratio and target."""
    rows = []
    for line in page.splitlines():
        match [cell.strip(" *") for cell in line.split("|")[1:-1]]:
            case [work, _, peer, ratio, target, _, _, _] if target[:1].isdigit():
                title = f"{work}\nagainst {peer.rpartition(', ')[0] or 'pyAgrum'}"
                rows += [(title, float(ratio), float(target))] if float(target) > 1 else []
    # There is a row of marginals for each of many networks; the weakest stands for them.
    marginals = sorted((row for row in rows if "marginals" in row[0]), key=lambda row: row[1])
    return [row for row in rows if row not in marginals[1:]]


def main() -> None:
    titles, ratios, targets = zip(
        *rows_with_targets((DOCS / "performance.md").read_text("utf-8")), strict=True
    )
    figure = Figure(figsize=(8, 0.36 * len(titles) + 0.8), layout="constrained")
    axes, places = figure.subplots(), range(len(titles))
    bars = axes.barh(places, ratios, 0.6, color="#9cc3e6", label="measured")
    axes.scatter(targets, places, 160, "#1b2a3a", marker="|", label="target")
    axes.bar_label(bars, [f"{ratio:,.{int(ratio < 100)}f}" for ratio in ratios], padding=8)
    axes.set_yticks(places, titles, fontsize=8)
    axes.set(xscale="log", xlabel="Times as fast as the peer", xlim=(1, 4 * max(ratios)))
    axes.set_ylim(len(titles) - 0.5, -0.5)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(DOCS / "images/performance.png", dpi=110)


if __name__ == "__main__":
    main()
