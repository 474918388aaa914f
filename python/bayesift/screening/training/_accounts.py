"""Checked accounts, as training uses them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import polars as pl

from bayesift._base._types import Indices, Mask
from bayesift.screening.labels._ids import Ids


@dataclass(frozen=True)
class Accounts:
    """Each field has a row for each account."""

    inputs: pl.DataFrame
    # A text stands in place of its score, which depends on the accounts that are learned from.
    features: pl.DataFrame
    # With a ban list, whether the account is known to be fake.
    is_fake: Mask
    # Whether it is among those that stand for all accounts, rather than picked by a model.
    is_random: Mask
    is_verdict: Mask
    ids: Ids | None
    # The columns by which accounts may be put in order of time.
    times: pl.DataFrame

    def __len__(self) -> int:
        return len(self.is_fake)

    def __getitem__(self, rows: Indices) -> Self:
        def taken(part: Any) -> Any:
            if isinstance(part, Ids):
                return Ids(part.hashes[rows], part.is_named[rows])
            return part if part is None or part.shape == (0, 0) else part[rows]

        return type(self)(*(taken(getattr(self, field.name)) for field in fields(self)))

    def features_without(self, names: Collection[str]) -> pl.DataFrame:
        """polars' own `drop` takes the name * for every column."""
        return pl.DataFrame([one for one in self.features if one.name not in names])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        def join(values: list[Any]) -> Any:
            if isinstance(values[0], pl.DataFrame):
                return pl.concat(values)
            if isinstance(values[0], Ids):
                return Ids.joined(values)
            return None if values[0] is None else np.concatenate(values)

        return cls(*(join([getattr(one, field.name) for one in parts]) for field in fields(cls)))
