"""edge_strengths."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bayesift._base._errors import InputError
from bayesift._base._progress import status_line
from bayesift._base._seed import Seed
from bayesift._base._types import TableLike, checked_count
from bayesift._core import BUNDLE
from bayesift.network._cases import Cases
from bayesift.network._evidence import as_table
from bayesift.network._families import Edge
from bayesift.network._kinds import Kinds
from bayesift.network._sampling import native_seed
from bayesift.network.structure._classes import compelled
from bayesift.network.structure._search import GraphSearch, Tiers

if TYPE_CHECKING:
    import polars as pl

# The engine counts a bundle of replicates together, in 32 bits.
MOST_ROWS = (1 << 32) - 1
# The weights that are drawn at a time, unless one bundle has more.
MOST_WEIGHTS = 1 << 26


def edge_strengths(
    frame: TableLike,
    replicates: int = 200,
    seed: Seed = 0,
    *,
    score: Literal["bic", "bdeu"] = "bic",
    method: Literal["search", "chow-liu"] = "search",
    max_parents: int | None = None,
    required: Iterable[Edge] = (),
    forbidden: Iterable[Edge] = (),
    tiers: Tiers = (),
    kinds: Kinds = None,
    alpha: float = 1.0,
    weights: ArrayLike | None = None,
    progress: bool = True,
) -> pl.DataFrame:
    """How often each edge is learned again when the rows are resampled.

    Parameters
    ----------
    frame : frame or array
        The rows to resample.
    replicates : int, optional
        The number of bootstrap samples.
    seed, score, method, max_parents, required, forbidden, tiers, kinds, alpha, weights, progress
        As for `learn_structure`.

    Returns
    -------
    polars.DataFrame
        A row for each pair `a`, `b` that was ever linked, strongest first. `strength` is the share
        of the replicates that link them, and `direction` the share of those in which a leads to b.
        An edge that an equivalent graph reverses counts half each way.

    See Also
    --------
    average_structure, plot_strengths

    Examples
    --------
    >>> import polars as pl
    >>> import bayesift as bs
    >>> rain = [0, 0, 1] * 50
    >>> bs.edge_strengths(pl.DataFrame({"rain": rain, "wet": rain})).rows()
    [('rain', 'wet', 1.0, 0.5)]
    """
    import polars as pl

    table, count = as_table(frame), checked_count("replicates", replicates)
    search = GraphSearch.of(table, score, method, max_parents, required, forbidden, tiers, alpha)
    # In the order of their names, so that that of the columns changes nothing.
    by_name = sorted(range(len(table.names)), key=lambda at: str(table.names[at]))
    search.check(cases := Cases.of(table.select(by_name), weights, kinds))
    wanted, banned = set(search.required), set(search.forbidden)

    def is_fixed(edge: Edge) -> bool:
        is_mixed = edge[0] in cases.codes and edge[1] in cases.continuous
        return is_mixed or edge in wanted or edge[::-1] in banned

    halves = Counter[Edge]()
    with status_line("Resampling", progress, [count]) as show:
        for done, edges in enumerate(_graphs(search, cases, count, native_seed(seed)), start=1):
            directed = compelled(edges, is_fixed)
            halves.update(edges + [one if one in directed else one[::-1] for one in edges])
            show(f"{done:,} of {count:,} replicates", done)
    place = {name: at for at, name in enumerate(table.names)}
    pairs = sorted({tuple(sorted(map(place.__getitem__, edge))) for edge in halves})
    ends = [(table.names[a], table.names[b]) for a, b in pairs]
    rows = [
        (a, b, (both := halves[a, b] + halves[b, a]) / (2 * count), halves[a, b] / both)
        for a, b in ends
    ]
    name_type = pl.Int64 if all(isinstance(name, int) for name in place) else pl.String
    schema = {"a": name_type, "b": name_type, "strength": pl.Float64, "direction": pl.Float64}
    # Sorted here, since polars would need its threads, which a forked process lacks.
    rows.sort(key=lambda row: -row[2])
    return pl.DataFrame(rows, schema, orient="row", strict=False)


def _graphs(search: GraphSearch, cases: Cases, count: int, seed: int) -> Iterator[list[Edge]]:
    if not 1 <= round(cases.total) <= MOST_ROWS:
        raise InputError(
            f"the weights count rows, and sum to {cases.total:.3g}; scale them to sum to the "
            f"number of rows, from 1 to {MOST_ROWS:,}"
        )
    random = np.random.default_rng(seed)
    bundles = max(1, min(2 * (os.cpu_count() or 1), MOST_WEIGHTS // (BUNDLE * cases.rows)))
    together = 1 if cases.gaps else bundles * BUNDLE
    for start in range(0, count, together):
        draws = [
            (_resampled(cases, random), native_seed(random))
            for _ in range(count)[start:][:together]
        ]
        weights, seeds = zip(*draws, strict=True)
        if cases.gaps:
            # Each replicate draws its own missing cells, or they would seem certain.
            yield search.run(replace(cases, weights=weights[0].astype(float)), seeds[0])
        else:
            yield from search.on_replicates(cases, np.array(weights), list(seeds))


def _resampled(cases: Cases, random: np.random.Generator) -> NDArray[np.uint32]:
    """How often each row is drawn."""
    if cases.weights is None:
        counts = np.bincount(random.integers(cases.rows, size=cases.rows), minlength=cases.rows)
    else:
        counts = random.multinomial(round(cases.total), cases.weights / cases.total)
    return counts.astype(np.uint32)
