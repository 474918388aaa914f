"""scikit-learn's estimator checks, and the errors that every classifier gives."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.utils import get_tags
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
ENCODED_WITH_NULL = pa.chunked_array([["a", None, "b", "b"]]).dictionary_encode()


@pytest.mark.filterwarnings("ignore::bayesift.BayesiftWarning")
@parametrize_with_checks(ESTIMATORS)
def test_scikit_learn_checks(estimator, check):
    # scikit-learn 1.6 runs it whatever the tags say.
    if "on_sparse_data" in check.func.__name__ and not get_tags(estimator).input_tags.sparse:
        pytest.skip("it takes no sparse input")
    check(estimator)


@pytest.mark.parametrize(
    ("X", "y", "weights", "message"),
    [
        (FRAME, Y, [1, 1, -1, 1], "-1.0 in row 2"),
        (FRAME, Y, [1, np.nan, 1, 1], "nan in row 1"),
        (FRAME, Y[:3], None, "4 rows, but y has 3"),
        (FRAME, [0, None, 1, 1], None, "no label in row 1"),
        (FRAME, ENCODED_WITH_NULL, None, "no label in row 1"),
        (FRAME, pa.table({"y": ENCODED_WITH_NULL}), None, "no label in row 1"),
        (FRAME, [0, "a", 1, 1], None, "mix strings and numbers"),
        (FRAME, [0, 0.5, 1, 1], None, "continuous.*0.5"),
        (FRAME[["posts", "posts"]], Y, None, "more than one column is called 'posts'"),
        (FRAME.assign(day=pd.Timestamp(0)), Y, None, "column 'day' holds datetime"),
        (pl.DataFrame({"tags": [[1]] * 4}), Y, None, "column 'tags' holds .*List"),
        ([[1, 2], [3], [4], [5]], Y, None, "not rectangular"),
        (FRAME.to_dict("records"), Y, None, "holds records"),
        (FRAME.to_dict("list"), Y, None, "holds records"),
        (FRAME.to_records(), Y, None, "holds records"),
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
    with pytest.raises(bs.InputError, match=r"'posts' is missing \(did you mean 'post'"):
        model.predict(FRAME.rename(columns={"posts": "post"}))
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


@pytest.mark.parametrize("signed", [[0, 0, 1, 1], [-1, -1, 1, 1]])
@pytest.mark.parametrize("least", [2, 2**60, 2**63])
def test_unsigned_labels_stay_exact_beside_signed_ones(signed, least, tmp_path):
    unsigned = np.array(Y, np.uint64) + np.uint64(least)
    first, second = (bs.MultinomialNB().fit(FRAME, y) for y in (unsigned, signed))
    for model in (first.merge(second), second.merge(first), first.partial_fit(FRAME, signed)):
        model.save(tmp_path / "model.json")
        loaded = bs.load(tmp_path / "model.json")
        assert repr(loaded.classes_.tolist()) == repr([signed[0], 1, least, least + 1])
        assert loaded.class_count_.tolist() == [2, 2, 2, 2]


def test_hashed_labels_stay_exact():
    y = pl.Series([1, 1, 2**63 + 1, 2**63 + 1], dtype=pl.UInt64)
    assert bs.GaussianNB().fit(FRAME, y).predict(FRAME).tolist() == y.to_list()


def test_classes_may_be_a_set():
    assert bs.GaussianNB().partial_fit(FRAME, Y, {2, 1, 0}).classes_.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "model",
    [
        bs.GaussianNB(var_smoothing=np.float32(0.3)),
        bs.NetworkClassifier([("posts", "friends")], "categorical", alpha=np.float32(0.3)),
    ],
)
def test_a_float32_parameter_scores_the_same_once_saved(model, tmp_path):
    model.fit(FRAME, Y).save(tmp_path / "model.json")
    loaded = bs.load(tmp_path / "model.json")
    assert loaded.predict_proba(FRAME).tolist() == model.predict_proba(FRAME).tolist()


def test_record_batches_and_named_tuples_are_matched_by_name():
    model, swapped = bs.GaussianNB().fit(FRAME, Y), FRAME[["friends", "posts"]]
    expected = model.predict_proba(FRAME)
    assert model.predict_proba(pa.RecordBatch.from_pandas(swapped)) == pytest.approx(expected)
    for has_index in (False, True):
        row = next(swapped.itertuples(has_index))
        assert model.predict_proba_one(row) == pytest.approx(expected[0])


def test_a_row_is_matched_by_labels_that_are_floats():
    spectra = FRAME.set_axis([400.5, 401.5], axis=1)
    model = bs.GaussianNB().fit(spectra, Y)
    for row in (spectra.iloc[0, ::-1], spectra.iloc[0].to_dict()):
        assert model.predict_proba_one(row) == pytest.approx(model.predict_proba(spectra)[0])


def test_arrow_decimals_and_half_floats_are_numbers():
    prices = [Decimal(cents) / 100 for cents in range(100)]
    table = pa.table({"price": prices, "half": np.arange(100, dtype=np.float16)})
    for X in (table, table.to_batches()[0], table.to_pandas(types_mapper=pd.ArrowDtype)):
        found = bs.NaiveBayes("categorical").fit(X, Y * 25).categories_
        assert found == {"price": tuple(map(float, prices)), "half": tuple(range(100))}
