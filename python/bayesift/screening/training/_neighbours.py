"""Which features of groups and links to try."""

import warnings
from datetime import date

import numpy as np
import polars as pl
from scipy.special import chdtri, xlogy

from bayesift._base._errors import BayesiftWarning, InputError, quoted, warn
from bayesift._base._types import Floats, Mask
from bayesift._columns._kinds import CategoryKind, Kind
from bayesift._columns._layout import Categories, Discrete, bins_up_to, encoder_of
from bayesift._columns._storage import borrow_column
from bayesift._core import FIRST_VALUE
from bayesift._tables._batches import Batch
from bayesift.screening.features import (
    SECONDS,
    Clock,
    Column,
    Degree,
    FakeShare,
    GroupCount,
    NeighbourMean,
    Ranking,
    Supplied,
)
from bayesift.screening.neighbours._needed import LabelMask, NeighbourColumns
from bayesift.screening.trained._profile import quantile_edges
from bayesift.screening.training._columns import TrainingColumns
from bayesift.screening.training._data import label_column, latest_day, time_kind
from bayesift.screening.training._keys import keys_of
from bayesift.screening.training._planning import Planner
from bayesift.screening.training._raw_columns import RawColumns
from bayesift.screening.training._spec import Spec
from bayesift.screening.training._usability import unix_unit

# So many of the accounts' own columns are averaged over their neighbours.
MOST_COLUMNS = 8
QUANTILES, BLOCKS_OF_TIME = 32, 8
# A feature is tried if chance would go with the label as well this seldom.
BY_CHANCE = 0.001


def plan_neighbours(
    batches: list[Batch],
    chosen: TrainingColumns,
    spec: Spec,
    as_of: date | None,
    rates: Floats | None,
    is_by_key: bool | None,
) -> NeighbourColumns:
    """From labelled rows as typed, drawn at the `rates`. `is_by_key` is None without links."""
    survey = RawColumns([batch.well_formed() for batch in batches if len(batch)] or batches)
    with chosen.labelling.blamed(batches[0].source):
        label = label_column(survey, spec, chosen)
    with batches[0].source.blamed():
        kinds: dict[str, Kind] = {spec.time: time_kind(survey, spec.time)} if spec.time else {}
    values = survey.read(kinds := kinds | dict.fromkeys(spec.groups, CategoryKind()))[0]
    clock = _clock(values[spec.time], bool(spec.groups)) if spec.time else None
    features: list[Supplied] = [
        GroupCount.of(key, clock, window)
        for name in spec.groups
        for key in keys_of(values[name])
        for window in SECONDS
        if clock
    ]
    label_mask = LabelMask()
    if is_by_key is not None:
        marks = label.marks(survey.table[spec.label])
        has_label, is_fake = marks.is_not_null().to_numpy(), marks.fill_null(False).to_numpy()
        with warnings.catch_warnings(action="ignore", category=BayesiftWarning):
            planner = Planner(chosen, spec, as_of or latest_day(survey, spec))
            plan = planner.plan(survey, has_label).preparation
        own = {
            one.name: plan.inputs[one.name]
            for one in plan.features.values()
            if type(one) is Column and one.name not in spec.groups
        }
        columns = survey.read(own)[0].get_columns()
        for column in sorted(columns, key=lambda one: -_association(one, is_fake))[:MOST_COLUMNS]:
            kinds[column.name], ranking = own[column.name], _ranking(column, is_fake)
            features += [NeighbourMean.of(is_by_key, ranking, hops) for hops in (1, 2)]
        totals = np.bincount(is_fake[has_label], minlength=2) / (1 if rates is None else rates)
        features += [Degree.of(is_by_key, hops) for hops in (0, 1, 2)]
        features.append(
            FakeShare.of(is_by_key, float(totals[1] / totals.sum()), spec.banned is not None)
        )
        if clock and len(times := clock.microseconds(values).drop_nulls()):
            starts = np.quantile(times, np.arange(1, BLOCKS_OF_TIME) / BLOCKS_OF_TIME)
            label_mask = LabelMask(clock, np.unique(starts))
    for name in {name for one in features for name in one.supplied} & set(chosen.wanted):
        raise InputError(
            f"training makes a column {quoted(name)} of its own; rename or ignore yours"
        )
    return NeighbourColumns(features, kinds, spec.id, label, label_mask)


def goes_with_label(values: pl.Series, is_fake: Mask) -> bool:
    """Among the rows that have a value: a blank key says nothing of groups."""
    is_known = values.is_not_null().to_numpy()
    return _association(values.drop_nulls(), is_fake[is_known], 8) > 1


def _clock(times: pl.Series, has_groups: bool) -> Clock:
    if times.dtype.is_temporal():
        if has_groups and (times.dt.truncate("1d") == times).all():
            warn(
                f"{quoted(times.name)} has days but no times of day, so the accounts of one day "
                "cannot count each other as earlier; export the time of arrival too"
            )
        return Clock(times.name)
    if (per_second := unix_unit(times.drop_nulls())) is None and has_groups:
        raise InputError(
            f"groups are counted in windows of time, so {quoted(times.name)} must hold dates and "
            "times, or Unix timestamps",
            column=times.name,
        )
    return Clock(times.name, 1e6 / (per_second or 1))


def _layout(values: pl.Series, quantiles: int) -> Discrete:
    if values.dtype == pl.String:
        return Categories(values.drop_nulls().unique().sort().to_list())
    numbers = values.filter(values.is_finite()).to_numpy()
    return bins_up_to(sorted(quantile_edges(numbers, quantiles)))


def _counts(values: pl.Series, is_fake: Mask, layout: Discrete) -> Floats:
    encoder = encoder_of(layout)
    states = encoder.encode(borrow_column(values, values.name), 0)
    return (
        np.bincount(2 * states + is_fake, minlength=2 * encoder.states).reshape(-1, 2).astype(float)
    )


def _association(values: pl.Series, is_fake: Mask, quantiles: int = QUANTILES) -> float:
    """The G statistic of its states against the label, over the most that chance gives."""
    counts = _counts(values, is_fake, _layout(values, quantiles))
    if len(counts := counts[counts.any(axis=1)]) < 2 or not counts.any(axis=0).all():
        return 0.0
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return float(2 * xlogy(counts, counts / expected).sum() / chdtri(len(counts) - 1, BY_CHANCE))


def _ranking(values: pl.Series, is_fake: Mask) -> Ranking:
    """A blank or unseen value is in the middle."""
    counts = _counts(values, is_fake, layout := _layout(values, QUANTILES))[FIRST_VALUE:]
    sizes, order = counts.sum(axis=1), np.arange(len(counts))
    if isinstance(layout, Categories):
        order = np.argsort((counts[:, 1] + 8 * is_fake.mean()) / (sizes + 8), kind="stable")
    percentiles = np.empty(len(order))
    percentiles[order] = 100 * (sizes[order].cumsum() - sizes[order] / 2) / max(sizes.sum(), 1)
    return Ranking(values.name, layout, (*[50.0] * FIRST_VALUE, *percentiles.round(2).tolist()))
