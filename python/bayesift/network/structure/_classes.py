"""Equivalence classes: which edges of a graph the data could direct at all."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from bayesift._base._types import ColumnName
from bayesift.network._edges import as_pairs, check_acyclic
from bayesift.network._families import Edge


@dataclass(frozen=True)
class StructureDifference:
    """How one graph differs from a reference, apart from directions that no data could tell.

    Attributes
    ----------
    missing, extra : list of (parent, child)
        The edges of only the reference, and of only the graph, whichever way they point.
    reversed : list of (parent, child)
        The graph's other edges whose direction its class states otherwise, or that only one class
        leaves open.

    Examples
    --------
    >>> import bayesift as bs
    >>> bs.compare_structures([("a", "b")], [("b", "a"), ("b", "c")]).missing
    [('b', 'c')]
    """

    missing: list[Edge]
    extra: list[Edge]
    reversed: list[Edge]

    @property
    def distance(self) -> int:
        """The number of all those edges: the structural Hamming distance between the classes."""
        return len(self.missing) + len(self.extra) + len(self.reversed)


def compare_structures(edges: Iterable[Edge], other: Iterable[Edge]) -> StructureDifference:
    """Compare two graphs by their equivalence classes.

    Parameters
    ----------
    edges, other : list of (parent, child)
        A graph, and the reference.

    Returns
    -------
    StructureDifference
        Its `distance` is 0 if the graphs state the same independences.

    Examples
    --------
    >>> import bayesift as bs
    >>> bs.compare_structures([("a", "b"), ("b", "c")], [("c", "b"), ("b", "a")]).distance
    0
    >>> bs.compare_structures([("a", "b"), ("c", "b")], [("a", "b"), ("b", "c")]).reversed
    [('a', 'b'), ('c', 'b')]
    """
    ours, theirs = _checked(edges, "edges"), _checked(other, "other")
    # As everywhere, 0 and "0" are one node.
    spelt = {str(name): name for edge in ours for name in edge}
    theirs = [(spelt.get(str(a), a), spelt.get(str(b), b)) for a, b in theirs]
    our_pairs, their_pairs = (set(map(frozenset, one)) for one in (ours, theirs))
    differing = set(map(frozenset, compelled(ours) ^ compelled(theirs))) & their_pairs
    return StructureDifference(
        [edge for edge in theirs if frozenset(edge) not in our_pairs],
        [edge for edge in ours if frozenset(edge) not in their_pairs],
        [edge for edge in ours if frozenset(edge) in differing],
    )


def compelled(
    edges: Sequence[Edge], is_fixed: Callable[[Edge], bool] = lambda _: False
) -> set[Edge]:
    """Those that point the same way in every equivalent graph that keeps the fixed ones: the edges
    of v-structures, and what follows by the rules of Meek (1995)."""
    near, parents = neighbours(edges), defaultdict[ColumnName, set[ColumnName]](set)
    for parent, child in edges:
        parents[child].add(parent)
    into = defaultdict[ColumnName, set[ColumnName]](set)
    for a, b in edges:
        if is_fixed((a, b)) or parents[b] - near[a] - {a}:
            into[b].add(a)

    def follows(a: ColumnName, b: ColumnName) -> bool:
        shared = into[b] & near[a]
        return (
            bool(into[a] - near[b])
            or any(a in into[c] for c in shared)
            or any(c not in near[d] for c, d in combinations(shared - into[a], 2))
            or any((into[c] & near[a]) - near[b] for c in shared)
        )

    while found := [(a, b) for a, b in edges if a not in into[b] and follows(a, b)]:
        for a, b in found:
            into[b].add(a)
    return {(a, b) for a, b in edges if a in into[b]}


def neighbours(edges: Iterable[Edge]) -> defaultdict[ColumnName, set[ColumnName]]:
    near = defaultdict[ColumnName, set[ColumnName]](set)
    for a, b in edges:
        near[a].add(b)
        near[b].add(a)
    return near


def _checked(edges: Iterable[Edge], argument: str) -> list[Edge]:
    pairs = list(dict.fromkeys(as_pairs(edges, argument)))
    check_acyclic(neighbours(pairs), pairs)
    return pairs
