"""pandas and polars frames."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from numbers import Number
from typing import Any, cast

import numpy as np
import polars as pl

from bayesift import _core
from bayesift._base._turns import cached_property
from bayesift._columns._storage import is_instance
from bayesift._tables._batches import Batch
from bayesift._tables._reading import ReadOptions
from bayesift._tables._sources import MAX_FIELDS, Request, Source
from bayesift._tables._typed import batch_of, fields_of, rows_in_batch

# pandas types that polars lacks, or that may hold anything.
_READ_AS_TEXT = ("object", "category", "period", "interval", "complex", "float128")


class FrameSource(Source):
    name = "the frame"
    place: str | None = "row {} (counting from 0)"

    def __init__(self, frame: Any, stated: ReadOptions) -> None:
        super().__init__(stated)
        self._frame, self._names = frame, [str(name) for name in frame.columns]
        self._converted: dict[int, pl.Series] = {}

    def columns(self, wanted: Sequence[str] | None = None) -> list[str]:
        if wanted is not None and set(wanted) <= set(self._names):
            return self._names
        return [*self._names, *(field.name for field in self._fields)]

    def estimated_rows(self) -> int | None:
        return len(self._frame)

    def _read(self, request: Request) -> Iterator[Batch]:
        columns = list(map(self._column, request.positions))
        rows, size = len(self._frame), rows_in_batch(len(columns))
        for first in range(0, rows or 1, size):
            parts = [column.slice(first, size) for column in columns]
            yield batch_of(self, request, parts, range(first, rows))

    def _column(self, position: int) -> pl.Series:
        if position >= len(self._names):
            return self._fields[position - len(self._names)]
        if isinstance(self._frame, pl.DataFrame):
            return self._frame.to_series(position)
        if position not in self._converted:
            self._converted[position] = self._from_pandas(self._frame.iloc[:, position])
        return self._converted[position]

    @cached_property
    def _fields(self) -> list[pl.Series]:
        fields: list[pl.Series] = []
        for position, (name, dtype) in enumerate(zip(self._names, self._frame.dtypes, strict=True)):
            if str(dtype) == "object":
                fields += self._fields_of_objects(name, self._frame.iloc[:, position])
            elif str(dtype).lower().startswith(("struct", "null")):
                fields += fields_of(self._column(position).alias(name))
                self.parents.add(name)
        self.parents.update(field.name for field in fields if field.dtype == pl.Struct)
        return fields

    def _fields_of_objects(self, name: str, column: Any) -> list[pl.Series]:
        """pandas holds nested JSON and structs as dictionaries."""
        if not all(isinstance(cell, dict) for cell in column.dropna().head(1)):
            return []
        records = [_core.flattened({name: cell}) for cell in column]
        if len(set().union(*records)) > MAX_FIELDS:
            return []
        objects = (key for one in records for key, cell in one.items() if isinstance(cell, dict))
        self.parents.update(objects, [name])
        table = sys.modules["pandas"].DataFrame(records, dtype=object).iloc[:, 1:]
        return [self._from_pandas(cells).alias(key) for key, cells in table.items()]

    def _from_pandas(self, column: Any) -> pl.Series:
        if is_instance(column.dtype, "pandas", "SparseDtype"):
            column = column.sparse.to_dense()
        is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufmM"
        if is_plain and not column.dtype.isnative:
            column = column.astype(column.dtype.newbyteorder("="))
        if not column.dtype.name.startswith(_READ_AS_TEXT) and (
            is_plain or "pyarrow" in sys.modules
        ):
            # polars refuses a time zone such as +05:30, which text can hold.
            with suppress(pl.exceptions.ComputeError):
                return cast(pl.Series, pl.from_pandas(column))
        try:
            text = column.astype("string").to_numpy(dtype=object, na_value=None)
        except UnicodeError:
            return pl.Series(column.tolist(), dtype=pl.Object)
        # As plain text, categories that are numbers would be taken for quantities.
        is_coded = column.dtype == "category" and column.cat.categories.dtype.kind in "iuf"
        if self._notation.decimal == "comma" and not is_coded:
            # A stored number is spelt like the text around it, so that 1.234 is not 1234.
            is_number = np.array([isinstance(cell, Number) for cell in column]) & column.notna()
            text[is_number] = [one.removesuffix(".0").replace(".", ",") for one in text[is_number]]
        return pl.Series(text.tolist(), dtype=pl.Categorical if is_coded else pl.String)
