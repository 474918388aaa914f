"""A program written against a release keeps working."""

import pytest

from tests.released.interface import current, keeps, recorded


@pytest.fixture(scope="module")
def interface():
    return current()


def test_every_released_call_still_works(interface):
    broken = {
        name: (old, interface.get(name, "gone"))
        for name, old in recorded().items()
        if name not in interface or not keeps(old, interface[name])
    }
    assert not broken


def test_nothing_becomes_public_unnoticed(interface):
    assert interface == recorded(), "make it private, or run `python -m tests.released.interface`"


@pytest.mark.parametrize(
    ("new", "is_kept"),
    [
        (["X", "y=None", "*", "seed=0", "progress=False"], True),
        (["X", "y=None", "seed=0"], True),
        (["y=None", "X", "*", "seed=0"], False),
        (["X", "*", "y=None", "seed=0"], False),
        (["X", "y=None", "*", "seed=1"], False),
        (["X", "y=None", "*", "seed=0", "required"], False),
        (["X", "y=None"], False),
        (None, False),
    ],
)
def test_only_optional_additions_keep_a_signature(new, is_kept):
    assert keeps(["X", "y=None", "*", "seed=0"], new) == is_kept
