"""The table of scores that a run gives."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from bayesift._base._errors import InputError, quoted
from bayesift._base._limits import SpareMemory
from bayesift._base._types import Mask
from bayesift._columns._sampling import Hashes
from bayesift._tables._reading import ReadOptions
from bayesift.screening._odds import probability
from bayesift.screening.labels._id_lists import listed_ids
from bayesift.screening.labels._ids import Ids
from bayesift.screening.labels._queues import SAMPLED, SCORE_COLUMNS
from bayesift.screening.scoring._queue import ReviewQueue
from bayesift.screening.scoring._run import Scored
from bayesift.screening.trained._model import Model
from bayesift.screening.trained._reasons import reason_columns

ROW = "row"


class ScoreTables:
    def __init__(
        self,
        model: Model,
        reasons: int,
        keep: Sequence[str] = (),
        top: int | None = None,
        sample: int | None = None,
    ) -> None:
        self.reasons, self._model = reason_columns(reasons), model
        asked = [keep] if isinstance(keep, str) else () if keep is None else keep
        self._kept = [name for name in dict.fromkeys(asked) if name != model.id]
        self.carried = self._kept if model.id is None else [model.id, *self._kept]
        own = [*self.reasons, *[ROW] * (model.id is None), *[SAMPLED] * (sample is not None)]
        check_carried(self.carried, own)
        self._queue, self._is_drawing = None, sample is not None
        if top is not None or sample is not None:
            # The model's checksum would draw others wherever the last bit of a weight differs.
            self._queue = ReviewQueue(top, sample, int(model.fingerprint.total, 16))
        self._skipped: Hashes | None = None
        self._dtypes: pl.Schema | None = None

    def skip(self, ids: Any, reading: ReadOptions) -> None:
        """Leaves these accounts out of the tables."""
        if ids is not None:
            if self._model.id is None:
                raise InputError("accounts are skipped by id; train with --id (id= in Python)")
            self._skipped = np.sort(Ids.of(listed_ids(ids, self._model.id, reading)).hashes)

    def of(self, batches: Iterable[Scored]) -> Iterator[pl.DataFrame]:
        """A table for each batch, or the review queue alone."""
        for scored in batches:
            table, numbers, hashes = self._table(scored), scored.numbers, None
            if self._is_drawing or self._skipped is not None:
                is_kept, hashes = self._unreviewed(scored)
                table, numbers, hashes = table.filter(is_kept), numbers[is_kept], hashes[is_kept]
            if self._queue is None:
                yield table
            else:
                self._queue.add(table, numbers, hashes)
        if self._queue is not None:
            yield self._queue.table()

    def _unreviewed(self, scored: Scored) -> tuple[Mask, Hashes]:
        """With a hash of each account's id, or else of its number."""
        hashes, is_kept = scored.numbers.astype(np.uint64), np.ones(len(scored.numbers), bool)
        if (id := self._model.id) is not None:
            with scored.batch.source.blamed():
                ids = Ids.of(scored.batch.cells[id], forgives_rounding=self._skipped is None)
            hashes = np.where(ids.is_named, ids.hashes, hashes)
            if self._skipped is not None:
                is_kept = ids.positions_in(self._skipped) == len(self._skipped)
        return is_kept, hashes

    def _table(self, scored: Scored) -> pl.DataFrame:
        model, cells, log_odds = scored.model, scored.batch.cells, scored.log_odds
        table = pl.DataFrame(
            {
                model.id or ROW: scored.numbers if model.id is None else cells[model.id],
                "probability": probability(log_odds),
                "log_odds": log_odds,
                "flagged": scored.is_flagged,
                **{one.name: one for one in scored.reasons},
                **{name: cells[name] for name in self._kept},
            }
        )
        # So that a verdict on it is later learned at the age that the account had.
        if self._queue and (day := model.preparation.as_of_column) and day not in self._kept:
            table = table.with_columns(pl.lit(scored.as_of).alias(day))
        self._dtypes = self._dtypes or table.schema
        with scored.batch.source.blamed():
            return _conformed(table, self._dtypes)


def check_carried(names: Sequence[str], taken: Sequence[str] = ()) -> None:
    for name in names:
        if name in (*SCORE_COLUMNS, *taken):
            raise InputError(f"the scores have a column {quoted(name)} of their own; rename yours")


def _conformed(table: pl.DataFrame, dtypes: pl.Schema) -> pl.DataFrame:
    """Carried columns must have one type throughout."""
    for name, dtype in table.schema.items():
        if dtype != dtypes[name]:
            table = table.with_columns(_recast(table[name], dtypes[name]))
    return table


def _recast(column: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Only if every cell is then spelt as before: 7 may become a number, but 007 may not."""
    with suppress(pl.exceptions.PolarsError):
        recast = column.cast(dtype)
        if column.dtype == pl.Null or recast.cast(pl.String).equals(column.cast(pl.String)):
            return recast
    raise InputError(
        f"column {quoted(column.name)} holds {column.dtype}, but {dtype} in the first table; "
        "score them separately"
    )


def collected(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    memory, kept, rows, size = SpareMemory("use score_file or score_stream"), [], 0, 0
    for table in tables:
        # A text's view is not counted in its size.
        rows, size = rows + len(table), size + int(table.estimated_size()) + 16 * len(table)
        memory.check(f"the scores of the first {rows:,} accounts", size)
        kept.append(table)
    return pl.concat(kept)
