"""Converting between probabilities and log-odds, without importing SciPy."""

import math
from typing import Any

import numpy as np

from bayesift._base._types import Floats, Mask


def log_losses(log_odds: Floats, is_fake: Mask) -> Floats:
    return np.logaddexp(0, np.where(is_fake, -log_odds, log_odds))


def logit(share: float) -> float:
    return math.log(share / (1 - share))


def lone_probability(log_odds: float) -> float:
    """Quicker for one number, and the same to the bit."""
    return 1 / (1 + float(np.exp(-log_odds))) if log_odds > -700 else float(probability(log_odds))


def probability(log_odds: Any) -> Any:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-log_odds))
