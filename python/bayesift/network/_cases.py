"""A frame as cases to learn from: each column's kind and states, and each cell's code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bayesift import _core
from bayesift._base._errors import InputError, quoted
from bayesift._base._turns import cached_property
from bayesift._base._types import ColumnName, Floats, TableLike
from bayesift._columns._names import check_distinct, find_columns
from bayesift._columns._storage import Frame
from bayesift._columns._weights import check_weights
from bayesift.estimation._class_moments import ClassMoments
from bayesift.network._evidence import EvidenceColumns, StateCodes, as_table, recode
from bayesift.network._graph import check_node_count
from bayesift.network._kinds import Kinds, declared_states, stated_kinds, warn_of_guesses
from bayesift.network._nodes import States
from bayesift.network._states import united


@dataclass(frozen=True)
class Cases:
    # Of every node, in order.
    states: Mapping[ColumnName, States]
    codes: Mapping[ColumnName, StateCodes]
    # The continuous columns, in the order of their nodes.
    numbers: _core.Table
    weights: Floats | None

    @classmethod
    def of(cls, frame: Frame, weights: ArrayLike | None, kinds: Kinds) -> Self:
        """Every column. Unless `kinds` says otherwise, floats and durations are continuous."""
        names = frame.names
        check_node_count(len(names))
        check_distinct(list(map(str, names)))
        stated, table = stated_kinds(kinds, names), frame.borrow(range(len(names)))
        if not (names and table.rows):
            raise InputError(
                f"there is nothing to learn from {table.rows} rows of {len(names)} columns"
            )
        declared = {
            name: declared_states(name, stated.get(name), dtype, table.select([at]))
            for at, (name, dtype) in enumerate(zip(names, frame.dtypes(), strict=True))
        }
        cases = cls._read(table, declared, weights, is_closed=False)
        if not cases.total > 0:
            raise InputError("every row has weight zero, which leaves nothing to learn from")
        seen = dict(zip(cases.continuous, cases.margins.weights[0], strict=True))
        for name, states in cases.states.items():
            if not (states or seen.get(name)):
                raise InputError(
                    f"column {quoted(name)} has no value; drop it, or to learn it as a hidden "
                    "node, declare its states with a pandas Categorical or a polars Enum",
                    column=name,
                )
        guessed = {
            at: name for at, name in enumerate(names) if not (name in stated or declared[name])
        }
        guesses = {name: cases.states[name] for name in guessed.values()}
        warn_of_guesses(guesses, table.select(list(guessed)), cases.weights)
        return cases

    @classmethod
    def like(
        cls,
        states: Mapping[ColumnName, States],
        frame: TableLike,
        weights: ArrayLike | None,
        *,
        is_closed: bool,
    ) -> Self:
        """The columns of known nodes. Unless `is_closed`, a new value becomes a further state."""
        names, borrow, _ = as_table(frame)
        remedy = "for a node that was not observed, add a column of nulls"
        table = borrow(find_columns(names, list(states), remedy))
        return cls._read(table, states, weights, is_closed=is_closed)

    @classmethod
    def _read(
        cls,
        table: _core.Table,
        known: Mapping[ColumnName, States],
        given_weights: ArrayLike | None,
        *,
        is_closed: bool,
    ) -> Self:
        weights = check_weights(given_weights, table.rows, "weights")
        kinds = list(enumerate(known.values()))
        discrete = {name: states for name, states in known.items() if states is not None}
        values, codes = _core.factorize(table.select([at for at, one in kinds if one is not None]))
        if weights is not None and not weights.all():
            _forget(codes, values, weights)
        nodes = []
        for (name, states), found in zip(discrete.items(), values, strict=True):
            encoder = _core.Encoder.categories(states)
            new = [value for value in found if encoder.find(value) is None]
            if new and not is_closed:
                discrete[name] = united(name, states, new)
                encoder = _core.Encoder.categories(discrete[name])
            nodes.append((name, discrete[name], encoder))
        recode(codes, values, nodes)
        numbers = table.select([at for at, one in kinds if one is None])
        return cls({**known, **discrete}, dict(zip(discrete, codes, strict=True)), numbers, weights)

    @classmethod
    def from_arrays(
        cls,
        states: Mapping[ColumnName, States],
        columns: Sequence[Any],
        rows: int,
        weights: Floats | None,
    ) -> Self:
        """From each node's codes or numbers."""
        by_name = dict(zip(states, columns, strict=True))
        codes = {name: cells for name, cells in by_name.items() if states[name] is not None}
        continuous = [name for name in states if name not in codes]
        numbers = _core.Table(rows, continuous, [by_name[name] for name in continuous])
        return cls(states, codes, numbers, weights)

    @property
    def rows(self) -> int:
        return self.numbers.rows

    @cached_property
    def total(self) -> float:
        return float(self.rows if self.weights is None else self.weights.sum())

    @cached_property
    def continuous(self) -> Mapping[ColumnName, int]:
        """Each continuous node's position in `numbers`."""
        names = [name for name, states in self.states.items() if states is None]
        return {name: at for at, name in enumerate(names)}

    @cached_property
    def margins(self) -> ClassMoments:
        """Of each continuous column on its own."""
        if not self.continuous:
            return ClassMoments(np.array([self.total]), *np.zeros((3, 1, 0)))
        weights = self.weights
        labels = None if weights is None else (np.zeros(self.rows, np.uint32), 1, weights)
        return ClassMoments.of(self.numbers, labels, is_full=False, names=list(self.continuous))

    @cached_property
    def gaps(self) -> Mapping[ColumnName, Any]:
        """For each node that some row of positive weight misses, the mask of those rows."""
        margins, masks = self.margins, {}
        for name, codes in self.codes.items():
            if codes.max(initial=0) == _core.NO_CODE:
                masks[name] = codes == _core.NO_CODE
        for name, at in self.continuous.items():
            # Sums of weights round, so they cannot show that nothing is missing.
            if self.weights is not None or margins.weights[0, at] < self.rows:
                masks[name] = np.isnan(self.numbers.numbers(at))
        counted = np.True_ if self.weights is None else self.weights > 0
        return {name: gaps for name, mask in masks.items() if (gaps := mask & counted).any()}

    def is_hidden(self, name: ColumnName) -> bool:
        """Whether no row shows this discrete node."""
        return bool(self.codes[name].min() == _core.NO_CODE)

    def axes(self) -> list[tuple[StateCodes, int]]:
        """The discrete columns as the kernels take them."""
        return [(codes, len(self.states[name] or ())) for name, codes in self.codes.items()]

    def evidence(self) -> EvidenceColumns:
        columns = (
            self.codes[name] if name in self.codes else self._numbers(name) for name in self.states
        )
        return EvidenceColumns(self.rows, list(enumerate(columns)))

    def with_columns(self, columns: Sequence[Any]) -> Self:
        """The same nodes and weights, with a new array for each node."""
        return self.from_arrays(self.states, columns, self.rows, self.weights)

    def _numbers(self, name: ColumnName) -> Floats:
        numbers = self.numbers.numbers(self.continuous[name])
        return numbers if self.weights is None else np.where(self.weights == 0, np.nan, numbers)


def _forget(codes: StateCodes, values: list[list[Any]], weights: Floats) -> None:
    """Rows of weight zero bring no state. They take the code of a row that counts."""
    is_counted = weights > 0
    codes[:, ~is_counted] = codes[:, is_counted.argmax(), None]
    for column, found in zip(codes, values, strict=True):
        is_used = np.bincount(column[is_counted], minlength=len(found)) > 0
        found[:] = [value if is_used[code] else None for code, value in enumerate(found)]
