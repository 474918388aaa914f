"""Recognising the arrays and frames of other libraries, and reading them without a copy."""

import itertools
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence, Sized
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesift import _core
from bayesift._base._errors import InputError, quoted
from bayesift._base._types import ColumnName, TableLike, as_numpy, is_whole


def borrow_column(values: Any, name: ColumnName) -> _core.Table:
    """A series or flat array as a table of one column."""
    return _core.Table(len(values), [name], [_source(values, name)])


def as_matrix(X: TableLike) -> NDArray[Any]:
    if is_sparse(X):
        raise InputError("sparse input is not supported here; pass X.toarray()")
    if is_instance(X, "polars", "LazyFrame"):
        raise InputError("X is a LazyFrame; pass X.collect()")
    matrix = as_array(X, "X")
    if matrix.ndim != 2:
        if matrix.dtype.names or any(isinstance(first, Mapping) for first in matrix.flat[:1]):
            raise InputError("X holds records; make a table of them, as with pandas.DataFrame(X)")
        raise InputError(
            f"X must have rows and columns, but its shape is {matrix.shape}. Reshape your data "
            "with X.reshape(-1, 1) if it is one column, or X.reshape(1, -1) if it is one row"
        )
    return matrix


def as_array(values: object, name: str) -> NDArray[Any]:
    starts_with_text = isinstance(values, list) and values and isinstance(values[0], str)
    try:
        array = as_numpy(values, object if starts_with_text else None)
    except ValueError as error:
        raise InputError(f"{name} is not rectangular: {error}") from None
    # From a list that mixes strings and numbers, NumPy makes only strings.
    if array.dtype.kind in "US" and not isinstance(values, np.ndarray):
        return as_numpy(values, object)
    return array


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance` for a library that we would rather not import."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def is_frame(X: object) -> bool:
    return _borrower(X) is not None


def labels_of(value: Any) -> Sequence[ColumnName]:
    """A frame's column names or a pandas series' index. Anything else has none."""
    if is_instance(value, "pandas", "Series"):
        return as_names(value.index)
    frame = as_frame(value)
    return () if frame is None else frame.names


def is_sparse(X: object) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(X))


class Frame(NamedTuple):
    names: Sequence[ColumnName]
    # The columns at some positions. The others may hold anything.
    borrow: Callable[[Sequence[int]], _core.Table]
    dtypes: Callable[[], Sequence[Any]]

    def select(self, kept: Sequence[int]) -> "Frame":
        return Frame(
            [self.names[at] for at in kept],
            lambda positions: self.borrow([kept[at] for at in positions]),
            lambda: list(map(self.dtypes().__getitem__, kept)),
        )


def as_frame(X: TableLike) -> Frame | None:
    borrower = _borrower(X)
    return None if borrower is None else borrower(X)


def matrix_frame(matrix: NDArray[Any]) -> Frame:
    """An array of two dimensions, whose columns are named by their positions."""
    names = range(matrix.shape[1])

    def borrow(positions: Sequence[int]) -> _core.Table:
        if matrix.dtype.kind not in "biuf":
            sources = [readable(matrix[:, at], "X") for at in positions]
            return _core.Table(len(matrix), positions, sources)
        table = _core.Table.from_matrix(readable(matrix, "X"))
        return table if positions == names else table.select(positions)

    return Frame(names, borrow, lambda: [matrix.dtype] * len(names))


def _borrower(X: object) -> Callable[[Any], Frame] | None:
    """Arrays, mappings and polars frames are told without narwhals, which is slow to import."""
    if isinstance(X, np.ndarray):
        return None
    if is_instance(X, "polars", "DataFrame"):
        return lambda X: _series_frame(X, X.columns, X.to_series)
    is_stream, is_indexed = hasattr(type(X), "__arrow_c_stream__"), hasattr(type(X), "iloc")
    # A stream with no length may be one that can be read only once.
    if not (isinstance(X, Sized) and (is_stream or is_indexed)):
        return None
    from narwhals import dependencies

    if is_indexed and dependencies.is_pandas_like_dataframe(X):
        # Its own Arrow stream would need pyarrow, and would convert every column.
        return lambda X: _series_frame(X, as_names(X.columns), lambda at: X.iloc[:, at])
    return _arrow_frame if is_stream and not dependencies.is_into_series(X) else None


def _series_frame(X: Any, names: Sequence[ColumnName], series_at: Callable[[int], Any]) -> Frame:
    def borrow(positions: Sequence[int]) -> _core.Table:
        sources = [_source(series_at(at), names[at]) for at in positions]
        return _core.Table(len(X), [names[at] for at in positions], sources)

    return Frame(names, borrow, lambda: list(X.dtypes))


def _arrow_frame(X: object) -> Frame:
    columns = _core.ArrowColumns(X)
    return Frame(columns.names, columns.borrow, lambda: columns.dtypes)


def as_names(labels: Any) -> list[ColumnName]:
    """A label that is neither text nor a whole number is known by its text."""
    return [int(label) if is_whole(label) else str(label) for label in labels]


def _source(column: Any, name: ColumnName) -> object:
    """One column in a form that the extension reads."""
    if isinstance(column, np.ndarray):
        return _factorised(column) if column.dtype.kind == "U" else readable(column, "", name)
    if is_instance(column, "polars", "Series"):
        pl = sys.modules["polars"]
        if column.dtype == pl.Null:
            return column.cast(pl.Float64)
        if column.dtype in (pl.Object, pl.Int128, pl.UInt128):
            return np.fromiter(column.to_list(), dtype=object)
    elif hasattr(column, "iloc"):
        if isinstance(column.dtype, np.dtype):
            return _source(column.to_numpy(), name)
        if column.dtype == "category":
            return column.array.codes, readable(column.array.categories.to_numpy(), "", name)
        pyarrow = sys.modules.get("pyarrow")
        if not (pyarrow and hasattr(column.array, "__arrow_array__")) or column.dtype == "interval":
            return column.to_numpy(dtype=object)
        # A series has a stream of its own only from pandas 3 on.
        cells = column.array.__arrow_array__()
        return cells if isinstance(cells, pyarrow.ChunkedArray) else pyarrow.chunked_array([cells])
    return column


def _factorised(strings: NDArray[np.str_]) -> tuple[NDArray[np.int32], NDArray[Any]]:
    """Codes and distinct values, in chunks: a Python string for every row takes 60 bytes each."""
    code_of: defaultdict[str, int] = defaultdict(itertools.count().__next__)
    chunks = (strings[start : start + 4096].tolist() for start in range(0, len(strings), 4096))
    codes = map(code_of.__getitem__, itertools.chain.from_iterable(chunks))
    return np.fromiter(codes, np.int32, len(strings)), np.array(list(code_of), dtype=object)


def readable(array: NDArray[Any], place: str, column: ColumnName | None = None) -> NDArray[Any]:
    """The array itself if the extension reads its type, and otherwise a copy that it does."""
    kind = array.dtype.kind
    # Months and years have no fixed length.
    if kind == "m" and np.datetime_data(array.dtype)[0] not in ("M", "Y"):
        return np.asarray(array / np.timedelta64(1, "s"))
    if kind in "cmMV":
        holds = f"{place or f'column {quoted(column)}'} holds {array.dtype}"
        remedy = f"{holds}; turn it into numbers, strings or booleans"
        raise InputError(
            f"Complex data not supported: {holds}" if kind == "c" else remedy, column=column
        )
    if kind == "f" and array.itemsize not in (4, 8):
        return array.astype(np.float64)
    if kind in "biuf":
        return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))
    return np.ascontiguousarray(array, dtype=object)
