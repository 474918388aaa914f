"""Checked accounts, read and prepared for training."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np
import polars as pl

from bayesift._errors import InputError, quoted
from bayesift._table import check_distinct
from bayesift._types import Mask
from bayesift.screening._cells import BadCell
from bayesift.screening._inference import (
    LOOKS_LIKE_ID,
    infer_reader,
    is_plain,
    why_constant,
    why_unusable,
)
from bayesift.screening._notation import Notation
from bayesift.screening._planning import (
    Plan,
    columns_needed,
    plan_every_column,
    plan_stated_features,
)
from bayesift.screening._preparation import AGE_SUFFIX, Preparation
from bayesift.screening._reading import Reading
from bayesift.screening._rejects import Rejects
from bayesift.screening._repeats import last_rows, warn_of_repeats
from bayesift.screening._sources import Batch, Source, fold
from bayesift.screening._spec import Spec
from bayesift.screening._verdicts import Verdicts


@dataclass(frozen=True)
class TrainingData:
    """A row for each account."""

    preparation: Preparation
    verdicts: Verdicts
    left_out: dict[str, str]
    inputs: pl.DataFrame
    features: pl.DataFrame
    is_fake: Mask
    # Rows that gave way to a later one with the same id.
    superseded: int


def prepare(
    sources: Sequence[Source], spec: Spec, as_of: date | None, reading: Reading, rejects: Rejects
) -> TrainingData:
    """The first source decides which columns there are."""
    first = sources[0]
    header = first.columns()
    roles = [spec.label] if spec.id is None else [spec.label, spec.id]
    taken = first.require(roles)
    if len(set(taken)) < len(roles):
        raise InputError(f"the label {quoted(spec.label)} cannot also be the id")
    if spec.features is None:
        names = [name for position, name in enumerate(header) if name and position not in taken]
        with first.blamed():
            check_distinct(names)
    else:
        with first.blamed():
            needed = columns_needed(spec.features, header)
        names = list(dict.fromkeys(needed.values()))
        if fold(spec.label) in map(fold, names):
            raise InputError(f"the label {quoted(spec.label)} cannot also be used in a feature")

    _check_names([spec.label, *names, *(spec.features or ())])

    batches = _read_batches(sources, roles, names, rejects)
    # A bad row can sway what its columns are taken for, so they are judged again without it.
    rejected = -1
    while rejected < rejects.count:
        rejected = rejects.count
        rejects.check_some_remain(sum(len(batch.table) for batch in batches))
        columns = {name: _joined(batches, name) for name in names}
        with first.blamed():
            verdicts = Verdicts.learn(_joined(batches, spec.label), spec.positive)
        if spec.features is None:
            plan = plan_every_column(columns, as_of)
            if "" in header:
                plan.left_out[f"column {header.index('') + 1}"] = "it has no name"
        else:
            plan = plan_stated_features(spec.features, needed, columns, as_of)
        batches, inputs, is_fake = _read_cells(
            batches, plan.preparation(as_of), verdicts, reading, rejects
        )

    rows = len(is_fake)
    if spec.id is not None:
        latest = last_rows([batch.table[spec.id] for batch in batches])
        if len(latest) < rows and plan.inputs:
            inputs, is_fake = inputs[latest], is_fake[latest]
    features = plan.preparation(as_of).derive(inputs, as_of)
    _leave_out_unusable(plan, features, is_stated=spec.features is not None)
    if spec.id is None:
        warn_of_repeats(
            inputs, [name for name, why in plan.left_out.items() if why == LOOKS_LIKE_ID]
        )
    return TrainingData(
        plan.preparation(as_of),
        verdicts,
        plan.left_out,
        inputs[list(plan.inputs)],
        features[list(plan.features)],
        is_fake,
        superseded=rows - len(is_fake),
    )


def _read_batches(
    sources: Sequence[Source], roles: Sequence[str], names: Sequence[str], rejects: Rejects
) -> list[Batch]:
    def read(source: Source) -> list[Batch]:
        return [rejects.sift(batch, len)[0] for batch in source.batches([*roles, *names])]

    batches = read(sources[0])
    if len(sources) > 1:
        columns = (_joined(batches, name) for name in names)
        flags = [one.name for one in columns if is_plain(one) and infer_reader(one) == "flag"]
        for source in sources[1:]:
            source.allow_absent(flags)
            batches += read(source)
    return batches


def _read_cells(
    batches: Sequence[Batch],
    preparation: Preparation,
    verdicts: Verdicts,
    reading: Reading,
    rejects: Rejects,
) -> tuple[list[Batch], pl.DataFrame, Mask]:
    """The batches without their bad rows, and the inputs and labels of the rest."""

    def read(notation: Notation, table: pl.DataFrame) -> tuple[pl.DataFrame, Mask]:
        labels = verdicts.read(table)
        try:
            return preparation.read(notation.standardise(table)), labels
        except BadCell as error:
            if preparation.inputs[error.column] != "number":
                raise
            complaint = error.complaint
            hint = '; if these are names, say kind = "categorical" in a spec'
            error.complaint = lambda value: complaint(value) + hint
            raise

    notations: dict[Source, Notation] = {}
    sifted = []
    for batch in batches:
        if batch.source not in notations:
            notations[batch.source] = Notation.settle(batch, preparation.inputs, reading)
        sifted.append(rejects.sift(batch, partial(read, notations[batch.source])))
    kept, cells = zip(*sifted, strict=True)
    inputs, labels = zip(*cells, strict=True)
    return list(kept), pl.concat(inputs), np.concatenate(labels)


def _check_names(names: Sequence[str]) -> None:
    for name in names:
        if name.startswith("^") and name.endswith("$"):
            raise InputError(f"polars takes the name {quoted(name)} for a pattern; rename it")


def _joined(batches: Sequence[Batch], name: str) -> pl.Series:
    parts = [batch.table[name] for batch in batches]
    if len({part.dtype for part in parts}) > 1:
        if odd := [part for part in parts if not is_plain(part)]:
            return odd[0]
        parts = [part.cast(pl.String) for part in parts]
    return pl.concat(parts)


def _leave_out_unusable(plan: Plan, features: pl.DataFrame, *, is_stated: bool) -> None:
    for values in features:
        name = values.name
        is_age = name not in plan.inputs
        reason = why_constant(values) or (None if is_stated or is_age else why_unusable(values))
        if reason:
            del plan.features[name]
            if not is_stated:
                name = name.removesuffix(AGE_SUFFIX) if is_age else name
                del plan.inputs[name]
            plan.left_out[name] = reason
    plan.uses_ages &= "date" in plan.inputs.values()
    if not plan.features:
        reasons = "".join(f"; {quoted(name)}: {why}" for name, why in plan.left_out.items())
        raise InputError(f"no column can be learned from{reasons}")
