"""Labels that are kept apart from the accounts, by id."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from bayesift._base._errors import InputError, listing, quoted, warn
from bayesift._base._types import Indices, Mask
from bayesift._base._wording import counted
from bayesift._columns._kinds import DateKind, FlagKind
from bayesift._columns._sampling import Hashes
from bayesift._tables._cells import as_text
from bayesift._tables._rejects import Rejects
from bayesift._tables._sources import Source
from bayesift.screening.labels._ids import HeldIds, Ids, as_names
from bayesift.screening.labels._queues import SAMPLED
from bayesift.screening.trained._label_column import LabelColumn, are_blank

# So many sampled fakes, without the real accounts beside them, would raise the rate.
FEW_SAMPLED = 5
_OTHER_VALUES = (
    "; with other values, train with --positive (positive= in Python) to say which marks a fake"
)

# What is said of an account: its label and the date of that; whether it was drawn at random;
# whether that is a verdict; and whether the verdict comes with the account's other columns.
_SAID = pl.Schema(
    {"id": pl.String, "label": pl.String, "day": pl.Date}
    | dict.fromkeys(("is_random", "is_verdict", "has_row"), pl.Boolean)
)


@dataclass(frozen=True)
class LabelTableColumns:
    """The names of the columns that a table of labels may have."""

    id: str
    label: LabelColumn
    as_of: str | None


@dataclass(frozen=True)
class KnownLabels:
    # In increasing order. The table has a row for each, and a last one for any other account.
    hashes: Hashes
    table: pl.DataFrame

    @classmethod
    def of(cls, parts: Sequence[pl.DataFrame]) -> Self:
        """The last label of an account wins. One that was ever drawn at random stays so."""
        said = pl.concat([_SAID.to_frame(), *parts])
        said = said.with_columns(hash=Ids.of(said["id"]).hashes).sort("hash", maintain_order=True)
        hashes, truths = said["hash"], pl.col(pl.Boolean)
        if not (is_last := hashes.is_last_distinct()).all():
            said = said.with_columns(truths.any().over("hash")).filter(is_last)
        table = pl.concat([said.drop("hash"), _SAID.to_frame().clear(1)])
        return cls(said["hash"].to_numpy(), table.with_columns(truths.fill_null(False)))

    def find(self, ids: pl.Series) -> Indices:
        return Ids.of(ids).positions_in(self.hashes)

    def unmatched(self, is_matched: Mask, id: str) -> str | None:
        """A message about the ids that were not found among the accounts, if there are any."""
        rows = self.table.filter(~is_matched & ~self.table["has_row"].to_numpy())
        remedy = ", and a verdict needs its account in the data, or its columns in the queue"
        if (absent := rows["id"].drop_nulls().sort()).is_empty():
            return None
        return (
            f"no account has the {id} of {len(absent):,} of the "
            f"{counted(len(self.hashes), 'label')}: {listing(absent, 5)}; ids are matched as typed"
            + remedy
            * rows["is_verdict"].any()
        )


def of_ban_list(ids: pl.Series, label: str) -> pl.DataFrame:
    if ids.is_empty():
        raise InputError("the ban list has no ids")
    return _said(ids.to_frame().with_columns(label=pl.lit(label)), is_random=True)


def read_labels(
    source: Source,
    names: LabelTableColumns,
    held: HeldIds,
    *,
    is_verdict: bool = False,
    has_rows: bool = False,
) -> tuple[pl.DataFrame, int]:
    """With the number of rows that have no label, unless those are counted as its rows are read."""
    table, blanks = _SAID.to_frame(), 0
    for part, more in _batches(source, names, is_verdict, has_rows):
        held.add(source.name, len(part), part["id", "label"].estimated_size())
        table, blanks = table.vstack(part, in_place=True), blanks + more
    if is_verdict and len(table):
        _check_verdicts(source, names.label, table, blanks)
    return table, 0 if has_rows else blanks


def _check_verdicts(source: Source, label: LabelColumn, table: pl.DataFrame, blanks: int) -> None:
    """For what would go unseen once they are among the other labels."""
    marks, usual = label.marks(table["label"]), LabelColumn.before_reading(label.column, None)
    if not marks.any() and usual.marks(table["label"]).any():
        raise InputError(
            f"{source.name} never has the positive label {quoted(label.positive)}, but has "
            f"{listing(table['label'].unique(maintain_order=True))}; "
            "spell verdicts as the other labels are",
            file=source.file,
            column=label.column,
        )
    if blanks and marks.all():
        message = (
            f"{source.name} marks only fakes, and leaves {counted(blanks, 'row')} blank. If a "
            "blank means that the account was reviewed and is real, write that there. If it means "
            "unreviewed, finish the sampled rows or remove them"
        )
        if table["is_random"].sum() >= FEW_SAMPLED:
            raise InputError(message, file=source.file, column=label.column)
        warn(message)


def _batches(
    source: Source, names: LabelTableColumns, is_verdict: bool, has_rows: bool
) -> Iterator[tuple[pl.DataFrame, int]]:
    """Each batch's labels, and the number of its rows that have none."""
    label = names.label.column
    if not is_verdict and source.lacks([names.id, label]) == [label]:
        raise InputError(
            f"{source.name} has no column {quoted(label)}; name it with --label, or give a "
            "list of fakes alone as --banned (label= and banned= in Python)",
            file=source.file,
            column=label,
        )
    kinds = {SAMPLED: FlagKind(blank_is_false=True)} if is_verdict else {}
    dates = {names.as_of: DateKind()} if names.as_of else {}
    wanted = kinds | dates
    for whole in source.batches(wanted, [names.id, label], source.lacks(list(wanted))):
        # Where it has whole rows, their reading reports the bad ones.
        batch = whole.without(whole.flaws) if has_rows else Rejects(remedy="").sift(whole)
        with source.blamed():
            Ids.of(batch.cells[names.id])
            labels = as_text(batch.cells[label])
        table = pl.DataFrame({"id": as_names(batch.cells[names.id]), "label": labels})
        if names.as_of:
            table = table.with_columns(day=batch.values[names.as_of].dt.date())
        is_random = batch.values[SAMPLED] > 0 if is_verdict else True
        table = _said(table, is_random=is_random, is_verdict=is_verdict, has_row=has_rows)
        is_blank = are_blank(labels)
        if not has_rows:
            # Here a stray label can still be told by its own file and line.
            remedy = "" if names.label.marks(labels).count() else _OTHER_VALUES
            Rejects(remedy=remedy).sift(names.label.checked(batch.where(~is_blank)))
        if not has_rows and (is_lost := table["id"].is_null().to_numpy() & ~is_blank).any():
            problem = "is blank, so its label belongs to no account"
            ids = as_text(batch.cells[names.id])
            Rejects(remedy="").sift(batch.with_bad_cells(ids, is_lost, problem))
        yield table.filter(~is_blank).drop_nulls("id"), np.sum(is_blank).item()


def _said(table: pl.DataFrame, **truths: bool | pl.Series) -> pl.DataFrame:
    defaults = {"day": None, "is_verdict": False, "has_row": False}
    added = {name: value for name, value in defaults.items() if name not in table.columns}
    return table.with_columns(**added | truths).select(_SAID.names()).cast(_SAID)
