"""The passes of training, over a Spark frame."""

from dataclasses import replace
from datetime import date
from functools import partial, reduce
from itertools import chain, repeat
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from pyspark.sql import functions

from bayesift._base._errors import InputError, quoted
from bayesift._base._types import Floats
from bayesift._tables._rejects import Rejects
from bayesift._tables._row_sample import Census, SampledRows, sample_size
from bayesift._tables._sources import Source
from bayesift.screening.labels._ids import Ids
from bayesift.screening.labels._queues import is_queue, warn_of_queue
from bayesift.screening.neighbours._links import are_by_key
from bayesift.screening.trained._label_column import are_blank
from bayesift.screening.trained._model import Model
from bayesift.screening.training._columns import TrainingColumns
from bayesift.screening.training._counting import Counter, TokenCounter, merged
from bayesift.screening.training._data import prepare
from bayesift.screening.training._fitting import Training
from bayesift.screening.training._neighbours import plan_neighbours
from bayesift.screening.training._sample import Sample, draw_rows, plan_draw, take_census
from bayesift.screening.training._spec import Spec
from bayesift.spark._facts import opened
from bayesift.spark._labels import labelled, latest
from bayesift.spark._neighbours import SparkAccountIndex
from bayesift.spark._passes import fold, numbered
from bayesift.spark._rejects import PartRejects, sifted
from bayesift.spark._sources import BatchSource, SchemaSource, no_rejects


def learn(frame: Any, spec: Spec, as_of: date | None, rejects: Rejects) -> Model:
    header = SchemaSource(frame)
    chosen, spec = TrainingColumns.choose(header, spec, {})
    if is_queue(header, []):
        warn_of_queue(header)
    sampled = _Sampled.of(header, chosen, spec)
    if spec.groups or spec.links is not None:
        header, chosen = _with_neighbours(header, sampled, chosen, spec, as_of)
        sampled = _Sampled.of(header, chosen, spec)
    rows, accounts, queues, samples, rates, total, repeats = sampled
    is_whole = total <= sample_size(len(chosen.wanted))
    # Counting finds the bad rows of a sample again.
    sampled_rejects = PartRejects() if rejects.sets_aside and not is_whole else rejects
    data = prepare([*chosen.as_typed(samples)], chosen, spec, as_of, sampled_rejects)
    (labelling := chosen.labelling).report()
    own = sum(map(len, queues.values()))
    superseded = repeats + (rows.count() + own - total if spec.id else 0)
    if is_whole:
        return Training(data, spec, rates).model(superseded)

    listeners = chain([rejects], repeat(sampled_rejects))

    def count(counter: Counter | TokenCounter) -> Any:
        heard = next(listeners)
        own = (_count(counter, Sample(rows, source), heard) for source, rows in queues.items())
        # The rows have their labels by now, so the executors need no table of them.
        light = replace(counter.reader, chosen=replace(chosen, labelling=labelling.emptied()))
        counted = sifted(accounts, partial(_count, replace(counter, reader=light)), heard)
        return merged([counted, *own])

    training, counted = Training(data, spec, rates, count).counted(count)
    return training.model(superseded, counted)


class _Sampled(NamedTuple):
    # The frame's labelled rows, and the last of them for each id.
    rows: Any
    accounts: Any
    queues: dict[Source, pl.DataFrame]
    samples: list[Source]
    rates: Floats
    # The accounts of the frame and the queues, and the verdicts that gave way to later ones.
    total: int
    repeats: int

    @classmethod
    def of(cls, header: SchemaSource, chosen: TrainingColumns, spec: Spec) -> Self:
        rows, accounts, census = _accounts(header, chosen)
        queues, repeats = _queues(chosen)
        censuses = (take_census(spec.label, one) for one in queues.values())
        census, size = reduce(Census.merge, censuses, census), sample_size(len(chosen.wanted))
        draw, rates = plan_draw(census, size, spec, chosen.labelling.blanks > 0)
        if strangers := [name for name in census.labels if name not in draw.rates]:
            cause = f"column {quoted(spec.label)} holds {quoted(strangers[0])}"
            raise InputError(f"{cause}; filter such rows out")
        drawn = fold(accounts, partial(draw_rows, draw, spec.label))
        own = (draw_rows(draw, spec.label, table, source) for source, table in queues.items())
        parts = reduce(SampledRows.merge, own, drawn).tables().items()
        samples: list[Source] = [
            Sample(table, of) if of else BatchSource(table) for of, table in parts
        ]
        return cls(rows, accounts, queues, samples, rates, census.labels.total(), repeats)


def _with_neighbours(
    header: SchemaSource, sampled: _Sampled, chosen: TrainingColumns, spec: Spec, as_of: date | None
) -> tuple[SchemaSource, TrainingColumns]:
    """The frame and the verdicts then have the features of groups and links."""
    links = [] if spec.links is None else opened(spec.links, [])
    is_by_key = None if spec.links is None else are_by_key(links, spec.id or "")
    batches = [*chosen.as_typed(sampled.samples)]
    needed = plan_neighbours(batches, chosen, spec, as_of, sampled.rates, is_by_key)
    accounts_index = SparkAccountIndex(needed, chosen.labelling.verdicts, header)
    if needed.linked:
        accounts_index.link(
            links, [SchemaSource(sampled.accounts), *map(BatchSource, sampled.queues.values())]
        )
    for source in chosen.labelling.verdicts:
        accounts_index.supply(source)
    return SchemaSource(accounts_index.frame()), replace(chosen, needed=needed)


def _accounts(header: SchemaSource, chosen: TrainingColumns) -> tuple[Any, Any, Census]:
    """The labelled rows, the last of them for each id, and the census of those."""
    labelling, absent = chosen.labelling, chosen.labelling.absent_from(header)
    blank = functions.lit(None).cast("string")
    columns = (
        blank if name in absent else header.column(header.require([name])[0])
        for name in chosen.wanted
    )
    frame = numbered(header.frame).select(*columns).toDF(*chosen.wanted)

    def counted(rows: Any) -> tuple[Any, Any, Census]:
        last = rows if labelling.id is None else latest(rows, chosen.wanted.index(labelling.id))
        return rows, last, fold(last, partial(take_census, labelling.label))

    if labelling.known is None:
        found = counted(frame)
        if not are_blank(pl.Series([*found[2].labels], dtype=pl.String)).any():
            return found
    frame, findings = labelled(frame, labelling)
    labelling.findings = replace(findings, blanks=findings.blanks * (labelling.label not in absent))
    labelling.check_some_match()
    return counted(frame)


def _queues(chosen: TrainingColumns) -> tuple[dict[Source, pl.DataFrame], int]:
    """The verdicts on accounts that the frame lacks, and how many gave way to later ones."""
    labelling, tables = chosen.labelling, dict[Source, pl.DataFrame]()
    for source in labelling.verdicts:
        batches = labelling.batches(source, {}, chosen.wanted)
        if parts := [no_rejects().sift(batch).cells for batch in batches if len(batch)]:
            tables[source] = pl.concat(parts)
    if not (tables and labelling.id):
        return tables, 0
    ids = Ids.joined([Ids.of(rows[labelling.id]) for rows in tables.values()])
    is_last = ids.are_last()
    masks = np.split(is_last, np.cumsum([len(rows) for rows in tables.values()]))
    kept = {one: tables[one].filter(mask) for one, mask in zip(tables, masks, strict=False)}
    return {one: rows for one, rows in kept.items() if len(rows)}, int(np.sum(~is_last))


def _count(counter: Counter | TokenCounter, rows: Source, rejects: Rejects) -> Any:
    return merged(map(counter.of, counter.reader.read([rows], rejects)))
