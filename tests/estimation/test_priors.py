import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayesift as bs

RANDOM = np.random.default_rng(0)
COV = np.array([[2.0, 0.5], [0.5, 1.0]])
PAIRS = RANDOM.multivariate_normal([1, -1], COV, 12)
SINGLES = PAIRS[:, 0]
CODES = RANDOM.integers(3, size=12)


def normal(x, theta):
    return stats.norm.logpdf(x, *theta)


def uniform(x, bound):
    return np.where((x >= 0) & (x <= bound), -np.log(bound), -np.inf)


def on_grid(prior, theta):
    return np.log(prior.density[tuple(map(np.searchsorted, prior.grid, theta))])


def normal_inverse_wishart(prior, theta):
    of_mean = stats.multivariate_normal(prior.mean, theta.cov / prior.kappa).logpdf(theta.mean)
    return of_mean + stats.invwishart(prior.dof, prior.scale).logpdf(theta.cov)


# A prior, its samples, and from SciPy the log density of its parameters and of the samples.
FAMILIES = {
    "mean": (
        bs.GaussianMeanPrior([0, 0], [[3, -1], [-1, 2]], COV),
        PAIRS,
        lambda prior, mean: stats.multivariate_normal(prior.mean, prior.cov).logpdf(mean),
        lambda X, mean: stats.multivariate_normal(mean, COV).logpdf(X),
    ),
    "mean and covariance": (
        bs.NormalInverseWishart([0, 1], 0.5, 4, COV),
        PAIRS,
        normal_inverse_wishart,
        lambda X, theta: stats.multivariate_normal(*theta).logpdf(X),
    ),
    "mean and variance": (
        bs.NormalInverseWishart(0, 0.5, 3, 2),
        SINGLES,
        normal_inverse_wishart,
        lambda X, theta: stats.multivariate_normal(*theta).logpdf(X),
    ),
    "categories": (
        bs.Dirichlet([2, 1.5, 3]),
        CODES,
        lambda prior, shares: stats.dirichlet(prior.alpha).logpdf(shares),
        lambda X, shares: np.log(shares[X]),
    ),
    "grid": (
        bs.GridPrior((np.linspace(-3, 4, 141), np.geomspace(0.3, 6, 160)), lambda t: -t[1], normal),
        SINGLES,
        on_grid,
        normal,
    ),
}
families = pytest.mark.parametrize("family", FAMILIES)


def flat(value):
    return (
        np.concatenate([flat(part) for part in value])
        if isinstance(value, tuple)
        else np.ravel(value)
    )


@families
def test_prior_times_likelihood_is_posterior_times_evidence(family):
    prior, X, log_belief, log_likelihood = FAMILIES[family]
    posterior = prior.update(X)
    for theta in (posterior.mode(), prior.update(X[:3]).mode()):
        joint = log_belief(prior, theta) + log_likelihood(X, theta).sum()
        assert joint == pytest.approx(log_belief(posterior, theta) + prior.log_evidence(X))


@families
def test_one_by_one_equals_at_once_and_the_predictives_chain_to_the_evidence(family):
    prior, X, *_ = FAMILIES[family]
    belief, evidence = prior, 0.0
    for sample in X:
        evidence += belief.predictive().logpdf(sample)
        belief = belief.update(sample)
    assert type(belief) is type(prior)
    assert evidence == pytest.approx(prior.log_evidence(X))
    assert_allclose(flat(belief.interval()), flat(prior.update(X).interval()))
    assert_allclose(flat(prior.update(X[:0]).interval()), flat(prior.interval()))


@families
def test_weights_are_frequencies(family):
    prior, X, *_ = FAMILIES[family]
    weights = np.arange(len(X)) % 3
    repeated = np.repeat(X, weights, axis=0)
    assert_allclose(
        flat(prior.update(X, weights).interval()), flat(prior.update(repeated).interval())
    )
    assert prior.log_evidence(X, weights) == pytest.approx(prior.log_evidence(repeated))


@families
def test_the_three_predictives(family):
    prior, X, _, log_likelihood = FAMILIES[family]
    posterior = prior.update(X)
    assert_allclose(posterior.predictive("plug-in").logpdf(X), log_likelihood(X, posterior.mode()))
    sampled = posterior.predictive("sampled", draws=20_000, seed=0).logpdf(X)
    assert_allclose(sampled, posterior.predictive("exact").logpdf(X), atol=0.03)
    assert (
        sampled.tolist() == posterior.predictive("sampled", draws=20_000, seed=0).logpdf(X).tolist()
    )


@families
def test_an_interval_holds_its_share_of_the_draws(family):
    prior, X, *_ = FAMILIES[family]
    posterior = prior.update(X)
    draws, bounds = posterior.sample(40_000, seed=1), posterior.interval(0.8)
    pairs = [(draws, bounds)]
    if isinstance(draws, tuple):
        variances = draws.cov if draws.cov.ndim == 1 else np.diagonal(draws.cov, 0, 1, 2)
        pairs = [(draws.mean, bounds.mean), (variances, bounds.variance)]
    for values, (low, high) in pairs:
        assert_allclose((values < low).mean(axis=0), 0.1, atol=0.015)
        assert_allclose((values > high).mean(axis=0), 0.1, atol=0.015)


def test_the_joint_mode_is_the_peak():
    posterior = FAMILIES["mean and covariance"][0].update(PAIRS)
    mode = posterior.mode()
    for factor in (0.99, 1.01):
        nearby = mode._replace(cov=factor * mode.cov)
        assert normal_inverse_wishart(posterior, nearby) < normal_inverse_wishart(posterior, mode)


def test_a_flat_priors_mode_is_the_ml_estimate():
    fitted = bs.Gaussian.fit(SINGLES)
    assert bs.GaussianMeanPrior(0, 1e14, 2).update(SINGLES).mode() == pytest.approx(fitted.mean)
    assert_allclose(bs.Dirichlet([1, 1, 1]).update(CODES).mode(), np.bincount(CODES) / 12)
    grid = bs.GridPrior((np.linspace(-2, 3, 501), np.geomspace(0.5, 3, 400)), 0, normal)
    assert_allclose(grid.update(SINGLES).mode(), [fitted.mean, fitted.cov**0.5], atol=0.01)


def test_the_bayesian_answer_tends_to_the_ml_answer():
    X, prior = RANDOM.multivariate_normal([5, 5], COV, 100_000), FAMILIES["mean and covariance"][0]
    gaps = [
        abs(
            prior.update(X[:n]).predictive().logpdf(X[:50]) - bs.Gaussian.fit(X[:n]).logpdf(X[:50])
        ).max()
        for n in (10, 1000, 100_000)
    ]
    assert gaps[0] > 10 * gaps[1] > 100 * gaps[2]
    assert gaps[2] < 0.005


def test_learning_a_gaussians_mean():
    prior = bs.GaussianMeanPrior(0, 4, 1)
    for posterior in (
        prior.update([1, 2, 3]),
        prior.update(1).update([2]).update(bs.Moments.of([3])),
    ):
        found = posterior.mean, posterior.cov, posterior.predictive().cov
        assert found == pytest.approx((24 / 13, 4 / 13, 17 / 13), abs=1e-12)
    assert (prior.mean, prior.cov) == (0, 4)


def test_a_uniform_with_an_unknown_bound():
    samples = [4, 7, 2, 8]
    assert bs.maximize_likelihood(uniform, samples, start=10) == pytest.approx(8, abs=1e-8)
    posterior = bs.GridPrior(np.linspace(0, 10, 100_001)[1:], 0, uniform).update(samples)
    assert_allclose(
        posterior.predictive().pdf([1, 8, 9, 11]), [0.113422, 0.113422, 0.041245, 0], atol=1e-5
    )
    assert_allclose(posterior.predictive("plug-in").pdf([1, 9]), [1 / 8, 0])
    with pytest.raises(bs.ImpossibleEvidence, match="probability zero"):
        posterior.update(11)


def test_a_dirichlet_takes_rows_of_counts():
    assert bs.Dirichlet([1, 1, 1]).update([[3, 0, 5], [1, 0, 0]]).alpha.tolist() == [5, 1, 6]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bs.NormalInverseWishart([0, 0], 1, 1, 1), "dof must exceed 1"),
        (lambda: bs.NormalInverseWishart(0, 0, 3, 1), "kappa must be a positive"),
        (lambda: bs.GaussianMeanPrior(0, 1, 0), "noise_cov must be positive definite"),
        (lambda: bs.Dirichlet([1, 0]), "positive numbers"),
        (lambda: bs.Dirichlet([1, 1]).update([0, 2]), "sample 1 is 2"),
        (lambda: bs.Dirichlet([0.5, 0.5]).mode(), "no single mode"),
        (lambda: bs.Dirichlet([1, 1]).interval(95), "between 0 and 1"),
        (lambda: bs.Dirichlet([1, 1]).predictive("map"), "'plug-in'"),
        (lambda: bs.GridPrior([2, 1], 0, uniform), "increasing"),
        (lambda: bs.GridPrior([1, 2], [0, 0, 0], uniform), "shape"),
        (lambda: bs.GridPrior([1, 2], 0, lambda x, t: np.sum(x * t)).update([1]), "not sum"),
        (lambda: bs.GridPrior([-1, 2], 0, lambda x, t: x * np.log(t)).update(1), "nan.*theta = -1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(bs.InputError, match=message):
        call()


@pytest.mark.parametrize(
    "prior",
    [
        bs.Dirichlet([1, 1, 1]),
        bs.GridPrior(np.linspace(0.5, 5, 10), 0, uniform),
        bs.GaussianMeanPrior(0, 1, 1),
    ],
)
@pytest.mark.parametrize(
    "X",
    [
        [1, None, 2],
        np.ma.masked_equal([1, 0, 2], 0),
        pd.Series([1, pd.NA, 2]),
        pa.chunked_array([[1, None, 2]]).dictionary_encode(),
    ],
)
def test_a_missing_sample_is_integrated_out(prior, X):
    with pytest.warns(bs.BayesiftWarning, match="left out 1 of 3"):
        assert_allclose(prior.update(X, [1, 5, 2]).mean, prior.update([1, 2, 2]).mean)
    density = prior.predictive().logpdf
    assert_allclose(density(X), [density(1), 0, density(2)], atol=1e-12)
