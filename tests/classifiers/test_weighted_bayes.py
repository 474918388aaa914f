import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from pytest import approx  # noqa: PT013
from scipy.special import expit
from sklearn.metrics import log_loss

import bayesift as bs
from bayesift.classifiers._weighted import _weighting


def logistic_rows(rows, seed=0, intercept=0.0):
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows, 3))
    chances = expit(intercept + 1.5 * X[:, 0] + X[:, 1] * X[:, 2])
    return X, random.random(rows) < chances, chances


def test_probabilities_come_close_to_the_truth():
    model = bs.WeightedBayes().fit(*logistic_rows(20_000)[:2])
    X, y, chances = logistic_rows(20_000, seed=1)
    assert log_loss(y, model.predict_proba(X)) < log_loss(y, chances) + 0.012
    assert max(model.weights_, key=lambda names: (len(names), model.weights_[names])) == (1, 2)


def test_repeated_columns_are_not_counted_again():
    X, y, _ = logistic_rows(3000)
    once, tenfold = (bs.WeightedBayes().fit(X[:, [0] * n], y) for n in (1, 10))
    gaps = tenfold.predict_proba(X[:, [0] * 10]) - once.predict_proba(X[:, :1])
    assert abs(gaps).mean() < 0.02


def test_noise_and_ids_do_not_make_it_confident():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.standard_normal((2000, 8))).assign(id=[f"u{n}" for n in range(2000)])
    y = random.random(2000) < 0.2
    model = bs.WeightedBayes().fit(X[:1000], y[:1000])
    assert (
        log_loss(y[1000:], model.predict_proba(X[1000:])) < log_loss(y[1000:], [0.2] * 1000) + 0.03
    )


def test_a_sample_that_favours_the_rare_class_keeps_the_base_rate(monkeypatch):
    monkeypatch.setattr(_weighting, "MOST_ROWS", 6000)
    X, y, _ = logistic_rows(60_000, intercept=-5)
    model = bs.WeightedBayes().fit(X, y)
    assert model.class_count_.tolist() == np.bincount(y).tolist()
    assert model.predict_proba(X)[:, 1].mean() == approx(y.mean(), rel=0.1)


def test_a_mostly_zero_column_keeps_its_bins():
    x = np.r_[np.zeros(950), np.arange(1.0, 51)]
    model = bs.WeightedBayes().fit(x[:, None], np.arange(1000) % 2)
    assert len(model.features_[0].limits) >= 19
    assert model.features_[0].limits[0] == "<= 0.5"


def test_a_blank_is_learned_and_an_unseen_value_takes_no_part():
    random = np.random.default_rng(0)
    first, second = random.integers(2, size=(2, 600))
    y = (first ^ second) | (is_blank := random.random(600) < 0.2)
    X = pd.DataFrame(
        {"a": np.array(["n", "y"])[first], "b": second, "size": np.where(is_blank, np.nan, 1.0)}
    )
    model = bs.WeightedBayes().fit(X, y)
    assert model.score(X, y) == 1
    for stranger in ("maybe", None):
        explanation = model.explain(X.assign(a=stranger))
        assert_allclose(explanation.contributions[:, 0], 0)
        assert (explanation.contributions[is_blank, 2] > 1).all()


def test_a_wide_table_finds_its_few_useful_columns():
    random = np.random.default_rng(0)
    X, y = random.standard_normal((1600, 200)), random.integers(2, size=1600)
    # The best possible accuracy is 0.961.
    X[:, [7, 190]] += 2.5 * y[:, None]
    assert bs.WeightedBayes().fit(X[:800], y[:800]).score(X[800:], y[800:]) > 0.92


def test_weights_that_are_not_frequencies_are_warned_of():
    X, y, _ = logistic_rows(1000, intercept=-4)
    balanced = 500 / np.bincount(y)[y.astype(int)]
    for weights, effect in ((balanced, "overfit"), (np.full(1000, 0.001), "learn too little")):
        with pytest.warns(bs.BayesiftWarning, match=f"count of rows, so it will {effect}"):
            bs.WeightedBayes().fit(X, y, sample_weight=weights)
    for weights in (balanced / balanced.max(), np.full(1000, 7)):
        bs.WeightedBayes().fit(X, y, sample_weight=weights)


def test_what_it_cannot_take_is_refused():
    with pytest.raises(bs.InputError, match="no Gaussian columns; let it bin 0"):
        bs.WeightedBayes(features="gaussian").fit([[0.0], [1.0]], [0, 1])
    with pytest.raises(bs.TooLarge, match="300 classes"):
        bs.WeightedBayes().fit(np.zeros((300, 1)), np.arange(300))


def test_accuracy_on_adult(real_data):
    table = pl.read_csv(real_data / "classic/adult.csv.gz")
    X, y = table.drop("class"), table["class"]
    assert bs.WeightedBayes().fit(X[:32_561], y[:32_561]).score(X[32_561:], y[32_561:]) > 0.87
