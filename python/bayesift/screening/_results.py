"""What a screener reports. Each result reads as attributes or as a mapping."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesift._types import Floats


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
class Summary(Result):
    """A scoring run."""

    rows: int
    flagged: int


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


def is_flagged(log_odds: Any) -> Any:
    """An account is flagged when it is more likely fake than real."""
    return log_odds > 0


def probability(log_odds: Any) -> Any:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-log_odds))


def evaluate(log_odds: Floats, is_fake: NDArray[np.bool_]) -> Evaluation:
    from sklearn.metrics import average_precision_score, roc_auc_score

    flags = is_flagged(log_odds)
    fakes, flagged, caught = (int(mask.sum()) for mask in (is_fake, flags, is_fake & flags))
    return Evaluation(
        rows=len(log_odds),
        fakes=fakes,
        flagged=flagged,
        accuracy=float(np.mean(flags == is_fake)),
        precision=caught / flagged if flagged else None,
        recall=caught / fakes,
        roc_auc=float(roc_auc_score(is_fake, log_odds)),
        average_precision=float(average_precision_score(is_fake, log_odds)),
        log_loss=float(np.logaddexp(0, np.where(is_fake, -log_odds, log_odds)).mean()),
    )
