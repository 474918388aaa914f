"""The screener: trained on checked accounts, it gives every account a probability of being fake."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Self

import numpy as np
import polars as pl

from bayesift import _model_file
from bayesift._errors import InputError, listing, quoted, warn
from bayesift._scorer import Scorer
from bayesift._types import FilePath, Floats, Json
from bayesift.screening._fingerprint import Fingerprint, hash_rows
from bayesift.screening._formats import check_not_an_input, open_sources
from bayesift.screening._preparation import AsOf, Preparation, parse_as_of, placing_errors
from bayesift.screening._progress import progress_bar
from bayesift.screening._results import (
    Evaluation,
    Score,
    Summary,
    evaluate,
    is_flagged,
    probability,
)
from bayesift.screening._sinks import write_batches
from bayesift.screening._sources import Source
from bayesift.screening._verdicts import Verdicts

ROW = "row"
SCORE_COLUMNS = ("probability", "log_odds", "flagged")


@dataclass(frozen=True)
class _Scored:
    source: Source
    first_row: int
    batch: pl.DataFrame
    inputs: pl.DataFrame
    log_odds: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Screener:
    """A calibrated model together with the way to read its columns.

    Get one from `Screener.train` or `bayesift.load`. Wherever a method takes `data`, that is a
    path (CSV, Parquet or JSON Lines), a pandas or polars frame, or a list of them. `as_of` is the
    date on which ages are counted: a date, an ISO string or ``"today"``. In scoring it defaults to
    the one given in training.
    """

    _preparation: Preparation
    _verdicts: Verdicts
    _id: str | None
    _scorer: Scorer
    _held_out: Evaluation
    _left_out: dict[str, str]
    _fingerprint: Fingerprint

    @classmethod
    def train(
        cls,
        data: Any,
        label: str | None = None,
        id: str | None = None,
        spec: FilePath | Mapping[str, Any] | None = None,
        model: str | None = None,
        as_of: AsOf = None,
        *,
        positive: object = None,
    ) -> Self:
        """Learn from checked accounts.

        `label` (by default ``"fake"``) holds 0/1, true/false or yes/no, or else two values of which
        `positive` marks a fake. `id` names the column that scores will carry. `spec` is a TOML file
        or a mapping of the same shape; arguments given here override it.
        """
        # Imported here so that scoring never waits for scikit-learn or pydantic.
        from bayesift.screening._spec import read_spec
        from bayesift.screening._training_data import prepare

        marker = None if positive is None else str(positive)
        settings = read_spec(spec, label=label, id=id, model=model, positive=marker)
        _check_carried([settings.id or ROW])
        prepared = prepare(open_sources(data), settings, parse_as_of(as_of))

        from bayesift.screening._training import train

        scorer, held_out = train(prepared, settings)
        return cls(
            prepared.preparation,
            prepared.verdicts,
            settings.id,
            scorer,
            held_out,
            prepared.left_out,
            Fingerprint.of(hash_rows(prepared.inputs, prepared.is_fake)),
        )

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the features in use."""
        return tuple(self._preparation.features)

    @property
    def left_out(self) -> dict[str, str]:
        """The training columns that are not used, each with its reason."""
        return dict(self._left_out)

    @property
    def held_out(self) -> Evaluation:
        """Figures from training, with each account scored by a model that had not seen it."""
        return self._held_out

    @property
    def as_of(self) -> date | None:
        """The as-of date of training, if any feature depends on an age."""
        return self._preparation.as_of

    def score(self, frame: Any, *, keep: Sequence[str] = (), as_of: AsOf = None) -> pl.DataFrame:
        """The id (or row number, from 1), probability, log_odds, flagged and the `keep` columns."""
        return pl.concat(self._score_tables(open_sources(frame), keep, as_of))

    def score_file(
        self,
        source: Any,
        destination: FilePath,
        *,
        keep: Sequence[str] = (),
        as_of: AsOf = None,
        progress: bool = False,
    ) -> Summary:
        """Stream what `score` gives to a file, whose name decides its format, in flat memory."""
        check_not_an_input(destination, source)
        sources = open_sources(source)
        rows = flagged = 0
        with progress_bar(sources, progress) as show:

            def counted() -> Iterator[pl.DataFrame]:
                nonlocal rows, flagged
                for table in self._score_tables(sources, keep, as_of):
                    rows, flagged = rows + len(table), flagged + int(table["flagged"].sum())
                    show(rows)
                    yield table

            write_batches(counted(), destination)
        return Summary(rows, flagged)

    def score_one(self, account: Mapping[str, Any], *, as_of: AsOf = None) -> Score:
        """Score one account, given as a mapping from column to value."""
        inputs, day = self._preparation.read_one(account), parse_as_of(as_of) or self.as_of
        if as_of is None and day is not None:
            late = [name for name, cell in inputs.items() if isinstance(cell, date) and cell > day]
            if late:
                _warn_of_late_dates("the account", late, day)
        features = self._preparation.derive_one(inputs, day)
        (log_odds,) = self._scorer.native.score_one(features, "sums").tolist()
        return Score(float(probability(log_odds)), log_odds, is_flagged(log_odds))

    def evaluate(self, data: Any, *, as_of: AsOf = None) -> Evaluation:
        """Compare scores with the labels in `data`. Warns if those rows were trained on."""
        sources, label = open_sources(data), self._verdicts.column
        scores, labels, hashes = [], [], []
        for scored in self._score_batches(sources, [label], as_of):
            with placing_errors(scored.source, scored.first_row):
                labels.append(self._verdicts.read(scored.batch))
            scores.append(scored.log_odds)
            hashes.append(hash_rows(scored.inputs, labels[-1]))
        is_fake = np.concatenate(labels)
        if is_fake.all() or not is_fake.any():
            raise InputError(
                f"{sources[0].name}: column {quoted(label)} holds one class only; "
                "evaluation needs both fake and real accounts"
            )
        if (share := self._fingerprint.share_of(np.concatenate(hashes))) >= 0.05:
            extent = "this is" if share == 1 else f"about {share:.0%} of these rows are in"
            warn(
                f"{extent} the training data, so these figures flatter the model; "
                "evaluate on accounts that it has not seen"
            )
        return evaluate(np.concatenate(scores), is_fake)

    def save(self, path: FilePath) -> None:
        """Write the screener as JSON, for `bayesift.load` and the command line."""
        model = {
            "preparation": self._preparation.to_json(),
            "label": self._verdicts.to_json(),
            "id": self._id,
            "scorer": self._scorer.to_json(),
            "held_out": dict(self._held_out),
            "left_out": list(self._left_out.items()),
            "fingerprint": self._fingerprint.to_json(),
        }
        _model_file.save(path, "Screener", model)

    @classmethod
    def _from_json(cls, json: Json) -> Self:
        screener = cls(
            Preparation.from_json(json["preparation"]),
            Verdicts.from_json(json["label"]),
            json["id"],
            Scorer.from_json(json["scorer"]),
            Evaluation(**json["held_out"]),
            dict(json["left_out"]),
            Fingerprint.from_json(json["fingerprint"]),
        )
        if screener._scorer.columns.names != screener.features or screener._scorer.classes != 2:
            raise InputError("the scorer does not match the features")
        return screener

    def __repr__(self) -> str:
        return (
            f"<Screener of {len(self.features)} features, trained on {self._held_out.rows:,} "
            f"accounts; held-out ROC AUC {self._held_out.roc_auc:.3f}>"
        )

    def _score_tables(
        self, sources: Sequence[Source], keep: Sequence[str], as_of: AsOf
    ) -> Iterator[pl.DataFrame]:
        asked = [keep] if isinstance(keep, str) else keep
        kept = [name for name in dict.fromkeys(asked) if name != self._id]
        _check_carried(kept, numbers_rows=self._id is None)
        carried = kept if self._id is None else [self._id, *kept]
        rows, dtypes = 0, None
        for scored in self._score_batches(sources, carried, as_of):
            batch, log_odds = scored.batch, scored.log_odds
            numbers = np.arange(rows + 1, rows + 1 + len(batch))
            table = pl.DataFrame(
                {
                    self._id or ROW: numbers if self._id is None else batch[self._id],
                    "probability": probability(log_odds),
                    "log_odds": log_odds,
                    "flagged": is_flagged(log_odds),
                    **{name: batch[name] for name in kept},
                }
            )
            rows, dtypes = rows + len(batch), dtypes or table.schema
            yield _conformed(table, dtypes, scored.source)

    def _score_batches(
        self, sources: Sequence[Source], carried: Sequence[str], as_of: AsOf
    ) -> Iterator[_Scored]:
        preparation, day = self._preparation, parse_as_of(as_of) or self.as_of
        flags = [name for name, reader in preparation.inputs.items() if reader == "flag"]
        for source in sources:
            source.allow_absent(flags)
        # Every source's columns are checked before any row is scored.
        streams = [source.batches([*preparation.inputs, *carried]) for source in sources]
        is_date_assumed = as_of is None and day is not None
        for source, batches in zip(sources, streams, strict=True):
            first_row = 0
            for batch in batches:
                with placing_errors(source, first_row):
                    inputs = preparation.read(batch)
                    features = preparation.derive(inputs, day)
                if is_date_assumed and (late := _dates_after(inputs, day)):
                    is_date_assumed = False
                    _warn_of_late_dates(source.name, late, day)
                table = self._scorer.columns.borrow(features, "Screener")
                yield _Scored(source, first_row, batch, inputs, self._scorer.scores(table))
                first_row += len(batch)


def _dates_after(inputs: pl.DataFrame, day: date | None) -> list[str]:
    return [column.name for column in inputs if column.dtype == pl.Date and (column > day).any()]


def _warn_of_late_dates(origin: str, columns: Sequence[str], day: date | None) -> None:
    warn(
        f"{origin}: {listing(columns)} has dates after {day}, the as-of date of training, so "
        "those ages are negative; give --as-of (as_of= in Python)"
    )


def _check_carried(names: Sequence[str], *, numbers_rows: bool = False) -> None:
    for name in names:
        if name in SCORE_COLUMNS or (numbers_rows and name == ROW):
            raise InputError(f"the scores have a column {quoted(name)} of their own; rename yours")


def _conformed(table: pl.DataFrame, dtypes: pl.Schema, source: Source) -> pl.DataFrame:
    """Carried columns must have one type throughout; only a change to text loses nothing."""
    for name, dtype in table.schema.items():
        if dtype != dtypes[name]:
            if dtypes[name] != pl.String and dtype != pl.Null:
                raise InputError(
                    f"{source.name}: column {quoted(name)} holds {dtype}, but {dtypes[name]} in "
                    "the first table; score them separately"
                )
            table = table.with_columns(table[name].cast(dtypes[name]))
    return table
