"""A line on standard error that tells how a long fit is going."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def status_line(title: str, is_wanted: bool) -> Iterator[Callable[[str], None]]:
    """Gives a function to call with the latest news. Only a terminal shows anything."""
    if not (is_wanted and sys.stderr is not None and sys.stderr.isatty()):
        yield lambda _: None
        return

    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    parts = SpinnerColumn(), title, TimeElapsedColumn(), "{task.description}"
    with Progress(
        *parts, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as line:
        task = line.add_task("", total=None)
        yield lambda news: line.update(task, description=news)
