"""Excel workbooks. A sheet is read whole, and every cell as text."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import fastexcel
import polars as pl

from bayesift._base._errors import listing, quoted, warn
from bayesift._base._files import reading
from bayesift._base._turns import cached_property
from bayesift._base._wording import first_line
from bayesift._tables._batches import Batch
from bayesift._tables._headers import (
    ROWS_TO_SEARCH,
    RULE,
    TOTALS,
    Header,
    find_header,
    is_ruled,
    is_totals_row,
    warn_of_rows_above,
)
from bayesift._tables._reading import ReadOptions
from bayesift._tables._sources import EmptyFile, FileSource, Request
from bayesift._tables._typed import batch_of

MAX_UNPACKED_BYTES = 1 << 30
# fastexcel holds every cell up to the last row and column in use, filled or not.
MAX_CELLS = 1 << 25

# The column and row in the tag of a cell that has content.
_FILLED_CELL = re.compile(rb"""\br=["']([A-Z]{1,7})([0-9]{1,10})["'][^<>/]*>\s*<(?:\w+:)?[vfi]""")
# A formula whose result is empty text has the type "str".
_BARE_FORMULA = re.compile(
    rb"""\br="(\w+)"(?![^<>]*t="str")[^<>]*><f(?:[^<>]*/|[^<]*</f)>(?:<v ?/>|<v></v>)?</c>"""
)
# zipfile raises RuntimeError for a member that is encrypted, or packed in an unknown way.
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, fastexcel.FastExcelError


class ExcelSource(FileSource):
    is_typed = False

    def __init__(self, path: Path, name: str, stated: ReadOptions, expected: Sequence[str]) -> None:
        super().__init__(path, name, stated)
        with self._explaining_damage():
            self._check_size()
            self._book = fastexcel.read_excel(path)
            self._sheet, self._header, top = self._find_table(stated.get("sheet"), expected)
        warn_of_rows_above(name, top.rows(), self._header)
        self._has_rule = is_ruled(top.rows(), self._header)

    def columns(self, wanted: Sequence[str] | None = None) -> list[str]:
        return self._header.names

    def _check_size(self) -> None:
        with reading(self.name), zipfile.ZipFile(self.path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            if size > MAX_UNPACKED_BYTES:
                raise self._refusal(
                    f"unpacks to {size >> 20:,} MiB, and the limit for a workbook is "
                    f"{MAX_UNPACKED_BYTES >> 20:,} MiB; save the sheet as CSV"
                )
            for member in archive.infolist():
                if "worksheets/" in member.filename:
                    with archive.open(member) as sheet:
                        rows, columns, formula = _survey(sheet)
                    self._check_extent(rows, columns)
                    if formula:
                        warn(
                            f"{self.name} has a formula in {formula} that was saved without its "
                            "result, so it reads as a blank; open the workbook and save it again"
                        )

    def _check_extent(self, rows: int, columns: int) -> None:
        if rows * columns > MAX_CELLS:
            raise self._refusal(
                f"has a sheet that spans {rows:,} rows and {columns:,} columns, and "
                f"the limit is {MAX_CELLS:,} cells; delete any stray cells far from the table, "
                "or save the sheet as CSV"
            )

    def _find_table(
        self, stated: str | None, expected: Sequence[str]
    ) -> tuple[str, Header, pl.DataFrame]:
        """Unless a sheet is stated, the only one that has the expected columns."""
        sheets = self._book.sheet_names
        if stated is not None and stated not in sheets:
            raise self._refusal(f"has no sheet {quoted(stated)}, only {listing(sheets)}")
        tops = {
            sheet: self._load(sheet, "string", ROWS_TO_SEARCH)
            for sheet in (sheets if stated is None else [stated])
        }
        headers = {sheet: find_header(top.rows(), expected) for sheet, top in tops.items()}
        best = max(headers, key=lambda sheet: headers[sheet][:2])
        if not headers[best].filled:
            raise EmptyFile.called(self.name)
        rivals = [
            sheet
            for sheet, header in headers.items()
            if header.matches == headers[best].matches > 0 and header.filled > 1
        ]
        if len(rivals) > 1:
            raise self._refusal(
                f"has accounts on the sheets {listing(rivals)}; "
                "choose one with --sheet (sheet= in Python)"
            )
        return best, headers[best], tops[best]

    def _load(self, sheet: str, dtype: "fastexcel.DType", rows: int | None = None) -> pl.DataFrame:
        # Without skip_rows, empty rows at the top would be dropped and the rest misnumbered.
        cells = self._book.load_sheet(
            sheet, header_row=None, skip_rows=0, n_rows=rows, dtypes=dtype
        )
        return cells.to_polars()

    def _read(self, request: Request) -> Iterator[Batch]:
        accounts, rows = self._accounts
        batch = batch_of(self, request, list(map(accounts.to_series, request.positions)), rows)
        if self._has_rule:
            batch = batch.with_fault(0, RULE)
        yield batch.with_fault(-1, TOTALS) if rows and is_totals_row(accounts.row(-1)) else batch

    @cached_property
    def _accounts(self) -> tuple[pl.DataFrame, list[int]]:
        """With their rows on the sheet."""
        with self._explaining_damage():
            text, numbers = self._load(self._sheet, "string"), self._load(self._sheet, "float")
            cells = pl.DataFrame(map(_with_every_digit, text, numbers))
            if self._notation.decimal == "comma":
                cells = pl.DataFrame(map(_with_commas, cells, self._load(self._sheet, "boolean")))
        is_filled = pl.any_horizontal(pl.all().str.strip_chars().fill_null("") != "")
        is_account = cells.select(is_filled & (pl.int_range(pl.len()) > self._header.row))
        rows = is_account.to_series().arg_true()
        return cells[rows], (rows + 1).to_list()

    @contextmanager
    def _explaining_damage(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise self._refusal(
                f"is damaged, locked or not an xlsx workbook ({first_line(error)}); "
                "save it again as xlsx or CSV"
            ) from None


def _survey(sheet: IO[bytes]) -> tuple[int, int, str]:
    """The last row and column in use, and the first cell whose formula has no result, if any.

    The extent that a sheet states counts formatting too.
    """
    rows, letters, text, formula = 0, {b"A"}, b"", None
    while block := sheet.read(1 << 20):
        # A tag may straddle two blocks.
        text = text[-1000:] + block
        formula = formula or _BARE_FORMULA.search(text)
        if cells := _FILLED_CELL.findall(text):
            columns, numbers = zip(*cells, strict=True)
            rows = max(rows, *map(int, set(numbers)))
            letters.update(columns)
    last = max(letters, key=lambda name: (len(name), name))
    width = sum((letter - ord("A") + 1) * 26**at for at, letter in enumerate(last[::-1]))
    return rows, width, formula[1].decode() if formula else ""


def _with_every_digit(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """As text, fastexcel rounds a number to nine decimals."""
    is_rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return text.zip_with(~is_rounded, numbers.cast(pl.String))


def _with_commas(text: pl.Series, truths: pl.Series) -> pl.Series:
    """Only in cells that are stored as numbers. Unlike text, those can be read as truths."""
    return text.zip_with(truths.is_null(), text.str.replace(".", ",", literal=True))
