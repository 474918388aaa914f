"""Tables of links, and the graph that they make on one machine."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self
from zlib import crc32

import numpy as np
import polars as pl

from bayesift import _core
from bayesift._base._errors import InputError, listing, quoted, warn
from bayesift._base._wording import counted
from bayesift._columns._kinds import CategoryKind
from bayesift._columns._names import fold
from bayesift._columns._sampling import Hashes
from bayesift._tables._formats import open_each
from bayesift._tables._reading import ReadOptions
from bayesift._tables._rejects import Rejects
from bayesift._tables._sources import Source
from bayesift.screening.labels._ids import Ids
from bayesift.screening.neighbours._memory import MemoryBudget

PAIR = "source", "target"
# The columns that are summed in one pass over the links.
WIDEST = 16


def open_links(links: Any, id: str | None, reading: ReadOptions) -> list[Source]:
    return open_each(links, [*PAIR, *filter(None, [id])], reading)


def ends_of(source: Source, id: str) -> tuple[str, str]:
    """The columns of a link's two ends."""
    if not source.lacks(PAIR):
        return PAIR
    others = [name for name in source.columns() if name and fold(name) != fold(id)]
    if source.lacks([id]) or len(others) != 1:
        raise InputError(
            f"{source.name} has the columns {listing(source.columns())}; links have 'source' and "
            f"'target', or else only the id {quoted(id)} and a key that accounts share",
            file=source.file,
        )
    return id, others[0]


def are_by_key(sources: Sequence[Source], id: str, expected: bool | None = None) -> bool:
    """All tables must have one form, and that of training if it is `expected`."""
    forms = {False: "pairs of accounts", True: "accounts and their keys"}
    origin = "the model was trained on"
    for source in sources:
        is_by_key = ends_of(source, id) != PAIR
        if expected is None:
            expected, origin = is_by_key, f"{source.name} has"
        elif is_by_key != expected:
            cause = f"{source.name} has {forms[is_by_key]}, but {origin} {forms[expected]}"
            raise InputError(cause, file=source.file)
    return bool(expected)


def read_links(source: Source, id: str, rejects: Rejects) -> Iterator[tuple[Hashes, Hashes]]:
    """The hashes of both ends, with 0 for a blank. Keys of different columns are different."""
    ends = ends_of(source, id)
    salt = np.uint64(1 if ends == PAIR else 2 * crc32(fold(ends[1]).encode()) + 1)
    for batch in source.batches(dict.fromkeys(ends, CategoryKind())):
        first, second = (Ids.of_names(one).or_zeros() for one in rejects.sift(batch).values)
        yield first, second * salt


def report_links(links: int, unknown: int, to_self: int, repeated: int) -> None:
    if unknown == links > 0:
        raise InputError(
            f"each of the {counted(links, 'link')} names an account that is in neither the data "
            "nor the context; ids are matched as typed"
        )
    causes = {"with an unknown id or a blank": unknown, "to the same account": to_self}
    causes["repeated"] = repeated
    if found := [f"{count:,} {cause}" for cause, count in causes.items() if count]:
        warn(f"of {counted(links, 'link')}, left out {', '.join(found)}")
    elif not links:
        warn("there are no links, so every account is taken for a loner")


@dataclass(frozen=True)
class LocalNodes:
    table: pl.DataFrame
    graph: _core.Graph

    @classmethod
    def linked(
        cls,
        table: pl.DataFrame,
        links: Iterator[tuple[Hashes, Hashes]],
        is_by_key: bool,
        budget: MemoryBudget,
    ) -> Self:
        """The ids are the first column."""
        linker, count = _core.Linker(table.to_series().to_numpy(), is_by_key), 0
        for first, second in links:
            budget.check(len(table), count := count + len(first))
            linker.add(first, second)
        graph, *dropped = linker.finish()
        report_links(count, *dropped)
        return cls(table, graph)

    def mapped(self, work: Callable[[pl.DataFrame], pl.DataFrame]) -> Self:
        return replace(self, table=self.table.with_columns(*work(self.table)))

    def with_degrees(self, name: str) -> Self:
        return self.mapped(lambda _: pl.DataFrame({name: self.graph.degrees()}))

    def with_sums(self, names: Mapping[str, str], *, are_means: bool) -> Self:
        table, combine = self.table, self.graph.means if are_means else self.graph.sums
        for start in range(0, len(names), WIDEST):
            own = list(names)[start : start + WIDEST]
            sums = combine(table.select(own).cast(pl.Int32).to_numpy(order="c")).T
            table = table.with_columns(map(pl.Series, map(names.get, own), sums))
        return replace(self, table=table)
