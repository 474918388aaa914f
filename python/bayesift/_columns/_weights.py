"""Row weights, which are frequencies: 0 removes a row and 2 repeats it."""

from typing import Any

import numpy as np

from bayesift._base._errors import InputError
from bayesift._base._types import Floats, as_floats

# Leaves room in a float64 for sums of weights times squares.
MAX_WEIGHT = 1e280


def check_weights(weights: Any, rows: int, name: str) -> Floats | None:
    if weights is None:
        return None
    checked = as_floats(name, weights)
    if checked.ndim == 0:
        checked = np.full(rows, checked)
    if checked.shape != (rows,):
        raise InputError(f"{name} has shape {checked.shape}, but there are {rows} rows")
    if rows and not (checked.min() >= 0 and checked.max() < MAX_WEIGHT):
        row = np.argmin((checked >= 0) & (checked < MAX_WEIGHT))
        is_large = MAX_WEIGHT <= checked[row] < np.inf
        rule = (
            f"below {MAX_WEIGHT:g}, so scale them down" if is_large else "finite and not negative"
        )
        raise InputError(
            f"{name} is {checked[row]} in row {row}; weights must be {rule}",
            row=int(row),
            value=float(checked[row]),
        )
    return np.require(checked, requirements=["C", "A"])
