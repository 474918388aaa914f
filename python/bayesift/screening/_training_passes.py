"""Training on files and frames: in memory if they are small, and otherwise in three passes."""

import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import reduce

from bayesift._row_sample import Census, Drawn, sample_size
from bayesift.screening._model import Model
from bayesift.screening._reading import Reading
from bayesift.screening._rejects import Rejects
from bayesift.screening._repeats import RepeatedIds
from bayesift.screening._sources import Batch, Source
from bayesift.screening._spec import Spec
from bayesift.screening._training import Counted, Training
from bayesift.screening._training_columns import TrainingColumns
from bayesift.screening._training_data import prepare, read_cells
from bayesift.screening._training_sample import draw_rows, plan_draw, take_census


def learn(
    sources: Sequence[Source], spec: Spec, as_of: date | None, reading: Reading, rejects: Rejects
) -> Model:
    chosen = TrainingColumns.choose(sources[0], spec)
    size = sample_size(len(chosen.wanted))
    if (whole := _if_few(chosen.batches(sources), size)) is not None:
        data = prepare(whole, chosen, spec, as_of, reading, rejects)
        return Training(data, spec).model(data.superseded)

    ids = RepeatedIds()
    census = reduce(Census.merge, _censuses(chosen.batches(sources), spec, ids))
    ids.finish()
    with sources[0].blamed():
        draw = plan_draw(census, size, spec)

    def accounts() -> Iterator[Batch]:
        return ids.latest(chosen.batches(sources), spec.id or "")

    drawn = (draw_rows(draw, spec.label, batch.table, batch.source) for batch in accounts())
    tables = reduce(Drawn.merge, drawn).tables()
    sample = [source.numbered(table, range(len(table))) for source, table in tables.items()]
    # The last pass finds the sample's bad rows again, and can say where they are.
    data = prepare(sample, chosen, spec, as_of, reading, Rejects(io.BytesIO()))
    training = Training(data, spec)
    counter = training.counter()
    checked = read_cells(
        accounts(), data.preparation, data.verdicts, reading, rejects, chosen.roles
    )
    counted = (counter.of(one.inputs, one.is_fake) for one in checked if len(one.is_fake))
    return training.model(ids.superseded, reduce(Counted.merge, counted))


def _if_few(batches: Iterable[Batch], most: int) -> list[Batch] | None:
    kept = []
    for batch in batches:
        if (most := most - len(batch.table)) < 0:
            return None
        kept.append(batch)
    return kept


def _censuses(batches: Iterable[Batch], spec: Spec, ids: RepeatedIds) -> Iterator[Census]:
    for batch in batches:
        if spec.id is not None:
            ids.add(batch.table[spec.id])
        with batch.source.blamed():
            census = take_census(spec.label, batch.table)
        yield census
