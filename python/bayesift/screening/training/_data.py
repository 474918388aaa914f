"""Checked accounts, judged and read for training."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Self

import numpy as np

from bayesift._base._errors import InputError, quoted
from bayesift._columns._kinds import DateKind, Kind, NumberKind
from bayesift._tables._batches import Batch
from bayesift._tables._cells import is_plain
from bayesift._tables._rejects import Rejects
from bayesift._tables._sources import Source
from bayesift.screening.labels._queues import warn_of_richer_tables
from bayesift.screening.trained._label_column import LabelColumn
from bayesift.screening.trained._preparation import Preparation
from bayesift.screening.training._accounts import Accounts
from bayesift.screening.training._columns import TrainingColumns
from bayesift.screening.training._copies import row_keys
from bayesift.screening.training._folds import as_numbers
from bayesift.screening.training._planning import ColumnPlan, Planner
from bayesift.screening.training._raw_columns import RawColumns
from bayesift.screening.training._reader import Reader
from bayesift.screening.training._spec import Spec
from bayesift.screening.training._text_styles import text_features
from bayesift.screening.training._usability import unix_unit

# Without a time column, so many columns of dates are tried in its place.
DATES_TO_TRY = 3
_UNSHARED = "the counts of its groups do not help"
_UNHELPFUL = "it is free text that does not help on held-out rows"


@dataclass(frozen=True)
class TrainingData:
    reader: Reader
    left_out: dict[str, str]
    accounts: Accounts
    # Rows that gave way to a later one with the same id.
    superseded: int

    def with_texts(self, names: list[str]) -> Self:
        """With these features of categories as texts, which a table may then lack."""
        old, cells = self.reader.preparation, self.accounts.inputs
        taken = {*self.reader.chosen.names, *old.features}
        new = old.replacing({name: text_features(cells[name], taken) for name in names})
        optional = [name for name in old.inputs if name in (*old.optional, *names)]
        return self._with(replace(new, optional=optional))

    def without(self, names: list[str]) -> Self:
        """Without these features, which do not help."""
        return self._with(self.reader.preparation.without(names))

    def _with(self, preparation: Preparation) -> Self:
        preparation, accounts = preparation.without([]), self.accounts
        old = self.reader.preparation
        unused = [name for name in old.given if name not in preparation.inputs]
        texts = {one.inputs[0] for one in old.texts}
        left_out = {name: _UNHELPFUL if name in texts else _UNSHARED for name in unused}
        left_out = self.left_out | {x: why for x, why in left_out.items() if x not in self.left_out}
        _check_some_remain(ColumnPlan(preparation, left_out))
        features = preparation.with_cells(accounts.features, accounts.inputs)
        accounts = replace(
            accounts,
            inputs=accounts.inputs[list(preparation.inputs)],
            features=features[list(preparation.features)],
        )
        reader = replace(self.reader, preparation=preparation)
        return replace(self, reader=reader, left_out=left_out, accounts=_in_order(accounts))


def prepare(
    batches: list[Batch], chosen: TrainingColumns, spec: Spec, as_of: date | None, rejects: Rejects
) -> TrainingData:
    """`batches` have all the rows of their sources as typed. Once judged, they are read again."""
    batches = [batch for batch in batches if len(batch)] or batches
    try:
        survey = RawColumns([batch.well_formed() for batch in batches])
        with chosen.labelling.blamed(batches[0].source):
            label = label_column(survey, spec, chosen)
        with batches[0].source.blamed():
            time = {spec.time: time_kind(survey, spec.time)} if spec.time else {}
        has_label = label.marks(survey.table[spec.label]).is_not_null().to_numpy()
        plan = Planner(chosen, spec, as_of or latest_day(survey, spec)).plan(survey, has_label)
        _check_some_remain(plan)
    except InputError:
        # The bad rows may be why the rest make no sense.
        rejects.check_some_remain(sum(len(rejects.sift(batch)) for batch in batches))
        raise
    reader, dates = Reader(chosen, plan.preparation, label, as_of, time), list[str]()
    if not time:
        dates = [spec.as_of_column] if spec.as_of_column else _dates(survey, chosen.names)
    parts: dict[Source, list[Accounts]] = {batch.source: [] for batch in batches}
    for batch in reader.read(list(parts), rejects, dates):
        parts[batch.source].append(reader.accounts(batch, dates))
    accounts = Accounts.joined([one for own in parts.values() for one in own])
    rejects.check_some_remain(rows := len(accounts))
    if spec.banned is None:
        drawn = {
            source: np.concatenate([one.is_fake[~one.is_verdict] for one in own])
            for source, own in parts.items()
        }
        warn_of_richer_tables({source: one for source, one in drawn.items() if len(one)})
    if accounts.ids:
        accounts = accounts[accounts.ids.last_rows()]
    return TrainingData(reader, plan.left_out, _in_order(accounts), rows - len(accounts))


def _in_order(accounts: Accounts) -> Accounts:
    """So that the folds depend on the accounts alone."""
    ties: list[Any] = [accounts.is_verdict, accounts.is_random, *map(as_numbers, accounts.times)]
    return accounts[np.lexsort([*ties, row_keys(accounts.features, accounts.is_fake)])]


def label_column(survey: RawColumns, spec: Spec, chosen: TrainingColumns) -> LabelColumn:
    chosen.labelling.check_some_match()
    has_blanks = chosen.labelling.blanks > 0
    try:
        return LabelColumn.learn(survey.table[spec.label], spec.positive, has_blanks=has_blanks)
    except InputError as error:
        if unmatched := chosen.labelling.unmatched():
            raise InputError(f"{error}. Also, {unmatched}", column=spec.label) from None
        raise


def time_kind(survey: RawColumns, name: str) -> Kind:
    cells = survey.columns[name]
    if is_plain(cells.column.dtype) and cells.kind in (DateKind(), NumberKind()):
        return cells.kind
    if is_plain(cells.column.dtype):
        # Microseconds and nanoseconds have as many digits as a code.
        numbers = survey.read({name: NumberKind()})[0][name]
        if numbers.count() >= 0.9 * cells.column.count() and unix_unit(numbers.drop_nulls()):
            return NumberKind()
    raise InputError(f"the time {quoted(name)} must hold dates, or else numbers", column=name)


def latest_day(survey: RawColumns, spec: Spec) -> date | None:
    if (name := spec.as_of_column) is None:
        return None
    days = survey.read({name: DateKind()})[0][name].drop_nulls()
    if days.is_empty():
        raise InputError(f"no row has a date in the as-of column {quoted(name)}", column=name)
    return days.dt.date().sort()[-1]  # type: ignore[no-any-return]


def _dates(survey: RawColumns, names: list[str]) -> list[str]:
    plain = (survey.columns[name] for name in names if is_plain(survey.table[name].dtype))
    return [one.column.name for one in plain if one.kind == DateKind()][:DATES_TO_TRY]


def _check_some_remain(plan: ColumnPlan) -> None:
    if not plan.preparation.features:
        reasons = "".join(f"; {quoted(name)}: {why}" for name, why in plan.left_out.items())
        raise InputError(f"no column can be learned from{reasons}")
