"""Accounts' ids: comparing them, looking them up, and finding each account's last row."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from bayesift import _core
from bayesift._base._errors import InputError, quoted
from bayesift._base._limits import SpareMemory
from bayesift._base._types import Indices, Mask
from bayesift._columns._kinds import CategoryKind
from bayesift._columns._sampling import Hashes
from bayesift._columns._storage import borrow_column
from bayesift._tables._cells import is_plain, read_column

_ROUNDED = r"^\d([.,]\d+)?[eE]\+\d+$"
# In bytes, at the peak: an id of a list or a label, and each byte of its text.
AN_ID, A_BYTE = 160, 3


class Ids(NamedTuple):
    """Ids as they are compared. A blank one matches no other."""

    hashes: Hashes
    is_named: Mask

    @classmethod
    def of(cls, cells: pl.Series, *, forgives_rounding: bool = False) -> Self:
        """An id that a spreadsheet has rounded is an error, or else a blank."""
        names = as_names(cells)
        is_rounded = names.str.contains(_ROUNDED)
        if not forgives_rounding and is_rounded.any():
            value = names.filter(is_rounded)[0]
            raise InputError(
                f"column {quoted(cells.name)} holds ids such as {quoted(value)}, which were "
                "rounded, as a spreadsheet does to long numbers, and no longer tell accounts "
                "apart; export them again, and keep that column as text",
                column=cells.name,
                value=value,
            )
        return cls(cls.of_names(names).hashes, (~is_rounded).fill_null(False).to_numpy())

    @classmethod
    def of_names(cls, names: pl.Series) -> Self:
        """Of text that has been read as categories."""
        hashes = np.zeros(len(names), np.uint64)
        _core.hash_rows(borrow_column(names, names.name), "names", hashes)
        return cls(hashes, names.alias("id").is_not_null().to_numpy())

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def or_zeros(self) -> Hashes:
        return self.hashes * self.is_named

    def are_last(self) -> Mask:
        """Whether each row is its account's last."""
        in_order, is_last = np.sort(self.hashes), np.ones(len(self.hashes), bool)
        if len(again := in_order[1:][in_order[1:] == in_order[:-1]]):
            hashes = pl.Series(self.hashes)
            rows = hashes.is_in(pl.Series(again).implode()).to_numpy() & self.is_named
            is_last[rows] = hashes.filter(rows).is_last_distinct().to_numpy()
        return is_last

    def last_rows(self) -> Indices:
        return np.flatnonzero(self.are_last())

    def positions_in(self, known: Hashes) -> Indices:
        """Among hashes in increasing order; `len(known)` for an id that is not there."""
        positions = np.searchsorted(known, self.hashes)
        is_found = self.is_named & (positions < len(known))
        is_found[is_found] = known[positions[is_found]] == self.hashes[is_found]
        return np.where(is_found, positions, len(known))


class HeldIds:
    """Refuses more labels, or a longer list of ids, than memory holds."""

    def __init__(self) -> None:
        self._memory, self._rows, self._bytes = (
            SpareMemory("give fewer, and each of them once"),
            0,
            0,
        )

    def add(self, origin: str, rows: int, size: float = 0) -> None:
        self._rows, self._bytes = self._rows + rows, self._bytes + int(size)
        what = f"{origin}: the first {self._rows:,} ids"
        self._memory.check(what, AN_ID * self._rows + A_BYTE * self._bytes)


class RepeatedIds:
    """`Ids.last_rows` for tables that stream past, at 8 bytes a row."""

    def __init__(self) -> None:
        self._hashes, self.superseded = bytearray(), 0

    def add(self, ids: Ids) -> None:
        self._hashes += ids.hashes[ids.is_named].tobytes()

    def finish(self) -> None:
        hashes = np.frombuffer(self._hashes, np.uint64)
        hashes.sort()
        again = hashes[1:][hashes[1:] == hashes[:-1]]
        self._repeated, self._repeats = np.unique(again, return_counts=True)
        self._hashes = bytearray()
        self.superseded = len(again)

    def last_marker(self) -> Callable[[Ids], Mask]:
        """Given the ids that were added, in the same order, it marks the last row of each."""
        to_come = self._repeats.copy()

        def are_last(ids: Ids) -> Mask:
            at = ids.positions_in(self._repeated)
            rows = np.flatnonzero(at < len(to_come))
            earlier = pl.DataFrame({"at": at[rows]}).select(pl.int_range(pl.len()).over("at"))
            is_last = np.ones(len(at), dtype=bool)
            is_last[rows] = to_come[at[rows]] == earlier.to_series().to_numpy()
            np.subtract.at(to_come, at[rows], 1)
            return is_last

        return are_last


def as_names(ids: pl.Series) -> pl.Series:
    """With null for a blank."""
    ids = ids.alias("id")
    if not is_plain(ids.dtype):
        ids = pl.Series([str(value) if value is not None else None for value in ids.to_list()])
    elif ids.dtype.is_float():
        # Past 2^53, a float no longer holds every whole number.
        is_rounded = ids.is_finite() & (ids.abs() > (2**53 if ids.dtype == pl.Float64 else 2**24))
        if is_rounded.any():
            return pl.Series("id", [f"{ids.filter(is_rounded)[0]:.5E}"] * len(ids)).zip_with(
                is_rounded.fill_null(False), read_column(ids, CategoryKind())
            )
    return read_column(ids, CategoryKind())
