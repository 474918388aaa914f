"""The compiled form of a classifier whose terms are each cell's value times a weight."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from bayesift import _core
from bayesift._base._limits import check_result_size
from bayesift._base._turns import cached_property
from bayesift._base._types import Codes, Floats
from bayesift._columns._sparse import Matrix
from bayesift._columns._table import Columns
from bayesift._scoring._scorer import Explanation, log_odds


class ValueRule(NamedTuple):
    """Counts may not be negative. Other values become 1 above the threshold, and 0 up to it."""

    is_count: bool = True
    threshold: float | None = None


@dataclass(frozen=True)
class LinearScorer:
    columns: Columns
    classes: int
    reading: ValueRule
    baseline: Floats
    # (columns, sums): the weights, and if they are not all 0 the terms of missing cells.
    weights: Floats
    missing: Floats | None = None

    @cached_property
    def native(self) -> _core.LinearScorer:
        missing = np.empty(0) if self.missing is None else self.missing.ravel()
        baseline, weights = self.baseline.tolist(), self.weights.ravel()
        names = self.columns.names if self.columns.are_named else ()
        return _core.LinearScorer(self.classes, self.reading, baseline, weights, missing, names)

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        parts = self.columns, self.classes, self.reading, self.baseline, self.weights, self.missing
        return type(self), parts

    def as_log_odds(self) -> "LinearScorer":
        """For two classes, the same with a single sum."""
        if len(self.baseline) != 2:
            return self
        missing = None if self.missing is None else log_odds(self.missing)
        baseline, weights = log_odds(self.baseline), log_odds(self.weights)
        return LinearScorer(self.columns, self.classes, self.reading, baseline, weights, missing)

    def score(self, matrix: Matrix, output: "_core._Output") -> Floats:
        check_result_size(matrix.rows, self.classes)
        return self.native.score(matrix.native, output)

    def classify(self, matrix: Matrix) -> Codes:
        return self.native.classify(matrix.native)

    def explain(self, matrix: Matrix) -> Explanation:
        """For sparse input the contributions are a sparse array, with its stored cells."""
        width, stored, cells = len(self.baseline), matrix.sparse, (matrix.rows, len(self.columns))
        if stored is None:
            check_result_size(matrix.rows, len(self.columns) * width)
        else:
            check_result_size(stored.nnz, width)
        terms = self.native.explain(matrix.native)
        shape = cells if self.classes == 2 else (*cells, width)
        if stored is None:
            contributions = terms.reshape(shape)
        elif self.classes == 2:
            layout = stored.indices[: stored.nnz], stored.indptr
            contributions = sparse.csr_array((terms, *layout), shape, copy=True)
        else:
            rows, columns = (np.repeat(axis, width) for axis in stored.tocoo().coords)
            classes = np.tile(np.arange(width), stored.nnz)
            contributions = sparse.coo_array((terms, (rows, columns, classes)), shape)
        baseline = self.baseline[0] if self.classes == 2 else self.baseline.copy()
        return Explanation(baseline, contributions, tuple(self.columns.names))
