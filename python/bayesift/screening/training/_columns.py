"""The columns that training reads, and their batches from every source."""

from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from bayesift._base._errors import InputError, quoted, suggestion
from bayesift._columns._names import check_distinct, fold, named_positions
from bayesift._tables._batches import Batch
from bayesift._tables._cells import is_plain
from bayesift._tables._reading import ReadOptions
from bayesift._tables._sources import Source, at_least_one
from bayesift.screening.features import AGE_SUFFIX, names_in
from bayesift.screening.labels._labelling import Labelling
from bayesift.screening.labels._queues import own_columns
from bayesift.screening.neighbours._needed import NeighbourColumns
from bayesift.screening.trained._preparation import Preparation
from bayesift.screening.training._inference import Cells
from bayesift.screening.training._raw_columns import joined
from bayesift.screening.training._spec import MAX_FEATURES, FeatureSpec, Spec

BATCHES_TO_JUDGE_FLAGS = 2


@dataclass(frozen=True)
class TrainingColumns:
    labelling: Labelling
    # The label, and those of the id, the as-of date, the time and the groups that there are.
    roles: list[str]
    # What the features are made of, and those of them that lie within an object.
    names: list[str]
    fields: set[str]
    # For each name in a stated feature, the column that supplies it.
    column_of: dict[str, str]
    left_out: dict[str, str]
    # The features of groups and links to try, once those are settled.
    needed: NeighbourColumns | None = None

    @classmethod
    def choose(cls, first: Source, spec: Spec, reading: ReadOptions) -> tuple[Self, Spec]:
        """The first source decides the columns. The spec is given back with their spellings."""
        header, column_of = first.columns(), {}
        roles = {"label": spec.label, "id": spec.id, "as-of date": spec.as_of_column}
        # A table of labels may bring these.
        joined = (
            first.lacks([spec.label, spec.as_of_column or spec.label]) if spec.label_tables else []
        )
        taken: dict[str, str] = {}
        for role, name in roles.items():
            if name is not None and name not in joined:
                other = taken.setdefault(header[first.require([name])[0]], role)
                if other != role:
                    raise InputError(f"the {other} {quoted(name)} cannot also be the {role}")
        time = spec.time and (
            spec.time if spec.time in joined else header[first.require([spec.time])[0]]
        )
        groups = list(dict.fromkeys(header[first.require([name])[0]] for name in spec.groups))
        for name in set(groups) & {*taken, time}:
            cause = f"the {taken.get(name, 'time')} {quoted(name)} cannot also be a group"
            raise InputError(cause, column=name)
        if time in taken and taken[time] == "as-of date":
            time = spec.as_of_column
        with first.blamed():
            ignored = [header[named_positions(header, [one], "ignore")[0]] for one in spec.ignore]
            stated = [header[named_positions(header, [one], "kinds")[0]] for one in spec.kinds]
        for name in set(taken) & {*ignored, *stated}:
            cause = f"is the {taken[name]}, so it is no feature to ignore or to give a kind"
            raise InputError(f"{quoted(name)} {cause}", column=name)
        fields = {name: _parents(name, first.parents) for name in header}
        left_out = dict.fromkeys(ignored, "it is ignored")
        unused = {name for name in header if {name, *fields[name]} & {*ignored, *taken}}
        if spec.banned is not None and spec.label not in joined:
            left_out[spec.label] = "the ban list takes its place"
        if spec.features is None:
            written = [name for name in own_columns(header) if name not in {*unused, *stated}]
            left_out |= dict.fromkeys(written, "scoring wrote it")
            unused |= set(written)
            opened = {parent for parents in fields.values() for parent in parents}
            names = [name for name in header if name and name not in unused and name not in opened]
            with first.blamed():
                check_distinct(names)
            if "" in header:
                left_out[f"column {header.index('') + 1}"] = "it has no name"
        else:
            with first.blamed():
                column_of = _columns_needed(spec.features, header)
            names = list(dict.fromkeys(column_of.values()))
            for name, at in zip(names, first.require(names), strict=True):
                role = taken.get(header[at], "ignored column")
                if header[at] in unused and role != "id":
                    cause = f"the {role} {quoted(header[at])} cannot also be used in a feature"
                    raise InputError(cause, column=name)
        _check_names(first, names, spec)
        kinds = dict(zip(map(fold, stated), spec.kinds.values(), strict=True))
        kinds = {name: kinds[fold(name)] for name in names if fold(name) in kinds}
        columns = spec.label, spec.id, spec.as_of_column
        labelling = Labelling.of(
            columns, reading, **spec.label_tables, positive=spec.positive, inputs=names
        )
        typed = list(dict.fromkeys(filter(None, [*columns, time, *groups])))
        nested = {name for name in names if fields.get(name)}
        chosen = cls(labelling, typed, names, nested, column_of, left_out)
        return chosen, spec.model_copy(update={"kinds": kinds, "time": time, "groups": groups})

    @property
    def wanted(self) -> list[str]:
        supplied = self.needed.supplied if self.needed else ()
        return list(dict.fromkeys([*self.roles, *self.names, *supplied]))

    def as_typed(self, sources: Sequence[Source]) -> Iterator[Batch]:
        return at_least_one(self._as_typed(sources))

    def _as_typed(self, sources: Sequence[Source]) -> Iterator[Batch]:
        """The first source that has rows shows which columns are flags."""
        head: list[Batch] = []
        rest = deque(sources)
        while rest and not head:
            for batch in self.labelling.batches(rest.popleft(), {}, self.wanted):
                if rest and len(batch) and len(head) < BATCHES_TO_JUDGE_FLAGS:
                    head.append(batch)
                yield batch
        for source in rest:
            lacking = (joined(head, name) for name in source.lacks(self.names))
            kinds = {one.name: Cells(one).kind if is_plain(one.dtype) else None for one in lacking}
            yield from self.labelling.batches(source, {}, self.wanted, source.blank_among(kinds))

    def read(
        self, sources: Sequence[Source], preparation: Preparation, typed: Sequence[str]
    ) -> Iterator[Batch]:
        """The inputs by their kinds. The roles and the `typed` columns are left as they are."""
        kinds, optional = preparation.inputs, preparation.optional
        typed = list(dict.fromkeys([*self.roles, *typed]))
        for source in sources:
            blank = source.blank_among(dict.fromkeys(typed[len(self.roles) :]) | kinds)
            for batch in self.labelling.batches(source, kinds, typed, blank, optional):
                if len(batch):
                    self.labelling.check_queue(source, kinds)
                yield batch


def _parents(name: str, parents: Collection[str]) -> list[str]:
    starts = (name[:at] for at, sign in enumerate(name) if sign == ".")
    return [start for start in starts if start in parents] if parents else []


def _columns_needed(features: Mapping[str, FeatureSpec], header: Sequence[str]) -> dict[str, str]:
    """For each name that the features use, the column behind it: itself, or the date of an age."""
    known = set(map(fold, header))
    needed = {}
    for feature, spec in features.items():
        for name in names_in(feature, spec.expr) if spec.expr else [feature]:
            column = name if fold(name) in known else name.removesuffix(AGE_SUFFIX)
            if fold(column) not in known:
                raise InputError(
                    f"column {quoted(name)} is missing{suggestion(name, header)}, "
                    f"and the spec's feature {quoted(feature)} needs it",
                    column=name,
                )
            needed[name] = column
    return needed


def _check_names(first: Source, names: Sequence[str], spec: Spec) -> None:
    if len(names) > MAX_FEATURES:
        raise InputError(
            f"{first.name} has {len(names):,} columns to learn from, and the limit is "
            f"{MAX_FEATURES:,}; list fewer in a spec",
            file=first.file,
        )
    roles = filter(None, [spec.label, spec.as_of_column, spec.time, *spec.groups])
    for name in (*roles, *names, *(spec.features or ())):
        if name.startswith("^") and name.endswith("$"):
            cause = f"polars takes the name {quoted(name)} for a pattern; rename it"
            raise InputError(cause, column=name)
