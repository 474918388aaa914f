"""Errors and warnings, and help with their wording."""

import difflib
import pickle
import sys
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from types import FrameType
from typing import Any, TypeVar


class BayesiftError(Exception):
    """The base of every error that bayesift raises on purpose.

    Attributes
    ----------
    file : str or None
        The file, as it was named.
    line : int or None
        The line of a text file, or the row of a sheet or Parquet file, counting from 1.
    row : int or None
        The row of a frame or an array, counting from 0.
    column : str, int or None
        The column, or the node of a network.
    value : object
        The cell or state that could not be used.

    Examples
    --------
    >>> import bayesift as bs
    >>> try:
    ...     bs.GaussianNB().fit([[1.0], [2.0], ["three"]], [0, 1, 1])
    ... except bs.BayesiftError as error:
    ...     print(error.row, error.value)
    2 three
    """

    def __init__(
        self,
        *args: object,
        file: str | None = None,
        line: int | None = None,
        row: int | None = None,
        column: str | int | None = None,
        value: object = None,
    ) -> None:
        super().__init__(*args)
        self.file, self.line, self.row, self.column, self.value = file, line, row, column, value

    def __reduce__(self) -> tuple[Any, ...]:
        """A bad cell may be any object, and one that cannot travel is replaced by its text."""
        fields = vars(self).copy()
        try:
            pickle.loads(pickle.dumps(self.value))
        except Exception:
            fields["value"] = repr(self.value)
        return type(self), self.args, fields


class InputError(BayesiftError, ValueError):
    """An argument, table or file cannot be used. The message names the cause.

    It is also a `ValueError`, and has the fields of `BayesiftError`.

    Examples
    --------
    >>> import bayesift as bs
    >>> try:
    ...     bs.Bins("< 10", "< 5")
    ... except bs.InputError as error:
    ...     print(error)
    bin limits must increase, but '< 5' follows '< 10'
    """


class UnsupportedValue(InputError, TypeError):
    """A cell holds an object that is neither a number nor a name."""


class ImpossibleEvidence(BayesiftError):
    """What was observed has probability zero under the model.

    Examples
    --------
    >>> import bayesift as bs
    >>> net = bs.BayesianNetwork([bs.DiscreteNode("sun", ["up", "gone"], table=[1, 0])])
    >>> try:
    ...     net.marginals({"sun": "gone"})
    ... except bs.ImpossibleEvidence as error:
    ...     print(error)
    the evidence has probability zero under the network
    """


class TooLarge(BayesiftError):
    """The work was refused because of the memory that it would need.

    Examples
    --------
    >>> import bayesift as bs
    >>> net = bs.BayesianNetwork([bs.GaussianNode("x", variance=1)])
    >>> try:
    ...     net.sample(10**12)
    ... except bs.TooLarge:
    ...     print("refused before anything was allocated")
    refused before anything was allocated
    """


class BayesiftWarning(UserWarning):
    """The work was done, but its result may mislead.

    Examples
    --------
    To make every such warning an error:

    >>> import bayesift as bs
    >>> import warnings
    >>> warnings.simplefilter("error", bs.BayesiftWarning)
    """


E = TypeVar("E", bound=BayesiftError)


def prefixed(place: str, error: E, **fields: Any) -> E:
    """The same error, with `place` before its message and more of its fields filled in."""
    placed = type(error)(f"{place}: {error}")
    vars(placed).update(vars(error), **fields)
    return placed


@contextmanager
def blaming(place: str, **fields: Any) -> Iterator[None]:
    """Puts `place` before the message of an `InputError`, and fills in those fields."""
    try:
        yield
    except InputError as error:
        raise prefixed(place, error, **fields) from None


def warn(message: str) -> None:
    """Warn at the line that called into the package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("bayesift."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, BayesiftWarning, stacklevel=level)


def listing(values: Collection[object], most: int = 8) -> str:
    """The first few values, quoted and separated by commas."""
    shown = ", ".join(quoted(value) for value in islice(values, most))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def quoted(value: object) -> str:
    """A value for a message: short, and with control characters escaped."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def suggestion(name: object, choices: Iterable[object]) -> str:
    """The clause " (did you mean ...?)" if a choice is spelt much like `name`."""
    close = difflib.get_close_matches(str(name), [str(choice) for choice in choices], n=1)
    return f" (did you mean {quoted(close[0])}?)" if close else ""


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {listing(choices)}, not {quoted(value)}")


def bad_cell(column: str, value: object, complaint: str) -> InputError:
    message = f"column {quoted(column)}: {quoted(value)} {complaint}"
    return InputError(message, column=column, value=value)
