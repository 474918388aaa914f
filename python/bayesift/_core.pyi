from collections.abc import Sequence
from typing import Any, Literal, Self, TypeAlias, final

from numpy.typing import NDArray

from bayesift._types import Category, Codes, Floats

__all__ = [
    "FIRST_VALUE",
    "MISSING",
    "UNSEEN",
    "Encoder",
    "LinearScorer",
    "Scorer",
    "Table",
    "code_extents",
    "count",
    "find_categories",
    "learn_edges",
    "moments",
    "set_threads",
    "sum_by_class",
]

_Labels: TypeAlias = tuple[Codes, int, Floats | None]
_Matrix: TypeAlias = Table | tuple[Table, Table, Table, int, bool]
_Reading: TypeAlias = tuple[bool, float | None]
_Output: TypeAlias = Literal["sums", "proba", "log_proba"]

MISSING: int
UNSEEN: int
FIRST_VALUE: int

@final
class Table:
    def __new__(cls, rows: int, names: Sequence[str], sources: Sequence[object]) -> Self: ...
    @staticmethod
    def from_matrix(matrix: NDArray[Any]) -> Table: ...
    @property
    def rows(self) -> int: ...
    def numeric(self) -> list[bool]: ...
    def select(self, positions: Sequence[int]) -> Table: ...

@final
class Encoder:
    @staticmethod
    def bins(edges: Sequence[float]) -> Encoder: ...
    @staticmethod
    def categories(names: Sequence[Category]) -> Encoder: ...
    @staticmethod
    def codes(count: int, rounds_down: bool) -> Encoder: ...
    @property
    def states(self) -> int: ...
    def encode(self, table: Table, position: int) -> Codes: ...

@final
class Scorer:
    def __new__(
        cls,
        classes: int,
        baseline: Sequence[float],
        names: Sequence[str],
        lookups: Sequence[tuple[int, Encoder, Floats]],
        curves: Sequence[tuple[int, Sequence[Sequence[float]]]],
        joint: tuple[Sequence[int], Floats, Floats, Floats, Floats, bool] | None,
        is_strict: bool,
    ) -> Self: ...
    def score(self, table: Table, output: _Output) -> Floats: ...
    def classify(self, table: Table) -> Codes: ...
    def explain(self, table: Table) -> Floats: ...
    def score_one(self, row: object, output: _Output) -> Floats: ...

@final
class LinearScorer:
    def __new__(
        cls,
        classes: int,
        reading: _Reading,
        baseline: Sequence[float],
        weights: Floats,
        missing: Floats,
    ) -> Self: ...
    def score(self, matrix: _Matrix, output: _Output) -> Floats: ...
    def classify(self, matrix: _Matrix) -> Codes: ...
    def explain(self, matrix: _Matrix) -> Floats: ...
    def score_one(self, row: object, output: _Output) -> Floats: ...

def sum_by_class(matrix: _Matrix, reading: _Reading, labels: _Labels) -> list[Floats]: ...
def code_extents(table: Table, weights: Floats | None) -> tuple[list[float], list[bool]]: ...
def count(table: Table, encoders: Sequence[Encoder], labels: _Labels) -> list[Floats]: ...
def find_categories(
    table: Table, limits: Sequence[int], weights: Floats | None
) -> list[list[Category] | None]: ...
def learn_edges(table: Table, labels: _Labels, quantiles: int | None) -> list[Floats]: ...
def moments(
    table: Table, labels: _Labels | None, is_full: bool, centres: Floats | None
) -> tuple[list[Floats], int]: ...
def set_threads(threads: int) -> None: ...
