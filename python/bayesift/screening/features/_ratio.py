"""A ratio of two counts that the model found: (numerator + 1) / (denominator + 1)."""

from dataclasses import dataclass
from typing import Self

from bayesift import _core
from bayesift._base._json import parsed
from bayesift._base._types import Json
from bayesift.screening.features._expression import Expression
from bayesift.screening.features._feature import Feature, Types


@dataclass(frozen=True)
class Ratio(Expression):
    sort = "ratio"

    # Each is a column or an age.
    parts: tuple[str, str] = ("", "")

    @classmethod
    def between(cls, name: str, parts: tuple[str, str], types: Types) -> Self:
        above, below = ('"{}"'.format(part.replace('"', '""')) for part in parts)
        sql = f"CASE WHEN {above} >= 0 AND {below} >= 0 THEN ({above} + 1) / ({below} + 1) END"
        own = Expression.of(name, sql, types)
        return cls(name, own.inputs, sql, own.variables, False, parts)

    @property
    def native(self) -> _core.Feature:
        return _core.Feature.ratio(self.variables[0], self.variables[-1])

    def to_json(self) -> Json:
        return Feature.to_json(self) | {"parts": list(self.parts)}

    @classmethod
    def from_json(cls, json: Json, types: Types) -> Self:
        return cls.between(parsed(json["name"], str), parsed(json["parts"], tuple[str, str]), types)
