import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import bayesift as bs
from tests.strategies import randoms

MEAN, COV = [1.0, -2.0], [[4.0, 1.2], [1.2, 1.0]]


@given(st.integers(1, 5), st.integers(0, 1), randoms)
def test_a_fit_matches_numpy_and_merged_moments(size, ddof, random):
    X, weights = random.normal(5, 3, (40, size)), random.integers(1, 4, 40)
    merged = bs.Moments.of(X[:7], weights[:7]).merge(bs.Moments.of(X[7:], weights[7:]))
    assert merged.count == weights.sum()
    for fitted in (bs.Gaussian.fit(X, weights, ddof), bs.Gaussian.fit(merged, ddof=ddof)):
        assert_allclose(fitted.mean, np.average(X, 0, weights))
        assert_allclose(fitted.cov, np.atleast_2d(np.cov(X.T, fweights=weights, ddof=ddof)))


def test_one_dimension_gives_plain_numbers():
    fitted = bs.Gaussian.fit([0, 2, 4])
    assert repr(fitted) == "Gaussian(mean=2., cov=2.66666667)"
    assert all(isinstance(value, float) for value in (fitted.mean, fitted.cov, fitted.logpdf(1)))
    assert fitted.logpdf([1, 2]).shape == fitted.logpdf([[1], [2]]).shape == (2,)
    assert fitted.sample(3).shape == (3,)
    assert bs.Gaussian.fit([[0], [2]]).cov.shape == (1, 1)
    known = bs.Gaussian.fit([0, 2, 4], cov=9)
    assert (known.mean, known.cov) == (2, 9)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (bs.Gaussian(MEAN, COV), stats.multivariate_normal(MEAN, COV)),
        (bs.StudentT(MEAN, COV, 9), stats.multivariate_t(MEAN, COV, 9)),
        (bs.StudentT(MEAN, COV, 1e15), stats.multivariate_normal(MEAN, COV)),
        (bs.Gaussian(3, 4), stats.norm(3, 2)),
        (bs.StudentT(3, 4, 9), stats.t(9, 3, 2)),
    ],
)
def test_densities_and_draws_match_scipy(ours, theirs):
    draws = ours.sample(20_000, seed=0)
    assert_array_equal(draws, pickle.loads(pickle.dumps(ours)).sample(20_000, seed=0))
    assert_allclose(ours.logpdf(draws), theirs.logpdf(draws), rtol=1e-10)
    assert ours.pdf(draws[0]) == pytest.approx(theirs.pdf(draws[0]))
    expected = theirs.rvs(20_000, random_state=0)
    assert stats.ks_2samp(ours.logpdf(draws), ours.logpdf(expected)).pvalue > 0.001


def test_a_frame_is_matched_by_name():
    frame = pd.DataFrame(bs.Gaussian(MEAN, COV).sample(30, seed=0), columns=["a", "b"])
    fitted, swapped = bs.Gaussian.fit(frame), frame[["b", "a"]]
    assert_array_equal(fitted.logpdf(swapped), fitted.logpdf(frame.to_numpy()))
    assert_allclose(bs.Moments.of(frame[:9]).merge(bs.Moments.of(swapped[9:])).cov, fitted.cov)
    prior = bs.GaussianMeanPrior(MEAN, COV, COV)
    assert_allclose(prior.update(frame[:9]).update(swapped[9:]).mean, prior.update(frame).mean)


def test_missing_cells_and_far_tails():
    assert bs.Gaussian(MEAN, COV).logpdf([np.nan, 0]) == pytest.approx(stats.norm(-2).logpdf(0))
    assert bs.Gaussian(0, 1).logpdf(1e200) == -np.inf
    with pytest.warns(bs.BayesiftWarning, match="left out 1 of 3 rows"):
        assert bs.Moments.of([[0, 0], [2, 2], [9, None]]).mean.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bs.Gaussian(0, -1), "column 0 has no variance"),
        (lambda: bs.Gaussian(MEAN, [[1, 2], [2, 1]]), "column 1 has no variance beyond"),
        (lambda: bs.Gaussian(MEAN, [[1, 0.5], [0, 1]]), "symmetric"),
        (lambda: bs.Gaussian(MEAN, np.eye(3)), "2 by 2"),
        (lambda: bs.Gaussian(np.nan, 1), "finite"),
        (lambda: bs.StudentT(0, 1, 0), "dof must be a positive"),
        (lambda: bs.Gaussian(MEAN, COV).logpdf([1, 2, 3]), "3 features.*expecting 2"),
        (lambda: bs.Gaussian.fit([[0, 0], [1, 2]]).logpdf([0, 0]), "column 1 has no variance"),
        (lambda: bs.Gaussian.fit([1], ddof=1), "greater count"),
        (lambda: bs.Gaussian.fit([1, np.inf]), "column 0, row 1: inf is infinity"),
        (lambda: bs.Gaussian.fit([1e200, -1e200]), "too large"),
        (lambda: bs.Moments.of([]), "0 sample"),
        (lambda: bs.Moments.of([1, 2], [0, 0]), "weight zero"),
        (lambda: bs.Moments.of([1, 2]).merge(bs.Moments.of([MEAN])), "2 dimensions, not 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(bs.InputError, match=message):
        call()


def test_a_huge_covariance_is_refused_before_it_is_allocated():
    with pytest.raises(bs.TooLarge, match=r"74\.5 GiB"):
        bs.Moments.of(np.zeros((2, 100_000)))
