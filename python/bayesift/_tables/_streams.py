"""Arrow streams, such as a DuckDB relation or an ADBC cursor. Each can be read only once."""

import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from bayesift import _core
from bayesift._base._errors import InputError, quoted
from bayesift._base._files import writing
from bayesift._base._limits import SpareMemory
from bayesift._tables._arrow import ArrowSource
from bayesift._tables._batches import ahead
from bayesift._tables._parquet import explaining_failure, parquet_tables
from bayesift._tables._reading import ReadOptions
from bayesift._tables._typed import rows_in_batch

# The bytes that a pass over a copied stream may hold for each row. It bounds an endless one.
A_ROW = 16
# The streams that have given rows. Most would give none the next time, as if they were empty.
_used: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def is_stream(item: Any) -> bool:
    """A series of pandas or polars offers a stream too, but of one column."""
    if hasattr(type(item), "to_frame"):
        return False
    return hasattr(type(item), "__arrow_c_stream__") or hasattr(type(item), "fetch_arrow")


class StreamSource(ArrowSource):
    name = "the stream"
    place: str | None = "row {} (counting from 0)"
    first_row = 0

    def __init__(self, item: Any, stated: ReadOptions, *, is_read_once: bool) -> None:
        super().__init__(stated)
        # A cursor must outlive its stream.
        self._item, self._spool, self._row_count = item, None, 0
        with explaining_failure(self.name):
            is_cursor = not hasattr(item, "__arrow_c_stream__")
            self._stream = _core.Stream(item.fetch_arrow() if is_cursor else item)
            described = self._stream.read(0).describe()
            self._check_width(len(described))
            self._size = rows_in_batch(len(described))
            # It is kept, since the notation is settled on it before the rows are read.
            self._first = self._stream.read(self._size)
        self._is_short = self._stream.has_ended
        self._describe(described)
        # A reader goes on where it stopped, while a relation or a cursor may be run again.
        if _used.get(id(item)) is item and (
            hasattr(item, "read_next_batch") or not len(self._first)
        ):
            raise InputError("the stream has been read already; run its query again")
        if len(self._first):
            with suppress(TypeError):
                _used[id(item)] = item
        if not (self._is_short or is_read_once):
            self._spool = self._spooled()

    def estimated_rows(self) -> int | None:
        return len(self._first) if self._is_short else self._row_count or None

    def _empty(self, root: int) -> pl.DataFrame:
        return self._table(self._first, [root]).clear()

    def _tables(self, roots: list[int]) -> Iterator[pl.DataFrame]:
        yield self._table(self._first, roots)
        rest = (self._table(frame, roots) for frame in self._rest())
        with explaining_failure(self.name):
            yield from ahead(parquet_tables(self._spool, roots) if self._spool else rest)

    def _rest(self) -> Iterator[_core.Frame]:
        while len(frame := self._stream.read(self._size)):
            yield frame

    def _table(self, frame: _core.Frame, roots: list[int]) -> pl.DataFrame:
        columns: list[pl.Series] = []
        for root in roots:
            try:
                columns += pl.DataFrame(frame.select([root])).rechunk().get_columns()
            except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
                name = frame.describe()[root][0]
                cause = f"column {quoted(name)} has a type that cannot be read"
                raise InputError(f"{self.name}: {cause}; cast or drop it", column=name) from None
        return pl.DataFrame(columns)

    def _spooled(self) -> Path:
        """The rest of the rows, in a file that lasts as long as the source."""
        folder = Path(tempfile.mkdtemp(prefix="bayesift-"))
        remove = weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self._row_count, memory = len(self._first), SpareMemory("end it sooner, or take a sample")

        def encoded() -> Iterator[bytes]:
            with explaining_failure(self.name):
                writer = _core.ParquetWriter(self._first)
                for frame in ahead(self._rest()):
                    rows = self._row_count = self._row_count + len(frame)
                    memory.check(f"the first {rows:,} rows of {self.name}", rows * A_ROW)
                    yield writer.encode(frame)
                yield writer.encode(None)

        try:
            with writing(f"the stream into {folder}"), (folder / "rest").open("wb") as file:
                file.writelines(encoded())
        except BaseException:
            remove()
            raise
        return folder / "rest"
