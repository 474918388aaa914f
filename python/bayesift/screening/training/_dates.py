"""Warnings about dates that would make the held-out figures mislead."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
from sklearn.metrics import average_precision_score

from bayesift._base._errors import quoted, warn
from bayesift._base._types import Floats, Mask
from bayesift._base._wording import counted
from bayesift.screening._odds import log_losses
from bayesift.screening.features import Age
from bayesift.screening.trained._preparation import Preparation
from bayesift.screening.training._accounts import Accounts
from bayesift.screening.training._copies import first_copies
from bayesift.screening.training._folds import Fold, as_numbers
from bayesift.screening.training._learner import Learner

# The newest account is long before the as-of date if it is older than so many days, and than twice
# the days over which so many of the newest arrived.
STALE_DAYS, NEWEST = 14, 10
# Forward figures are tried on this share of the latest accounts, of at most so many in all.
LATEST_SHARE, MOST_ROWS = 0.25, 40_000
FEWEST_OF_A_CLASS = 15
# They are much worse if average precision falls by this, and log-loss rises beyond doubt.
MUCH_WORSE, DOUBT = 0.1, 3.0

_BIRTH = re.compile(r"(?i)birth|born|(\b|_)dob(\b|_)")


def warn_of_ages(preparation: Preparation, accounts: Accounts) -> None:
    features, ages = preparation.features.values(), list[pl.Series]()
    dates = {name for one in features if one.needs_as_of for name in one.inputs}
    for name, kind in preparation.inputs.items():
        if name in dates and kind.type == "time" and not _BIRTH.search(name):
            age = Age.of(name, {name: kind.type})
            if age.name in accounts.features.schema:
                ages.append(accounts.features[age.name].alias(name))
            elif preparation.as_of_column is None:
                ages.append(age.compute(accounts.inputs, preparation.as_of).alias(name))
    if not (ages := [one.drop_nulls() for one in ages if one.count()]):
        return
    day = quoted(column) if (column := preparation.as_of_column) else str(preparation.as_of)
    if all((one < 0).all() for one in ages):
        warn(f"every date in {quoted(ages[0].name)} is after {day}, so every age is negative")
        return
    # A date that may lie ahead, such as the end of a trial, says nothing of when accounts arrived.
    ages = [one for one in ages if (one >= 0).all()] or ages
    newest = min((one.bottom_k(NEWEST).sort() for one in ages), key=lambda one: one[0])
    if newest[0] > max(STALE_DAYS, 2 * (newest[-1] - newest[0])):
        warn(
            f"the newest date in {quoted(newest.name)} is {counted(int(newest[0]), 'day')} before "
            f"the as-of date ({day}). If these accounts were exported back then, they look older "
            "than they were, and new fakes will pass; give the date of the export as --as-of, or "
            "each row's as --as-of-column (as_of= and as_of_column= in Python)"
        )


def warn_of_change(learner: Learner, preparation: Preparation, accounts: Accounts) -> None:
    """Half of the latest accounts are scored twice: with the other half known, and without."""
    accounts = accounts[np.arange(0, len(accounts), len(accounts) // MOST_ROWS + 1)]
    is_fake, rows = accounts.is_fake, np.arange(len(accounts))
    for column in accounts.times:
        times = as_numbers(column)
        if not len(of_fakes := times[is_fake & ~np.isnan(times)]):
            continue
        start = np.quantile(of_fakes, 1 - LATEST_SHARE, method="higher")
        # Every later account has an age that no earlier one has, which is no change in the fakes.
        aged = [one.name for one in preparation.features.values() if column.name in one.inputs]
        if len(aged) == accounts.features.width:
            continue
        rest = replace(accounts, features=accounts.features_without(aged))
        is_later, is_tried = times >= start, first_copies(rest.features, is_fake) % 2 == 0
        tried, earlier = rows[is_later & is_tried & accounts.is_random], rows[times < start]
        if min(np.bincount(is_fake[one], minlength=2).min() for one in (tried, earlier)) < (
            FEWEST_OF_A_CLASS
        ):
            continue
        forward, shuffled = (
            learner.held_out(rest, [Fold(kept, tried)])[tried]
            for kept in (earlier, np.union1d(earlier, rows[is_later & ~is_tried]))
        )
        worse, better = (
            average_precision_score(is_fake[tried], one) for one in (forward, shuffled)
        )
        if better - worse >= MUCH_WORSE and _is_surely_worse(forward, shuffled, is_fake[tried]):
            warn(
                f"the fakes change over {quoted(column.name)}: on the latest accounts, average "
                f"precision is {worse:.2f} from earlier ones alone, against {better:.2f} from "
                "shuffled folds. So these figures flatter the model; give --time "
                f"{column.name} (time= in Python)"
            )
            return


def _is_surely_worse(scores: Floats, others: Floats, is_fake: Mask) -> bool:
    rises = log_losses(scores, is_fake) - log_losses(others, is_fake)
    return bool(rises.mean() > DOUBT * rises.std() / np.sqrt(len(rises)))
