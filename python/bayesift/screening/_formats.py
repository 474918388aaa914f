"""Which format a table is in, and opening it as a source."""

import os
from pathlib import Path
from typing import Any, Literal

import polars as pl

from bayesift._errors import InputError
from bayesift._table import is_instance
from bayesift._types import FilePath
from bayesift.screening._sources import FrameSource, ParquetSource, Source
from bayesift.screening._text_sources import CsvSource, JsonLinesSource, is_gzipped


def format_of(path: Path) -> Literal["csv", "parquet", "jsonl"]:
    suffix = (path.with_suffix("") if is_gzipped(path) else path).suffix.lower()
    if suffix in (".parquet", ".pq") and not is_gzipped(path):
        return "parquet"
    if suffix in (".jsonl", ".ndjson", ".json"):
        return "jsonl"
    if suffix in (".xlsx", ".xls", ".ods", ".zip", ".bz2", ".xz", ".zst", ".parquet", ".pq"):
        raise InputError(f"{path}: use CSV or JSON Lines (either may end in .gz), or Parquet")
    return "csv"


def open_sources(data: Any) -> list[Source]:
    """From a path, a pandas or polars frame, or a list of those."""
    if not (items := _items(data)):
        raise InputError("the list of tables is empty")
    return [_open(item) for item in items]


def check_not_an_input(destination: FilePath, inputs: Any) -> None:
    for item in _items(inputs):
        if isinstance(item, str | os.PathLike) and _is_same_file(Path(item), Path(destination)):
            raise InputError(f"{destination} is also an input; name another file for the output")


def _is_same_file(first: Path, second: Path) -> bool:
    return first.is_file() and second.is_file() and first.samefile(second)


def _items(data: Any) -> list[Any]:
    return list(data) if isinstance(data, list | tuple) else [data]


def _open(item: Any) -> Source:
    if isinstance(item, pl.DataFrame) or is_instance(item, "pandas", "DataFrame"):
        return FrameSource(item)
    if not isinstance(item, str | os.PathLike):
        raise InputError(
            "data must be a path, a pandas or polars DataFrame, or a list of them, "
            f"not {type(item).__name__}"
        )
    path = Path(item)
    match format_of(path):
        case "parquet":
            return ParquetSource(path)
        case "jsonl":
            return JsonLinesSource(path)
        case "csv":
            return CsvSource(path)
