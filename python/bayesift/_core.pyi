from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from bayesift._base._types import Category, Codes, ColumnName, FilePath, Floats
from bayesift._columns._kinds import Kind, Notation

__all__ = [
    "BLANK_WORDS",
    "BUNDLE",
    "DOUBTFUL_WORDS",
    "FIRST_VALUE",
    "LONGEST_GRAM",
    "LONGEST_TEXT",
    "LONGEST_TOKEN",
    "MAX_CELLS",
    "MAX_GROWTH",
    "MAX_TABLE_CELLS",
    "MAX_TEXT_BYTES",
    "MISSING",
    "NO_CODE",
    "NO_WORDS",
    "OTHER_ROWS",
    "RATIO_LEVELS",
    "UNSEEN",
    "WITNESSES",
    "YES_WORDS",
    "ArrowColumns",
    "Block",
    "Conditions",
    "Dynamic",
    "Encoder",
    "Feature",
    "Frame",
    "Graph",
    "History",
    "LinearScorer",
    "Linker",
    "Network",
    "ParquetReader",
    "ParquetWriter",
    "Readers",
    "Recipe",
    "Scorer",
    "Stream",
    "StructureSearch",
    "Syntax",
    "Table",
    "Vocabulary",
    "code_extents",
    "common_tokens",
    "count_jointly",
    "count_tables",
    "describe_parquet",
    "expect",
    "factorize",
    "find_categories",
    "fit_weights",
    "flattened",
    "hash_rows",
    "learn_edges",
    "letter_cases",
    "log_ratios",
    "moments",
    "ratio_gains",
    "read_bif",
    "read_net",
    "recode",
    "redraw",
    "replicate_graphs",
    "set_threads",
    "settle_notation",
    "split_csv",
    "stream_frames",
    "sum_by_class",
    "table_gains",
    "window_counts",
    "word_characters",
]

_Labels: TypeAlias = tuple[Codes, int, Floats | None]
_Families: TypeAlias = Sequence[Sequence[int]]
_Matrix: TypeAlias = Table | tuple[Table, Table, Table, int, bool]
_Reading: TypeAlias = tuple[bool, float | None]
_Output: TypeAlias = Literal["sums", "proba", "log_proba"]
_States: TypeAlias = NDArray[np.uint16]
_Findings: TypeAlias = tuple[
    Sequence[tuple[int, int]], Sequence[tuple[int, float]], Sequence[tuple[int, Sequence[float]]]
]
_Evidence: TypeAlias = tuple[int, Sequence[tuple[int, _States | Floats]]]
_Limits: TypeAlias = tuple[int, Sequence[Sequence[int]], Sequence[tuple[int, int]]]
_Sequences: TypeAlias = tuple[_Evidence, NDArray[np.uintp], float]
_Text: TypeAlias = tuple[bytes, bool, bool]
_Declared: TypeAlias = tuple[str, list[str] | None, list[str], Floats, tuple[int, int], bool]

MISSING: int
UNSEEN: int
FIRST_VALUE: int
NO_CODE: int
MAX_CELLS: int
RATIO_LEVELS: int

@final
class Table:
    def __new__(cls, rows: int, names: Sequence[ColumnName], sources: Sequence[object]) -> Self: ...
    @staticmethod
    def from_matrix(matrix: NDArray[Any]) -> Table: ...
    @property
    def rows(self) -> int: ...
    def numeric(self) -> list[bool]: ...
    def numbers(self, position: int) -> Floats: ...
    def gather(self, rows: NDArray[np.uintp]) -> Floats: ...
    def select(self, positions: Sequence[int]) -> Table: ...
    def with_ratios(self, ratios: Sequence[tuple[int, int]]) -> Table: ...

@final
class Frame:
    def __len__(self) -> int: ...
    def describe(self) -> list[tuple[str, bool]]: ...
    def select(self, positions: Sequence[int]) -> Frame: ...
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...

@final
class Readers:
    def __new__(cls, kinds: Sequence[Kind], notation: Notation) -> Self: ...
    def read_frame(self, frame: Any) -> tuple[Frame, Frame]: ...
    def read_csv(
        self, text: _Text, dialect: tuple[int, bool], width: int, positions: Sequence[int]
    ) -> tuple[Frame, Frame, Block]: ...
    def read_json(
        self, text: _Text, keys: Sequence[str], is_array: bool
    ) -> tuple[Frame, Frame, Block]: ...

@final
class Block:
    @property
    def rows(self) -> int: ...
    @property
    def extent(self) -> tuple[int, int]: ...
    @property
    def keys(self) -> list[tuple[str, bool]]: ...
    def origins(self, first_line: int, rows: Sequence[int]) -> Frame: ...

@final
class ParquetReader:
    def __new__(cls, path: FilePath, positions: Sequence[int], rows: int) -> Self: ...
    def empty(self) -> Frame: ...
    def read(self) -> Frame | None: ...

@final
class ParquetWriter:
    def __new__(cls, like: Any) -> Self: ...
    def encode(self, frame: Any) -> bytes: ...

@final
class Stream:
    def __new__(cls, source: Any) -> Self: ...
    @property
    def has_ended(self) -> bool: ...
    def read(self, rows: int) -> Frame: ...

def stream_frames(like: Any, pull: Callable[[], Any]) -> object: ...

@final
class Recipe:
    def __new__(
        cls,
        names: Sequence[str],
        kinds: Sequence[Kind],
        features: Sequence[tuple[Feature, Sequence[int]]],
    ) -> Self: ...
    def read(self, cells: tuple[Any, ...]) -> Frame: ...
    def derive(self, cells: tuple[Any, ...], as_of: int) -> tuple[list[Any], list[str]]: ...

@final
class ArrowColumns:
    def __new__(cls, frame: object) -> Self: ...
    @property
    def names(self) -> list[str]: ...
    @property
    def dtypes(self) -> list[str]: ...
    def borrow(self, positions: Sequence[int]) -> Table: ...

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
    @property
    def covers_numbers(self) -> bool: ...
    def find(self, value: object) -> int | None: ...
    def encode(self, table: Table, position: int) -> Codes: ...

_Wording: TypeAlias = tuple[Vocabulary, Floats, str] | tuple[list[str], list[str]] | None

@final
class Conditions:
    def __new__(cls, features: Sequence[tuple[Sequence[str], _Wording]]) -> Self: ...
    def of(self, feature: int, state: int, term: float, cells: Table | None) -> str: ...

@final
class History:
    def __new__(cls, windows: Sequence[Sequence[int]]) -> Self: ...
    def __len__(self) -> int: ...
    @property
    def span(self) -> int: ...
    def add(self, time: int | None, names: Sequence[str | None]) -> None: ...
    def extend(self, times: NDArray[np.int64], hashes: NDArray[np.uint64]) -> None: ...
    def counts(
        self, time: int | None, names: Sequence[str | None]
    ) -> tuple[list[int | None], bool]: ...

@final
class Linker:
    def __new__(cls, accounts: NDArray[np.uint64], is_by_key: bool) -> Self: ...
    def add(self, first: NDArray[np.uint64], second: NDArray[np.uint64]) -> None: ...
    def finish(self) -> tuple[Graph, int, int, int]: ...

@final
class Graph:
    def degrees(self) -> NDArray[np.int64]: ...
    def sums(self, values: NDArray[np.int32]) -> NDArray[np.int64]: ...
    def means(self, values: NDArray[np.int32]) -> NDArray[np.int64]: ...

def window_counts(
    keys: NDArray[np.uint64],
    times: NDArray[np.int64],
    is_counted: NDArray[np.bool_],
    windows: Sequence[int],
) -> Codes: ...

@final
class Vocabulary:
    def __new__(cls, style: str, tokens: Sequence[str]) -> Self: ...
    def count(self, table: Table, groups: Codes, group_count: int) -> Codes: ...
    def weighted(self, weights: Floats) -> Feature: ...

LONGEST_GRAM: int
LONGEST_TEXT: int
LONGEST_TOKEN: int

def word_characters() -> tuple[str, str]: ...
def letter_cases() -> tuple[str, str]: ...
def common_tokens(table: Table, style: str, fewest_rows: int, most: int) -> list[str]: ...

@final
class Scorer:
    def __new__(
        cls,
        classes: int,
        baseline: Sequence[float],
        columns: tuple[Sequence[ColumnName], Sequence[tuple[int, int]]],
        lookups: Sequence[tuple[int, Encoder, Floats, Sequence[int], bool]],
        interactions: Sequence[tuple[Sequence[int], Floats]],
        curves: Sequence[tuple[int, Sequence[Sequence[float]]]],
        joint: tuple[Sequence[int], Floats, Floats, Floats, Floats, bool] | None,
    ) -> Self: ...
    def score(self, table: Table, output: _Output) -> Floats: ...
    def classify(self, table: Table) -> Codes: ...
    def explain(self, table: Table) -> Floats: ...
    def screen(
        self, table: Table, cells: Table | None, conditions: Conditions, ranks: int
    ) -> tuple[Floats, list[Any], Frame]: ...
    def screen_one(
        self, values: Sequence[Any], conditions: Conditions, ranks: int
    ) -> tuple[float, list[str]]: ...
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
        names: Sequence[ColumnName],
    ) -> Self: ...
    def score(self, matrix: _Matrix, output: _Output) -> Floats: ...
    def classify(self, matrix: _Matrix) -> Codes: ...
    def explain(self, matrix: _Matrix) -> Floats: ...
    def score_one(self, row: object, output: _Output) -> Floats: ...

@final
class Network:
    def __new__(
        cls, nodes: Sequence[tuple[ColumnName, int, Sequence[int], Sequence[int], Floats]]
    ) -> Self: ...
    def number(self, node: int, value: object) -> float: ...
    def order(self) -> list[int]: ...
    def posterior(self, targets: Sequence[int], findings: _Findings, budget: float) -> Floats: ...
    def marginals(self, findings: _Findings, budget: float) -> list[list[float]]: ...
    def loopy(self, findings: _Findings) -> tuple[list[list[float]], int, bool]: ...
    def sampled(
        self, targets: Sequence[Sequence[int]], findings: _Findings, draws: int, seed: int
    ) -> tuple[list[list[float]], list[list[float]], float]: ...
    def most_probable(
        self, targets: Sequence[int], findings: _Findings, budget: float
    ) -> list[tuple[int, int]]: ...
    def information(
        self, target: int, losses: Sequence[Sequence[float]], findings: _Findings, budget: float
    ) -> list[float]: ...
    def sensitivity(
        self, target: int, state: int, findings: _Findings, budget: float
    ) -> list[Floats]: ...
    def drawn_posteriors(
        self,
        target: int,
        findings: _Findings,
        concentrations: Sequence[Floats],
        draws_and_seed: tuple[int, int],
        budget: float,
    ) -> Floats: ...
    def log_probability(self, findings: _Findings, budget: float) -> float: ...
    def posteriors(
        self, target: int, evidence: _Evidence, marks_impossible: bool, budget: float
    ) -> Floats: ...
    def regress(
        self, target: int, evidence: _Evidence, budget: float
    ) -> tuple[Floats, float, bool] | None: ...
    def log_probabilities(self, evidence: _Evidence, budget: float) -> Floats: ...
    def sample(
        self, rows: int, seed: int, findings: _Findings, budget: float
    ) -> tuple[_States, Floats]: ...

@final
class Dynamic:
    def __new__(cls, first: Network, later: Network, lagged: Sequence[int]) -> Self: ...
    def log_probabilities(self, sequences: _Sequences) -> Floats: ...
    def posteriors(
        self, sequences: _Sequences, target: int, sees_future: bool
    ) -> list[tuple[Floats, int]]: ...
    def most_probable(self, sequences: _Sequences) -> list[_States]: ...
    def expect(self, sequences: _Sequences) -> tuple[float, list[list[Floats]]]: ...
    def sample(self, sequences: int, steps: int, seed: int) -> Floats: ...

@final
class StructureSearch:
    def __new__(
        cls,
        discrete: Sequence[tuple[_States, int]],
        continuous: Table,
        weights: Floats | None,
        criterion: tuple[str, float],
        limits: _Limits,
        seed: int,
    ) -> Self: ...
    def advance(self) -> bool: ...
    def best(self) -> tuple[float, list[list[int]]]: ...
    def tree(self) -> list[list[int]]: ...
    def gains(self, families: Sequence[tuple[int, Sequence[int]]]) -> list[float]: ...

def replicate_graphs(
    discrete: Sequence[tuple[_States, int]],
    continuous: Table,
    weights: NDArray[np.uint32],
    criterion: tuple[str, float],
    limits: _Limits,
    seeds: Sequence[int],
) -> list[list[list[int]]]: ...
def count_tables(
    rows: int,
    columns: Sequence[tuple[_States, int]],
    tables: Sequence[Sequence[int]],
    weights: Floats | None,
) -> list[Floats]: ...
def expect(
    network: Network, evidence: _Evidence, weights: Floats | None, budget: float
) -> tuple[float, list[Floats]]: ...
def redraw(
    network: Network, evidence: _Evidence, filled: Sequence[_States | Floats], seed: int
) -> None: ...
def read_bif(text: str) -> list[_Declared]: ...
def read_net(text: str) -> list[_Declared]: ...
def factorize(table: Table) -> tuple[list[list[Category]], _States]: ...
def recode(codes: _States, new_codes: Sequence[Sequence[int]]) -> None: ...
def sum_by_class(matrix: _Matrix, reading: _Reading, labels: _Labels) -> list[Floats]: ...
def code_extents(table: Table, weights: Floats | None) -> tuple[list[float], list[bool]]: ...
def count_jointly(
    table: Table, encoders: Sequence[Encoder], families: _Families, labels: _Labels
) -> list[Floats]: ...
def log_ratios(counts: Floats) -> Floats: ...
def fit_weights(
    sample: tuple[Codes, _Labels],
    tables: _Families,
    centres: Sequence[float],
    precisions: Sequence[float],
    start: Sequence[float],
) -> Floats: ...
def table_gains(
    sample: tuple[Codes, _Labels],
    tables: _Families,
    weights: Sequence[float],
    candidates: _Families,
    penalty: float,
) -> Floats: ...
def ratio_gains(
    sample: tuple[Codes, _Labels],
    tables: _Families,
    weights: Sequence[float],
    levels: NDArray[np.uint16],
    bins: int,
    penalty: float,
) -> Floats: ...
def find_categories(
    table: Table, limits: Sequence[int], weights: Floats | None
) -> list[list[Category] | None]: ...
def learn_edges(table: Table, labels: _Labels, quantiles: int | None) -> list[Floats]: ...
def moments(
    table: Table, labels: _Labels | None, is_full: bool, centres: Floats | None
) -> tuple[list[Floats], int]: ...
def split_csv(bytes: bytes, separator: int, most: int) -> list[tuple[list[str], int, int]]: ...
def settle_notation(
    cells: Any, kinds: Sequence[Kind], notation: Notation
) -> tuple[str | None, str | None]: ...
def describe_parquet(path: FilePath) -> tuple[list[tuple[str, bool]], int]: ...
def flattened(record: dict[Any, Any]) -> dict[str, Any]: ...
def hash_rows(
    table: Table, hashing: Literal["cells", "values", "names"], hashes: NDArray[np.uint64]
) -> None: ...
def set_threads(threads: int) -> None: ...

BLANK_WORDS: list[str]
DOUBTFUL_WORDS: list[str]
YES_WORDS: list[str]
NO_WORDS: list[str]
MAX_GROWTH: int
OTHER_ROWS: str
MAX_TABLE_CELLS: int
BUNDLE: int
WITNESSES: int
MAX_TEXT_BYTES: int

@final
class Feature:
    @staticmethod
    def column(is_text: bool) -> Feature: ...
    @staticmethod
    def key(style: str) -> Feature: ...
    @staticmethod
    def age() -> Feature: ...
    @staticmethod
    def ratio(above: tuple[int, str, bool], below: tuple[int, str, bool]) -> Feature: ...
    def compute(self, name: str, inputs: Any, as_of: NDArray[np.int64]) -> Frame: ...

@final
class Syntax:
    def __new__(cls, sql: str) -> Self: ...
    @property
    def names(self) -> list[str]: ...
    def compile(
        self, label: str, variables: Sequence[tuple[int, str, bool]], has_format_1_arithmetic: bool
    ) -> Feature | None: ...
    def outline(
        self, variables: Sequence[tuple[int, str, bool]], has_format_1_arithmetic: bool
    ) -> tuple[str, str, list[str], list[Any]] | None: ...
    def for_polars(
        self,
        variables: Sequence[tuple[int, str, bool]],
        has_format_1_arithmetic: bool,
        is_float: Callable[[str], bool],
    ) -> tuple[str, list[list[str]]]: ...
