"""The `bayesift` command. Results go to standard output, notices to standard error."""

import io
import os
import signal
import sys
import warnings
from typing import Annotated

import typer

import bayesift
from bayesift._errors import BayesiftError, BayesiftWarning, InputError
from bayesift.cli._demo import demo
from bayesift.cli._evaluate import evaluate
from bayesift.cli._explain import explain
from bayesift.cli._output import notice
from bayesift.cli._query import query
from bayesift.cli._score import score
from bayesift.cli._train import train

__all__ = ["main"]

BAD_INPUT = 2

_app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for _command in (demo, train, score, evaluate, explain, query):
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


def _run() -> None:
    try:
        try:
            _app(prog_name="bayesift")
        finally:
            sys.stdout.flush()
    except OSError as error:
        # What is still buffered would fail again, at the latest when Python exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        subject = error.filename or "cannot write to standard output"
        raise InputError(f"{subject}: {error.strerror}") from error


def main() -> None:
    # So that a polite kill, like Ctrl-C, removes the unfinished output.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Scores carry users' text, which the locale's encoding may lack.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    with warnings.catch_warnings():
        warnings.simplefilter("always", BayesiftWarning)
        warnings.showwarning = lambda message, *_, **__: notice(f"warning: {message}")
        try:
            _run()
        except BayesiftError as error:
            notice(f"error: {error}")
            sys.exit(BAD_INPUT)
