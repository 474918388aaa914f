"""Scoring a Spark frame, and summing the run up."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import partial, reduce
from typing import Any, Self

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark.sql import functions
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import BooleanType, DoubleType, StringType, StructField, StructType

from bayesift._tables._rejects import Rejects
from bayesift.screening._results import Group
from bayesift.screening.labels._queues import SCORE_COLUMNS
from bayesift.screening.neighbours._farms import (
    CANDIDATES,
    FEWEST_FLAGGED,
    leading,
    least_share,
    spelt_time,
)
from bayesift.screening.neighbours._needed import NeighbourColumns
from bayesift.screening.scoring._run import Run, Scored
from bayesift.screening.scoring._score_tables import ScoreTables, check_carried
from bayesift.screening.scoring._tally import Tally
from bayesift.screening.trained._model import Model
from bayesift.screening.trained._preparation import AsOf, parse_as_of
from bayesift.screening.trained._reasons import reason_columns
from bayesift.spark._neighbours import with_neighbours
from bayesift.spark._passes import mapped, numbered, tables, to_polars
from bayesift.spark._rejects import PartRejects, sifted
from bayesift.spark._sources import BatchSource, SchemaSource, no_rejects

_MEMBERS = pa.schema({"column": "string", "key": "string", "flagged": "int64", "time": "int64"})


@dataclass(frozen=True)
class Tallied:
    tally: Tally
    as_of: date | None

    def merge(self, other: Self) -> Self:
        days = filter(None, [self.as_of, other.as_of])
        return type(self)(self.tally.merge(other.tally), max(days, default=None))


@dataclass(frozen=True)
class Scoring:
    """What executors need. `positions` are those of the frame's columns that are read."""

    model: Model
    positions: Mapping[str, int]
    # The id column, if the frame has it, by which a bad row is known.
    carried: list[str]
    as_of: date | None
    sets_aside: bool

    @classmethod
    def of(
        cls, model: Model, frame: Any, context: Any, links: Any, as_of: AsOf, sets_aside: bool
    ) -> tuple[Self, Any]:
        """With the frame, to which any features of groups and links are added."""
        needed, preparation = NeighbourColumns.of(model), model.preparation
        check_carried(frame.columns, needed.supplied)
        header = SchemaSource(frame := with_neighbours(needed, SchemaSource(frame), context, links))
        # A column that is absent, and may not be, is an error now rather than in a task.
        Run(model, [header], [], as_of)
        ids = [model.id] if sets_aside and model.id and not header.lacks([model.id]) else []
        roots = header.roots([*preparation.inputs, *filter(None, [preparation.as_of_column]), *ids])
        return cls(model, roots, ids, parse_as_of(as_of), sets_aside), frame

    def scores(self, frame: Any, names: list[str], reasons: int) -> Any:
        """After the frame's first columns, which have these names."""
        added = [*SCORE_COLUMNS, *reason_columns(reasons)]
        types = [DoubleType(), DoubleType(), BooleanType(), *[StringType()] * reasons]
        fields = [StructField(name, kind) for name, kind in zip(added, types, strict=True)]
        schema = StructType([*numbered(frame).schema, *fields])
        scored = mapped(frame, partial(self._with_scores, reasons), schema)
        return scored.select(*scored.columns[: len(names)], *added).toDF(*names, *added)

    def tallied(self, frame: Any, rejects: Rejects) -> Tallied:
        read = numbered(frame).select(*(f"c{at}" for at in self.positions.values()))
        found: Tallied = sifted(read.toDF(*self.positions), self._tally, rejects)
        rejects.check_some_remain(found.tally.rows)
        return found

    def groups(self, frame: Any, tally: Tally) -> list[Group]:
        """Those with the most flagged accounts."""
        if not NeighbourColumns.of(self.model).groups:
            return []
        totals = mapped(frame, self._members, from_arrow_schema(_MEMBERS)).groupBy("column", "key")
        figures = "count(*) AS size", "sum(flagged) AS flagged", "min(time)", "max(time)"
        groups = totals.agg(*map(functions.expr, figures)).where(f"flagged >= {FEWEST_FLAGGED}")
        groups = groups.where(
            groups["flagged"] >= groups["size"] * least_share(tally.flagged, tally.rows)
        )
        rows = groups.orderBy(-groups["flagged"], "size", "key").take(CANDIDATES)
        return leading(
            [
                Group(column, key, size, flagged, spelt_time(first), spelt_time(last))
                for column, key, size, flagged, first, last in rows
            ]
        )

    def _scored(self, table: pa.Table, reasons: int = 0) -> Iterator[Scored]:
        rows = BatchSource(
            to_polars(table.select(list(self.positions.values())), list(self.positions))
        )
        rejects = PartRejects() if self.sets_aside else no_rejects()
        run = Run(replace(self.model, id=None), [rows], [], self.as_of)
        return run.scored(rejects, reason_columns(reasons))

    def _with_scores(
        self, reasons: int, batches: Iterator[pa.RecordBatch]
    ) -> Iterator[pa.RecordBatch]:
        """The frame's own columns never leave Arrow, so any type passes through unchanged."""
        layout = ScoreTables(replace(self.model, id=None), reasons)
        for table in tables(batches):
            scores = pl.concat(layout.of(self._scored(table, reasons))).to_arrow()
            if len(scores) < len(table):
                table = table.take(scores[0].to_numpy() - 1)
            for name, column in zip(scores.column_names[1:], scores.columns[1:], strict=True):
                is_text = pa.types.is_large_string(column.type)
                table = table.append_column(name, column.cast(pa.string()) if is_text else column)
            yield from table.to_batches()

    def _tally(self, rows: BatchSource, rejects: Rejects) -> Tallied:
        run = Run(self.model, [rows], self.carried, self.as_of)
        return Tallied(reduce(Tally.merge, map(Tally.of, run.scored(rejects))), run.as_of)

    def _members(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for scored in (one for table in tables(batches) for one in self._scored(table)):
            inputs, flagged = scored.batch.values, scored.is_flagged.astype(np.int64)
            for key, counts in NeighbourColumns.of(self.model).groups.items():
                times = counts[0].clock.microseconds(inputs)
                own = pl.DataFrame({"key": key.of(inputs), "flagged": flagged, "time": times})
                members = own.drop_nulls().select(pl.lit(key.name).alias("column"), pl.all())
                yield from members.to_arrow().cast(_MEMBERS).to_batches()
