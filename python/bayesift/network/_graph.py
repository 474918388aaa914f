"""A network's checked nodes, and their native form."""

from collections.abc import Iterable, Mapping
from math import prod
from typing import Any, cast

import numpy as np

from bayesift import _core
from bayesift._base._errors import InputError, TooLarge, listing, quoted, suggestion
from bayesift._base._types import ColumnName, Floats, Json, is_whole
from bayesift._columns._names import Names
from bayesift.network._nodes import (
    BaseNode,
    DiscreteNode,
    FiniteNode,
    GaussianNode,
    Node,
    discrete_shape,
    states_of,
)
from bayesift.network._noisy import NoisyMaxNode, NoisyNode, NoisyOrNode
from bayesift.network._states import repeated

MAX_NODES = 100_000

Nodes = Iterable[BaseNode] | Mapping[ColumnName, BaseNode]
PublicNode = DiscreteNode | GaussianNode | NoisyOrNode | NoisyMaxNode

# The name, the number of states, the discrete and the continuous parents, and the rows.
NativeNode = tuple[ColumnName, int, list[int], list[int], Floats]
# Each class of node, by the first of these that its arguments have.
_KINDS: dict[str, type[Node]] = {
    "effects": NoisyMaxNode,
    "strengths": NoisyOrNode,
    "states": DiscreteNode,
}


class Graph:
    """A noisy node with over `most_tabled` cells becomes a chain. The links before its last are
    nodes of the engine alone, and come after all others."""

    def __init__(self, nodes: Nodes, most_tabled: int = 0) -> None:
        self.nodes = checked_nodes(nodes)
        if not self.nodes:
            raise InputError("a network needs at least one node")
        self.by_name = {node.name: node for node in self.nodes}
        self.nodes = tuple(node._settled(self.parents(node)) for node in self.nodes)
        self.by_name = {node.name: node for node in self.nodes}
        self._positions = {node.name: position for position, node in enumerate(self.nodes)}
        self._names = Names(list(self.by_name))
        # For each chain's node, its absent state and its links, which are then all absent too.
        self.chains: dict[int, tuple[int, range]] = {}
        links: list[NativeNode] = []
        native = [self._native_node(node, links, most_tabled) for node in self.nodes]
        self.native, self.link_count = _core.Network(native + links), len(links)

    def position(self, name: Any) -> int:
        try:
            return self._positions[name]
        except (KeyError, TypeError):
            is_name = isinstance(name, str) or is_whole(name)
            if is_name and (position := self._names.find(name)) is not None:
                return position
            raise InputError(
                f"the network has no node {quoted(name)}{suggestion(name, self.by_name)}",
                column=name,
            ) from None

    def parents(self, node: Node) -> list[Node]:
        for name in node.parents:
            if name not in self.by_name:
                raise InputError(
                    f"node {quoted(node.name)} has the parent {quoted(name)}, which is not in "
                    f"the network{suggestion(name, self.by_name)}",
                    column=node.name,
                )
        return [self.by_name[name] for name in node.parents]

    def edges(self) -> list[tuple[ColumnName, ColumnName]]:
        return [(parent, node.name) for node in self.nodes for parent in node.parents]

    def rows(self, node: Node) -> Floats:
        return node._rows(self.parents(node))

    def equals(self, other: "Graph") -> bool:
        """By their numbers, since a Gaussian node's arguments can be spelt in several ways."""
        return len(self.nodes) == len(other.nodes) and all(
            (ours.name, ours.parents) == (theirs.name, theirs.parents)
            and states_of(ours) == states_of(theirs)
            and (
                ours == theirs
                if isinstance(ours, NoisyNode) or isinstance(theirs, NoisyNode)
                else np.array_equal(self.rows(ours), other.rows(theirs))
            )
            for ours, theirs in zip(self.nodes, other.nodes, strict=True)
        )

    def _native_node(self, node: Node, links: list[NativeNode], most_tabled: int) -> NativeNode:
        parents, count = self.parents(node), len(states_of(node) or ())
        discrete, continuous = (
            [self._positions[parent.name] for parent in parents if isinstance(parent, kind)]
            for kind in (FiniteNode, GaussianNode)
        )
        is_chain = len(discrete) > 1 and prod(discrete_shape(parents)) * count > most_tabled
        if not (is_chain and isinstance(node, NoisyNode)):
            return node.name, count, discrete, continuous, node._rows(parents)
        # Chains that take their causes in one order can be summed side by side.
        leak, *tables = node._links(parents, np.argsort(discrete).tolist())
        tables[0] = np.tensordot(leak, tables[0], 1)
        first, before = len(self.nodes) + len(links), list[int]()
        for parent, table in zip(sorted(discrete), tables, strict=True):
            links.append((node.name, count, [*before, parent], [], table))
            before = [len(self.nodes) + len(links) - 1]
        self.chains[self._positions[node.name]] = node._absent % count, range(first, before[0])
        return links.pop()

    def __reduce__(self) -> tuple[Any, ...]:
        return Graph, (self.nodes,)


def checked_nodes(given: Nodes) -> tuple[Node, ...]:
    if not isinstance(given, Iterable):
        raise InputError(f"a network is made from a list of nodes, not {quoted(given)}")
    nodes = tuple(given.values() if isinstance(given, Mapping) else given)
    for node in nodes:
        if not isinstance(node, FiniteNode | GaussianNode):
            raise InputError(f"{quoted(node)} is not a node, such as a DiscreteNode")
    check_node_count(len(nodes))
    # Columns, targets and evidence are matched to nodes by their text.
    if twice := repeated(str(node.name) for node in nodes):
        raise InputError(f"more than one node is called {listing(twice)}")
    return cast(tuple[Node, ...], nodes)


def node_from_json(json: Json) -> Node:
    return next(
        (kind for key, kind in _KINDS.items() if key in json), GaussianNode
    )._from_arguments(json)


def check_node_count(count: int) -> None:
    if count > MAX_NODES:
        raise TooLarge(
            f"{count:,} nodes are over the limit of {MAX_NODES:,} for a network; use fewer"
        )
