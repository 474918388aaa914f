"""Running in polars an expression that is not native."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple, Self

import polars as pl

from bayesift import _core
from bayesift._base._errors import InputError
from bayesift._base._forks import check_polars_works
from bayesift._base._wording import first_line

_DTYPES: dict[str, pl.DataType] = {
    "number": pl.Float64(),
    "truth": pl.Boolean(),
    "text": pl.String(),
    "date": pl.Date(),
    "time": pl.Datetime("us"),
}
# polars holds each step for all rows at once, so steps that make text get this many at a time.
_ROWS_OF_MADE_TEXT = 1 << 14
_NUMBER_FOR_TRUTH = re.compile(r"(?:`bit\w+`.*|`Boolean`, got )`f64`|^[|&^] on .*Float64")


class Variable(NamedTuple):
    """What a name in an expression stands for: one of the feature's inputs, or its age."""

    input: int
    input_type: str
    is_age: bool


@dataclass(frozen=True)
class PolarsQuery:
    schema: pl.Schema
    expression: pl.Expr
    # The bytes of text that each function would make, from the inside out.
    sizes: list[pl.Expr]

    @classmethod
    def of(cls, syntax: _core.Syntax, variables: Sequence[Variable], is_format_1: bool) -> Self:
        check_polars_works()
        days = [
            one._replace(input_type="date") if one.input_type == "time" else one
            for one in variables
        ]
        # Whatever polars takes as it is written, and for dates, must be taken. So a time may have
        # to be its day, and NaN may have to stay if making it blank nests the SQL too deeply.
        for attempt in dict.fromkeys(map(tuple, (variables, days))):
            with suppress(InputError):
                return cls._planned(syntax, attempt, is_format_1, blanks_nan=True)
        return cls._planned(syntax, days, is_format_1, blanks_nan=False)

    @classmethod
    def _planned(
        cls,
        syntax: _core.Syntax,
        variables: Sequence[Variable],
        is_format_1: bool,
        blanks_nan: bool,
    ) -> Self:
        dtypes = [_DTYPES["number" if one.is_age else one.input_type] for one in variables]
        schema = pl.Schema(zip(syntax.names, dtypes, strict=True))
        scope = pl.LazyFrame(schema=schema)

        def is_float(sql: str) -> bool:
            return blanks_nan and _dtype(scope, pl.sql_expr(sql)).is_float()

        with _explaining():
            sql, sizes = syntax.for_polars(variables, is_format_1, is_float)
            expression = pl.sql_expr(sql)
            parts = list(_parts(expression))
            if any(_is_aggregate(schema.to_frame(), part) for part in parts):
                raise InputError(_core.OTHER_ROWS)
            query = cls(schema, expression, [_total(terms) for terms in sizes])
            query._values(schema.to_frame())
            if any(_compares_truth_with_text(scope, part) for part in parts):
                cause = "a yes-or-no column is a boolean here, not text"
                raise InputError(f"{cause}; write x or NOT x, not x = 'no'")
        return query

    def run(self, columns: Sequence[pl.Series]) -> pl.Series:
        """The values, from a column for each name."""
        check_polars_works()
        named = zip(self.schema.items(), columns, strict=True)
        scope = pl.DataFrame(
            {
                name: column.replace_strict({"true": True, "false": False}, default=None)
                if dtype == pl.Boolean
                else column.cast(dtype)
                for (name, dtype), column in named
            }
        )
        try:
            return self._values(scope.rechunk())
        except InputError as error:
            raise self._first_failure(scope) or error from None

    def _first_failure(self, scope: pl.DataFrame) -> InputError | None:
        def failure(start: int, end: int) -> InputError | None:
            try:
                self._values(scope[start:end])
            except InputError as error:
                return error
            return None

        row = bisect_left(range(len(scope)), True, key=lambda row: bool(failure(0, row + 1)))
        error = failure(row, row + 1)
        return error and InputError(f"row {row}: {error}", row=row)

    def _values(self, scope: pl.DataFrame) -> pl.Series:
        if len(scope) == 1:
            # polars rounds a division by a constant in another way if there is only one row.
            return self._values(pl.DataFrame([column.gather([0, 0]) for column in scope]))[:1]
        if self.sizes and len(scope) > _ROWS_OF_MADE_TEXT:
            return pl.concat(map(self._values, scope.iter_slices(_ROWS_OF_MADE_TEXT)))
        with _explaining():
            self._check_sizes(scope)
            values = scope.select(self.expression).to_series()
        if values.dtype.is_numeric() or values.dtype == pl.Boolean:
            return values.cast(pl.Float64).fill_nan(None)
        if values.dtype != pl.String or len(values) != len(scope):
            raise InputError(f"it gives {values.dtype}, not a number, truth or text")
        return values

    def _check_sizes(self, scope: pl.DataFrame) -> None:
        texts = [pl.nth(at) for at, dtype in enumerate(scope.dtypes) if dtype == pl.String]
        given = pl.sum_horizontal(0.0, *(text.str.len_bytes() for text in texts))
        for size in self.sizes:
            is_over = size > _core.MAX_TEXT_BYTES + _core.MAX_GROWTH * given
            if scope.select(is_over.any()).item():
                raise InputError("it would make too much text; use a smaller width or count")


def _total(terms: Sequence[str]) -> pl.Expr:
    return pl.sum_horizontal(0.0, *(pl.sql_expr(term).cast(pl.Float64) for term in terms))


def _dtype(scope: pl.LazyFrame, expression: pl.Expr) -> pl.DataType:
    return scope.select(expression).collect_schema().dtypes()[0]


def _parts(expression: pl.Expr) -> Iterator[pl.Expr]:
    """It and all within it, but not what is applied to each item of a list."""
    pending = [expression]
    while pending:
        yield (part := pending.pop())
        pending += _operands(part)


def _operands(part: pl.Expr) -> list[pl.Expr]:
    return [one for one in part.meta.pop() if not any(map(pl.element().meta.eq, one.meta.pop()))]


def _is_aggregate(empty: pl.DataFrame, part: pl.Expr) -> bool:
    """Only an aggregate or a constant makes a row out of none."""
    return part.meta.eq(pl.len()) or bool(part.meta.root_names() and len(empty.select(part)))


def _compares_truth_with_text(scope: pl.LazyFrame, part: pl.Expr) -> bool:
    """polars would spell the truth as "true" or "false", which never equals 'yes' or 'no'."""
    dtypes = [_dtype(scope, operand) for operand in _operands(part)]
    return dtypes in ([pl.Boolean, pl.String], [pl.String, pl.Boolean])


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = first_line(error)
        if _NUMBER_FOR_TRUTH.search(cause):
            cause = "a number stands where a truth is needed; for a column of 0 and 1, write x = 1"
        raise InputError(cause) from error
