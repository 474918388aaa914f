"""The review queue: the likeliest fakes and a random sample, found in bounded memory."""

import math
import sys

import numpy as np
import polars as pl

from bayesift._base._types import Floats, Indices, checked_count
from bayesift._columns._sampling import Hashes, mixed, uniform
from bayesift._tables._cells import compact
from bayesift.screening.labels._queues import SAMPLED

_NUMBER, _KEY = "(number)", "(key)"


class ReviewQueue:
    """The sample is drawn from all the accounts, so that it stands for them; the `top` are the
    likeliest of the rest. `seed` and an account's hash decide whether it is drawn."""

    def __init__(self, top: int | None, sample: int | None, seed: int) -> None:
        for name, size in {"top": top, "sample": sample}.items():
            if size is not None:
                checked_count(name, size)
        self._top, self._seed = min(top or 0, sys.maxsize), np.uint64(seed)
        self._likeliest = _Highest(self._top + (sample or 0))
        self._drawn = _Highest(sample) if sample else None

    def add(self, scores: pl.DataFrame, numbers: Indices, hashes: Hashes | None) -> None:
        scores = scores.with_columns(pl.Series(_NUMBER, numbers))
        self._likeliest.add(scores, scores["log_odds"].to_numpy())
        if self._drawn and hashes is not None:
            self._drawn.add(scores, uniform(mixed(hashes ^ self._seed)))

    def table(self) -> pl.DataFrame:
        """The sample comes last, in its random order, so that any first part of it is random."""
        likeliest = self._likeliest.ranked()
        if self._drawn is None:
            return likeliest.drop(_NUMBER, _KEY)
        drawn = self._drawn.ranked()
        rest = likeliest.filter(~likeliest[_NUMBER].is_in(drawn[_NUMBER].implode()))
        parts = {False: rest.head(self._top), True: drawn}
        marked = (part.with_columns(pl.lit(mark).alias(SAMPLED)) for mark, part in parts.items())
        return pl.concat(marked).drop(_NUMBER, _KEY)


class _Highest:
    """The rows with the highest keys. Of rows that tie, the earlier stays and leads."""

    def __init__(self, size: int) -> None:
        self._size = min(size, sys.maxsize)
        self._tables: list[pl.DataFrame] = []
        # Only a row above this can still get in.
        self._floor = -math.inf

    def add(self, table: pl.DataFrame, keys: Floats) -> None:
        table = table.with_columns(pl.Series(_KEY, keys)).filter(keys > self._floor)
        if len(table) or not self._tables:
            self._tables.append(compact(table))
        if sum(map(len, self._tables)) >= 2 * self._size:
            self._tables = [compact(self.ranked())]
            self._floor = self._tables[0][_KEY][-1]

    def ranked(self) -> pl.DataFrame:
        rows = pl.concat(self._tables)
        return rows.sort(_KEY, descending=True, maintain_order=True).head(self._size)
