"""Naive Bayes over mixed columns."""

from dataclasses import dataclass
from typing import Literal, Self

from bayesift import _core
from bayesift._errors import check_choice, listing, warn
from bayesift._layout import Categories, encoder_of
from bayesift._scorer import Lookup, Scorer, log_odds
from bayesift._table import Columns
from bayesift._types import Floats, Indices, Json, non_negative
from bayesift.classifiers import _features
from bayesift.classifiers._base import LogOddsClassifier
from bayesift.classifiers._counts import Counts, counts_from_json, spread_classes
from bayesift.classifiers._labels import Classes, ClassPrior, Labels, log_class_prior


@dataclass(frozen=True)
class ColumnStatistics:
    """The weight of each class, and each column's own statistics by class."""

    class_weights: Floats
    columns: tuple[Counts, ...]

    def merge(self, other: Self, columns: Columns) -> Self:
        parts = zip(self.columns, other.columns, columns.names, strict=True)
        merged = tuple(ours.merge(theirs, name) for ours, theirs, name in parts)
        return type(self)(self.class_weights + other.class_weights, merged)

    def with_classes(self, positions: Indices, count: int) -> Self:
        columns = tuple(column.with_classes(positions, count) for column in self.columns)
        return type(self)(spread_classes(self.class_weights, positions, count), columns)

    def with_columns(self, order: list[int]) -> Self:
        return type(self)(self.class_weights, tuple(self.columns[position] for position in order))

    def to_json(self) -> Json:
        columns = [column.to_json() for column in self.columns]
        return {"class_weights": self.class_weights.tolist(), "columns": columns}

    @classmethod
    def from_json(cls, json: Json) -> Self:
        columns = tuple(Counts.from_json(column) for column in json["columns"])
        return cls(counts_from_json(json["class_weights"], dimensions=1), columns)


class NaiveBayes(LogOddsClassifier[ColumnStatistics]):
    """Naive Bayes over any mix of categorical and numeric columns.

    Parameters
    ----------
    features : mapping, kind or None
        The kind of each column, by name (by position for an array), or one kind for all:
        ``"categorical"``, ``"binned"`` or a `Bins`. Of the columns not named, numbers with more
        than two values are binned and all others are categorical.
    alpha : float
        Added to every count. 0 gives the plain frequencies.
    class_prior : sequence, mapping or None
        The probability of each class. By default, its share of the training rows.
    bins : "mdl" or int
        How bins are learned: where the classes change (minimum description length), or as this
        many quantiles.
    missing : "ignore" or "state"
        Whether a missing cell is integrated out, or is a value to learn from.
    unseen : "ignore" or "error"
        Whether a category not seen in training is integrated out, or is an error.

    Attributes
    ----------
    classes_, class_count_, class_log_prior_ : ndarray
        The sorted classes, their total weights, and the logarithms of their priors.
    features_ : dict
        Each column's layout. Pass it as `features` to fit a model that can be merged with this one.
    categories_ : dict
        The values of each categorical column.
    """

    _statistics_type = ColumnStatistics

    def __init__(
        self,
        features: _features.Features = None,
        alpha: float = 1.0,
        class_prior: ClassPrior = None,
        bins: _features.Binning = "mdl",
        missing: Literal["ignore", "state"] = "ignore",
        unseen: Literal["ignore", "error"] = "ignore",
    ) -> None:
        self.features = features
        self.alpha = alpha
        self.class_prior = class_prior
        self.bins = bins
        self.missing = missing
        self.unseen = unseen

    def _check_parameters(self) -> None:
        _features.check_features(self.features)
        _features.check_binning(self.bins)
        non_negative("alpha", self.alpha)
        check_choice("missing", self.missing, ("ignore", "state"))
        check_choice("unseen", self.unseen, ("ignore", "error"))

    def _check_first_batch(self, columns: Columns, table: _core.Table) -> None:
        kinds = _features.stated_kinds(self.features, columns)
        described = zip(columns.names, kinds, table.numeric(), strict=True)
        learned = [
            name
            for name, kind, is_numeric in described
            if kind == "binned" or (kind is None and is_numeric)
        ]
        if learned:
            warn(
                f"partial_fit is learning the layout of {listing(learned)} from the first batch "
                "alone; state it in features, or first call fit on a fair sample"
            )

    def _accumulate(
        self, columns: Columns, table: _core.Table, labels: Labels, earlier: ColumnStatistics | None
    ) -> ColumnStatistics:
        if earlier is None:
            kinds = _features.stated_kinds(self.features, columns)
        else:
            kinds = [_features.kind_of(column.layout) for column in earlier.columns]
        layouts = _features.learn_layouts(kinds, columns, table, labels, self.bins)
        counts = _core.count(table, [encoder_of(layout) for layout in layouts], labels.native)
        return ColumnStatistics(counts[0].sum(axis=0), tuple(map(Counts, layouts, counts)))

    def _derive(
        self, columns: Columns, classes: Classes, statistics: ColumnStatistics
    ) -> tuple[Scorer, Json]:
        log_prior = log_class_prior(self.class_prior, classes, statistics.class_weights)
        learns_missing = self.missing == "state"
        lookups = [
            Lookup(
                column.layout,
                log_odds(column.log_probabilities(self.alpha, learns_missing=learns_missing)),
            )
            for column in statistics.columns
        ]
        is_strict = self.unseen == "error"
        layouts = {name: lookup.layout for name, lookup in zip(columns.names, lookups, strict=True)}
        return Scorer(columns, len(classes), log_odds(log_prior), lookups, is_strict), {
            "class_count_": statistics.class_weights.copy(),
            "class_log_prior_": log_prior,
            "features_": {name: _features.kind_of(layout) for name, layout in layouts.items()},
            "categories_": {
                name: layout.names
                for name, layout in layouts.items()
                if isinstance(layout, Categories)
            },
        }
