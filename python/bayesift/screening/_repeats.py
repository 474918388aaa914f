"""Accounts that are listed more than once, which must not be on both sides of a fold."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bayesift._errors import quoted, warn
from bayesift.screening._cells import READERS
from bayesift.screening._inference import is_plain


def first_rows(ids: Sequence[pl.Series]) -> NDArray[np.int64]:
    """For each row of the tables, the first with its id. A blank id matches no other."""
    table = pl.concat(map(_as_names, ids)).to_frame().with_row_index("row")
    first = pl.when(pl.col("id").is_null()).then("row").otherwise(pl.min("row").over("id"))
    return table.select(first.cast(pl.Int64)).to_series().to_numpy()


def _as_names(ids: pl.Series) -> pl.Series:
    if not is_plain(ids):
        ids = pl.Series([str(value) if value is not None else None for value in ids.to_list()])
    return READERS["name"].read(ids.alias("id"))


def warn_of_repeats(inputs: pl.DataFrame, likely_ids: Sequence[str]) -> None:
    """Rows can be alike by chance, but not if something like an id is among their cells."""
    for name in likely_ids:
        if inputs[name].drop_nulls().is_duplicated().any():
            named = inputs.filter(inputs[name].is_not_null())
            if repeats := len(named) - named.n_unique():
                warn(
                    f"{repeats:,} of the rows repeat an earlier one, even in {quoted(name)}, so "
                    "the held-out figures flatter the model; name the id with --id (id= in Python)"
                )
                return
