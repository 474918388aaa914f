"""Lending arrays and frames to the kernels, and matching their columns to a model's."""

import itertools
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bayesift import _core
from bayesift._errors import InputError, TooLarge, listing, quoted, suggestion
from bayesift._json import list_of, typed
from bayesift._types import ColumnName, Json, TableLike, is_whole

# Of a dense table. A sparse matrix keeps nothing for each column.
MAX_COLUMNS = 5_000_000


@dataclass(frozen=True)
class Columns:
    """The columns that a model takes: a frame's names, or else an array's positions."""

    names: Sequence[ColumnName]
    are_named: bool

    def __len__(self) -> int:
        return len(self.names)

    def borrow(self, X: TableLike, user: str) -> _core.Table:
        """These columns of `X`, in order: by name where both sides have names."""
        frame = _as_frame(X)
        if frame is not None and self.are_named:
            return frame.borrow(self.positions_in(frame.names))
        found, table = borrow_table(X, allow_empty=True)
        self.check_width(len(found), user)
        return table

    def check_width(self, width: int, user: str) -> None:
        if width != len(self):
            raise InputError(
                f"X has {width} features, but {user} is expecting {len(self)} features as input"
            )

    def positions_in(self, names: Sequence[ColumnName]) -> list[int]:
        positions = {name: position for position, name in enumerate(names)}
        if absent := [name for name in self.names if name not in positions]:
            if self._go_by_position(names):
                return list(range(len(self)))
            raise InputError(lacking(absent, set(names) - set(self.names)))
        if len(positions) < len(names):
            wanted = set(self.names)
            check_distinct([name for name in names if name in wanted])
        return [positions[name] for name in self.names]

    def _go_by_position(self, names: Sequence[ColumnName]) -> bool:
        """Beside names that are all text, pandas' default labels are only positions."""
        is_text = all(isinstance(name, str) for name in self.names)
        return is_text and len(names) == len(self) and are_default(names)

    def values_of(self, row: Any) -> object:
        """One row's values in order, from a mapping, a pandas row or a sequence."""
        if isinstance(row, np.ndarray):
            if row.ndim == 1 and row.dtype.kind not in "mM" and type(row) is np.ndarray:
                return row
            if row.shape[:-1] in ((), (1,)) and row.ndim:
                return _readable(as_array(row, "the row").ravel(), "the row")
        elif isinstance(row, list | tuple):
            return row
        if isinstance(row, Mapping) or is_instance(row, "pandas", "Series"):
            if not self.are_named and not isinstance(row, Mapping):
                return list(row)
            try:
                return [row[name] for name in self.names]
            except KeyError:
                if not isinstance(row, Mapping) and self._go_by_position(labels_of(row)):
                    return list(row)
                absent = [name for name in self.names if name not in row]
                raise InputError(
                    f"{lacking(absent, set(row.keys()))}; None means missing"
                ) from None
        raise InputError(f"a row is a mapping or a flat sequence, not {quoted(row)}")

    def to_json(self) -> Json:
        return {"names": list(self.names), "are_named": self.are_named}

    @classmethod
    def from_json(cls, json: Json) -> Self:
        names, are_named = list_of(json, "names", str, int), typed(json, "are_named", bool)
        if are_named:
            check_distinct(names)
        elif not are_default(names):
            raise InputError("columns without names must be numbered from 0")
        return cls(tuple(names) if are_named else range(len(names)), are_named)


def borrow_table(X: TableLike, *, allow_empty: bool = False) -> tuple[Columns, _core.Table]:
    """Every column of `X`. Numbers and Arrow strings are not copied."""
    if (frame := _as_frame(X)) is not None:
        _check_width(len(frame.names))
        check_distinct(frame.names)
        columns = Columns(tuple(frame.names), are_named=True)
        table = frame.borrow(range(len(columns)))
    else:
        matrix = as_matrix(X)
        _check_width(matrix.shape[1])
        columns = Columns(range(matrix.shape[1]), are_named=False)
        if matrix.dtype.kind in "biuf":
            table = _core.Table.from_matrix(_readable(matrix, "X"))
        else:
            sources = [_readable(column, "X") for column in matrix.T]
            table = _core.Table(len(matrix), [str(name) for name in columns.names], sources)
    if not allow_empty:
        check_not_empty(table.rows, len(columns))
    return columns, table


def _check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise TooLarge(
            f"X has {columns:,} columns, over the limit of {MAX_COLUMNS:,} for a dense table; "
            "check that its rows are the samples"
        )


def column_names(X: TableLike) -> Sequence[ColumnName]:
    frame = _as_frame(X)
    return range(as_matrix(X).shape[1]) if frame is None else frame.names


def borrow_columns(X: TableLike, names: Sequence[ColumnName]) -> _core.Table:
    """Some columns of `X`, by name or for an array by position. The others may hold anything."""
    if is_frame(X):
        return Columns(names, are_named=True).borrow(X, "")
    return borrow_table(X, allow_empty=True)[1].select([int(name) for name in names])


def borrow_column(values: Any, name: str) -> _core.Table:
    """A series or flat array as a table of one column."""
    return _core.Table(len(values), [name], [_source(values, name)])


def as_matrix(X: TableLike) -> NDArray[Any]:
    if is_sparse(X):
        raise InputError("sparse input is not supported here; pass X.toarray()")
    if is_instance(X, "polars", "LazyFrame"):
        raise InputError("X is a LazyFrame; pass X.collect()")
    matrix = as_array(X, "X")
    if matrix.ndim != 2:
        raise InputError(
            f"X must have rows and columns, but its shape is {matrix.shape}. Reshape your data "
            "with X.reshape(-1, 1) if it is one column, or X.reshape(1, -1) if it is one row"
        )
    return matrix


def as_array(values: object, name: str) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        missing = np.nan if values.dtype.kind == "f" else np.array(None)
        return np.where(np.ma.getmaskarray(values), missing, values.data)
    starts_with_text = isinstance(values, list) and values and isinstance(values[0], str)
    try:
        array = np.asarray(values, dtype=object if starts_with_text else None)
    except ValueError as error:
        raise InputError(f"{name} is not rectangular: {error}") from None
    # From a list that mixes strings and numbers, NumPy makes only strings.
    if array.dtype.kind in "US" and not isinstance(values, np.ndarray):
        return np.asarray(values, dtype=object)
    return array


def check_not_empty(rows: int, columns: int) -> None:
    for count, unit in ((rows, "sample"), (columns, "feature")):
        if count == 0:
            raise InputError(
                f"X has 0 {unit}(s) (shape={(rows, columns)}) while a minimum of 1 is required."
            )


def check_distinct(names: Sequence[ColumnName]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"more than one column is called {listing(repeated)}; rename or drop one")


def lacking(absent: Sequence[ColumnName], others: set[Any]) -> str:
    if len(absent) == 1:
        return f"column {quoted(absent[0])} is missing{suggestion(absent[0], others)}"
    return f"columns {listing(absent)} are missing"


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance` for a library that we would rather not import."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def is_frame(X: object) -> bool:
    return _as_frame(X) is not None


def labels_of(value: Any) -> Sequence[ColumnName]:
    """A frame's column names or a pandas series' index. Anything else has none."""
    if is_instance(value, "pandas", "Series"):
        return _pandas_names(value.index)
    frame = _as_frame(value)
    return () if frame is None else frame.names


def are_default(labels: Sequence[ColumnName]) -> bool:
    return list(labels) == list(range(len(labels)))


def is_sparse(X: object) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(X))


@dataclass(frozen=True)
class _Frame:
    rows: int
    names: Sequence[ColumnName]
    column_at: Callable[[int], Any]

    def borrow(self, positions: Sequence[int]) -> _core.Table:
        names = [quoted(self.names[position]) for position in positions]
        columns = zip(map(self.column_at, positions), names, strict=True)
        return _core.Table(self.rows, names, [_source(*column) for column in columns])


def _as_frame(X: TableLike) -> _Frame | None:
    if isinstance(X, np.ndarray):
        return None
    if is_instance(X, "polars", "DataFrame"):
        return _Frame(len(X), X.columns, X.to_series)
    if is_instance(X, "pandas", "DataFrame"):
        return _Frame(len(X), _pandas_names(X.columns), lambda position: X.iloc[:, position])
    if is_instance(X, "pyarrow", "Table"):
        return _Frame(len(X), X.column_names, X.column)
    return None


def _pandas_names(index: Any) -> list[ColumnName]:
    return [int(name) if is_whole(name) else str(name) for name in index]


def _source(column: Any, name: str) -> object:
    """One column in a form that the extension reads."""
    if isinstance(column, np.ndarray):
        return (
            _factorised(column) if column.dtype.kind == "U" else _readable(column, f"column {name}")
        )
    if is_instance(column, "polars", "Series"):
        pl = sys.modules["polars"]
        if column.dtype in (pl.Decimal, pl.Float16, pl.Null):
            return column.cast(pl.Float64)
        if column.dtype in (pl.Object, pl.Int128, pl.UInt128):
            return np.fromiter(column.to_list(), dtype=object)
    elif is_instance(column, "pandas", "Series"):
        if isinstance(column.dtype, np.dtype):
            return _source(column.to_numpy(), name)
        if column.dtype == "category":
            return column.array.codes, _source(column.array.categories.to_numpy(), name)
        if "pyarrow" not in sys.modules or not hasattr(column.array, "__arrow_array__"):
            return column.to_numpy(dtype=object)
    return column


def _factorised(strings: NDArray[np.str_]) -> tuple[NDArray[np.int32], NDArray[Any]]:
    """Codes and distinct values, in chunks: a Python string for every row takes 60 bytes each."""
    code_of: defaultdict[str, int] = defaultdict(itertools.count().__next__)
    chunks = (strings[start : start + 4096].tolist() for start in range(0, len(strings), 4096))
    codes = map(code_of.__getitem__, itertools.chain.from_iterable(chunks))
    return np.fromiter(codes, np.int32, len(strings)), np.array(list(code_of), dtype=object)


def _readable(array: NDArray[Any], place: str) -> NDArray[Any]:
    """The array itself if the extension reads its type, and otherwise a copy that it does."""
    kind = array.dtype.kind
    if kind == "c":
        raise InputError(f"Complex data not supported: {place} holds {array.dtype}")
    if kind in "mMV":
        raise InputError(f"{place} holds {array.dtype}; turn it into numbers, strings or booleans")
    if kind == "f" and array.itemsize not in (4, 8):
        return array.astype(np.float64)
    if kind in "biuf":
        return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))
    return np.ascontiguousarray(array, dtype=object)
