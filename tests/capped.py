"""Runs code in a process that has little memory to spare."""

import subprocess
import sys
import textwrap

import pytest

_PROGRAM = """
import resource
import numpy as np
import bayesift as bs
{setup}
# RLIMIT_DATA counts writable memory, not the address space that allocators reserve.
with open("/proc/self/status") as status:
    used = next(int(line.split()[1]) for line in status if line.startswith("VmData")) << 10
resource.setrlimit(resource.RLIMIT_DATA, (used + ({megabytes} << 20), resource.RLIM_INFINITY))
for statement in {statements!r}:
    try:
        exec(statement)
        print("accepted")
    except bs.BayesiftError as error:
        print(type(error).__name__ + ":", *str(error).split())
"""


def outcomes(setup, *statements, megabytes=300):
    """For each statement, "accepted" or bayesift's error. Running out of memory fails the test."""
    if sys.platform != "linux":
        pytest.skip("the memory cap needs Linux")
    program = _PROGRAM.format(
        setup=textwrap.dedent(setup), statements=statements, megabytes=megabytes
    )
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout.splitlines()
