"""The `bayesift` command. Results go to standard output, notices to standard error."""

import sys
import warnings
from typing import Annotated

import typer

import bayesift
from bayesift._errors import BayesiftError, BayesiftWarning
from bayesift.cli._demo import demo
from bayesift.cli._evaluate import evaluate
from bayesift.cli._output import notice
from bayesift.cli._score import score
from bayesift.cli._train import train

__all__ = ["main"]

BAD_INPUT = 2

_app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for _command in (demo, train, score, evaluate):
    _app.command()(_command)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"bayesift {bayesift.__version__}")
        raise typer.Exit


@_app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Screen accounts for fakes: train on checked accounts, then score the rest."""


def main() -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("always", BayesiftWarning)
        warnings.showwarning = lambda message, *_, **__: notice(f"warning: {message}")
        try:
            _app(prog_name="bayesift")
        except BayesiftError as error:
            notice(f"error: {error}")
            sys.exit(BAD_INPUT)
