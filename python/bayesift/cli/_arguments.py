"""Arguments that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import bayesift
from bayesift._errors import InputError
from bayesift.cli._output import notice

if TYPE_CHECKING:
    from bayesift.screening._screener import Screener

Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A model written by `train`.")]
Data = Annotated[
    list[Path],
    typer.Argument(metavar="DATA", help="CSV, Parquet or JSON Lines; text may be gzipped."),
]
AsOf = Annotated[
    str | None,
    typer.Option(metavar="DATE", help="The date on which ages are counted: 2024-12-31, or today."),
]


def open_screener(path: Path) -> "Screener":
    model = bayesift.load(path)
    if not isinstance(model, bayesift.Screener):
        raise InputError(
            f"{path} holds a {type(model).__name__}; use a model from `bayesift train`"
        )
    return model


def note_assumed_date(screener: "Screener", as_of: str | None) -> None:
    if as_of is None and screener.as_of is not None:
        notice(f"Ages were counted on {screener.as_of}, as in training; --as-of sets another date.")
