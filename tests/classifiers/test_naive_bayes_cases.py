"""Small inputs whose exact answers are known."""

import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import bayesift as bs
from bayesift import reference
from tests.accounts import textbook_accounts

LETTERS = [["a", "u"], ["a", "u"], ["b", "v"], ["b", "v"], ["b", "v"], ["a", "v"]]
HALVES = [0, 0, 0, 1, 1, 1]


def second(model, row):
    batch = model.predict_proba([row])[0, 1]
    assert model.predict_proba_one(row)[1] == batch
    return pytest.approx(batch, abs=1e-12)


@pytest.mark.parametrize("absent", ["c", None, np.nan, pd.NA])
def test_an_unseen_or_missing_value_is_integrated_out(absent):
    assert second(bs.NaiveBayes().fit(LETTERS, HALVES), [absent, "v"]) == 2 / 3


def test_strict_mode_names_the_column_and_value():
    frame = pd.DataFrame(LETTERS, columns=["plan", "client"])
    model = bs.NaiveBayes(unseen="error").fit(frame, HALVES)
    with pytest.raises(bs.InputError, match="column 'plan', row 1: 'c' was not seen"):
        model.predict(pd.DataFrame({"plan": ["a", "c"], "client": "v"}))
    with pytest.raises(bs.InputError, match=r"column 'plan'.*'c' was not seen"):
        model.predict_proba_one({"plan": "c", "client": "v"})
    assert second(model, [None, "v"]) == 2 / 3


@pytest.mark.parametrize("code", [1, 1000, 10**9, 1e9, -5, 2**80, "k"])
def test_category_codes_are_only_names(code):
    X, y = [[0]] * 3 + [[code]] * 3, [0, 0, 0, 0, 1, 1]
    model = bs.NaiveBayes({0: "categorical"}).fit(X, y)
    assert second(model, [code]) == 9 / 17
    assert second(model, [0.9]) == 1 / 3
    weighted = bs.NaiveBayes({0: "categorical"}).fit([*X, [77]], [*y, 2], [1] * 6 + [0])
    assert second(weighted, [code]) == 9 / 17
    assert weighted.categories_ == model.categories_


def quantile_bins(values, bins):
    model = bs.NaiveBayes("binned", bins=bins).fit(np.c_[values], np.arange(len(values)) % 2)
    return reference.bin_states(values, model.features_[0]._edges) - 2


def test_a_mostly_zero_column_keeps_a_cut():
    assert_array_equal(quantile_bins([0] * 17 + [3, 8, 40], 4), [0] * 17 + [1] * 3)
    assert_array_equal(quantile_bins([0] * 17 + [-3, -8, -40], 4), [1] * 17 + [0] * 3)


@pytest.mark.parametrize("unit", [1, 1e-9, 1e300])
def test_bins_do_not_depend_on_the_unit_and_a_missing_value_stays_missing(unit):
    assert_array_equal(quantile_bins(np.array([1, 2, 3, 4, np.nan]) * unit, 2), [0, 0, 1, 1, -2])


def test_the_account_example():
    accounts = textbook_accounts()
    features = {
        "posts_per_day": bs.Bins("<= 0.05", "< 0.2"),
        "friends_per_day": bs.Bins("<= 0.1", "< 0.8"),
    }
    model = bs.NaiveBayes(features, alpha=0).fit(accounts.drop("fake"), accounts["fake"])
    assert second(model, [0.1, 0.2, "no"]) == 99 / 3214
    assert model.predict([[0.1, 0.2, "no"]]) == [0]
    assert second(model, [None, None, "no"]) == 99 / 277
    evidence = model.explain([[0.05, 0.1, "no"], [0.2, 0.8, "yes"]]).contributions
    assert np.exp(evidence) == pytest.approx(np.array([[8 / 3, 7, 9 / 2], [1 / 2, 1 / 2, 1 / 8]]))


def test_a_blank_can_be_learned_as_a_state():
    X, y = [["a", "u"], ["a", "u"], [None, "u"], [None, "v"]], [0, 0, 1, 1]
    assert second(bs.NaiveBayes().fit(X, y), [None, None]) == 1 / 2
    # The second column had no blank in training, so its blank says nothing.
    assert second(bs.NaiveBayes(missing="state").fit(X, y), [None, None]) == 3 / 4


def test_no_smoothing_is_the_limit_of_little_smoothing():
    X, y = [["a", "u"], ["a", "u"], ["b", "v"], ["b", "w"], ["c", "w"]], [0, 0, 1, 1, 1]
    exact, near = (bs.NaiveBayes(alpha=alpha).fit(X, y) for alpha in (0, 1e-12))
    assert exact.predict_proba([["a", "u"]]).tolist() == [[1, 0]]
    impossible_for_both = [["a", "v"], ["b", "u"]]
    assert exact.predict_proba(impossible_for_both) == pytest.approx(
        near.predict_proba(impossible_for_both), abs=1e-9
    )


def test_two_thousand_columns_neither_underflow_nor_round_off():
    model = bs.NaiveBayes().fit(np.repeat([[0], [1]], 2000, axis=1), [0, 1])
    assert second(model, [1] * 1001 + [0] * 999) == 4 / 5
    assert model.predict_log_proba([[1] * 2000])[0, 0] == pytest.approx(-2000 * math.log(2))


def test_a_prior_replaces_the_class_frequencies():
    for prior in ([0.9, 0.1], {1: 0.1, 0: 0.9}):
        assert second(bs.NaiveBayes(class_prior=prior).fit(LETTERS, HALVES), ["c", "v"]) == 2 / 11
    assert second(bs.NaiveBayes(class_prior=[0, 1]).fit(LETTERS, HALVES), ["a", "u"]) == 1
