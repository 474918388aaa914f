"""The base class of all input formats: accounts in batches of named columns."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

import polars as pl

from bayesift import _core
from bayesift._base._errors import InputError, bad_cell, blaming, prefixed, warn
from bayesift._base._files import reading
from bayesift._columns._kinds import Kind, Notation
from bayesift._columns._names import Names, find_columns, fold
from bayesift._tables._batches import Batch
from bayesift._tables._cells import read_cells
from bayesift._tables._reading import ReadOptions

MAX_COLUMNS = 100_000
# An object with more fields is a look-up, such as one keyed by ids, and stays one column.
MAX_FIELDS = 500

T = TypeVar("T")


class EmptyFile(InputError):
    """Among several tables it is skipped, like a night without verdicts."""

    @classmethod
    def called(cls, name: str) -> "EmptyFile":
        return cls(f"{name} is empty: it has no rows of accounts", file=name)

    def skip(self) -> None:
        warn(f"{self}, and was skipped")


class Request(NamedTuple):
    """The columns to read by their kinds, then those to leave as typed, and where each is."""

    kinds: Mapping[str, Kind]
    typed: Sequence[str]
    positions: list[int]
    notation: Notation


class ExtraColumns(Protocol):
    """Columns of numbers that are worked out elsewhere, for every row of a source."""

    @property
    def names(self) -> Sequence[str]: ...

    def __call__(self, first: int, rows: int) -> list[pl.Series]: ...


class Source(ABC):
    # How messages refer to it, and to a place in it.
    name: str
    place: str | None = "row {}"
    # The file's name, for the fields of an error.
    file: str | None = None
    # Whether it has true blanks, so that text such as NA need not stand for one.
    is_typed = True
    is_one_of_several = False
    supplied: ExtraColumns | None = None

    def __init__(self, stated: ReadOptions) -> None:
        self._notation = Notation(stated.get("decimal"), stated.get("date_order"))
        self._settled: dict[tuple[tuple[str, Kind], ...], Notation] = {}
        # The columns that hold objects. Their fields are columns too, with dotted names.
        self.parents: set[str] = set()
        # The optional columns whose bad cells have had their warning.
        self.forgiven: set[str] = set()

    @abstractmethod
    def columns(self, wanted: Sequence[str] | None = None) -> list[str]:
        """The names of the columns. A source that must search for them may stop at `wanted`."""

    @abstractmethod
    def _read(self, request: Request) -> Iterator[Batch]: ...

    def estimated_rows(self) -> int | None:
        return None

    def require(self, wanted: Sequence[str]) -> list[int]:
        """The positions of the `wanted` columns."""
        columns = self.columns(wanted)
        with self.blamed():
            return find_columns(columns, wanted)

    def lacks(self, wanted: Sequence[str]) -> list[str]:
        columns = self.columns(wanted := self._own(wanted))
        with self.blamed():
            found = Names(columns).find_each(wanted)
        return [name for name, at in zip(wanted, found, strict=True) if at is None]

    def _own(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if not (self.supplied and name in self.supplied.names)]

    def blank_among(self, kinds: Mapping[str, Kind | None]) -> list[str]:
        """Of these columns, those that it lacks only because they are blank in every row."""
        return [name for name in self.lacks(list(kinds)) if self._omits(name, kinds[name])]

    def _omits(self, name: str, kind: Kind | None) -> bool:
        return any(fold(name).startswith(f"{fold(parent)}.") for parent in self.parents)

    def batches(
        self,
        kinds: Mapping[str, Kind],
        typed: Sequence[str] = (),
        blank: Collection[str] = (),
        optional: Collection[str] = (),
    ) -> Iterator[Batch]:
        """Columns under the names asked for. Those that are `blank` are not looked for, and in the
        `optional` ones a cell that cannot be read is a blank."""
        blank_kinds = {name: kind for name, kind in kinds.items() if name in blank}
        # A row reports only its first flaw, so those that are forgiven come last.
        in_order = sorted(self._own(kinds), key=set(optional).__contains__)
        present = {name: kinds[name] for name in in_order if name not in blank}
        as_typed = [name for name in self._own(dict.fromkeys(typed)) if name not in blank]
        self.require([*present])
        self.require(as_typed)

        def read() -> Iterator[Batch]:
            notation = self.notation(present)
            # Apart, since a column may be read under one spelling and kept under another.
            positions = self.require([*present]) + self.require(as_typed)
            first, is_supplied = 0, len(self._own(asked := [*kinds, *typed])) < len(asked)
            for batch in self._rows(self._read(Request(present, as_typed, positions, notation))):
                values, cells = [*batch.values], [*batch.cells]
                if blank:
                    nulls = pl.DataFrame(schema=dict.fromkeys(blank, pl.String)).clear(len(batch))
                    values.extend(read_cells(nulls, blank_kinds, notation)[0])
                    cells.extend(nulls)
                if self.supplied and is_supplied:
                    values += (more := self.supplied(first, len(batch)))
                    cells += more
                if blank or optional or is_supplied:
                    flaws = self._forgiving(batch.flaws, optional)
                    batch = replace(batch, values=_table(values, kinds), cells=_table(cells, typed))
                    batch = replace(batch, flaws=flaws)
                first += len(batch)
                yield batch

        return read()

    def _forgiving(self, flaws: pl.DataFrame, optional: Collection[str]) -> pl.DataFrame:
        is_forgiven = flaws["column"].is_in(list(optional)).fill_null(False)
        for _, column, value, problem in (
            flaws.filter(is_forgiven).unique("column", keep="first").rows()
        ):
            if column not in self.forgiven:
                self.forgiven.add(column)
                warn_of_blanked(prefixed(self.name, bad_cell(column, value, problem)))
        return flaws.filter(~is_forgiven)

    def notation(self, kinds: Mapping[str, Kind]) -> Notation:
        """As stated, or else as the first batch settles it for the whole table."""
        absent = self.lacks(list(kinds))
        present = (name for name in self._own(kinds) if name not in absent)
        voters = {name: kinds[name] for name in present if kinds[name].type != "text"}
        if voters and (key := tuple(voters.items())) not in self._settled:
            request = Request({}, list(voters), self.require(list(voters)), self._notation)
            if (first := next(filter(len, self._read(request)), None)) is not None:
                texts = [one for one in first.cells if one.dtype in (pl.String, pl.Categorical)]
                cells = pl.DataFrame([one.cast(pl.String) for one in texts])
                found = [voters[one.name] for one in texts]
                self._settled[key] = Notation(*_core.settle_notation(cells, found, self._notation))
        return self._settled.get(tuple(voters.items()), self._notation)

    def _rows(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        return batches

    def _refusal(self, cause: str, line: int | None = None) -> InputError:
        place = self.name if line is None else f"{self.name}, line {line}:"
        return InputError(f"{place} {cause}", file=self.file, line=line)

    def _check_width(self, columns: int) -> None:
        if columns > MAX_COLUMNS:
            raise self._refusal(
                f"has at least {columns:,} columns, and the limit is {MAX_COLUMNS:,}; "
                "export only those that are needed"
            )

    def blamed(self) -> AbstractContextManager[None]:
        """Puts this source's name before the message of an error."""
        return blaming(self.name, file=self.file)


class FileSource(Source):
    def __init__(self, path: Path, name: str, stated: ReadOptions) -> None:
        super().__init__(stated)
        self.path, self.name, self.file = path, name, name
        self._was_skipped = False
        with reading(path):
            size = path.stat().st_size
        if not path.is_file():
            raise InputError(f"{name} is not a regular file; name a table", file=name)
        if size == 0:
            raise EmptyFile.called(name)

    def _rows(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        is_empty = True
        for batch in filter(len, batches):
            is_empty = False
            yield batch
        if is_empty and not self.is_one_of_several:
            raise EmptyFile.called(self.name)
        # Training may pass over it again.
        if is_empty and not self._was_skipped:
            self._was_skipped = True
            EmptyFile.called(self.name).skip()


def _table(columns: Iterable[pl.Series], names: Iterable[str]) -> pl.DataFrame:
    found = {column.name: column for column in columns}
    return pl.DataFrame([found[name] for name in dict.fromkeys(names)])


def warn_of_blanked(error: InputError) -> None:
    warn(f"{error}; since the column is optional, such cells are taken as blanks")


def at_least_one(items: Iterable[T]) -> Iterator[T]:
    """For what is left of several tables once the empty ones are skipped."""
    is_empty = True
    for item in items:
        is_empty = False
        yield item
    if is_empty:
        raise InputError("every table is empty: there are no rows of accounts")
