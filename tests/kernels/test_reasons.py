import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import bayesift as bs
from bayesift import _core, reference
from tests.strategies import column_counts, randoms


# A block has 4,096 rows.
@settings(max_examples=40)
@given(st.sampled_from([0, 1, 7, 4096, 4097, 9000]), column_counts, st.booleans(), randoms)
def test_the_strongest_terms_match_the_reference(rows, width, has_ties, random):
    contributions = 3 * random.standard_normal((rows, width))
    contributions = (4 * contributions).round() / 4 if has_ties else contributions
    states = random.integers(5, size=(width, rows), dtype=np.uint32)
    ranks = random.integers(width) + 1
    results = []
    for threads in (1, 3):
        bs.set_threads(threads)
        results.append(_core.strongest_terms(contributions, list(states), ranks))
    (codes, reasons), (other_codes, _) = results
    assert_array_equal(reasons[codes.T], reference.strongest_terms(contributions, states.T, ranks))
    assert_array_equal(codes, other_codes)
    assert len(np.unique(reasons, axis=0)) == len(reasons)


@pytest.mark.parametrize(
    ("contributions", "ranks"),
    [(np.zeros((4, 2)), 3), (np.zeros((3, 2)), 1), (np.zeros((4, 2), order="F"), 1)],
)
def test_inconsistent_input_is_refused(contributions, ranks):
    with pytest.raises(bs.InputError):
        _core.strongest_terms(contributions, [np.zeros(4, np.uint32)] * 2, ranks)
