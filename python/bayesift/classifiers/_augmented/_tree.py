"""The best tree over the columns, which makes naive Bayes into TAN."""

import math
from collections.abc import Iterator, Mapping
from itertools import combinations, islice

import numpy as np
from scipy.special import xlogy

from bayesift import _core
from bayesift._errors import TooLarge
from bayesift._layout import Discrete, encoder_of
from bayesift._types import Floats, Mask
from bayesift.classifiers._augmented._structure import CLASS, Structure
from bayesift.classifiers._family_counts import Family, FamilyCounts
from bayesift.classifiers._labels import Labels

MAX_TREE_COLUMNS = 2_000
# A column is linked to no other in a tree if it has more values than this, or if its table with a
# column like it would have more cells than this.
MOST_LINKED_VALUES, MOST_LINKED_CELLS = 256, 1 << 20
CELLS_A_PASS = 1 << 22


def tree_structure(
    table: _core.Table,
    labels: Labels,
    layouts: Mapping[int, Discrete],
    used: Mapping[int, Mask],
    label: str,
) -> Structure:
    """The forest of greatest conditional mutual information (Friedman and others, 1997).

    Each tree's root is its first column. `used` marks the states of each column that count.
    """
    most = min(MOST_LINKED_VALUES, math.isqrt(MOST_LINKED_CELLS // len(labels.classes)))
    linkable = [at for at, states in used.items() if 1 < states.sum() <= most]
    if len(linkable) > MAX_TREE_COLUMNS:
        raise TooLarge(
            f"a tree is sought over at most {MAX_TREE_COLUMNS:,} columns, not {len(linkable):,}; "
            "give the edges as structure, or use WeightedBayes"
        )
    information = np.zeros((len(linkable), len(linkable)), dtype=np.float32)
    rank = {position: rank for rank, position in enumerate(linkable)}
    for (first, second), counts in _all_pairs(table, labels, layouts, linkable):
        nats = _conditional_information(counts[used[first]][:, used[second]])
        information[rank[first], rank[second]] = information[rank[second], rank[first]] = nats
    parents: dict[int, tuple[int, ...]] = {CLASS: ()}
    parents |= dict.fromkeys(range(len(table.numeric())), (CLASS,))
    for parent, child in _spanning_forest(information):
        parents[linkable[child]] = (CLASS, linkable[parent])
    return Structure(label, parents)


def _all_pairs(
    table: _core.Table, labels: Labels, layouts: Mapping[int, Discrete], positions: list[int]
) -> Iterator[tuple[Family, Floats]]:
    """A pass at a time, so that the tables of a wide frame are never all in memory."""
    states = sorted(encoder_of(layouts[position]).states for position in positions)
    each = max(1, CELLS_A_PASS // (int(np.prod(states[-2:])) * len(labels.classes)))
    pairs = combinations(positions, 2)
    while some := list(islice(pairs, each)):
        yield from FamilyCounts.of(table, labels, layouts, some).tables.items()


def _conditional_information(counts: Floats) -> float:
    """I(first; second | class), times the weight of the rows that have both."""
    parts = counts, counts.sum(axis=(0, 1)), counts.sum(axis=0), counts.sum(axis=1)
    joint, classes, second, first = (xlogy(part, part).sum() for part in parts)
    nats = joint + classes - first - second
    return float(nats) if nats > 1e-9 * counts.sum() else 0.0


def _spanning_forest(weights: np.ndarray) -> Iterator[tuple[int, int]]:
    """Prim's algorithm, which yields (parent, child). A weight of 0 is no edge."""
    best, nearest = np.zeros(len(weights)), np.zeros(len(weights), dtype=np.intp)
    is_outside = np.ones(len(weights), dtype=bool)
    for _ in weights:
        node = int(np.where(is_outside, best, -1).argmax())
        if best[node] > 0:
            yield int(nearest[node]), node
        is_outside[node] = False
        nearest[weights[node] > best] = node
        best = np.maximum(best, weights[node])
