"""Nodes that are given by a table or by a regression."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from bayesift import _core
from bayesift._base._errors import InputError, TooLarge, listing, quoted
from bayesift._base._turns import cached_property
from bayesift._base._types import Category, ColumnName, Floats, Json, as_floats, is_whole
from bayesift._columns._storage import labels_of
from bayesift._columns._table import are_default
from bayesift._core import Encoder
from bayesift.network._crosstabs import with_axes
from bayesift.network._states import as_list, bad_node, checked_states, repeated

# Published tables are rounded to three decimals, or more.
ROW_TOLERANCE = 0.002
MAX_PARENTS = 60
MAX_CELLS = _core.MAX_TABLE_CELLS


@dataclass(frozen=True, init=False, eq=False, repr=False)
class BaseNode:
    name: ColumnName
    parents: tuple[ColumnName, ...]
    # The labels along the first axis of each part that came from pandas.
    _indexes: Mapping[str, Sequence[Any]]

    def _name(self, name: object, parents: object) -> None:
        checked = _checked_name(name)
        listed = as_list(parents, f"the parents of node {quoted(checked)}")
        if twice := repeated(names := tuple(map(_checked_name, listed))):
            raise bad_node(checked, f"lists the parent {listing(twice)} twice")
        vars(self).update(name=checked, parents=names, _indexes={})

    def _bad(self, part: str, complaint: str) -> InputError:
        return InputError(f"the {part} of node {quoted(self.name)} {complaint}", column=self.name)

    def _numbers(self, part: str, values: object) -> Floats:
        """A copy that cannot be changed, so that the node always equals its compiled form."""
        given = as_floats(f"the {part} of node {quoted(self.name)}", values)
        check_cells(self.name, given.shape)
        numbers = given.copy()
        if not np.isfinite(numbers).all():
            raise self._bad(part, "holds NaN or infinity")
        numbers.flags.writeable = False
        if hasattr(values, "iloc"):
            vars(self)["_indexes"][part] = list(cast(Any, values).index)
        return numbers

    def _check_indexes(self, parents: Sequence[Node]) -> None:
        """A node is made before its parent's states are known, so it cannot sort its own rows."""
        parent = next((one for one in parents if isinstance(one, FiniteNode)), None)
        if parent is None:
            return
        for part, index in self._indexes.items():
            places = [parent._places_of([label]) for label in index]
            is_misplaced = any(place not in ([], [at]) for at, place in enumerate(places))
            is_labelled = len(index) > 1 and (all(places) or not are_default(index))
            if is_misplaced and is_labelled:
                raise self._bad(
                    part,
                    f"has rows for {listing(index)}, but the states of {quoted(parent.name)} are "
                    f"{listing(parent.states)}; put the rows in that order, as with .loc[states]",
                )

    def _settled(self, parents: Sequence[Node]) -> Node:
        """With any labelled rows in the order of the parents' states."""
        return cast(Node, self)

    def _renamed(self, rename: Callable[[ColumnName], ColumnName]) -> Node:
        """A copy that shares its numbers, with new names for itself and its parents."""
        node = object.__new__(type(self))
        vars(node).update(vars(self), name=rename(self.name), parents=(*map(rename, self.parents),))
        if isinstance(slopes := vars(self).get("coefficients"), Mapping):
            vars(node)["coefficients"] = {rename(name): one for name, one in slopes.items()}
        return cast(Node, node)

    def _rows(self, parents: Sequence[Node]) -> Floats:
        """As the engine takes them."""
        raise NotImplementedError

    def _arguments(self) -> Json:
        raise NotImplementedError

    @classmethod
    def _from_arguments(cls, json: Json) -> Node:
        return cast(Node, cls(**json))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._arguments() == other._arguments()

    def __hash__(self) -> int:
        return hash((self.name, self.parents))

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_arguments, (self._arguments(),)


@dataclass(frozen=True, init=False, eq=False, repr=False)
class FiniteNode(BaseNode):
    """Any node with named states."""

    states: tuple[Category, ...]

    def _places_of(self, labels: Sequence[object]) -> list[int]:
        """Of the labels that name a state. They are read as text, so that 0 is not False."""
        places = (self._encoder.find(str(label)) for label in labels)
        return [at for at in places if at is not None and at < len(self.states)]

    def _normalised(self, table: Floats, part: str = "table") -> Floats:
        with np.errstate(over="ignore"):
            sums = table.sum(axis=-1, keepdims=True)
        errors = abs(sums - 1)
        if table.min(initial=0) < 0 or (worst := errors.max(initial=0)) > ROW_TOLERANCE:
            is_bad = (errors[..., 0] > ROW_TOLERANCE) | (table < 0).any(axis=-1)
            row = tuple(np.argwhere(is_bad)[0].tolist())
            raise InputError(
                f"{f'row {list(row)} of ' if row else ''}the {part} of node {quoted(self.name)} is "
                f"[{listing(table[row].tolist())}], with sum {sums[row][0]:.6g}; probabilities "
                f"must not be negative, and must sum to within {ROW_TOLERANCE} of 1",
                column=self.name,
            )
        # A row that is right to rounding keeps its bits, so that saving and loading change none.
        rounding = np.finfo(float).eps * len(self.states)
        if worst <= rounding:
            return table
        return self._numbers(part, table / np.where(errors > rounding, sums, 1))

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder.categories(self.states)

    def _check_discrete(self, parents: Sequence[Node]) -> None:
        for parent in parents:
            if isinstance(parent, GaussianNode):
                raise InputError(
                    f"the discrete node {quoted(self.name)} cannot have the continuous parent "
                    f"{quoted(parent.name)}; bin the parent into a discrete node",
                    column=self.name,
                )

    def _arguments(self) -> Json:
        return {"name": self.name, "states": list(self.states), "parents": list(self.parents)}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}: {listing(self.states)}{_given(self)}>"


@dataclass(frozen=True, init=False, eq=False, repr=False)
class DiscreteNode(FiniteNode):
    """A node with named states, and a table of their probabilities given its parents.

    Parameters
    ----------
    name : str or int
        What evidence and other nodes call it.
    states : list
        Strings, numbers or booleans.
    parents : list, optional
        The names of discrete nodes.
    table : array, series or frame
        Its axes are the parents in order, then the states. A row must sum to within 0.002 of
        1, and is then divided by its sum. Labelled cells are matched to the states by name.

    Examples
    --------
    >>> import bayesift as bs
    >>> wet = bs.DiscreteNode("wet", ["no", "yes"], ["rain"], table=[[0.95, 0.05], [0.2, 0.8]])
    >>> wet.table[1]
    array([0.2, 0.8])
    """

    table: Floats
    # Of the table's last axis, if it came as a frame or a series.
    _labels: Sequence[ColumnName]
    # Of its other axes, if it came with a row for each combination of several parents.
    _levels: Sequence[Sequence[Any]]

    def __init__(
        self,
        name: ColumnName,
        states: Iterable[Category],
        parents: Iterable[ColumnName] = (),
        *,
        table: ArrayLike,
    ) -> None:
        self._name(name, parents)
        vars(self).update(states=checked_states(self.name, states))
        table = self._with_rows_by_name(table)
        numbers, levels = self._numbers("table", table), list[list[Any]]()
        if numbers.ndim == 2 and getattr(index := getattr(table, "index", None), "nlevels", 1) > 1:
            numbers, levels = with_axes(self.name, self.parents, index, numbers)
            numbers, vars(self)["_indexes"] = self._numbers("table", numbers), {}
        if numbers.ndim != len(self.parents) + 1 or numbers.shape[-1] != len(self.states):
            raise self._bad(
                "table",
                f"has shape {numbers.shape}; it needs an axis for each of its {len(self.parents)} "
                f"parents, then one for its {len(self.states)} states",
            )
        if labels := () if isinstance(table, list | np.ndarray) else labels_of(table):
            numbers = self._by_name(numbers, labels)
        vars(self).update(table=self._normalised(numbers), _labels=labels, _levels=levels)

    def _with_rows_by_name(self, table: Any, is_outermost: bool = True) -> Any:
        """Within lists there may be a labelled series or frame for each state of some parents."""
        first = table
        while isinstance(first, list) and first:
            first = first[0]
        is_bare = first is table
        is_labelled = not isinstance(first, float) and bool(labels_of(first))
        if not is_labelled or (is_bare and is_outermost):
            return table
        if is_bare:
            return self._by_name(as_floats("table", table), labels_of(table))
        return [self._with_rows_by_name(part, is_outermost=False) for part in table]

    def _by_name(self, table: Floats, labels: Sequence[ColumnName]) -> Floats:
        """Labels that name no state, or only count from 0, leave the last axis as it is."""
        places = self._places_of(labels)
        if len(set(places)) == len(self.states):
            return self._numbers("table", table[..., np.argsort(places)])
        if places and not are_default(labels):
            complaint = f"is labelled {listing(labels)}, but the states are {listing(self.states)}"
            raise self._bad("table", f"{complaint}; make them agree")
        return table

    def _settled(self, parents: Sequence[Node]) -> Node:
        if not self._levels:
            return self
        self._check_discrete(parents)
        orders = []
        for parent, labels in zip(cast(Sequence[FiniteNode], parents), self._levels, strict=True):
            places = parent._places_of(labels)
            if len(places) < len(labels) or sorted(places) != list(range(len(parent.states))):
                states = f"the states of {quoted(parent.name)} are {listing(parent.states)}"
                raise self._bad("table", f"has rows for {listing(labels)}, but {states}")
            orders.append(np.argsort(places))
        return DiscreteNode(self.name, self.states, self.parents, table=self.table[np.ix_(*orders)])

    def _check_orientation(self, parent: FiniteNode) -> None:
        """Other tools put the parent across the top, and such a table's rows can sum to 1 too."""
        down, across = (
            () if are_default(labels) else labels
            for labels in (self._indexes.get("table", ()), self._labels)
        )
        if parent._places_of(down) or self._places_of(across):
            return
        if len(self._places_of(down)) > 1 or len(parent._places_of(across)) > 1:
            raise self._bad(
                "table",
                "is labelled the other way round; it needs a row for each state of "
                f"{quoted(parent.name)} and a column for each of its own, so transpose it",
            )

    def _rows(self, parents: Sequence[Node]) -> Floats:
        self._check_discrete(parents)
        if self._labels and len(parents) == 1:
            self._check_orientation(cast(FiniteNode, parents[0]))
        if self.table.shape[:-1] != (shape := discrete_shape(parents)):
            needed = f"{listing(self.parents)} and its states need {(*shape, len(self.states))}"
            raise self._bad("table", f"has shape {self.table.shape}, but its parents {needed}")
        self._check_indexes(parents)
        return self.table.reshape(-1, len(self.states))

    def _arguments(self) -> Json:
        return super()._arguments() | {"table": self.table.tolist()}


@dataclass(frozen=True, init=False, eq=False, repr=False)
class GaussianNode(BaseNode):
    """A continuous node: a linear function of its continuous parents, plus normal noise.

    Parameters
    ----------
    name : str or int
        What evidence and other nodes call it.
    parents : list, optional
        The names of discrete or continuous nodes.
    intercept, variance : float or array
        Numbers, or arrays with an axis for each discrete parent.
    coefficients : array or mapping, optional
        The same with one more axis, of the continuous parents in order, or by their names.

    Examples
    --------
    >>> import bayesift as bs
    >>> height = bs.GaussianNode("height", intercept=170, variance=100)
    >>> weight = bs.GaussianNode("weight", ["height"], intercept=-15, coefficients=0.5, variance=50)
    >>> float(bs.BayesianNetwork([height, weight]).query("weight", {"height": 180}).mean)
    75.0
    """

    intercept: Floats
    variance: Floats
    coefficients: Floats | Mapping[ColumnName, Floats]

    def __init__(
        self,
        name: ColumnName,
        parents: Iterable[ColumnName] = (),
        *,
        intercept: ArrayLike = 0.0,
        variance: ArrayLike,
        coefficients: ArrayLike | Mapping[ColumnName, ArrayLike] | None = None,
    ) -> None:
        self._name(name, parents)
        slopes: object
        if (labels := labels_of(coefficients)) and set(labels) <= set(self.parents):
            coefficients = {name: cast(Any, coefficients)[name] for name in labels}
        if isinstance(coefficients, Mapping):
            items = coefficients.items()
            slopes = {_checked_name(key): self._numbers("coefficients", one) for key, one in items}
        else:
            slopes = self._numbers("coefficients", [] if coefficients is None else coefficients)
        vars(self).update(
            intercept=self._numbers("intercept", intercept),
            variance=self._numbers("variance", variance),
            coefficients=slopes,
        )
        if not (self.variance > 0).all():
            raise self._bad("variance", f"must be positive, not {self.variance.min()}")

    def _rows(self, parents: Sequence[Node]) -> Floats:
        """For each combination of the discrete parents: intercept, coefficients and variance."""
        shape = discrete_shape(parents)
        inputs = [parent.name for parent in parents if isinstance(parent, GaussianNode)]
        slopes = [("coefficient", slope) for slope in self._slopes(inputs, shape)]
        parts = [("intercept", self.intercept), *slopes, ("variance", self.variance)]
        for part, values in parts:
            if values.shape != shape and values.size != 1:
                remedy = f"give one number, or shape {shape} for the states of its discrete parents"
                raise self._bad(part, f"has shape {values.shape}; {remedy}")
        self._check_indexes(parents)
        check_cells(self.name, (*shape, len(parts)))
        columns = [np.broadcast_to(one.item() if one.size == 1 else one, shape) for _, one in parts]
        return np.stack(columns, axis=-1).reshape(-1, len(parts))

    def _slopes(self, inputs: list[ColumnName], shape: tuple[int, ...]) -> list[Floats]:
        given = self.coefficients
        if isinstance(given, Mapping):
            if set(given) == set(inputs):
                return [given[name] for name in inputs]
        elif len(inputs) == 1 and given.shape in ((), shape):
            return [given]
        elif given.shape[-1:] == (len(inputs),):
            return [given[..., place] for place in range(len(inputs))]
        raise InputError(
            f"node {quoted(self.name)} needs coefficients for exactly its continuous parents "
            f"({listing(inputs) or 'it has none'}): along their last axis, or by name",
            column=self.name,
        )

    def _arguments(self) -> Json:
        given = self.coefficients
        return {
            "name": self.name,
            "parents": list(self.parents),
            "intercept": self.intercept.tolist(),
            "variance": self.variance.tolist(),
            "coefficients": {"pairs": [[name, slope.tolist()] for name, slope in given.items()]}
            if isinstance(given, Mapping)
            else given.tolist(),
        }

    @classmethod
    def _from_arguments(cls, json: Json) -> Node:
        if isinstance(slopes := json["coefficients"], dict):
            json = json | {"coefficients": dict(slopes["pairs"])}
        return cls(**json)

    def __repr__(self) -> str:
        return f"<GaussianNode {self.name!r}{_given(self)}>"


Node: TypeAlias = FiniteNode | GaussianNode
# None for a continuous node.
States: TypeAlias = tuple[Category, ...] | None


def states_of(node: Node) -> States:
    return node.states if isinstance(node, FiniteNode) else None


def node_from_rows(
    name: ColumnName,
    states: Sequence[Category] | None,
    parents: Sequence[ColumnName],
    rows: Floats,
) -> Node:
    """`rows` has an axis for each discrete parent, then one that is laid out as in `_rows`."""
    if states is not None:
        return DiscreteNode(name, states, parents, table=rows)
    return GaussianNode(
        name, parents, intercept=rows[..., 0], coefficients=rows[..., 1:-1], variance=rows[..., -1]
    )


def discrete_shape(parents: Iterable[Node]) -> tuple[int, ...]:
    return tuple(len(parent.states) for parent in parents if isinstance(parent, FiniteNode))


def check_cells(name: ColumnName, shape: Sequence[int]) -> None:
    cells = math.prod(shape)
    if cells > MAX_CELLS or len(shape) > MAX_PARENTS + 1:
        raise TooLarge(
            f"the table of node {quoted(name)} would have {len(shape) - 1} discrete parents and "
            f"{Decimal(cells):.3g} cells, over the limit of {MAX_PARENTS} parents or "
            f"{MAX_CELLS:,} cells; give it fewer parents, or them fewer states",
            column=name,
        )


def _checked_name(name: object) -> ColumnName:
    if is_whole(name):
        return int(name)
    if not isinstance(name, str):
        raise InputError(f"a node's name is a string or a whole number, not {quoted(name)}")
    return str(name)


def _given(node: Node) -> str:
    return f" | {listing(node.parents)}" if node.parents else ""
