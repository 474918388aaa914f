"""Rows with a missing cell or an unseen category, which the network engine integrates out."""

from dataclasses import dataclass, replace

import numpy as np

from bayesift import _core
from bayesift._base._turns import cached_property
from bayesift._base._types import Floats, Indices
from bayesift._columns._layout import encoder_of
from bayesift._scoring._scorer import Scorer, log_odds
from bayesift._scoring._terms import Lookup
from bayesift.classifiers._augmented._tables import Tables
from bayesift.network._memory import MAX_MEMORY
from bayesift.network._network import BayesianNetwork


@dataclass(frozen=True)
class Gaps:
    tables: Tables
    scorer: Scorer

    def rows(self, table: _core.Table) -> Indices:
        return np.flatnonzero(self._counter.scores(table))

    def are_in(self, values: object) -> bool:
        return bool(self._counter.native.score_one(values, "sums")[0])

    def sums(self, table: _core.Table, rows: Indices) -> Floats:
        """What the scorer's sums would be in these rows, were their gaps integrated out."""
        evidence = [
            (node, self._states(table, position, rows))
            for node, position in enumerate(self._linked, start=1)
        ]
        engine = self._network._graph.native
        by_class = [
            engine.log_probabilities(
                (len(rows), [(0, np.full(len(rows), code, np.uint16)), *evidence]), MAX_MEMORY
            )
            for code in range(self.scorer.classes)
        ]
        return np.asarray(
            log_odds(np.stack(by_class, axis=1)) + self._rest.score(table, "sums")[rows]
        )

    def _states(self, table: _core.Table, position: int, rows: Indices) -> np.ndarray:
        is_used = self.tables.used[position]
        codes = np.where(is_used, is_used.cumsum() - 1, _core.NO_CODE).astype(np.uint16)
        return codes[encoder_of(self.scorer.lookups[position].layout).encode(table, position)[rows]]

    @cached_property
    def _linked(self) -> list[int]:
        return [position for position, lookup in self.scorer.lookups.items() if lookup.places]

    @cached_property
    def _network(self) -> BayesianNetwork:
        return self.tables.network(self._linked)

    @cached_property
    def _rest(self) -> Scorer:
        """The terms of the columns that depend on the class alone."""
        lookups = dict(self.scorer.lookups)
        lookups |= {at: replace(lookups[at], terms=0 * lookups[at].terms) for at in self._linked}
        # A class that is ruled out stays so.
        baseline = np.where(np.isinf(self.scorer.baseline), self.scorer.baseline, 0.0)
        return replace(self.scorer, baseline=baseline, lookups=lookups, interactions=())

    @cached_property
    def _counter(self) -> Scorer:
        """Its log-odds are the number of gaps in a row's discrete columns."""
        lookups = {
            position: Lookup(lookup.layout, np.where(self.tables.used[position], 0.0, 1.0)[:, None])
            for position, lookup in self.scorer.lookups.items()
        }
        curves = dict.fromkeys(self.scorer.curves, np.zeros((1, 6)))
        return Scorer(self.scorer.columns, 2, np.zeros(1), lookups, curves)
