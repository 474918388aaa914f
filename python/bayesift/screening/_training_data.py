"""Checked accounts, read and prepared for training."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bayesift._errors import InputError, quoted
from bayesift._table import check_distinct
from bayesift.screening._cells import BadCell
from bayesift.screening._inference import (
    LOOKS_LIKE_ID,
    infer_reader,
    is_plain,
    why_constant,
    why_unusable,
)
from bayesift.screening._planning import (
    Plan,
    columns_needed,
    plan_every_column,
    plan_stated_features,
)
from bayesift.screening._preparation import AGE_SUFFIX, Preparation, placing_errors
from bayesift.screening._repeats import first_rows, warn_of_repeats
from bayesift.screening._sources import Source, fold
from bayesift.screening._spec import Spec
from bayesift.screening._verdicts import Verdicts


@dataclass(frozen=True)
class TrainingData:
    preparation: Preparation
    verdicts: Verdicts
    left_out: dict[str, str]
    inputs: pl.DataFrame
    features: pl.DataFrame
    is_fake: NDArray[np.bool_]
    # For each row, the index of the first row of the same account.
    first_rows: NDArray[np.int64]


def prepare(sources: Sequence[Source], spec: Spec, as_of: date | None) -> TrainingData:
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

    tables = _read_tables(sources, roles, names)
    columns = {name: _joined(tables, name) for name in names}
    with first.blamed():
        verdicts = Verdicts.learn(_joined(tables, spec.label), spec.positive)
    if spec.features is None:
        plan = plan_every_column(columns, as_of)
        if "" in header:
            plan.left_out[f"column {header.index('') + 1}"] = "it has no name"
    else:
        plan = plan_stated_features(spec.features, needed, columns, as_of)

    labels, parts = [], []
    for source, table in zip(sources, tables, strict=True):
        with placing_errors(source):
            labels.append(verdicts.read(table))
            parts.append(_read_inputs(plan.preparation(as_of), table))
    inputs = pl.concat(parts)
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
        np.concatenate(labels),
        np.arange(len(inputs))
        if spec.id is None
        else first_rows([table[spec.id] for table in tables]),
    )


def _read_tables(
    sources: Sequence[Source], roles: Sequence[str], names: Sequence[str]
) -> list[pl.DataFrame]:
    wanted = [*roles, *names]
    first = pl.concat(sources[0].batches(wanted))
    if len(sources) == 1:
        return [first]
    flags = [
        name for name in names if is_plain(first[name]) and infer_reader(first[name]) == "flag"
    ]
    for source in sources[1:]:
        source.allow_absent(flags)
    return [first, *(pl.concat(source.batches(wanted)) for source in sources[1:])]


def _read_inputs(preparation: Preparation, table: pl.DataFrame) -> pl.DataFrame:
    try:
        return preparation.read(table)
    except BadCell as error:
        if preparation.inputs[error.column] == "number":
            error.args = (f'{error}; if these are names, say kind = "categorical" in a spec',)
        raise


def _check_names(names: Sequence[str]) -> None:
    for name in names:
        if name.startswith("^") and name.endswith("$"):
            raise InputError(f"polars takes the name {quoted(name)} for a pattern; rename it")


def _joined(tables: Sequence[pl.DataFrame], name: str) -> pl.Series:
    parts = [table[name] for table in tables]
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
