"""Learning from text. A training row is scored by the counts of the blocks that it is not in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from bayesift import _core
from bayesift._base._types import Codes, Floats, Mask
from bayesift._columns._sampling import mixed
from bayesift._columns._storage import borrow_column
from bayesift.screening.features import Text
from bayesift.screening.features._text import FEWEST_ROWS, MOST_TOKENS
from bayesift.screening.trained._fingerprint import hash_rows
from bayesift.screening.training._accounts import Accounts
from bayesift.screening.training._copies import first_copies
from bayesift.screening.training._folds import Fold, as_numbers

BLOCKS = 10
# Blocks of time are left out in so many runs, each long enough to hold most of a campaign.
RUNS_OF_TIME = 4
# Of all the texts of a model together.
MOST_TOKENS_IN_ALL = 500_000
# The standard errors by which held-out scores, or blanks, must go with the label. Scores vary by
# more than chance, since each rests on the labels of the other rows.
SCORES_DOUBT, BLANKS_DOUBT = 4.0, 3.3
# So many rows with one text are no copies of an account.
MANY = 20


@dataclass(frozen=True)
class TokenCounts:
    """For each text, its rows by token, block and class. They merge."""

    by_text: dict[str, Floats]

    def merge(self, other: Self) -> Self:
        return type(self)({name: one + other.by_text[name] for name, one in self.by_text.items()})


@dataclass(frozen=True)
class TextLearner:
    texts: Mapping[str, Text]
    # With a time, blocks are runs of it that start here, so that a farm is mostly in one.
    starts: Floats | None
    # If the accounts are a sample, the counts of the rest of the table.
    rest: Mapping[str, Floats] = field(default_factory=dict)

    @classmethod
    def of_helpful(
        cls, texts: Sequence[Text], accounts: Accounts, folds: Sequence[Fold], is_forward: bool
    ) -> Self:
        """Of the texts that help on held-out accounts. One may help only by being blank."""
        if not texts:
            return cls({}, None)
        is_first = first_copies(accounts.features, accounts.is_fake) == np.arange(len(accounts))
        most, helpful = min(MOST_TOKENS, MOST_TOKENS_IN_ALL // len(texts)), {}
        for text in texts:
            column = accounts.features[text.name]
            rows = borrow_column(column.filter(is_first), text.name)
            tokens = _core.common_tokens(rows, text.style, FEWEST_ROWS, most)
            known = replace(text, tokens=tuple(tokens))
            scores = _held_out(known, accounts, folds)
            if _scores_help(scores[is_first], accounts.is_fake[is_first]):
                helpful[text.name] = known
            elif text.name in text.inputs and _blanks_help(column, accounts.is_fake, is_first):
                helpful[text.name] = text
        return cls(helpful, _starts(accounts, folds) if is_forward else None)

    def count(self, accounts: Accounts, blocks: Codes | None = None) -> TokenCounts:
        """By default, in the blocks that a row has wherever it is met."""
        blocks = self._own_blocks(accounts) if blocks is None else blocks
        size = BLOCKS if self.starts is None else len(self.starts) + 1
        texts = self.texts.items()
        return TokenCounts({name: _count(text, accounts, blocks, size) for name, text in texts})

    def beside(self, sample: Accounts, whole: TokenCounts) -> Self:
        drawn = self.count(sample).by_text
        rest = {name: np.maximum(one - drawn[name], 0) for name, one in whole.by_text.items()}
        return replace(self, rest=rest)

    def fit(self, accounts: Accounts) -> tuple[list[Text], pl.DataFrame]:
        """The texts with their counts, and the accounts' features with out-of-fold scores."""
        if not self.texts:
            return [], accounts.features
        if self.starts is None:
            firsts = first_copies(accounts.features, accounts.is_fake)
            blocks = (mixed(firsts.astype(np.uint64)) % BLOCKS).astype(np.uint32)
        else:
            blocks = self._own_blocks(accounts)
        texts, scores = [], []
        for name, counts in self.count(accounts, blocks).by_text.items():
            if name in self.rest:
                counts += self.rest[name] * np.isin(np.arange(counts.shape[1]), blocks)[:, None]
            texts.append(self.texts[name].with_counts(counts.sum(axis=1)))
            scores.append(_scores(texts[-1], accounts, blocks, self._of_others(counts)))
        return texts, accounts.features.with_columns(scores)

    def out_of_fold(self, accounts: Accounts, whole: TokenCounts) -> pl.DataFrame:
        """The features of some rows of the table that `whole` counts."""
        if not self.texts:
            return accounts.features
        blocks, scores = self._own_blocks(accounts), []
        for name, counts in whole.by_text.items():
            others = self._of_others(counts)
            if self.starts is None:
                # Equal rows share a block, which in a narrow table may be all that hold a token.
                is_shared = ~others.any(axis=2) & (counts.sum(axis=2) >= MANY)
                others += counts * is_shared[..., None]
            scores.append(_scores(self.texts[name], accounts, blocks, others))
        return accounts.features.with_columns(scores)

    def _of_others(self, counts: Floats) -> Floats:
        """For each block, the counts by which its rows are scored."""
        own = counts.copy()
        if self.starts is not None:
            for run in np.array_split(np.flatnonzero(counts.any(axis=(0, 2))), RUNS_OF_TIME):
                own[:, run] = counts[:, run].sum(axis=1, keepdims=True)
        return np.asarray(counts.sum(axis=1, keepdims=True) - own)

    def _own_blocks(self, accounts: Accounts) -> Codes:
        if self.starts is not None:
            times = as_numbers(accounts.times.to_series())
            return np.searchsorted(self.starts, times, side="right").astype(np.uint32)
        # A sum, so that the order of the columns changes nothing.
        unlabelled = np.zeros(len(accounts), bool)
        hashes = sum(hash_rows(one.to_frame(), unlabelled) for one in accounts.inputs)
        return np.asarray(hashes % BLOCKS, np.uint32)


def scored(texts: Sequence[Text], accounts: Accounts) -> pl.DataFrame:
    """The features of accounts that were not counted."""
    return accounts.features.with_columns(one.scores(accounts.features[one.name]) for one in texts)


def as_new(texts: Sequence[Text], accounts: Accounts, out_of_fold: pl.DataFrame) -> pl.DataFrame:
    """The features that new accounts like these will have.

    Equal texts have a score for each block in training, but only one from then on.
    """
    for scores in (one.scores(accounts.features[one.name]) for one in texts):
        sizes = scores.to_frame("score").select(pl.len().over("score")).to_series()
        is_shared = sizes >= max(FEWEST_ROWS, len(scores) / 200)
        out_of_fold = out_of_fold.with_columns(scores.zip_with(is_shared, out_of_fold[scores.name]))
    return out_of_fold


def _starts(accounts: Accounts, folds: Sequence[Fold]) -> Floats:
    """No block spans two periods. The last is for rows with no time."""
    times = as_numbers(accounts.times.to_series())
    even = np.nanquantile(times[accounts.is_fake], np.arange(1, BLOCKS) / BLOCKS)
    return np.unique([*even, *(times[fold.held].min() for fold in folds), np.inf])


def _count(text: Text, accounts: Accounts, blocks: Codes, size: int) -> Floats:
    column, groups = borrow_column(accounts.features[text.name], text.name), 2 * blocks
    counts = text.vocabulary.count(column, groups + accounts.is_fake, 2 * size)
    return counts.reshape(-1, size, 2).astype(np.float64)


def _scores(text: Text, accounts: Accounts, blocks: Codes, counts: Floats) -> pl.Series:
    """Each row's, by the `counts` that are meant for its block."""
    scores, cells = np.empty(len(accounts)), accounts.features[text.name]
    for block in np.flatnonzero(np.bincount(blocks)):
        rows = np.flatnonzero(blocks == block)
        scores[rows] = text.with_counts(counts[:, block]).scores(cells[rows]).to_numpy()
    return pl.Series(text.name, scores, nan_to_null=True)


def _held_out(text: Text, accounts: Accounts, folds: Sequence[Fold]) -> Floats:
    """NaN for a blank, and for a row that no fold holds."""
    blocks = np.zeros(len(accounts), np.uint32)
    for block, fold in enumerate(folds, 1):
        blocks[fold.held] = block
    counts = _count(text, accounts, blocks, len(folds) + 1)
    known = [counts[:, np.unique(blocks[fold.kept])].sum(axis=1) for fold in folds]
    scores = _scores(text, accounts, blocks, np.stack([0 * known[0], *known], axis=1))
    return np.where(blocks > 0, scores.to_numpy(), np.nan)


def _scores_help(scores: Floats, is_fake: Mask) -> bool:
    """Ranks show a slight lean of many rows, and the scores themselves a strong one of a few."""
    scores, is_fake = scores[is_known := ~np.isnan(scores)], is_fake[is_known]
    ranks = pl.Series(scores).rank().to_numpy()
    return max(_lean(scores, is_fake), _lean(ranks, is_fake)) > SCORES_DOUBT


def _blanks_help(column: pl.Series, is_fake: Mask, is_used: Mask) -> bool:
    return abs(_lean(1.0 * column.is_null().to_numpy()[is_used], is_fake[is_used])) > BLANKS_DOUBT


def _lean(values: Floats, is_fake: Mask) -> float:
    """Their correlation, in standard errors."""
    if not (len(values) and np.ptp(values) and is_fake.std()):
        return 0.0
    return float(np.corrcoef(values, is_fake)[0, 1] * np.sqrt(len(values)))
