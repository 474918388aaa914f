"""Rows drawn from a network, as a frame."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bayesift._base._errors import InputError, quoted
from bayesift._base._seed import Seed
from bayesift._base._types import Floats, is_whole
from bayesift.network._evidence import Findings, StateCodes, observed_in
from bayesift.network._graph import Graph
from bayesift.network._memory import allocating, budget, check_memory
from bayesift.network._nodes import FiniteNode, Node

if TYPE_CHECKING:
    import polars as pl

# Polars widens the codes of the column that it is building.
WORKING_BYTES = 12


def sample_frame(
    graph: Graph,
    n: int,
    findings: Findings,
    seed: Seed,
    max_memory: float,
) -> "pl.DataFrame":
    if not (is_whole(n) and n >= 0):
        raise InputError(f"n must be a whole number of at least 0, not {quoted(n)}")
    needed = int(n) * (WORKING_BYTES + 2 * graph.link_count + sum(map(_cell_bytes, graph.nodes)))
    remedy = "draw several samples with different seeds"
    check_memory(f"{n:,} rows of {len(graph.nodes):,} nodes", needed, max_memory, remedy)
    with allocating(remedy):
        # Polars ends the process if it is refused memory, so NumPy asks for the whole first.
        np.empty(min(needed, sys.maxsize), np.uint8)
        drawn = graph.native.sample(n, native_seed(seed), findings, budget(max_memory))
        if n and findings[1]:
            _condition_numbers(graph, *drawn, findings, budget(max_memory))
    codes, numbers = iter(drawn[0]), iter(drawn[1])
    return frame_of_nodes(
        (x, next(codes if isinstance(x, FiniteNode) else numbers)) for x in graph.nodes
    )


def frame_of_nodes(columns: Iterable[tuple[Node, NDArray[Any]]]) -> "pl.DataFrame":
    """From each node's numbers, or the positions of its states."""
    import polars as pl

    return pl.DataFrame(
        {
            str(node.name): _states_of(node).gather(cells.astype(np.uint16, copy=False))
            if isinstance(node, FiniteNode)
            else pl.Series(cells)
            for node, cells in columns
        }
    )


def _condition_numbers(
    graph: Graph, codes: StateCodes, numbers: Floats, findings: Findings, budget: float
) -> None:
    """In place. A draw x, y given only the discrete nodes becomes one given the observed y* as
    x + E[x | y*] - E[x | y] (Durbin and Koopman, 2002)."""
    is_discrete = np.array([isinstance(node, FiniteNode) for node in graph.nodes])
    states = [*zip(np.flatnonzero(is_discrete).tolist(), codes, strict=False)]
    columns = dict(zip(np.flatnonzero(~is_discrete).tolist(), numbers, strict=True))
    rows, seen = numbers.shape[1], observed_in(findings)
    observed = {at: np.full(rows, value) for at, value in findings[1] if at in seen}
    for target in columns.keys() - seen:
        for sign, values in ((1, observed), (-1, columns)):
            evidence = rows, [*states, *((at, values[at]) for at in observed)]
            columns[target] += sign * graph.native.posteriors(target, evidence, False, budget)[:, 1]
    for at, values_given in observed.items():
        columns[at][:] = values_given


def native_seed(seed: Seed) -> int:
    if seed is None or isinstance(seed, np.random.Generator):
        return int(np.random.default_rng(seed).integers(1 << 63))
    if not (is_whole(seed) and 0 <= seed < 1 << 64):
        raise InputError(f"seed must be a whole number from 0 to 2**64 - 1, not {quoted(seed)}")
    return int(seed)


def _cell_bytes(node: Node) -> int:
    """The engine's float, or else its code of two bytes and the frame's own cell."""
    if not isinstance(node, FiniteNode):
        return 8
    if set(map(type, node.states)) in ({str}, {bool}):
        return 3 if len(node.states) < 256 else 4
    return 10


def _states_of(node: FiniteNode) -> "pl.Series":
    """An Enum keeps the order of the states, and those that no row happens to have."""
    import polars as pl

    kinds = {type(state) for state in node.states}
    if kinds == {str}:
        return pl.Series(node.states, dtype=pl.Enum(list(map(str, node.states))))
    return pl.Series(node.states, dtype=None if len(kinds) == 1 else pl.Object)
