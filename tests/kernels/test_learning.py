from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import bayesift as bs
from bayesift import _core, reference
from bayesift._columns._storage import borrow_column
from bayesift._columns._table import borrow_table
from benches.data import tables_of
from tests.networks import random_network
from tests.strategies import matrices, on_any_threads, randoms, row_counts, weightings

# A share of the profile's examples, since the twins enumerate.
fewer = settings(max_examples=settings().max_examples // 3)


def assert_factorized(table, columns):
    values, codes = _core.factorize(table)
    for found, found_codes, column in zip(values, codes, columns, strict=True):
        expected, expected_codes = reference.factorize(column)
        assert found == expected
        assert_array_equal(found_codes, expected_codes.astype(np.uint16))


@fewer
@given(matrices(rows=st.sampled_from([1, 7, 255, 256, 257, 5000])))
def test_numbers_are_factorized_as_by_the_reference(drawn):
    values, stored = drawn
    assert_factorized(borrow_table(stored)[1], values.T.tolist())


@fewer
@given(randoms, st.sampled_from([1, 7, 256, 257, 3000]), st.sampled_from([1, 3, 300]))
def test_names_are_factorized_as_by_the_reference(random, rows, count):
    names = [f"é{at}" for at in random.permutation(count)]
    cells = random.choice(np.array([*names, None]), rows).tolist()
    series = pl.Series(cells, dtype=pl.String)
    for column in (
        series,
        series.cast(pl.Enum(names)),
        pl.concat([series[:5], series[5:]], rechunk=False).cast(pl.Categorical),
        pd.Series(pd.Categorical(cells, names)),
        np.array(cells, dtype=object),
    ):
        assert_factorized(borrow_column(column, "x"), [cells])


def test_factorize_refuses_more_values_than_a_node_can_have():
    assert len(_core.factorize(borrow_column(np.arange(65_535), "id"))[0][0]) == 65_535
    with pytest.raises(bs.InputError, match="column 'id' has more than 65535 values"):
        _core.factorize(borrow_column(np.arange(65_536), "id"))


def axes_of(codes, states):
    return list(zip(codes.astype(np.uint16), states, strict=True))


@given(st.data(), randoms, row_counts, st.sampled_from([0, -1]))
def test_counts_equal_the_reference(data, random, rows, lowest):
    states, weights = random.choice([1, 2, 3, 20], 5), data.draw(weightings(rows))
    codes = random.integers(lowest, states[:, None], (5, rows))
    tables = [random.permutation(5)[:size].tolist() for size in range(5)]
    axes = axes_of(codes, states)
    found = on_any_threads(lambda: _core.count_tables(rows, axes, tables, weights))
    for counts, table in zip(found, tables, strict=True):
        expected = reference.count_table(codes[table], states[table], weights)
        assert_allclose(counts, expected.ravel(), 1e-12)


@given(st.data(), randoms, row_counts, st.sampled_from([3, 70]))
def test_encoded_families_count_as_coded_ones_do(data, random, rows, states):
    """Column 3 is in no family, 4 is only alone, and 0 is both alone and with others."""
    codes, weights = random.integers(states, size=(6, rows)), data.draw(weightings(rows))
    families = [[4], [2, 0], [0], [1, 1], [0, 1], [4]]
    table = _core.Table(rows, list("abcde"), list(codes[:5].astype(float)))
    encoders = [_core.Encoder.codes(states, False)] * 5
    labels = (codes[5] % 2).astype(np.uint32), 2, weights
    found = on_any_threads(lambda: _core.count_jointly(table, encoders, families, labels))
    for counts, family in zip(found, families, strict=True):
        axes = np.vstack([codes[family] + _core.FIRST_VALUE, labels[0]])
        assert_allclose(counts, reference.count_table(axes, counts.shape, weights), 1e-12)


class Sample:
    """Rows of a random network, in the forms that the kernels and their twins take."""

    def __init__(self, random, discrete, continuous, rows, **options):
        self.net = random_network(random, discrete, continuous, **options)
        nodes = list(self.net.nodes.values())
        cells = self.net.sample(rows, seed=random).to_numpy().T
        self.codes, self.numbers = cells[:discrete].astype(int), cells[discrete:].astype(float)
        self.states = [len(node.states) for node in nodes[:discrete]]
        self.twin = tables_of(self.net), [regression_of(x, discrete) for x in nodes[discrete:]]

    def blank(self, random, shares):
        rows, first = self.codes.shape[1], len(self.codes)
        share = random.choice(shares, (len(self.net.nodes), 1))
        is_missing = random.random((len(share), rows)) < share
        self.codes[is_missing[:first]], self.numbers[is_missing[first:]] = -1, np.nan
        return is_missing

    def columns(self):
        return [*self.codes.astype(np.uint16, order="C"), *self.numbers.copy(order="C")]

    def expect(self, weights):
        evidence = self.codes.shape[1], list(enumerate(self.columns()))
        return _core.expect(self.net._graph.native, evidence, weights, 1e9)

    def search(self, weights, criterion, limits=None):
        nodes, rows = len(self.net.nodes), self.codes.shape[1]
        table = _core.Table(rows, ["x"] * len(self.numbers), list(self.numbers))
        limits = limits or (nodes, [[]] * nodes, [])
        axes = axes_of(self.codes, self.states)
        return _core.StructureSearch(axes, table, weights, criterion, limits, 0)

    def gain(self, child, parents, weights=None, bdeu=None):
        if child < len(self.states) <= max(parents, default=0):
            return -np.inf
        alone, together = (
            reference.family_score(self.codes, self.states, self.numbers, family, weights, bdeu)
            for family in ([child], [*parents, child])
        )
        return together - alone


def regression_of(node, first):
    table = np.concatenate(
        [node.intercept[..., None], node.coefficients, node.variance[..., None]], axis=-1
    )
    switches = tuple(parent for parent in node.parents if parent < first)
    inputs = tuple(parent - first for parent in node.parents if parent >= first)
    return reference.Regression(switches, inputs, table)


def raw_sums(flat, width):
    """From the weight, means and centred scatter."""
    rows = flat.reshape(-1, 1 + width + width**2)
    vectors = np.column_stack([np.ones(len(rows)), rows[:, 1 : 1 + width]])
    scatter = np.pad(rows[:, 1 + width :].reshape(-1, width, width), [(0, 0), (1, 0), (1, 0)])
    return rows[:, :1, None] * vectors[:, :, None] * vectors[:, None, :] + scatter


def assert_expectation(sample, found, weights):
    log, expected = reference.expect(*sample.twin, sample.codes, sample.numbers, weights)
    assert found[0] == pytest.approx(log, rel=1e-9, abs=1e-9)
    for node, (flat, sums) in enumerate(zip(found[1], expected, strict=True)):
        ours = flat if node < len(sample.states) else raw_sums(flat, sums.shape[-1] - 1)
        assert_allclose(ours.ravel(), sums.ravel(), 1e-7, 1e-8 * weights.sum())


@fewer
@given(st.data(), randoms, st.integers(1, 4), st.integers(0, 3), st.sampled_from([1, 7, 9, 40]))
def test_the_e_step_equals_enumeration(data, random, discrete, continuous, rows):
    zeros, weights = random.choice([0, 0.3]), data.draw(weightings(rows))
    sample = Sample(random, discrete, continuous, rows, zeros=zeros, most_states=3)
    sample.blank(random, [0, 0.1, 0.5, 1])
    assert_expectation(
        sample, sample.expect(weights), np.ones(rows) if weights is None else weights
    )


@pytest.mark.parametrize("continuous", [0, 3])
def test_the_e_step_merges_its_jobs_on_any_threads(continuous):
    random = np.random.default_rng(continuous)
    few = Sample(random, 4, continuous, 30)
    few.blank(random, [0, 0.3])
    picks, many = random.integers(30, size=20_000), object.__new__(Sample)
    vars(many).update(vars(few), codes=few.codes[:, picks], numbers=few.numbers[:, picks])
    assert_expectation(few, on_any_threads(lambda: many.expect(None)), 1.0 * np.bincount(picks))


def test_the_e_step_survives_rows_too_improbable_for_plain_numbers():
    cause = bs.DiscreteNode("cause", [0, 1], table=[0.5, 0.5])
    table = [[1e-5, 1 - 1e-5], [1e-5 * 3 ** (1 / 80), 1 - 1e-5 * 3 ** (1 / 80)]]
    net = bs.BayesianNetwork(
        [cause, *(bs.DiscreteNode(x, [0, 1], ["cause"], table=table) for x in range(80))]
    )
    signs = [(node, np.zeros(1, np.uint16)) for node in range(1, 81)]
    log, statistics = _core.expect(net._graph.native, (1, signs), None, 1e9)
    assert log == pytest.approx(80 * np.log(1e-5) + np.log(2))
    assert_allclose(statistics[0], [0.25, 0.75])
    assert_allclose(statistics[1], [0.25, 0, 0.75, 0])


@fewer
@given(randoms, st.integers(1, 4), st.integers(0, 3), st.sampled_from([1, 20, 4100]))
def test_a_gibbs_sweep_equals_the_reference(random, discrete, continuous, rows):
    sample = Sample(random, discrete, continuous, rows)
    start, filled = sample.columns(), (sample.codes.copy(), sample.numbers.copy())
    is_missing = sample.blank(random, [0, min(0.7, 10 / rows)])
    evidence = rows, list(enumerate(sample.columns()))

    def sweep():
        columns = [column.copy() for column in start]
        _core.redraw(sample.net._graph.native, evidence, columns, 5)
        return columns

    expected = reference.redraw(*sample.twin, filled, is_missing, 5)
    assert_allclose(on_any_threads(sweep), np.vstack(expected), 1e-7, 1e-9)


@fewer
@given(st.data(), randoms, st.sampled_from([9, 33, 700, 5000]), st.sampled_from([None, 0.1, 10]))
def test_family_scores_equal_the_reference(data, random, rows, bdeu):
    sample, weights = Sample(random, 5, 3, rows, most_states=6), data.draw(weightings(rows))
    # Heavy weights on a few rows would let them fit exactly, where only rounding is left.
    # Eighths add up exactly, so both sides agree on whether a weight exceeds a whole number.
    weights = None if weights is None else np.where(np.arange(rows) < 3, 1, weights / 8)
    families = []
    for child in range(8):
        others = random.permutation([x for x in range(5 if child < 5 else 8) if x != child])
        families += [(child, others[:count].tolist()) for count in (1, 2, 4)]
    criterion = ("bic", 1) if bdeu is None else ("bdeu", bdeu)
    found = on_any_threads(lambda: sample.search(weights, criterion).gains(families))
    assert_allclose(found, [sample.gain(*one, weights, bdeu) for one in families], 1e-5, 1e-7)


def random_limits(random, sample, most_parents):
    """Required edges are true ones, so that they form no cycle."""
    nodes = sample.net.nodes.values()
    required = [[*node.parents[: random.random() < 0.2]] for node in nodes]
    pairs = [pair for pair in permutations(range(len(nodes)), 2) if random.random() < 0.15]
    return most_parents, required, [pair for pair in pairs if pair[0] not in required[pair[1]]]


def is_within(limits, child, parents):
    most, required, forbidden = limits
    is_banned = any((parent, child) in forbidden for parent in parents)
    return len(parents) <= most and set(required[child]) <= set(parents) and not is_banned


@fewer
@given(randoms, st.integers(1, 4), st.integers(0, 2), st.sampled_from([None, 1]), st.integers(1, 4))
def test_the_search_finds_the_best_small_graph(random, discrete, continuous, bdeu, most_parents):
    sample = Sample(random, discrete, continuous, 400, density=0.6)
    limits = random_limits(random, sample, most_parents)

    def search():
        running = sample.search(None, ("bic", 1) if bdeu is None else ("bdeu", bdeu), limits)
        while running.advance():
            pass
        return running.best()

    def score(child, parents):
        is_allowed = is_within(limits, child, parents)
        return sample.gain(child, parents, None, bdeu) if is_allowed else -np.inf

    gain, graph = on_any_threads(search)
    assert gain == pytest.approx(sum(map(score, range(len(graph)), graph)), abs=1e-3)
    assert gain == pytest.approx(reference.best_score(len(graph), score), abs=1e-3)


def test_the_reference_search_finds_the_best_small_graph():
    sample = Sample(np.random.default_rng(1), 6, 0, 2000)
    graph = reference.search_orders(6, sample.gain)
    assert sum(map(sample.gain, range(6), graph)) == pytest.approx(
        reference.best_score(6, sample.gain)
    )


@given(randoms, st.integers(1, 3), st.integers(0, 2))
def test_the_tree_is_the_heaviest(random, discrete, continuous):
    sample, nodes = Sample(random, discrete, continuous, 200), discrete + continuous
    limits = random_limits(random, sample, 1)
    search, weights = (
        sample.search(None, ("likelihood", 1), limits),
        np.full((nodes, nodes), -np.inf),
    )
    for child, parent in permutations(range(nodes), 2):
        if is_within(limits, child, [parent]) and not child < discrete <= parent:
            weights[child, parent] = search.gains([(child, [parent])])[0]
    found = [weights[child, parents[0]] for child, parents in enumerate(search.tree()) if parents]
    expected = reference.best_tree_weight(weights, [not parents for parents in limits[1]])
    assert (len(found), sum(found)) == pytest.approx(expected, abs=1e-6)


def test_kernels_refuse_what_does_not_fit():
    sample = Sample(np.random.default_rng(0), 2, 1, 5)
    native, codes = sample.net._graph.native, np.full(5, 9, np.uint16)
    for call in (
        lambda: _core.count_tables(5, [(codes, 9)], [[0]], None),
        lambda: _core.count_tables(6, [(codes, 10)], [[0]], None),
        lambda: _core.count_tables(5, [(codes, 10)], [[1]], None),
        lambda: sample.expect(np.ones(4)),
        lambda: _core.redraw(native, (5, []), [codes, codes.copy(), np.zeros(5)], 0),
        lambda: sample.search(None, ("bic", 1), (2, [[1], [0], []], [])),
        lambda: sample.search(None, ("bic", 1)).gains([(0, [2])]),
        lambda: sample.search(None, ("bic", 1)).gains([(2, [3])]),
    ):
        with pytest.raises(bs.InputError):
            call()
