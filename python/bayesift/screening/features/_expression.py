"""A SQL expression of an account's columns."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from bayesift import _core
from bayesift._base._errors import InputError, prefixed, quoted
from bayesift._base._json import parsed
from bayesift._base._turns import cached_property
from bayesift._base._types import Json
from bayesift.screening.features._age import AGE_SUFFIX, Age
from bayesift.screening.features._feature import DATED, Days, Feature, Types, type_of
from bayesift.screening.features._polars_query import PolarsQuery, Variable

# The time that polars takes to parse a chain of operators grows with the cube of its length.
MAX_CHARACTERS, MAX_OPERATORS = 20_000, 200

_OPERATOR = re.compile(r"(?i)[-+*/%|&^~<>=!:]+|[(\[]|\b(?:and|x?or|not|is|[ir]?like|between)\b")
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_CLOCK = re.compile(r"(?i)\b(current_(date|time|timestamp)|localtime(stamp)?)\b|\b(now|today)\s*\(")


@dataclass(frozen=True)
class Expression(Feature):
    sort = "expression"

    sql: str
    # What each name in the SQL stands for.
    variables: tuple[Variable, ...]
    # A format-1 model learned its bins from polars's decimals and rounding, and so keeps them.
    has_format_1_arithmetic: bool

    @classmethod
    def of(
        cls, name: str, sql: str, types: Types, *, has_format_1_arithmetic: bool = False
    ) -> Self:
        inputs: dict[str, int] = {}
        variables = []
        with _refusing(name, sql):
            for used in _parse(sql).names:
                dated = used.removesuffix(AGE_SUFFIX)
                column = dated if used not in types and types.get(dated) in DATED else used
                position = inputs.setdefault(column, len(inputs))
                variables.append(Variable(position, type_of(column, types), column != used))
            expression = cls(name, tuple(inputs), sql, tuple(variables), has_format_1_arithmetic)
            # Planned now, so that a bad expression is refused before any row is read.
            _ = expression._plan
        return expression

    @cached_property
    def _plan(self) -> _core.Feature | PolarsQuery:
        syntax, settings = _parse(self.sql), (self.variables, self.has_format_1_arithmetic)
        return syntax.compile(self.name, *settings) or PolarsQuery.of(syntax, *settings)

    @property
    def needs_as_of(self) -> bool:
        return any(variable.is_age for variable in self.variables)

    @property
    def native(self) -> _core.Feature | None:
        return self._plan if isinstance(self._plan, _core.Feature) else None

    def compute(self, inputs: pl.DataFrame, as_of: Days) -> pl.Series:
        try:
            with _refusing(self.name, self.sql):
                if isinstance(self._plan, _core.Feature):
                    return super().compute(inputs, as_of)
                columns = [self._column(one, inputs, as_of) for one in self.variables]
                return self._plan.run(columns).alias(self.name)
        except InputError as error:
            if error.row is not None:
                cells = tuple(inputs.get_column(name)[error.row] for name in self.inputs)
                is_alone = len(cells) == 1
                error.column = self.inputs[0] if is_alone else self.name
                error.value = cells[0] if is_alone else cells
            raise

    def outline(self) -> tuple[list[str], tuple[str, str, list[str], list[Any]] | None]:
        """The name of each variable, and the typed tree unless it goes through polars."""
        syntax = _parse(self.sql)
        return syntax.names, syntax.outline(self.variables, self.has_format_1_arithmetic)

    def _column(self, variable: Variable, inputs: pl.DataFrame, as_of: Days) -> pl.Series:
        column = self.inputs[variable.input]
        if variable.is_age:
            return Age.of(column, {column: variable.input_type}).compute(inputs, as_of)
        return inputs.get_column(column)

    def to_json(self) -> Json:
        arithmetic = {"has_format_1_arithmetic": self.has_format_1_arithmetic}
        return super().to_json() | {"sql": self.sql} | arithmetic

    @classmethod
    def from_json(cls, json: Json, types: Types) -> Self:
        is_format_1 = parsed(json["has_format_1_arithmetic"], bool)
        name, sql = parsed(json["name"], str), parsed(json["sql"], str)
        return cls.of(name, sql, types, has_format_1_arithmetic=is_format_1)


def names_in(name: str, sql: str) -> list[str]:
    """The columns and ages that the expression of the feature `name` uses, each once."""
    with _refusing(name, sql):
        return _parse(sql).names


def _parse(sql: str) -> _core.Syntax:
    remedy = "make it a column of the table"
    if len(sql) > MAX_CHARACTERS:
        cause = f"it has {len(sql):,} characters, and the limit is {MAX_CHARACTERS:,}"
        raise InputError(f"{cause}; {remedy}")
    code = _QUOTED.sub("", sql)
    if (operators := len(_OPERATOR.findall(code))) > MAX_OPERATORS:
        cause = f"it has {operators:,} operators and brackets, and the limit is {MAX_OPERATORS}"
        raise InputError(f"{cause}; {remedy}")
    if _CLOCK.search(code):
        raise InputError("it reads the clock; use a date column's _days instead")
    return _core.Syntax(sql)


@contextmanager
def _refusing(name: str, sql: str) -> Iterator[None]:
    place = f"feature {quoted(name)} = {quoted(sql)} cannot be used"
    try:
        yield
    except InputError as error:
        raise prefixed(place, error) from error.__cause__
    except UnicodeEncodeError:
        raise InputError(f"{place}: it holds half of a character") from None
