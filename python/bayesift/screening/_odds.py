"""Between probabilities and log-odds, without waiting for SciPy."""

import math
from typing import Any

import numpy as np


def logit(share: float) -> float:
    return math.log(share / (1 - share))


def probability(log_odds: Any) -> Any:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-log_odds))
