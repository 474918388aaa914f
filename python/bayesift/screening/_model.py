"""Everything that a screener learns and saves."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from bayesift._errors import InputError
from bayesift._scorer import Scorer
from bayesift._types import Floats, Json
from bayesift.screening import _score_counts
from bayesift.screening._fingerprint import Fingerprint
from bayesift.screening._preparation import Preparation
from bayesift.screening._profile import Profile
from bayesift.screening._reasons import Explainer
from bayesift.screening._results import Evaluation
from bayesift.screening._thresholds import Policy
from bayesift.screening._verdicts import Verdicts


@dataclass(frozen=True, eq=False)
class Model:
    preparation: Preparation
    verdicts: Verdicts
    id: str | None
    # It gives log-odds at the mix of the held-out scores. If those are of a sample, the policy has
    # the base rate of the whole table.
    trained: Scorer
    held_out: Evaluation
    held_out_scores: Floats
    profile: Profile
    left_out: dict[str, str]
    superseded: int
    fingerprint: Fingerprint
    policy: Policy

    @cached_property
    def shift(self) -> float:
        return self.policy.shift(self.held_out_scores)

    @cached_property
    def scorer(self) -> Scorer:
        """It gives log-odds at the base rate."""
        return self.trained.rescaled(1.0, self.shift) if self.shift else self.trained

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.scorer, self.profile)

    def to_json(self) -> Json:
        return {
            "preparation": self.preparation.to_json(),
            "label": self.verdicts.to_json(),
            "id": self.id,
            "scorer": self.trained.to_json(),
            "held_out": dict(self.held_out),
            "held_out_scores": _score_counts.to_json(self.held_out_scores),
            "profile": self.profile.to_json(),
            "left_out": list(self.left_out.items()),
            "superseded": self.superseded,
            "fingerprint": self.fingerprint.to_json(),
            "decision": self.policy.to_json(),
        }

    @classmethod
    def from_json(cls, json: Json) -> Self:
        model = cls(
            Preparation.from_json(json["preparation"]),
            Verdicts.from_json(json["label"]),
            json["id"],
            Scorer.from_json(json["scorer"]),
            Evaluation(**json["held_out"]),
            _score_counts.from_json(json["held_out_scores"]),
            Profile.from_json(json["profile"]),
            dict(json["left_out"]),
            int(json["superseded"]),
            Fingerprint.from_json(json["fingerprint"]),
            Policy.from_json(json["decision"]),
        )
        features = tuple(model.preparation.features)
        if model.trained.columns.names != features or model.trained.classes != 2:
            raise InputError("the scorer does not match the features")
        if len(model.profile.features) != len(features):
            raise InputError("the training counts do not match the features")
        return model
