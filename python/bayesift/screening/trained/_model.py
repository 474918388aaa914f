"""Everything that a screener learns and saves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesift import _core
from bayesift._base import _model_file
from bayesift._base._errors import InputError
from bayesift._base._json import Count, parsed, plain
from bayesift._base._turns import cached_property
from bayesift._base._types import Floats, Json
from bayesift._scoring._scorer import Scorer
from bayesift.screening._results import MAX_LOG_ODDS, Evaluation, Period, Share
from bayesift.screening.features import Linked
from bayesift.screening.trained import _score_counts
from bayesift.screening.trained._fingerprint import Fingerprint
from bayesift.screening.trained._label_column import LabelColumn
from bayesift.screening.trained._preparation import Preparation
from bayesift.screening.trained._profile import Profile
from bayesift.screening.trained._reasons import Explainer
from bayesift.screening.trained._thresholds import DecisionRule


@dataclass(frozen=True, eq=False)
class HeldOutPeriod:
    first: str
    last: str
    figures: Evaluation
    scores: Floats

    def to_json(self) -> Json:
        scores = _score_counts.to_json(self.scores)
        return vars(self) | {"figures": dict(self.figures), "scores": scores}

    @classmethod
    def from_json(cls, json: Json) -> Self:
        first, last = parsed([json["first"], json["last"]], list[str])
        return cls(first, last, _figures(json["figures"]), _score_counts.from_json(json["scores"]))


@dataclass(frozen=True, eq=False)
class Model:
    preparation: Preparation
    label: LabelColumn
    id: str | None
    # It gives log-odds at the mix of the held-out scores. If those are of a sample, the policy has
    # the base rate of the whole table.
    trained: Scorer
    held_out: Evaluation
    held_out_scores: Floats
    # With a time column, the held-out accounts by when they arrived.
    periods: tuple[HeldOutPeriod, ...]
    profile: Profile
    # Each feature's share of the evidence. Format 1 has none.
    importances: tuple[Share, ...]
    left_out: dict[str, str]
    superseded: int
    fingerprint: Fingerprint
    id_fingerprint: Fingerprint | None
    policy: DecisionRule

    @cached_property
    def shift(self) -> float:
        return self.policy.shift(self.held_out_scores)

    @cached_property
    def scorer(self) -> Scorer:
        """It gives log-odds at the base rate."""
        return self.trained.rescaled(1.0, self.shift) if self.shift else self.trained

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.preparation, self.scorer, self.profile)

    @cached_property
    def checksum(self) -> str:
        return _model_file.checksum(self.to_json())

    def figures(self) -> Evaluation:
        """Of the held-out accounts, with the flags of the policy."""
        return self.policy.applied_to(self.held_out, self.held_out_scores, self.shift)

    def figures_by_period(self) -> tuple[Period, ...]:
        return tuple(
            Period(
                **self.policy.applied_to(one.figures, one.scores, self.shift),
                first=one.first,
                last=one.last,
            )
            for one in self.periods
        )

    def columns(self, carried: Sequence[str]) -> list[str]:
        """Those by which a table's header is known."""
        return [*self.preparation.given, *carried]

    def without(self, columns: Sequence[str]) -> Self:
        """For accounts that lack these columns, whose features then carry no evidence."""
        if not columns:
            return self
        lookups = dict(self.trained.lookups)
        for at in self.preparation.positions_needing(columns):
            # Every state counts as one that training did not see.
            old, unseen = lookups[at], [_core.UNSEEN] * len(lookups[at].terms)
            places = [old.places[state] for state in unseen] if old.places else ()
            lookups[at] = replace(old, terms=old.terms[unseen], places=places)
        return replace(self, trained=replace(self.trained, lookups=lookups))

    def to_json(self) -> Json:
        return {
            "preparation": self.preparation.to_json(),
            "label": plain(self.label),
            "id": self.id,
            "scorer": self.trained.to_json(),
            "held_out": dict(self.held_out),
            "held_out_scores": _score_counts.to_json(self.held_out_scores),
            "periods": [period.to_json() for period in self.periods],
            **self.profile.to_json(),
            "importances": list(self.importances),
            "left_out": list(self.left_out.items()),
            "superseded": self.superseded,
            "fingerprint": plain(self.fingerprint),
            "id_fingerprint": plain(self.id_fingerprint),
            "decision": plain(self.policy),
        }

    @classmethod
    def from_json(cls, json: Json) -> Self:
        preparation = Preparation.from_json(json["preparation"])
        scorer = Scorer.from_json(json["scorer"])
        _check_scorer(scorer, tuple(preparation.features))
        if json["id"] is None and any(isinstance(x, Linked) for x in preparation.relational):
            raise InputError("links need an id column")
        if json["decision"].keys() != vars(DecisionRule()).keys():
            raise InputError("the decision needs a base rate, a cut, a precision and a share")
        return cls(
            preparation,
            parsed(json["label"], LabelColumn),
            None if json["id"] is None else parsed(json["id"], str),
            scorer,
            _figures(json["held_out"]),
            _score_counts.from_json(json["held_out_scores"]),
            tuple(map(HeldOutPeriod.from_json, parsed(json["periods"], list[Json]))),
            Profile.from_json(json, scorer),
            parsed(json["importances"], tuple[Share, ...]),
            dict(parsed(json["left_out"], list[tuple[str, str]])),
            parsed(json["superseded"], Count),
            parsed(json["fingerprint"], Fingerprint),
            None if json["id_fingerprint"] is None else parsed(json["id_fingerprint"], Fingerprint),
            parsed(json["decision"], DecisionRule),
        )


def _figures(json: Json) -> Evaluation:
    figures = parsed(json, Evaluation)
    if not 0 < figures.fakes < figures.rows or figures.flagged > figures.rows:
        raise InputError("the held-out figures do not fit their number of rows")
    return figures


def _check_scorer(scorer: Scorer, features: tuple[str, ...]) -> None:
    if scorer.columns.names != features or len(scorer.lookups) != len(features):
        raise InputError("the scorer does not match the features")
    are_pairs = all(len(one.positions) == 2 for one in scorer.interactions)
    if scorer.classes != 2 or scorer.baseline.shape != (1,) or not are_pairs:
        raise InputError("the scorer must give log-odds from single features and pairs")
    if len({frozenset(one.positions) for one in scorer.interactions}) < len(scorer.interactions):
        raise InputError("a pair of features is listed twice")
    for positions, terms in scorer.interactions:
        if terms.shape != (*(max(scorer.lookups[at].places) + 1 for at in positions), 1):
            raise InputError("the table of a pair has a row or column for no state")
    tables = [scorer.baseline, *(one.terms for one in scorer.lookups.values())]
    tables += [one.terms for one in scorer.interactions]
    if not all((np.abs(one) <= MAX_LOG_ODDS).all() for one in tables):
        raise InputError("a term of the scorer is not a usable number")
