"""One build serves every x86-64 processor. QEMU stops at an instruction that its model lacks."""

import pickle
import platform
import shutil
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests import every_kernel

QEMU = shutil.which("qemu-x86_64")


@pytest.mark.skipif(not QEMU or platform.machine() != "x86_64", reason="needs x86-64 and qemu-user")
def test_processors_without_avx_or_avx_512_give_the_same_answers(tmp_path, monkeypatch):
    # OpenBLAS's idle threads spin, which is slow to emulate.
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    random = np.random.default_rng(0)
    y = random.integers(3, size=303)
    X = random.standard_normal((len(y), 19)) + random.standard_normal((3, 19))[y] / 3
    runs = {}
    for processor in ("Nehalem", "Haswell"):
        (path := tmp_path / processor).write_bytes(pickle.dumps((X, y)))
        command = [QEMU, "-cpu", processor, sys.executable, every_kernel.__file__, path]
        runs[path] = subprocess.Popen(command)
    expected = list(every_kernel.answers(X, y))
    assert [run.wait() for run in runs.values()] == [0, 0]
    for path in runs:
        for found, here in zip(pickle.loads(path.read_bytes()), expected, strict=True):
            assert_allclose(found, here, atol=1e-9)
