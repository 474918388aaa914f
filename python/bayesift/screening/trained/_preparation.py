"""From a table's columns to a model's features, the same way in training and in scoring."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Self, TypeAlias

import msgspec
import polars as pl

from bayesift._base._errors import InputError, quoted
from bayesift._base._json import parsed, plain
from bayesift._base._types import Json
from bayesift._columns._kinds import Kind
from bayesift.screening.features import Days, Feature, Key, Supplied, Text, Types, feature_from_json

AsOf: TypeAlias = str | date | None


class _Saved(msgspec.Struct):
    inputs: list[tuple[str, Kind]]
    optional: list[str]
    features: list[Json]
    as_of: date | None
    as_of_column: str | None


@dataclass(frozen=True)
class Preparation:
    inputs: dict[str, Kind]
    # The inputs that a table may lack, because programs were written when they were left out.
    optional: list[str]
    features: dict[str, Feature]
    # The training data's date, if any feature depends on an age.
    as_of: date | None
    # The column in which a row may have a date of its own.
    as_of_column: str | None = None

    def derive(self, inputs: pl.DataFrame, as_of: Days) -> pl.DataFrame:
        return pl.DataFrame([one.compute(inputs, as_of) for one in self.features.values()])

    @property
    def texts(self) -> list[Text]:
        return [one for one in self.features.values() if isinstance(one, Text)]

    @property
    def relational(self) -> list[Supplied]:
        return [one for one in self.features.values() if isinstance(one, Supplied)]

    @property
    def cited(self) -> list[Key]:
        """The cells that reasons may quote."""
        return [key for one in self.features.values() for key in one.cited]

    @property
    def given(self) -> dict[str, Kind]:
        """The inputs that a table has, rather than a pass over all the accounts."""
        supplied = {name for one in self.relational for name in one.supplied}
        return {name: kind for name, kind in self.inputs.items() if name not in supplied}

    def with_cells(self, features: pl.DataFrame, inputs: pl.DataFrame) -> pl.DataFrame:
        """The features, with each text in place of its score."""
        cells = [inputs.get_column(one.inputs[0]).alias(one.name) for one in self.texts]
        return features.with_columns(cells) if cells else features

    def replacing(self, successors: Mapping[str, Sequence[Feature]]) -> Self:
        """With those in place of the features of these names."""
        parts = (successors.get(name, [one]) for name, one in self.features.items())
        return replace(self, features={one.name: one for part in parts for one in part})

    def positions_needing(self, columns: Sequence[str]) -> list[int]:
        features = enumerate(self.features.values())
        return [at for at, feature in features if not set(columns).isdisjoint(feature.inputs)]

    def without(self, names: Sequence[str]) -> Self:
        """Without these features, and without whatever only they need."""
        features = {name: one for name, one in self.features.items() if name not in names}
        used = {column for feature in features.values() for column in feature.inputs}
        has_ages = any(feature.needs_as_of for feature in features.values())
        return type(self)(
            {name: kind for name, kind in self.inputs.items() if name in used},
            [name for name in self.optional if name in used],
            features,
            *((self.as_of, self.as_of_column) if has_ages else (None, None)),
        )

    def to_json(self) -> Json:
        features = [feature.to_json() for feature in self.features.values()]
        saved = _Saved(
            list(self.inputs.items()), self.optional, features, self.as_of, self.as_of_column
        )
        return dict(plain(saved))

    @classmethod
    def from_json(cls, json: Json) -> Self:
        saved = parsed(json, _Saved)
        inputs = dict(saved.inputs)
        types = types_of(inputs)
        features = [feature_from_json(one, types) for one in saved.features]
        named = {one.name: one for one in features}
        loaded = cls(inputs, saved.optional, named, saved.as_of, saved.as_of_column)
        if (len(inputs), len(loaded.features)) != (len(saved.inputs), len(features)):
            raise InputError("a column or a feature is listed twice")
        if not inputs.keys() >= set(saved.optional):
            raise InputError("an optional column is not among the inputs")
        if saved.as_of_column in inputs:
            raise InputError("the column of as-of dates is also an input")
        if saved.as_of is None and any(feature.needs_as_of for feature in features):
            raise InputError("an age has no as-of date")
        return loaded


def types_of(inputs: dict[str, Kind]) -> Types:
    return {name: kind.type for name, kind in inputs.items()}


def parse_as_of(as_of: AsOf) -> date | None:
    if isinstance(as_of, datetime):
        return as_of.date()
    if as_of is None or isinstance(as_of, date):
        return as_of
    if as_of == "today":
        return date.today()
    with suppress(TypeError, ValueError):
        return datetime.fromisoformat(as_of).date()
    raise InputError(f"the as-of date must be like 2024-12-31, or 'today', not {quoted(as_of)}")
