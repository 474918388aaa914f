"""The engine's posteriors, checked and keyed by the states' names."""

import math
from collections.abc import Sequence
from itertools import product
from typing import cast

import numpy as np

from bayesift._base._errors import InputError, listing, quoted
from bayesift._base._types import Category, ColumnName, Floats
from bayesift.network._answers import Marginals, Posterior
from bayesift.network._evidence import EvidenceColumns, Findings, observed_in
from bayesift.network._graph import Graph
from bayesift.network._memory import allocating, check_memory
from bayesift.network._mixture import Mixture, RegressionMixture
from bayesift.network._nodes import FiniteNode, GaussianNode, Node
from bayesift.network._states import as_list, bad_node, repeated

# An entry of a joint posterior's dict, with its float and an empty tuple.
ENTRY_BYTES = 150
SUM_TOLERANCE = 1e-4


def posterior(
    graph: Graph, position: int, findings: Findings, budget: float
) -> Posterior[Category] | Mixture[float]:
    node, cells = graph.nodes[position], graph.native.posterior([position], findings, budget)
    if findings[1]:
        check_resolved(cells if isinstance(node, FiniteNode) else cells[::3])
    if isinstance(node, FiniteNode):
        return Posterior(zip(node.states, cells.tolist(), strict=True))
    return Mixture._of(cells)


def joint_keys(
    graph: Graph, names: Sequence[ColumnName], budget: float
) -> tuple[list[int], list[tuple[Category, ...]]]:
    """After the nodes' positions."""
    positions = [graph.position(name) for name in names]
    if not names or repeated(positions):
        raise InputError(f"the targets must be distinct nodes, not [{listing(names)}]")
    axes = []
    for node in (graph.nodes[position] for position in positions):
        if isinstance(node, GaussianNode):
            raise InputError(f"{quoted(node.name)} is continuous; query it alone, not in a list")
        axes.append(node.states)
    needed = math.prod(map(len, axes)) * (ENTRY_BYTES + 8 * len(axes))
    check_memory(f"the joint posterior of {len(axes):,} nodes", needed, budget, "ask for fewer")
    return positions, list(product(*axes))


def joint_posterior(
    graph: Graph, names: Sequence[ColumnName], findings: Findings, budget: float
) -> Posterior[tuple[Category, ...]]:
    positions, keys = joint_keys(graph, names, budget)
    cells = graph.native.posterior(positions, findings, budget)
    if findings[1]:
        check_resolved(cells)
    return Posterior(zip(keys, cells.tolist(), strict=True))


def all_posteriors(graph: Graph, findings: Findings, budget: float) -> Marginals:
    answers = Marginals()
    for node, cells in zip(graph.nodes, graph.native.marginals(findings, budget), strict=False):
        if findings[1]:
            check_resolved(np.array(cells if isinstance(node, FiniteNode) else cells[::3]))
        if isinstance(node, FiniteNode):
            answers[node.name] = Posterior(zip(node.states, cells, strict=True))
        else:
            answers[node.name] = Mixture._of(np.array(cells))
    return answers


def best_states(
    graph: Graph, names: Sequence[ColumnName] | None, findings: Findings, budget: float
) -> dict[ColumnName, Category]:
    nodes, seen = cast(Sequence[FiniteNode], graph.nodes), observed_in(findings)
    if names is None:
        asked = [
            at for at, one in enumerate(nodes) if isinstance(one, FiniteNode) and at not in seen
        ]
    else:
        asked = list(dict.fromkeys(map(graph.position, as_list(names, "nodes"))))
    for node in (graph.nodes[at] for at in asked):
        if isinstance(node, GaussianNode):
            raise bad_node(node.name, "is continuous, so it has no most probable state; query it")
    best = graph.native.most_probable([at for at in asked if at not in seen], findings, budget)
    states = dict(findings[0] + best)
    return {nodes[at].name: nodes[at].states[states[at]] for at in asked}


def row_posteriors(
    graph: Graph, position: int, evidence: EvidenceColumns, marks_impossible: bool, budget: float
) -> Floats | Mixture[Floats]:
    node = graph.nodes[position]
    with allocating("pass fewer rows at a time"):
        line = isinstance(node, GaussianNode) and graph.native.regress(position, evidence, budget)
        if line and line[2]:
            return RegressionMixture.of(*line[:2])
        cells = graph.native.posteriors(position, evidence, marks_impossible, budget)
    if line:
        # Not even the last bit of a complete row depends on the gaps of others.
        np.copyto(cells[:, 1:2], line[0], where=~np.isnan(line[0]))
    return checked_posteriors(node, cells, evidence)


def checked_posteriors(
    node: Node, cells: Floats, evidence: EvidenceColumns
) -> Floats | Mixture[Floats]:
    """The last axis of `cells` holds the node's states, or the parts of its mixture."""
    is_discrete = isinstance(node, FiniteNode)
    if any(column.dtype.kind == "f" for _, column in evidence.columns):
        check_resolved(cells if is_discrete else cells[..., ::3])
    return cells if is_discrete else Mixture._of(cells)


def check_resolved(probabilities: Floats) -> None:
    """Where every explanation has a log density like -1e20, adding the log of a probability changes
    nothing. The explanations then tie, and each is given the whole of the total."""
    if probabilities.shape[-1] == 1:
        return
    is_wrong = abs(np.einsum("...i->...", probabilities) - 1) > SUM_TOLERANCE
    if is_wrong.any():
        raise InputError(
            f"{f'row {is_wrong.argmax()}: ' if is_wrong.ndim else ''}a continuous value is so many "
            "deviations from what the other evidence allows that rounding hides the answer; "
            "correct it or leave it missing",
            row=int(is_wrong.argmax()) if is_wrong.ndim else None,
        )
