import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import bayesift as bs
from bayesift import reference
from bayesift._columns._table import borrow_table
from bayesift._scoring._scorer import Scorer
from bayesift.classifiers._gaussian_columns import ColumnGaussians, student_log_densities
from bayesift.estimation._class_moments import ClassMoments
from bayesift.estimation._densities import density_scorer
from tests.strategies import class_counts, matrices, on_any_threads, randoms, weightings

# Products are taken in blocks of up to 6 by up to 16 columns.
finite_matrices = matrices(
    infinities=False, columns=st.sampled_from([1, 2, 3, 4, 5, 9, 16, 17, 33])
)
dofs = st.sampled_from([math.inf, 0.5, 3.0, 200.0])


@pytest.mark.filterwarnings("ignore:left out")
@given(finite_matrices, class_counts, st.booleans(), randoms, st.data())
def test_moments_match_the_reference(matrix, classes, is_full, random, data):
    values, stored = matrix
    labels, weights = random.integers(classes, size=len(values)), data.draw(weightings(len(values)))
    table, native_labels = borrow_table(stored)[1], (labels.astype(np.uint32), classes, weights)
    found = on_any_threads(lambda: vars(ClassMoments.of(table, native_labels, is_full=is_full)))
    twin = reference.moments if is_full else reference.column_moments
    for index in range(classes):
        rows = labels == index
        count, mean, scatter = twin(values[rows], None if weights is None else weights[rows])
        assert_allclose(found["weights"][index], count, rtol=1e-11)
        assert_allclose(found["means"][index], mean, atol=1e-10)
        assert_allclose(found["scatter"][index], scatter, atol=1e-10 * (1 + scatter.max()))


@pytest.mark.parametrize("columns", [64, 65, 128, 131, 270])
def test_wide_rows_are_packed_into_bands_that_give_the_same_answers(columns):
    X = np.random.default_rng(columns).standard_normal((600, columns))
    fitted, (count, mean, scatter) = bs.Gaussian.fit(X), reference.moments(X, None)
    assert_allclose(fitted.cov, scatter / count, atol=1e-13)
    X[3, ::7] = np.nan
    assert_allclose(fitted.logpdf(X[:20]), reference.log_density(X[:20], mean, scatter / count))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("light", [1, 255, 256, 300, 2000])
@pytest.mark.parametrize("far", [1e9, np.nan])
def test_light_or_blank_first_rows_cost_no_accuracy(order, light, far):
    X = np.random.default_rng(0).standard_normal((3000, 3))
    X[:light, 1], weights = far, np.repeat([1e-30, 1], [light, len(X) - light])
    table = borrow_table(np.asarray(X, order=order))[1]
    found = ClassMoments.of(table, (np.zeros(len(X), np.uint32), 1, weights), is_full=False)
    assert_allclose(found.scatter[0], reference.column_moments(X, weights)[2], rtol=1e-7)


@pytest.mark.parametrize("is_full", [False, True])
@pytest.mark.parametrize("offset", [1e9, -1e15])
def test_a_large_offset_costs_no_accuracy(is_full, offset):
    small = np.random.default_rng(0).integers(-40, 40, (200_000, 3)) / 8
    near, far = (
        ClassMoments.of(borrow_table(X)[1], None, is_full=is_full) for X in (small, small + offset)
    )
    assert_allclose(far.scatter, near.scatter, rtol=1e-11)
    assert_allclose(far.means, near.means + offset, rtol=2e-16)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("stray", [np.inf, np.nan, 1e308])
def test_a_row_of_weight_zero_may_hold_anything(order, stray):
    X = np.array([[-1e308, 1], [stray, stray], [-1e308, 3]] * 200, order=order)
    labels = np.zeros(len(X), np.uint32), 1, np.array([1.0, 0, 1] * 200)
    found = ClassMoments.of(borrow_table(X)[1], labels, is_full=False)
    assert_allclose([found.means[0], found.scatter[0]], [[-1e308, 2], [0, 400]])


@pytest.mark.parametrize("columns", [8, 9, 16, 21, 512, 513])
@pytest.mark.parametrize("rows", [1, 6, 259])
def test_two_gaussian_classes_score_alike_in_either_memory_order(rows, columns):
    random = np.random.default_rng(0)
    model = bs.GaussianNB().fit(random.standard_normal((20, columns)), np.arange(20) % 2)
    X = random.standard_normal((rows, columns))
    X[random.random(X.shape) < 0.1] = np.nan
    assert_array_equal(model.predict_log_proba(X), model.predict_log_proba(np.asfortranarray(X)))


def some_covariances(random, count, size):
    roots = random.standard_normal((count, size, size + 2)) * random.lognormal(2, 1, (size, 1))
    return roots @ roots.swapaxes(1, 2)


@given(
    matrices(
        infinities=False, rows=st.sampled_from([1, 15, 16, 17, 257]), columns=st.integers(1, 34)
    ),
    class_counts,
    dofs,
    randoms,
)
def test_joint_densities_match_the_reference(matrix, classes, dof, random):
    values, stored = matrix
    means = random.standard_normal((classes, values.shape[1]))
    covs, (columns, table) = some_covariances(random, *means.shape), borrow_table(stored)
    scorer = density_scorer(columns, means, np.linalg.cholesky(covs), dof).native
    found = scorer.score(table, "sums")
    expected = [reference.log_density(values, *pair, dof) for pair in zip(means, covs, strict=True)]
    assert_allclose(found.T, expected, rtol=1e-9, atol=1e-10)
    assert_allclose(scorer.score_one(values[-1].tolist(), "sums"), found[-1], rtol=1e-11)


def test_a_joint_density_depends_on_neither_threads_nor_neighbours():
    random = np.random.default_rng(0)
    X = np.where(random.random((70_000, 5)) < 0.01, np.nan, random.standard_normal((70_000, 5)))
    (columns, table), factors = borrow_table(X), np.linalg.cholesky(some_covariances(random, 2, 5))
    scorer = density_scorer(columns, np.zeros((2, 5)), factors, 4.0).native
    found = on_any_threads(lambda: scorer.score(table, "sums"))
    assert_array_equal(scorer.score(borrow_table(X[3:])[1], "sums"), found[3:])


@given(finite_matrices, class_counts, dofs, randoms)
def test_column_densities_match_the_reference(matrix, classes, dof, random):
    values, stored = matrix
    shape, (columns, table) = (classes, values.shape[1]), borrow_table(stored)
    means, scales, varies = (
        random.normal(0, 3, shape),
        random.lognormal(0, 2, shape),
        np.ones(shape[1], bool),
    )
    if dof == math.inf:
        curves = ColumnGaussians(means, scales, ~varies, varies).scores()
    else:
        curves = student_log_densities(means, scales, np.full(shape, dof), varies)
    scorer = Scorer.of_curves(columns, np.zeros(classes), curves)

    terms = reference.column_log_densities(values[..., None], means.T, scales.T, dof)
    tolerance = 1e-12 * (1 + abs(terms).max())
    terms = terms[..., 1] - terms[..., 0] if classes == 2 else terms
    assert_allclose(
        on_any_threads(lambda: scorer.scores(table)), terms.sum(axis=1), atol=30 * tolerance
    )
    assert_allclose(scorer.explain(table).contributions, terms, atol=tolerance)
    last = scorer.native.score(table, "proba")[-1]
    assert_array_equal(scorer.native.score_one(values[-1].tolist(), "proba"), last)


@given(st.integers(1, 6), dofs, randoms)
def test_the_reference_matches_scipy(size, dof, random):
    mean, (cov,) = random.standard_normal(size), some_covariances(random, 1, size)
    X = random.standard_normal((5, size))
    peer = (
        stats.multivariate_normal(mean, cov)
        if dof == math.inf
        else stats.multivariate_t(mean, cov, dof)
    )
    assert_allclose(reference.log_density(X, mean, cov, dof), peer.logpdf(X), rtol=1e-8)
    by_column = stats.t(dof, mean, np.sqrt(np.diag(cov))).logpdf(X)
    assert_allclose(reference.column_log_densities(X, mean, np.diag(cov), dof), by_column)
