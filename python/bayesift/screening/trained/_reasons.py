"""Reasons for a score: its strongest terms as text, or the whole sum."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import polars as pl

from bayesift import _core
from bayesift._base._errors import InputError, quoted
from bayesift._base._turns import cached_property
from bayesift._base._types import Codes, Floats, is_whole
from bayesift._columns._layout import encoder_of, states_in
from bayesift._columns._table import borrow_table
from bayesift._scoring._scorer import Scorer
from bayesift._scoring._terms import Lookup
from bayesift.screening._odds import probability
from bayesift.screening._results import Breakdown, PairTerm, Term
from bayesift.screening.trained._conditions import Conditions
from bayesift.screening.trained._preparation import Preparation
from bayesift.screening.trained._profile import Profile
from bayesift.screening.trained._ranges import ranges_of

MAX_REASONS = 1000


def check_reasons(count: int) -> None:
    if not (is_whole(count) and 0 <= count <= MAX_REASONS):
        raise InputError(
            f"the number of reasons must be whole, from 0 to {MAX_REASONS:,}, not {quoted(count)}"
        )


def reason_columns(count: int) -> list[str]:
    check_reasons(count)
    return [f"reason_{rank}" for rank in range(1, count + 1)]


class Explainer:
    def __init__(self, preparation: Preparation, scorer: Scorer, profile: Profile) -> None:
        self._preparation, self._scorer, self._profile = preparation, scorer, profile
        self.conditions = [
            Conditions(feature, ranges_of(scorer, profile, at), profile.are_whole[at])
            for at, feature in enumerate(preparation.features.values())
        ]

    def states(self, table: _core.Table) -> list[Codes]:
        return [encoder_of(one.layout).encode(table, at) for at, one in enumerate(self.conditions)]

    def screen(
        self, table: _core.Table, inputs: pl.DataFrame, names: Sequence[str]
    ) -> tuple[Floats, list[Floats], list[pl.Series]]:
        """The log-odds, each feature's counts by the profile's states, and a reason for each name.

        Those beyond the number of features are null.
        """
        ranks = min(len(names), len(self.conditions))
        cells = self._named(inputs) if ranks else None
        log_odds, counts, found = self._refined.native.screen(table, cells, self._wording, ranks)
        reasons = pl.DataFrame(found).get_columns() if ranks else []
        reasons += [one.clear(table.rows) for one in reasons[:1]] * (len(names) - ranks)
        return log_odds, counts, list(map(pl.Series.alias, reasons, names))

    def screen_one(self, values: list[Any], count: int) -> tuple[float, list[str]]:
        """The log-odds and reasons, from a lone account's features and the cells that they cite."""
        check_reasons(count)
        return self._refined.native.screen_one(
            values, self._wording, min(count, len(self.conditions))
        )

    def breakdown(self, inputs: pl.DataFrame, features: pl.DataFrame, cut: float) -> Breakdown:
        """Of the one account in `features`."""
        table = self._scorer.columns.borrow(features, "Screener")
        explanation, log_odds = self._scorer.explain(table), float(self._scorer.scores(table)[0])
        terms, own = [], self._own_terms(table)
        values = self._preparation.with_cells(features, inputs).row(0)
        cells = self._named(inputs)
        for at, (conditions, (state,)) in enumerate(
            zip(self.conditions, self.states(table), strict=True)
        ):
            reals, fakes = self._profile.counts_in(at, conditions.layout)[state]
            contribution = float(explanation.contributions[0, at])
            (fine,) = encoder_of(self._profile.features[at].layout).encode(table, at)
            condition = self._wording.of(at, fine, contribution, cells)
            said = conditions.feature.name, values[at], condition
            terms.append(Term(*said, contribution, int(fakes), int(reals), own[at,]))
        pairs = [
            PairTerm(
                (terms[first].feature, terms[second].feature),
                (terms[first].condition, terms[second].condition),
                own[first, second],
            )
            for (first, second), _ in self._scorer.interactions
        ]
        return Breakdown(
            probability=float(probability(log_odds)),
            log_odds=log_odds,
            flagged=log_odds > cut,
            baseline=float(explanation.baseline),
            contributions={term.feature: term.contribution for term in terms},
            terms=tuple(sorted(terms, key=lambda term: -abs(term.contribution))),
            pairs=tuple(sorted(pairs, key=lambda pair: -abs(pair.contribution))),
        )

    def _named(self, inputs: pl.DataFrame) -> _core.Table | None:
        cells = [key.of(inputs) for key in self._preparation.cited]
        table = pl.DataFrame([one.alias(str(at)) for at, one in enumerate(cells)])
        return borrow_table(table, allow_empty=True)[1] if cells else None

    def _own_terms(self, table: _core.Table) -> dict[tuple[int, ...], float]:
        """Of the first account, by the positions of a feature or a pair."""
        lookups = self._scorer.lookups
        states = {at: encoder_of(one.layout).encode(table, at)[0] for at, one in lookups.items()}
        return {(at,): float(one.terms[states[at], 0]) for at, one in lookups.items()} | {
            tuple(pair): float(terms[*(lookups[at].places[states[at]] for at in pair), 0])
            for pair, terms in self._scorer.interactions
        }

    @cached_property
    def _refined(self) -> Scorer:
        """The scorer on the profile's bins, which tell apart whatever it or a condition does."""
        lookups = {}
        for at, (terms, counts) in enumerate(
            zip(self._scorer.lookups.values(), self._profile.features, strict=True)
        ):
            states = states_in(counts.layout, terms.layout)
            places = [terms.places[state] for state in states] if terms.places else ()
            lookups[at] = Lookup(counts.layout, terms.terms[states], places)
        return replace(self._scorer, lookups=lookups)

    @cached_property
    def _wording(self) -> _core.Conditions:
        words = []
        for conditions, counts in zip(self.conditions, self._profile.features, strict=True):
            each, wording = conditions.each(), conditions.feature.wording(conditions.subject)
            states = states_in(counts.layout, conditions.layout)
            words.append(([each[state] for state in states], wording))
        return _core.Conditions(words)

    def __reduce__(self) -> tuple[type[Self], tuple[Preparation, Scorer, Profile]]:
        return type(self), (self._preparation, self._scorer, self._profile)
