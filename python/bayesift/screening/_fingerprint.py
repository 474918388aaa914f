"""Recognising the training rows later, in any order or format, without keeping them."""

import math
import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bayesift._types import Json

SAMPLE_SIZE = 512
Hashes = NDArray[np.uint64]


@dataclass(frozen=True)
class Fingerprint:
    rows: int
    # The sum of every row's hash, which recognises the whole table.
    total: int
    # The lowest hashes of rows that occur once, which recognise a part of it.
    sample: tuple[int, ...]
    # The chance that a fresh row equals one that occurs once: 2 N2 / N, by Good and Turing.
    coincidence: float

    @classmethod
    def of(cls, hashes: Hashes) -> Self:
        distinct, counts = np.unique(hashes, return_counts=True)
        sample = tuple(distinct[counts == 1][:SAMPLE_SIZE].tolist())
        coincidence = 2 * (int(np.count_nonzero(counts == 2)) + 1) / len(hashes)
        return cls(len(hashes), int(hashes.sum()), sample, coincidence)

    def share_of(self, hashes: Hashes) -> float:
        """Roughly the share of these rows that were trained on; 0 if chance explains it."""
        if (len(hashes), int(hashes.sum())) == (self.rows, self.total):
            return 1.0
        is_complete = len(self.sample) < SAMPLE_SIZE
        comparable = hashes if is_complete else hashes[hashes <= np.uint64(self.sample[-1])]
        matches = np.isin(np.array(self.sample, dtype=np.uint64), comparable).sum()
        by_chance = 2 * self.coincidence * len(comparable)
        if matches <= by_chance + 3 * math.sqrt(by_chance) + 1:
            return 0.0
        return float(matches / len(comparable))

    def to_json(self) -> Json:
        # Hexadecimal, since many JSON readers round integers this large.
        return {
            "rows": self.rows,
            "total": f"{self.total:x}",
            "sample": [f"{value:x}" for value in self.sample],
            "coincidence": self.coincidence,
        }

    @classmethod
    def from_json(cls, json: Json) -> Self:
        sample = tuple(np.array([int(text, 16) for text in json["sample"]], np.uint64).tolist())
        return cls(int(json["rows"]), int(json["total"], 16), sample, float(json["coincidence"]))


def hash_rows(inputs: pl.DataFrame, is_fake: NDArray[np.bool_]) -> Hashes:
    """Hashes that stay the same in every release, which those of polars do not."""
    hashes = is_fake.astype(np.uint64)
    for column in inputs:
        if column.dtype == pl.String:
            names = column.unique().drop_nulls()
            codes = pl.Series([zlib.crc32(name.encode()) for name in names], dtype=pl.UInt32)
            column = column.replace_strict(names, codes, default=None)
        numbers = column.to_physical().cast(pl.Float64).fill_null(math.pi).to_numpy()
        # float32 precision forgives a number that was rounded on its way through a file.
        with np.errstate(over="ignore"):
            hashes = _mix(hashes + (numbers + 0.0).astype(np.float32).view(np.uint32))
    return hashes


def _mix(bits: Hashes) -> Hashes:
    """One step of SplitMix64."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
