import os
import subprocess
import sys
from importlib import import_module
from unittest.mock import Mock

import pytest

EXECUTOR = """
import pickle, sys
from unittest.mock import Mock
import bayesift, pyspark

pyspark.TaskContext.get = lambda: Mock(cpus=lambda: int(sys.argv[1]))
bayesift.set_threads = print
list(pickle.load(sys.stdin.buffer)(iter([])))
import polars
print(polars.thread_pool_size())
"""


def test_a_task_takes_as_many_threads_as_spark_gives_it_cpus():
    """polars settles its threads once in a process, so the task gets a fresh one."""
    cloudpickle = pytest.importorskip("pyspark.cloudpickle")
    passes, frame = import_module("bayesift.spark._passes"), Mock(columns=[])
    passes.mapped(frame, passes._merge, "summary binary")
    task = cloudpickle.dumps(frame.toDF().mapInArrow.call_args.args[0])
    cpus = str((os.cpu_count() or 1) + 1)
    command = [sys.executable, "-c", EXECUTOR, cpus]
    run = subprocess.run(command, input=task, stdout=subprocess.PIPE, check=True)
    assert run.stdout.decode().split() == [cpus, cpus]
