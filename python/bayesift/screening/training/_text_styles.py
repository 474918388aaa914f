"""Which columns are learned from by their tokens, and how each is cut into those."""

import re
from collections.abc import Collection

import polars as pl

from bayesift.screening.features import Style, Text
from bayesift.screening.training._inference import heads, is_mostly_distinct, words_of

MAX_CATEGORIES = 10_000
# With so many spaces in the mean, a text is cut into words.
SPACES_OF_PROSE = 2
# Whole values have something to teach if this share of the rows hold one that is common: held
# more often than an account is likely to be listed by mistake.
COMMON_SHARE, COMMON_COUNT = 0.2, 5

_ADDRESS, _LINK = r"^\S+@\S+\.\w+$", r"(?i)^(\w+://|www\.)\S+$"
_NAME = re.compile(r"name\b|\b(handle|login|nick|e?mail)\b")


def is_text(values: pl.Series) -> bool:
    """Whether a column of names is too varied to be one of categories."""
    distinct = heads(values.drop_nulls().unique())
    if is_mostly_distinct(len(distinct), values.count()):
        return len(distinct) > 10 or len(distinct) == len(values)
    if len(distinct) > MAX_CATEGORIES:
        return True
    # A category is saved in the model as it is, and these could each name a person.
    lone = (values.drop_nulls().unique_counts() == 1).sum()
    spaces = _spaces(distinct) if len(distinct) > 50 else 0
    are_personal = lone > 50 and (spaces >= SPACES_OF_PROSE or _NAME.search(words_of(values.name)))
    are_addresses = len(distinct) > 10 and _share(distinct.str.contains(_ADDRESS)) > 0.5
    are_sentences = spaces >= 2 * SPACES_OF_PROSE
    return bool(are_personal or are_addresses or are_sentences)


def text_features(
    values: pl.Series, taken: Collection[str], *, is_stated: bool = False
) -> list[Text]:
    """There are none for ids. The first has the column's name, and no other one that is `taken`."""
    present = values.drop_nulls()
    distinct, counts = heads(present.unique(maintain_order=True)), present.unique_counts()
    styles: dict[str, Style] = {}
    if _spaces(distinct) >= SPACES_OF_PROSE:
        styles[""] = "words"
    elif is_stated or not _are_ids(distinct):
        styles[""] = "characters"
    if styles.get("") != "words" and (
        2 * len(distinct) < len(present)
        or counts.filter(counts >= COMMON_COUNT).sum() >= COMMON_SHARE * len(present)
    ):
        styles[" value" if styles else ""] = "whole"
    for suffix, pattern in ((" domain", _ADDRESS), (" host", _LINK)):
        if _share(present.str.contains(pattern)) > 0.5:
            styles[suffix] = "hosts"
    return [
        Text(values.name + suffix, (values.name,), style)
        for suffix, style in styles.items()
        if not (suffix and values.name + suffix in taken)
    ]


def _are_ids(distinct: pl.Series) -> bool:
    """Serial numbers and hashes. Those that rise with time would give away a sorted table."""
    ids = distinct.str.replace(r"@\S+\.\w+$", "")
    patterns = ids.str.replace_all(r"\d+", "")
    if _commonest(patterns, 3) >= 0.9 or _share(ids.str.contains(r"(?i)^[\da-f:.-]+$")) >= 0.9:
        return True
    numbers = ids.str.replace_all(r"\D+", "")
    if numbers.filter(numbers != "").n_unique() >= max(0.9 * len(ids), 50):
        return True
    lengths = ids.str.len_chars()
    has_one_form = _commonest(lengths, 1) >= 0.95 and _share(ids.str.contains(r"^[!-~]+$")) >= 0.9
    is_coded = has_one_form or (_commonest(lengths, 2) >= 0.95 and _share(patterns != ids) >= 0.6)
    return is_coded and not _NAME.search(words_of(distinct.name))


def _spaces(texts: pl.Series) -> float:
    return _share(texts.str.count_matches(" ", literal=True))


def _share(holds: pl.Series) -> float:
    return float(holds.sum()) / max(len(holds), 1)


def _commonest(values: pl.Series, count: int) -> float:
    """The share that so many different values make up."""
    return float(values.unique_counts().top_k(count).sum()) / max(len(values), 1)
