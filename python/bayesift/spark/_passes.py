"""Passes over a Spark frame, as functions of polars frames that run on the executors."""

import pickle
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any, Protocol, Self, TypeVar

import polars as pl
import pyarrow as pa
from pyspark.errors import PythonException

import bayesift
from bayesift._base._errors import BayesiftError, InputError, prefixed, quoted
from bayesift._columns._storage import is_instance
from bayesift._tables._typed import BATCH_ROWS

# The partitions' summaries are merged in this many tasks, so that the driver receives few.
MERGING_TASKS = 4
NOT_INSTALLED = "is not installed on this executor"

Work = Callable[[Iterator[pa.RecordBatch]], Iterator[pa.RecordBatch]]


class Mergeable(Protocol):
    def merge(self, other: Self) -> Self: ...


S = TypeVar("S", bound=Mergeable)


def is_frame(frame: Any) -> bool:
    return is_instance(frame, "pyspark.sql", "DataFrame")


def check_frame(frame: Any) -> None:
    if not is_frame(frame):
        raise InputError(f"frame must be a Spark DataFrame, not {type(frame).__name__}")


def numbered(frame: Any) -> Any:
    """With columns c0, c1 and so on, since Spark takes a dot in a name for a path into a struct."""
    return frame.toDF(*(f"c{position}" for position in range(len(frame.columns))))


def fold(frame: Any, summarise: Callable[[pl.DataFrame], S]) -> S:
    """The merged summaries of all rows. They are a task's result, so a retry counts once."""
    parts = mapped(frame, partial(_summarise, summarise, frame.columns), "summary binary")
    try:
        rows = mapped(parts.repartition(MERGING_TASKS), _merge, "summary binary").collect()
    except PythonException as error:
        if lines := [line for line in str(error).splitlines() if NOT_INSTALLED in line]:
            raise BayesiftError(lines[-1].partition("Error: ")[2]) from error
        raise
    if not rows:
        raise InputError("the frame is empty: it has no rows")
    return reduce(_merged, (_unpacked(row.summary) for row in rows))  # type: ignore[no-any-return]


def mapped(frame: Any, work: Work, schema: Any) -> Any:
    # Spark sends a nested function by value, and broadcasts it if it is large. The work stays in
    # bytes until the executor has been checked, or unpickling it would fail with no explanation.
    payload, version, complaint = pickle.dumps(work), bayesift.__version__, NOT_INSTALLED

    def run(batches: Any) -> Any:
        import os
        import pickle

        from pyspark import TaskContext

        try:
            import bayesift._core

            found = f"it has {bayesift.__version__}"
        except ImportError as error:
            found = str(error)
        if found != f"it has {version}":
            raise RuntimeError(
                f"bayesift {version} {complaint} ({found}); install the driver's wheel in "
                "the Python of every executor, or ship an environment with spark.archives"
            )
        context = TaskContext.get()
        cores = max(1, int(context.cpus())) if context else 1
        os.environ["POLARS_MAX_THREADS"] = str(cores)
        bayesift.set_threads(cores)
        return pickle.loads(payload)(batches)

    return numbered(frame).mapInArrow(run, schema)


def tables(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Spark's small batches, joined into ones that repay the cost of a call."""
    waiting: list[pa.RecordBatch] = []
    for batch in batches:
        waiting.append(batch)
        if sum(map(len, waiting)) >= BATCH_ROWS:
            yield pa.Table.from_batches(waiting)
            waiting = []
    if any(map(len, waiting)):
        yield pa.Table.from_batches(waiting)


def to_polars(table: pa.Table, names: list[str]) -> pl.DataFrame:
    columns = []
    for name, column in zip(names, table.columns, strict=True):
        try:
            columns.append(pl.Series(name, column.cast(_in_utc(column.type))).rechunk())
        except pl.exceptions.ComputeError:
            raise InputError(
                f"column {quoted(name)} holds {column.type}, which cannot be read; cast or drop it"
            ) from None
    return pl.DataFrame(columns)


def _in_utc(kind: pa.DataType) -> pa.DataType:
    """Spark labels instants with the zone of its session, which is no part of the data."""
    if pa.types.is_timestamp(kind) and kind.tz:
        return pa.timestamp(kind.unit, "UTC")
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_in_utc(field.type)) for field in kind])
    return kind


def _summarise(
    summarise: Callable[[pl.DataFrame], Mergeable],
    names: list[str],
    batches: Iterator[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    return _packed(summarise(to_polars(table, names)) for table in tables(batches))


def _merge(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    return _packed(_unpacked(cell.as_py()) for batch in batches for cell in batch.column(0))


def _packed(summaries: Iterator[Mergeable]) -> Iterator[pa.RecordBatch]:
    """Bad input travels as a result, since trying the task again would not mend it."""
    result: Mergeable | BayesiftError | None
    try:
        result = reduce(_merged, summaries, None)
    except BayesiftError as error:
        result = prefixed("in a batch", error)
    if result is not None:
        yield pa.record_batch({"summary": [pickle.dumps(result)]})


def _unpacked(content: bytes) -> Any:
    if isinstance(result := pickle.loads(content), BayesiftError):
        raise result
    return result


def _merged(total: Any, summary: Any) -> Any:
    return summary if total is None else total.merge(summary)
