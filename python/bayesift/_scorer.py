"""The compiled form of a classifier. It needs neither scikit-learn nor the training statistics."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bayesift import _core
from bayesift._errors import quoted
from bayesift._layout import Discrete, encoder_of, layout_from_json, layout_to_json
from bayesift._table import Columns
from bayesift._types import ColumnName, Floats, Json


@dataclass(frozen=True)
class Explanation:
    """Each row's score, term by term: ``baseline + contributions.sum(axis=1)``.

    For two classes the score is the log-odds of the second: `baseline` is a number, and
    `contributions` is (rows, features). Otherwise it is each class's joint log-likelihood, and
    both gain a last axis of classes.
    """

    baseline: float | Floats
    contributions: Floats
    features: tuple[ColumnName, ...]


@dataclass(frozen=True)
class Lookup:
    """A column's log terms: a row for each state (missing, unseen, then its values)."""

    layout: Discrete
    terms: Floats

    def to_json(self) -> Json:
        return {**layout_to_json(self.layout), "terms": self.terms.tolist()}

    @classmethod
    def from_json(cls, json: Json) -> Self:
        return cls(layout_from_json(json), np.array(json["terms"], dtype=np.float64))


class Scorer:
    """A baseline plus one term for each column.

    There is a sum for each class, or for two classes a single sum: the log-odds of the second.
    """

    def __init__(
        self,
        columns: Columns,
        classes: int,
        baseline: Floats,
        lookups: Sequence[Lookup],
        is_strict: bool = False,
    ) -> None:
        self.columns = columns
        self.classes = classes
        self.baseline = baseline
        self.lookups = tuple(lookups)
        self.is_strict = is_strict
        tables = [
            (quoted(name), encoder_of(lookup.layout), lookup.terms)
            for name, lookup in zip(columns.names, lookups, strict=True)
        ]
        self.native = _core.Scorer(classes, baseline.tolist(), tables, is_strict)

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), (self.columns, self.classes, self.baseline, self.lookups, self.is_strict)

    def scores(self, table: _core.Table) -> Floats:
        """Log-odds for two classes; otherwise each class's joint log-likelihood."""
        return self._per_row(self.native.score(table, "sums"))

    def explain(self, table: _core.Table) -> Explanation:
        baseline = self._per_row(self.baseline)
        contributions = self._per_row(self.native.explain(table))
        return Explanation(baseline[()], contributions, self.columns.names)

    def _per_row(self, sums: Floats) -> Floats:
        if self.classes != 2:
            return sums
        return sums[..., 0] if sums.shape[-1] == 1 else log_odds(sums)[..., 0]

    def rescaled(self, slope: float, intercept: float) -> "Scorer":
        """The scorer of ``slope * score + intercept``, whose terms still add up to it."""
        lookups = [Lookup(lookup.layout, slope * lookup.terms) for lookup in self.lookups]
        baseline = slope * self.baseline + intercept
        return Scorer(self.columns, self.classes, baseline, lookups, self.is_strict)

    def to_json(self) -> Json:
        return {
            "columns": self.columns.to_json(),
            "classes": self.classes,
            "baseline": self.baseline.tolist(),
            "lookups": [lookup.to_json() for lookup in self.lookups],
            "is_strict": self.is_strict,
        }

    @classmethod
    def from_json(cls, json: Json) -> Self:
        return cls(
            Columns.from_json(json["columns"]),
            json["classes"],
            np.array(json["baseline"], dtype=np.float64),
            [Lookup.from_json(lookup) for lookup in json["lookups"]],
            json["is_strict"],
        )


def log_odds(terms: Floats) -> Floats:
    """Terms by class as a scorer keeps them: for two classes, only their difference."""
    return terms[..., 1:] - terms[..., :1] if terms.shape[-1] == 2 else terms
