"""The `bayesift` command. Results go to standard output, notices to standard error."""

import atexit
import gc
import io
import os
import signal
import sys
import warnings
from importlib import import_module
from typing import Annotated

import typer

import bayesift
from bayesift._base._errors import BayesiftError, BayesiftWarning, InputError

__all__ = ["main"]

BAD_INPUT = 2
# What terminals, schedulers and limits end a process with, as far as the platform has them.
_ENDING_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGHUP", "SIGTERM", "SIGQUIT", "SIGALRM", "SIGXCPU", "SIGUSR1", "SIGUSR2")
    if hasattr(signal, name)
]
# Each with the example that ends its help.
COMMANDS = {
    "demo": "demo",
    "train": "train checked.csv --id account_id -o model.json",
    "score": "score model.json tonight.csv --reasons 3 -o scores.csv",
    "evaluate": "evaluate model.json holdout.csv --report report.html",
    "compare": "compare model.json new.json tonight.csv",
    "explain": "explain model.json tonight.csv --id 71934",
    "export": "export model.json --sql postgres --table accounts",
    "query": "query network.bif rain --given wet=yes",
}


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"bayesift {bayesift.__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Screen accounts for fakes: train on checked accounts, then score the rest."""


def _application() -> typer.Typer:
    """A small run's time is mostly that of imports, so only the command that is named is loaded."""
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_options)
    for name in [name for name in COMMANDS if sys.argv[1:2] == [name]] or COMMANDS:
        example = f"Example: bayesift {COMMANDS[name]}"
        app.command(epilog=example)(getattr(import_module(f"{__name__}._{name}"), name))
    return app


def _prepare_streams() -> None:
    """A closed stream is None. Its stand-in keeps its descriptor from going to an output file."""
    if sys.stdout is None:
        # Read-only, so that printing a result fails.
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    if isinstance(sys.stdout, io.TextIOWrapper):
        if isinstance(sys.stdout.buffer, io.RawIOBase):
            # Unbuffered, as under `python -u`, text drops what a short write leaves over.
            sys.stdout = os.fdopen(sys.stdout.fileno(), "w", buffering=1, closefd=False)
        # Scores carry users' text, which the locale's encoding may lack.
        sys.stdout.reconfigure(encoding="utf-8")


def _exit_on_signal(number: int, _: object) -> None:
    """Unwinds as Ctrl-C does, which removes the drafts of outputs."""
    # A closing terminal sends its signal twice, and systemd sends two. None may stop the removal.
    # Python would complain of a pending signal that had been set to SIG_IGN.
    for other in _ENDING_SIGNALS:
        signal.signal(other, lambda *_: None)
    sys.exit(128 + number)


def _run() -> None:
    try:
        try:
            _application()(prog_name="bayesift")
        finally:
            sys.stdout.flush()
    except OSError as error:
        # What is still buffered would fail again, at the latest when Python exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        subject = error.filename or "cannot write to standard output"
        raise InputError(f"{subject}: {error.strerror}") from error


def main() -> None:
    # No command needs threads in BLAS, and starting them is a good part of importing NumPy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The garbage collector would search the imported modules again and again, and at exit.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    for number in _ENDING_SIGNALS:
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _exit_on_signal)
    _prepare_streams()
    # It imports NumPy, and so comes after the settings above.
    from bayesift.cli._output import notice

    with warnings.catch_warnings():
        warnings.simplefilter("always", BayesiftWarning)
        warnings.showwarning = lambda message, *_, **__: notice(f"warning: {message}")
        try:
            _run()
        except BayesiftError as error:
            notice(f"error: {error}")
            sys.exit(BAD_INPUT)
