"""scikit-learn's estimator checks, and the errors that every classifier gives."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

import bayesift as bs

ESTIMATORS = [
    bs.NaiveBayes(),
    bs.NaiveBayes(bins=5, missing="state"),
    bs.NaiveBayes("gaussian"),
    bs.NetworkClassifier(),
    bs.NetworkClassifier(bins=4, missing="state"),
    bs.WeightedBayes(),
    *(
        bs.GaussianBayes(covariance, estimation)
        for covariance in ("full", "tied", "diagonal")
        for estimation in ("ml", "bayes")
    ),
    bs.GaussianBayes(shrinkage="ledoit-wolf"),
    bs.GaussianNB(),
    bs.CategoricalNB(),
    bs.MultinomialNB(),
    bs.BernoulliNB(),
    bs.ComplementNB(),
]
FRAME = pd.DataFrame({"posts": [1.0, 2.0, 3.0, 4.0], "friends": [1, 0, 1, 2]})
Y = [0, 0, 1, 1]


@pytest.mark.filterwarnings("ignore::bayesift.BayesiftWarning")
@parametrize_with_checks(ESTIMATORS)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("X", "y", "weights", "message"),
    [
        (FRAME, Y, [1, 1, -1, 1], "-1.0 in row 2"),
        (FRAME, Y, [1, np.nan, 1, 1], "nan in row 1"),
        (FRAME, Y[:3], None, "4 rows, but y has 3"),
        (FRAME, [0, None, 1, 1], None, "no label in row 1"),
        (FRAME, [0, "a", 1, 1], None, "mix strings and numbers"),
        (FRAME, [0, 0.5, 1, 1], None, "continuous.*0.5"),
        (FRAME[["posts", "posts"]], Y, None, "more than one column is called 'posts'"),
        (FRAME.assign(day=pd.Timestamp(0)), Y, None, "column 'day' holds datetime"),
        (pl.DataFrame({"tags": [[1]] * 4}), Y, None, "column 'tags' holds .*List"),
        ([[1, 2], [3], [4], [5]], Y, None, "not rectangular"),
    ],
)
def test_bad_training_data_is_named(X, y, weights, message):
    with pytest.raises(bs.InputError, match=message):
        bs.NaiveBayes().fit(X, y, weights)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"alpha": -1}, "alpha must be"),
        ({"bins": 1}, "bins must be"),
        ({"bins": [0, 1]}, r"put Bins\(...\) in features"),
        ({"missing": "drop"}, "'ignore', 'state', not 'drop'"),
        ({"features": {"post": "binned"}}, "did you mean 'posts'"),
        ({"features": {"posts": "numeric"}}, "not 'numeric'"),
        ({"class_prior": [0.5, 0.6]}, "should be 1, not 1.1"),
        ({"class_prior": [1]}, "got 1 for 0, 1"),
    ],
)
def test_a_bad_parameter_is_named(parameters, message):
    with pytest.raises(bs.InputError, match=message):
        bs.NaiveBayes(**parameters).fit(FRAME, Y)


@pytest.mark.parametrize("limits", [["> 1"], [0.5], ["< 2", "< 1"], ["<= 1", "< 1"], ["< 1e999"]])
def test_bad_bin_limits_are_refused(limits):
    with pytest.raises(bs.InputError, match="limit"):
        bs.Bins(*limits)


def test_bad_rows_at_scoring_are_named():
    model = bs.NaiveBayes().fit(FRAME, Y)
    with pytest.raises(bs.InputError, match=r"'posts' is missing \(did you mean 'Posts'"):
        model.predict(FRAME.rename(columns={"posts": "Posts"}))
    with pytest.raises(bs.InputError, match="column 'posts', row 2: 'lots' is not a number"):
        model.predict(FRAME.assign(posts=[1, 2, "lots", 4]))
    with pytest.raises(bs.InputError, match="'friends' is missing"):
        model.predict_proba_one({"posts": 1})
    with pytest.raises(bs.InputError, match="has 3 values, but the model takes 2"):
        model.predict_proba_one([1, 2, 3])
    assert model.predict_proba(FRAME[:0]).shape == (0, 2)


def test_a_refused_batch_leaves_the_model_as_it_was():
    model = bs.NaiveBayes("categorical").partial_fit(FRAME, Y, classes=[0, 1, 2])
    with pytest.raises(bs.InputError, match="y holds 5, but the classes are 0, 1, 2"):
        model.partial_fit(FRAME, [0, 1, 2, 5])
    assert model.class_count_.tolist() == [2, 2, 0]
    assert model.predict_proba(FRAME)[:, 2].tolist() == [0] * 4


def test_whole_floats_are_labels_in_every_batch():
    y = np.array([0.0, 0.0, 1.0, 1.0])
    first, second = (bs.MultinomialNB().fit(FRAME, labels) for labels in (y, y + 1))
    assert first.merge(second).class_count_.tolist() == [2, 4, 2]
    assert first.partial_fit(FRAME, y + 1).class_count_.tolist() == [2, 4, 2]
    assert second.partial_fit(FRAME, y + 1, classes=np.unique(y + 1)).classes_.tolist() == [1, 2]
    with pytest.raises(bs.InputError, match="mix strings and numbers"):
        first.partial_fit(FRAME, list("aabb"))


def test_a_batch_with_no_rows_or_no_classes_is_named():
    with pytest.raises(bs.InputError, match="X has 0 sample"):
        bs.MultinomialNB().fit(FRAME, Y).partial_fit(FRAME[:0], [])
    with pytest.raises(bs.InputError, match="classes is empty"):
        bs.MultinomialNB().partial_fit(FRAME, Y, classes=[])


class OwnPrior(bs.NormalInverseWishart):
    pass


@pytest.mark.parametrize(
    "model",
    [
        bs.MultinomialNB(alpha=pd.Series({"posts": 0.5, "friends": 2.0})),
        bs.CategoricalNB(min_categories=pd.Series([6, 7])),
        bs.NaiveBayes(class_prior=pd.Series({1: 0.9, 0: 0.1})),
        bs.GaussianNB(priors=pd.Series({1: 0.9, 0: 0.1})),
        bs.GaussianBayes(estimation="bayes", parameter_prior=OwnPrior([0, 0], 1, 4, 1)),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_series_or_a_subclass_among_the_parameters_is_saved(model, tmp_path):
    fitted = clone(model).fit(FRAME, Y)
    fitted.save(tmp_path / "model.json")
    loaded = bs.load(tmp_path / "model.json")
    assert (loaded.predict_proba(FRAME) == fitted.predict_proba(FRAME)).all()


def test_default_labels_are_positions_to_a_model_with_names():
    model, bare = bs.GaussianNB().fit(FRAME, Y), pd.DataFrame(FRAME.to_numpy())
    expected = model.predict_proba(FRAME)
    assert (model.predict_proba(bare) == expected).all()
    assert model.predict_proba_one(bare.iloc[1]) == pytest.approx(expected[1])
    with pytest.raises(bs.InputError, match="are missing"):
        model.predict(bare[[1, 0]])
    assert (model.fit(bare, Y).predict_proba(bare[[1, 0]]) == expected).all()


@pytest.mark.filterwarnings("ignore::bayesift.BayesiftWarning")
@pytest.mark.parametrize("model", ESTIMATORS, ids=repr)
def test_fitted_arrays_cannot_be_edited(model):
    fitted = clone(model).fit(FRAME.to_numpy(), Y)
    values = [value for name, value in vars(fitted).items() if name.endswith("_")]
    values += [item for value in values if isinstance(value, list) for item in value]
    assert {value.flags.writeable for value in values if isinstance(value, np.ndarray)} == {False}
