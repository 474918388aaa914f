"""Whatever has column names is matched by them, in any order."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris

import bayesift as bs

FRAME, Y = load_iris(return_X_y=True, as_frame=True)
MIXED = FRAME.iloc[:, [1, 2, 3, 0]]
PRIORS = [
    bs.NormalInverseWishart(np.zeros(4), 1, 6, 1),
    bs.GaussianMeanPrior(np.zeros(4), 1, np.diag([1, 2, 3, 4])),
]
each_prior = pytest.mark.parametrize("prior", PRIORS, ids=lambda prior: type(prior).__name__)


def test_a_series_is_a_row():
    fitted, row = bs.Gaussian.fit(FRAME), FRAME.to_numpy()[0]
    assert fitted.logpdf(MIXED.iloc[0]) == fitted.logpdf(pd.Series(row)) == fitted.logpdf(row)
    with pytest.raises(bs.InputError, match="is missing"):
        fitted.logpdf(FRAME.iloc[0, 1:])


@each_prior
def test_updating_row_by_row(prior):
    posterior = prior.update(FRAME.iloc[0]).update(MIXED.iloc[1])
    assert_allclose(posterior.mean, prior.update(FRAME[:2]).mean)


@pytest.mark.parametrize(
    "cov", [MIXED.cov(), MIXED.cov()[::-1], pl.DataFrame(MIXED.cov().to_dict("list"))]
)
def test_a_given_covariance(cov):
    assert_allclose(bs.Gaussian.fit(FRAME, cov=cov).cov, FRAME.cov())
    expected = bs.Gaussian.fit(FRAME, ddof=1).logpdf(FRAME)
    assert_allclose(bs.Gaussian(FRAME.mean(), cov).logpdf(MIXED), expected)
    assert_allclose(bs.GaussianMeanPrior(np.zeros(4), FRAME.cov(), cov).noise_cov, FRAME.cov())


def test_merged_moments_take_the_first_names():
    bare, named, mixed = map(bs.Moments.of, (FRAME.to_numpy(), FRAME, MIXED))
    assert_allclose(bare.merge(named).merge(mixed).cov, named.cov)


@each_prior
@pytest.mark.parametrize("covariance", ["full", "tied", "diagonal"])
def test_a_classifiers_prior(prior, covariance, tmp_path):
    model = bs.GaussianBayes(covariance, "bayes", prior.update(FRAME))
    expected = model.fit(FRAME, Y).predict_proba(FRAME)
    model.fit(MIXED, Y).save(tmp_path / "model.json")
    for fitted in (model, bs.load(tmp_path / "model.json")):
        assert_allclose(fitted.predict_proba(FRAME), expected)
    with pytest.raises(bs.InputError, match="are missing"):
        model.fit(FRAME.add_prefix("x"), Y)
