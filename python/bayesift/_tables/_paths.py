"""File formats by suffix, globs, and checks of output paths."""

import glob
import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, TextIO

from bayesift._base._errors import InputError, warn
from bayesift._base._files import descriptor_of, suffix_of, writing
from bayesift._base._types import FilePath
from bayesift._tables._streams import is_stream

# As a source it is standard input, and as a destination standard output.
STANDARD_STREAM = "-"

Format = Literal["csv", "parquet", "jsonl", "xlsx"]

_TEXT_FORMATS: dict[str, Format] = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl"}
_BINARY_FORMATS: dict[str, Format] = {".parquet": "parquet", ".pq": "parquet", ".xlsx": "xlsx"}
_OTHER_SUFFIXES = (".xls", ".xlsm", ".ods", ".zip", ".bz2", ".xz", ".zst")


def format_of(path: Path) -> Format:
    suffix, is_gzipped = suffix_of(path)
    if suffix in _OTHER_SUFFIXES or (suffix in _BINARY_FORMATS and is_gzipped):
        raise InputError(f"{path}: use CSV or JSON Lines (either may end in .gz), Parquet or xlsx")
    return (_TEXT_FORMATS | _BINARY_FORMATS).get(suffix, "csv")


def check_outputs(
    outputs: Iterable[FilePath | None], inputs: Any, *, scores: FilePath | None = None
) -> None:
    """No output may take the place of an input, or of another output."""
    tables = [item for one in expanded(inputs) if is_table(one) for item in expanded(one)]
    paths = [item for item in tables if isinstance(item, str | os.PathLike)]
    taken = {_identity(sys.stdin if str(path) == STANDARD_STREAM else Path(path)) for path in paths}
    taken.discard(None)
    redirected = _identity(sys.stdout) if scores == STANDARD_STREAM else None
    if redirected in taken:
        raise InputError("standard output is also an input; send the scores to another file")
    written: set[str] = set()
    for path in map(Path, filter(None, [*outputs, None if scores == STANDARD_STREAM else scores])):
        name, identity, target = str(path), _identity(path), os.path.realpath(path)
        if name == STANDARD_STREAM:
            raise InputError("only scores can go to standard output as '-'; name a file")
        if identity in taken:
            raise InputError(
                f"{path} is also an input; name another file for the output", file=name
            )
        if descriptor_of(path) is not None:
            # The number of a closed descriptor would go to the next file that the run opens.
            with writing(path):
                path.stat()
        elif identity and identity == redirected:
            written.add(target)
        if target in written and not path.is_char_device():
            raise InputError(f"{path} is named for two outputs; give each its own file", file=name)
        written.add(target)


def _identity(file: Path | TextIO) -> tuple[int, int] | None:
    """The device and inode, if it is a regular file. A stream may be closed, None or no file."""
    with suppress(AttributeError, OSError, ValueError):
        status = file.stat() if isinstance(file, Path) else os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None


def is_table(data: Any) -> bool:
    """Whether it stands for tables, rather than for a column of values."""
    if isinstance(data, list | tuple):
        return any(is_table(one) and _is_frame_or_file(one) for one in expanded(data[:1]))
    return not (isinstance(data, set | frozenset | range) or getattr(data, "ndim", 0) == 1)


def _is_frame_or_file(item: Any) -> bool:
    if not isinstance(item, str):
        return isinstance(item, os.PathLike) or hasattr(item, "columns") or is_stream(item)
    suffixes = ".csv", ".txt", ".tsv", ".gz", *_TEXT_FORMATS, *_BINARY_FORMATS
    return item == STANDARD_STREAM or os.path.lexists(item) or item.lower().endswith(suffixes)


def expanded(data: Any) -> list[Any]:
    """As a list, with each glob replaced by its files."""
    items = data if isinstance(data, list | tuple) else [data]
    return [match for item in items for match in _matches(item)]


def without_empty_globs(data: Any) -> list[Any]:
    """For files that gather night by night, of which there are none on the first."""
    items = expanded(data)
    paths = (item for item in items if isinstance(item, str | os.PathLike))
    empty = [item for item in paths if "*" in os.fspath(item) and not os.path.lexists(item)]
    for item in empty:
        warn(f"no file matches {item}")
    return [item for item in items if not any(item is one for one in empty)]


def _matches(item: Any) -> list[Any]:
    """A glob's files in order of name. A file that is called just that comes first."""
    if not isinstance(item, str | os.PathLike) or os.path.lexists(item):
        return [item]
    return sorted(glob.glob(os.fspath(item), recursive=True)) or [item]  # noqa: PTH207
