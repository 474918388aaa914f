"""Stratified samples. A row's hash decides whether it is drawn, so batches change nothing."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from bayesift._base._types import Codes, Floats, Indices, Mask

Hashes: TypeAlias = NDArray[np.uint64]


def class_rates(sizes: Indices | Floats, total: int) -> Floats:
    """Each class's chance, for about `total` rows: all of a small class, and equally many of the
    larger ones."""
    return np.asarray(np.minimum(max(_level(sizes, total), 1) / np.maximum(sizes, 1), 1))


def are_drawn(hashes: Hashes, chances: Floats) -> Mask:
    return uniform(hashes) < chances


def stratified_rows(classes: Codes, weights: Floats | None, total: int) -> Indices:
    """About `total` of the rows that have weight, in order, with at least one of each class."""
    rows = np.arange(len(classes)) if weights is None else weights.nonzero()[0]
    if len(rows) <= total:
        return rows
    codes = classes[rows]
    hashes = mixed(np.arange(len(rows), dtype=np.uint64))
    is_drawn = are_drawn(hashes, class_rates(np.bincount(codes), total)[codes])
    for code in np.setdiff1d(np.flatnonzero(np.bincount(codes)), codes[is_drawn]):
        is_drawn[np.argmax(codes == code)] = True
    return rows[is_drawn]


def mixed(bits: Hashes) -> Hashes:
    """One step of SplitMix64."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def uniform(hashes: Hashes) -> Floats:
    """From the high bits, which leaves the low ones free to choose a bucket."""
    return (hashes >> 20) / 2.0**44


def _level(amounts: Floats | Indices, total: float) -> float:
    """The cap under which the amounts add up to `total`."""
    ordered = np.sort(amounts)
    below = np.cumsum(ordered) - ordered
    return float(((total - below) / np.arange(len(ordered), 0, -1)).max())
