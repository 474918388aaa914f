"""The screener: trained on checked accounts, it gives every account a probability of being fake."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Literal, Self, Unpack, overload

import polars as pl

from bayesift._base import _model_file
from bayesift._base._errors import InputError
from bayesift._base._files import together
from bayesift._base._forks import check_polars_works
from bayesift._base._turns import cached_property
from bayesift._base._types import FilePath, Json
from bayesift._tables._formats import open_each, open_sources
from bayesift._tables._mappings import fields_in
from bayesift._tables._paths import check_outputs
from bayesift._tables._reading import ReadOptions
from bayesift._tables._rejects import Rejects, setting_aside
from bayesift._tables._sinks import write_batches
from bayesift._tables._sources import Source
from bayesift.screening._results import (
    Breakdown,
    Comparison,
    Decision,
    Evaluation,
    Period,
    ReasonedScore,
    Score,
    Summary,
)
from bayesift.screening.evaluating._comparison import compare
from bayesift.screening.evaluating._figures import evaluate
from bayesift.screening.evaluating._labelled import Labelled, LabelledRun
from bayesift.screening.neighbours._context import find_neighbours, for_both
from bayesift.screening.neighbours._farms import Farms
from bayesift.screening.neighbours._history import History
from bayesift.screening.scoring._job import Job
from bayesift.screening.scoring._lookup import find_features, own_id
from bayesift.screening.scoring._run import Run
from bayesift.screening.scoring._score_tables import ROW, ScoreTables, check_carried, collected
from bayesift.screening.scoring._single import SingleScorer
from bayesift.screening.scoring._stream import ScoreStream
from bayesift.screening.trained._format_1 import migrated
from bayesift.screening.trained._model import Model
from bayesift.screening.trained._preparation import AsOf, parse_as_of
from bayesift.screening.trained._thresholds import Costs


@dataclass(frozen=True, eq=False, repr=False)
class Screener:
    """Gives every account a probability of being fake, with reasons.

    Get one from `Screener.train` or `bayesift.load`. It holds a calibrated model, the way to
    read each column, and when to flag.

    Notes
    -----
    A *table* is a path or glob (CSV, Parquet, JSON or xlsx), a pandas or polars frame, an
    Arrow stream such as a DuckDB relation or an ADBC cursor, or a list of them. The methods
    that take one share these options:

    `as_of` is the date on which ages are counted: a date, an ISO string or ``"today"``. In
    scoring it defaults to the one given in training.

    `context` and `links` are for a model that was trained with `groups` or `links`: other
    accounts, which count as neighbours but are not scored, and the links. Only the context's
    labels are used.

    `rejects` is a CSV file in which to set bad rows aside. Without it, the first is an
    error.

    `**reading` is what a file cannot say for itself: its `encoding` if not UTF-8, its
    `decimal` mark (``"point"`` or ``"comma"``), its `date_order` (``"dmy"`` or ``"mdy"``),
    and a workbook's `sheet`.

    Examples
    --------
    >>> import polars as pl
    >>> import bayesift as bs
    >>> checked = pl.DataFrame({"posts": [0, 0, 0, 5, 7, 9] * 50, "fake": [1, 1, 0, 0, 0, 0] * 50})
    >>> screener = bs.Screener.train(checked)
    >>> screener.score(pl.DataFrame({"posts": [0, 30]}))["flagged"].to_list()
    [True, False]
    """

    _model: Model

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
        ignore: Sequence[str] | None = None,
        kinds: Mapping[str, str] | None = None,
        labels: Any = None,
        banned: Any = None,
        base_rate: float | None = None,
        verdicts: Any = None,
        as_of_column: str | None = None,
        time: str | None = None,
        groups: Sequence[str] | None = None,
        links: Any = None,
        rejects: FilePath | None = None,
        **reading: Unpack[ReadOptions],
    ) -> Self:
        """Learn from checked accounts, or from a ban list.

        Parameters
        ----------
        data : table
            The accounts, as they were exported.
        label : str, optional
            The column that says which are fake, by default ``"fake"``. It holds 0/1, true/false
            or yes/no. A row whose label is blank is left out.
        id : str, optional
            The column that scores will carry. Of rows with the same id, only the last counts.
        spec : path or mapping, optional
            A TOML file of settings and features. Arguments given here override it.
        model : {"weighted", "tan", "naive"}, optional
            The classifier. The first is the default, and the most accurate.
        positive : object, optional
            The label of a fake, if labels are of another sort.
        ignore : list of str, optional
            Columns to leave out. The name of a nested object stands for all its fields.
        kinds : mapping, optional
            For a column that training should not judge for itself, ``"categorical"``,
            ``"number"``, ``"date"`` or ``"text"``.
        labels : table, optional
            The id and the label of accounts that were drawn at random, to be joined to `data`.
        banned : table or ids, optional
            In place of labels, the ids of known fakes. Every other account is unlabelled.
        base_rate : float, optional
            The share of fakes among all accounts. For a ban list, it is otherwise estimated.
        verdicts : table, optional
            Review queues with their labels filled in. They are fitted on, but only rows marked
            ``sampled`` count towards calibration, thresholds, the rate and drift.
        as_of_column : str, optional
            The column with the date on which each row's ages are counted.
        time : str, optional
            The column that says when each account arrived. Held-out figures, calibration and
            thresholds then come from later accounts, scored by models of earlier ones.
        groups : list of str, optional
            Columns whose value accounts can share, such as an IP address. The earlier accounts
            with the same value are counted, whether labelled or not. It needs `time`.
        links : table, optional
            The columns ``source`` and ``target``, or the id column and a key that accounts share.
        as_of, rejects, **reading : optional
            See `Screener`.

        Returns
        -------
        Screener
            Its `held_out` says how well it does.
        """
        # Imported here so that scoring never waits for scikit-learn or pydantic.
        from bayesift.screening.training._passes import learn
        from bayesift.screening.training._spec import read_spec

        settings = read_spec(
            spec,
            label=label,
            id=id,
            model=model,
            positive=positive,
            ignore=ignore,
            kinds=kinds,
            labels=labels,
            banned=banned,
            base_rate=base_rate,
            verdicts=verdicts,
            as_of_column=as_of_column,
            time=time,
            groups=groups,
            links=links,
        )
        check_outputs([rejects], [data, spec, *settings.tables.values()])
        check_carried([settings.id or ROW])
        with setting_aside(rejects) as bad_rows:
            return cls(learn(data, settings, parse_as_of(as_of), bad_rows, reading))

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the features in use."""
        return tuple(self._model.preparation.features)

    @property
    def left_out(self) -> dict[str, str]:
        """The training columns that are not used, each with its reason."""
        return dict(self._model.left_out)

    @property
    def held_out(self) -> Evaluation:
        """Figures from training, with each account scored by a model that had not seen it."""
        return self._model.figures()

    @property
    def held_out_by_period(self) -> tuple[Period, ...]:
        """The same for each period, from `first` to `last`, if training was given `time`."""
        return self._model.figures_by_period()

    @property
    def decision(self) -> Decision:
        """The base rate and the threshold, with the precision and recall to expect of them."""
        return self._model.policy.describe(self._model.held_out_scores)

    @property
    def as_of(self) -> date | None:
        """The as-of date of training, if any feature depends on an age."""
        return self._model.preparation.as_of

    def with_decision(
        self,
        base_rate: float | None = None,
        threshold: float | None = None,
        costs: Costs | None = None,
        min_precision: float | None = None,
    ) -> Self:
        """Change when accounts are flagged, with no training. Give at most one of the last three.

        Parameters
        ----------
        base_rate : float, optional
            The share of fakes among the accounts to be scored. It moves every probability.
        threshold : float, optional
            Flag above this probability.
        costs : pair or mapping, optional
            Or flag where that is cheaper, given the costs of a false alarm and of a miss.
        min_precision : float, optional
            Or flag as many as keep this precision, with 95% confidence. It is an error if the
            labels cannot show it.

        Returns
        -------
        Screener
            A new one. What was not given stays as it is.
        """
        model = self._model
        policy = model.policy.changed(
            model.held_out_scores, base_rate, threshold, costs, min_precision
        )
        return type(self)(replace(model, policy=policy))

    def score(
        self,
        frame: Any,
        reasons: int = 0,
        *,
        keep: Sequence[str] = (),
        top: int | None = None,
        sample: int | None = None,
        skip: Any = None,
        context: Any = None,
        links: Any = None,
        as_of: AsOf = None,
        rejects: FilePath | None = None,
        **reading: Unpack[ReadOptions],
    ) -> pl.DataFrame:
        """Score a table of accounts, in memory.

        Parameters
        ----------
        frame : table
            The accounts.
        reasons : int, optional
            Give so many of each account's strongest terms, in words.
        keep : list of str, optional
            Columns to carry along.
        top : int, optional
            Give only so many accounts, the highest log-odds first.
        sample : int, optional
            Give so many accounts drawn at random, after any `top` ones. A column ``sampled``
            marks them.
        skip : table or ids, optional
            Accounts to leave out, such as those of earlier queues.
        context, links, as_of, rejects, **reading : optional
            See `Screener`.

        Returns
        -------
        polars.DataFrame
            In input order: the id (or the row's number, from 1), ``probability``, ``log_odds``,
            ``flagged``, the reasons and the kept columns.
        """
        check_outputs([rejects], [frame, skip, context, links])
        tables = self._tables(reasons, keep, top, sample, skip, reading)
        sources = self._sources(frame, tables.carried, reading, is_scored=True)
        with setting_aside(rejects) as bad_rows:
            find_neighbours(self._model, sources, context, links, bad_rows, reading)
            run = Run(self._model, sources, tables.carried, as_of)
            return collected(tables.of(run.scored(bad_rows, tables.reasons)))

    def score_file(
        self,
        source: Any,
        destination: FilePath,
        *,
        reasons: int = 0,
        keep: Sequence[str] = (),
        top: int | None = None,
        sample: int | None = None,
        skip: Any = None,
        context: Any = None,
        links: Any = None,
        as_of: AsOf = None,
        rejects: FilePath | None = None,
        progress: bool = False,
        **reading: Unpack[ReadOptions],
    ) -> Summary:
        """Stream what `score` gives to a file, in flat memory, and check the run against training.

        Parameters
        ----------
        source : table
            The accounts.
        destination : str or path
            Its name decides the format: CSV, Parquet or JSON Lines.
        reasons, keep, top, sample, skip : optional
            As for `score`.
        progress : bool, optional
            Show a bar, if standard error is a terminal.
        context, links, as_of, rejects, **reading : optional
            See `Screener`.

        Returns
        -------
        Summary
            With the estimated share of fakes, and each feature's drift. Severe drift warns.
        """
        check_outputs([rejects], [source, skip, context, links], scores=destination)
        tables = self._tables(reasons, keep, top, sample, skip, reading)
        sources = self._sources(source, tables.carried, reading, is_scored=True)
        job = Job(self._model, sources, tables, context, links, as_of, rejects, reading)
        with together(), closing(job.tables(shows_progress=progress)) as batches:
            write_batches(batches, destination)
        job.warn_of_drift()
        assert job.summary
        return job.summary

    def score_stream(
        self,
        data: Any,
        *,
        reasons: int = 0,
        keep: Sequence[str] = (),
        top: int | None = None,
        sample: int | None = None,
        skip: Any = None,
        context: Any = None,
        links: Any = None,
        as_of: AsOf = None,
        rejects: FilePath | None = None,
        **reading: Unpack[ReadOptions],
    ) -> ScoreStream:
        """Give what `score` does as an Arrow stream, which a database can ingest in flat memory.

        Parameters
        ----------
        data : table
            If it comes from a database, write the scores through another connection.
        reasons, keep, top, sample, skip : optional
            As for `score`.
        context, links, as_of, rejects, **reading : optional
            See `Screener`.

        Returns
        -------
        ScoreStream
            It can be read once, and then has the run's `summary`.
        """
        check_outputs([rejects], [data, skip, context, links])
        tables = self._tables(reasons, keep, top, sample, skip, reading)
        sources = self._sources(data, tables.carried, reading, is_scored=True)
        return ScoreStream(
            Job(self._model, sources, tables, context, links, as_of, rejects, reading)
        )

    @overload
    def score_one(  # type: ignore[overload-overlap]
        self,
        account: Mapping[str, Any],
        *,
        reasons: Literal[0] = ...,
        history: History | None = ...,
        as_of: AsOf = ...,
    ) -> Score: ...
    @overload
    def score_one(
        self,
        account: Mapping[str, Any],
        *,
        reasons: int,
        history: History | None = ...,
        as_of: AsOf = ...,
    ) -> ReasonedScore: ...
    def score_one(
        self,
        account: Mapping[str, Any],
        *,
        reasons: int = 0,
        history: History | None = None,
        as_of: AsOf = None,
    ) -> Score:
        """Score one account, in microseconds.

        Parameters
        ----------
        account : mapping
            From column to value, with None for a blank. It may be nested.
        reasons : int, optional
            Give up to so many of the strongest terms in words, as the result's `reasons`.
        history : History, optional
            The earlier accounts, for a model that counts groups. This one is not added to it.
        as_of : date or str, optional
            See `Screener`.

        Returns
        -------
        Score or ReasonedScore
            The latter with `reasons`.
        """
        return self._single.score(account, as_of, reasons, history)

    def history(self, earlier: Any = (), **reading: Unpack[ReadOptions]) -> History:
        """Keep recent accounts in memory, so that `score_one` can count an account's groups.

        Parameters
        ----------
        earlier : table, optional
            The accounts of the last week, in any order, with the id, time and group columns.
        **reading : optional
            See `Screener`.

        Returns
        -------
        History
            Give each new account to its `add`. It serves one process.
        """
        tables = () if earlier is None else earlier
        return History(self._model, open_each(tables, self._model.columns([]), reading))

    def to_sql(
        self, table: str, dialect: str = "duckdb", as_of: AsOf = None, *, terms: bool = False
    ) -> str:
        """The model as one SELECT, which gives the id, probability, log_odds and flagged.

        It needs the extra ``sql``. A feature that the database cannot compute is an error.

        Parameters
        ----------
        table : str
            The table or view of accounts, such as ``"accounts"`` or ``"app.accounts"``.
        dialect : {"duckdb", "postgres", "spark", "sqlite"}
            The database.
        as_of : date or str, optional
            The date on which ages are counted. By default it is the database's current date.
        terms : bool, optional
            Add each feature's part of the log-odds, in a column ``NAME_term``.

        Returns
        -------
        str
        """
        # Imported here since they need sqlglot.
        from bayesift.screening.sql._dialects import Dialect
        from bayesift.screening.sql._select import select

        return select(self._model, table, Dialect(dialect), parse_as_of(as_of), terms)

    def explain(
        self,
        account: Any,
        *,
        id: object = None,
        context: Any = None,
        links: Any = None,
        as_of: AsOf = None,
        **reading: Unpack[ReadOptions],
    ) -> Breakdown:
        """Show one account's score term by term, with the training accounts behind each term.

        Parameters
        ----------
        account : mapping or table
            From column to value; or with `id`, a table in which to find the account.
        id : object, optional
            Its id or, if the model has no id column, its row's number.
        context, links, as_of, **reading : optional
            See `Screener`.

        Returns
        -------
        Breakdown
            Its terms add up to the log-odds.
        """
        if id is None and isinstance(account, Mapping) and not (context is None and links is None):
            # As a table of one row, it can have neighbours.
            account = pl.DataFrame([fields_in(account)])
            id = own_id(account, self._model.id)
        if id is not None:
            sources = self._sources(account, [*filter(None, [self._model.id])], reading)
            find_neighbours(self._model, sources, context, links, Rejects(remedy=""), reading)
            model, inputs, features = find_features(self._model, sources, id, as_of)
        elif reading:
            raise InputError(f"{', '.join(reading)} applies to a table; give its account's id=")
        else:
            model, inputs, features = self._single.features(account, as_of)
        return model.explainer.breakdown(inputs, features, model.policy.cut)

    def evaluate(
        self,
        data: Any,
        *,
        labels: Any = None,
        context: Any = None,
        links: Any = None,
        as_of: AsOf = None,
        report: FilePath | None = None,
        rejects: FilePath | None = None,
        **reading: Unpack[ReadOptions],
    ) -> Evaluation:
        """Compare scores with known labels. It warns if those accounts were trained on.

        Parameters
        ----------
        data : table
            The accounts. Of rows with the same id, only the last counts.
        labels : table, optional
            The id and the label of checked accounts, if `data` has no labels.
        report : str or path, optional
            An HTML page to write, with curves, thresholds and each feature's terms.
        context, links, as_of, rejects, **reading : optional
            See `Screener`.

        Returns
        -------
        Evaluation
            Precision, recall, ROC AUC and the like.
        """
        check_outputs([report, rejects], [data, labels, context, links])
        model = self._model
        sources = self._sources(data, [model.label.column], reading)
        with together(), setting_aside(rejects) as bad_rows:
            accounts_index = find_neighbours(model, sources, context, links, bad_rows, reading)
            run = LabelledRun(model, sources, labels, as_of, reading)
            labelled = Labelled.collect(run, bad_rows)
            labelled.check_both_classes(run)
            if accounts_index:
                accounts_index.warn_of_known(labelled.numbers)
            figures = evaluate(labelled.log_odds, labelled.is_fake, model.policy.cut)
            if report is not None:
                # Imported here so that scoring never waits for Jinja.
                from bayesift.screening.evaluating._report import write_report

                write_report(report, run, labelled, figures, bad_rows.count, Farms(accounts_index))
        return figures

    def compare(
        self,
        new: "Screener",
        data: Any,
        *,
        labels: Any = None,
        context: Any = None,
        links: Any = None,
        as_of: AsOf = None,
        rejects: FilePath | None = None,
        **reading: Unpack[ReadOptions],
    ) -> Comparison:
        """Show what would change if another screener took the place of this one.

        Parameters
        ----------
        new : Screener
            The other screener.
        data : table
            The accounts for both to score. They need no labels.
        labels : table, optional
            The id and the label of checked accounts, to be joined to `data`.
        context, links, as_of, rejects, **reading : optional
            See `Screener`.

        Returns
        -------
        Comparison
            Who is newly flagged and who no longer is; with labels, whether that is better.
        """
        if not isinstance(new, Screener):
            raise InputError(f"new must be a Screener, not {type(new).__name__}")
        check_outputs([rejects], [data, labels, context, links])
        models = self._model, new._model
        sources = open_sources(data, models[0].columns(models[1].columns([])), reading)
        with setting_aside(rejects) as bad_rows:
            tables = for_both(models, sources, context, links, bad_rows, reading)
            return compare(models, tables, labels, as_of, bad_rows, reading)

    def save(self, path: FilePath) -> None:
        """Write the screener as JSON, for `bayesift.load` and the command line.

        Parameters
        ----------
        path : str or path
            The file is gzipped if its name ends in ``.gz``.
        """
        _model_file.save(path, "Screener", self._model.to_json())

    @classmethod
    def _from_json(cls, json: Json) -> Self:
        return cls(Model.from_json(json))

    @staticmethod
    def _from_format_1(json: Json) -> Json:
        return migrated(json)

    def __reduce__(self) -> tuple[type[Self], tuple[Model]]:
        return type(self), (self._model,)

    def __repr__(self) -> str:
        figures, rows = self._model.held_out, self._model.fingerprint.rows
        return (
            f"<Screener of {len(self.features)} features, trained on {rows:,} "
            f"accounts; held-out ROC AUC {figures.roc_auc:.3f}>"
        )

    @cached_property
    def _single(self) -> SingleScorer:
        return SingleScorer(self._model)

    def _tables(
        self,
        reasons: int,
        keep: Sequence[str],
        top: int | None,
        sample: int | None,
        skip: Any,
        reading: ReadOptions,
    ) -> ScoreTables:
        check_polars_works()
        tables = ScoreTables(self._model, reasons, keep, top, sample)
        tables.skip(skip, reading)
        return tables

    def _sources(
        self, data: Any, carried: Sequence[str], reading: ReadOptions, *, is_scored: bool = False
    ) -> list[Source]:
        # Finding the neighbours takes a pass of its own.
        is_read_once = is_scored and not self._model.preparation.relational
        return open_sources(data, self._model.columns(carried), reading, is_read_once=is_read_once)
