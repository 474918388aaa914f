"""Each sort of feature as a column of the query."""

from datetime import date

from bayesift._base._errors import InputError, listing
from bayesift.screening.features import (
    Age,
    Column,
    Expression,
    Feature,
    GroupCount,
    Linked,
    Ratio,
    Text,
)
from bayesift.screening.features._feature import DATED, days_since_1970
from bayesift.screening.sql._dialects import TITLES, Untranslatable
from bayesift.screening.sql._expressions import written
from bayesift.screening.sql._groups import group_count
from bayesift.screening.sql._inputs import read
from bayesift.screening.sql._numbers import day_of
from bayesift.screening.sql._query import Query
from bayesift.screening.sql._terms import SyntaxNode, Writer
from bayesift.screening.sql._texts import text_score
from bayesift.screening.trained._preparation import Preparation


def features_of(query: Query, preparation: Preparation, as_of: date | None) -> list[str]:
    """Their names in the query. Any that cannot be written are refused together."""
    features, names, refused = _Features(query, preparation, as_of), [], dict[str, list[str]]()
    for feature in preparation.features.values():
        try:
            names.append(query.let(feature.name, features.of(feature)))
        except Untranslatable as lacking:
            cause = f"{TITLES[query.dialect.key]} has no exact equal of {lacking}"
            refused.setdefault(f"{cause}; {_remedy(feature)}", []).append(feature.name)
    if refused:
        each = (f"{listing(own, len(own))} ({why})" for why, own in refused.items())
        message = f"these features cannot be written as SQL: {', '.join(each)}"
        raise InputError(message, column=next(iter(refused.values()))[0])
    return names


def _remedy(feature: Feature) -> str:
    if isinstance(feature, Linked | Ratio):
        return "train without --links, links= in Python"
    if isinstance(feature, Text):
        return f"train with --ignore {feature.inputs[0]}, ignore= in Python"
    return "take it out of the features of --spec, spec= in Python"


class _Features:
    def __init__(self, query: Query, preparation: Preparation, as_of: date | None) -> None:
        self._query, self._kinds, self._features = query, preparation.given, preparation.features
        keys = (one.key for one in preparation.relational if isinstance(one, GroupCount))
        addresses = {key.column for key in keys if key.style in ("ip", "subnet")}
        self._inputs = {
            name: read(query, name, kind, is_address=name in addresses)
            for name, kind in self._kinds.items()
        }
        self._today = query.dialect("today")
        if as_of:
            self._today = f"/* {as_of} */ {days_since_1970(as_of)}"

    def of(self, feature: Feature) -> str:
        if isinstance(feature, Linked):
            raise Untranslatable("the sums over links")
        inputs = [
            self._input(name)
            for name in feature.inputs
            if name != feature.name or name in self._inputs
        ]
        if isinstance(feature, Column):
            return inputs[0]
        if isinstance(feature, Age):
            return self._age(feature.inputs[0])
        if isinstance(feature, Text):
            return text_score(self._query, feature, inputs[0])
        if isinstance(feature, GroupCount):
            is_time = self._kinds[feature.clock.column].type in DATED
            return group_count(self._query, feature, inputs[0], inputs[1], is_time)
        assert isinstance(feature, Expression)
        names, outline = feature.outline()
        if outline is None:
            raise Untranslatable("an expression that goes through polars")
        columns = {
            name: self._age(feature.inputs[one.input]) if one.is_age else inputs[one.input]
            for name, one in zip(names, feature.variables, strict=True)
        }
        write = Writer(self._query, feature.name, columns, feature.has_format_1_arithmetic)
        term = written(write, SyntaxNode.of(outline))
        return term.sql if term.node.type == "text" else write.number(term)

    def _input(self, name: str) -> str:
        """The counts of groups and links are features, which no table has."""
        return self._inputs.get(name) or self._query.let(name, self.of(self._features[name]))

    def _age(self, column: str) -> str:
        write = Writer(self._query, column, {}, False)
        day = day_of(write, self._inputs[column])
        return self._query.let(Age.of(column, {column: "time"}).name, f"{self._today} - {day}")
