"""Laying out a graph in layers, parents above children, after Sugiyama, Tagawa and Toda (1981)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

import numpy as np
from scipy.optimize import isotonic_regression

SWEEPS = 12
# The room that an edge takes in a layer that it passes, where a node takes 1.
EDGE_WIDTH = 0.15


@dataclass(eq=False)
class Spot:
    """The place of a node, or of an edge in a layer that it passes."""

    layer: int
    width: float
    x: float = 0.0
    above: list["Spot"] = field(default_factory=list)
    below: list["Spot"] = field(default_factory=list)


def lay_out(
    parents: Sequence[Sequence[int]], order: Sequence[int]
) -> tuple[list[Spot], list[list[Spot]]]:
    """Each node's spot, and each edge's spots from parent to child. `order` has parents first."""
    nodes = [Spot(layer, 1.0) for layer in _layer_numbers(parents, order)]
    layers: list[list[Spot]] = [[] for _ in range(max(spot.layer for spot in nodes) + 1)]
    edges = []
    for child in order:
        layers[nodes[child].layer].append(nodes[child])
        for parent in parents[child]:
            between = range(nodes[parent].layer + 1, nodes[child].layer)
            edges.append([nodes[parent], *(Spot(at, EDGE_WIDTH) for at in between), nodes[child]])
            for spot in edges[-1][1:-1]:
                layers[spot.layer].append(spot)
            for upper, lower in pairwise(edges[-1]):
                upper.below.append(lower)
                lower.above.append(upper)
    for sweep in range(2 * SWEEPS):
        for layer in layers[:: -1 if sweep % 2 else 1]:
            _settle(layer, sweep)
    return nodes, edges


def _layer_numbers(parents: Sequence[Sequence[int]], order: Sequence[int]) -> list[int]:
    numbers = [0] * len(parents)
    for node in order:
        numbers[node] = max((numbers[parent] + 1 for parent in parents[node]), default=0)
    # A node then sinks to just above its highest child.
    lowest: dict[int, int] = {}
    for node in reversed(order):
        numbers[node] = lowest.get(node, numbers[node])
        for parent in parents[node]:
            lowest[parent] = min(lowest.get(parent, len(parents)), numbers[node] - 1)
    return numbers


def _settle(layer: list[Spot], sweep: int) -> None:
    """Moves each spot as near to the mean of its neighbours as it can be without overlapping."""
    wishes = {}
    for spot in layer:
        one_side = spot.below if sweep % 2 else spot.above
        neighbours = one_side if sweep < SWEEPS else spot.above + spot.below
        wishes[spot] = fmean(other.x for other in neighbours or [spot])
    layer.sort(key=wishes.__getitem__)
    widths = np.array([spot.width for spot in layer])
    packed = widths.cumsum() - widths / 2
    shifts = isotonic_regression([wishes[spot] for spot in layer] - packed).x
    for spot, x in zip(layer, packed + shifts, strict=True):
        spot.x = float(x)
