"""The first step of a dynamic network and the repeated one, and their native form."""

import re
from functools import partial

from bayesift import _core
from bayesift._base._errors import InputError, listing, quoted
from bayesift._base._limits import SpareMemory
from bayesift._base._types import ColumnName
from bayesift.network._graph import Graph, Nodes, check_node_count, checked_nodes
from bayesift.network._nodes import MAX_CELLS, DiscreteNode, GaussianNode, Node, states_of
from bayesift.network._states import bad_node

BEFORE = "[t-1]"
_TIMED = re.compile(r"(?s)(.*)\[ *t *([-+] *\d+ *)?\]")


def lagged_name(name: ColumnName) -> str:
    return f"{name}{BEFORE}"


def unlagged(name: ColumnName) -> str | None:
    """The node of the step before that a parent's name stands for, if any."""
    if not (timed := _TIMED.fullmatch(str(name))):
        return None
    if not str(name).endswith(BEFORE):
        raise InputError(
            f"a parent is in the same step, as {quoted(timed[1])}, or in the one before, as "
            f"{quoted(lagged_name(timed[1]))}, but not {quoted(name)}; to reach further back, add "
            "a node that copies the step before",
            column=name,
        )
    return timed[1]


class Steps:
    """`later` has the nodes of `first` in the same order, and then a root for each of `lagged`."""

    def __init__(self, first: Nodes, later: Nodes) -> None:
        firsts, laters = ({node.name: node for node in checked_nodes(x)} for x in (first, later))
        for node in (nodes := laters | firsts).values():
            if unlagged(node.name) is not None:
                raise bad_node(node.name, "has a time in its name; only a parent may")
            if before := [name for name in node.parents if unlagged(name) is not None]:
                remedy = "among the first nodes, give it a distribution without that parent"
                cause = f"depends on {listing(before)}, which the first step lacks"
                raise bad_node(node.name, f"{cause}; {remedy}")
        self.first = Graph([nodes[name] for name in firsts | laters], MAX_CELLS)
        repeated = list((self.first.by_name | laters).values())
        for one, other in zip(self.first.nodes, repeated, strict=True):
            if states_of(one) != states_of(other):
                raise bad_node(one.name, "must have the same states, in order, in every step")
        parents = {name for node in repeated for name in node.parents}
        self.lagged = [at for at, one in enumerate(repeated) if lagged_name(one.name) in parents]
        # This refuses a parent from further back, before the graph calls it unknown.
        for name in parents:
            unlagged(name)
        self.later = Graph([*repeated, *(_stand_in(repeated[at]) for at in self.lagged)], MAX_CELLS)
        for graph in (self.first, self.later):
            for position in graph.chains:
                # This raises, with the size of the table.
                graph.rows(graph.nodes[position])
        self.native = _core.Dynamic(self.first.native, self.later.native, self.lagged)

    @property
    def repeated(self) -> tuple[Node, ...]:
        return self.later.nodes[: len(self.first.nodes)]

    def unrolled(self, steps: int) -> list[Node]:
        check_node_count(steps * len(self.first.nodes))
        cells = sum(node.table.size for node in self.repeated if isinstance(node, DiscreteNode))
        SpareMemory("unroll fewer").check(f"the tables of {steps:,} steps", 8 * cells * steps)
        return [
            node._renamed(partial(_at_step, step))
            for step in range(steps)
            for node in (self.repeated if step else self.first.nodes)
        ]

    def __reduce__(self) -> tuple[object, ...]:
        return Steps, (self.first.nodes, self.repeated)


def _at_step(step: int, name: ColumnName) -> str:
    before = unlagged(name)
    return f"{name}[{step}]" if before is None else f"{before}[{step - 1}]"


def _stand_in(node: Node) -> Node:
    """Its distribution is never used."""
    if (states := states_of(node)) is None:
        return GaussianNode(lagged_name(node.name), variance=1)
    return DiscreteNode(lagged_name(node.name), states, table=[1 / len(states)] * len(states))
