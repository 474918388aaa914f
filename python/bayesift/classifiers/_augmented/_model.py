"""NetworkClassifier."""

from __future__ import annotations

from collections.abc import Callable, Collection
from copy import copy
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from bayesift import _core
from bayesift._base._errors import InputError, TooLarge, quoted, warn
from bayesift._base._types import ColumnName, Floats, Mask, TableLike
from bayesift._columns._layout import Bins, Categories
from bayesift._columns._table import Columns, borrow_table
from bayesift._scoring._scorer import Explanation, Scorer
from bayesift.classifiers import _features
from bayesift.classifiers._augmented._gaps import Gaps
from bayesift.classifiers._augmented._structure import (
    CLASS,
    Structure,
    check_structure,
    given_structure,
    unused_name,
)
from bayesift.classifiers._augmented._tables import Tables, used_states
from bayesift.classifiers._augmented._tree import tree_structure
from bayesift.classifiers._base import BinnedClassifier, Compiled
from bayesift.classifiers._class_prior import ClassPrior
from bayesift.classifiers._column_statistics import ColumnStatistics
from bayesift.classifiers._family_counts import FamilyCounts
from bayesift.classifiers._importances import of_lookups
from bayesift.classifiers._labels import Classes, Labels
from bayesift.classifiers._naive_bayes import NaiveBayes
from bayesift.classifiers._statistics import Composite
from bayesift.network._edges import as_pairs
from bayesift.network._network import BayesianNetwork


class NetworkStatistics(Composite, frozen=True):
    structure: Structure
    singles: ColumnStatistics
    families: FamilyCounts

    def __post_init__(self) -> None:
        structure, singles, families = self.structure, self.singles, self.families
        if (
            set(structure.families().values()) != set(families.tables)
            or any(singles.counts[at].layout != one for at, one in families.layouts.items())
            or any(structure.parents[at] != (CLASS,) for at in singles.gaussian_positions)
        ):
            raise InputError("the statistics do not match the graph")


class NetworkClassifier(BinnedClassifier[NetworkStatistics]):
    """A belief network over the class and the columns, so that columns may depend on each other.

    Parameters
    ----------
    structure : "tan" or collection of (parent, child)
        ``"tan"`` adds to naive Bayes the best tree over the columns. In edges, the class is
        called ``"class"`` or by the name of `y`. If no edge names it, it is every column's parent.
    features, alpha, class_prior, bins, missing, unseen
        As in `NaiveBayes`. A table with columns among its parents is smoothed towards the table
        with one parent fewer, which counts for ``5 * alpha`` rows.

    Attributes
    ----------
    classes_, class_count_, class_log_prior_, features_, categories_
        As in `NaiveBayes`.
    structure_ : list of (parent, child)
        Every edge. Pass it as `structure` to fit a model that can be merged with this one.
    network_ : BayesianNetwork
        The model itself, with the class as its first node.

    Examples
    --------
    Naive Bayes cannot learn that the class is whether two columns differ:

    >>> import bayesift as bs
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]] * 10, [0, 1, 1, 0] * 10
    >>> bs.NetworkClassifier().fit(X, y).predict(X[:4])
    array([0, 1, 1, 0])
    """

    structure_: list[tuple[ColumnName, ColumnName]]
    _statistics_type = NetworkStatistics
    _gaps: Gaps

    def __init__(
        self,
        structure: Literal["tan"] | Collection[tuple[ColumnName, ColumnName]] = "tan",
        features: _features.Features = None,
        alpha: float = 1.0,
        class_prior: ClassPrior = None,
        bins: _features.Binning = "mdl",
        missing: Literal["ignore", "state"] = "ignore",
        unseen: Literal["ignore", "error"] = "ignore",
    ) -> None:
        self.structure = structure
        self.features = features
        self.alpha = alpha
        self.class_prior = class_prior
        self.bins = bins
        self.missing = missing
        self.unseen = unseen

    @property
    def network_(self) -> BayesianNetwork:
        """The model as a belief network, with the class as its first node."""
        self._check_fitted()
        return self._gaps.tables.network(range(len(self._columns)))

    def predict(self, X: TableLike) -> Classes:
        # Another thread may add a class meanwhile.
        table, model = self._borrow(X), copy(self)
        found = model._scorer.classify(table)
        codes = model._filled(table, found, lambda sums: model._logs(sums).argmax(axis=1))
        return model.classes_.take(codes)

    def predict_proba_one(self, row: Any) -> Floats:
        probabilities, values = super().predict_proba_one(row), self._columns.values_of(row)
        if not self._gaps.are_in(values):
            return probabilities
        return np.asarray(self._score(borrow_table(np.array([values], object))[1], "proba")[0])

    def explain(self, X: TableLike) -> Explanation:
        table = self._borrow(X)
        if len(rows := self._gaps.rows(table)):
            raise InputError(
                f"row {rows[0]} has a missing cell or an unseen category, so its score does not "
                "separate by column; leave it out, or learn from blanks with missing='state'",
                row=int(rows[0]),
            )
        return self._scorer.explain(table)

    def _score(self, table: _core.Table, output: _core._Output) -> Floats:
        model = copy(self)
        finishes: dict[str, Callable[[Floats], Floats]] = {
            "sums": np.asarray,
            "log_proba": model._logs,
            "proba": lambda sums: np.exp(model._logs(sums)),
        }
        return model._filled(table, model._scorer.score(table, output), finishes[output])

    def _filled(
        self, table: _core.Table, found: Any, finish: Callable[[Floats], Any]
    ) -> NDArray[Any]:
        """Replaces what the scorer has found in the rows with gaps."""
        if self._scorer.interactions and len(rows := self._gaps.rows(table)):
            found[rows] = finish(self._gaps.sums(table, rows))
        return np.asarray(found)

    def _logs(self, sums: Floats) -> Floats:
        """Log-probabilities from the scorer's sums, which for two classes are the log-odds."""
        if self._scorer.classes == 2:
            return np.asarray(-np.logaddexp(0, np.hstack([sums, -sums])))
        return np.asarray(log_softmax(sums, axis=1))

    def _naive(self) -> NaiveBayes:
        return NaiveBayes(
            self.features, self.alpha, self.class_prior, self.bins, self.missing, self.unseen
        )

    def _used(self, singles: ColumnStatistics) -> dict[int, Mask]:
        learns = self.missing == "state"
        return {at: used_states(one, learns_missing=learns) for at, one in singles.counts.items()}

    def _check_parameters(self) -> None:
        check_structure(self.structure)
        self._naive()._check_parameters()

    def _plain_parameters(self) -> dict[str, Any]:
        parameters = super()._plain_parameters()
        if not isinstance(self.structure, str):
            parameters["structure"] = as_pairs(self.structure, "structure")
        return parameters

    def _check_first_batch(self, columns: Columns, table: _core.Table) -> None:
        self._naive()._check_first_batch(columns, table)
        if isinstance(self.structure, str):
            warn(
                "partial_fit is learning the tree from the first batch alone; "
                "state it in structure, or first call fit on a fair sample"
            )

    def _accumulate(
        self,
        columns: Columns,
        table: _core.Table,
        labels: Labels,
        earlier: NetworkStatistics | None,
    ) -> NetworkStatistics:
        known = earlier.singles if earlier else None
        singles = self._naive()._accumulate(columns, table, labels, known)
        layouts = {position: column.layout for position, column in singles.counts.items()}
        label = unused_name(labels.name or "class", columns.names)
        if earlier:
            structure = earlier.structure
        elif isinstance(self.structure, str):
            structure = tree_structure(table, labels, layouts, self._used(singles), label)
        else:
            structure = given_structure(self.structure, columns, label, layouts)
        families = list(dict.fromkeys(structure.families().values()))
        return NetworkStatistics(
            structure, singles, FamilyCounts.of(table, labels, layouts, families)
        )

    def _evidence(self) -> Floats:
        return of_lookups(self._scorer, self._statistics.singles, self._statistics.families.tables)

    def _could_accumulate(self, statistics: NetworkStatistics) -> bool:
        return statistics.singles.has_only(Bins, Categories)

    def _derive(
        self, columns: Columns, classes: Classes, statistics: NetworkStatistics
    ) -> Compiled:
        structure, singles = statistics.structure, statistics.singles
        if self.class_prior is not None and structure.parents[CLASS]:
            raise InputError(
                f"class_prior cannot be set, since {quoted(structure.label)} has parents"
            )
        naive, attributes, caveat = self._naive()._derive(columns, classes, singles)
        assert isinstance(naive, Scorer)
        prior, used = np.exp(attributes["class_log_prior_"]), self._used(singles)
        for position in statistics.families.layouts:
            if (states := used[position].sum()) > _core.NO_CODE:
                raise TooLarge(
                    f"column {quoted(columns.names[position])} has {states:,} values, over the "
                    f"limit of {_core.NO_CODE:,} for a linked column; remove its edges",
                    column=columns.names[position],
                )
        tables = Tables.of(
            columns, classes, structure, singles, statistics.families, used, prior, self.alpha
        )
        lookups, interactions = tables.terms()
        scorer = replace(naive, lookups=lookups, interactions=interactions)
        own = {"structure_": structure.edges(columns), "_gaps": Gaps(tables, scorer)}
        return Compiled(scorer, attributes | own, caveat)
