"""Accounts that are listed more than once, as when a reviewer gives a new verdict."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from bayesift._errors import quoted, warn
from bayesift._types import Indices
from bayesift.screening._cells import READERS
from bayesift.screening._inference import is_plain


def last_rows(ids: Sequence[pl.Series]) -> Indices:
    """Each account's last row in the tables, in the order in which accounts first appear.

    That order keeps a repeat from changing the folds. A blank id matches no other.
    """
    table = pl.concat(map(_as_names, ids)).to_frame().with_row_index("row")
    blank = pl.when(pl.col("id").is_null()).then("row").alias("blank")
    last = table.group_by("id", blank, maintain_order=True).agg(pl.last("row"))
    return last["row"].to_numpy().astype(np.intp)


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
