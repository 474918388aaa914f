import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.base import clone
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

import bayesift as bs
from benches.priors import accuracy
from tests.strategies import randoms

MODELS = [
    bs.GaussianBayes("diagonal"),
    bs.NaiveBayes({"a": "gaussian", "b": bs.Bins("< 0"), "c": "gaussian"}, missing="state"),
    *(bs.GaussianBayes(covariance, "bayes") for covariance in ("full", "tied", "diagonal")),
    *(
        bs.GaussianBayes(covariance, shrinkage=shrinkage)
        for covariance in ("full", "tied")
        for shrinkage in (None, 0.3, "ledoit-wolf")
    ),
]
every_model = pytest.mark.parametrize("model", MODELS, ids=repr)


def labelled(random, classes=3, rows=120):
    y = random.permutation(np.arange(rows) % classes)
    mixing, centres = (
        np.eye(3) + random.random((classes, 3, 3)) / 2,
        random.normal(size=(classes, 3)),
    )
    X = np.einsum("nij,nj->ni", mixing[y], random.standard_normal((rows, 3))) + centres[y]
    return pd.DataFrame(X, columns=list("abc")), y


@pytest.mark.filterwarnings("ignore:.*floor of")
@every_model
@settings(max_examples=10)
@given(randoms, st.integers(1, 119))
def test_weighted_batches_equal_one_fit_of_repeated_rows(model, random, cut):
    (X, y), weights = labelled(random), random.integers(1, 3, 120)
    X, y = X.iloc[np.argsort(y)], np.sort(y)
    whole = clone(model).fit(X.iloc[np.repeat(range(120), weights)], np.repeat(y, weights))
    first = clone(model).fit(X[:cut], y[:cut], weights[:cut])
    rest = X[cut:][["c", "a", "b"]], y[cut:]
    merged = first.merge(clone(model).fit(*rest, weights[cut:]))
    for fitted in (merged, first.partial_fit(*rest, sample_weight=weights[cut:])):
        assert_allclose(fitted.predict_proba(X), whole.predict_proba(X), atol=1e-10)


@every_model
def test_saving_restores_every_bit_and_units_change_nothing(model, tmp_path):
    X, y = labelled(np.random.default_rng(0))
    fitted, queries = clone(model).fit(X, y), X.mask(X > 1.5)
    fitted.save(tmp_path / "model.json")
    for restored in (bs.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fitted))):
        assert_array_equal(restored.predict_proba(queries), fitted.predict_proba(queries))
    scale, shift = [1e-9, 1, 1e9], [1e-6, 0, 1e12]
    moved = clone(model).fit(X * scale + shift, y).predict_proba(queries * scale + shift)
    assert_allclose(moved, fitted.predict_proba(queries), atol=1e-9)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("model", "peer", "settings"),
    [
        (bs.GaussianBayes("full"), QuadraticDiscriminantAnalysis(), {"solver": "eigen"}),
        (bs.GaussianBayes("tied"), LinearDiscriminantAnalysis(), {"solver": "lsqr"}),
        (
            bs.GaussianBayes(shrinkage="ledoit-wolf"),
            QuadraticDiscriminantAnalysis(),
            {"solver": "eigen", "shrinkage": "auto"},
        ),
    ],
)
def test_agreement_with_scikit_learn(model, peer, settings, classes):
    if "solver" not in peer.get_params():
        pytest.skip("this scikit-learn's QDA has only the unbiased covariance")
    peer.set_params(**settings)
    X, y = labelled(np.random.default_rng(0), classes)
    assert_allclose(model.fit(X, y).predict_proba(X), peer.fit(X, y).predict_proba(X), atol=1e-10)


def test_tied_shrinkage_is_that_of_the_pooled_residuals():
    X, y = labelled(np.random.default_rng(0))
    residuals = X - X.groupby(y).transform("mean")
    expected = ledoit_wolf_shrinkage(residuals / residuals.std(ddof=0))
    assert_allclose(
        bs.GaussianBayes("tied", shrinkage="ledoit-wolf").fit(X, y).shrinkage_, expected
    )


@pytest.mark.parametrize(
    "prior", [bs.NormalInverseWishart([0, 1, 0], 0.5, 5, 2), bs.GaussianMeanPrior([0, 1, 0], 3, 2)]
)
def test_a_bayesian_class_density_is_its_posterior_predictive(prior, tmp_path):
    X, y = labelled(np.random.default_rng(0))
    bs.GaussianBayes("full", "bayes", prior).fit(X, y).save(tmp_path / "model.json")
    queries = X.mask(X > 1.5)
    densities = [prior.update(X[y == index]).predictive().logpdf(queries) for index in range(3)]
    assert_allclose(
        bs.load(tmp_path / "model.json").predict_proba(queries), softmax(densities, 0).T
    )
    # With one cell to a row there is no covariance left to ignore.
    alone = X.assign(a=np.nan, c=np.nan)
    full, diagonal = (
        bs.GaussianBayes(kind, "bayes", prior).fit(X, y) for kind in ("full", "diagonal")
    )
    assert_allclose(diagonal.predict_proba(alone), full.predict_proba(alone))


def test_a_tied_predictive_is_a_ratio_of_evidences():
    X, y = labelled(np.random.default_rng(0), rows=12)
    prior, query = bs.NormalInverseWishart([0, 1, 0], 0.5, 5, 2), X[:1] + 0.3

    def log_evidence(X, y):
        total, belief = 0, prior
        for index in range(3):
            total, seen = total + belief.log_evidence(X[y == index]), belief.update(X[y == index])
            belief = bs.NormalInverseWishart(prior.mean, prior.kappa, seen.dof, seen.scale)
        return total

    expected = softmax([log_evidence(pd.concat([X, query]), np.r_[y, index]) for index in range(3)])
    assert_allclose(
        bs.GaussianBayes("tied", "bayes", prior).fit(X, y).predict_proba(query)[0], expected
    )


@pytest.mark.parametrize("covariance", ["full", "tied", "diagonal"])
def test_the_bayesian_classifier_tends_to_the_ml_one(covariance):
    X, y = labelled(np.random.default_rng(0), rows=90_000)
    ml, bayes = (bs.GaussianBayes(covariance, how).fit(X, y) for how in ("ml", "bayes"))
    assert_allclose(bayes.predict_proba(X[:500]), ml.predict_proba(X[:500]), atol=2e-3)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("arguments", [("tied", "ml"), ("diagonal", "ml"), ("diagonal", "bayes")])
def test_an_explanation_adds_up(arguments, classes):
    X, y = labelled(np.random.default_rng(0), classes)
    model = bs.GaussianBayes(*arguments).fit(X.assign(constant=1), y)
    explanation = model.explain(X.assign(constant=2))
    total = explanation.baseline + explanation.contributions.sum(axis=1)
    assert_allclose(total, model.decision_function(X.assign(constant=1)), atol=1e-12)


def test_what_cannot_be_explained_is_refused():
    X, y = labelled(np.random.default_rng(0))
    with pytest.raises(bs.InputError, match="does not separate by column"):
        bs.GaussianBayes().fit(X, y).explain(X)
    with pytest.raises(bs.InputError, match="column 'b', row 0 is missing"):
        bs.GaussianBayes("tied").fit(X, y).explain(X.assign(b=np.nan))


def test_missing_cells_in_training():
    X, y = labelled(np.random.default_rng(0))
    X.iloc[:7, 1] = np.nan
    assert_allclose(bs.GaussianBayes("diagonal").fit(X, y).means_, X.groupby(y).mean())
    with pytest.warns(bs.BayesiftWarning, match="left out 7 of 120 rows"):
        fitted = bs.GaussianBayes().fit(X, y)
    assert_allclose(fitted.predict_proba(X), bs.GaussianBayes().fit(X[7:], y[7:]).predict_proba(X))
    with pytest.warns(bs.BayesiftWarning), pytest.raises(bs.InputError, match="every row"):
        fitted.fit(X[:7], y[:7])


def test_the_default_prior_copes_with_more_columns_than_rows():
    X, y = load_wine(return_X_y=True)
    model = bs.GaussianBayes(estimation="bayes")
    assert accuracy(model, "wine") >= 0.92
    assert model.fit(X[::70], y[::70]).predict(X[::70]).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"covariance": "spherical"}, "covariance must be"),
        ({"shrinkage": 2}, "shrinkage must be"),
        ({"shrinkage": np.array([0.1, 0.2])}, "shrinkage must be"),
        ({"parameter_prior": bs.Dirichlet([1, 1])}, "must be a NormalInverseWishart"),
        ({"parameter_prior": bs.GaussianMeanPrior(0, 1, 1)}, "only with estimation='bayes'"),
        ({"estimation": "bayes", "parameter_prior": bs.GaussianMeanPrior(0, 1, 1)}, "1 dimensions"),
    ],
)
def test_a_bad_parameter_is_named(parameters, message):
    with pytest.raises(bs.InputError, match=message):
        bs.GaussianBayes(**parameters).fit(*labelled(np.random.default_rng(0)))
