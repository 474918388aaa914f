"""The columns that groups and links need of every account, before any is scored."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from bayesift._base._turns import cached_property
from bayesift._base._types import Floats
from bayesift._columns._kinds import Kind
from bayesift._tables._batches import Batch
from bayesift._tables._rejects import Rejects
from bayesift._tables._sources import Source
from bayesift.screening.features import (
    Clock,
    FakeShare,
    GroupCount,
    Key,
    Linked,
    NeighbourMean,
    Ranking,
    Supplied,
)
from bayesift.screening.labels._ids import Ids
from bayesift.screening.trained._fingerprint import hash_rows
from bayesift.screening.trained._label_column import LabelColumn, are_blank
from bayesift.screening.trained._model import Model

# The facts: a hash of the id, or 0; the arrival in microseconds; and the block whose labels are
# hidden from it. There is also a hash for each key, or 0, and a value for each ranking.
ID, TIME, BLOCK, LABEL = "id", "time", "block", "label"
# Values are whole numbers, with so many to a percentile or a nat.
SCALE = 10_000
# An account of which only a label is known stands at the 50th percentile.
MIDDLE = 50 * SCALE
FOLDS = 5


@dataclass(frozen=True)
class LabelMask:
    """Which labels a training account may not see: those of its fold, or of its time and later."""

    clock: Clock | None = None
    starts: Floats | None = None

    @property
    def blocks(self) -> int:
        return FOLDS if self.starts is None else len(self.starts) + 1

    def block(self, ids: pl.Series, inputs: pl.DataFrame) -> pl.Series:
        if self.clock is None or self.starts is None:
            return ids % FOLDS
        times = self.clock.microseconds(inputs).cast(pl.Float64).to_numpy()
        return pl.Series(np.searchsorted(self.starts, times, side="right"))

    def visible(self, counts: Sequence[pl.Expr]) -> pl.Expr:
        """From a count for each block. Without its fold, it is scaled up to what all would give,
        as a whole number like those of scoring."""
        if self.starts is not None:
            return pl.sum_horizontal(one * (pl.col(BLOCK) > at) for at, one in enumerate(counts))
        others = (one * (pl.col(BLOCK) != at) for at, one in enumerate(counts))
        return (pl.sum_horizontal(others) * (FOLDS / (FOLDS - 1))).round()


@dataclass(frozen=True)
class NeighbourColumns:
    features: Sequence[Supplied]
    # The columns that they are made of.
    kinds: Mapping[str, Kind]
    id: str | None
    label: LabelColumn
    # Only in training.
    label_mask: LabelMask | None = None

    @classmethod
    def of(cls, model: Model, sort: type[Supplied] = Supplied) -> Self:
        features = [one for one in model.preparation.relational if isinstance(one, sort)]
        inputs = model.preparation.given
        kinds = {name: inputs[name] for one in features for name in one.inputs if name in inputs}
        return cls(features, kinds, model.id, model.label)

    @cached_property
    def groups(self) -> dict[Key, list[GroupCount]]:
        groups: dict[Key, list[GroupCount]] = {}
        for one in self.features:
            if isinstance(one, GroupCount):
                groups.setdefault(one.key, []).append(one)
        return groups

    @cached_property
    def linked(self) -> list[Linked]:
        return [one for one in self.features if isinstance(one, Linked)]

    @cached_property
    def rankings(self) -> dict[str, Ranking]:
        """By the name of their fact."""
        means = (one for one in self.features if isinstance(one, NeighbourMean))
        return {self.fact_of(one.ranking.column): one.ranking for one in means}

    @cached_property
    def share(self) -> FakeShare | None:
        return next((one for one in self.features if isinstance(one, FakeShare)), None)

    @property
    def columns(self) -> list[str]:
        return [*self.kinds, *filter(None, [self.id])]

    @property
    def supplied(self) -> list[str]:
        return [name for one in self.features for name in one.supplied]

    @property
    def fact_names(self) -> list[str]:
        times, blocks = [TIME] * bool(self.groups), [BLOCK] * bool(self.label_mask and self.share)
        return [ID, *times, *map(self.fact_of, self.groups), *self.rankings, *blocks]

    def fact_of(self, subject: Key | str) -> str:
        """A plain name, whatever the column's is."""
        if isinstance(subject, Key):
            return f"key_{list(self.groups).index(subject)}"
        return f"value_{list(self.kinds).index(subject)}"

    def batches(self, source: Source, *, is_lenient: bool = False) -> Iterator[Batch]:
        """In a lenient source, whatever is lacking is blank."""
        ids = [*filter(None, [self.id])]
        blank = source.lacks(self.columns) if is_lenient else source.blank_among(self.kinds)
        return source.batches(self.kinds, ids, blank)

    def facts(self, batch: Batch) -> pl.DataFrame:
        values = batch.values
        if self.id is None:
            times = (one.to_physical() for one in values)
            ids = hash_rows(pl.DataFrame([*times]), np.zeros(len(batch), bool))
        else:
            with batch.source.blamed():
                ids = Ids.of(batch.cells[self.id], forgives_rounding=not self.linked).or_zeros()
        facts = {ID: pl.Series(ids)}
        for key, counts in self.groups.items():
            facts[TIME] = facts[TIME] if TIME in facts else counts[0].clock.microseconds(values)
            hashes = Ids.of_names(key.of(values)).or_zeros()
            facts[self.fact_of(key)] = pl.Series(hashes * facts[TIME].is_not_null().to_numpy())
        for name, ranking in self.rankings.items():
            facts[name] = (ranking.of(values) * SCALE).cast(pl.Int32)
        if self.label_mask and self.share:
            facts[BLOCK] = self.label_mask.block(facts[ID], values).cast(pl.Int32)
        return pl.DataFrame(facts)

    def labels(self, batch: Batch, rejects: Rejects) -> pl.DataFrame:
        """The ids and labels of the rows that have both."""
        with batch.source.blamed():
            batch = batch.where(~are_blank(batch.cells[self.label.column]) | batch.are_malformed())
        batch = rejects.sift(self.label.checked(batch))
        with batch.source.blamed():
            ids = Ids.of(batch.cells[self.id or ""]).or_zeros()
        return pl.DataFrame({ID: ids, LABEL: self.label.are_fake(batch)}).filter(ids != 0)
