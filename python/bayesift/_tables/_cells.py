"""Handing the columns of a frame to the native readers."""

from collections.abc import Mapping, Sequence

import polars as pl

from bayesift import _core
from bayesift._base._errors import InputError, quoted
from bayesift._base._types import Category, Codes
from bayesift._columns._kinds import DateKind, Kind, Notation
from bayesift._columns._storage import borrow_column

STANDARD = Notation()
# A flaw is a cell that its kind cannot read or, with no column, a row that has no cells.
FLAWS = pl.Schema(
    {"position": pl.Int64, "column": pl.String, "value": pl.String, "problem": pl.String}
)


def read_cells(
    cells: pl.DataFrame, kinds: Mapping[str, Kind], notation: Notation
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The values, with a blank for a cell that has none; and the first flaw of each bad row."""
    if not kinds:
        return pl.DataFrame(), FLAWS.to_frame()
    columns = pl.DataFrame([_readable(cells[name], kind) for name, kind in kinds.items()])
    values, flaws = _core.Readers(list(kinds.values()), notation).read_frame(columns)
    return named_columns(pl.DataFrame(values), list(kinds)), named_flaws(flaws, list(kinds))


def read_column(cells: pl.Series, kind: Kind) -> pl.Series:
    return read_cells(cells.to_frame(), {cells.name: kind}, STANDARD)[0].to_series()


def named_columns(table: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """The readers know columns only by position."""
    table.columns = list(names)
    return table


def named_flaws(flaws: _core.Frame, names: Sequence[str]) -> pl.DataFrame:
    if (found := pl.DataFrame(flaws)).is_empty():
        return FLAWS.to_frame()
    return found.with_columns(pl.Series("column", names, pl.String).gather(found["column"]))


def is_plain(dtype: pl.DataType) -> bool:
    return not (
        dtype.is_nested() or isinstance(dtype, pl.Object | pl.Binary) or dtype.is_extension()
    )


def as_text(cells: pl.Series) -> pl.Series:
    if not is_plain(cells.dtype):
        raise InputError(
            f"column {quoted(cells.name)} holds {cells.dtype}, not plain values", column=cells.name
        )
    return cells.dt.to_string() if cells.dtype == pl.Duration else cells.cast(pl.String)


def coded(cells: pl.Series) -> tuple[list[Category | None], Codes]:
    """The different values, with None for a blank, and each cell's position among them."""
    column = borrow_column(cells, cells.name)
    names = _core.find_categories(column, [len(cells)], None)[0] or []
    return [*[None] * _core.FIRST_VALUE, *names], _core.Encoder.categories(names).encode(column, 0)


def _readable(cells: pl.Series, kind: Kind) -> pl.Series:
    """The readers take text, numbers, truths and durations, and for a date also times."""
    dtype = cells.dtype
    if isinstance(kind, DateKind) and dtype in (pl.Date, pl.Datetime):
        return cells if kind.keeps_time else cells.dt.date()
    if kind.type == "number" and dtype.is_numeric():
        return cells.cast(pl.Float64)
    return cells if dtype in (pl.Float64, pl.Duration) else as_text(cells)


def compact(table: pl.DataFrame) -> pl.DataFrame:
    """A few strings taken from a batch would keep all of its text in memory."""
    return table.with_columns(pl.col(pl.String) + "")
