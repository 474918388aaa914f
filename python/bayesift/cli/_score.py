from pathlib import Path
from typing import Annotated

from typer import Option

from bayesift.cli._arguments import AsOf, Data, Model, note_assumed_date, open_screener
from bayesift.cli._output import notice


def score(
    model: Model,
    data: Data,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="The scores to write; the name decides the format.",
            show_default="CSV on standard output",
        ),
    ] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Carry this column along; may be repeated.")
    ] = None,
    as_of: AsOf = None,
) -> None:
    """Give every account a probability of being fake, in the order of the input."""
    from bayesift.screening._formats import check_not_an_input
    from bayesift.screening._sinks import STANDARD_OUTPUT

    destination = str(output or STANDARD_OUTPUT)
    check_not_an_input(destination, model)
    screener = open_screener(model)
    is_file = destination != STANDARD_OUTPUT
    run = screener.score_file(data, destination, keep=keep or (), as_of=as_of, progress=is_file)
    note_assumed_date(screener, as_of)
    notice(
        f"Scored {run.rows:,} accounts and flagged {run.flagged:,} ({run.flagged / run.rows:.1%})."
    )
