"""Filtering, smoothing, forecasts and best paths for some sequences."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bayesift._base._limits import SpareMemory
from bayesift._base._types import ColumnName, Floats, TableLike, checked_count
from bayesift.network._evidence import EvidenceColumns, frame_evidence
from bayesift.network._memory import allocating, budget, check_memory
from bayesift.network._mixture import Mixture
from bayesift.network._nodes import FiniteNode
from bayesift.network._posteriors import checked_posteriors
from bayesift.network._sampling import frame_of_nodes
from bayesift.network.dynamic._sequences import Sequences, is_seen
from bayesift.network.dynamic._steps import Steps

if TYPE_CHECKING:
    import polars as pl

# A part of a mixture that has no weight.
_NO_PART = 0.0, 0.0, 1.0


@dataclass(frozen=True)
class SequenceEvidence:
    """Sequences, with their evidence in the order of the steps."""

    steps: Steps
    sequences: Sequences
    evidence: EvidenceColumns
    budget: float

    @classmethod
    def of(
        cls, steps: Steps, frame: TableLike, sequence: ColumnName | None, max_memory: float
    ) -> Self:
        evidence = frame_evidence(steps.first, frame)
        sequences = Sequences.of(frame, evidence.rows, sequence)
        return cls(steps, sequences, sequences.sorted(evidence), budget(max_memory))

    def ask(self, question: Any, *arguments: Any) -> Any:
        with (
            allocating("pass fewer steps at a time"),
            self.sequences.native_arguments(self.steps, self.evidence, self.budget) as native,
        ):
            return question(native, *arguments)

    def posteriors(self, target: ColumnName, *, sees_future: bool) -> Floats | Mixture[Floats]:
        cells = self.sequences.by_row(self._posteriors(target, sees_future))
        return self._checked(target, cells)

    def forecast(
        self, target: ColumnName, count: int, *, is_single: bool
    ) -> Floats | Mixture[Floats]:
        sequences, count = self.sequences, checked_count("steps", count)
        if is_single and not self.evidence.rows:
            sequences = Sequences(None, np.zeros(2, np.intp))
        total, node = count * len(sequences.starts), self.steps.first.by_name.get(target)
        width = len(node.states) if isinstance(node, FiniteNode) else len(_NO_PART)
        needed = total * 8 * (3 + len(self.evidence.columns))
        check_memory(f"{total:,} further steps", needed, self.budget, "forecast fewer")
        SpareMemory("forecast fewer").check(f"{total:,} further steps", needed + total * 24 * width)
        longer = SequenceEvidence(
            self.steps, *sequences.extended(self.evidence, count), self.budget
        )
        coming = longer.sequences.bounds[1:, None] + np.arange(-count, 0)
        cells = longer._posteriors(target, sees_future=False)
        return self._checked(target, cells[coming[0] if is_single else coming])

    def log_probabilities(self) -> Floats:
        logs = self.ask(self.steps.native.log_probabilities)
        return np.asarray(np.add.reduceat(logs, self.sequences.starts))

    def most_probable(self) -> "pl.DataFrame":
        nodes = self.steps.first.nodes
        first, best = (x.reshape(-1, len(nodes)) for x in self.ask(self.steps.native.most_probable))
        best[self.sequences.starts] = first
        for at, cells in self.evidence.columns:
            if isinstance(nodes[at], FiniteNode):
                np.copyto(best[:, at], cells, where=is_seen(cells))
        pairs = zip(nodes, self.sequences.by_row(best).T, strict=True)
        return frame_of_nodes(
            (node, codes) for node, codes in pairs if isinstance(node, FiniteNode)
        )

    def _posteriors(self, target: ColumnName, sees_future: bool) -> Floats:
        node = self.steps.first.nodes[position := self.steps.first.position(target)]
        found = self.ask(self.steps.native.posteriors, position, sees_future)
        width = max(own for _, own in found)
        first, cells = (_widened(flat.reshape(-1, own), width) for flat, own in found)
        cells[self.sequences.starts] = first
        if (own := dict(self.evidence.columns).get(position)) is not None:
            seen = np.flatnonzero(is_seen(own))
            if isinstance(node, FiniteNode):
                cells[seen] = own[seen, None] == np.arange(width)
            else:
                cells[seen] = _widened(np.array([[1.0, 0, 0]]), width)
                cells[seen, 1] = own[seen]
        return cells

    def _checked(self, target: ColumnName, cells: Floats) -> Floats | Mixture[Floats]:
        graph = self.steps.first
        return checked_posteriors(graph.nodes[graph.position(target)], cells, self.evidence)


def _widened(mixtures: Floats, width: int) -> Floats:
    spare = (width - mixtures.shape[1]) // len(_NO_PART)
    return np.hstack([mixtures, np.tile(_NO_PART, (len(mixtures), spare))]) if spare else mixtures
