import gc
import os
import signal
import threading

import pytest
from hypothesis import HealthCheck, settings

import bayesift as bs
from benches.data import PUBLIC
from tests.databases import postgres_server

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.register_profile(
    "thorough", settings.get_profile("seeded"), derandomize=False, max_examples=2000
)
settings.load_profile("seeded")

# polars then warns of any call that it marks as unstable, which would need a cap on its version.
os.environ["POLARS_WARN_UNSTABLE"] = "1"

# A shell's background job ignores Ctrl-C, which some tests press.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A server is slow to start, so its tests share one worker."""
    for item in items:
        for server in {"spark", "postgres"}.intersection(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(server))


@pytest.fixture(scope="session")
def postgres():
    """The URI of a server of the tests' own."""
    with postgres_server() as uri:
        yield uri


@pytest.fixture(scope="session")
def real_data():
    if not PUBLIC.is_dir():
        pytest.skip(f"the real data is not in {PUBLIC}; set BAYESIFT_DATA")
    return PUBLIC


@pytest.fixture(autouse=True)
def default_threads():
    yield
    bs.set_threads(None)


@pytest.fixture
def press_ctrl_c():
    """After some seconds. Hypothesis has a collector callback that could swallow the interrupt."""
    gc.disable()
    yield lambda seconds: threading.Timer(seconds, signal.raise_signal, [signal.SIGINT]).start()
    gc.enable()
