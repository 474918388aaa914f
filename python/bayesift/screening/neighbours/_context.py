"""Finding the neighbours of accounts that are to be scored."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any

import numpy as np
import polars as pl

from bayesift._base._errors import InputError, quoted, warn
from bayesift._tables._formats import open_each
from bayesift._tables._paths import expanded
from bayesift._tables._reading import ReadOptions
from bayesift._tables._rejects import Rejects, unheard
from bayesift._tables._sources import Source
from bayesift.screening.labels._id_lists import ids_in
from bayesift.screening.labels._ids import Ids
from bayesift.screening.neighbours._account_index import AccountIndex
from bayesift.screening.neighbours._links import are_by_key, open_links
from bayesift.screening.neighbours._needed import ID, LABEL, TIME, NeighbourColumns
from bayesift.screening.trained._model import Model


def find_neighbours(
    model: Model,
    data: Sequence[Source],
    context: Any,
    links: Any,
    rejects: Rejects,
    reading: ReadOptions,
) -> AccountIndex | None:
    """If the model needs them, the sources then supply its features' columns."""
    needed = NeighbourColumns.of(model)
    check_given(needed, context, links)
    if not needed.features:
        return None
    tables = open_links(links, model.id, reading) if needed.linked else []
    if needed.linked:
        are_by_key(tables, model.id or "", needed.linked[0].is_by_key)
    others = [] if context is None else open_each(context, needed.columns, reading)
    accounts = [source for source in others if has_accounts(needed, source)]
    accounts_index = AccountIndex(
        needed, {one: map(rejects.sift, needed.batches(one)) for one in accounts}, data
    )
    if needed.linked and len(accounts_index.facts):
        labels = (part for one in others for part in labels_in(needed, one, rejects))
        accounts_index.link(tables, labels, rejects)
        if needed.share and others and not accounts_index.has_labels:
            warn_of_no_labels(needed)
    accounts_index.supply(data)
    if needed.groups and len(accounts_index.facts):
        _warn_of_times(accounts_index.facts[TIME].filter(accounts_index.facts[TIME] != 0), needed)
    return accounts_index


def for_both(
    models: Sequence[Model],
    data: Sequence[Source],
    context: Any,
    links: Any,
    rejects: Rejects,
    reading: ReadOptions,
) -> list[list[Source]]:
    """The sources once for each model, which is given only what it takes."""
    tables = [list(map(copy, data)) for _ in models]
    with unheard() as nobody:
        for model, sources in zip(models, tables, strict=True):
            if (needed := NeighbourColumns.of(model)).features:
                own = links if needed.linked else None
                find_neighbours(model, sources, context, own, rejects, reading)
                rejects = nobody if rejects.count else rejects
    return tables


def check_given(needed: NeighbourColumns, context: Any, links: Any) -> None:
    if needed.linked and links is None:
        raise InputError(
            "the model learned from links, and would take every account for a loner; give them "
            "as --links (links= in Python)"
        )
    if context is None and (needed.groups or needed.share):
        lacking = ["no earlier account is counted in any group"] * bool(needed.groups)
        lacking += ["no neighbour has a known label"] * bool(needed.share)
        warn(
            f"there is no context, so {' and '.join(lacking)}; give the earlier and the checked "
            "accounts as --context (context= in Python, where [] says that there are none)"
        )
    if links is not None and not needed.linked:
        warn("the model takes no evidence from links, so they are not read")
    if context is not None and expanded(context) and not needed.features:
        warn("the model takes no evidence from other accounts, so the context is not read")


def _warn_of_times(microseconds: pl.Series, needed: NeighbourColumns) -> None:
    """Of a form that differs from that of training, and so spoils the counts."""
    clock = next(iter(needed.groups.values()))[0].clock
    if len(microseconds) >= 20 and (microseconds % (86_400 * 10**6) == 0).all():
        warn(f"{quoted(clock.column)} has days but no times of day, so groups are miscounted")
    elif len(microseconds) and not 1e13 < np.median(microseconds[:1000].to_numpy()) < 1e17:
        warn(
            f"{quoted(clock.column)} is in another unit than in training, so groups are miscounted"
        )


def warn_of_no_labels(needed: NeighbourColumns) -> None:
    label = quoted(needed.label.column)
    warn(f"the context has no labels in {label}, so no neighbour is known to be fake")


def has_labels(needed: NeighbourColumns, source: Source) -> bool:
    is_labelled = bool(needed.share) and not source.lacks([needed.label.column])
    return is_labelled or _is_ban_list(needed, source)


def has_accounts(needed: NeighbourColumns, source: Source) -> bool:
    """Rather than only their labels."""
    if _is_ban_list(needed, source):
        return False
    if not (needed.id and needed.kinds and needed.share) or source.lacks([needed.label.column]):
        return True
    return len(source.lacks(list(needed.kinds))) < len(needed.kinds)


def labels_in(needed: NeighbourColumns, source: Source, rejects: Rejects) -> Iterator[pl.DataFrame]:
    id, label = needed.id or "", needed.label.column
    if _is_ban_list(needed, source):
        for cells in ids_in(source, id):
            with source.blamed():
                yield pl.DataFrame({ID: Ids.of(cells).or_zeros(), LABEL: True}).filter(
                    pl.col(ID) > 0
                )
    elif has_labels(needed, source):
        is_read = has_accounts(needed, source)
        for batch in source.batches({}, [id, label]):
            yield needed.labels(batch.well_formed() if is_read else batch, rejects)


def _is_ban_list(needed: NeighbourColumns, source: Source) -> bool:
    if not (needed.share and needed.share.has_ban_list):
        return False
    return len(source.columns()) == 1
