"""Telling a review queue from a random sample of accounts."""

import math
import re
from collections.abc import Mapping, Sequence

from bayesift._base._errors import warn
from bayesift._base._types import Mask
from bayesift._base._wording import percent
from bayesift._columns._names import fold
from bayesift._tables._sources import Source

SCORE_COLUMNS, SAMPLED = ("probability", "log_odds", "flagged"), "sampled"
_OWN_COLUMN = re.compile("|".join([*SCORE_COLUMNS, r"reason_\d+", SAMPLED]))
# A table is suspect if its odds of a fake are so many times those of the first, beyond doubt.
SUSPECT_ODDS, DOUBT = 3, 3.0

_REMEDY = (
    "If a model picked its accounts, probabilities, thresholds and drift will be wrong; "
    "give it as --verdicts (verdicts= in Python), beside a random sample"
)


def own_columns(header: Sequence[str]) -> list[str]:
    """Those that scoring wrote. One such name alone may well be the user's own."""
    found = [name for name in header if _OWN_COLUMN.fullmatch(fold(name))]
    kinds = {fold(name).rstrip("0123456789") for name in found}
    return found if len(kinds) > 1 or kinds == {"log_odds"} else []


def is_queue(source: Source, known: Sequence[str]) -> bool:
    """`known` columns end the search of a table that has no header."""
    return bool(own_columns(source.columns([*known])))


def warn_of_queue(source: Source) -> None:
    warn(f"{source.name} has a model's scores, like a review queue. {_REMEDY}")


def warn_of_richer_tables(is_fake: Mapping[Source, Mask]) -> None:
    """A queue that has lost its own columns still has far more fakes than a random sample."""
    counts = [(int((~one).sum()), int(one.sum())) for one in is_fake.values()]
    # A table with no fakes at all suggests that the accounts were split by label.
    if len(counts) < 2 or not counts[0][0] or not all(fakes for _, fakes in counts):
        return
    first = next(iter(is_fake))
    for at, (source, own) in enumerate(zip(is_fake, counts, strict=True)):
        cells = [count + 0.5 for count in (*counts[0], *own)]
        log_ratio = math.log(cells[0] * cells[3] / (cells[1] * cells[2]))
        error = math.sqrt(sum(1 / cell for cell in cells))
        if log_ratio - DOUBT * error > math.log(SUSPECT_ODDS):
            name = source.name if source.file else f"table {at + 1}"
            warn(
                f"{name} has far more fakes than {first.name if first.file else 'the first'} "
                f"({percent(own[1] / sum(own))} against {percent(counts[0][1] / sum(counts[0]))}), "
                f"like a review queue. {_REMEDY}"
            )
            return
