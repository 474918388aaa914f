"""Nodes whose causes act independently. They are kept as a chain of small tables, one a cause."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from bayesift._base._errors import InputError, quoted
from bayesift._base._types import Category, ColumnName, Floats, Json
from bayesift._columns._storage import labels_of
from bayesift.network._nodes import FiniteNode, Node, check_cells, discrete_shape
from bayesift.network._states import as_list, bad_node, checked_states


@dataclass(frozen=True, init=False, eq=False, repr=False)
class NoisyNode(FiniteNode):
    @property
    def _absent(self) -> int:
        """Where among its states the one that means absent is."""
        return 0

    def _causes(self, parents: Sequence[FiniteNode]) -> tuple[Floats, Sequence[Floats]]:
        """What the leak causes, and what each state of each parent does."""
        raise NotImplementedError

    def _links(self, parents: Sequence[Node], order: Sequence[int]) -> Iterator[Floats]:
        """The leak. Then for each parent in `order`, P(level now | level so far, its state)."""
        self._check_discrete(parents)
        leak, effects = self._causes(cast(Sequence[FiniteNode], parents))
        levels, rising = np.arange(len(leak)), np.s_[..., :: self._absent or 1]
        yield leak[rising] if order else leak
        for at in order:
            effect = effects[at][rising]
            check_cells(self.name, (len(leak), *effect.shape))
            so_far = levels[:, None, None]
            link = effect * (levels > so_far) + effect.cumsum(axis=1) * (levels == so_far)
            yield link[rising] if at == order[-1] else link

    def _rows(self, parents: Sequence[Node]) -> Floats:
        check_cells(self.name, (*discrete_shape(parents), len(self.states)))
        table, *links = self._links(parents, range(len(parents)))
        for link in links:
            table = np.tensordot(table, link, 1)
        return table.reshape(-1, len(self.states))

    def _check_labels(self, part: str, values: object) -> None:
        first = values[0] if isinstance(values, list) and values else None
        if any(hasattr(one, "keys") or labels_of(one) for one in (values, first)):
            raise self._bad(part, "has labels, which are not matched; give plain lists, in order")


@dataclass(frozen=True, init=False, eq=False, repr=False)
class NoisyOrNode(NoisyNode):
    """A node that each of its parents can turn on, independently of the others.

    A node's first state means absent, and any other present. It may have hundreds of parents.

    Parameters
    ----------
    name : str or int
        What evidence and other nodes call it.
    parents : list
        The names of its causes.
    strengths : list of float
        For each parent, the chance that it turns the node on, apart from the leak.
    leak : float, optional
        The chance that something else does.
    states : pair, optional
        Its states for absent and present.

    Examples
    --------
    >>> import bayesift as bs
    >>> flu, cold = (bs.DiscreteNode(name, [0, 1], table=[0.9, 0.1]) for name in ("flu", "cold"))
    >>> net = bs.BayesianNetwork([flu, cold, bs.NoisyOrNode("fever", ["flu", "cold"], [0.8, 0.5])])
    >>> round(net.query("fever", {"flu": 1, "cold": 1})[1], 3)
    0.9
    """

    strengths: Floats
    leak: float

    def __init__(
        self,
        name: ColumnName,
        parents: Iterable[ColumnName],
        strengths: ArrayLike,
        leak: float = 0.0,
        states: Iterable[Category] = (0, 1),
    ) -> None:
        self._name(name, parents)
        vars(self).update(states=checked_states(self.name, states))
        if len(self.states) != 2:
            raise bad_node(self.name, "is a noisy-or, so it has two states; use NoisyMaxNode")
        self._check_labels("strengths", strengths)
        parts = {"strengths": (strengths, (len(self.parents),)), "leak": (leak, ())}
        for part, (given, shape) in parts.items():
            chances = self._numbers(part, given)
            if chances.shape != shape or not ((chances >= 0) & (chances <= 1)).all():
                each = f" for each of its {len(self.parents):,} parents" * bool(shape)
                raise self._bad(part, f"must be a probability{each}, not {quoted(given)}")
            vars(self)[part] = chances if shape else float(chances)

    def _causes(self, parents: Sequence[FiniteNode]) -> tuple[Floats, Sequence[Floats]]:
        effects = [
            np.array([[1, 0], *[[1 - strength, strength]] * (len(parent.states) - 1)], float)
            for parent, strength in zip(parents, self.strengths, strict=True)
        ]
        return np.array([1 - self.leak, self.leak]), effects

    def _arguments(self) -> Json:
        return super()._arguments() | {"strengths": self.strengths.tolist(), "leak": self.leak}


@dataclass(frozen=True, init=False, eq=False, repr=False)
class NoisyMaxNode(NoisyNode):
    """A graded node that takes the highest of the states which its parents and a leak each cause.

    Parameters
    ----------
    name : str or int
        What evidence and other nodes call it.
    states : list
        From absent to most severe.
    parents : list
        The names of its causes.
    effects : list of tables
        For each parent, a row for each of its states: the chance that this alone causes each state
        of the node. That of a parent's first state is usually ``[1, 0, ...]``.
    leak : list of float, optional
        The same for all other causes. By default there are none.
    is_falling : bool, optional
        Whether `states` run the other way, from most severe to absent, as in GeNIe's files.

    Examples
    --------
    >>> import bayesift as bs
    >>> flu = bs.DiscreteNode("flu", [0, 1], table=[0.9, 0.1])
    >>> levels, by_flu = ["none", "mild", "high"], [[1, 0, 0], [0.2, 0.3, 0.5]]
    >>> net = bs.BayesianNetwork([flu, bs.NoisyMaxNode("fever", levels, ["flu"], [by_flu])])
    >>> round(net.query("fever")["high"], 3)
    0.05
    """

    effects: tuple[Floats, ...]
    leak: Floats
    is_falling: bool

    def __init__(
        self,
        name: ColumnName,
        states: Iterable[Category],
        parents: Iterable[ColumnName],
        effects: Iterable[ArrayLike],
        leak: ArrayLike | None = None,
        *,
        is_falling: bool = False,
    ) -> None:
        self._name(name, parents)
        vars(self).update(states=checked_states(self.name, states), is_falling=bool(is_falling))
        self._check_labels("effects", effects)
        tables = as_list(effects, f"the effects of node {quoted(self.name)}")
        if len(tables) != len(self.parents):
            counts = f"{len(tables):,} tables of effects, but {len(self.parents):,} parents"
            raise bad_node(self.name, f"has {counts}")
        never = np.arange(len(self.states)) == self._absent % len(self.states)
        vars(self).update(
            effects=tuple(self._checked("effects", table, 2) for table in tables),
            leak=self._checked("leak", 1.0 * never if leak is None else leak, 1),
        )

    @property
    def _absent(self) -> int:
        return -1 if self.is_falling else 0

    def _checked(self, part: str, values: object, axes: int) -> Floats:
        self._check_labels(part, values)
        table = self._numbers(part, values)
        if table.ndim != axes or table.shape[-1] != len(self.states):
            rows = ", in a row for each state of a parent" * (axes == 2)
            needed = f"a chance for each of its {len(self.states)} states{rows}"
            raise self._bad(part, f"has shape {table.shape}; it needs {needed}")
        return self._normalised(table, part)

    def _causes(self, parents: Sequence[FiniteNode]) -> tuple[Floats, Sequence[Floats]]:
        for parent, effect in zip(parents, self.effects, strict=True):
            if len(effect) != len(parent.states):
                raise InputError(
                    f"node {quoted(self.name)} has {len(effect)} rows of effects for "
                    f"{quoted(parent.name)}, which has {len(parent.states)} states; give a row for "
                    "each, the first too",
                    column=self.name,
                )
        return self.leak, self.effects

    def _arguments(self) -> Json:
        effects = [effect.tolist() for effect in self.effects]
        own = {"effects": effects, "leak": self.leak.tolist(), "is_falling": self.is_falling}
        return super()._arguments() | own
