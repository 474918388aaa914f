"""Recognising the arrays and frames of other libraries, and lending their columns uncopied."""

import itertools
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesift import _core
from bayesift._errors import InputError, quoted
from bayesift._types import ColumnName, TableLike, is_whole


def column_names(X: TableLike) -> Sequence[ColumnName]:
    frame = as_frame(X)
    return range(as_matrix(X).shape[1]) if frame is None else frame.names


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


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance` for a library that we would rather not import."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def is_frame(X: object) -> bool:
    return as_frame(X) is not None


def labels_of(value: Any) -> Sequence[ColumnName]:
    """A frame's column names or a pandas series' index. Anything else has none."""
    if is_instance(value, "pandas", "Series"):
        return _pandas_names(value.index)
    frame = as_frame(value)
    return () if frame is None else frame.names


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


def as_frame(X: TableLike) -> _Frame | None:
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
            _factorised(column) if column.dtype.kind == "U" else readable(column, f"column {name}")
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


def readable(array: NDArray[Any], place: str) -> NDArray[Any]:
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
