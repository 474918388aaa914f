"""Lending a dense table or a SciPy sparse matrix to the linear kernels."""

from dataclasses import dataclass
from typing import Any, Self

from bayesift import _core
from bayesift._errors import InputError
from bayesift._table import Columns, borrow_column, borrow_table, check_not_empty, is_sparse
from bayesift._types import TableLike


@dataclass(frozen=True)
class Matrix:
    rows: int
    native: Any
    # The compressed matrix behind `native`, if it is sparse.
    sparse: Any = None

    @classmethod
    def for_fitting(cls, X: TableLike, *, sums_duplicates: bool) -> tuple[Columns, Self]:
        if not is_sparse(X):
            columns, table = borrow_table(X)
            return columns, cls.dense(table)
        matrix = cls.compressed(X, ("csr", "csc"), sums_duplicates)
        check_not_empty(*X.shape)
        return Columns(range(X.shape[1]), are_named=False), matrix

    @classmethod
    def matching(cls, columns: Columns, X: TableLike, user: str, *, sums_duplicates: bool) -> Self:
        if not is_sparse(X):
            return cls.dense(columns.borrow(X, user))
        matrix = cls.compressed(X, ("csr",), sums_duplicates)
        columns.check_width(X.shape[1], user)
        return matrix

    @classmethod
    def dense(cls, table: _core.Table) -> Self:
        return cls(table.rows, table)

    @classmethod
    def compressed(cls, X: Any, formats: tuple[str, ...], sums_duplicates: bool) -> Self:
        """Entries stored twice need summing first only for a model that is not linear in them."""
        if X.ndim != 2:
            raise InputError(f"X has shape {X.shape}. Reshape your data into rows and columns")
        sparse = X if X.format in formats else X.tocsr()
        if sums_duplicates and not sparse.has_canonical_format:
            sparse = sparse.copy()
            sparse.sum_duplicates()
        parts = [
            borrow_column(part, "of X") for part in (sparse.indptr, sparse.indices, sparse.data)
        ]
        is_transposed = sparse.format == "csc"
        return cls(X.shape[0], (*parts, X.shape[0 if is_transposed else 1], is_transposed), sparse)
