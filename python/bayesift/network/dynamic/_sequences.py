"""The rows of a frame as sequences of steps, as the engine takes them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from math import prod
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bayesift import _core
from bayesift._base._errors import (
    ImpossibleEvidence,
    InputError,
    TooLarge,
    listing,
    prefixed,
    quoted,
)
from bayesift._base._types import ColumnName, Indices, TableLike, is_real
from bayesift._columns._names import named_positions
from bayesift.network._evidence import EvidenceColumns, as_table
from bayesift.network._nodes import states_of
from bayesift.network.dynamic._steps import Steps


@dataclass(frozen=True)
class Sequences:
    """They are in the order of their first rows."""

    # For each step, its row in the frame; or None if that is its own number.
    rows: Indices | None
    # The first step of each sequence, and then the number of steps.
    bounds: Indices

    @classmethod
    def of(cls, frame: TableLike, rows: int, sequence: ColumnName | None) -> Self:
        if sequence is None:
            return cls(None, np.array([0, rows] if rows else [0]))
        firsts = _first_rows(frame, sequence) if rows else np.zeros(0, np.intp)
        order = None if (np.diff(firsts) >= 0).all() else np.argsort(firsts, kind="stable")
        starts = np.flatnonzero(np.diff(firsts if order is None else firsts[order], prepend=-1))
        return cls(order, np.append(starts, rows))

    @property
    def starts(self) -> Indices:
        return self.bounds[:-1]

    def by_step(self, cells: NDArray[Any]) -> NDArray[Any]:
        return cells if self.rows is None else cells[self.rows]

    def by_row(self, cells: NDArray[Any]) -> NDArray[Any]:
        if self.rows is None:
            return cells
        by_row = np.empty_like(cells)
        by_row[self.rows] = cells
        return by_row

    def sorted(self, evidence: EvidenceColumns) -> EvidenceColumns:
        return EvidenceColumns(
            evidence.rows, [(at, self.by_step(one)) for at, one in evidence.columns]
        )

    def extended(self, evidence: EvidenceColumns, steps: int) -> tuple[Self, EvidenceColumns]:
        """With so many blank steps after each sequence."""
        ends = self.bounds[1:].repeat(steps)
        rows = np.insert(self.by_step(np.arange(evidence.rows)), ends, -1)
        columns: Any = [(at, np.insert(one, ends, blank_of(one))) for at, one in evidence.columns]
        bounds = self.bounds + steps * np.arange(len(self.bounds))
        return replace(self, rows=rows, bounds=bounds), EvidenceColumns(len(rows), columns)

    @contextmanager
    def native_arguments(
        self, steps: Steps, evidence: EvidenceColumns, budget: float
    ) -> Iterator[Any]:
        """The engine's errors are reworded, with the rows of the frame."""
        try:
            yield evidence, self.bounds.astype(np.uintp), budget
        except TooLarge as error:
            raise _too_large(error, steps, evidence, budget) from None
        except (ImpossibleEvidence, InputError) as error:
            if error.row is None:
                raise
            row = int(error.row if self.rows is None else self.rows[error.row])
            if isinstance(error, ImpossibleEvidence):
                raise ImpossibleEvidence(
                    f"the evidence in row {row} has probability zero, given the steps before it",
                    row=row,
                ) from None
            bare = InputError(str(error).removeprefix(f"row {error.row}: "), **vars(error))
            place = "in the steps to come" if row < 0 else f"row {row}"
            raise prefixed(place, bare, row=None if row < 0 else row) from None


def blank_of(cells: NDArray[Any]) -> float:
    return np.nan if cells.dtype.kind == "f" else _core.NO_CODE


def is_seen(cells: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray(~np.isnan(cells) if cells.dtype.kind == "f" else cells != _core.NO_CODE)


def _first_rows(frame: TableLike, sequence: ColumnName) -> Indices:
    """For each row, the first one of its sequence."""
    import polars as pl

    from bayesift._tables._formats import open_sources

    if not isinstance(sequence, ColumnName):
        raise InputError(f"sequence names one column, not {quoted(sequence)}; join those into one")
    names = as_table(frame).names
    name = str(names[named_positions(names, [sequence], "sequence")[0]])
    batches = (
        one for source in open_sources(frame, [name], {}) for one in source.batches({}, [name])
    )
    ids = pl.concat(batch.cells.to_series().alias("id") for batch in batches)
    if (is_blank := ids.is_null() | (ids.dtype.is_float() and ids.is_nan())).any():
        row = is_blank.arg_max()
        raise InputError(
            f"row {row} is blank in {quoted(name)}, so it is in no sequence; fill it in or drop it",
            column=sequence,
            row=row,
        )
    firsts = ids.to_frame("id").select(pl.int_range(pl.len()).alias("row"), "id")
    return firsts.select(pl.col("row").min().over("id")).to_series().to_numpy()


def _too_large(error: TooLarge, steps: Steps, evidence: EvidenceColumns, budget: float) -> TooLarge:
    if not is_real(error.value):
        return error
    shown = {at for at, cells in evidence.columns if is_seen(cells).all()}
    nodes = (steps.first.nodes[at] for at in steps.lagged if at not in shown)
    counts = {node.name: len(states) for node in nodes if (states := states_of(node))}
    return TooLarge(
        f"{evidence.rows:,} steps would need at least {error.value / (1 << 30):.3g} GiB, which is "
        f"over max_memory ({budget / (1 << 30):.3g} GiB). The hidden state that passes from step "
        f"to step ({listing(counts) or 'no node'}) has {Decimal(prod(counts.values())):.3g} "
        "combinations; raise max_memory, observe more nodes, or pass fewer steps",
        value=error.value,
    )
