"""Giving each row its label as it streams past, and dropping those that have none."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl

from bayesift._base._errors import InputError, blaming, listing, quoted, warn
from bayesift._base._types import Mask
from bayesift._base._wording import counted
from bayesift._columns._kinds import FlagKind, Kind
from bayesift._tables._batches import Batch
from bayesift._tables._cells import as_text, read_column
from bayesift._tables._formats import open_each
from bayesift._tables._frames import FrameSource
from bayesift._tables._paths import without_empty_globs
from bayesift._tables._reading import ReadOptions
from bayesift._tables._sources import Source
from bayesift.screening.labels._id_lists import listed_ids
from bayesift.screening.labels._ids import HeldIds
from bayesift.screening.labels._known import (
    KnownLabels,
    LabelTableColumns,
    of_ban_list,
    read_labels,
)
from bayesift.screening.labels._queues import (
    SAMPLED,
    is_queue,
    warn_of_queue,
    warn_of_richer_tables,
)
from bayesift.screening.trained._label_column import LabelColumn, are_blank

# Two more cells of a row, once labels are joined: whether it is among the accounts that stand for
# all, and whether its label is a verdict.
IS_RANDOM, IS_VERDICT = "(is random)", "(is verdict)"


@dataclass(frozen=True)
class Findings:
    """What a pass over the accounts shows about their labels. It merges."""

    blanks: int
    # For each known label, whether its account was met.
    is_matched: Mask

    def merge(self, other: Self) -> Self:
        return type(self)(self.blanks + other.blanks, self.is_matched | other.is_matched)


@dataclass
class Labelling:
    label: str
    id: str | None = None
    as_of: str | None = None
    # None unless labels, a ban list or verdicts were given.
    known: KnownLabels | None = None
    # With a ban list, the label of every other account.
    unlisted: str | None = None
    # Tables of verdicts with their accounts' other columns. They are read after the data, for
    # the accounts that it lacks.
    verdicts: list[Source] = field(default_factory=list)
    blanks_in_labels: int = 0
    # The name and the file of a separate table of labels.
    origin: tuple[str, str | None] | None = None

    def __post_init__(self) -> None:
        size = len(self.known.table) if self.known else 1
        self.findings = Findings(0, np.zeros(size, bool))
        self._blanks: dict[Source, int] = {}

    @classmethod
    def of(
        cls,
        columns: tuple[str, str | None, str | None],
        reading: ReadOptions,
        *,
        labels: Any = None,
        banned: Any = None,
        verdicts: Any = None,
        positive: object = None,
        inputs: Sequence[str] = (),
    ) -> Self:
        """`columns` are the label, the id and the as-of date. A table of verdicts brings its own
        accounts if it has half of the columns `inputs`."""
        label, id, as_of = columns
        if labels is None and banned is None and verdicts is None:
            return cls(label, id, as_of)
        expected = [label, *filter(None, [id])]
        queues = (
            [] if verdicts is None else open_each(without_empty_globs(verdicts), expected, reading)
        )
        whole = [one for one in queues if 2 * len(one.lacks(inputs)) <= len(inputs)]
        if id is None:
            if labels is None and banned is None and whole == queues:
                return cls(label, id, as_of, KnownLabels.of([]), None, whole)
            cause = "labels, a ban list and verdicts without the accounts' columns are joined by id"
            raise InputError(f"{cause}; name that column with --id (id= in Python)")
        marked, drawn = LabelColumn.before_reading(label, positive), dict[Source, Mask]()
        names, parts, unlisted = (
            LabelTableColumns(id, marked, as_of),
            list[tuple[pl.DataFrame, int]](),
            None,
        )
        if banned is not None:
            listed, unlisted = ("1", "0") if positive is None else (str(positive), "(not listed)")
            parts.append((of_ban_list(listed_ids(banned, id, reading, marked), listed), 0))
        held, tables = HeldIds(), [] if labels is None else open_each(labels, expected, reading)
        for source in tables:
            parts.append(read_labels(source, names, held))
            if is_queue(source, expected):
                warn_of_queue(source)
            else:
                drawn[source] = marked.marks(parts[-1][0]["label"]).drop_nulls().to_numpy()
        warn_of_richer_tables(drawn)
        for source in queues:
            parts.append(
                read_labels(source, names, held, is_verdict=True, has_rows=source in whole)
            )
        known = KnownLabels.of([table for table, _ in parts])
        origin = (tables[0].name, tables[0].file) if len(tables) == 1 else ("the labels", None)
        blanks = sum(blanks for _, blanks in parts)
        return cls(
            label, id, as_of, known, unlisted, whole, blanks, None if labels is None else origin
        )

    def blamed(self, accounts: Source) -> AbstractContextManager[None]:
        """Puts the name of the table that gave the labels before the message of an error."""
        name, file = self.origin or (accounts.name, accounts.file)
        return blaming(name, file=file)

    @property
    def added(self) -> list[str]:
        """The cells that a labelled row has beyond those of its table."""
        return [] if self.known is None else [IS_RANDOM, IS_VERDICT]

    @property
    def joined(self) -> list[str]:
        """The columns that a table of labels may fill."""
        return [] if self.known is None else [self.label, *filter(None, [self.as_of])]

    @property
    def columns(self) -> list[str]:
        return [self.label, *filter(None, [self.id, self.as_of])]

    def emptied(self) -> Self:
        """Enough for rows that it has labelled already."""
        return replace(self, known=self.known and KnownLabels.of([]), verdicts=[])

    def batches(
        self,
        source: Source,
        kinds: Mapping[str, Kind],
        typed: Sequence[str],
        blank: Sequence[str] = (),
        optional: Collection[str] = (),
    ) -> Iterator[Batch]:
        """As `Source.batches`, of the rows that have a label."""
        if self.known and isinstance(source, FrameSource) and not source.lacks(self.added):
            # A sample of rows that have their labels already.
            yield from source.batches(kinds, [*typed, *self.added], blank, optional)
            return
        is_queue = source in self.verdicts
        asked, blanks = [*typed, *[SAMPLED] * is_queue], 0
        absent = self.absent_from(source)
        if is_queue:
            lacking = source.lacks([*kinds, *asked])
            absent = [name for name in lacking if name not in (self.label, self.id)]
        for whole in source.batches(kinds, asked, [*blank, *absent], optional):
            with source.blamed():
                batch, more = self.applied(whole, is_queue=is_queue)
            blanks += more
            yield batch
        self._blanks[source] = 0 if self.label in absent else blanks

    def check_queue(self, source: Source, inputs: Mapping[str, Kind]) -> None:
        """Of a table from which accounts are taken."""
        if source in self.verdicts:
            blank = source.blank_among(inputs)
            if absent := [name for name in source.lacks(list(inputs)) if name not in blank]:
                raise InputError(
                    f"{source.name} has verdicts on accounts that are not in the data, but lacks "
                    f"their {listing(absent)}; carry every column into the queue with --keep "
                    "(keep= in Python), or add those accounts to the data",
                    file=source.file,
                    column=absent[0],
                )

    def absent_from(self, source: Source) -> list[str]:
        """Of the columns that are joined, those that the accounts lack."""
        return source.lacks(self.joined) if self.joined else []

    def applied(self, batch: Batch, *, is_queue: bool = False) -> tuple[Batch, int]:
        """The rows that have a label, and the number of those that have none."""
        is_in_data = np.zeros(len(batch), bool)
        if self.known is not None:
            cells, is_in_data = self._joined(batch.cells, self.known, is_queue)
            batch = replace(batch, cells=cells)
        # A row that could not be split into cells is a bad row, not an unlabelled one.
        is_blank = are_blank(batch.cells[self.label]) & ~batch.are_malformed()
        is_dropped = is_blank | is_in_data
        return batch.where(~is_dropped) if is_dropped.any() else batch, int(is_blank.sum())

    def _joined(
        self, cells: pl.DataFrame, known: KnownLabels, is_queue: bool
    ) -> tuple[pl.DataFrame, Mask]:
        """With, for a queue, the rows whose accounts the data has."""
        at = np.zeros(len(cells), np.intp) if self.id is None else known.find(cells[self.id])
        said, is_matched = known.table[at], self.findings.is_matched
        own = as_text(cells[self.label])
        if self.unlisted is not None and not is_queue:
            own = own.clear(len(own)).fill_null(self.unlisted)
        has_own = ~are_blank(own)
        labels, is_random = said["label"].fill_null(own), said["is_random"].to_numpy()
        if is_queue:
            is_sampled = read_column(cells[SAMPLED], FlagKind()).fill_null(0).to_numpy() > 0
            # Beside a ban list, only the data stands for all accounts.
            is_random = (is_random | is_sampled) & (self.unlisted is None)
            labels, cells = labels.zip_with(pl.Series(has_own), own), cells.drop(SAMPLED)
        else:
            is_matched[at[at < len(known.hashes)]] = True
            is_random = is_random | has_own
        joined = {self.label: labels, IS_RANDOM: is_random}
        joined[IS_VERDICT] = said["is_verdict"] | is_queue
        if self.as_of and said["day"].count():
            days = as_text(cells[self.as_of])
            joined[self.as_of] = days.zip_with(pl.Series(~are_blank(days)), as_text(said["day"]))
        return cells.with_columns(**joined), is_matched[at] & is_queue

    @property
    def blanks(self) -> int:
        """The rows with a blank label, in the tables that have been read to their end."""
        return self.blanks_in_labels + self.findings.blanks + sum(self._blanks.values())

    def unmatched(self) -> str | None:
        known, is_matched = self.known, self.findings.is_matched
        return known.unmatched(is_matched, self.id or "") if known else None

    def check_some_match(self) -> None:
        if not (self.verdicts or self.findings.is_matched.any()) and (why := self.unmatched()):
            raise InputError(why, column=self.id)

    def report(self, blanks: int | None = None) -> None:
        """Once every row has passed."""
        if message := self.unmatched():
            warn(message)
        if blanks := self.blanks if blanks is None else blanks:
            warn(
                f"left out {counted(blanks, 'row')} as unlabelled, for a blank in "
                f"{quoted(self.label)}"
            )
