"""A network classifier's graph: given by name, or the best tree over the columns."""

import math
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, islice
from typing import Any, Self

import numpy as np
from scipy.special import xlogy

from bayesift import _core
from bayesift._errors import InputError, TooLarge, quoted, suggestion
from bayesift._json import list_of, typed
from bayesift._layout import Discrete, encoder_of
from bayesift._table import Columns
from bayesift._types import ColumnName, Floats, Json, Mask, is_whole
from bayesift.classifiers._family_counts import Family, FamilyCounts
from bayesift.classifiers._labels import Labels

# The class's place among the positions of the columns.
CLASS = -1
MAX_TREE_COLUMNS = 2_000
# A column is linked to no other in a tree if it has more values than this, or if its table with a
# column like it would have more cells than this.
MOST_LINKED_VALUES, MOST_LINKED_CELLS = 256, 1 << 20
CELLS_A_PASS = 1 << 22


@dataclass(frozen=True)
class Structure:
    # What the class is called in the network.
    label: str
    # Of each column and of `CLASS`. Smoothing drops a node's last parent first, and the class last.
    parents: Mapping[int, tuple[int, ...]]

    def family(self, node: int) -> Family:
        """The columns that a node's table is over, with the node's own last."""
        return tuple(position for position in (*self.parents[node], node) if position != CLASS)

    def families(self) -> dict[int, Family]:
        """Of the nodes that have a column among their parents."""
        linked = (node for node, parents in self.parents.items() if set(parents) - {CLASS})
        return {node: self.family(node) for node in linked}

    def name(self, node: int, columns: Columns) -> ColumnName:
        return self.label if node == CLASS else columns.names[node]

    def edges(self, columns: Columns) -> list[tuple[ColumnName, ColumnName]]:
        return [
            (self.name(parent, columns), self.name(node, columns))
            for node, parents in self.parents.items()
            for parent in parents
        ]

    def with_columns(self, order: list[int]) -> Self:
        moved = {old: new for new, old in enumerate(order)} | {CLASS: CLASS}
        parents = {
            moved[node]: tuple(moved[at] for at in one) for node, one in self.parents.items()
        }
        return type(self)(self.label, dict(sorted(parents.items())))

    def to_json(self) -> Json:
        return {"label": self.label, "parents": [list(one) for one in self.parents.values()]}

    @classmethod
    def from_json(cls, json: Json) -> Self:
        parents = dict(enumerate(map(tuple, list_of(json, "parents", list)), start=CLASS))
        for one in parents.values():
            if len(set(one)) < len(one) or not all(is_whole(at) and at in parents for at in one):
                raise InputError("a parent is repeated, or is not among the columns")
        TopologicalSorter(parents).prepare()
        return cls(typed(json, "label", str), parents)


def check_structure(structure: object) -> None:
    if isinstance(structure, str) and structure == "tan":
        return
    is_list = isinstance(structure, list | tuple)
    for edge in structure if isinstance(structure, list | tuple) else [structure]:
        names = edge if isinstance(edge, list | tuple) else ()
        if not (is_list and len(names) == 2 and all(isinstance(one, Hashable) for one in names)):
            raise InputError(
                f"structure is 'tan' or a list of (parent, child) pairs, not {quoted(edge)}"
            )


def unused_name(name: str, taken: Collection[object]) -> str:
    while name in taken:
        name += "_"
    return name


def given_structure(
    edges: Iterable[Sequence[Any]], columns: Columns, label: str, discrete: Iterable[int]
) -> Structure:
    """If no edge names the class, it is a parent of every column."""
    nodes = {"class": CLASS, label: CLASS} | {name: at for at, name in enumerate(columns.names)}
    parents: dict[int, list[int]] = {node: [] for node in range(CLASS, len(columns))}
    for edge in dict.fromkeys(map(tuple, edges)):
        for name in edge:
            if name not in nodes:
                raise InputError(
                    f"structure names {quoted(name)}, which is neither a column nor the class "
                    f"({quoted(label)}){suggestion(name, nodes)}"
                )
        parents[nodes[edge[1]]].append(nodes[edge[0]])
    if not parents[CLASS] and not any(CLASS in one for one in parents.values()):
        parents |= {column: [CLASS, *parents[column]] for column in range(len(columns))}
    ordered = {node: tuple(sorted(one, key=CLASS.__ne__)) for node, one in parents.items()}
    structure = Structure(label, ordered)
    try:
        TopologicalSorter(ordered).prepare()
    except CycleError as error:
        cycle = " -> ".join(quoted(structure.name(node, columns)) for node in error.args[1])
        raise InputError(f"structure has a cycle: {cycle}") from None
    have_children = {parent for one in ordered.values() for parent in one}
    for column in set(range(len(columns))) - set(discrete):
        if ordered[column] != (CLASS,) or column in have_children:
            raise InputError(
                f"the Gaussian column {quoted(columns.names[column])} can have one edge, from the "
                "class; bin it, or learn a BayesianNetwork with continuous nodes"
            )
    return structure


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
