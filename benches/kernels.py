"""The kernels that no other suite sets beside NumPy."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.testing import assert_array_equal
from scipy.special import softmax

import bayesift as bs
from bayesift import _core, reference
from bayesift._columns._layout import bins_up_to
from bayesift._columns._table import borrow_table
from bayesift._scoring._scorer import Scorer
from bayesift._scoring._terms import Lookup
from benches.data import ROWS, categorical_classes, gaussian_classes, public_network, tables_of
from benches.harness import Comparison, Rival


def comparisons() -> Iterator[Comparison]:
    yield from _categories()
    yield from _numbers()
    alarm = public_network("alarm")
    yield _sampling(alarm)
    yield from _missing_cells(alarm)
    yield from _gaussian_network()
    yield _hybrid_network()


def _categories() -> Iterator[Comparison]:
    columns = np.ascontiguousarray(categorical_classes()[0][:, :8].T)
    table = borrow_table(columns.T)[1]

    def same_values(ours: Any, theirs: list[tuple[np.ndarray, np.ndarray]]) -> None:
        for values, codes, (names, places) in zip(*ours, theirs, strict=True):
            assert_array_equal(np.array(values)[codes], names[places])

    yield Comparison(
        "Finding categories, 1M x 8",
        lambda: _core.find_categories(table, [100] * len(columns), None),
        reference=Rival(
            "NumPy",
            lambda: list(map(reference.find_categories, columns)),
            lambda ours, theirs: assert_array_equal(np.sort(ours), theirs),
        ),
        data=columns,
    )
    yield Comparison(
        "Factorising, 1M x 8",
        lambda: _core.factorize(table),
        reference=Rival(
            "NumPy", lambda: [np.unique(x, return_inverse=True) for x in columns], same_values
        ),
        data=columns,
    )


def _numbers() -> Iterator[Comparison]:
    X, y = gaussian_classes(columns=12)
    table, edges = borrow_table(X)[1], np.linspace(-2, 2, 9)
    pairs, encoders = [[at, at + 1] for at in range(11)], [_core.Encoder.bins(edges)] * 12
    labels = y.astype(np.uint32), 2, None

    def count_pairs() -> list[np.ndarray]:
        states = reference.bin_states(X.T, edges)
        return [reference.count_jointly(states[pair], y, (12, 12, 2)).ravel() for pair in pairs]

    yield Comparison(
        "Counting 11 pairs of binned columns, 1M rows",
        lambda: [counts.ravel() for counts in _core.count_jointly(table, encoders, pairs, labels)],
        reference=Rival("NumPy", count_pairs),
        data=X,
    )
    terms = np.random.default_rng(0).standard_normal((12, encoders[0].states, 1))
    lookups = {at: Lookup(bins_up_to(edges), one) for at, one in enumerate(terms)}
    scorer = Scorer(borrow_table(X)[0], 2, np.zeros(1), lookups).native
    words = _core.Conditions(
        [([f"{at} {state}" for state in range(terms.shape[1])], None) for at in range(12)]
    )

    def strongest() -> np.ndarray:
        states = reference.bin_states(X, edges)
        return reference.strongest_terms(terms[np.arange(12), states, 0], states, 3)

    def same_features(ours: Any, theirs: np.ndarray) -> None:
        features = pl.DataFrame(ours[2]).select(pl.all().str.extract(r"^(\d+)").cast(int))
        assert_array_equal(features, theirs[..., 0])

    yield Comparison(
        "Scores, counts and three reasons, 1M x 12",
        lambda: scorer.screen(table, None, words, 3),
        reference=Rival("NumPy, the reasons alone", strongest, same_features),
        data=X,
    )


def _sampling(net: bs.BayesianNetwork) -> Comparison:
    native, tables = net._graph.native, tables_of(net)
    return Comparison(
        "Sampling 1M rows of alarm",
        lambda: native.sample(ROWS, 0, ([], [], []), np.inf)[0],
        reference=Rival("NumPy", lambda: reference.sample_states(tables, native.order(), ROWS, 0)),
    )


def _missing_cells(net: bs.BayesianNetwork, rows: int = 20_000) -> Iterator[Comparison]:
    native, tables = net._graph.native, tables_of(net)
    filled = native.sample(rows, 0, ([], [], []), np.inf)[0]
    is_missing = np.random.default_rng(0).random(filled.shape) < 0.2
    codes = np.where(is_missing, -1, filled.astype(np.intp))
    evidence = rows, list(enumerate(codes.astype(np.uint16)))

    # `reference.expect` enumerates row by row, which would flatter the kernel.
    def expect_by_elimination() -> np.ndarray:
        joints = (reference.eliminate(tables, x.scope, dict(enumerate(codes))) for x in tables)
        by_row = (joint.reshape(rows, -1) for joint in joints)
        return np.concatenate([1 / joint.sum(axis=1) @ joint for joint in by_row])

    yield Comparison(
        "E step, 20,000 rows of alarm, a fifth blank",
        lambda: np.concatenate(_core.expect(native, evidence, None, 1e9)[1]),
        reference=Rival("NumPy", expect_by_elimination),
    )

    def sweep() -> np.ndarray:
        _core.redraw(native, evidence, list(redrawn := filled.copy()), 0)
        return redrawn

    start = filled.astype(np.intp), np.empty((0, rows))
    yield Comparison(
        "Gibbs sweep of the same",
        sweep,
        reference=Rival("NumPy", lambda: reference.redraw(tables, [], start, is_missing, 0)[0]),
    )


def _gaussian_network(nodes: int = 40) -> Iterator[Comparison]:
    """A chain whose every other node is observed."""
    first = bs.GaussianNode("0", variance=1)
    links = (
        bs.GaussianNode(str(at), [str(at - 1)], coefficients=[0.8], variance=1)
        for at in range(1, nodes)
    )
    net = bs.BayesianNetwork([first, *links])
    frame: pl.DataFrame = net.sample(ROWS, seed=0)[:, 1::2]
    seen, target = frame.to_numpy(), nodes // 2

    cov = reference.joint_gaussian(np.zeros(nodes), 0.8 * np.eye(nodes, k=-1), np.ones(nodes))[1]
    yield Comparison(
        "A continuous node's mean given 20 others, 1M rows",
        lambda: net.predict_proba(frame, str(target)).mean,
        reference=Rival(
            "NumPy", lambda: seen @ np.linalg.solve(cov[1::2, 1::2], cov[1::2, target])
        ),
        data=seen,
    )
    signs = (
        bs.GaussianNode(name, ["cause"], coefficients=[0.8], variance=1) for name in frame.columns
    )
    star = bs.BayesianNetwork([bs.GaussianNode("cause", variance=1), *signs])
    yield Comparison(
        "The same where all 20 bear on it",
        lambda: star.predict_proba(frame, "cause").mean,
        reference=Rival("NumPy", lambda: seen @ np.full(target, 0.8 / (1 + target * 0.8**2))),
        data=seen,
    )
    yield Comparison(
        "The log density of those 20",
        lambda: net.log_probability(frame),
        reference=Rival(
            "NumPy", lambda: reference.log_density(seen, np.zeros(target), cov[1::2, 1::2])
        ),
        data=seen,
    )


def _hybrid_network(signs: int = 20) -> Comparison:
    """A cause that sets the intercept and variance of every link of a chain."""
    intercepts, variances = np.array([0, 0.3]), np.array([1, 1.2])
    nodes: list[Any] = [bs.DiscreteNode("cause", [0, 1], table=[0.5, 0.5])]
    for at in range(signs):
        link = {"parents": ["cause", str(at - 1)], "coefficients": [0.8]} if at else {}
        settings = {"parents": ["cause"], "intercept": intercepts, "variance": variances} | link
        nodes.append(bs.GaussianNode(str(at), **settings))
    net = bs.BayesianNetwork(nodes)
    frame = net.sample(ROWS, seed=0).drop("cause")
    seen, slopes = frame.to_numpy(), 0.8 * np.eye(signs, k=-1)

    def posterior() -> np.ndarray:
        joints = (
            reference.joint_gaussian(np.full(signs, intercept), slopes, np.full(signs, variance))
            for intercept, variance in zip(intercepts, variances, strict=True)
        )
        return softmax(np.transpose([reference.log_density(seen, *one) for one in joints]), axis=1)

    return Comparison(
        "A discrete cause of 20 continuous nodes, 1M rows",
        lambda: net.predict_proba(frame, "cause"),
        reference=Rival("NumPy", posterior),
        data=seen,
    )
