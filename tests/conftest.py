import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import bayesift as bs

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.register_profile(
    "thorough", settings.get_profile("seeded"), derandomize=False, max_examples=2000
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("BAYESIFT_DATA", default))
    if not folder.is_dir():
        pytest.skip(f"the real data is not in {folder}; set BAYESIFT_DATA")
    return folder


@pytest.fixture(autouse=True)
def default_threads():
    yield
    bs.set_threads(None)
