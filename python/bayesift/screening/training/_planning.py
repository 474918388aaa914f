"""Deciding from the training rows and the spec which columns to read, and as what."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import polars as pl

from bayesift._base._errors import InputError, quoted
from bayesift._base._types import Mask
from bayesift._columns._kinds import CategoryKind, DateKind, Kind, NumberKind
from bayesift.screening.features import AGE_SUFFIX, Age, Column, Expression, Feature, Text
from bayesift.screening.labels._ids import Ids
from bayesift.screening.neighbours._needed import NeighbourColumns
from bayesift.screening.trained._preparation import Preparation, types_of
from bayesift.screening.training._columns import TrainingColumns
from bayesift.screening.training._copies import warn_of_repeats
from bayesift.screening.training._inference import Cells
from bayesift.screening.training._keys import suggest_groups
from bayesift.screening.training._raw_columns import RawColumns
from bayesift.screening.training._spec import Spec
from bayesift.screening.training._text_styles import is_text, text_features
from bayesift.screening.training._usability import (
    LOOKS_LIKE_ID,
    was_once_left_out,
    why_constant,
    why_unreadable,
    why_unusable,
)

# A column that is constant but for up to this share of unreadable cells, or for one, is constant.
STRAY_SHARE = 0.01


@dataclass(frozen=True)
class ColumnPlan:
    preparation: Preparation
    # Columns that are not features, and why.
    left_out: dict[str, str]


@dataclass(frozen=True)
class Planner:
    chosen: TrainingColumns
    spec: Spec
    as_of: date | None

    def plan(self, survey: RawColumns, has_label: Mask) -> ColumnPlan:
        # Neighbours are read by the same kinds as accounts are.
        known = dict(self.chosen.needed.kinds) if self.chosen.needed else {}
        plan, bad = self._plan(survey, known)
        is_good = np.logical_and.reduce([has_label, *(~rows for rows in bad.values())])
        if is_good.any() and not is_good.all():
            # A bad row can sway what its other columns are taken for.
            survey = survey.where(is_good)
            plan, _ = self._plan(survey, known | {x: plan.preparation.inputs[x] for x in bad})
        if self.spec.features is None:
            for name in self.chosen.names:
                if name not in self.spec.kinds and not why_unreadable(survey.table[name]):
                    survey.columns[name].warn_if_unread()
        if self.spec.id is None:
            ids = [name for name, why in plan.left_out.items() if why == LOOKS_LIKE_ID]
            names = (one.name for one in plan.preparation.texts if one.style == "characters")
            ids += [name for name in names if name not in self.spec.kinds]
            warn_of_repeats(survey.table[self.chosen.names], ids)
        if not (self.spec.groups or self.spec.features):
            unused = [name for name in plan.left_out if name not in self.chosen.left_out]
            dates = [name for name, kind in plan.preparation.inputs.items() if kind == DateKind()]
            suggest_groups(survey, unused, self.spec.time or next(iter(dates), None))
        return plan

    def _plan(
        self, survey: RawColumns, settled: Mapping[str, Kind]
    ) -> tuple[ColumnPlan, dict[str, Mask]]:
        """With the bad rows of each column that is read. `settled` columns stay, as those kinds."""
        left_out, is_stated = dict[str, str](), self.spec.features is not None
        if is_stated:
            preparation = self._of_stated_features(survey, settled)
        else:
            preparation = self._of_every_column(survey, settled, left_out)
        values, bad = survey.read(preparation.inputs)
        optional = [
            name
            for name in preparation.inputs
            if not (is_stated or name in self.spec.kinds)
            and (
                name in self.chosen.fields or was_once_left_out(survey.columns[name], values[name])
            )
        ]
        forgiven = {name for name in optional if bad.pop(name, None) is not None}
        ids = Ids.of(survey.table[self.spec.id]) if self.spec.id else None
        latest = ids.last_rows() if ids else np.arange(len(survey.table))
        unusable, texts = [], dict[str, list[Text]]()
        for name, feature in preparation.features.items():
            column = feature.compute(values, self.as_of)[latest]
            unread = [bad[one][latest] for one in feature.inputs if one in bad]
            column = column.filter(~np.logical_or.reduce(unread)) if unread else column
            strays = len(latest) - len(column)
            is_read = strays <= (max(1, STRAY_SHARE * column.count()) if column.count() else 0)
            why = why_constant(column) if is_read and not settled.keys() & feature.inputs else None
            if not (why or is_stated or name in self.spec.kinds or feature.needs_as_of):
                why = why_unusable(column)
            if not why and isinstance(feature, Column) and self._is_text(column):
                taken = {*self.chosen.names, *preparation.features}
                texts[name] = text_features(column, taken, is_stated=name in self.spec.kinds)
                why = None if texts[name] else LOOKS_LIKE_ID
                optional += [name] * (name not in (*self.spec.kinds, *optional))
                if name in self.spec.groups:
                    # Whole values would put the keys in the model.
                    texts[name] = [one for one in texts[name] if one.style != "whole"]
                    why = None if texts[name] else "it is a group"
            if why and column.count() == 0 and forgiven.intersection(feature.inputs):
                why = "its cells look like numbers or dates, but cannot be read"
            if why:
                unusable.append(name)
                left_out[name if is_stated else feature.inputs[0]] = why
        preparation = replace(preparation, optional=optional, as_of_column=self.spec.as_of_column)
        preparation = preparation.replacing(texts).without(unusable)
        if needed := self.chosen.needed:
            preparation = _with_neighbours(preparation, needed)
            left_out = {name: why for name, why in left_out.items() if name not in self.spec.groups}
        plan = ColumnPlan(preparation, left_out | self.chosen.left_out)
        return plan, {name: rows for name, rows in bad.items() if name in preparation.inputs}

    def _is_text(self, values: pl.Series) -> bool:
        if values.name in self.spec.kinds or self.spec.features is not None:
            return self.spec.kinds.get(values.name) == "text"
        return values.dtype == pl.String and (values.name in self.spec.groups or is_text(values))

    def _of_every_column(
        self, survey: RawColumns, settled: Mapping[str, Kind], left_out: dict[str, str]
    ) -> Preparation:
        inputs, features = dict[str, Kind](), dict[str, Feature]()
        for name in self.chosen.names:
            cells, stated = survey.columns[name], self.spec.kinds.get(name)
            if not stated and (why := why_unreadable(cells.column)):
                left_out[name] = why
            elif not isinstance(kind := settled.get(name) or _kind(cells, stated), DateKind):
                inputs[name], features[name] = kind, Column.of(name, {name: kind.type})
            elif (age := name + AGE_SUFFIX) in self.chosen.names:
                left_out[name] = f"it is a date, and {age} is a column already"
            elif self.as_of is None:
                left_out[name] = "it is a date; give --as-of to learn from its age"
            else:
                inputs[name], features[age] = kind, Age.of(name, {name: kind.type})
        return Preparation(inputs, [], features, self.as_of)

    def _of_stated_features(self, survey: RawColumns, settled: Mapping[str, Kind]) -> Preparation:
        inputs: dict[str, Kind] = {}
        judged = []
        for name, column in self.chosen.column_of.items():
            if name != column and self.as_of is None:
                raise InputError(
                    f"{quoted(name)} is the age of {quoted(column)}, which needs a date to count "
                    "to; give --as-of (as_of= in Python) with a date or 'today'",
                    column=column,
                )
            if name != column:
                inputs[column] = DateKind()
            elif column not in inputs:
                stated = self.spec.kind_of(column)
                inputs[column] = settled.get(column) or _kind(survey.columns[column], stated)
                judged += [] if stated or column in self.spec.groups else [column]
        try:
            return self._stated(inputs)
        except InputError as error:
            # An expression may count on a column's being what an earlier release took it for.
            ages = {column for name, column in self.chosen.column_of.items() if name != column}
            earlier = {one: survey.columns[one].as_in_format_1 for one in judged if one not in ages}
            try:
                return self._stated(inputs | earlier)
            except InputError:
                raise error from None

    def _stated(self, inputs: dict[str, Kind]) -> Preparation:
        types, features = types_of(inputs), dict[str, Feature]()
        for name, stated in (self.spec.features or {}).items():
            if stated.expr:
                features[name] = Expression.of(name, stated.expr, types)
            elif name not in inputs:
                features[name] = Age.of(self.chosen.column_of[name], types)
            elif isinstance(inputs[name], DateKind):
                age = quoted(name + AGE_SUFFIX)
                raise InputError(f"{quoted(name)} is a date; its age is {age}", column=name)
            else:
                features[name] = Column.of(name, types)
        return Preparation(inputs, [], features, self.as_of)


def _with_neighbours(preparation: Preparation, needed: NeighbourColumns) -> Preparation:
    supplied = {name: NumberKind() for one in needed.features for name in one.supplied}
    return replace(
        preparation,
        inputs=preparation.inputs | dict(needed.kinds) | supplied,
        optional=[name for name in preparation.optional if name not in needed.kinds],
        features=preparation.features | {one.name: one for one in needed.features},
    ).without([])


def _kind(cells: Cells, stated: str | None) -> Kind:
    match stated:
        case "number":
            return cells.as_number
        case "categorical":
            return cells.as_category
        case "date":
            return DateKind()
        case "text":
            return CategoryKind()
    return cells.kind
