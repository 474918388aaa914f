"""What a column holds, judged from the training rows, and whether it can be a feature."""

import re

import polars as pl

from bayesift.screening._tables._cells import (
    BLANKS,
    MORE_BLANKS,
    TIME_OF_DAY,
    as_text,
    has_text,
    parse_dates,
    tidy,
    truths,
)

MAX_CATEGORIES = 10_000
# With fewer rows than this, honest measurements are often all different.
ROWS_TO_JUDGE_IDS = 20

# A text column has something to teach if this share of its rows hold a value that is common.
COMMON_SHARE = 0.2
# More often than an account is likely to be listed by mistake.
COMMON_COUNT = 5
LOOKS_LIKE_ID = "it looks like an id"

_WORD_BREAK = re.compile(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
# Matched against a name's words, in lower case with a space between them.
_ID_NAME = re.compile(
    r"\b(id|uid|uuid|guid|userid|accountid)\b|^(index|row|unnamed)$"
    r"|\b(pk|key|(account|acct|user) ?(number|num|no|nr))$"
)
# The years 2000 to 2039, in seconds since 1970.
_UNIX_TIMES = (946_684_800, 2_208_988_800)
# Numbers and dates in spellings that we do not read. Taking them for names would hide the fault.
_NUMBER_LIKE = r"^[-+−(]?[$€£]? ?(\d+|\d{1,3}([,.'’\s]\d{3})+)([.,]\d+)?([eE][-+]?\d+)?\s?[%$€£)]?$"  # noqa: RUF001
_DATE_LIKE = (
    r"^\d{1,2}(/\d{1,2}/|-\d{1,2}-|[- ][A-Za-z]{3}[- ])(\d\d|\d{4})$|^\d{1,2}\.\d{1,2}\.\d{4}$"
)
# A leading zero, or more digits than a float keeps, marks a code rather than a quantity.
_CODE = r"^(0\d+|\d{16,})$"


def is_plain(column: pl.Series) -> bool:
    return has_text(column.dtype) and column.dtype != pl.Time


def infer_reader(column: pl.Series) -> str:
    """The kind that most cells have, so that a stray word in a number column is an error."""
    reader = _reader_of_cells(column)
    return "name" if reader == "number" and column.dtype in (pl.Categorical, pl.Enum) else reader


def _reader_of_cells(column: pl.Series) -> str:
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
    elif _are_mostly(values.filter(text.is_not_null()).is_not_null()) and _mean_yes_or_no(cells):
        return "yes_no"
    sample = cells.gather_every(len(cells) // 1000 + 1)
    is_date_like = sample.str.replace(TIME_OF_DAY, "").str.contains(_DATE_LIKE)
    return "date" if _are_mostly(parse_dates(sample).is_not_null() | is_date_like) else "name"


def _number_reader(numbers: pl.Series) -> str:
    present = numbers.fill_nan(None).drop_nulls()
    if not present.is_in([0.0, 1.0]).all():
        return "number"
    return "flag" if len(present) < len(numbers) and present.min() == 1 else "zero_one"


def _mean_yes_or_no(cells: pl.Series) -> bool:
    """Without their opposites, f may be a sex and NO a country."""
    words = set(cells.unique().str.to_lowercase())
    return any(sign <= words for sign in ({"yes"}, {"true"}, {"false"}, {"y", "n"}, {"t", "f"}))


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
    is_mostly_distinct = distinct > 2 and 2 * distinct >= len(present)
    words = _WORD_BREAK.sub(" ", values.name).strip().lower()
    if _ID_NAME.search(words) and is_mostly_distinct:
        return LOOKS_LIKE_ID
    if distinct > 10 and _are_unix_times(present.cast(pl.Float64, strict=False)):
        return "it looks like a Unix timestamp; write it as a date to learn from its age"
    if values.dtype == pl.Float64:
        return LOOKS_LIKE_ID if _are_serial(present) else None
    if values.dtype != pl.String or distinct == 0:
        return None
    spaces = present.unique().str.count_matches(" ", literal=True).sum() / distinct
    is_scattered = is_mostly_distinct and (distinct > 10 or distinct == len(values))
    if (is_scattered and not _have_common_values(present)) or (spaces >= 4 and distinct > 50):
        return "it looks like free text" if spaces >= 1 else LOOKS_LIKE_ID
    if distinct > MAX_CATEGORIES:
        return f"it has {distinct:,} different values"
    return None


def _have_common_values(names: pl.Series) -> bool:
    counts = names.unique_counts()
    return bool(counts.filter(counts >= COMMON_COUNT).sum() >= COMMON_SHARE * len(names))


def _are_unix_times(numbers: pl.Series) -> bool:
    """In any unit from seconds to nanoseconds, where 0 or less may stand for never."""
    times = numbers.filter(numbers > 0).to_numpy()
    if numbers.null_count() or len(times) == 0:
        return False
    low, high = times.min(), times.max()
    units = (1, 1e3, 1e6, 1e9)
    is_in_range = any(_UNIX_TIMES[0] * u <= low and high < _UNIX_TIMES[1] * u for u in units)
    # Serial numbers may start in the same range, but leave few gaps and span less than an hour.
    return is_in_range and bool(high - low >= max(2 * len(times), 2e-6 * low))


def _are_serial(numbers: pl.Series) -> bool:
    """Whether numbers are whole, nearly all distinct, and closely packed or equally long."""
    distinct = numbers.unique().to_numpy()
    if len(distinct) < max(ROWS_TO_JUDGE_IDS, 0.9 * len(numbers)):
        return False
    low, high = float(distinct.min()), float(distinct.max())
    is_equally_long = low >= 1e5 and len(f"{low:.0f}") == len(f"{high:.0f}")
    is_packed = high - low < 2 * len(distinct)
    return low >= 0 and (is_packed or is_equally_long) and (numbers.floor() == numbers).all()
