"""A class may have no rows: its rows weigh nothing, miss a cell, or are yet to come."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.ensemble import BaggingClassifier

import bayesift as bs
from tests.classifiers.test_contract import ESTIMATORS

X, Y = load_iris(return_X_y=True)
WHOLE = np.round(10 * X)
every_model = pytest.mark.parametrize("model", ESTIMATORS, ids=repr)


@every_model
@pytest.mark.parametrize("kept", [[1, 2], [0, 2], [1]])
def test_a_class_of_weight_zero_stays_and_changes_nothing(model, kept):
    is_kept = np.isin(Y, kept)
    weighted, alone = (
        clone(model).fit(WHOLE, Y, is_kept),
        clone(model).fit(WHOLE[is_kept], Y[is_kept]),
    )
    assert weighted.classes_.tolist() == [0, 1, 2]
    assert weighted.class_count_.tolist() == [50 * (label in kept) for label in range(3)]
    expected = np.zeros((150, 3))
    expected[:, kept] = alone.predict_proba(WHOLE)
    assert_allclose(weighted.predict_proba(WHOLE), expected, atol=1e-12)
    assert getattr(weighted, "features_", None) == getattr(alone, "features_", None)


@every_model
@pytest.mark.parametrize("label", [0, 1])
def test_one_of_two_classes_has_weight_zero(model, label):
    fitted = clone(model).fit(WHOLE[:100], Y[:100], Y[:100] == label)
    assert (fitted.predict_proba(WHOLE) == np.eye(2)[label]).all()


def test_a_row_of_weight_zero_still_needs_a_label():
    with pytest.raises(bs.InputError, match="no label in row 2"):
        bs.GaussianNB().fit(X[:3], [0, 1, None], [1, 1, 0])


def test_meta_estimators_that_weigh_a_class_zero():
    calibrated = CalibratedClassifierCV(bs.GaussianNB()).fit(X, Y, Y > 0)
    assert calibrated.score(X[50:], Y[50:]) > 0.9
    bagged = BaggingClassifier(bs.GaussianNB(), 30, oob_score=True, random_state=0)
    assert bagged.fit(X[:102], Y[:102]).oob_score_ > 0.95


@pytest.mark.parametrize(
    "model",
    [
        bs.GaussianNB(priors=[0.2, 0.2, 0.6]),
        bs.NaiveBayes("gaussian", class_prior=[0.2, 0.2, 0.6]),
        *(
            bs.GaussianBayes(kind, class_prior=[0.2, 0.2, 0.6])
            for kind in ("full", "tied", "diagonal")
        ),
    ],
    ids=repr,
)
def test_maximum_likelihood_rules_out_a_class_with_no_rows(model):
    fitted = clone(model).partial_fit([[0], [2], [4], [6]], [0, 0, 1, 1], classes=[0, 1, 2])
    assert_allclose(fitted.predict_proba([[3]]), [[0.5, 0.5, 0]])


@pytest.mark.filterwarnings("ignore:partial_fit is learning")
@pytest.mark.parametrize(
    "model", [one for one in ESTIMATORS if not isinstance(one, bs.WeightedBayes)], ids=repr
)
def test_a_first_batch_of_weight_zero(model):
    streamed = clone(model).partial_fit(WHOLE[:1], [0], classes=[0, 1, 2], sample_weight=[0])
    assert_allclose(streamed.predict_proba(WHOLE[:1]), [[1 / 3] * 3])
    whole = clone(model)
    if hasattr(streamed, "features_"):
        whole.set_params(features=streamed.features_)
    if hasattr(streamed, "structure_"):
        whole.set_params(structure=streamed.structure_)
    expected = whole.fit(WHOLE, Y).predict_proba(WHOLE)
    assert_allclose(streamed.partial_fit(WHOLE, Y).predict_proba(WHOLE), expected, atol=1e-12)


@pytest.mark.filterwarnings("ignore:partial_fit is learning")
def test_table_weights_cannot_come_from_a_first_batch_of_weight_zero():
    with pytest.raises(bs.InputError, match="every sample weight is zero"):
        bs.WeightedBayes().partial_fit(WHOLE[:1], [0], classes=[0, 1, 2], sample_weight=[0])


@pytest.mark.filterwarnings("ignore:left out")
@pytest.mark.parametrize("covariance", ["full", "tied"])
@pytest.mark.parametrize("estimation", ["ml", "bayes"])
def test_a_first_batch_with_no_complete_row(covariance, estimation):
    model = bs.GaussianBayes(covariance, estimation)
    with pytest.warns(bs.BayesiftWarning, match="class 2 has a missing cell"):
        streamed = clone(model).partial_fit([[1, 1, 1, np.nan]], [2])
    expected = model.fit(X, Y).predict_proba(X)
    assert_allclose(streamed.partial_fit(X, Y).predict_proba(X), expected, atol=1e-12)


@pytest.mark.filterwarnings("ignore:left out")
def test_a_class_with_no_complete_row_is_named():
    holed = X.copy()
    holed[Y == 1, 0] = np.nan
    with pytest.warns(bs.BayesiftWarning, match="class 'b' has a missing cell.*probability 0"):
        bs.GaussianBayes().fit(holed, np.array(["a", "b", "c"])[Y])
