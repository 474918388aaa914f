from pathlib import Path
from typing import Annotated

from typer import Option

import bayesift
from bayesift.cli._arguments import AsOf, Data
from bayesift.cli._output import notice, print_figures


def train(
    data: Data,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The model to write.")],
    label: Annotated[
        str | None, Option(metavar="COLUMN", help="Says which are fake.", show_default="fake")
    ] = None,
    positive: Annotated[
        str | None, Option(metavar="VALUE", help="The label of a fake, if not 1, true or yes.")
    ] = None,
    id: Annotated[
        str | None, Option(metavar="COLUMN", help="Names each account in the scores.")
    ] = None,
    spec: Annotated[
        Path | None, Option(metavar="FILE", help="A TOML file of features and settings.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="NAME", help="The kind of model.", show_default="naive")
    ] = None,
    as_of: AsOf = None,
) -> None:
    """Learn from checked accounts, and print figures from held-out folds."""
    from bayesift.screening._formats import check_not_an_input

    check_not_an_input(output, [*data, spec])
    screener = bayesift.Screener.train(data, label, id, spec, model, as_of, positive=positive)
    screener.save(output)
    for column, reason in screener.left_out.items():
        notice(f"Left out {column}: {reason}.")
    notice(
        f"Wrote {output}, with {len(screener.features)} features: {', '.join(screener.features)}."
    )
    print_figures("Figures from held-out folds", screener.held_out)
