"""One graph from the strengths of many edges."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesift._base._errors import InputError, listing, quoted, warn
from bayesift._base._types import ColumnName, TableLike, is_real
from bayesift._columns._names import find_columns
from bayesift.network._evidence import as_table
from bayesift.network._families import Edge
from bayesift.network.structure._classes import neighbours

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# An edge that points one way in a smaller share of its replicates may do so by chance.
CLEAR_DIRECTION = 2 / 3
_COLUMNS = "a", "b", "strength", "direction"


def average_structure(strengths: TableLike, *, threshold: float = 0.85) -> list[Edge]:
    """The acyclic graph of the edges that most replicates have.

    An edge that pointed one way in two thirds of its replicates does so, unless that closes a
    cycle with surer ones. The others are directed so as to add no v-structure, if possible.

    Parameters
    ----------
    strengths : frame
        From `edge_strengths`.
    threshold : float, optional
        The least strength of an edge.

    Returns
    -------
    list of (parent, child)
        For `BayesianNetwork.fit`, strongest first.

    Examples
    --------
    >>> import polars as pl
    >>> import bayesift as bs
    >>> found = pl.DataFrame({"a": ["x", "x"], "b": ["y", "z"]})
    >>> bs.average_structure(found.with_columns(strength=pl.Series([0.9, 0.4]), direction=0.1))
    [('y', 'x')]
    """
    return list(_averaged(strengths, threshold))


def plot_strengths(strengths: TableLike, *, threshold: float = 0.85) -> Figure:
    """Draw the graph of `average_structure`, with each edge as wide as it is strong.

    An edge has an arrowhead only if it pointed that way in at least two thirds of its replicates.

    Parameters
    ----------
    strengths, threshold
        As for `average_structure`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import polars as pl
    >>> import bayesift as bs
    >>> rain = [0, 0, 1] * 50
    >>> figure = bs.plot_strengths(bs.edge_strengths(pl.DataFrame({"rain": rain, "wet": rain})))
    """
    from bayesift.network._picture import draw_strengths

    if not (edges := _averaged(strengths, threshold)):
        raise InputError(f"no edge has a strength of {threshold:g} or more; lower the threshold")
    return draw_strengths(edges)


def _averaged(strengths: Any, threshold: float) -> dict[Edge, tuple[float, bool]]:
    """With each edge's strength, and whether its direction is clear."""
    if not (is_real(threshold) and 0 <= threshold <= 1):
        raise InputError(f"threshold must be a share from 0 to 1, not {quoted(threshold)}")
    names = as_table(strengths).names
    found = find_columns(names, _COLUMNS, "give what edge_strengths returned")
    rows = zip(*(np.asarray(strengths[names[at]]).tolist() for at in found), strict=True)
    kept = {
        (a, b) if share >= 0.5 else (b, a): (strength, max(share, 1 - share))
        for a, b, strength, share in sorted(rows, key=lambda row: -row[2])
        if strength >= threshold
    }
    children, dropped = defaultdict[ColumnName, set[ColumnName]](set), []
    clear = (one for one in kept if kept[one][1] >= CLEAR_DIRECTION)
    for a, b in sorted(clear, key=lambda one: -kept[one][1]):
        if not _reaches(children, b, a):
            children[a].add(b)
        elif kept[a, b][1] < 1:
            children[b].add(a)
        else:
            # Its reverse may be forbidden.
            dropped.append((a, b))
    if dropped:
        warn(f"the edge {listing(dropped)} is left out, since it would close a cycle")
    leaning = {edge: share - 0.5 for edge, (_, share) in kept.items() if edge not in dropped}
    place, averaged = _order(leaning, children), {}
    for a, b in leaning:
        strength, share = kept[a, b]
        is_kept = place[a] < place[b]
        averaged[(a, b) if is_kept else (b, a)] = strength, is_kept and share >= CLEAR_DIRECTION
    return averaged


def _reaches(
    children: Mapping[ColumnName, set[ColumnName]], start: ColumnName, end: ColumnName
) -> bool:
    seen, waiting = {start}, [start]
    while waiting:
        waiting += (new := children[waiting.pop()] - seen)
        seen |= new
    return end in seen


def _order(
    leaning: Mapping[Edge, float], children: Mapping[ColumnName, set[ColumnName]]
) -> dict[ColumnName, int]:
    """Each node's place, parents first. The last is one without children, whose undirected edges
    can all point to it without a new v-structure (Dor and Tarsi, 1992)."""
    near, place = neighbours(leaning), dict[ColumnName, int]()

    def pull(node: ColumnName) -> float:
        return sum(leaning.get((x, node), 0) - leaning.get((node, x), 0) for x in near[node])

    def is_safe(node: ColumnName) -> bool:
        undirected = (one for one in near[node] if node not in children[one])
        return all(near[node] - {one} <= near[one] for one in undirected)

    names = sorted(near, key=str, reverse=True)
    while sinks := [one for one in names if one not in place and not children[one] & near[one]]:
        sinks.sort(key=pull, reverse=True)
        last = next(filter(is_safe, sinks), sinks[0])
        place[last] = -len(place)
        for other in near[last]:
            near[other].remove(last)
    return place
