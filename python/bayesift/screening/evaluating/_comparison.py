"""Comparing two screeners on the same accounts."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesift._base._errors import BayesiftWarning, warn
from bayesift._base._types import Floats, Indices, Mask
from bayesift._tables._batches import Batch
from bayesift._tables._cells import as_text
from bayesift._tables._reading import ReadOptions
from bayesift._tables._rejects import Rejects, unheard
from bayesift._tables._sources import Source
from bayesift.screening._odds import log_losses, probability
from bayesift.screening._results import Change, Comparison
from bayesift.screening.evaluating._labelled import Labelled, LabelledRun
from bayesift.screening.scoring._rate import Z_95
from bayesift.screening.scoring._run import Run, check_not_empty
from bayesift.screening.trained._model import Model
from bayesift.screening.trained._preparation import AsOf
from bayesift.screening.trained._reasons import reason_columns

EXAMPLES, REASONS = 5, 3


def compare(
    models: tuple[Model, Model],
    tables: Sequence[Sequence[Source]],
    labels: Any,
    as_of: AsOf,
    rejects: Rejects,
    reading: ReadOptions,
) -> Comparison:
    """Of the rows that both can score. Each has its own sources of the same data. It holds
    the scores in memory."""
    runs = [Run(model, sources, [], as_of) for model, sources in zip(models, tables, strict=True)]
    first, old = _scores(runs[0], rejects, None)
    numbers, new = _scores(runs[1], rejects, first)
    check_not_empty(len(numbers))
    old = old[np.searchsorted(first, numbers)]
    was, now = old > models[0].policy.cut, new > models[1].policy.cut
    moved = np.abs(probability(new) - probability(old))
    shown = [
        rows[np.argsort(-moved[rows], kind="stable")[:EXAMPLES]]
        for rows in (np.flatnonzero(now & ~was), np.flatnonzero(was & ~now))
    ]
    wanted = numbers[np.concatenate(shown)]
    words = [_words(*pair, as_of, wanted) for pair in zip(models, tables, strict=True)]

    def change(row: int) -> Change:
        (old_id, old_reasons), (id, reasons) = (one[numbers[row]] for one in words)
        chances = float(probability(old[row])), float(probability(new[row]))
        return Change(id or old_id, int(numbers[row]), *chances, old_reasons, reasons)

    is_fake, rows = _labels(models, tables, labels, as_of, reading, numbers)
    changes: list[Any] = [None] * 4
    if min(is_fake.sum(), (~is_fake).sum()) >= 2:
        pair = old[rows], new[rows], is_fake
        changes = [*_log_loss_change(*pair), *_roc_auc_change(*pair)]
    counts = (int(np.count_nonzero(mask)) for mask in (was, now, now & ~was, was & ~now))
    examples = (tuple(map(change, rows)) for rows in shown)
    found: list[Any] = [len(numbers), *counts, *examples, len(is_fake), *changes]
    return Comparison(*found)


def _scores(run: Run, rejects: Rejects, among: Indices | None) -> tuple[Indices, Floats]:
    def check(batch: Batch, numbers: Indices) -> Batch:
        if among is None or batch.flaws.is_empty() or not len(numbers):
            return batch
        near = among[slice(*np.searchsorted(among, [numbers[0], numbers[-1] + 1]))]
        return batch.where(np.isin(numbers, near))

    parts = [(one.numbers, one.log_odds) for one in run.scored(rejects, check=check)]
    numbers, log_odds = (np.concatenate(part) for part in zip(*parts, strict=True))
    is_kept = slice(None) if among is None else np.isin(numbers, among)
    return numbers[is_kept], log_odds[is_kept]


def _words(
    model: Model, sources: Sequence[Source], as_of: AsOf, wanted: Indices
) -> dict[int, tuple[str | None, tuple[str, ...]]]:
    """The id and the reasons of the accounts with these numbers."""
    ids, found = [*filter(None, [model.id])], {}
    with warnings.catch_warnings(action="ignore", category=BayesiftWarning):
        batches = Run(model, sources, ids, as_of, ids).scored(
            Rejects(), reason_columns(REASONS), lambda batch, at: batch.where(np.isin(at, wanted))
        )
        for scored in batches if len(wanted) else ():
            for row, number in enumerate(scored.numbers.tolist()):
                id = as_text(scored.batch.cells[ids[0]])[row] if ids else None
                found[number] = id, tuple(filter(None, (one[row] for one in scored.reasons)))
    return found


def _labels(
    models: tuple[Model, Model],
    tables: Sequence[Sequence[Source]],
    labels: Any,
    as_of: AsOf,
    reading: ReadOptions,
    numbers: Indices,
) -> tuple[Mask, Indices]:
    """Whether each labelled account is fake, and its position among `numbers`."""
    found, said = [], dict[str, None]()
    for model, sources in zip(models, tables, strict=True):
        if labels is not None or not any(one.lacks([model.label.column]) for one in sources):
            with warnings.catch_warnings(record=True, action="always") as heard, unheard() as bad:
                run = LabelledRun(model, sources, labels, as_of, reading)
                found.append(Labelled.collect(run, bad))
            said |= dict.fromkeys(str(one.message) for one in heard)
    for message in said:
        warn(message)
    if not found:
        return np.zeros(0, bool), np.zeros(0, np.intp)
    _, rows, own = np.intersect1d(numbers, found[-1].numbers, True, True)
    return found[-1].is_fake[own], rows


def _log_loss_change(old: Floats, new: Floats, is_fake: Mask) -> tuple[float, tuple[float, float]]:
    changes = log_losses(new, is_fake) - log_losses(old, is_fake)
    return _with_interval(changes.mean(), changes.var(ddof=1) / len(changes))


def _roc_auc_change(old: Floats, new: Floats, is_fake: Mask) -> tuple[float, tuple[float, float]]:
    """By DeLong's method: an AUC is the mean share of the other class that an account outranks."""
    changes = [
        _outranked(new[own], new[~own]) - _outranked(old[own], old[~own])
        for own in (is_fake, ~is_fake)
    ]
    return _with_interval(changes[0].mean(), sum(one.var(ddof=1) / len(one) for one in changes))


def _outranked(scores: Floats, others: Floats) -> Floats:
    """A tie is half."""
    others = np.sort(others)
    ranks = np.searchsorted(others, scores, "left") + np.searchsorted(others, scores, "right")
    return ranks / (2 * len(others))


def _with_interval(mean: Any, variance: Any) -> tuple[float, tuple[float, float]]:
    margin = Z_95 * math.sqrt(variance)
    return float(mean), (float(mean - margin), float(mean + margin))
