"""An expression's syntax tree, and helpers for writing it as SQL."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from bayesift.screening.sql._dialects import Untranslatable
from bayesift.screening.sql._query import Query


class SyntaxNode(NamedTuple):
    """As src/features/expression/outline.rs gives it."""

    operation: str
    type: str
    settings: list[str]
    operands: list["SyntaxNode"]

    @classmethod
    def of(cls, node: tuple[str, str, list[str], list[Any]]) -> Self:
        return cls(*node[:3], list(map(cls.of, node[3])))

    def whole_literal(self) -> int:
        if self.operation == "-" and len(self.operands) == 1:
            return -self.operands[0].whole_literal()
        if self.operation != "constant" or self.type != "whole":
            raise Untranslatable("a position that is not a literal")
        return int(self.settings[0])


class SqlValue(NamedTuple):
    """A truth is a boolean and a text is text. All else is a float, and never NaN."""

    sql: str
    node: SyntaxNode


@dataclass(frozen=True)
class Writer:
    query: Query
    # The feature's, as a hint for naming its parts.
    name: str
    columns: Mapping[str, str]
    has_format_1_arithmetic: bool

    def let(self, sql: str) -> str:
        """For a value that is written more than once."""
        return self.query.let(f"{self.name} part", sql)

    def constant(self, number: float) -> str:
        literal = self.query.dialect.number(abs(number))
        return f"(-{self.constant(-number)})" if number < 0 else self.form("float literal", literal)

    def form(self, operation: str, *operands: object) -> str:
        return self.query.dialect(operation, *operands)

    def number(self, term: SqlValue) -> str:
        if term.node.type == "truth":
            return self.form("float", f"CAST({term.sql} AS INTEGER)")
        return self.form("float", "NULL") if term.node.type == "null" else term.sql

    def truth(self, term: SqlValue) -> str:
        return term.sql if term.node.type == "truth" else f"({self.number(term)} <> 0)"

    def text(self, term: SqlValue) -> str:
        match term.node.type:
            case "text":
                return term.sql
            case "null":
                return self.form("text", "NULL")
            case "truth":
                return f"CASE {term.sql} WHEN TRUE THEN 'true' WHEN FALSE THEN 'false' END"
            case "whole":
                return self.form("text", f"CAST({term.sql} AS BIGINT)")
        raise Untranslatable("a fraction or a date that is made text")

    def as_type(self, type: str, term: SqlValue) -> str:
        return {"text": self.text, "truth": self.truth}.get(type, self.number)(term)

    def comparable(self, terms: list[SqlValue]) -> list[str]:
        if any(term.node.type == "text" for term in terms):
            return [self.form("in order of bytes", self.text(term)) for term in terms]
        return list(map(self.number, terms))

    def floor(self, sql: str) -> str:
        return self.form("floor", self.let(sql) if self.query.dialect.key == "spark" else sql)

    def truncated(self, sql: str) -> str:
        x = self.let(sql)
        return f"CASE WHEN {x} = 0 THEN {x} ELSE sign({x}) * {self.floor(f'abs({x})')} END"
