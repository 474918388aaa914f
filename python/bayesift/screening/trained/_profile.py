"""The training accounts' counts, by feature, state and class."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from bayesift import _core
from bayesift._base._errors import InputError
from bayesift._base._json import MAX_COUNT, parsed, plain
from bayesift._base._types import Floats, Json, Mask
from bayesift._columns._counts import Counts
from bayesift._columns._layout import Bins, Categories, Discrete, bins_up_to, refines
from bayesift._scoring._scorer import Scorer
from bayesift.screening.trained._conditions import ZERO_ONE_AND_BEYOND, ZERO_OR_MORE

QUANTILES = 20
ROWS_FOR_QUANTILES = 100_000


@dataclass(frozen=True)
class Profile:
    """Features are in the scorer's order.

    The bins are the scorer's, cut again at quantiles and at the greatest value: a model may have
    only one or two for a feature, which would hide its drift.
    """

    features: tuple[Counts, ...]
    are_whole: tuple[bool, ...]
    # In the same layouts, the counts of accounts drawn at random, if those of training are not.
    expected: tuple[Floats, ...] | None = None

    @classmethod
    def of(cls, scorer: Scorer, features: pl.DataFrame, is_fake: Mask) -> Self:
        layouts = [_refined(scorer.lookups[at].layout, one) for at, one in enumerate(features)]
        table = scorer.columns.borrow(features, "Screener")
        return cls(
            tuple(Counts.of(table, layouts, (is_fake.astype(np.uint32), 2, None))),
            tuple(one.dtype.is_numeric() and (one.floor() == one).all() for one in features),
        )

    def expecting(self, table: _core.Table, fakes: Floats, reals: Floats) -> Self:
        """Each row of `table` stands for so many accounts of each class."""
        layouts, labels = [one.layout for one in self.features], np.zeros(table.rows, np.uint32)
        by_class = (Counts.of(table, layouts, (labels, 1, weights)) for weights in (reals, fakes))
        pairs = zip(*by_class, strict=True)
        return replace(self, expected=tuple(np.hstack([a.counts, b.counts]) for a, b in pairs))

    def for_drift(self) -> tuple[Floats, ...]:
        return self.expected or tuple(feature.counts for feature in self.features)

    def kinds(self) -> list[Bins | str]:
        """As `NaiveBayes` takes them, to count more accounts in the same way."""
        layouts = (feature.layout for feature in self.features)
        return [layout if isinstance(layout, Bins) else "categorical" for layout in layouts]

    def counts_in(self, position: int, layout: Discrete) -> Floats:
        """A feature's counts by class and by the states of the scorer's `layout`."""
        feature = self.features[position]
        return feature.in_layout(layout) if isinstance(layout, Bins) else feature.counts

    def to_json(self) -> Json:
        described = zip(self.features, self.are_whole, strict=True)
        return {
            "profile": [one.to_json() | {"is_whole": is_whole} for one, is_whole in described],
            "expected": plain(self.expected),
        }

    @classmethod
    def from_json(cls, model: Json, scorer: Scorer) -> Self:
        features = parsed(json := model["profile"], tuple[Counts, ...])
        layouts = [lookup.layout for lookup in scorer.lookups.values()]
        if len(features) != len(layouts):
            raise InputError("the training counts do not match the scorer")
        for one, layout in zip(features, layouts, strict=True):
            is_named_or_binned = isinstance(layout, Bins | Categories)
            if one.counts.shape[1] != 2 or not (is_named_or_binned and refines(one.layout, layout)):
                raise InputError("the training counts do not match their bins")
        expected = model["expected"] and parsed(model["expected"], tuple[Floats, ...])
        for one, counts in zip(features, expected or [], strict=bool(expected)):
            if counts.shape != one.counts.shape or counts.min() < 0:
                raise InputError("the expected counts do not match those of training")
        for counts in [*(one.counts for one in features), *(expected or [])]:
            if counts.max() > MAX_COUNT or counts.sum(axis=0).min() < 1:
                raise InputError("the training counts must be those of accounts of both classes")
        return cls(features, tuple(parsed(one["is_whole"], bool) for one in json), expected or None)


def _refined(layout: Discrete, values: pl.Series) -> Discrete:
    if not isinstance(layout, Bins):
        return layout
    if layout == ZERO_OR_MORE and values.is_in([0.0, 1.0]).all():
        return ZERO_ONE_AND_BEYOND
    numbers = values.filter(values.is_finite()).to_numpy()
    edges = {*layout._edges, *([numbers.max()] if len(numbers) else [])}
    numbers = numbers[:: len(numbers) // ROWS_FOR_QUANTILES + 1]
    return bins_up_to(sorted(edges | quantile_edges(numbers, QUANTILES)))


def quantile_edges(numbers: Floats, quantiles: int) -> set[float]:
    """Where most values are the least, the quantiles of the rest are needed as well."""
    parts = numbers, numbers[numbers > numbers.min(initial=np.inf)]
    shares = np.arange(1, quantiles) / quantiles
    edges = (np.quantile(part, shares, method="lower") for part in parts if len(part))
    return {float(edge) for part in edges for edge in part}
