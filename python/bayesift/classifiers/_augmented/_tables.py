"""A network classifier's conditional tables, as log terms for the scorer and as network nodes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesift._base._turns import cached_property
from bayesift._base._types import Category, Floats, Mask
from bayesift._columns._counts import Counts
from bayesift._columns._layout import Bins, Categories, intervals
from bayesift._columns._table import Columns
from bayesift._core import FIRST_VALUE, MISSING
from bayesift._scoring._scorer import log_odds
from bayesift._scoring._terms import Interaction, Lookup
from bayesift.classifiers._augmented._structure import CLASS, Structure, unused_name
from bayesift.classifiers._column_statistics import ColumnStatistics
from bayesift.classifiers._family_counts import FamilyCounts
from bayesift.classifiers._gaussian_columns import ColumnGaussians
from bayesift.classifiers._labels import Classes
from bayesift.network._network import BayesianNetwork
from bayesift.network._nodes import DiscreteNode, GaussianNode, Node

# A table counts for this many times alpha rows in the table with one parent more.
BACK_OFF = 5.0
# alpha = 0 is taken as the limit of ever smaller alphas, so no evidence is impossible.
LEAST_ALPHA, LEAST_PROBABILITY = 1e-100, 1e-300


def used_states(column: Counts, *, learns_missing: bool) -> Mask:
    """The states that a column's node has. The others are integrated out."""
    is_used = np.arange(len(column.counts)) >= FIRST_VALUE
    is_used[MISSING] = (learns_missing and column.counts[MISSING].any()) or not is_used.any()
    return is_used


@dataclass(frozen=True)
class Tables:
    columns: Columns
    classes: Classes
    structure: Structure
    singles: ColumnStatistics
    used: Mapping[int, Mask]
    # For each discrete node, its table with no columns as parents, and then with all its parents.
    # The axes are the class (of length 1 if it is no parent), those columns, then the node.
    levels: Mapping[int, tuple[Floats, Floats]]

    @classmethod
    def of(
        cls,
        columns: Columns,
        classes: Classes,
        structure: Structure,
        singles: ColumnStatistics,
        families: FamilyCounts,
        used: Mapping[int, Mask],
        prior: Floats,
        alpha: float,
    ) -> Self:
        alpha, levels = max(float(alpha), LEAST_ALPHA), {}
        for node in (CLASS, *singles.counts):
            family = structure.family(node)
            if node == CLASS:
                counts, plain = families.tables.get(family, prior)[None], prior[None]
            else:
                counts = families.tables.get(family, singles.counts[node].counts)
                counts = np.moveaxis(counts, -1, 0)[..., used[node]]
                if CLASS not in structure.parents[node]:
                    counts = counts.sum(axis=0, keepdims=True)
                plain = counts.sum(axis=tuple(range(1, counts.ndim - 1))) + alpha
                plain /= plain.sum(axis=-1, keepdims=True)
            parents = [used[position] for position in family if position != node]
            levels[node] = plain, _backed_off(counts, parents, plain, BACK_OFF * alpha)
        return cls(columns, classes, structure, singles, used, levels)

    def terms(self) -> tuple[dict[int, Lookup], list[Interaction]]:
        """Naive Bayes, and what each node's further parents change. So a state that is not used
        falls back on the terms that do without it."""
        families = self.structure.families()
        linked = {position for family in families.values() for position in family}
        lookups = {}
        for position, column in self.singles.counts.items():
            terms = self._spread((position,), _log(self.levels[position][0]).T)
            places = range(len(terms)) if position in linked else ()
            lookups[position] = Lookup(column.layout, terms, places)
        interactions = []
        for node, family in families.items():
            plain, whole = self.levels[node]
            change = _log(whole) - np.expand_dims(_log(plain), tuple(range(1, whole.ndim - 1)))
            by_class = change[0] if node == CLASS else np.moveaxis(change, 0, -1)
            interactions.append(Interaction(family, self._spread(family, by_class)))
        return lookups, interactions

    def network(self, positions: Collection[int]) -> BayesianNetwork:
        """Of the class and these columns, in that order."""
        return BayesianNetwork(map(self._node, (CLASS, *positions)))

    def _spread(self, family: tuple[int, ...], terms: Floats) -> Floats:
        """Terms of the used states, as terms of all."""
        masks = [self.used[position] for position in family]
        spread = np.zeros((*map(len, masks), len(self.classes)))
        spread[np.ix_(*masks)] = terms
        return log_odds(spread)

    @cached_property
    def _gaussians(self) -> dict[int, tuple[Floats, Floats]]:
        """Each Gaussian column's means and variances by class."""
        assert self.singles.moments is not None
        fitted = ColumnGaussians.fit(self.singles.moments)
        by_column = zip(fitted.means.T, fitted.variances.T, strict=True)
        return dict(zip(self.singles.gaussian_positions, by_column, strict=True))

    def _node(self, node: int) -> Node:
        name = self.structure.name(node, self.columns)
        parents = [self.structure.name(at, self.columns) for at in self.structure.parents[node]]
        if node not in self.levels:
            means, variances = self._gaussians[node]
            return GaussianNode(name, parents, intercept=means, variance=variances)
        table = self.levels[node][1]
        table = table if CLASS in self.structure.parents[node] else table[0]
        return DiscreteNode(name, self._states(node), parents, table=table)

    def _states(self, node: int) -> list[Category]:
        if node == CLASS:
            return list(self.classes.tolist())
        layout = self.singles.counts[node].layout
        assert isinstance(layout, Bins | Categories)
        values = intervals(layout) if isinstance(layout, Bins) else layout.names
        # A node's state cannot be infinite, but evidence of infinity finds the text "inf".
        states = [
            unused_name(str(value), values) if value in (np.inf, -np.inf) else value
            for value in values
        ]
        return [unused_name("(missing)", values), *states] if self.used[node][MISSING] else states


def _backed_off(counts: Floats, parents: list[Mask], table: Floats, strength: float) -> Floats:
    """Adds the parents one at a time, each table smoothed towards the one before.

    A row that misses a later parent still counts in the tables that do without it.
    """
    for axis, is_used in enumerate(parents, start=1):
        counts = counts.compress(is_used, axis)
        table = (
            counts.sum(axis=tuple(range(axis + 1, counts.ndim - 1)))
            + strength * table[..., None, :]
        )
        table /= table.sum(axis=-1, keepdims=True)
    return table


def _log(probabilities: Floats) -> Floats:
    return np.log(np.maximum(probabilities, LEAST_PROBABILITY))
