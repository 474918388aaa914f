"""Rows drawn from a network, as a frame."""

from typing import TYPE_CHECKING

import numpy as np

from bayesift._errors import InputError, TooLarge, quoted
from bayesift._types import is_whole
from bayesift.network._graph import Graph
from bayesift.network._nodes import DiscreteNode

if TYPE_CHECKING:
    import polars as pl

MAX_CELLS = 1 << 32


def sample_frame(graph: Graph, n: int, seed: int | np.random.Generator | None) -> "pl.DataFrame":
    import polars as pl

    if not (is_whole(n) and n >= 0):
        raise InputError(f"n must be a whole number of at least 0, not {quoted(n)}")
    if int(n) * len(graph.nodes) > MAX_CELLS:
        raise TooLarge(
            f"{n:,} rows of {len(graph.nodes):,} nodes are over the limit of {MAX_CELLS:,} cells; "
            "draw several samples with different seeds"
        )
    drawn = graph.native.sample(n, native_seed(seed))
    codes, numbers = iter(drawn[0]), iter(drawn[1])
    columns = [
        _states_of(node).gather(next(codes))
        if isinstance(node, DiscreteNode)
        else pl.Series(next(numbers))
        for node in graph.nodes
    ]
    return pl.DataFrame(dict(zip(map(str, graph.by_name), columns, strict=True)))


def native_seed(seed: int | np.random.Generator | None) -> int:
    if seed is None or isinstance(seed, np.random.Generator):
        return int(np.random.default_rng(seed).integers(1 << 63))
    if not (is_whole(seed) and 0 <= seed < 1 << 64):
        raise InputError(f"seed must be a whole number from 0 to 2**64 - 1, not {quoted(seed)}")
    return int(seed)


def _states_of(node: DiscreteNode) -> "pl.Series":
    """An Enum keeps the order of the states, and those that no row happens to have."""
    import polars as pl

    kinds = {type(state) for state in node.states}
    if kinds == {str}:
        return pl.Series(node.states, dtype=pl.Enum(list(map(str, node.states))))
    return pl.Series(node.states, dtype=None if len(kinds) == 1 else pl.Object)
