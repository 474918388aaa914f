"""A column's kind, judged from the training rows. The kinds' own readers say what each can read."""

import re
from dataclasses import dataclass

import polars as pl

from bayesift import _core
from bayesift._base._errors import quoted, warn
from bayesift._base._turns import cached_property
from bayesift._columns._kinds import CategoryKind, DateKind, FlagKind, Kind, NumberKind
from bayesift._tables._cells import as_text, read_column

# With no more different values than this, a column may well be one of names.
FEW_VALUES = 10

# Numbers and dates in spellings that may not be read. Taking them for names would hide the fault.
_NUMBER_LIKE = r"^[-+−(]?[$€£]? ?(\d+|\d{1,3}([,.'’\s]\d{3})+)([.,]\d+)?([eE][-+]?\d+)?\s?[%$€£)]?$"  # noqa: RUF001
_DATE_LIKE = (
    r"^(\d{1,2}(/\d{1,2}/|-\d{1,2}-|[- ][A-Za-z]{3}[- ])(\d\d|\d{4})|\d{1,2}\.\d{1,2}\.\d{4})"
    r"($|(T|,? +)\d{1,2}:\d\d)|^\d{4}-\d\d-\d\d[T ]\d\d?:\d\d"
)
_WITH_UNIT = r"^[<>~]? ?[-+]?(\d+|\d{1,3}([.,]\d{3})+)([.,]\d*)? ?(\+|\pL{1,8}\.?)?$"
# A leading zero, or more digits than a float keeps, marks a code rather than a quantity.
_CODE = r"^(0\d+|\d{16,})$"
_PHONE = r"^\+\d[\d ]{6,}$"
# Spellings that format 1 took for names: 1.2k, durations, 0000-00-00 and named time zones.
_ONCE_NAMES = (
    r"\d ?[kKMB]$|\d days?\b|^\d\d?:\d\d:|^-?PT?\d|^0000-00-00"
    r"|:\d\d(\.\d+)? ?\[?([A-Z]{1,3}[^MU]T|MSK|\w+/)"
)

_WORD_BREAK = re.compile(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_CODE_NAME = re.compile(r"\b(id|code|asn|zip|zipcode|postcode)$")
# As in accounts_per_device_id or lines_of_code.
_COUNT_NAME = re.compile(r"\b((per|same|sharing|since|count|num|n|total|distinct) |of \w+$)")
_PHONE_NAME = re.compile(r"\b(phone|telephone|tel|mobile|msisdn|fax)( (number|num|no|nr))?$")


def words_of(name: str) -> str:
    """In lower case, with a space between them."""
    return _WORD_BREAK.sub(" ", name).strip().lower()


@dataclass(frozen=True)
class Cells:
    """A column of training rows, as typed."""

    column: pl.Series
    # Whether its table has true blanks, and whether it writes any as empty cells.
    is_typed: bool = True
    has_empty_blanks: bool = True

    @cached_property
    def kind(self) -> Kind:
        """The kind that most cells have, so that a stray word in a number column is an error."""
        kind = self._kind_by_value
        if kind == NumberKind() and (
            self._is_code or self.column.dtype in (pl.Categorical, pl.Enum)
        ):
            return self.as_category
        return kind

    @property
    def as_number(self) -> Kind:
        kind = self._kind_by_value
        if kind.type == "truth":
            return FlagKind()
        return kind if isinstance(kind, FlagKind) else NumberKind()

    @property
    def as_category(self) -> Kind:
        kind = self._kind_by_value
        return kind if isinstance(kind, FlagKind | CategoryKind) else self._category()

    @property
    def as_in_format_1(self) -> Kind:
        """For an expression that was written for that."""
        if self.column.dtype in (pl.Categorical, pl.Enum):
            return self.kind
        return self._category() if self.was_once_names else self._kind_by_value

    @property
    def was_once_names(self) -> bool:
        is_read = not isinstance(self.kind, CategoryKind) and self.column.dtype == pl.String
        return is_read and self._has_share(self._text.str.contains(_ONCE_NAMES), 0.4)

    def warn_if_unread(self) -> None:
        """If it is taken for names, though nearly all of its values look like something else."""
        if not isinstance(self.kind, CategoryKind) or len(text := self._text) <= FEW_VALUES:
            return
        if isinstance(self._kind_by_value, NumberKind) or self._has_share(
            text.str.contains(_CODE), 0.05
        ):
            return
        numbers = text.str.contains(_WITH_UNIT), self._numbers.is_null(), "numbers"
        dates = self._are_dates, ~self._are_dates, "dates"
        for are_alike, are_unread, what in (numbers, dates):
            if are_alike.sum() >= 0.8 * len(are_alike) and are_unread.any():
                name, example = self.column.name, text.filter(are_unread)[0]
                warn(
                    f"{quoted(name)} is taken for text, since {quoted(example)} "
                    f"cannot be read, though most of its values look like {what}; write them "
                    "plainly and leave unknown ones blank, or give --kind "
                    f"{name}=categorical (kinds= in Python)"
                )
                return

    @cached_property
    def _kind_by_value(self) -> Kind:
        column, dtype = self.column, self.column.dtype
        if dtype in (pl.Date, pl.Datetime):
            return DateKind()
        if dtype == pl.Duration:
            return NumberKind()
        if dtype.is_numeric() and not (
            dtype.is_integer() and (column.cast(pl.Float64) >= 1e15).any()
        ):
            return _number_kind(column.cast(pl.Float64).fill_nan(None))
        if (text := self._text).is_empty():
            return self._category()
        has_blanks = self._counts.sum() < len(column)
        if self._are_mostly_numbers():
            if self._has_share(text.str.contains(_CODE), 0.05):
                return self._category()
            values = read_column(text, FlagKind())
            if (values.is_null() & text.str.contains(_NUMBER_LIKE)).any():
                return NumberKind()
            return _number_kind(values.drop_nulls().extend_constant(None, int(has_blanks)))
        words = read_column(text, CategoryKind(is_yes_or_no=True))
        if (are_truths := words.is_in(["true", "false"])).all():
            is_flag = has_blanks and (words == "true").all()
            return FlagKind(blank_is_false=True) if is_flag else CategoryKind(is_yes_or_no=True)
        if self._has_share(are_truths, 0.5) and _mean_yes_or_no(text):
            return CategoryKind(is_yes_or_no=True)
        return DateKind() if self._has_share(self._are_dates, 0.5) else self._category()

    def _are_mostly_numbers(self) -> bool:
        text, counts = self._text, self._counts
        are_numbers = text.cast(pl.Float64, strict=False).is_not_null() | text.str.contains(
            _NUMBER_LIKE
        )
        are_read = are_numbers | (self._numbers.is_not_null() & text.str.contains(r"\d"))
        # Among a few words, 4K is one more.
        are_numbers = are_read if are_read.all() or len(text) > FEW_VALUES else are_numbers
        words, others = (
            counts.filter(~are_numbers).sum(),
            counts.filter(are_numbers & (text != "0")).sum(),
        )
        # Then 0 stands for none.
        is_text = (
            words > max(1, 4 * others)
            and read_column(text.filter(~are_numbers), FlagKind()).has_nulls()
        )
        return self._has_share(are_numbers, 0.5) and not is_text

    @property
    def _is_code(self) -> bool:
        """Whether numbers are names, by the column's name or by a phone's plus sign."""
        words = words_of(self.column.name)
        if _COUNT_NAME.search(words):
            return False
        if words.endswith("version"):
            # 5.10 comes after 5.9.
            return self._text.str.contains(r"\.\d*[1-9]").any()
        is_named = _CODE_NAME.search(words) or _PHONE_NAME.search(words)
        if not is_named and self.column.dtype != pl.String:
            return False
        text = self._text
        if _PHONE_NAME.search(words):
            return self._has_share(text.str.contains(r"^\+?[\d ]{7,}(\.0)?$"), 0.5)
        if is_named:
            return self._has_share(text.str.contains(r"^-?\d+(\.0)?$"), 0.9)
        return (
            self._has_share(text.str.contains(_PHONE), 0.05) and not text.str.starts_with("-").any()
        )

    def _category(self) -> CategoryKind:
        """In a text file, NA is a value only among codes."""
        if not (as_text(self.column).str.strip_chars() == "NA").any():
            return CategoryKind()
        is_among_codes = self._has_share(self._text.str.contains(r"^[A-Z][A-Z0-9]{1,5}$"), 0.5)
        return CategoryKind(has_na=self.is_typed or (self.has_empty_blanks and is_among_codes))

    @cached_property
    def _tally(self) -> tuple[pl.Series, pl.Series]:
        """The different texts that are not blank, and how often each occurs."""
        text, counts = (
            heads(as_text(self.column).alias("text")).value_counts(name="count").sort("text")
        )
        is_filled = read_column(text, CategoryKind(is_yes_or_no=True)).is_not_null()
        return text.filter(is_filled).str.strip_chars(), counts.filter(is_filled)

    @property
    def _text(self) -> pl.Series:
        return self._tally[0]

    @property
    def _counts(self) -> pl.Series:
        return self._tally[1]

    @cached_property
    def _numbers(self) -> pl.Series:
        return read_column(self._text, NumberKind())

    @cached_property
    def _are_dates(self) -> pl.Series:
        text = self._text
        are_read = read_column(text, DateKind(keeps_time=False)).is_not_null()
        return are_read | text.str.contains(_DATE_LIKE) | text.str.starts_with("0000-00-00")

    def _has_share(self, holds: pl.Series, least: float) -> bool:
        """Whether more than that share of the filled cells have a text for which it holds."""
        return int(self._counts.filter(holds).sum()) > least * int(self._counts.sum())


def heads(texts: pl.Series) -> pl.Series:
    """As much of each as a model reads, so that judging a huge cell costs no more."""
    return texts.str.slice(0, _core.LONGEST_TEXT)


def _number_kind(numbers: pl.Series) -> Kind:
    present = numbers.drop_nulls()
    if not present.is_in([0.0, 1.0]).all():
        return NumberKind()
    return FlagKind(blank_is_false=numbers.has_nulls() and present.min() == 1)


def _mean_yes_or_no(cells: pl.Series) -> bool:
    """Without their opposites, f may be a sex and NO a country."""
    words = set(cells.str.to_lowercase())
    return any(sign <= words for sign in ({"yes"}, {"true"}, {"false"}, {"y", "n"}, {"t", "f"}))


def is_mostly_distinct(distinct: int, cells: int) -> bool:
    return distinct > 2 and 2 * distinct >= cells
