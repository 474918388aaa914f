"""The label column: which of its values marks a fake."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
import polars as pl

from bayesift._base._errors import InputError, listing, quoted
from bayesift._base._types import Mask
from bayesift._columns._kinds import CategoryKind
from bayesift._tables._batches import Batch
from bayesift._tables._cells import as_text, coded, read_column


@dataclass(frozen=True)
class LabelColumn:
    """Values are held as `_normalised` spells them."""

    column: str
    positive: str
    # None if every other label is real.
    negative: str | None

    @classmethod
    def learn(cls, labels: pl.Series, positive: object, *, has_blanks: bool = False) -> Self:
        """`has_blanks` says whether rows were left out for having no label."""
        name, values = labels.name, _normalised(labels)
        by_frequency = values.drop_nulls().value_counts(sort=True, name=name + "#").to_series()
        found: list[str] = by_frequency.to_list()
        spelt = [as_text(labels)[values.index_of(value) or 0] for value in found[:9]]
        if positive is None and found == ["true"] and has_blanks:
            raise InputError(
                f"column {quoted(name)} holds only {listing(spelt)} and blanks. If a blank means "
                "that the account was checked and is real, write 0 there. If it means unchecked, "
                "give the fakes' ids as --banned (banned= in Python)",
                column=name,
            )
        if len(found) < 2:
            holds = f"one class only ({listing(spelt)})" if found else "no labels"
            holds += " and blanks, which mean unlabelled" * (has_blanks and bool(found))
            raise InputError(
                f"column {quoted(name)} holds {holds}; training needs both fake and real accounts"
            )
        if positive is None and not {"true", "false"} <= set(found):
            raise InputError(
                f"column {quoted(name)} holds {listing(spelt + found[9:])}; a label has two "
                "values, and unless they are 0/1, true/false or yes/no, --positive "
                "(positive= in Python) must say which marks a fake"
            )
        if (column := cls.before_reading(name, positive)).positive not in found:
            raise InputError(
                f"the positive label {quoted(positive)} is not in column {quoted(name)}, "
                f"which holds {listing(spelt + found[9:])}"
            )
        return column

    @classmethod
    def before_reading(cls, name: str, positive: object) -> Self:
        """What `learn` will give, if it succeeds."""
        if positive is None:
            return cls(name, "true", "false")
        return cls(name, _normalised(pl.Series([str(positive)]))[0], None)

    def checked(self, batch: Batch) -> Batch:
        """With truths for labels, and a flaw for each label that marks neither class."""
        with batch.source.blamed():
            marks = self.marks(labels := as_text(batch.cells[self.column]))
        if marks.has_nulls():
            choices = f"{self.positive!r} nor {self.negative!r}"
            is_usual = {self.positive, self.negative} == {"true", "false"}
            problem = f"is neither {'yes nor no (1 or 0)' if is_usual else choices}"
            batch = batch.with_bad_cells(labels, marks.is_null().to_numpy(), problem)
        return replace(batch, cells=batch.cells.with_columns(marks))

    def are_fake(self, checked: Batch) -> Mask:
        return checked.cells[self.column].to_numpy()

    def marks(self, labels: pl.Series) -> pl.Series:
        """Whether each account is fake, with null where its label does not say."""
        names, codes = coded(as_text(labels))
        marks = map(self.classes(names).get, names)
        return pl.Series(labels.name, marks, pl.Boolean).gather(codes)

    def classes(self, labels: Sequence[Any]) -> dict[Any, bool]:
        """Whether each of these spellings marks a fake, for those that mark either class."""
        values = zip(labels, _normal_spellings(*labels), strict=True)
        # An earlier release may have saved it with its exponent.
        positive = _normal_spellings(self.positive)[0] or self.positive
        known = positive, self.negative
        return {
            label: one == positive
            for label, one in values
            if one is not None and (self.negative is None or one in known)
        }


def are_blank(labels: pl.Series) -> Mask:
    names, codes = coded(as_text(labels))
    return np.array([one is None for one in _normal_spellings(*names)]).take(codes)


@lru_cache(maxsize=4)
def _normal_spellings(*spellings: Any) -> Sequence[str | None]:
    """Every batch of a table asks about the same few."""
    return _normalised(pl.Series(spellings, dtype=pl.String)).to_list()


def _normalised(labels: pl.Series) -> pl.Series:
    """In lower case, with "true" and "false" for every spelling of yes and no."""
    names = read_column(labels, CategoryKind())
    # A spreadsheet's scientific format writes 1 as 1.00E+00.
    names = names.str.replace(r"^([01])([.,]0*)?[eE][-+]?0+$", "$1")
    return read_column(names, CategoryKind(is_yes_or_no=True)).fill_null(names).str.to_lowercase()
