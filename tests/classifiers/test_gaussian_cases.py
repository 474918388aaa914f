"""Small inputs on which Gaussian classifiers commonly go wrong, with their exact answers."""

import math

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_score

import bayesift as bs

LINE, LINE_Y = np.array([[0.0], [2], [4], [6]]), [0, 0, 1, 1]
AT_FIVE = 0.999664649869534
SQUARE = np.array([[0.0, 0], [2, 0], [0, 2], [2, 2], [3, 3], [7, 3], [3, 7], [7, 7], [3, 2]])
SQUARE_Y = [0] * 4 + [1] * 4

DIAGONAL = [bs.GaussianBayes("diagonal"), bs.NaiveBayes("gaussian"), bs.GaussianNB()]
EVERY = [*DIAGONAL, bs.GaussianBayes("full"), bs.GaussianBayes("tied")]
diagonal_models = pytest.mark.parametrize("model", DIAGONAL, ids=repr)
every_model = pytest.mark.parametrize("model", EVERY, ids=repr)


def second(model, row):
    batch = model.predict_proba(np.reshape(row, (1, -1)))[0, 1]
    assert model.predict_proba_one(row)[1] == pytest.approx(batch, abs=1e-12)
    return pytest.approx(batch, abs=1e-9)


def on_square(model):
    return 0.167981614866076 if getattr(model, "covariance", "") == "tied" else 0.374890146121268


@diagonal_models
@pytest.mark.parametrize("width", [1, 1e6, 1e9])
def test_a_wide_column_does_not_drown_a_narrow_one(model, width):
    X = np.c_[LINE, [-width, width, -width, width]]
    assert second(clone(model).fit(X, LINE_Y), [5, 0]) == AT_FIVE


@every_model
@pytest.mark.parametrize(
    "change",
    [
        lambda X: X + 1e9,
        lambda X: X / 1024,
        lambda X: X * [2.0**-20, 2.0**20],
        lambda X: (X + 1e6).astype(np.float32),
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        np.asfortranarray,
        lambda X: np.c_[X, [0.1] * 8 + [1e9]],
    ],
)
def test_units_offsets_and_constant_columns_do_not_matter(model, change):
    X = change(SQUARE)
    assert second(clone(model).fit(X[:8], SQUARE_Y), X[8]) == on_square(model)


@diagonal_models
@pytest.mark.parametrize("rows", [100_000, 2_000_000])
def test_float32_is_summed_in_float64(model, rows):
    column = np.r_[np.tile([999, 1001], rows // 2), np.tile([1001, 1003], rows // 2)]
    X = np.c_[column, column].astype(np.float32)
    assert second(clone(model).fit(X, np.repeat([0, 1], rows)), [1002, 1002]) == 0.982013790037908


@pytest.mark.filterwarnings("ignore:class . has no variance")
@diagonal_models
@pytest.mark.parametrize("cuts", [[], [4], [1, 2, 3, 4, 5]])
@pytest.mark.parametrize("step", [1, -1])
def test_batches_equal_one_fit(model, cuts, step):
    X = np.array([[0, 0], [2, 2], [4, 0], [6, 2], [0, -1e6], [2, 1e6]])
    y, streamed, merged = np.array([0, 0, 1, 1, 0, 0]), clone(model), None
    for rows in np.split(np.arange(6), cuts)[::step]:
        streamed.partial_fit(X[rows], y[rows], classes=[0, 1])
        part = clone(model).fit(X[rows], y[rows])
        merged = merged.merge(part) if merged else part
    for fitted in (streamed, merged):
        assert np.diff(fitted.predict_log_proba([[5, 1]])) == pytest.approx(
            20.7757897871254, rel=1e-9
        )


@every_model
def test_weights(model):
    model = clone(model)
    for removed in (1e9, np.inf):
        assert second(model.fit([[removed], *LINE], [0, *LINE_Y], [0, 1, 1, 1, 1]), [5]) == AT_FIVE
    assert second(model.fit(LINE, LINE_Y, [1e-9] * 4), [5]) == AT_FIVE
    with pytest.raises(bs.InputError, match="row 2"):
        model.fit(LINE, LINE_Y, [1, 1, -1, 1])


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_a_class_with_one_row(covariance):
    prior, y = bs.NormalInverseWishart(mean=3, kappa=1, dof=2, scale=2), [0, 0, 0, 1]
    model = bs.GaussianBayes(covariance, "bayes", prior).fit(LINE, y)
    assert second(model, [6]) == 0.624156432263803
    assert second(model, [5.99]) == 0.623407221677409
    assert prior.update(6).predictive().pdf(6) == pytest.approx(0.134593644933055, abs=1e-12)
    with pytest.warns(bs.BayesiftWarning, match="class 1 .*floor of"):
        bs.GaussianBayes(covariance).fit(LINE, y)


@pytest.mark.parametrize("model", EVERY[-2:], ids=repr)
def test_a_singular_covariance(model):
    repeated = np.c_[SQUARE, SQUARE[:, 0]]
    with pytest.warns(bs.BayesiftWarning, match="singular in column 0, 2"):
        fitted = clone(model).fit(repeated[:8], SQUARE_Y)
    assert second(fitted, repeated[8]) == on_square(model)
    assert fitted.predict_proba_one([np.nan, 2, 3])[1] == pytest.approx(on_square(model), abs=1e-7)
    with pytest.warns(bs.BayesiftWarning, match="singular in column 1;"):
        fitted = clone(model).fit([[0, 0], [2, 0], [0, 1], [2, 1]], LINE_Y)
    assert fitted.predict_proba([[1, 1], [1, 0]])[:, 1].tolist() == [1, 0]


def test_a_class_prior_only_shifts_the_log_odds():
    model = bs.GaussianBayes("tied", class_prior=[0.99, 0.01]).fit([[0], [2], [3], [7]], LINE_Y)
    assert model.decision_function([[6]]) == pytest.approx(24 / 5 - math.log(99), rel=1e-9)


@every_model
def test_far_tails(model):
    found = clone(model).fit(LINE, LINE_Y).predict_log_proba([[15], [20], [300]])[:, 0]
    assert found == pytest.approx([-48, -68, -1188], abs=1e-9)


@diagonal_models
def test_many_features_and_the_farthest_tails(model):
    fitted = clone(model).fit(np.repeat(LINE, 2000, axis=1), LINE_Y)
    assert second(fitted, [5] * 1000 + [1] * 999 + [1.25]) == 0.731058578630005
    assert fitted.fit(LINE, LINE_Y).predict_log_proba([[1e200]])[0, 0] == pytest.approx(-4e200)


@every_model
def test_a_missing_cell_is_integrated_out(model):
    first = np.array([[0, 0], [2, 2], [1, 0], [1, 2]])
    fitted = clone(model).fit(np.r_[first, first + np.array([2, 0])], SQUARE_Y)
    assert second(fitted, [2.5, np.nan]) == 0.880797077977882
    assert second(fitted, [np.nan, np.nan]) == 0.5


@every_model
def test_infinity_is_an_error(model):
    spoilt = SQUARE[:8].copy()
    spoilt[5, 1] = -np.inf
    fitted = clone(model).fit(SQUARE[:8], SQUARE_Y)
    for call in (lambda: clone(model).fit(spoilt, SQUARE_Y), lambda: fitted.predict(spoilt)):
        with pytest.raises(bs.InputError, match="column 1, row 5: -inf is infinity"):
            call()


def test_mixed_columns_count_the_prior_once():
    model = bs.NaiveBayes({0: "gaussian"}).fit([[0, "u"], [2, "v"], [4, "v"], [6, "v"]], LINE_Y)
    assert model.decision_function([[3.5, "v"]]) == pytest.approx(2.40546510810816, rel=1e-9)


def test_a_gaussian_columns_blank_can_be_a_state():
    X, y = [[0], [2], [4], [6], [None], [None]], [0, 0, 1, 1, 1, 1]
    model = bs.NaiveBayes("gaussian", missing="state").fit(X, y)
    assert np.exp(model.decision_function([[None], [3]])) == pytest.approx([2 * 2, 2 * 2 / 3])


@pytest.mark.parametrize(("unit", "offset", "weight"), [(1, 0, 1), (1e-6, 0, 1e-9), (8, 1e9, 1e6)])
def test_the_floor_is_a_share_of_the_least_variance_in_its_column(unit, offset, weight):
    X = np.array([[0, 0], [2, 0], [1e6, 2], [1e6, 2], [0, 4], [20, 4]]) * unit + offset
    model = bs.GaussianNB()
    for rows in ([0, 2, 4], [1, 3, 5]):
        model.partial_fit(X[rows], [0, 1, 2], sample_weight=[weight] * 3)
    # No class varies in the second column, whose overall variance is 8/3.
    expected = np.c_[[1, 0.01, 100], [0.01 * 8 / 3] * 3]
    assert model.var_ / unit**2 == pytest.approx(expected)


def test_pixels_that_are_constant_in_a_class():
    assert cross_val_score(bs.GaussianNB(), *load_digits(return_X_y=True)).mean() > 0.84


def test_batches_of_a_two_valued_column_load_with_ledoit_wolf(tmp_path):
    X = [[0.1], [0.7], [0.1], [0.7]]
    model = bs.GaussianBayes(shrinkage="ledoit-wolf").fit(X[:3], [0] * 3).partial_fit(X[3:], [0])
    model.save(tmp_path / "model.json")
    assert bs.load(tmp_path / "model.json").covariances_.item() == pytest.approx(0.09)
