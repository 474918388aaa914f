"""The training rows as typed, from which their columns are judged before they are read."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
import polars as pl

from bayesift._base._turns import cached_property
from bayesift._base._types import Mask
from bayesift._columns._kinds import Kind
from bayesift._tables._batches import Batch
from bayesift._tables._cells import as_text, is_plain, read_cells
from bayesift.screening.training._inference import Cells


class RawColumns:
    def __init__(self, batches: Sequence[Batch]) -> None:
        self._batches = batches
        names = batches[0].cells.columns
        self.table = pl.DataFrame([joined(batches, name) for name in names])
        is_typed = all(batch.source.is_typed for batch in batches)
        has_empty_blanks = any(column.has_nulls() for column in self.table)
        self.columns = {one.name: Cells(one, is_typed, has_empty_blanks) for one in self.table}

    def where(self, is_kept: Mask) -> Self:
        parts = np.split(is_kept, self._starts[1:])
        return type(self)([one.where(part) for one, part in zip(self._batches, parts, strict=True)])

    def read(self, kinds: Mapping[str, Kind]) -> tuple[pl.DataFrame, dict[str, Mask]]:
        """The values, and for each column with cells that cannot be read, their rows."""
        tables, bad = [], dict[str, Mask]()
        for batch, start in zip(self._batches, self._starts, strict=True):
            notation = batch.source.notation(kinds)
            with batch.source.blamed():
                values, flaws = read_cells(batch.cells, kinds, notation)
            tables.append(values)
            # A row's first flaw may hide others.
            for name in (one.name for one in values if len(flaws) and one.has_nulls()):
                rows = read_cells(batch.cells, {name: kinds[name]}, notation)[1]["position"]
                if len(rows):
                    bad.setdefault(name, np.zeros(len(self.table), bool))[start + rows] = True
        return pl.concat(tables), bad

    @cached_property
    def _starts(self) -> list[int]:
        return np.cumsum([0, *map(len, self._batches[:-1])]).tolist()  # type: ignore[no-any-return]


def joined(batches: Sequence[Batch], name: str) -> pl.Series:
    parts = [batch.cells[name] for batch in batches]
    if len({part.dtype for part in parts}) > 1:
        if odd := [part for part in parts if not is_plain(part.dtype)]:
            return odd[0].clear(sum(map(len, parts)))
        parts = list(map(as_text, parts))
    return pl.concat(parts)
