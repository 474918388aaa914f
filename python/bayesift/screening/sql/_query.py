"""A SELECT that is built in steps, each of which adds named columns to the one before."""

import csv
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count

from bayesift import _core
from bayesift._base._errors import InputError, TooLarge, quoted
from bayesift._base._turns import cached_property
from bayesift.screening.sql._dialects import MOST_COLUMNS, TITLES, Dialect

# PostgreSQL cuts a name at 63 bytes, and a number may have to be added.
_LONGEST_NAME = 56


@dataclass
class _Step:
    name: str
    columns: list[str] = field(default_factory=list)
    joins: list[str] = field(default_factory=list)
    # The tables that are made for those joins.
    tables: list[str] = field(default_factory=list)


class Query:
    """Its methods give names in quotes. Those with a leading underscore are free for subqueries."""

    def __init__(self, dialect: Dialect, table: str) -> None:
        if not (isinstance(table, str) and table.isprintable() and table):
            raise InputError(f"table must be a name such as 'app.accounts', not {quoted(table)}")
        parts = next(csv.reader([table], delimiter="."))
        self.dialect, self._table = dialect, ".".join(map(dialect.name, parts))
        # Each name that is in use, with the step that makes it if it is a column.
        self._steps_of: dict[str, int] = {part.casefold(): -1 for part in parts}
        self._steps, self._constants = [_Step(self.fresh("inputs"))], list[str]()
        self._has_dots = False
        self._known: dict[str, str] = {}
        # The tables after the steps, which have only the columns that they list.
        self._stages: list[tuple[str, str]] = []

    def fresh(self, hint: str, step: int = -1) -> str:
        """A name that is like the hint, and not yet in use."""
        words = "_".join(re.findall(r"[^\W_]+", hint.casefold())) or "value"
        stem = words.encode()[:_LONGEST_NAME].decode(errors="ignore")
        names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        self._steps_of[name := next(one for one in names if one not in self._steps_of)] = step
        return self.dialect.name(name)

    def cell(self, column: str) -> str:
        """Only `read` can use it. Unqualified, a name that SQLite lacks would be taken for text."""
        self._has_dots |= "." in column
        return f"_table.{self.dialect.name(column)}"

    def read(self, hint: str, sql: str) -> str:
        return self._add(0, hint, sql)

    def let(self, hint: str, sql: str) -> str:
        """A name for this value, in the first step that has what it needs."""
        if re.fullmatch(r'["`]\w+["`]|\d[\w.:+-]*', sql):
            return sql
        if sql not in self._known:
            self._known[sql] = self._add(self._step_after(sql), hint, sql)
        return self._known[sql]

    def holder_of(self, column: str) -> str:
        return self._steps[self._step_after(column) - 1].name

    def looked_up(self, hint: str, key: str, tables: Mapping[str, str], sql: str) -> str:
        """`sql` can use the columns of the last of `tables`, from the row whose _key is `key`."""
        name, last = self._add(at := self._step_after(key), hint, sql), [*tables][-1]
        self._steps[at].tables += map(_table, tables, tables.values())
        self._steps[at].joins.append(f"\n  LEFT JOIN {last} ON {last}._key = {key}")
        return name

    def with_case(self, function: str, text: str) -> str:
        """The named text in `function`, lower or upper, case."""
        sides = ("_capitals", "_smalls")[:: 1 if function == "lower" else -1]
        letters = self._letters if self.dialect.key in ("postgres", "sqlite") else None
        return self.dialect("case", text, function, *sides, letters)

    def stage(self, hint: str, columns: Iterable[str]) -> None:
        """Only these columns go on."""
        select = self._select(list(columns), self._last)
        self._stages.append((self.fresh(hint), select + self.dialect("end of step")))

    def finish(self, columns: Iterable[str]) -> str:
        table = self.dialect("flattened", self._table) if self._has_dots else self._table
        tables, source, width = [*self._constants], f"{table} AS _table", 0
        for at, step in enumerate(self._steps):
            self._check_width(width := width + len(step.columns))
            kept = [f"{source}.*" if step.joins else "*"] * (at > 0)
            select = self._select([*kept, *step.columns], source + "".join(step.joins))
            tables += [*step.tables, _table(step.name, select + self.dialect("end of step"))]
            source = step.name
        tables += [_table(*stage) for stage in self._stages]
        last = self._select(list(columns), self._last)
        return "WITH " + ",\n".join(tables) + f"\n{last}\n"

    @property
    def _last(self) -> str:
        return self._stages[-1][0] if self._stages else self._steps[-1].name

    @cached_property
    def _letters(self) -> str:
        capitals, smalls = map(self.dialect.text, _core.letter_cases())
        select = f"SELECT {capitals} AS _capitals,\n  {smalls} AS _smalls"
        self._constants.append(_table(name := self.fresh("letters"), select))
        return name

    def _step_after(self, sql: str) -> int:
        """A word of a literal that happens to be a name only makes the step later."""
        return 1 + max([0, *(self._steps_of.get(word, 0) for word in re.findall(r"\w+", sql))])

    def _add(self, at: int, hint: str, sql: str) -> str:
        if at == len(self._steps):
            self._steps.append(_Step(self.fresh(f"step {at}")))
        self._steps[at].columns.append(f"{sql} AS {(name := self.fresh(hint, at))}")
        return name

    def _select(self, columns: list[str], source: str) -> str:
        self._check_width(len(columns))
        return "SELECT\n    " + ",\n    ".join(columns) + f"\n  FROM {source}"

    def _check_width(self, columns: int) -> None:
        if columns > (most := MOST_COLUMNS.get(self.dialect.key, columns)):
            raise TooLarge(
                f"the query would have {columns:,} columns in one step, and "
                f"{TITLES[self.dialect.key]} takes {most:,}; train with fewer features"
            )


def _table(name: str, select: str) -> str:
    return f"{name} AS (\n  {select}\n)"
