"""Fitting and calibrating a screener's model, with figures from held-out accounts."""

from dataclasses import replace

import numpy as np
import polars as pl
from sklearn.base import clone

from bayesift._base._errors import warn
from bayesift._base._types import Floats
from bayesift._scoring._scorer import Scorer
from bayesift.classifiers._importances import as_shares
from bayesift.classifiers._naive_bayes import NaiveBayes
from bayesift.screening._odds import logit
from bayesift.screening.trained._model import Model
from bayesift.screening.trained._profile import Profile
from bayesift.screening.trained._score_counts import fake_share
from bayesift.screening.trained._thresholds import DecisionRule
from bayesift.screening.training._ban_list import Suspects, are_listed, chances_of_fake
from bayesift.screening.training._counting import (
    ClassTotals,
    Counter,
    Pass,
    TokenCounter,
    TrainingCounts,
)
from bayesift.screening.training._data import TrainingData
from bayesift.screening.training._dates import warn_of_ages, warn_of_change
from bayesift.screening.training._folds import Fold, class_sizes, folds_of, shuffled_folds
from bayesift.screening.training._held_out import HeldOut
from bayesift.screening.training._leaks import warn_of_leaks
from bayesift.screening.training._learner import Learner, with_ratios_of
from bayesift.screening.training._neighbours import goes_with_label
from bayesift.screening.training._spec import Spec
from bayesift.screening.training._texts import TextLearner, TokenCounts, as_new, scored

FEW_ACCOUNTS = 20
# A feature of groups or links is kept if it has this share of the evidence.
LEAST_SHARE = 0.01


def _unhelpful_neighbours(
    data: TrainingData, spec: Spec, texts: TextLearner, unhelpful_texts: list[str]
) -> list[str]:
    accounts, names = data.accounts, [one.name for one in data.reader.preparation.relational]
    if not (tried := [x for x in names if goes_with_label(accounts.features[x], accounts.is_fake)]):
        return names
    features = accounts.features_without({*unhelpful_texts, *set(names).difference(tried)})
    fitted = Learner(features, data.reader.preparation, spec, texts).fit(
        replace(accounts, features=features)
    )
    shares = dict(zip(features.columns, fitted.estimator.feature_importances_, strict=True))
    return [name for name in names if shares.get(name, 0) < LEAST_SHARE]


class Training:
    """`data` has all the accounts, or a sample that was drawn from each class at its `rates`.
    Then `count` goes over all of them."""

    def __init__(
        self, data: TrainingData, spec: Spec, rates: Floats | None = None, count: Pass | None = None
    ) -> None:
        accounts, candidates = data.accounts, data.reader.preparation.texts
        self._folds = folds_of(accounts, spec.time)
        texts = TextLearner.of_helpful(candidates, accounts, self._folds, bool(spec.time))
        unhelpful = [one.name for one in candidates if one.name not in texts.texts]
        if unhelpful := unhelpful + _unhelpful_neighbours(data, spec, texts, unhelpful):
            accounts = (data := data.without(unhelpful)).accounts
            self._folds = folds_of(accounts, spec.time)
        self._data, self._spec, self._rates, self._tokens = data, spec, rates, TokenCounts({})
        if count and texts.texts:
            self._tokens = count(TokenCounter(data.reader, texts))
            texts = texts.beside(accounts, self._tokens)
        self._learner = Learner(accounts.features, data.reader.preparation, spec, texts)
        self._suspects: Suspects | None = None
        self._is_fitted = np.ones(len(accounts), bool)
        if spec.banned is not None:
            self._set_suspects_aside()
        used = accounts[np.flatnonzero(self._is_fitted)]
        self._fitted = fitted = self._learner.fit(used)
        features = with_ratios_of(fitted.estimator._scorer, fitted.features)
        self._profile = Profile.of(fitted.scorer, features, used.is_fake)

    def _set_suspects_aside(self) -> None:
        accounts, rates = self._data.accounts, np.ones(2) if self._rates is None else self._rates
        scorer = self._learner.fit(accounts).estimator._scorer
        self._like_listed = self._learner.held_out(accounts, shuffled_folds(accounts))
        weights = 1 / rates[accounts.is_fake.astype(np.intp)]
        self._suspects, are_suspects = Suspects.find(
            accounts, weights, scorer, self._like_listed, self._spec.base_rate
        )
        self._is_fitted = ~are_suspects

    def counted(self, count: Pass) -> tuple["Training", TrainingCounts]:
        """All the accounts may have far more categories than the sample."""
        data, spec, fitted = self._data, self._spec, self._fitted
        kinds = dict(zip(fitted.scorer.columns.names, self._profile.kinds(), strict=True))
        limited = frozenset(() if spec.features else map(str, kinds.keys() - spec.kinds.keys()))
        texts = replace(self._learner.texts, rest={}), self._tokens
        models = fitted.estimator, NaiveBayes(kinds)
        counted = count(Counter(data.reader, *texts, *models, limited, self._suspects))
        if overfull := counted.overfull():
            return Training(data.with_texts(overfull), spec, self._rates, count).counted(count)
        return self, counted

    def model(self, superseded: int, counted: TrainingCounts | None = None) -> Model:
        """`counted` is of all the accounts, if the data is only a sample."""
        data, accounts, profile = self._data, self._data.accounts, self._profile
        seen = ClassTotals.of(accounts) if counted is None else counted.seen
        fitted, mix = self._fitted, np.bincount(accounts.is_fake[self._is_fitted])
        if counted is not None:
            at_sample_mix = clone(fitted.estimator).set_params(class_prior=mix / mix.sum())
            fitted = replace(fitted, estimator=counted.model.fitted(at_sample_mix))
            profile = replace(profile, features=tuple(counted.profile.statistics.counts.values()))
        weights = (seen.classes / np.bincount(accounts.is_fake))[accounts.is_fake.astype(np.intp)]
        self._warn(profile, weights)

        # Figures are for the mix of all the accounts, and the model is kept at the sample's.
        held_out, listed_share = self._held_out(weights), self._listed_share(weights)
        rate = min(held_out.share(held_out.weights) / (listed_share or 1), 1 - 1e-9)
        slope, intercept = 1.0, logit(rate) - logit(mix[1] / mix.sum())
        if self._spec.calibrate:
            held_out, slope, intercept = held_out.calibrated(listed_share)
        else:
            held_out = replace(held_out, scores=held_out.scores + intercept)
        if listed_share is not None:
            held_out = held_out.with_hidden_fakes(listed_share)
        shift = logit(rate) - logit(fake_share(held_out.histogram(0.0)))
        is_at_own_mix = counted is None and listed_share is None
        policy = DecisionRule(None if is_at_own_mix else rate, listed_share=listed_share or 1.0)
        scorer = fitted.scorer.rescaled(slope, intercept - shift)
        if fitted.texts or not accounts.is_random.all() or listed_share is not None:
            profile = self._expecting(profile, scorer, weights, listed_share)
        return Model(
            fitted.completed(data.reader.preparation),
            data.reader.label,
            self._spec.id,
            scorer,
            held_out.figures(),
            scores := held_out.histogram(shift),
            held_out.periods(accounts.times[self._spec.time], shift) if self._spec.time else (),
            profile,
            tuple(as_shares(fitted.estimator._evidence_with_ratios()).tolist()),
            data.left_out,
            superseded,
            seen.rows.fingerprint(),
            seen.ids.fingerprint() if seen.ids else None,
            policy.changed(scores, self._spec.base_rate, None, None, None),
        )

    def _held_out(self, weights: Floats) -> HeldOut:
        """Of the accounts drawn at random. With a ban list, the listed stand for the fakes."""
        accounts = self._data.accounts
        folds = [Fold(kept[self._is_fitted[kept]], held) for kept, held in self._folds]
        numbers = np.full(len(accounts), -1)
        for number, fold in enumerate(folds):
            numbers[fold.held] = number
        scores = self._learner.held_out(accounts, folds)
        is_fake = are_listed(accounts) if self._suspects else accounts.is_fake
        rows, counts = np.arange(len(accounts)), np.ones(len(accounts))
        whole = HeldOut(rows, numbers, scores, is_fake, weights, counts)
        return whole[accounts.is_random & (numbers >= 0)]

    def _listed_share(self, weights: Floats) -> float | None:
        if self._suspects is None:
            return None
        accounts = self._data.accounts
        fakes = self._suspects.base_rate * weights[accounts.is_random].sum()
        return min(float(weights[are_listed(accounts)].sum() / fakes), 1.0)

    def _expecting(
        self, profile: Profile, scorer: Scorer, weights: Floats, listed_share: float | None
    ) -> Profile:
        accounts, fitted, is_fitted = self._data.accounts, self._fitted, self._is_fitted
        others = scored(fitted.texts, accounts[np.flatnonzero(~is_fitted)])
        order = np.argsort(np.argsort(~is_fitted, kind="stable"))
        features = as_new(fitted.texts, accounts, pl.concat([fitted.features, others])[order])
        accounts = accounts[rows := np.flatnonzero(accounts.is_random)]
        features = with_ratios_of(fitted.estimator._scorer, features[rows])
        table = scorer.columns.borrow(features, "Screener")
        if listed_share is None:
            fakes = accounts.is_fake.astype(np.float64)
            return profile.expecting(table, fakes, 1 - fakes)
        scores, weights = self._like_listed[rows], weights[rows]
        chances = chances_of_fake(scores, are_listed(accounts), weights, listed_share)
        counts = weights / weights.max()
        return profile.expecting(table, counts * chances, counts * (1 - chances))

    def _warn(self, profile: Profile, weights: Floats) -> None:
        accounts, preparation = self._data.accounts, self._data.reader.preparation
        reals, fakes = np.bincount(accounts.is_fake, weights * accounts.is_random)
        if min(reals, fakes) < FEW_ACCOUNTS:
            warn(
                f"{class_sizes(fakes, reals, accounts)}; with so few of one kind, "
                "the probabilities and figures are rough"
            )
        warn_of_leaks(accounts.features.columns, profile)
        warn_of_ages(preparation, accounts)
        if self._spec.time is None:
            warn_of_change(self._learner, preparation, accounts[np.flatnonzero(self._is_fitted)])
