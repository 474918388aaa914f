"""File to file on simulated accounts, beside polars merely reading and writing as much."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import bayesift as bs
from bayesift.screening._simulation import AS_OF, simulate_accounts
from benches.data import ROWS
from benches.harness import Comparison, Rival


def comparisons() -> Iterator[Comparison]:
    screener = bs.Screener.train(simulate_accounts(50_000, 0), id="account_id", as_of=AS_OF)
    with TemporaryDirectory() as name:
        files = "a.csv", "a.jsonl", "b.parquet", "c.parquet"
        source, lines, scores, copy = (Path(name, file) for file in files)
        simulate_accounts(ROWS, 1).write_csv(source)
        simulate_accounts(ROWS, 1).write_ndjson(lines)

        def read_and_write() -> None:
            pl.read_csv(source, infer_schema_length=10_000)[:, :4].write_parquet(copy)

        def same_rows(*_: object) -> None:
            assert pl.read_parquet(scores).shape == pl.read_parquet(copy).shape

        yield Comparison(
            "Screener.score_file, 1M x 12, CSV to Parquet",
            lambda: screener.score_file(source, scores),
            Rival("polars reading and writing only", read_and_write, same_rows),
            is_threaded=False,
        )

        def same_scores(*_: object) -> None:
            assert pl.read_parquet(scores).drop("^reason_.*$").equals(pl.read_parquet(copy))

        yield Comparison(
            "The same with three reasons for every row",
            lambda: screener.score_file(source, scores, reasons=3),
            Rival("without reasons", lambda: screener.score_file(source, copy), same_scores),
            target=0.5,
            is_threaded=False,
        )

        def convert_lines() -> None:
            pl.read_ndjson(lines, infer_schema_length=10_000)[:, :4].write_parquet(copy)

        yield Comparison(
            "Screener.score_file, 1M x 12, JSON Lines to Parquet",
            lambda: screener.score_file(lines, scores),
            Rival("polars reading and writing only", convert_lines, same_rows),
            is_threaded=False,
        )
