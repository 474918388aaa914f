import os
import shutil
import sys
import warnings
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """Two executor processes, bound to this machine."""
    if not (shutil.which("java") or Path(os.environ.get("JAVA_HOME", ""), "bin/java").exists()):
        pytest.skip("Spark needs Java 17 or later")
    pyspark = pytest.importorskip("pyspark")
    folder = tmp_path_factory.mktemp("spark")
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
        patch.setenv("SPARK_HOME", str(Path(pyspark.__file__).parent))
        patch.setenv("SPARK_SCALA_VERSION", "2.13")
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        # Short jobs never repay the optimising compiler or a concurrent collector.
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        settings = {
            "spark.master": "local-cluster[2,1,1024]",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.local.dir": str(folder),
            "spark.sql.warehouse.dir": str(folder),
            "spark.sql.shuffle.partitions": "2",
        }
        session = pyspark.sql.SparkSession.builder.config(map=settings).getOrCreate()
        yield session
        session.stop()


@pytest.fixture
def distributed(spark, tmp_path):
    """Makes a Spark frame of a polars one, with partitions of these sizes in order."""

    def distributed(table, *sizes):
        frames, first = [], 0
        for size in (*sizes, len(table) - sum(sizes)):
            path = tmp_path / f"{len([*tmp_path.glob('*.parquet')])}.parquet"
            table.slice(first, size).write_parquet(path)
            frames.append(spark.read.parquet(str(path)).coalesce(1))
            first += size
        for frame in frames[1:]:
            frames[0] = frames[0].union(frame)
        return frames[0]

    return distributed


@pytest.fixture
def failing_once(tmp_path):
    """Makes each task over a frame fail at its first attempt, once its rows have been read."""
    folder = str(tmp_path)

    def fail(batches):
        from pyspark import TaskContext

        yield from batches
        if (context := TaskContext.get()).attemptNumber() == 0:
            Path(folder, f"{context.taskAttemptId()}.failed").touch()
            raise RuntimeError("a simulated failure")

    def failing_once(frame):
        plain = frame.toDF(*(f"c{at}" for at in range(len(frame.columns))))
        failing = plain.mapInArrow(fail, plain.schema).toDF(*frame.columns)
        return failing, lambda: [*tmp_path.glob("*.failed")]

    return failing_once
