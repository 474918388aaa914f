"""What a column holds, judged from the training rows, and whether it can be a feature."""

import re

import polars as pl

from bayesift.screening._cells import (
    BLANKS,
    MORE_BLANKS,
    TIME_OF_DAY,
    as_text,
    parse_dates,
    tidy,
    truths,
)

MAX_CATEGORIES = 10_000
# With fewer rows than this, honest measurements are often all different.
ROWS_TO_JUDGE_IDS = 20

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uid|uuid|guid|pk|key)$|^(user|account)id$|^(index|row|unnamed: \d+)$)"
    r"|[a-z]I[Dd]$"
)
# Numbers and dates in spellings that we do not read. Taking them for names would hide the fault.
_NUMBER_LIKE = r"^[-+−(]?[$€£]? ?(\d+|\d{1,3}([,.'’\s]\d{3})+)([.,]\d+)?([eE][-+]?\d+)?\s?[%$€£)]?$"  # noqa: RUF001
_DATE_LIKE = (
    r"^\d{1,2}(/\d{1,2}/|-\d{1,2}-|[- ][A-Za-z]{3}[- ])(\d\d|\d{4})$|^\d{1,2}\.\d{1,2}\.\d{4}$"
)
# A leading zero, or more digits than a float keeps, marks a code rather than a quantity.
_CODE = r"^(0\d+|\d{16,})$"


def is_plain(column: pl.Series) -> bool:
    dtype = column.dtype
    return not (dtype.is_nested() or dtype in (pl.Object, pl.Binary, pl.Duration, pl.Time))


def infer_reader(column: pl.Series) -> str:
    """The kind that most cells have, so that a stray word in a number column is an error."""
    if column.dtype in (pl.Date, pl.Datetime):
        return "date"
    if column.dtype.is_numeric():
        numbers = column.cast(pl.Float64)
        if not (column.dtype.is_integer() and (numbers >= 1e15).any()):
            return _number_reader(numbers)
    text = tidy(as_text(column), BLANKS | MORE_BLANKS)
    cells = text.drop_nulls()
    if len(cells) == 0:
        return "name"
    numbers = text.cast(pl.Float64, strict=False)
    if _are_mostly(numbers.filter(text.is_not_null()).is_not_null()) or _are_mostly(
        cells.str.contains(_NUMBER_LIKE)
    ):
        if not _are_codes(cells):
            numbers = truths(text).fill_null(numbers)
            return (
                _number_reader(numbers) if numbers.null_count() == text.null_count() else "number"
            )
    elif (values := truths(text)).null_count() == text.null_count():
        return "flag" if values.null_count() and values.min() == 1 else "yes_no"
    sample = cells.gather_every(len(cells) // 1000 + 1)
    is_date_like = sample.str.replace(TIME_OF_DAY, "").str.contains(_DATE_LIKE)
    return "date" if _are_mostly(parse_dates(sample).is_not_null() | is_date_like) else "name"


def _number_reader(numbers: pl.Series) -> str:
    present = numbers.fill_nan(None).drop_nulls()
    if not present.is_in([0.0, 1.0]).all():
        return "number"
    return "flag" if len(present) < len(numbers) and present.min() == 1 else "zero_one"


def _are_codes(cells: pl.Series) -> bool:
    return bool(cells.str.contains(_CODE).sum() > 0.05 * len(cells))


def _are_mostly(holds: pl.Series) -> bool:
    return bool(2 * holds.sum() > len(holds))


def why_constant(values: pl.Series) -> str | None:
    if values.n_unique() > 1:
        return None
    return "it is empty" if values.null_count() else "it is constant"


def why_unusable(values: pl.Series) -> str | None:
    """Why a column that has been read would mislead as a feature, if it would."""
    present = values.drop_nulls()
    distinct = present.n_unique()
    is_mostly_distinct = distinct > 2 and 2 * distinct > len(present)
    if _ID_NAME.search(values.name) and is_mostly_distinct:
        return "it looks like an id"
    if values.dtype == pl.Float64:
        return "it looks like an id" if distinct == len(values) and _are_serial(present) else None
    if values.dtype != pl.String or distinct == 0:
        return None
    spaces = present.unique().str.count_matches(" ", literal=True).sum() / distinct
    is_scattered = is_mostly_distinct and (distinct > 10 or distinct == len(values))
    if is_scattered or (spaces >= 4 and distinct > 50):
        return "it looks like free text" if spaces >= 1 else "it looks like an id"
    if distinct > MAX_CATEGORIES:
        return f"it has {distinct:,} different values"
    return None


def _are_serial(distinct: pl.Series) -> bool:
    """Whether distinct numbers are whole, and sorted, closely packed or equally long."""
    numbers = distinct.to_numpy()
    if len(numbers) < ROWS_TO_JUDGE_IDS or not (distinct.floor() == distinct).all():
        return False
    low, high = float(numbers.min()), float(numbers.max())
    is_equally_long = low >= 1e5 and len(f"{low:.0f}") == len(f"{high:.0f}")
    return low >= 0 and (distinct.is_sorted() or high - low < 2 * len(numbers) or is_equally_long)
