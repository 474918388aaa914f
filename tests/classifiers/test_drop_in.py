"""The five stand-ins agree with scikit-learn, except where the manual says that they differ."""

import inspect
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import naive_bayes
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import bayesift as bs
from tests.strategies import randoms

LINEAR = ["MultinomialNB", "BernoulliNB", "ComplementNB"]
COUNTING = [*LINEAR, "CategoricalNB"]
NAMES = [*COUNTING, "GaussianNB"]
all_five = pytest.mark.parametrize("name", NAMES)

SMOOTHING = [{}, {"alpha": 0.01, "fit_prior": False}]
PARAMETERS = {
    "GaussianNB": [{"var_smoothing": 1e-9}, {"var_smoothing": 0.3}],
    "CategoricalNB": [*SMOOTHING, {"min_categories": 9}, {"min_categories": [1, 9, 1, 80, 1]}],
    "MultinomialNB": [*SMOOTHING, {"alpha": [1, 2, 3, 4, 0.5]}],
    "BernoulliNB": [*SMOOTHING, {"binarize": 1.5}],
    "ComplementNB": [*SMOOTHING, {"norm": True}],
}


def counts(random=None, classes=3, rows=90):
    random = random or np.random.default_rng(0)
    y = random.permutation(np.arange(rows) % classes)
    return random.poisson(random.uniform(0.5, 3, (classes, 5))[y]).astype(float), y


@all_five
@settings(max_examples=40)
@given(randoms, st.integers(2, 6), st.booleans(), st.booleans(), st.data())
def test_agreement_with_scikit_learn(name, random, classes, is_weighted, has_prior, data):
    (X, y), parameters = counts(random, classes), dict(data.draw(st.sampled_from(PARAMETERS[name])))
    if has_prior:
        parameters["priors" if name == "GaussianNB" else "class_prior"] = random.dirichlet(
            [2] * classes
        )
    # scikit-learn takes the variance for var_smoothing without the weights.
    weights = random.uniform(0.5, 2, len(y)) if is_weighted and name != "GaussianNB" else None
    stores = [
        np.asfortranarray,
        lambda X: X.astype(np.uint8),
        lambda X: pd.DataFrame(X, columns=list("abcde")),
    ]
    X = data.draw(
        st.sampled_from(stores + [sparse.csr_matrix, sparse.csc_array] * (name in LINEAR))
    )(X)
    y = np.array(list("uvwxyz"))[y]
    ours, theirs = (
        getattr(home, name)(**parameters).fit(X, y, weights) for home in (bs, naive_bayes)
    )

    for method in ("predict_proba", "predict_log_proba", "predict_joint_log_proba"):
        assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), atol=1e-11)
    assert ours.predict(X).dtype == theirs.predict(X).dtype
    for attribute, expected in vars(theirs).items():
        if attribute in ("classes_", "feature_names_in_"):
            assert_array_equal(getattr(ours, attribute), expected, strict=True)
        elif attribute.endswith("_"):
            joined = np.hstack if isinstance(expected, list) else np.asarray
            assert_allclose(joined(getattr(ours, attribute)), joined(expected), atol=1e-11)


@all_five
def test_the_same_arguments_and_methods(name):
    ours, theirs = getattr(bs, name), getattr(naive_bayes, name)
    differing = {"var_smoothing": None} if name == "GaussianNB" else {}
    assert ours().get_params() == theirs().get_params() | differing
    assert {method for method in dir(theirs) if method[0] != "_"} <= set(dir(ours))
    for method in ("fit", "partial_fit"):
        signatures = (inspect.signature(getattr(home, method)) for home in (ours, theirs))
        assert list(next(signatures).parameters) == list(next(signatures).parameters)
    assert not hasattr(ours, "decision_function")


@all_five
def test_in_a_pipeline_a_parallel_search_and_a_calibration(name):
    X, y = counts(rows=300)
    grid = {"var_smoothing": [1e-9, 1]} if name == "GaussianNB" else {"alpha": [0.1, 100]}
    results = []
    for model in (getattr(bs, name)(), getattr(naive_bayes, name)()):
        search = GridSearchCV(model, grid, n_jobs=2, scoring="neg_log_loss")
        pipeline = make_pipeline(FunctionTransformer(np.sign), search)
        best = pipeline.fit(X, y)[-1].best_estimator_
        calibrated = CalibratedClassifierCV(best).fit(np.sign(X), y)
        results.append(pickle.loads(pickle.dumps(calibrated)).predict_proba(np.sign(X)))
    assert_allclose(*results, atol=1e-6)


def test_on_text():
    texts, y = ["win money now", "lunch at noon", "money money", "see you at lunch"], [1, 0, 1, 0]
    pipeline = make_pipeline(TfidfVectorizer(), bs.MultinomialNB()).fit(texts, y)
    row = pipeline[0].transform(["free money at noon"])
    assert_array_equal(pipeline[1].predict_proba_one(row), pipeline[1].predict_proba(row)[0])
    strongest = pipeline[1].explain(row).contributions.argmax(axis=1)
    assert pipeline[0].get_feature_names_out()[strongest].tolist() == ["money"]


@all_five
def test_batches_merging_saving_and_one_row(name, tmp_path):
    (X, y), make = counts(), getattr(bs, name)
    X[::7, 1], X[-1, 2] = np.nan, 100
    frame = pd.DataFrame(X, columns=list("abcde"))
    expected = make().fit(frame, y).predict_proba(frame)
    is_first = (y == 0) & (X[:, 2] < 100)
    rest = frame.iloc[~is_first, ::-1], y[~is_first]
    make().fit(frame[is_first], y[is_first]).save(tmp_path / "model.json")
    first = bs.load(tmp_path / "model.json")
    for model in (first.merge(make().fit(*rest)), first.partial_fit(*rest)):
        assert_allclose(model.predict_proba(frame.iloc[:, ::-1]), expected)
    for row in (X[0], X[:1], X[0].astype("f4"), tuple(X[0]), frame.iloc[0, ::-1].to_dict()):
        assert_allclose(first.predict_proba_one(row), expected[0])


@pytest.mark.parametrize("classes", [2, 3])
@all_five
def test_an_explanation_adds_up(name, classes):
    X, y = counts(classes=classes)
    X[::7, 1] = np.nan
    model = getattr(bs, name)().fit(X, y)
    explanation, joint = model.explain(X), model.predict_joint_log_proba(X)
    total = explanation.baseline + explanation.contributions.sum(axis=1)
    assert_allclose(total, joint[:, 1] - joint[:, 0] if classes == 2 else joint, atol=1e-12)


@all_five
def test_weight_zero_removes_a_row(name):
    (X, y), make = counts(), getattr(bs, name)
    padded = make().fit(np.r_[X, [[1e9, -1, np.inf, 0.5, 0]]], [*y, 1], [1] * len(y) + [0])
    assert_allclose(padded.predict_proba(X), make().fit(X, y).predict_proba(X))


@pytest.mark.parametrize("name", ["GaussianNB", "CategoricalNB", "BernoulliNB"])
def test_a_nan_is_skipped_in_training_and_unobserved_in_scoring(name):
    (X, y), make = counts(), getattr(bs, name)
    X[:30, 0] = np.nan
    model, prior = (
        make().fit(X, y),
        {"priors" if name == "GaussianNB" else "class_prior": [1 / 3] * 3},
    )
    assert_allclose(model.predict_proba(X[:30]), make().fit(X[:, 1:], y).predict_proba(X[:30, 1:]))
    alone = make(**prior).fit(X[30:, :1], y[30:]).predict_proba(X[30:, :1])
    assert_allclose(model.predict_proba(X[30:] * [1, *[np.nan] * 4]), alone)


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_no_smoothing(store):
    model = bs.MultinomialNB(alpha=0).fit(store([[1, 1], [3, 0]]), [0, 1])
    assert model.predict_proba(store([[2, 0], [1, 1]]))[:, 1] == pytest.approx([4 / 5, 0], abs=1e-9)
    assert model.feature_log_prob_[1].tolist() == [0, -np.inf]
    with pytest.raises(bs.InputError, match="column 0, row 0: -5 is negative"):
        model.predict(store([[-5, 0]]))
    model = bs.BernoulliNB(alpha=0).fit(store([[1], [0], [1], [1]]), [0, 0, 1, 1])
    assert model.predict_proba(store([[1], [0]]))[:, 1] == pytest.approx([2 / 3, 0], abs=1e-9)


@pytest.mark.parametrize("name", COUNTING)
def test_no_smoothing_never_gives_nan(name):
    model = getattr(bs, name)(alpha=0).partial_fit(
        [[2, 0, 0], [0, 2, 0]], [0, 1], classes=[0, 1, 2]
    )
    assert_allclose(model.predict_proba([[2, 2, 0], [1, 1, 1], [0, 0, 0]]).sum(axis=1), 1)
    with pytest.warns(bs.BayesiftWarning, match="alpha too small"):
        getattr(bs, name)(alpha=0, force_alpha=False).fit([[0], [1]], [0, 1])


def test_codes():
    X, y = [[0]] * 3 + [[1]] * 3, [0, 0, 0, 0, 1, 1]
    found = bs.CategoricalNB().fit(X, y).predict_proba([[1], [2], [1e9], [0.9]])[:, 1]
    assert found == pytest.approx([9 / 17, 1 / 3, 1 / 3, 1 / 3])
    with pytest.raises(bs.TooLarge, match=r"code 1,000,000,000.*GiB.*NaiveBayes"):
        bs.CategoricalNB().fit([[0], [1e9]], [0, 1])
    fractions = np.add(X, 0.5)
    with pytest.warns(bs.BayesiftWarning, match="rounded down"):
        rounded = bs.CategoricalNB().fit(fractions, y)
    assert rounded.predict_proba(fractions)[-1, 1] == pytest.approx(9 / 17)


@pytest.mark.parametrize("name", LINEAR)
def test_entries_stored_twice_are_read_as_in_scikit_learn(name):
    twice = sparse.csr_array(([1.0, 1.0, 1.0], [0, 0, 1], [0, 2, 2, 3]))
    found, expected = (
        getattr(home, name)().fit(twice, [0, 0, 1]).predict_proba(twice)
        for home in (bs, naive_bayes)
    )
    assert_allclose(found, expected)
    assert twice.nnz == 3


def peak_memory(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("store", [np.array, list])
def test_string_labels_take_little_memory(store):
    X, y = np.ones((100_000, 1)), np.repeat(["gamma", "alpha", "beta"], [50_000, 49_999, 1])
    model, labels = bs.MultinomialNB(), store(y.tolist())
    assert peak_memory(lambda: model.fit(X, labels)) < 20 * len(y)
    assert model.class_count_.tolist() == [49_999, 1, 50_000]


@pytest.mark.parametrize("name", LINEAR)
def test_sparse_input_is_never_made_dense(name):
    X = sparse.random_array((20_000, 100_000), density=1e-5, format="csc", rng=0)
    tracemalloc.start()
    model = getattr(bs, name)().fit(X, np.arange(20_000) % 3)
    assert model.explain(X).contributions.shape == (20_000, 100_000, 3)
    assert model.predict_proba(X).shape == (20_000, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


def test_unsorted_indices_are_read_in_place():
    X = sparse.csr_array(np.ones((1000, 500)))[:, ::-1]
    assert not X.has_sorted_indices
    model, y = bs.BernoulliNB(), np.arange(1000) % 2
    assert peak_memory(lambda: model.fit(X, y).predict(X)) < X.data.nbytes / 10


@pytest.mark.parametrize("name", LINEAR)
def test_a_sparse_frame_stays_sparse_and_keeps_its_names(name):
    (X, y), make = counts(), getattr(bs, name)
    numbers = pd.DataFrame.sparse.from_spmatrix(sparse.csr_array(X), columns=list("abcde"))
    flags = pd.get_dummies(y, prefix="is", sparse=True)
    frame, dense = numbers.join(flags), np.c_[X, np.eye(3)[y]]
    model = make().fit(frame, y)
    assert model.feature_names_in_.tolist() == frame.columns.tolist()
    assert_allclose(
        model.predict_proba(frame.iloc[:, ::-1]), make().fit(dense, y).predict_proba(dense)
    )
    assert sparse.issparse(model.explain(frame).contributions)
    wide, labels = pd.get_dummies(np.arange(20_000) % 500, sparse=True), np.arange(20_000) % 2
    assert peak_memory(lambda: model.fit(wide, labels).predict(wide)) < wide.size / 2
