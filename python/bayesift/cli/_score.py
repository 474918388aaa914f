"""The `score` command."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, Unpack

from typer import Exit, Option

from bayesift._base._files import replacing, together
from bayesift._tables._paths import STANDARD_STREAM, check_outputs
from bayesift._tables._reading import ReadOptions
from bayesift.cli._arguments import (
    AsOf,
    Context,
    Data,
    Links,
    Model,
    Rejects,
    open_screener,
    reads_tables,
)
from bayesift.cli._output import as_json_text, note_assumed_date
from bayesift.cli._summary import print_summary
from bayesift.screening.scoring._drift import severe_features

SEVERE_DRIFT = 3

_queue_option = partial(Option, rich_help_panel="The review queue")
_run_option = partial(Option, rich_help_panel="Checking the run")


@reads_tables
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
    reasons: Annotated[
        int, Option(metavar="N", help="Give each account's N strongest terms.", show_default=False)
    ] = 0,
    top: Annotated[
        int | None,
        _queue_option(metavar="N", help="Write only the N likeliest fakes, in that order."),
    ] = None,
    sample: Annotated[
        int | None,
        _queue_option(
            metavar="N", help="Add N accounts drawn at random, marked in a column `sampled`."
        ),
    ] = None,
    skip: Annotated[
        list[str] | None,
        _queue_option(metavar="FILE", help="Leave out the ids in this file; may be repeated."),
    ] = None,
    summary: Annotated[
        Path | None, _run_option(metavar="FILE", help="Write the run's summary as JSON.")
    ] = None,
    fail_on_drift: Annotated[
        bool, _run_option("--fail-on-drift", help="Exit with status 3 if drift is severe.")
    ] = False,
    rejects: Rejects = None,
    context: Context = None,
    links: Links = None,
    **reading: Unpack[ReadOptions],
) -> None:
    """Give every account a probability of being fake, and check the run against training."""
    destination = str(output or STANDARD_STREAM)
    skipped = [Path(name) for name in skip] if skip else None
    check_outputs([summary, rejects], [model, *data, skipped, context, links], scores=destination)
    screener = open_screener(model)
    # The summary is opened first, so that one that cannot be written does not waste the run.
    with together(), replacing(summary) if summary else nullcontext() as file:
        run = screener.score_file(
            data,
            destination,
            reasons=reasons,
            keep=keep or (),
            top=top,
            sample=sample,
            skip=skipped,
            context=context or None,
            links=links or None,
            as_of=as_of,
            rejects=rejects,
            progress=destination != STANDARD_STREAM,
            **reading,
        )
        if file:
            file.write(f"{as_json_text(run)}\n".encode())
    note_assumed_date(screener, as_of)
    print_summary(run)
    if fail_on_drift and severe_features(run.drift):
        raise Exit(SEVERE_DRIFT)
