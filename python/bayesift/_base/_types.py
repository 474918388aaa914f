"""Type aliases, and checks of plain arguments."""

import math
import os
import sys
from numbers import Integral, Real
from typing import Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

from bayesift._base._errors import InputError, quoted

Floats: TypeAlias = NDArray[np.float64]
# A number for one-dimensional samples, or for a single one.
FloatOrArray: TypeAlias = np.float64 | Floats
Codes: TypeAlias = NDArray[np.uint32]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Json: TypeAlias = dict[str, Any]
FilePath: TypeAlias = str | os.PathLike[str]
# A NumPy array, a pandas or polars frame, an Arrow table or a list of rows.
TableLike: TypeAlias = Any
ColumnName: TypeAlias = str | int
Category: TypeAlias = str | bool | int | float

# The types of pandas series whose blanks NumPy cannot turn into NaN.
_HOLD_NA = ("object", "boolean", "bool[", "decimal")


def is_whole(value: object) -> TypeGuard[int]:
    return isinstance(value, (int, Integral)) and not isinstance(value, bool)


def is_real(value: object) -> TypeGuard[float]:
    return isinstance(value, Real)


def checked_count(name: str, count: int) -> int:
    if not (is_whole(count) and count > 0):
        raise InputError(f"{name} must be a whole number of at least 1, not {quoted(count)}")
    return int(count)


def checked_level(level: object) -> float:
    if not (is_real(level) and 0 < level < 1):
        raise InputError(f"level must lie between 0 and 1, such as 0.95, not {quoted(level)}")
    return float(level)


def _is_finite(value: object) -> TypeGuard[float]:
    try:
        return is_real(value) and math.isfinite(value)
    except OverflowError:
        return False


def non_negative(name: str, value: object) -> float:
    if not (_is_finite(value) and value >= 0):
        raise InputError(f"{name} must be a number of at least 0, not {quoted(value)}")
    return float(value)


def positive(name: str, value: object) -> float:
    if not (_is_finite(value) and value > 0):
        raise InputError(f"{name} must be a positive number, not {quoted(value)}")
    return float(value)


def as_numpy(values: Any, dtype: type | None = None) -> NDArray[Any]:
    """`numpy.asarray`, but the blanks of other libraries stay blank."""
    if "numpy.ma" in sys.modules and isinstance(values, np.ma.MaskedArray):
        blanks: dict[str, Any] = {"f": np.nan, "m": np.timedelta64("NaT", "s")}
        blank = blanks.get(values.dtype.kind, np.array(None))
        values = np.where(np.ma.getmaskarray(values), blank, values.data)
    elif hasattr(values, "iloc"):
        if dtype is np.float64 and str(getattr(values, "dtype", "")).startswith(_HOLD_NA):
            values = values.to_numpy(dtype, na_value=np.nan)
    elif hasattr(values, "n_chunks"):
        # A polars frame would convert itself on polars' threads, which a forked process lacks.
        if getattr(values, "width", 0):
            return np.array([as_numpy(column, dtype) for column in values], dtype).T
        # NumPy cannot take a series of integers of 128 bits.
        if "Int128" in str(getattr(values, "dtype", "")):
            values = values.to_list()
    elif hasattr(values, "chunks") and hasattr(getattr(values, "type", None), "index_type"):
        # NumPy would read the nulls of a dictionary-encoded Arrow column as one of its values.
        values = values.cast(values.type.value_type)
    return np.asarray(values, dtype=dtype)


def as_floats(name: str, values: object) -> Floats:
    try:
        return as_numpy(values, np.float64)
    except (OverflowError, TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}") from None
