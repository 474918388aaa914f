"""Columns that would mislead as features: constants, ids and timestamps."""

import re

import numpy as np
import polars as pl

from bayesift._tables._cells import is_plain
from bayesift.screening.training._inference import Cells, is_mostly_distinct, words_of

# With fewer rows than this, honest measurements are often all different.
ROWS_TO_JUDGE_IDS = 20
# Amounts too may be equally long, but seldom as long as a phone number.
ID_DIGITS = 10

LOOKS_LIKE_ID = "it looks like an id"

# Matched against a name's words, in lower case with a space between them.
_ID_NAME = re.compile(
    r"\b(id|uid|uuid|guid|userid|accountid)\b|^(index|row|unnamed)$"
    r"|\b(pk|key|(account|acct|user) ?(number|num|no|nr))$"
)
_LIST = r"""(?s)^(\[(\s*|["'{\[].*|[-\d., ]+)\]|\{(|["'].*)\})$"""
# The years 2000 to 2039, in seconds since 1970.
_UNIX_TIMES = (946_684_800, 2_208_988_800)


def why_unreadable(cells: pl.Series) -> str | None:
    if not is_plain(cells.dtype) or cells.dtype == pl.Time:
        return f"it holds {cells.dtype}"
    # JSON and pandas hold them as text, each spelt in its own way.
    if cells.dtype == pl.String and cells.count() and cells.str.contains(_LIST).all():
        return "it holds lists or objects"
    return None


def was_once_left_out(cells: Cells, values: pl.Series) -> bool:
    """Whether format 1 may have done without a column that is now learned from."""
    if cells.column.dtype == pl.Duration or cells.was_once_names:
        return True
    return values.dtype == pl.Float64 and _are_serial(values.drop_nulls(), least_digits=6)


def why_constant(values: pl.Series) -> str | None:
    if values.n_unique() > 1:
        return None
    return "it is empty" if values.null_count() else "it is constant"


def why_unusable(values: pl.Series) -> str | None:
    """Why a column that has been read would mislead as a feature, if it would."""
    present = values.drop_nulls()
    distinct = present.n_unique()
    is_varied = is_mostly_distinct(distinct, len(present))
    if _ID_NAME.search(words_of(values.name)) and is_varied:
        return LOOKS_LIKE_ID
    if distinct > 10 and _are_unix_times(present.cast(pl.Float64, strict=False)):
        return "it looks like a Unix timestamp; write it as a date to learn from its age"
    return LOOKS_LIKE_ID if values.dtype == pl.Float64 and _are_serial(present) else None


def unix_unit(numbers: pl.Series) -> float | None:
    """The ticks in a second, if they may be Unix times. 0 or less may stand for never."""
    times = numbers.filter(numbers > 0).to_numpy()
    for unit in (1, 1e3, 1e6, 1e9) if len(times) else ():
        if _UNIX_TIMES[0] * unit <= times.min() and times.max() < _UNIX_TIMES[1] * unit:
            return unit
    return None


def _are_unix_times(numbers: pl.Series) -> bool:
    if numbers.null_count() or unix_unit(numbers) is None:
        return False
    # Serial numbers may start in the same range, but leave few gaps and span less than an hour.
    times = numbers.filter(numbers > 0).to_numpy()
    return bool(np.ptp(times) >= max(2 * len(times), 2e-6 * times.min()))


def _are_serial(numbers: pl.Series, least_digits: int = ID_DIGITS) -> bool:
    """Whether numbers are whole, nearly all distinct, and closely packed or equally long."""
    distinct = numbers.unique().to_numpy()
    if len(distinct) < max(ROWS_TO_JUDGE_IDS, 0.9 * len(numbers)):
        return False
    low, high = float(distinct.min()), float(distinct.max())
    is_equally_long = low >= 10 ** (least_digits - 1) and len(f"{low:.0f}") == len(f"{high:.0f}")
    is_packed = high - low < 2 * len(distinct)
    return low >= 0 and (is_packed or is_equally_long) and (numbers.floor() == numbers).all()
