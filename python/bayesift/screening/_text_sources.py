"""CSV and JSON Lines. Every cell is read as text, so that `007` stays `007`.

polars does the bulk reading. Python's own slower parsers read the header, and are asked for a
line number when something is wrong.
"""

import csv
import gzip
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, tee
from pathlib import Path
from typing import IO, Any

import polars as pl

from bayesift._errors import InputError
from bayesift._files import reading
from bayesift.screening._sources import FileSource, fold, picking, stream

SEPARATORS = ",;\t|"
CHUNK_BYTES = 1 << 23


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


class TextSource(FileSource):
    _newline: str | None = None

    @contextmanager
    def _open(self, mode: str = "rt") -> Iterator[IO[Any]]:
        opener: Any = gzip.open if is_gzipped(self.path) else open
        options = {"encoding": "utf-8-sig", "newline": self._newline} if mode == "rt" else {}
        try:
            with reading(self.path), opener(self.path, mode, **options) as file:
                yield file
        except UnicodeDecodeError as error:
            raise InputError(
                f"{self.name} is not UTF-8 text (it has the byte {error.object[error.start]:#x}); "
                "save it as UTF-8"
            ) from None
        except (EOFError, zlib.error) as error:
            raise InputError(f"{self.name} is a damaged gzip file: {error}") from None

    def estimated_rows(self) -> int | None:
        if is_gzipped(self.path):
            return None
        with self._open("rb") as file:
            start = file.read(CHUNK_BYTES)
        return int(start.count(b"\n") * self.path.stat().st_size / len(start)) or None


class CsvSource(TextSource):
    _newline = ""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with self._open() as file:
            lines = ((number, line) for number, line in enumerate(file) if line.strip())
            self._lines_above, header = next(lines, (0, ""))
        if not header:
            raise InputError(f"{self.name} is empty")
        self._line_end = "\r" if header.endswith("\r") else "\n"
        self._separator = max(SEPARATORS, key="".join(header.split('"')[::2]).count)
        self._columns = [name.strip() for name in next(self._records())[1]]

    def columns(self, wanted: Sequence[str] | None = None) -> list[str]:
        return self._columns

    def locate(self, row: int) -> str:
        accounts = (line for line, cells in self._records() if not self._is_blank(cells))
        line = next(islice(accounts, row + 1, None), None)
        return super().locate(row) if line is None else f"line {line}"

    def _read(self, positions: list[int], names: list[str]) -> Iterator[pl.DataFrame]:
        width = len(self._columns)
        scan = pl.scan_csv(
            self.path.absolute(),
            glob=False,
            separator=self._separator,
            eol_char=self._line_end,
            skip_lines=self._lines_above,
            infer_schema=False,
        )
        rows, may_be_short = 0, False
        # Selecting columns in the scan would hide rows that have too many cells.
        for batch in stream(scan):
            rows += len(batch)
            if width > 1 and (batch.to_series(-1).alias("last").fill_null("") == "").any():
                batch = _without_blank_rows(batch)
                may_be_short |= batch.to_series(-1).null_count() > 0
            yield batch.select(picking(positions, names))
        # polars pads a short row with blanks, though its cells may have shifted.
        if may_be_short and not self._has_every_separator(rows):
            self._find_fault()

    def _has_every_separator(self, rows: int) -> bool:
        """Whether the header and all `rows`, other than empty lines, are of full width."""
        empty_line = re.compile(f"{self._line_end}(?=\r?{self._line_end})")
        separators, quotes, lines = 0, 0, rows + 1
        with self._open() as file:
            for _ in range(self._lines_above):
                file.readline()
            while chunk := file.read(CHUNK_BYTES):
                parts = chunk.split('"')
                unquoted = '"'.join(parts[quotes % 2 :: 2])
                separators += unquoted.count(self._separator)
                lines -= len(empty_line.findall(unquoted))
                quotes += len(parts) - 1
        return separators == lines * (len(self._columns) - 1)

    def _find_fault(self) -> None:
        width = len(self._columns)
        for line, cells in self._records():
            if len(cells) > width or (len(cells) < width and not self._is_blank(cells)):
                raise InputError(
                    f"{self.name}, line {line}: there are {len(cells)} cells, but the header has "
                    f"{width}; the header must come first, and every row must be as wide"
                )

    def _is_blank(self, cells: list[str]) -> bool:
        return len(self._columns) > 1 and not "".join(cells).strip()

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """The header and each row, with the line on which it starts."""
        with self._open() as file:
            lines, as_written = tee(islice(file, self._lines_above, None))
            reader = csv.reader(lines, delimiter=self._separator, strict=True)
            line = self._lines_above + 1
            try:
                for cells in reader:
                    following = self._lines_above + reader.line_num + 1
                    # Python takes a lone quotation mark literally, but polars loses its place.
                    if "".join(islice(as_written, following - line)).count('"') % 2:
                        raise InputError(
                            f"{self.name}, line {line}: a cell that is not quoted has a quotation "
                            'mark; quote the cell and double the mark, as in "5"" disk"'
                        )
                    yield line, cells
                    line = following
            except csv.Error as error:
                raise InputError(
                    f"{self.name}, line {line}: {error}; is a quotation mark left open?"
                ) from None


def _without_blank_rows(batch: pl.DataFrame) -> pl.DataFrame:
    if (batch.to_series(0).alias("first").str.strip_chars().fill_null("") != "").all():
        return batch
    return batch.filter(pl.any_horizontal(pl.all().str.strip_chars().fill_null("") != ""))


class JsonLinesSource(TextSource):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._keys: dict[str, None] = {}
        self._has_all_keys = False

    def columns(self, wanted: Sequence[str] | None = None) -> list[str]:
        """Any line may bring a new key, so all are read unless the `wanted` keys turn up."""

        def is_enough() -> bool:
            return wanted is not None and set(map(fold, wanted)) <= set(map(fold, self._keys))

        if not self._has_all_keys and not is_enough():
            for _, record in self._records():
                if not record.keys() <= self._keys.keys():
                    self._keys.update(dict.fromkeys(record))
                    if is_enough():
                        break
            else:
                self._has_all_keys = True
        if not self._keys:
            raise InputError(f"{self.name} is empty")
        return list(self._keys)

    def allow_absent(self, flags: Sequence[str]) -> None:
        found = set(map(fold, self.columns(flags)))
        self._keys.update(dict.fromkeys(name for name in flags if fold(name) not in found))

    def locate(self, row: int) -> str:
        return f"line {next(islice(self._records(), row, None))[0]}"

    def _read(self, positions: list[int], names: list[str]) -> Iterator[pl.DataFrame]:
        keys = [list(self._keys)[position] for position in positions]
        schema = dict.fromkeys(keys, pl.String)
        with self._open() as file:
            while text := file.read(CHUNK_BYTES) + file.readline():
                if text.strip():
                    batch = pl.read_ndjson(text.encode(), schema=schema)
                    yield batch.select(picking([batch.columns.index(key) for key in keys], names))

    def _find_fault(self) -> None:
        for _ in self._records():
            pass

    def _records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        decoder = json.JSONDecoder(parse_constant=_refuse_constant)
        with self._open() as file:
            for line, text in enumerate(file, start=1):
                if not text.strip():
                    continue
                try:
                    if not isinstance(record := decoder.decode(text), dict):
                        raise ValueError("it is not an object")
                except (ValueError, RecursionError) as error:
                    cause = getattr(error, "msg", error)
                    raise InputError(
                        f"{self.name}, line {line}: each line must be one JSON object ({cause})"
                    ) from None
                yield line, record


def _refuse_constant(name: str) -> None:
    raise ValueError(f"JSON has no {name}; write null")
