"""Lists of accounts, such as a ban list: a table, a file with an id on each line, or the ids."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from bayesift._base._errors import InputError, blaming, quoted
from bayesift._tables._formats import open_each
from bayesift._tables._paths import is_table, without_empty_globs
from bayesift._tables._reading import ReadOptions
from bayesift._tables._rejects import Rejects
from bayesift._tables._sources import EmptyFile, Source
from bayesift.screening.labels._ids import HeldIds, Ids, as_names
from bayesift.screening.trained._label_column import LabelColumn

# What a lone column may have for a header, if that is not the name of the id column.
_HEADER = r"(?i)^(\D*[ _])?((user|account)?(id|name)s?|accounts?|users?|bans?|banned|fakes?)$"


def listed_ids(
    data: Any, column: str, reading: ReadOptions, label: LabelColumn | None = None
) -> pl.Series:
    """As they are compared, without blanks. With a `label`, they must all be fakes."""
    parts, held = [pl.Series("id", [], pl.String)], HeldIds()
    for origin, cells in _parts(data, column, reading, label):
        held.add(origin, len(cells), cells.estimated_size())
        with blaming(origin):
            Ids.of(cells.alias(column))
        parts.append(as_names(cells).drop_nulls())
    return pl.concat(parts)


def _parts(
    data: Any, column: str, reading: ReadOptions, label: LabelColumn | None
) -> Iterator[tuple[str, pl.Series]]:
    if isinstance(data, pl.Series):
        yield "the list", data
    elif not is_table(data):
        HeldIds().add("the list", len(data))
        values = list(data.dropna() if hasattr(data, "dropna") else data)
        are_floats = all(isinstance(one, float) for one in values)
        yield "the list", pl.Series(values if are_floats else [str(one) for one in values])
    else:
        for source in open_each(data if label else without_empty_globs(data), [column], reading):
            yield from ((source.name, cells) for cells in ids_in(source, column, label))


def ids_in(source: Source, column: str, label: LabelColumn | None = None) -> Iterator[pl.Series]:
    names = source.columns([column])
    # A spreadsheet may end each line with separators.
    names = names if any(names[1:]) else names[:1]
    is_bare = len(names) == 1 and bool(source.lacks([column]))
    if is_bare and not source.is_typed:
        first = pl.Series(names)
        yield first.filter(~first.str.contains(_HEADER))
        # Its only id may have been taken for the header.
        source.is_one_of_several = False
    labels = [label.column] if label and not (is_bare or source.lacks([label.column])) else []
    with suppress(EmptyFile):
        for batch in source.batches({}, names if is_bare else [column, *labels]):
            cells = Rejects(remedy="").sift(batch).cells
            if label and labels and not label.marks(cells[label.column]).all():
                raise InputError(
                    f"{source.name} has real accounts in {quoted(label.column)}, so it is no ban "
                    "list; give it as --labels (labels= in Python)",
                    file=source.file,
                    column=label.column,
                )
            yield cells.to_series()
