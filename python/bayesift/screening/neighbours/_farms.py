"""The groups with the most flagged accounts."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from bayesift._base._types import Indices, Mask
from bayesift._tables._cells import compact
from bayesift.screening._results import Group
from bayesift.screening.features import Key
from bayesift.screening.neighbours._account_index import AccountIndex
from bayesift.screening.neighbours._needed import TIME

LISTED, CANDIDATES = 10, 1000
# A group is listed if so many of its accounts are flagged, and if their share is a half, or so
# many times that of all accounts. Otherwise the largest mail provider would always lead.
FEWEST_FLAGGED, LIFT = 3, 5
# Microseconds from 1970 to the first and the last day that can be written.
_TIMES = -62_135_596_800 * 10**6, 253_402_214_400 * 10**6


class Farm(NamedTuple):
    group: Group
    # For each of its accounts.
    times: Indices
    is_flagged: Mask


class Farms:
    def __init__(self, accounts_index: AccountIndex | None) -> None:
        self._index, rows = accounts_index, len(accounts_index.facts) if accounts_index else 0
        self._keys = list(accounts_index.needed.groups) if accounts_index else []
        self._is_scored, self._is_flagged = np.zeros((2, rows), bool)
        # The cells of the flagged accounts, from which a key is spelt.
        self._cells: list[pl.DataFrame] = []

    def add(self, numbers: Indices, inputs: pl.DataFrame, is_flagged: Mask) -> None:
        if self._index and self._keys:
            rows = self._index.first_of_data + numbers - 1
            self._is_scored[rows] = is_counted = self._index.is_counted[rows]
            self._is_flagged[rows] = is_flagged = is_flagged & is_counted
            cells = inputs[list({key.column for key in self._keys})].filter(is_flagged)
            self._cells.append(compact(cells))

    @property
    def span(self) -> tuple[int, int]:
        """Of the arrivals of the accounts that are in some group."""
        assert self._index
        facts = self._index.facts.filter(self._is_scored)
        times = facts.filter(pl.any_horizontal(pl.col(r"^key_\d+$") > 0))[TIME].to_numpy()
        return int(times.min()), int(times.max())

    def worst(self) -> list[Farm]:
        found = [one for key in self._keys for one in self._of(key)] if self._cells else []
        farms = {id(one.group): one for one in found}
        return [farms[id(group)] for group in leading([one.group for one in found])]

    def _of(self, key: Key) -> Iterator[Farm]:
        assert self._index
        facts = self._index.facts
        hashes = facts[self._index.needed.fact_of(key)]
        distinct, firsts, flagged = np.unique(
            hashes.filter(self._is_flagged).to_numpy(), return_index=True, return_counts=True
        )
        best = np.argsort(-flagged, kind="stable")[:CANDIDATES]
        best = best[(flagged[best] >= FEWEST_FLAGGED) & (distinct[best] != 0)]
        is_member = hashes.is_in(pl.Series(distinct[best]).implode()) & pl.Series(self._is_scored)
        sizes = dict(hashes.filter(is_member).value_counts().rows())
        least = least_share(int(self._is_flagged.sum()), int(self._is_scored.sum()))
        for at in [at for at in best if flagged[at] >= least * sizes[distinct[at]]][:LISTED]:
            rows = ((hashes == distinct[at]) & is_member).arg_true().to_numpy()
            times, spelt = (
                facts[TIME][rows].to_numpy(),
                key.of(pl.concat(self._cells)[[firsts[at]]]),
            )
            ends = spelt_time(times.min()), spelt_time(times.max())
            group = Group(key.name, spelt[0], len(rows), int(flagged[at]), *ends)
            yield Farm(group, times, self._is_flagged[rows])


def least_share(flagged: int, rows: int) -> float:
    """Of a listed group's accounts, that which must be flagged."""
    return min(0.5, LIFT * flagged / max(rows, 1))


def leading(groups: list[Group]) -> list[Group]:
    """The same accounts may share several keys, and are listed once."""
    distinct: dict[tuple[object, ...], Group] = {}
    for one in sorted(groups, key=lambda one: (-one.flagged, one.size, one.key)):
        distinct.setdefault((one.size, one.flagged, one.first, one.last), one)
    return list(distinct.values())[:LISTED]


def spelt_time(microseconds: int) -> str:
    since = timedelta(microseconds=int(np.clip(microseconds, *_TIMES)))
    return (datetime(1970, 1, 1, tzinfo=UTC) + since).isoformat(timespec="seconds")[:-6] + "Z"
