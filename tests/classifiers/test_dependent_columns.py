"""Laws that both NetworkClassifier and WeightedBayes keep."""

import pickle
from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given, settings
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import bayesift as bs
from tests.accounts import checked_accounts
from tests.strategies import labelled_frames, on_any_threads, randoms

pytestmark = pytest.mark.parametrize(
    "model", [bs.WeightedBayes(), bs.NetworkClassifier(bins=3, missing="state")], ids=repr
)
few = settings(max_examples=25)


def exclusive_or(rows, seed=0):
    random = np.random.default_rng(seed)
    X = random.integers(2, size=(rows, 4))
    return X, X[:, 1] ^ X[:, 3]


def test_a_pair_is_found_that_neither_column_hints_at(model):
    fitted = clone(model).fit(*exclusive_or(400))
    assert fitted.score(*exclusive_or(400, seed=1)) == 1
    contributions = abs(fitted.explain(exclusive_or(50)[0]).contributions).mean(axis=0)
    assert min(contributions[[1, 3]]) > 5 * max(contributions[[0, 2]])


@few
@given(labelled_frames())
def test_every_output_follows_from_the_explanation(model, table):
    X, y = table
    fitted = clone(model).fit(X, y)
    explanation = fitted.explain(X)
    total = explanation.baseline + explanation.contributions.sum(axis=1)
    assert_allclose(total, fitted.decision_function(X), atol=1e-11)
    by_class = np.column_stack([0 * total, total]) if total.ndim == 1 else total
    expected = bs.reference.probabilities(by_class)
    assert_allclose(fitted.predict_proba(X.iloc[:, ::-1]), expected)
    assert_allclose(fitted.predict_proba_one(X.iloc[-1]), expected[-1])


@few
@given(labelled_frames(), randoms)
def test_weights_are_frequencies(model, table, random):
    X, y = table
    weights = random.integers(0, 4, len(X))
    weights[:2] = 1
    repeats = np.repeat(np.arange(len(X)), weights)
    weighted, repeated = (
        clone(model).fit(X, y, weights),
        clone(model).fit(X.iloc[repeats], y[repeats]),
    )
    found = weighted.predict_proba(X)[:, weighted.class_count_ > 0]
    assert_allclose(found, repeated.predict_proba(X), atol=1e-7)


@few
@given(labelled_frames(), labelled_frames())
def test_later_batches_add_up_with_their_new_classes_and_categories(model, first, later):
    X, y = later
    X = X.assign(colour=X["colour"].replace("red", "amber"))
    whole = clone(model).fit(*first)
    split = deepcopy(whole).partial_fit(X[:3], y[:3]).partial_fit(X.iloc[3:, ::-1], y[3:])
    assert_allclose(split.predict_proba(X), whole.partial_fit(X, y).predict_proba(X), atol=1e-12)
    assert whole.class_count_.sum() == len(first[1]) + len(y)


@few
@given(labelled_frames())
def test_saving_and_pickling_restore_every_bit(model, tmp_path, table):
    X, y = table
    fitted = clone(model).fit(X, y)
    fitted.save(tmp_path / "model.json")
    for restored in (bs.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fitted))):
        assert_array_equal(restored.predict_log_proba(X), fitted.predict_log_proba(X))
        doubled = deepcopy(fitted).partial_fit(X, y)
        assert_allclose(restored.merge(fitted).predict_proba(X), doubled.predict_proba(X))


def test_the_thread_count_changes_no_bit(model):
    X = checked_accounts(20_000).drop("account")
    X, y = X.drop("fake"), X["fake"]
    assert on_any_threads(lambda: clone(model).fit(X, y).predict_proba(X)).shape == (20_000, 2)


def test_a_class_prior_only_shifts_the_log_odds(model):
    X, y = exclusive_or(200)
    plain = clone(model).fit(X, y).decision_function(X)
    shifted = clone(model).set_params(class_prior=[0.99, 0.01]).fit(X, y).decision_function(X)
    assert_allclose(shifted - plain, np.log(1 / 99) - np.log(y.mean() / (1 - y.mean())))


def test_models_that_learned_different_structures_do_not_merge(model):
    X, y = exclusive_or(200)
    with pytest.raises(bs.InputError, match="cannot merge"):
        clone(model).fit(X, y).merge(clone(model).fit(X[:, [1, 0, 2, 3]], y))
    with pytest.warns(bs.BayesiftWarning, match="from the first batch alone"):
        clone(model).partial_fit(X, y)
