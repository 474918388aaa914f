"""Pseudo-counts for a network's tables, and the tables that they give with the counts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bayesift._base._errors import InputError, check_choice
from bayesift._base._turns import cached_property
from bayesift._base._types import ColumnName, Floats, Json, non_negative, positive
from bayesift.estimation._class_moments import ClassMoments, ratio
from bayesift.network._families import Family
from bayesift.network._graph import Graph, node_from_json
from bayesift.network._regression import Regressions, column_variance, pseudo_moments
from bayesift.network._statistics import Statistic, merged

KINDS = ("add-alpha", "bdeu")


class FittedTable(NamedTuple):
    # As the engine lays it out, with a row for each combination of the discrete parents.
    table: Floats
    # Whether some variance of a column that is not constant was raised to a floor.
    is_floored: bool = False


@dataclass(frozen=True)
class TablePrior:
    """Pseudo-counts: `weight` in each cell ("add-alpha"), in each table ("bdeu"), or in each row of
    the tables of a `stated` network. The first two leave Gaussian nodes to maximum likelihood."""

    kind: str
    weight: float
    stated: Graph | None = None

    @classmethod
    def named(cls, kind: str, alpha: object) -> Self:
        check_choice("prior", kind, KINDS)
        return cls(kind, _not_huge("alpha", non_negative("alpha", alpha)))

    @classmethod
    def like(cls, stated: Graph, rows: object) -> Self:
        return cls("stated", _not_huge("prior_rows", positive("prior_rows", rows)), stated)

    def pseudo_counts(self, family: Family, statistic: Statistic) -> Statistic | None:
        if self.stated is None:
            each = self.weight / family.cells if self.kind == "bdeu" else self.weight
            return None if family.columns else np.full(family.cells, each)
        if isinstance(statistic, ClassMoments):
            return pseudo_moments(self._tables[family.name], self.weight, statistic)
        return self.weight * self._tables[family.name].ravel()

    def estimate(
        self, family: Family, statistic: Statistic, floors: Floats | None = None
    ) -> FittedTable:
        """A combination that no row has keeps its stated row. Otherwise it is uniform, or takes the
        regression of all rows together."""
        whole = merged(statistic, self.pseudo_counts(family, statistic))
        stated = self._tables.get(family.name)
        if not isinstance(statistic, ClassMoments):
            counts = whole.reshape(-1, family.shape[-1])
            is_seen = statistic.reshape(counts.shape).any(axis=1, keepdims=True)
            table = ratio(counts, counts.sum(axis=1, keepdims=True))
            unseen = 1 / counts.shape[1] if stated is None else stated
            return FittedTable(np.where(is_seen, table, unseen))
        is_seen = statistic.totals > 0
        if stated is not None:
            # The pseudo-counts alone leave this much, so only rounding could give less.
            least = stated[:, -1] * self.weight / whole.totals
            table = Regressions.of(whole, stated[:, 1:-1]).table(least)
            return FittedTable(np.where(is_seen[:, None], table, stated))
        regressions, variance = Regressions.of(statistic), column_variance(statistic)
        floors = regressions.floors(variance) if floors is None else floors
        table = regressions.table(floors)
        if not is_seen.all():
            pooled = Regressions.of(statistic.overall())
            table[~is_seen] = pooled.table(pooled.floors(variance))
        return FittedTable(
            table, variance > 0 and bool((regressions.variances < floors)[is_seen].any())
        )

    @cached_property
    def _tables(self) -> Mapping[ColumnName, Floats]:
        graph = self.stated
        return {} if graph is None else {node.name: graph.rows(node) for node in graph.nodes}

    def to_json(self) -> Json:
        json: Json = {"kind": self.kind, "weight": self.weight}
        if self.stated is not None:
            json["nodes"] = [node._arguments() for node in self.stated.nodes]
        return json

    @classmethod
    def from_json(cls, json: Json) -> Self:
        if json["kind"] == "stated":
            return cls.like(Graph(map(node_from_json, json["nodes"])), json["weight"])
        return cls.named(json["kind"], json["weight"])


def _not_huge(name: str, weight: float) -> float:
    if weight > 1e100:
        raise InputError(f"{name} must be at most 1e100, not {weight:g}")
    return weight
