"""How a discrete column's values become states: by bins, or by name."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self, TypeAlias

import numpy as np

from bayesift import _core
from bayesift._base._errors import InputError, quoted
from bayesift._base._json import parsed
from bayesift._base._turns import cached_property
from bayesift._base._types import Category, Codes, Indices, Json

_LIMIT = re.compile(r"\s*(<=|<)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*")


class Bins:
    """Bins that are stated, rather than learned, for a column of numbers.

    Parameters
    ----------
    *limits : str
        Each bin's upper limit, such as ``"<= 0.05"`` or ``"< 10"``. A last bin takes the
        rest.

    Examples
    --------
    >>> import bayesift as bs
    >>> model = bs.NaiveBayes(bs.Bins("< 10")).fit([[1], [2], [40], [70]], [1, 1, 0, 0])
    >>> model.predict([[9.9], [10]])
    array([1, 0])
    """

    def __init__(self, *limits: str) -> None:
        self._limits = tuple(limits)
        self._edges = tuple(_edge(limit) for limit in limits)
        for (lower, low), (upper, high) in pairwise(zip(limits, self._edges, strict=True)):
            if low >= high:
                raise InputError(f"bin limits must increase, but {upper!r} follows {lower!r}")

    @property
    def limits(self) -> tuple[str, ...]:
        """The upper limits, as they were given."""
        return self._limits

    @cached_property
    def _encoder(self) -> _core.Encoder:
        return _core.Encoder.bins(self._edges)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Bins) and self._edges == other._edges

    def __hash__(self) -> int:
        return hash(self._edges)

    def __repr__(self) -> str:
        return f"Bins({', '.join(map(repr, self._limits))})"

    def __reduce__(self) -> tuple[type[Self], tuple[str, ...]]:
        return type(self), self._limits


def _edge(limit: object) -> float:
    """The largest float64 that the limit admits."""
    if isinstance(limit, str) and (match := _LIMIT.fullmatch(limit)):
        number = float(match[2])
        edge = number if match[1] == "<=" else math.nextafter(number, -math.inf)
        if math.isfinite(number) and math.isfinite(edge):
            return edge
    raise InputError(
        f"{quoted(limit)} is not a bin limit; write each as a string such as '<= 0.05' or '< 10'"
    )


def bins_up_to(edges: Iterable[float]) -> Bins:
    return Bins(*(f"<= {float(edge)!r}" for edge in edges))


def intervals(bins: Bins) -> list[str]:
    """Each bin in the usual notation, such as ``(0.05, 0.2)`` or ``[0.2, inf)``."""
    limits = ["".join(limit.split()) for limit in bins.limits]
    cuts = [(limit.lstrip("<="), limit.startswith("<=")) for limit in limits]
    starts = ["(-inf", *(f"{'(' if is_closed else '['}{number}" for number, is_closed in cuts)]
    ends = [*(f"{number}{']' if is_closed else ')'}" for number, is_closed in cuts), "inf)"]
    return [f"{start}, {end}" for start, end in zip(starts, ends, strict=True)]


def category_order(name: Category) -> tuple[bool, Category]:
    """A key that sorts numbers before strings."""
    return isinstance(name, str), name


class Categories:
    """The names that a categorical column takes, in the order of their states."""

    def __init__(self, names: Sequence[Category]) -> None:
        self.names = tuple(names)
        self._encoder = _core.Encoder.categories(self.names)

    @classmethod
    def sorted(cls, names: Iterable[Category]) -> Self:
        """Each name once, in an order that does not depend on that of the rows."""
        return cls(sorted(set(names), key=category_order))

    def states_of(self, names: Sequence[Category]) -> Codes:
        """By equality alone: two names of a layout are different, however alike they are spelt."""
        states = {name: state for state, name in enumerate(self.names, _core.FIRST_VALUE)}
        return np.array([states.get(name, _core.UNSEEN) for name in names], np.uint32)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Categories) and self.names == other.names

    def __hash__(self) -> int:
        return hash(self.names)

    def __reduce__(self) -> tuple[type[Self], tuple[Sequence[Category]]]:
        return type(self), (self.names,)


@dataclass(frozen=True)
class CodeRange:
    """The codes from 0 up to, but not including, `count`."""

    count: int
    # Whether 2.7 is the code 2, rather than no code at all.
    rounds_down: bool = False

    @property
    def _encoder(self) -> _core.Encoder:
        return _core.Encoder.codes(self.count, self.rounds_down)


Discrete: TypeAlias = Bins | Categories | CodeRange


def encoder_of(layout: Discrete) -> _core.Encoder:
    return layout._encoder


def states_in(layout: Discrete, other: Discrete) -> Codes:
    """For each state of `layout`, the state that its values have in `other`."""
    values: Codes | Indices
    if isinstance(layout, Bins) and isinstance(other, Bins):
        values = _core.FIRST_VALUE + np.searchsorted(other._edges, [*layout._edges, math.inf])
    elif isinstance(layout, Categories) and isinstance(other, Categories):
        values = other.states_of(layout.names)
    else:
        raise InputError("a column cannot have both bins and categories")
    return np.concatenate([[_core.MISSING, _core.UNSEEN], values]).astype(np.uint32)


def finest(layouts: Sequence[Discrete]) -> Discrete:
    """The layout that tells apart whatever any of these does."""
    if all(layout is layouts[0] for layout in layouts):
        return layouts[0]
    if categories := [layout for layout in layouts if isinstance(layout, Categories)]:
        return Categories.sorted(name for layout in categories for name in layout.names)
    bins = [layout for layout in layouts if isinstance(layout, Bins)]
    limits = {
        edge: limit for one in bins for edge, limit in zip(one._edges, one.limits, strict=True)
    }
    return Bins(*(limits[edge] for edge in sorted(limits)))


def refines(fine: Discrete, layout: Discrete | None) -> bool:
    """Whether `fine` has every edge of `layout`, or else is the same."""
    if isinstance(fine, Bins) and isinstance(layout, Bins):
        return {*layout._edges} <= {*fine._edges}
    return fine == layout


def layout_to_json(layout: Discrete) -> Json:
    if isinstance(layout, Bins):
        return {"bins": layout.limits}
    if isinstance(layout, CodeRange):
        return {"codes": layout.count, "rounds_down": layout.rounds_down}
    return {"categories": [_name_to_json(name) for name in layout.names]}


def layout_from_json(json: Json) -> Discrete:
    if "bins" in json:
        return Bins(*parsed(json["bins"], list[str]))
    if "codes" in json:
        return CodeRange(parsed(json["codes"], int), parsed(json["rounds_down"], bool))
    names = parsed(json["categories"], list)
    return Categories([float(name["float"]) if isinstance(name, dict) else name for name in names])


def _name_to_json(name: Category) -> Any:
    # JSON has no infinity.
    return {"float": str(name)} if name in (math.inf, -math.inf) else name
