"""Whole processes on simulated accounts: time and peak memory, beside polars and LightGBM.

`python -m benches.scale` needs 8 GB of temporary space. Arguments name some of the parts.
"""

import compileall
import os
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Iterable
from contextlib import chdir
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import bayesift as bs
from bayesift.screening._simulation import FIRST_DAY, simulate_signups
from benches.accounts import AS_OF, simulate_accounts

MILLION = 1_000_000
BAYESIFT = [str(Path(sys.executable).with_name("bayesift"))]
TRAIN = [*BAYESIFT, "train", "--as-of", str(AS_OF)]
SCORE = [*BAYESIFT, "score", "model.json"]

POLARS = """
import polars as pl
pl.read_csv("10M.csv", infer_schema_length=10_000)[:, :4].write_parquet("peer.parquet")
"""
# The last column makes polars parse them all.
POLARS_STREAMING = """
import polars as pl
scan = pl.scan_csv("10M.csv", infer_schema_length=10_000)
scan.select(pl.nth(0, 1, 2), any=pl.any_horizontal(pl.all().is_null())).sink_parquet("peer.parquet")
"""
POLARS_LINKS = """
import polars as pl
pl.read_csv("1M.csv", infer_schema_length=10_000), pl.read_csv("1M-links.csv")
"""
FROM_DUCKDB = """
import bayesift as bs, duckdb, pyarrow as pa
screener, database = bs.load("model.json"), duckdb.connect("10M.duckdb", read_only=True)
accounts = database.table("accounts")
assert sum(map(len, pa.RecordBatchReader.from_stream({}))) == 10_000_000
"""
FEATURES = f"""
import lightgbm, numpy as np, pandas as pd, pyarrow as pa, pyarrow.parquet as pq
def features(table):
    return table.drop(columns=["account_id", "fake"]).assign(
        created_at=(pd.Timestamp("{AS_OF}") - pd.to_datetime(table.created_at)).dt.days,
        real_avatar=table.real_avatar == "yes",
        signup_client=pd.Categorical(table.signup_client, ["android", "api", "ios", "web"]),
    )
"""
LIGHTGBM_TRAINING = f"""{FEATURES}
table = pd.read_csv("train.csv")
lightgbm.LGBMClassifier(verbose=-1).fit(features(table), table.fake).booster_.save_model("peer.txt")
"""
LIGHTGBM = f"""{FEATURES}
model, writer = lightgbm.Booster(model_file="peer.txt"), None
for chunk in pd.read_csv("10M.csv", dtype={{"account_id": str}}, chunksize=200_000):
    odds = model.predict(features(chunk), raw_score=True)
    scores = pa.table([chunk.account_id, 1 / (1 + np.exp(-odds)), odds, odds > 0], list("abcd"))
    writer = writer or pq.ParquetWriter("peer.parquet", scores.schema)
    writer.write_table(scores)
writer.close()
"""
# A process inherits its parent's peak memory, so a small parent starts it.
WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def python(script: str) -> list[str]:
    return [sys.executable, "-c", script]


def run(command: list[str]) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    seconds, kibibytes = map(float, subprocess.check_output([*python(WATCHER), *command]).split())
    return seconds, kibibytes * 1024 / 1e6


def compare(commands: dict[str, list[str]], rounds: int) -> None:
    """The commands take turns. Ratios are to the first."""
    results = [[run(command) for command in commands.values()] for _ in range(rounds)]
    medians = [
        [statistics.median(figures) for figures in zip(*runs, strict=True)]
        for runs in zip(*results, strict=True)
    ]
    print("\n| Process | Seconds | Ratio | Peak MB | Ratio |\n|---|--:|--:|--:|--:|")
    for name, (seconds, size) in zip(commands, medians, strict=True):
        ratios = seconds / medians[0][0], size / medians[0][1]
        print(f"| {name} | {seconds:.2f} | {ratios[0]:.2f} | {size:,.0f} | {ratios[1]:.2f} |")


def write(path: str, millions: int) -> None:
    if not Path(path).exists():
        with Path(path).open("wb") as file:
            for at in range(millions):
                accounts = simulate_accounts(MILLION, 1 + at, at * MILLION)
                accounts.write_csv(file, include_header=at == 0)


def write_parquet() -> None:
    write("10M.csv", 10)
    pl.scan_csv("10M.csv", schema=simulate_accounts(1, 0).schema).sink_parquet("10M.parquet")


def start_up() -> None:
    # As pip does on installing. A checkout may have no bytecode, or that of older sources.
    compileall.compile_dir(Path(bs.__file__).parent, quiet=1)
    simulate_accounts(1000, 1).write_csv("1k.csv")
    commands = {
        "`import polars, numpy`": python("import polars, numpy"),
        "`score`, 1,000 rows": [*SCORE, "1k.csv", "-o", "1k.parquet"],
    }
    compare(commands, rounds=9)


def peers() -> None:
    write("10M.csv", 10)
    score = [*SCORE, "10M.csv", "-o", "ours.parquet"]
    commands = {
        "polars reading and writing only, streaming": python(POLARS_STREAMING),
        "The same, in memory": python(POLARS),
        "`score`, 10M rows": score,
        "The same with three reasons": [*score, "--reasons", "3"],
        "`train`, 10M rows": [*TRAIN, "10M.csv", "-o", "large.json"],
    }
    compare(commands, rounds=5)
    run(python(LIGHTGBM_TRAINING))
    compare({"`score`, 10M rows": score, "pandas and LightGBM": python(LIGHTGBM)}, rounds=1)
    ours, theirs = (pl.read_parquet(f"{name}.parquet").to_series(3) for name in ("ours", "peer"))
    assert (ours == theirs).mean() > 0.98


def growth() -> None:
    sizes = "10M", "100M"
    for size in sizes:
        write(f"{size}.csv", int(size[:-1]))
    compare({f"`score`, {n}": [*SCORE, f"{n}.csv", "-o", "ours.parquet"] for n in sizes}, rounds=1)
    commands = {f"`train`, {n}": [*TRAIN, f"{n}.csv", "-o", "large.json"] for n in sizes}
    commands["`train --id`, 10M"] = [*commands["`train`, 10M"], "--id", "account_id"]
    compare(commands, rounds=1)


def write_signups(path: str, millions: int) -> None:
    """A million a week."""
    if not Path(path).exists():
        with Path(path).open("wb") as file:
            for at in range(millions):
                day = FIRST_DAY + timedelta(weeks=at)
                accounts = simulate_signups(MILLION, 1 + at, at * MILLION, day, 7)
                accounts.unnest("client", separator=".").write_csv(file, include_header=at == 0)


def texts() -> None:
    write_signups("signups.csv", 10)
    commands = {
        "`train`, 10M sign-ups with texts": [*BAYESIFT, "train", "signups.csv", "-o", "texts.json"],
        "`score`": [*BAYESIFT, "score", "texts.json", "signups.csv", "-o", "ours.parquet"],
    }
    compare(commands, rounds=1)


def groups() -> None:
    write_signups("signups.csv", 10)
    checked = simulate_signups(200_000, 0).unnest("client", separator=".")
    keys = ["signup_ip", "device_id", "email"]
    for name, own in {"plain": None, "groups": keys}.items():
        bs.Screener.train(checked, id="account_id", time="created_at", groups=own).save(
            f"{name}.json"
        )
    score = [*BAYESIFT, "score", "-o", "ours.parquet"]
    commands = {
        "`score`, 10M sign-ups": [*score, "plain.json", "signups.csv"],
        "The same with three groups": [*score, "groups.json", "signups.csv"],
    }
    compare(commands, rounds=3)


def links() -> None:
    for name, rows in {"checked": 50_000, "1M": MILLION}.items():
        accounts, random = simulate_accounts(rows, rows), np.random.default_rng(rows)
        # In order of their labels, so that an account's links are mostly to its like.
        ids, ends = accounts.sort("fake")["account_id"], random.integers(rows, size=20 * rows)
        others = (ends + random.normal(0, rows / 4, len(ends)).astype(int)) % rows
        pl.DataFrame({"source": ids[ends], "target": ids[others]}).write_csv(f"{name}-links.csv")
        accounts.write_csv(f"{name}.csv")
    run(
        [*TRAIN, "checked.csv", "--id", "account_id", "--links", "checked-links.csv", "-o", "links"]
    )
    accounts[::3, ["account_id", "fake"]].write_csv("labels.csv")
    score = [*BAYESIFT, "score", "links", "1M.csv", "-o", "ours.parquet"]
    commands = {
        "polars reading both files": python(POLARS_LINKS),
        "`score`, 1M accounts and 20M links": [
            *score,
            "--links",
            "1M-links.csv",
            "--context",
            "labels.csv",
        ],
    }
    compare(commands, rounds=3)


def warehouse() -> None:
    """Every process loads the same libraries, and reads its stream to the end."""
    import duckdb

    write_parquet()
    with duckdb.connect("10M.duckdb") as database:
        database.execute("CREATE TABLE accounts AS FROM '10M.parquet'")
    streams = {
        "`score_stream`, 10M rows of Parquet": 'screener.score_stream("10M.parquet")',
        "The same from DuckDB": "screener.score_stream(accounts)",
        "DuckDB's rows alone, unscored": "accounts",
        "The exported SQL, in DuckDB": 'database.sql(screener.to_sql("accounts"))',
    }
    compare({name: python(FROM_DUCKDB.format(one)) for name, one in streams.items()}, rounds=3)


def spark() -> None:
    from pyspark import __file__ as home
    from pyspark.sql import SparkSession

    write_parquet()
    os.environ.update(
        SPARK_HOME=str(Path(home).parent),
        SPARK_SCALA_VERSION="2.13",
        SPARK_LOCAL_IP="127.0.0.1",
        PYSPARK_PYTHON=sys.executable,
    )
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    builder = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings)
    with builder.getOrCreate() as session:
        frame, screener = session.read.parquet("10M.parquet"), bs.load("model.json")
        # The executors' Python processes start on first use.
        bs.spark.score(screener, frame.sample(0.01)).write.parquet("warm", mode="overwrite")
        work = {
            "Spark reading and writing only": lambda: frame.write.parquet("copy"),
            "`spark.score`": lambda: bs.spark.score(screener, frame).write.parquet("plain"),
            "The same with three reasons": lambda: bs.spark.score(screener, frame, 3).write.parquet(
                "reasons"
            ),
            "`spark.train`": lambda: bs.spark.train(frame, as_of=AS_OF),
        }
        print("\n| 10M rows on two executors | Seconds | Core-seconds a million |\n|---|--:|--:|")
        for name, job in work.items():
            start = time.perf_counter()
            job()
            seconds = time.perf_counter() - start
            print(f"| {name} | {seconds:.1f} | {seconds * 2 / 10:.1f} |")


def main(names: Iterable[str]) -> None:
    every = start_up, peers, growth, texts, groups, links, warehouse, spark
    parts = {part.__name__: part for part in every}
    warnings.simplefilter("ignore", bs.BayesiftWarning)
    with TemporaryDirectory() as folder, chdir(folder):
        simulate_accounts(50_000, 0).write_csv("train.csv")
        run([*TRAIN, "train.csv", "--id", "account_id", "-o", "model.json"])
        for name in names or parts:
            parts[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
