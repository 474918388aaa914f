"""Opening a table as the source that its format needs."""

import os
import re
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from bayesift._base._errors import InputError
from bayesift._base._files import reading as explaining_refusal
from bayesift._base._forks import check_polars_works
from bayesift._columns._storage import is_instance
from bayesift._tables._csv import CsvSource
from bayesift._tables._frames import FrameSource
from bayesift._tables._json import JsonSource
from bayesift._tables._parquet import ParquetSource
from bayesift._tables._paths import STANDARD_STREAM, Format, expanded, format_of
from bayesift._tables._reading import ReadOptions, check_reading
from bayesift._tables._sources import EmptyFile, Source, at_least_one
from bayesift._tables._streams import StreamSource, is_stream

_JSON_START = re.compile(r"\ufeff?\s*(\[\s*)?\{")
# The mark, and the first byte of a page's header, which no text has.
_PARQUET_START = b"PAR1\x15"
_GZIP_BITS = 16 + zlib.MAX_WBITS


def open_sources(
    data: Any, expected: Sequence[str], reading: ReadOptions, *, is_read_once: bool = False
) -> list[Source]:
    """From a path, a frame, a stream or a list. A header is known by the `expected` columns."""
    if not (items := expanded(data)):
        raise InputError("the list of tables is empty")
    if len(items) > 1:
        return list(at_least_one(open_each(items, expected, reading)))
    check_reading(reading)
    check_polars_works()
    return [_open(items[0], expected, reading, is_read_once)]


def open_each(data: Any, expected: Sequence[str], reading: ReadOptions) -> list[Source]:
    """The same, of tables that may all be empty."""
    check_reading(reading)
    check_polars_works()
    return list(_open_several(expanded(data), expected, reading))


def _open_several(
    items: list[Any], expected: Sequence[str], reading: ReadOptions
) -> Iterator[Source]:
    for item in items:
        try:
            source = _open(item, expected, reading)
        except EmptyFile as empty:
            empty.skip()
        else:
            source.is_one_of_several = True
            yield source


def _open(
    item: Any, expected: Sequence[str], reading: ReadOptions, is_read_once: bool = False
) -> Source:
    if isinstance(item, pl.DataFrame) or is_instance(item, "pandas", "DataFrame"):
        return FrameSource(item, reading)
    if is_stream(item):
        return StreamSource(item, reading, is_read_once=is_read_once)
    if not isinstance(item, str | os.PathLike):
        raise InputError(
            "data must be a path, a pandas or polars DataFrame, an Arrow stream or a list of them, "
            f"not {type(item).__name__}"
        )
    path = Path(item)
    if str(item) == STANDARD_STREAM:
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("'-' means standard input, but nothing is piped to it")
        return _open_pipe(sys.stdin.buffer, "standard input", expected, reading)
    with explaining_refusal(path):
        if path.is_fifo():
            with path.open("rb") as stream:
                return _open_pipe(stream, str(path), expected, reading)
    return _open_file(path, str(path), format_of(path), expected, reading)


def _open_pipe(
    stream: BinaryIO, name: str, expected: Sequence[str], reading: ReadOptions
) -> Source:
    """A pipe can be read only once, so it is copied to a file that lasts as long as the source."""
    folder = Path(tempfile.mkdtemp(prefix="bayesift-"))
    path = folder / "table"
    try:
        with explaining_refusal(f"{name} into {folder}"), path.open("w+b") as copy:
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
            head = copy.read(1024)
        # A pipe has no name to say that it is gzipped.
        with suppress(zlib.error):
            if unpacked := zlib.decompressobj(_GZIP_BITS).decompress(head, 1024):
                head, path = unpacked, path.rename(path.with_suffix(".gz"))
        start = head.decode(reading.get("encoding") or "utf-8", "replace")
        table_format: Format = "jsonl" if _JSON_START.match(start) else "csv"
        if head.startswith(_PARQUET_START):
            table_format = "parquet"
        source = _open_file(path, name, table_format, expected, reading)
    except BaseException:
        shutil.rmtree(folder)
        raise
    weakref.finalize(source, shutil.rmtree, folder, ignore_errors=True)
    return source


def _open_file(
    path: Path, name: str, table_format: Format, expected: Sequence[str], reading: ReadOptions
) -> Source:
    match table_format:
        case "parquet":
            return ParquetSource(path, name, reading)
        case "jsonl":
            return JsonSource(path, name, reading)
        case "csv":
            return CsvSource(path, name, reading, expected)
        case "xlsx":
            # Imported here so that other formats do not wait for fastexcel.
            from bayesift._tables._excel import ExcelSource

            return ExcelSource(path, name, reading, expected)
