import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayesift as bs


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_a_gamma_fit_matches_scipy_in_any_unit(unit):
    x = np.random.default_rng(0).gamma(2.5, 3 * unit, 500)
    found = bs.maximize_likelihood(
        lambda x, t: stats.gamma.logpdf(x, t[0], scale=t[1]), x, [1, unit]
    )
    assert_allclose(found, stats.gamma.fit(x, floc=0)[::2], rtol=1e-5)


def test_a_log_prior_gives_the_map_estimate():
    found = bs.maximize_likelihood(
        lambda x, mean: -((x - mean) ** 2) / 2, [1, 2, 3], 0, log_prior=lambda mean: -(mean**2) / 8
    )
    assert isinstance(found, float)
    assert found == pytest.approx(24 / 13, abs=1e-6)


def test_many_parameters():
    x = np.random.default_rng(0).normal(np.arange(20), 1, (50, 20))
    found = bs.maximize_likelihood(lambda x, mean: -((x - mean) ** 2), x, np.zeros(20))
    assert_allclose(found, x.mean(axis=0), atol=1e-5)


def test_a_hopeless_search_says_so():
    with pytest.raises(bs.InputError, match="impossible at start=-1"):
        bs.maximize_likelihood(lambda x, rate: np.log(rate) - rate * x, [1], -1)
    with pytest.raises(bs.InputError, match="no maximum"):
        bs.maximize_likelihood(lambda x, rate: np.log(rate) - rate * x, [0], 1)


def test_an_extra_action_takes_the_doubtful_cases():
    allow, block, review = loss = [[0, 10], [10, 0], [1, 1]]
    chosen = bs.decide([[0.95, 0.05], [0.5, 0.5], [0.02, 0.98]], loss)
    assert [loss[action] for action in chosen] == [allow, review, block]
    assert bs.decide([0.5, 0.5], [allow, block]) == 0


@pytest.mark.parametrize(
    ("proba", "loss", "message"),
    [
        ([0.2, 0.3, 0.5], [[0, 1], [1, 0]], "2 classes"),
        ([[1, 0], [np.nan, 1]], [[0, 1], [1, 0]], "row 1"),
        ([0.5, 0.5], [0, 1], "a row for each action"),
    ],
)
def test_a_bad_decision_problem_is_named(proba, loss, message):
    with pytest.raises(bs.InputError, match=message):
        bs.decide(proba, loss)


@pytest.mark.parametrize("store", [pd.Series, pd.DataFrame, np.ma.array])
def test_an_undefined_term_is_never_skipped(store):
    def shifted_gamma(x, shift):
        return np.log(x - shift) - x + shift

    x = np.array([2.0, 3, 4, 5])
    shift = bs.maximize_likelihood(shifted_gamma, store(x), 0.0)
    assert shift < 2
    assert np.mean(1 / (x - shift)) == pytest.approx(1, abs=1e-5)
    with pytest.raises(bs.InputError, match="log_likelihood is nan"):
        bs.GridPrior([0, 2.5], 0, shifted_gamma).update(store(x))
