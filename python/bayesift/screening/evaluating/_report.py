"""The evaluation report: one HTML page that needs no other file, script or network."""

from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
import numpy as np
from sklearn.metrics import precision_recall_curve, roc_curve

from bayesift._base._files import replacing
from bayesift._base._types import FilePath, Floats, Mask
from bayesift._base._wording import percent, printable
from bayesift.screening._odds import logit, probability
from bayesift.screening._results import Evaluation
from bayesift.screening.evaluating._labelled import Labelled, LabelledRun
from bayesift.screening.evaluating._mean_terms import MeanTerms
from bayesift.screening.neighbours._farms import Farms, spelt_time
from bayesift.screening.scoring._rate import Z_95

THRESHOLDS = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99)
# A curve keeps a point in each square of a grid this fine.
CURVE_GRID = 300
CALIBRATION_BINS = 10
TIME_CELLS = 120


class _Flags(NamedTuple):
    threshold: float
    is_chosen: bool
    caught: int
    false_alarms: int
    precision: float | None
    # With the classes weighted to the model's base rate.
    precision_at_base_rate: float | None


class _Point(NamedTuple):
    """Accounts with similar probabilities, and a 95% interval for the share that are fake."""

    predicted: float
    observed: float
    low: float
    high: float
    accounts: int


def write_report(
    path: FilePath,
    run: LabelledRun,
    labelled: Labelled,
    figures: Evaluation,
    rejected: int,
    farms: Farms,
) -> None:
    model, names = run.model, [source.name for source in run.sources]
    log_odds, is_fake, base_rate = labelled.log_odds, labelled.is_fake, model.policy.base_rate
    # What a change from these accounts' mix to the base rate adds to the log-odds.
    shift = 0.0 if base_rate is None else logit(base_rate) - logit(float(is_fake.mean()))
    cut = model.policy.cut
    cuts = sorted({cut, *(logit(one) for one in THRESHOLDS if abs(logit(one) - cut) > 1e-9)})
    flags = [_flags(log_odds, is_fake, other, other == cut, shift) for other in cuts]
    precisions, recalls, _ = precision_recall_curve(is_fake, log_odds)
    features = MeanTerms(run, labelled.numbers, farms).by_feature()

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(percent=percent, printable=printable, count="{:,}".format)
    template = files(__package__).joinpath("_report.html").read_text(encoding="utf-8")
    page = environment.from_string(template).render(
        names=names,
        figures=figures,
        caveat=labelled.caveat,
        rejected=rejected,
        base_rate=base_rate,
        trained=model.fingerprint,
        periods=model.figures_by_period(),
        baseline=float(model.scorer.baseline[-1]),
        has_pairs=bool(model.scorer.interactions),
        flags=flags,
        chosen=flags[cuts.index(cut)],
        roc=_thinned(*roc_curve(is_fake, log_odds)[:2]),
        # Precision holds back to the previous recall, as in the sum for average precision.
        precision_recall=_thinned(recalls.repeat(2)[1:-1], precisions.repeat(2)[:-2]),
        calibration=_calibration(probability(log_odds - shift), is_fake),
        **_timeline(farms),
        features=features,
        widest=max(abs(band.contribution) for one in features for band in one.bands) or 1.0,
    )
    with replacing(path) as file:
        file.write(page.encode())


def _timeline(farms: Farms) -> dict[str, Any]:
    """Each group's accounts and flagged accounts in equal cells of time, as shares of the most."""
    if not (worst := farms.worst()):
        return {"farms": []}
    (first, last), rows = farms.span, []
    for group, times, is_flagged in worst:
        cells = ((times - first) / (last - first + 1) * TIME_CELLS).astype(np.intp)
        accounts, flagged = np.bincount(cells), np.bincount(cells, is_flagged)
        bars = np.column_stack([accounts, flagged]) / accounts.max()
        rows.append((group, [(at, *bars[at]) for at in np.flatnonzero(accounts)]))
    return {"farms": rows, "span": (spelt_time(first), spelt_time(last)), "cells": TIME_CELLS}


def _flags(log_odds: Floats, is_fake: Mask, cut: float, is_chosen: bool, shift: float) -> _Flags:
    false_alarms, caught = np.bincount(is_fake[log_odds > cut], minlength=2).tolist()
    precision, at_base_rate = (
        fakes / (fakes + false_alarms) if caught + false_alarms else None
        for fakes in (caught, caught * np.exp(shift))
    )
    return _Flags(probability(cut), is_chosen, caught, false_alarms, precision, at_base_rate)


def _thinned(x: Floats, y: Floats) -> list[list[float]]:
    points = np.column_stack([x, y])
    is_new = np.diff(np.round(points * CURVE_GRID), axis=0, prepend=-1).any(axis=1)
    return list(points[is_new].tolist())


def _calibration(probabilities: Floats, is_fake: Mask) -> list[_Point]:
    bins = np.minimum(probabilities * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    counts = np.bincount(bins)
    accounts = counts[counts > 0]
    predicted, observed = (
        np.bincount(bins, values)[counts > 0] / accounts for values in (probabilities, is_fake)
    )
    # Wilson's interval.
    pull = Z_95**2 / accounts
    centre = (observed + pull / 2) / (1 + pull)
    margin = np.sqrt(pull * observed * (1 - observed) + pull**2 / 4) / (1 + pull)
    return list(map(_Point, predicted, observed, centre - margin, centre + margin, accounts))
