"""All accounts' ids, times and keys in memory, and the features made from them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import polars as pl

from bayesift import _core
from bayesift._base._errors import warn
from bayesift._base._types import Codes, Indices, Mask
from bayesift._base._wording import counted
from bayesift._tables._batches import Batch
from bayesift._tables._rejects import Rejects
from bayesift._tables._sources import Source
from bayesift.screening.features import Key
from bayesift.screening.labels._ids import Ids
from bayesift.screening.neighbours._link_features import link_features, with_link_sums
from bayesift.screening.neighbours._links import LocalNodes, read_links
from bayesift.screening.neighbours._memory import MemoryBudget
from bayesift.screening.neighbours._needed import BLOCK, ID, LABEL, MIDDLE, TIME, NeighbourColumns


class AccountIndex:
    """It has a row for each row of the context, and then of the data. Of those with the same id,
    the last one counts as a neighbour."""

    def __init__(
        self,
        needed: NeighbourColumns,
        context: Mapping[Source, Iterable[Batch]],
        data: Sequence[Source],
    ) -> None:
        self.needed, self._budget, parts = needed, MemoryBudget(needed), list[pl.DataFrame]()
        tables = {**context, **{source: needed.batches(source) for source in data}}
        self._estimate = sum(source.estimated_rows() or 0 for source in tables)
        self._budget.check(self._estimate)
        sizes = dict.fromkeys(tables, 0)
        for source, batches in tables.items():
            for batch in batches:
                parts.append(needed.facts(batch))
                sizes[source] += len(batch)
                self._budget.check(sum(sizes.values()))
        self._starts = dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))
        self.first_of_data = self._starts[data[0]]
        self.facts = pl.concat(parts) if parts else pl.DataFrame(schema={ID: pl.UInt64})
        self.is_counted = self._are_counted()
        self._counts = {key: self._counted(key) for key in needed.groups} if parts else {}
        self._linked: tuple[pl.DataFrame, Indices] | None = None
        self._labelled = pl.Series([], dtype=pl.UInt64)

    def link(
        self, links: Sequence[Source], labels: Iterable[pl.DataFrame], rejects: Rejects
    ) -> None:
        """An account that has only a label is a neighbour too, with middling values."""
        needed, id = self.needed, self.needed.id or ""
        self._budget.check(self._estimate, sum(one.estimated_rows() or 0 for one in links))
        known = pl.Schema({ID: pl.UInt64, LABEL: pl.Boolean}).to_frame()
        for part in labels:
            # The labels may all be of the accounts that it has already.
            self._budget.check(len(known.vstack(part, in_place=True)))
        nodes = self.facts.select(ID, *needed.rankings, f"^{BLOCK}$").filter(self.is_counted)
        self._labelled = known[ID]
        bare = int((~known[ID].is_in(nodes[ID].implode())).sum())
        if needed.rankings and bare:
            warn(
                f"the context has only the labels of {counted(bare, 'account')}, so "
                "their columns count as average; add those accounts to the context"
            )
        self._budget.check(len(nodes) + bare)
        nodes = nodes.unique(ID).join(known.unique(ID, keep="last"), ID, "full", coalesce=True)
        nodes = nodes.with_columns(pl.exclude(ID, LABEL).fill_null(MIDDLE)).sort(ID).rechunk()
        ends = (batch for source in links for batch in read_links(source, id, rejects))
        graph = LocalNodes.linked(nodes, ends, needed.linked[0].is_by_key, self._budget)
        features = link_features(needed, with_link_sums(graph, needed).table)
        self._linked = features, nodes[ID].search_sorted(self.facts[ID]).to_numpy()

    @property
    def has_labels(self) -> bool:
        return not self._labelled.is_empty()

    def warn_of_known(self, numbers: Indices) -> None:
        """Of the data's accounts with these numbers, which are being evaluated."""
        ids = self.facts[ID][self.first_of_data + numbers - 1]
        if known := int(ids.is_in(self._labelled.implode()).sum()):
            warn(
                f"the context has the labels of {known:,} of the evaluated accounts, which their "
                "neighbours' scores then use, so these figures flatter the model; "
                "leave them out of it"
            )

    def supply(self, sources: Iterable[Source]) -> None:
        for source in sources:
            source.supplied = _Supply(self.needed.supplied, self, self._starts[source])

    def columns(self, first: int, rows: int) -> list[pl.Series]:
        columns, own = [], slice(first, first + rows)
        for key, features in self.needed.groups.items():
            is_blank = (self.facts[self.needed.fact_of(key)][own] == 0).to_numpy()
            for feature, counts in zip(features, self._counts[key][own].T, strict=True):
                counts = np.where(is_blank, np.nan, counts)
                columns.append(pl.Series(feature.name, counts, nan_to_null=True))
        return [*columns, *self._linked[0][self._linked[1][own]]] if self._linked else columns

    def _are_counted(self) -> Mask:
        ids, first = self.facts[ID], self.first_of_data
        if self.needed.id is not None:
            return Ids(hashes := ids.to_numpy(), hashes != 0).are_last()
        # With no id, a row of the context is known again by its time and keys.
        is_new = ~ids[:first].is_in(ids[first:].implode())
        return np.append(is_new.to_numpy(), np.ones(len(ids) - first, bool))

    def _counted(self, key: Key) -> Codes:
        if self.facts[TIME].n_chunks() > 1 or self.facts[TIME].has_nulls():
            self.facts = self.facts.with_columns(self.facts[TIME].fill_null(0).rechunk())
        windows = [one.microseconds for one in self.needed.groups[key]]
        keys, times = (self.facts[name].to_numpy() for name in (self.needed.fact_of(key), TIME))
        return _core.window_counts(keys, times, self.is_counted, windows)


@dataclass(frozen=True)
class _Supply:
    names: Sequence[str]
    accounts_index: AccountIndex
    start: int

    def __call__(self, first: int, rows: int) -> list[pl.Series]:
        return self.accounts_index.columns(self.start + first, rows)
