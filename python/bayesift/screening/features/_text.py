"""A text's score: naive Bayes on its tokens (Freeman, 2013), which is then binned as any number."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Literal, Self, TypeAlias

import msgspec
import numpy as np
import polars as pl

from bayesift import _core
from bayesift._base._errors import InputError, quoted
from bayesift._base._json import Count, parsed, plain
from bayesift._base._turns import cached_property
from bayesift._base._types import Floats, Json
from bayesift.screening.features._feature import Days, Feature, Types, Wording, type_of
from bayesift.screening.features._key import Key

Style: TypeAlias = Literal["characters", "words", "hosts", "whole"]

# A token that fewer training rows hold has no weight, and is not saved.
FEWEST_ROWS = 5
MOST_TOKENS = 50_000
# Each token is also seen in so many rows that say nothing.
PSEUDO_COUNT = 8
# Weights are whole multiples of this, so that they add up exactly, in any order.
STEP = 2.0**-10


class _Saved(msgspec.Struct):
    name: str
    column: str
    style: Style
    tokens: Annotated[tuple[str, ...], msgspec.Meta(max_length=MOST_TOKENS)]
    reals: list[Count]
    fakes: list[Count]


@dataclass(frozen=True, eq=False)
class Text(Feature):
    sort = "text"

    style: Style
    tokens: tuple[str, ...] = ()
    # For each token, the real and the fake rows that hold it.
    counts: Floats = field(default_factory=lambda: np.zeros((0, 2)))

    @cached_property
    def vocabulary(self) -> _core.Vocabulary:
        return _core.Vocabulary(self.style, self.tokens)

    @cached_property
    def weights(self) -> Floats:
        return weights_of(self.counts)

    @cached_property
    def native(self) -> _core.Feature:
        return self.vocabulary.weighted(self.weights)

    @property
    def range_wording(self) -> str:
        return "has a text score {}" if self.tokens else "is not blank"

    def wording(self, subject: str) -> Wording:
        verb = "has" if self.style in ("characters", "words") else "is"
        return self.vocabulary, self.weights, f"{subject} {verb}"

    @property
    def cited(self) -> list[Key]:
        return [Key(self.inputs[0])]

    def compute(self, inputs: pl.DataFrame, as_of: Days) -> pl.Series:
        if self.tokens:
            return super().compute(inputs, as_of)
        zeros = pl.when(inputs.get_column(self.inputs[0]).is_not_null()).then(0.0)
        return pl.select(zeros.alias(self.name)).to_series()

    def scores(self, texts: pl.Series) -> pl.Series:
        return self.compute(texts.to_frame(self.inputs[0]), None)

    def strongest(self, sign: int, most: int) -> list[int]:
        """The positions of the tokens that weigh most on one side, none a part of another."""
        found: dict[str, int] = {}
        for at in np.argsort(-sign * self.weights, kind="stable").tolist():
            if len(found) == most or sign * self.weights[at] <= 0:
                break
            token = self.tokens[at].strip(" ")
            if token and not any(token in other or other in token for other in found):
                found[token] = at
        return list(found.values())

    def without_rare_tokens(self) -> Self:
        kept = np.flatnonzero(self.counts.sum(axis=1) >= FEWEST_ROWS)
        return replace(self, tokens=tuple(self.tokens[at] for at in kept), counts=self.counts[kept])

    def with_counts(self, counts: Floats) -> Self:
        """Of the same tokens."""
        other = replace(self, counts=counts)
        vars(other)["vocabulary"] = self.vocabulary
        return other

    def to_json(self) -> Json:
        reals, fakes = self.counts.T.astype(np.int64).tolist()
        saved = _Saved(self.name, self.inputs[0], self.style, self.tokens, reals, fakes)
        return super().to_json() | dict(plain(saved))

    @classmethod
    def from_json(cls, json: Json, types: Types) -> Self:
        saved = parsed(json, _Saved)
        if type_of(saved.column, types) != "text":
            raise InputError(f"column {quoted(saved.column)} holds no text", column=saved.column)
        if not len(set(saved.tokens)) == len(saved.tokens) == len(saved.reals) == len(saved.fakes):
            raise InputError("each token of a text must be listed once, with its two counts")
        counts = np.array([saved.reals, saved.fakes], np.float64).T
        return cls(saved.name, (saved.column,), saved.style, saved.tokens, counts)


def weights_of(counts: Floats) -> Floats:
    """ln((fakes + 8 p) / p) - ln((reals + 8 (1 - p)) / (1 - p)), where p is the fakes' share."""
    counts = counts * (counts[:, :1] + counts[:, 1:] >= FEWEST_ROWS)
    totals = counts.sum(axis=0) + 0.5
    logs = np.log(counts * (totals.sum() / totals) + PSEUDO_COUNT)
    return np.asarray(np.round((logs[:, 1] - logs[:, 0]) / STEP) * STEP)
