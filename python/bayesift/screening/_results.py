"""What a screener reports. Each result reads as attributes or as a mapping."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from bayesift._types import Floats, Mask


class Result(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))


@dataclass(frozen=True, eq=False)
class Score(Result):
    """One account's score."""

    probability: float
    log_odds: float
    flagged: bool


@dataclass(frozen=True, eq=False)
class Term(Result):
    """One feature's part in a score. `fakes` and `reals` count training accounts in `condition`."""

    feature: str
    value: float | str | None
    condition: str
    contribution: float
    fakes: int
    reals: int


@dataclass(frozen=True, eq=False)
class Breakdown(Score):
    """One account's score as `baseline` plus `contributions`. `terms` has the strongest first."""

    baseline: float
    contributions: dict[str, float]
    terms: tuple[Term, ...]


@dataclass(frozen=True, eq=False)
class Decision(Result):
    """Accounts are flagged above `threshold`, a probability where `base_rate` of them are fake.

    `precision` and `recall` are those of the held-out scores, weighted to that rate.
    """

    base_rate: float
    threshold: float
    precision: float | None
    recall: float


@dataclass(frozen=True, eq=False)
class Drift(Result):
    """A feature against training. `psi` is the population stability index."""

    level: Literal["none", "moderate", "severe"]
    psi: float
    largest_change: str
    blank_share: float
    expected_blank_share: float
    unseen_share: float


@dataclass(frozen=True, eq=False)
class Summary(Result):
    """A scoring run. `rows` were scored, and `rejected` more were set aside."""

    rows: int
    flagged: int
    rejected: int
    estimated_rate: float
    estimated_rate_interval: tuple[float, float]
    estimated_rate_assumption: str
    drift: dict[str, Drift]


@dataclass(frozen=True, eq=False)
class Evaluation(Result):
    """Scores against known labels. `precision` is None if no account was flagged."""

    rows: int
    fakes: int
    flagged: int
    accuracy: float
    precision: float | None
    recall: float
    roc_auc: float
    average_precision: float
    log_loss: float


def logit(share: float) -> float:
    return math.log(share / (1 - share))


def probability(log_odds: Any) -> Any:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-log_odds))


def evaluate(
    log_odds: Floats, is_fake: Mask, cut: float = 0.0, weights: Floats | None = None
) -> Evaluation:
    """With the accounts above the log-odds `cut` flagged. One may stand for `weights` accounts."""
    from sklearn.metrics import average_precision_score, roc_auc_score

    flags, losses = log_odds > cut, np.logaddexp(0, np.where(is_fake, -log_odds, log_odds))
    each = np.ones(len(flags)) if weights is None else weights
    fakes, flagged, caught = (round(each[mask].sum()) for mask in (is_fake, flags, is_fake & flags))
    return Evaluation(
        rows=round(each.sum()),
        fakes=fakes,
        flagged=flagged,
        accuracy=float(np.average(flags == is_fake, weights=weights)),
        precision=caught / flagged if flagged else None,
        recall=caught / fakes,
        roc_auc=float(roc_auc_score(is_fake, log_odds, sample_weight=weights)),
        average_precision=float(average_precision_score(is_fake, log_odds, sample_weight=weights)),
        log_loss=float(np.average(losses, weights=weights)),
    )
