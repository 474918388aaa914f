import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import CategoricalNB

import bayesift as bs
from tests.strategies import labelled_frames, randoms

STATED = {"size": bs.Bins("< 0", "<= 1")} | dict.fromkeys(
    ["code", "colour", "is_on"], "categorical"
)


@given(labelled_frames(), st.sampled_from(["ignore", "state"]), st.data())
def test_any_batches_equal_one_fit(table, missing, data):
    X, y = table
    whole = bs.NaiveBayes(STATED, missing=missing).fit(X, y)
    cuts = data.draw(st.lists(st.integers(1, len(X) - 1), unique=True, max_size=4).map(sorted))
    streamed, merged = bs.NaiveBayes(STATED, missing=missing), None
    for rows in np.split(np.arange(len(X)), cuts):
        batch = X.iloc[rows, data.draw(st.permutations(range(4)))]
        streamed.partial_fit(batch, y[rows])
        part = bs.NaiveBayes(STATED, missing=missing).fit(batch, y[rows])
        merged = merged.merge(part) if merged else part
    for model in (streamed, merged):
        assert model.categories_ == whole.categories_
        assert_allclose(model.predict_proba(X), whole.predict_proba(X), rtol=1e-12)


@given(labelled_frames(), st.sampled_from(["mdl", 4]), randoms)
def test_weights_are_frequencies(table, bins, random):
    X, y = table
    weights = random.integers(0, 4, len(X))
    weights[0] = 1
    repeats = np.repeat(np.arange(len(X)), weights)
    weighted = bs.NaiveBayes(bins=bins).fit(X, y, weights)
    repeated = bs.NaiveBayes(bins=bins).fit(X.iloc[repeats], y[repeats])
    assert weighted.features_ == repeated.features_
    has_rows = weighted.class_count_ > 0
    assert_allclose(weighted.predict_proba(X)[:, has_rows], repeated.predict_proba(X), rtol=1e-12)


@given(labelled_frames())
def test_the_explanation_adds_up_to_the_probabilities(table):
    X, y = table
    model = bs.NaiveBayes().fit(X, y)
    explanation, probabilities = model.explain(X), model.predict_proba(X)
    total = explanation.baseline + explanation.contributions.sum(axis=1)
    assert explanation.features == tuple(X.columns)
    assert_allclose(total, model.decision_function(X), atol=1e-12)
    if len(model.classes_) == 2:
        assert_allclose(expit(total), probabilities[:, 1])
    else:
        assert_allclose(softmax(total, axis=1), probabilities)


@given(labelled_frames())
def test_storage_column_order_and_constant_columns_change_nothing(table):
    X, y = table
    expected = bs.NaiveBayes().fit(X, y).predict_proba(X)
    for stored in (pl.from_pandas(X), pa.table(X), X.convert_dtypes(), X.to_numpy()):
        assert_array_equal(bs.NaiveBayes().fit(stored, y).predict_proba(stored), expected)
    padded = X.assign(constant=3.5, empty=np.nan)
    model = bs.NaiveBayes().fit(padded, y)
    shuffled = padded.iloc[:, ::-1].assign(extra=pd.Timestamp(0))
    assert_array_equal(model.predict_proba(shuffled), expected)
    assert_array_equal(model.predict_proba_one(shuffled.iloc[-1]), expected[-1])


@given(randoms, st.floats(0.01, 10))
def test_categorical_columns_agree_with_scikit_learn(random, alpha):
    X, y = random.integers(4, size=(300, 5)), random.integers(3, size=300)
    expected = CategoricalNB(alpha=alpha).fit(X, y).predict_proba(X)
    assert_allclose(bs.NaiveBayes("categorical", alpha).fit(X, y).predict_proba(X), expected)


def test_kinds_are_inferred_from_type_and_number_of_values():
    frame = pd.DataFrame(
        {
            "count": [1, 2, 3, 3],
            "pair": [0.5, 2, np.nan, 2],
            "text": list("1234"),
            "declared": pd.Categorical([1, 2, 3, 3]),
        }
    )
    model = bs.NaiveBayes().fit(frame, [0, 0, 1, 1])
    assert isinstance(model.features_["count"], bs.Bins)
    assert model.categories_ == {"pair": (0.5, 2), "text": tuple("1234"), "declared": (1, 2, 3)}


def test_learned_bins_are_kept_and_can_be_shared():
    X, y = np.arange(80.0)[:, None], np.arange(80) // 40
    first = bs.NaiveBayes().fit(X[::2], y[::2])
    with pytest.raises(bs.InputError, match=r"kind or bins of column 0.*features_"):
        first.merge(bs.NaiveBayes().fit(X[1::2], y[1::2]))
    merged = first.merge(bs.NaiveBayes(first.features_).fit(X[1::2], y[1::2]))
    assert first.class_count_.tolist() == [20, 20]
    assert_array_equal(
        first.partial_fit(X[1::2], y[1::2]).predict_proba(X), merged.predict_proba(X)
    )
    assert first.features_ == {0: bs.Bins("<= 39")}


def test_learning_bins_from_a_first_batch_warns():
    with pytest.warns(bs.BayesiftWarning, match="layout of 0 from the first batch"):
        bs.NaiveBayes().partial_fit([[1.0], [2.0], [3.0]], [0, 1, 1])


@pytest.mark.parametrize(
    "y", [["b", "a"], np.array([True, False]), pl.Series(["b", "a"]), pd.Series([3.0, -1.0])]
)
def test_predictions_are_labels_as_given(y):
    predicted = bs.NaiveBayes().fit([[0], [1]], y).predict([[0], [1]])
    assert repr(predicted.tolist()) == repr(np.asarray(y).tolist())


def test_stated_bins_survive_a_grid_search():
    X, y = pd.DataFrame({"x": np.arange(60.0)}), np.arange(60) // 30
    grid = {"features": [{"x": bs.Bins("< 10")}, {"x": bs.Bins("< 30")}]}
    assert (
        GridSearchCV(bs.NaiveBayes(), grid).fit(X, y).best_params_["features"]
        == grid["features"][1]
    )
