"""The base classifier: it accumulates statistics, compiles a scorer and predicts."""

from __future__ import annotations

from abc import ABC, abstractmethod
from copy import copy, deepcopy
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from bayesift import _core
from bayesift._base import _model_file
from bayesift._base._errors import InputError, listing, warn
from bayesift._base._json import parsed, plain
from bayesift._base._turns import change, in_turn
from bayesift._base._types import Category, ColumnName, FilePath, Floats, Json, TableLike
from bayesift._columns._layout import Bins
from bayesift._columns._table import Columns, borrow_table, check_not_empty
from bayesift._scoring._linear_scorer import LinearScorer
from bayesift._scoring._scorer import Explanation, Scorer
from bayesift.classifiers._class_prior import unlabelled
from bayesift.classifiers._importances import as_shares
from bayesift.classifiers._labels import (
    Classes,
    Labels,
    classes_from_json,
    declared_classes,
    encode_labels,
    unite_classes,
)
from bayesift.classifiers._parameters import parameters_from_json, parameters_to_json
from bayesift.classifiers._statistics import Statistics

S = TypeVar("S", bound=Statistics)


class Compiled(NamedTuple):
    scorer: Scorer | LinearScorer
    # The model's own fitted attributes.
    attributes: Json
    # A warning about the fit.
    caveat: str | None = None


class Classifier(ClassifierMixin, BaseEstimator, ABC, Generic[S]):  # type: ignore[misc]
    _statistics_type: ClassVar[type[Any]]
    # Whether batches must share bins or a graph that are learned from rows.
    _learns_layout: ClassVar[bool] = False

    classes_: Classes
    class_count_: Floats
    n_features_in_: int
    _columns: Columns
    _statistics: S
    _scorer: Scorer | LinearScorer
    # Whether `partial_fit` was told the classes, so that any other label is a mistake.
    _has_closed_classes: bool
    _fitted_with: dict[str, Any]

    if TYPE_CHECKING:
        # scikit-learn has no types for these.
        def score(
            self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None
        ) -> float: ...
        def get_params(self, deep: bool = True) -> dict[str, object]: ...
        def set_params(self, **params: object) -> Self: ...

    @abstractmethod
    def _check_parameters(self) -> None: ...

    @abstractmethod
    def _accumulate(self, columns: Columns, table: Any, labels: Labels, earlier: S | None) -> S:
        """The statistics of these rows alone, in the layout of `earlier` if there is one."""

    @abstractmethod
    def _derive(self, columns: Columns, classes: Classes, statistics: S) -> Compiled: ...

    @abstractmethod
    def _evidence(self) -> Floats:
        """By column, as `_importances` defines it."""

    def _evidence_with_ratios(self) -> Floats:
        return self._evidence()

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the evidence that a training row has for its own class.

        Returns
        -------
        ndarray
            A share for each column, in order. They sum to 1, unless no column says anything.
        """
        self._check_fitted()
        return as_shares(copy(self)._evidence())

    @in_turn
    def fit(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from labelled rows, and forget any earlier ones.

        Parameters
        ----------
        X : array or frame
            A row for each case. It may have missing cells.
        y : array
            Each row's class.
        sample_weight : array, optional
            How often each row counts: 0 removes it, and 2 repeats it.

        Returns
        -------
        self
            The fitted model.
        """
        self._check_parameters()
        columns, table = self._borrow_all(X)
        labels = encode_labels(y, sample_weight, table.rows)
        statistics = self._accumulate(columns, table, labels, None)
        self._check_whole_fit(statistics)
        return self._adopt(columns, labels.classes, statistics, has_closed_classes=False)

    @in_turn
    def partial_fit(
        self,
        X: TableLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Add a batch of rows. Given the same bins, any split of the rows equals one `fit`.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`. A batch may bring new categories.
        classes : array, optional
            All the classes. Without it, a batch may bring new ones.

        Returns
        -------
        self
            The updated model.
        """
        self._check_parameters()
        declared = None if classes is None else declared_classes(classes)
        if not self.__sklearn_is_fitted__():
            columns, table = self._borrow_all(X)
            self._check_first_batch(columns, table)
            is_closed = declared is not None
            labels = encode_labels(y, sample_weight, table.rows, declared, is_closed=is_closed)
            statistics = self._accumulate(columns, table, labels, None)
            return self._adopt(columns, labels.classes, statistics, is_closed)

        known = self.classes_ if declared is None else unite_classes(declared, self.classes_)
        if declared is not None and (
            len(known) > len(declared)
            or (self._has_closed_classes and len(known) > len(self.classes_))
        ):
            raise InputError(
                f"classes={listing(declared.tolist())} is not the same as on the last call to "
                f"partial_fit: {listing(self.classes_.tolist())}"
            )
        is_closed = self._has_closed_classes or declared is not None
        table = self._borrow(X)
        check_not_empty(table.rows, len(self._columns))
        labels = encode_labels(y, sample_weight, table.rows, known, is_closed=is_closed)
        earlier = statistics_over(self._statistics, self.classes_, labels.classes)
        batch = self._accumulate(self._columns, table, labels, earlier)
        statistics = earlier.merge(batch, self._columns)
        return self._adopt(self._columns, labels.classes, statistics, is_closed)

    @in_turn
    def merge(self, other: Self) -> Self:
        """Combine two models that were fitted to different rows.

        Parameters
        ----------
        other : same type
            With the same columns and bins.

        Returns
        -------
        same type
            A new model, with this one's parameters, fitted to the rows of both.
        """
        if type(other) is not type(self):
            raise InputError(f"cannot merge {type(other).__name__} into {type(self).__name__}")
        self._check_fitted()
        # Another thread may be adding to it, and waiting for two locks could deadlock.
        other = copy(other)
        other._check_fitted()
        if set(other._columns.names) != set(self._columns.names):
            differing = set(other._columns.names) ^ set(self._columns.names)
            raise InputError(f"cannot merge: only one model has the columns {listing(differing)}")
        classes = unite_classes(self.classes_, other.classes_)
        order = self._columns.positions_in(other._columns.names)
        theirs = statistics_over(other._statistics, other.classes_, classes).with_columns(order)
        ours = statistics_over(self._statistics, self.classes_, classes)
        statistics = ours.merge(theirs, self._columns)
        merged: Self = clone(self)
        merged._check_parameters()
        is_closed = self._has_closed_classes and other._has_closed_classes
        return merged._adopt(self._columns, classes, statistics, is_closed)

    def predict(self, X: TableLike) -> Classes:
        """Find each row's most probable class.

        Parameters
        ----------
        X : array or frame
            A row for each case. A frame's columns are matched by name.

        Returns
        -------
        ndarray
            A class for each row.
        """
        table = self._borrow(X)
        return self.classes_.take(self._scorer.classify(table))

    def predict_proba(self, X: TableLike) -> Floats:
        """Give the probability of each class.

        Parameters
        ----------
        X : array or frame
            A row for each case. A frame's columns are matched by name.

        Returns
        -------
        ndarray
            As (rows, classes), in the order of `classes_`.
        """
        return self._score(self._borrow(X), "proba")

    def predict_log_proba(self, X: TableLike) -> Floats:
        """Give the logarithms of `predict_proba`, accurate where that rounds to 0 or 1.

        Parameters
        ----------
        X : array or frame
            A row for each case. A frame's columns are matched by name.

        Returns
        -------
        ndarray
            As (rows, classes).
        """
        return self._score(self._borrow(X), "log_proba")

    def predict_proba_one(self, row: Any) -> Floats:
        """Give the class probabilities of one row, in microseconds.

        Parameters
        ----------
        row : mapping or sequence
            Its cells, by name or in order. Models that take sparse input take a sparse row too.

        Returns
        -------
        ndarray
            In the order of `classes_`.
        """
        self._check_fitted()
        return self._scorer.native.score_one(self._columns.values_of(row), "proba")

    def explain(self, X: TableLike) -> Explanation:
        """Split each row's score into a term for each column.

        That is an error where the score does not separate: for a `GaussianBayes` that is neither
        diagonal nor tied by maximum likelihood, and for a `NetworkClassifier`'s row with a gap.

        Parameters
        ----------
        X : array or frame
            A row for each case. A frame's columns are matched by name.

        Returns
        -------
        Explanation
            Its `baseline` and `contributions` add up to the score.
        """
        table = self._borrow(X)
        return self._scorer.explain(table)

    @in_turn
    def save(self, path: FilePath) -> None:
        """Write the fitted model as JSON, for `bayesift.load`.

        Parameters
        ----------
        path : str or path
            The file is gzipped if its name ends in ``.gz``.
        """
        self._check_fitted()
        model = {
            "parameters": parameters_to_json(self._fitted_with),
            "columns": self._columns.to_json(),
            "classes": self.classes_.tolist(),
            "class_dtype": self.classes_.dtype.str,
            "has_closed_classes": self._has_closed_classes,
            "statistics": plain(self._statistics),
        }
        kind = next(cls for cls in type(self).__mro__ if cls.__module__.startswith("bayesift."))
        _model_file.save(path, kind.__name__, model)

    @classmethod
    def _from_json(cls, json: Json) -> Self:
        model = cls(**parameters_from_json(json["parameters"]))
        model._check_parameters()
        columns, classes = Columns.from_json(json["columns"]), classes_from_json(json)
        statistics = parsed(json["statistics"], cls._statistics_type)
        if not statistics.has_shape(len(classes), len(columns)):
            raise InputError("the statistics do not match the classes and columns")
        if not model._could_accumulate(statistics):
            raise InputError(f"the statistics are not those of a {cls.__name__}")
        is_closed = parsed(json["has_closed_classes"], bool)
        return model._adopt(columns, classes, statistics, is_closed, is_new=False)

    def _adopt(
        self,
        columns: Columns,
        classes: Classes,
        statistics: S,
        has_closed_classes: bool,
        *,
        is_new: bool = True,
    ) -> Self:
        # Deriving comes first, so that an error leaves the model as it was.
        scorer, attributes, caveat = self._derive(columns, classes, statistics)
        if caveat and is_new:
            warn(caveat)
        fitted = {
            "_scorer": scorer,
            "_columns": columns,
            "_statistics": statistics,
            "_has_closed_classes": has_closed_classes,
            "_fitted_with": deepcopy(self._plain_parameters()),
            "classes_": _read_only(classes),
            "n_features_in_": len(columns),
        }
        if all(isinstance(name, str) for name in columns.names):
            fitted["feature_names_in_"] = np.array(columns.names, dtype=object)
        fitted |= {name: _read_only(value) for name, value in attributes.items()}
        change(self, fitted, without="feature_names_in_")
        return self

    def _plain_parameters(self) -> dict[str, Any]:
        """The parameters in the form in which they are saved."""
        return {name: unlabelled(getattr(self, name)) for name in self._get_param_names()}

    def _check_first_batch(self, columns: Columns, table: _core.Table) -> None:
        """Warns if a layout would have to be learned from the first batch alone."""

    def _check_whole_fit(self, statistics: S) -> None:
        """Refuses statistics that are of use only if more batches follow."""

    def _could_accumulate(self, statistics: S) -> bool:
        """Where models share a type of statistics, whether loaded ones are of this model's sort."""
        return True

    def _borrow_all(self, X: TableLike) -> tuple[Columns, Any]:
        return borrow_table(X)

    def _borrow(self, X: TableLike) -> Any:
        self._check_fitted()
        return self._columns.borrow(X, type(self).__name__)

    def _score(self, table: Any, output: _core._Output) -> Floats:
        return self._scorer.score(table, output)

    def _check_fitted(self) -> None:
        if not hasattr(self, "_scorer"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_scorer")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class LogOddsClassifier(Classifier[S]):
    class_log_prior_: Floats
    _scorer: Scorer

    def decision_function(self, X: TableLike) -> Floats:
        """Give scores that still rank rows whose probability rounds to 0 or 1.

        Parameters
        ----------
        X : array or frame
            A row for each case. A frame's columns are matched by name.

        Returns
        -------
        ndarray
            The log-odds of the second class; for more classes, each one's joint log-likelihood.
        """
        sums = self._score(self._borrow(X), "sums")
        return self._scorer.per_row(sums)


class BinnedClassifier(LogOddsClassifier[S]):
    features_: dict[ColumnName, Literal["categorical", "gaussian"] | Bins]
    categories_: dict[ColumnName, tuple[Category, ...]]
    _learns_layout = True


def statistics_over(statistics: S, own: Classes, classes: Classes) -> S:
    """Statistics of their `own` classes, spread over `classes`, which include those."""
    if len(classes) == len(own):
        return statistics
    positions = np.searchsorted(classes, own.astype(classes.dtype))
    return statistics.with_classes(positions, len(classes))


def _read_only(attribute: Any) -> Any:
    """A fitted array may be the very memory of the statistics or the scorer."""
    if isinstance(attribute, list):
        return [_read_only(item) for item in attribute]
    if isinstance(attribute, np.ndarray):
        attribute = attribute.view()
        attribute.flags.writeable = False
    return attribute
