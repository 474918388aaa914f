"""The features of groups and links, from Spark's own windows and joins."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl
from pyspark.sql import Window, functions

from bayesift._tables._rejects import Rejects
from bayesift._tables._sources import Source
from bayesift.screening.features import Key
from bayesift.screening.neighbours._context import (
    check_given,
    has_accounts,
    has_labels,
    labels_in,
    warn_of_no_labels,
)
from bayesift.screening.neighbours._link_features import link_features, with_link_sums
from bayesift.screening.neighbours._links import are_by_key
from bayesift.screening.neighbours._needed import BLOCK, ID, LABEL, MIDDLE, TIME, NeighbourColumns
from bayesift.spark._facts import ORDER, TABLE, beside, gathered, opened
from bayesift.spark._links import SparkNodes
from bayesift.spark._passes import to_polars
from bayesift.spark._sources import SchemaSource, no_rejects

COUNTED = "counted"


def with_neighbours(needed: NeighbourColumns, data: SchemaSource, context: Any, links: Any) -> Any:
    """The frame to be scored, with the features of its neighbours."""
    check_given(needed, context, links)
    if not needed.features:
        return data.frame
    others = [] if context is None else opened(context, [needed.id or ""])
    accounts = [one for one in others if has_accounts(needed, one)]
    accounts_index = SparkAccountIndex(needed, accounts, data)
    if needed.linked:
        labelled = [one for one in others if has_labels(needed, one)]
        if needed.share and others and not labelled:
            warn_of_no_labels(needed)
        accounts_index.link(opened(links, []), labelled)
    return accounts_index.frame()


class SparkAccountIndex:
    """As `AccountIndex`. In training, the context is the verdicts on accounts not in the data."""

    def __init__(
        self, needed: NeighbourColumns, context: Sequence[Source], data: SchemaSource
    ) -> None:
        self._needed, self._data, self._session = needed, data, data.frame.sparkSession
        for source in (*context, data):
            # A column that is absent is an error now, rather than in a task.
            needed.batches(source, is_lenient=self._is_lenient(source))
        earlier, own = self._facts(context), self._facts([data])
        if needed.id is None:
            earlier = earlier.join(own.select(ID), ID, "anti").select(*own.columns)
        every = earlier.union(own.withColumn(TABLE, functions.lit(len(context) + 1)))
        self._counted = every if needed.id is None else _last_of_each_id(every)
        self._linked: Any = None

    def link(self, links: Sequence[Source], labelled: Sequence[Source]) -> None:
        needed, id = self._needed, self._needed.id or ""
        is_by_key = are_by_key(links, id, needed.linked[0].is_by_key)
        work = partial(labels_in, needed, rejects=no_rejects())
        known = gathered(self._session, labelled, [id, needed.label.column], work, [ID, LABEL])
        labels = _last_of_each_id(known).select(ID, functions.col(LABEL).cast("boolean"))
        values = [name for name in needed.fact_names if name in (*needed.rankings, BLOCK)]
        nodes = self._counted.select(ID, *values).dropDuplicates([ID]).join(labels, ID, "full")
        graph = SparkNodes.linked(nodes.fillna(MIDDLE, values), links, id, is_by_key)
        self._linked = with_link_sums(graph, needed).mapped(partial(_link_features, needed)).table

    def frame(self) -> Any:
        """The data's, with the supplied columns."""
        needed, names = self._needed, self._data.frame.columns
        work = partial(_facts, needed, False, False)
        rows = self._supplied(beside(self._data, needed.columns, work, needed.fact_names))
        own = (f"c{at}" for at in range(len(names)))
        return rows.select(*own, *_plain_names(needed).values()).toDF(*names, *needed.supplied)

    def supply(self, source: Source) -> None:
        """Of a table of the context that is on the driver."""
        rows = self._supplied(self._facts([source])).select(*_plain_names(self._needed).values())
        source.supplied = _Supply(to_polars(rows.toArrow(), self._needed.supplied))

    def _is_lenient(self, source: Source) -> bool:
        return self._needed.label_mask is not None and source is not self._data

    def _facts(self, sources: Sequence[Source]) -> Any:
        needed = self._needed
        is_lenient = all(map(self._is_lenient, sources))
        # The data's own bad rows are met when it is scored or counted.
        work = partial(_facts, needed, is_lenient, not (is_lenient or self._data in sources))
        return gathered(self._session, sources, needed.columns, work, needed.fact_names)

    def _supplied(self, rows: Any) -> Any:
        for key in self._needed.groups:
            on = [self._needed.fact_of(key), TIME]
            rows = rows.join(self._counts(key, rows.select(*on)), on, "left")
        if self._linked is not None:
            names = _plain_names(self._needed)
            own = (names[name] for one in self._needed.linked for name in one.supplied)
            rows = rows.join(self._linked.select(ID, *own), ID, "left")
        return rows.orderBy(ORDER)

    def _counts(self, key: Key, asked: Any) -> Any:
        """Each is a difference of running totals, since Spark sums a sliding frame row by row."""
        on, names = asked.columns, _plain_names(self._needed)
        marks = self._counted.select(*on, functions.lit(1).alias(COUNTED))
        marks = marks.union(asked.withColumn(COUNTED, functions.lit(0))).where(f"{on[0]} != 0")
        moments = marks.groupBy(*on).agg(functions.sum(COUNTED).alias(COUNTED))
        group = Window.partitionBy(on[0]).orderBy(TIME)

        def before(microseconds: int) -> Any:
            frame = group.rangeBetween(Window.unboundedPreceding, -microseconds - 1)
            return functions.coalesce(functions.sum(COUNTED).over(frame), functions.lit(0))

        counts = (
            (before(0) - before(one.microseconds)).cast("double").alias(names[one.name])
            for one in self._needed.groups[key]
        )
        return moments.select(*on, *counts)


@dataclass(frozen=True)
class _Supply:
    table: pl.DataFrame

    @property
    def names(self) -> list[str]:
        return self.table.columns

    def __call__(self, first: int, rows: int) -> list[pl.Series]:
        return self.table.slice(first, rows).get_columns()


def _plain_names(needed: NeighbourColumns) -> dict[str, str]:
    return {name: f"supplied_{at}" for at, name in enumerate(needed.supplied)}


def _last_of_each_id(rows: Any) -> Any:
    """A row without an id is its own account."""
    alone = (functions.when(rows[ID] == 0, rows[name]) for name in (TABLE, ORDER))
    window = Window.partitionBy(ID, *alone).orderBy(rows[TABLE].desc(), rows[ORDER].desc())
    return rows.withColumn("rank", functions.row_number().over(window)).where("rank = 1")


def _facts(
    needed: NeighbourColumns, is_lenient: bool, is_checked: bool, source: Source
) -> Iterator[pl.DataFrame]:
    for batch in needed.batches(source, is_lenient=is_lenient):
        yield needed.facts(Rejects(remedy="").sift(batch) if is_checked else batch)


def _link_features(needed: NeighbourColumns, sums: pl.DataFrame) -> pl.DataFrame:
    return link_features(needed, sums).rename(_plain_names(needed), strict=False)
