"""Training on files and frames: in memory if they are small, and otherwise in passes.

One pass takes a census and one counts. The sample needs a pass between them only if the rows
kept during the census do not hold it. Repeated ids need a second census, and texts a pass for
their tokens.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import reduce
from itertools import chain, groupby, repeat
from operator import itemgetter
from typing import Any

import polars as pl

from bayesift._base._limits import SpareMemory
from bayesift._base._types import Floats
from bayesift._tables._batches import Batch
from bayesift._tables._cells import as_text
from bayesift._tables._formats import open_sources
from bayesift._tables._reading import ReadOptions
from bayesift._tables._rejects import Rejects, unheard
from bayesift._tables._row_sample import Census, Reservoir, SampledRows, hash_cells, sample_size
from bayesift._tables._sources import Source
from bayesift.screening.labels._ids import Ids, RepeatedIds
from bayesift.screening.labels._queues import is_queue, warn_of_queue
from bayesift.screening.neighbours._account_index import AccountIndex
from bayesift.screening.neighbours._links import are_by_key, open_links
from bayesift.screening.trained._model import Model
from bayesift.screening.training._columns import TrainingColumns
from bayesift.screening.training._counting import Counter, TokenCounter, merged
from bayesift.screening.training._data import prepare
from bayesift.screening.training._fitting import Training
from bayesift.screening.training._neighbours import plan_neighbours
from bayesift.screening.training._sample import Sample, checked_census, draw_rows, plan_draw
from bayesift.screening.training._spec import Spec

# Training holds the cells of the rows that it learns from about so many times.
COPIES = 4


def learn(
    data: Any, spec: Spec, as_of: date | None, rejects: Rejects, reading: ReadOptions
) -> Model:
    sources, chosen, spec = training_columns(data, spec, as_of, rejects, reading)
    size = sample_size(len(chosen.wanted))
    if (whole := _if_few(chosen.as_typed(sources), size)) is not None:
        prepared = prepare(whole, chosen, spec, as_of, rejects)
        chosen.labelling.report()
        return Training(prepared, spec).model(prepared.superseded)

    passes = _Passes(sources, chosen, spec)
    sample, rates = passes.sample(size)
    # Counting finds the sample's bad rows again, and can say where they are.
    with unheard() as nobody:
        prepared = prepare(sample, chosen, spec, as_of, nobody)
        chosen.labelling.report()
        listeners = chain([rejects], repeat(nobody))

        def count(counter: Counter | TokenCounter) -> Any:
            return passes.count(counter, next(listeners))

        training, counted = Training(prepared, spec, rates, count).counted(count)
    return training.model(passes.superseded, counted)


def training_columns(
    data: Any, spec: Spec, as_of: date | None, rejects: Rejects, reading: ReadOptions
) -> tuple[list[Source], TrainingColumns, Spec]:
    sources = open_sources(data, expected := [spec.label, *filter(None, [spec.id])], reading)
    chosen, spec = TrainingColumns.choose(sources[0], spec, reading)
    for source in sources:
        if is_queue(source, [name for name in expected if name != spec.label] or expected):
            warn_of_queue(source)
    sources += chosen.labelling.verdicts
    if spec.groups or spec.links is not None:
        chosen = _with_neighbours(sources, chosen, spec, as_of, rejects, reading)
    return sources, chosen, spec


def _with_neighbours(
    sources: Sequence[Source],
    chosen: TrainingColumns,
    spec: Spec,
    as_of: date | None,
    rejects: Rejects,
    reading: ReadOptions,
) -> TrainingColumns:
    """The sources then supply the features of groups and links, from all their accounts."""
    links = [] if spec.links is None else open_links(spec.links, spec.id, reading)
    is_by_key = None if spec.links is None else are_by_key(links, spec.id or "")
    size, rates, labelling = sample_size(len(chosen.wanted)), None, chosen.labelling
    if (batches := _if_few(chosen.as_typed(sources), size)) is None:
        batches, rates = _Passes(sources, chosen, spec).sample(size)
    needed = plan_neighbours(batches, chosen, spec, as_of, rates, is_by_key)
    del batches
    queues = {one: needed.batches(one, is_lenient=True) for one in labelling.verdicts}
    accounts_index = AccountIndex(needed, queues, [one for one in sources if one not in queues])
    if needed.linked:
        with unheard() as nobody:
            rows = (batch for x in sources for batch in labelling.batches(x, {}, labelling.columns))
            accounts_index.link(links, (needed.labels(batch, nobody) for batch in rows), rejects)
    accounts_index.supply(sources)
    return replace(chosen, needed=needed)


class _Passes:
    def __init__(self, sources: Sequence[Source], chosen: TrainingColumns, spec: Spec) -> None:
        self._sources, self._chosen, self._spec = sources, chosen, spec
        self._ids = RepeatedIds()

    @property
    def superseded(self) -> int:
        return self._ids.superseded

    def sample(self, size: int) -> tuple[list[Batch], Floats]:
        census, reserve = self._census(self._noting_ids(self._as_typed()), size)
        if self.superseded:
            # Rates that count the superseded rows would draw too few accounts.
            census, reserve = self._census(self._latest(self._as_typed()), size)
        with self._chosen.labelling.blamed(self._sources[0]):
            draw, rates = plan_draw(census, size, self._spec, self._chosen.labelling.blanks > 0)
        tables: Iterable[tuple[Source, pl.DataFrame]]
        if reserve.serves(draw):
            by_source = groupby(reserve.tables, itemgetter(0))
            tables = ((source, pl.concat(rows for _, rows in parts)) for source, parts in by_source)
        else:
            tables = ((batch.source, batch.cells) for batch in self._latest(self._as_typed()))
        drawn = (draw_rows(draw, self._spec.label, rows, source) for source, rows in tables)
        samples = [
            Sample(rows, of) for of, rows in reduce(SampledRows.merge, drawn).tables().items()
        ]
        return list(self._chosen.as_typed(samples)), rates

    def count(self, counter: Counter | TokenCounter, rejects: Rejects) -> Any:
        def counted(rejects: Rejects) -> Any:
            batches = filter(len, self._latest(counter.reader.read(self._sources, rejects)))
            return merged(map(counter.of, batches))

        first = counted(rejects)
        if not (rejects.count and self.superseded):
            return first
        # A row that is set aside supersedes nothing, so the last rows may be others.
        with unheard() as nobody:
            deque(self._noting_ids(counter.reader.read(self._sources, nobody)), maxlen=0)
            return counted(nobody)

    def _noting_ids(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        self._ids = RepeatedIds()
        for batch in batches:
            if self._spec.id is not None:
                with batch.source.blamed():
                    self._ids.add(Ids.of(batch.cells[self._spec.id]))
            yield batch
        self._ids.finish()

    def _latest(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        are_last, name = self._ids.last_marker(), self._spec.id or ""
        for batch in batches:
            yield batch.where(are_last(Ids.of(batch.cells[name]))) if self.superseded else batch

    def _as_typed(self) -> Iterator[Batch]:
        return filter(len, self._chosen.as_typed(self._sources))

    def _census(self, batches: Iterable[Batch], size: int) -> tuple[Census, Reservoir]:
        estimates = [source.estimated_rows() or 0 for source in self._sources]
        reserve = Reservoir(size, sum(estimates) - self.superseded if all(estimates) else 0)
        label, census = self._spec.label, Census()
        for batch in filter(len, _within_memory(batches, size)):
            with batch.source.blamed():
                hashes, labels = hash_cells(batch.cells), as_text(batch.cells[label])
                census.add(hashes, labels)
                checked_census(label, census)
            reserve.add(batch.cells, hashes, labels, batch.source, census)
        return census, reserve


def _within_memory(batches: Iterable[Batch], most: int) -> Iterator[Batch]:
    """Refuses cells so long that a sample of `most` rows could not be held."""
    memory = SpareMemory("shorten the longest texts, or leave them out with --ignore (ignore=)")
    rows, size = 0, 0.0
    for batch in batches:
        rows += len(batch)
        size += sum(one.estimated_size() for one in batch.cells if one.dtype == pl.String)
        what = f"{batch.source.name}: the text of {min(rows, most):,} rows"
        memory.check(what, int(COPIES * size * most / max(rows, most)), file=batch.source.file)
        yield batch


def _if_few(batches: Iterable[Batch], most: int) -> list[Batch] | None:
    """A batch holds on to its unlabelled rows too, so those count."""
    kept: list[Batch] = []
    for batch in _within_memory(batches, most):
        if len(batch) and (most := most - 1 - batch.positions[-1]) < 0:
            return None
        if len(batch) or not kept:
            kept.append(batch)
    return kept
