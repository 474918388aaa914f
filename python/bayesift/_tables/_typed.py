"""Batches from typed columns: those of frames, Parquet and workbooks."""

import json
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from bayesift._tables._batches import Batch
from bayesift._tables._cells import read_cells
from bayesift._tables._sources import MAX_FIELDS, Request, Source

BATCH_ROWS = 100_000
# A wide table has fewer rows in a batch.
BATCH_CELLS = 1 << 23


def rows_in_batch(columns: int) -> int:
    return max(1, min(BATCH_ROWS, BATCH_CELLS // max(columns, 1)))


def batch_of(
    source: Source, request: Request, columns: Sequence[pl.Series], numbers: Sequence[int]
) -> Batch:
    """`columns` are those of the request, and `numbers` tell a person where each row is."""
    names = [*request.kinds, *request.typed]
    table = pl.DataFrame(dict(zip(names, columns, strict=True)))
    with source.blamed():
        values, flaws = read_cells(table, request.kinds, request.notation)

    def origins(positions: list[int]) -> pl.DataFrame:
        rows = table[positions].iter_rows(named=True)
        texts = [json.dumps(row, default=str, ensure_ascii=False) for row in rows]
        return pl.DataFrame({"line": [numbers[at] for at in positions], "row": texts})

    cells = pl.DataFrame([table[name] for name in request.typed])
    return Batch(source, values, cells, flaws, np.arange(len(table)), origins)


def fields_of(column: pl.Series) -> Iterator[pl.Series]:
    """The fields of a struct, and theirs, under dotted names."""
    if isinstance(column.dtype, pl.Struct) and len(column.dtype.fields) <= MAX_FIELDS:
        for field in column.struct.unnest():
            yield (dotted := field.alias(f"{column.name}.{field.name}"))
            yield from fields_of(dotted)
