from dataclasses import asdict

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import bayesift as bs
from bayesift import reference
from benches.data import tables_of
from tests.networks import (
    blanked,
    enumerated,
    posterior,
    random_evidence,
    random_network,
    small_networks,
    values,
)
from tests.strategies import on_any_threads, randoms


def as_evidence(frame):
    return {int(name): frame[name].fill_null(-1).to_numpy() for name in frame.columns}


@given(small_networks())
def test_every_question_equals_enumeration(drawn):
    net, random = drawn
    evidence = random_evidence(net, random)
    joint = enumerated(net, evidence)[0]
    targets = random.permutation(len(net.nodes))[: random.integers(1, 4)].tolist()
    if joint.sum() == 0:
        assert net.log_probability(evidence) == -np.inf
        for ask in (lambda given: net.query(targets, given), net.marginals, net.most_probable):
            with pytest.raises(bs.ImpossibleEvidence):
                ask(evidence)
        return
    assert_allclose(values(net.query(targets, evidence)), posterior(joint, *targets).ravel(), 1e-11)
    for name, marginal in net.marginals(evidence).items():
        assert_allclose(values(marginal), posterior(joint, name), 1e-11)
    assert net.log_probability(evidence) == pytest.approx(np.log(joint.sum()), abs=1e-11)
    best = net.most_probable(evidence)
    assert best.keys() == net.nodes.keys() - evidence.keys()
    states = tuple({**best, **evidence}[name] for name in net.nodes)
    assert joint[states] == pytest.approx(joint.max(), rel=1e-11)


@given(small_networks())
def test_the_reference_equals_enumeration(drawn):
    net, random = drawn
    evidence = random_evidence(net, random)
    joint = enumerated(net, evidence)[0]
    rows = {name: np.array([state]) for name, state in evidence.items()}
    found = reference.eliminate(tables_of(net), [0], rows)[0]
    assert_allclose(found, joint.reshape(len(joint), -1).sum(axis=1), 1e-11)


@given(small_networks(14), st.sampled_from([1, 7, 8, 9, 127, 129, 300, 8200]), st.integers(1, 3))
def test_a_batch_equals_the_reference(drawn, rows, threads):
    net, random = drawn
    bs.set_threads(threads)
    states = {str(name): random.choice(node.states, rows) for name, node in net.nodes.items()}
    kept = [name for name in states if name == "0" or random.random() < 0.6]
    frame = blanked(pl.DataFrame(states)[kept], random, [0, 0, 0.01, 0.5, 1])
    unlabelled = frame.with_columns(pl.lit(None, pl.Int64).alias("0"))
    joint = reference.eliminate(tables_of(net), [0], as_evidence(unlabelled))
    with np.errstate(all="ignore"):
        expected = joint / joint.sum(axis=1, keepdims=True)
        logs = np.log(reference.eliminate(tables_of(net), [], as_evidence(frame)))
    assert_allclose(net.predict_proba(frame, 0, impossible="nan"), expected, 1e-11)
    assert_allclose(net.log_probability(frame), logs, atol=1e-11)
    if (is_impossible := np.isnan(expected[:, 0])).any():
        with pytest.raises(bs.ImpossibleEvidence, match=f"in row {is_impossible.argmax()} "):
            net.predict_proba(frame, 0)


@pytest.mark.parametrize(("nodes", "most_states"), [(45, 3), (20, 7), (9, 19)])
@pytest.mark.parametrize("seed", range(3))
def test_large_tables_equal_the_reference_on_any_number_of_threads(nodes, most_states, seed):
    random = np.random.default_rng(seed)
    net = random_network(random, nodes, most_states=most_states, density=0.9)
    frame = net.sample(3, seed)[:, 1::5]
    evidence = {int(name): state for name, state in frame.row(0, named=True).items()}
    answers = []
    for threads in (1, 3):
        bs.set_threads(threads)
        answers.append((net.marginals(evidence), net.predict_proba(frame, 0).tolist()))
    assert answers[0] == answers[1]
    for target in (0, nodes - 1):
        joint = reference.eliminate(tables_of(net), [target], as_evidence(frame))
        expected = joint / joint.sum(axis=1, keepdims=True)
        assert_allclose(values(answers[0][0][target]), expected[0], 1e-11)
    expected = reference.eliminate(tables_of(net), [0], as_evidence(frame))
    assert_allclose(answers[0][1], expected / expected.sum(axis=1, keepdims=True), 1e-11)


@given(small_networks(zeros=[0.0]))
def test_logarithms_give_what_plain_probabilities_do(drawn):
    net, random = drawn
    # Evidence that is equally rare in every state of its parent changes only the arithmetic.
    rare = [
        bs.DiscreteNode(f"rare{name}", [0, 1], [name], table=[[1, 1e-250]] * len(node.states))
        for name, node in net.nodes.items()
    ]
    wider = bs.BayesianNetwork([*net.nodes.values(), *rare])
    evidence, more = random_evidence(net, random), {node.name: 1 for node in rare}
    marginals = wider.marginals(evidence | more)
    for name, marginal in net.marginals(evidence).items():
        assert_allclose(values(marginals[name]), values(marginal), 1e-9)
    frame = blanked(net.sample(20, 0), random, [0, 0.5])
    with_rare = frame.with_columns(**{name: pl.Series([1, None] * 10) for name in more})
    assert_allclose(wider.predict_proba(with_rare, 0), net.predict_proba(frame, 0), 1e-9)


@given(small_networks(4, continuous=(1, 5), zeros=[0.0]))
def test_continuous_nodes_equal_dense_conditioning(drawn):
    net, random = drawn
    frame = blanked(net.sample(4, 0), random, [0, 0.5, 1])
    logs = net.log_probability(frame)
    for row, cells in enumerate(frame.iter_rows()):
        evidence = {name: cell for name, cell in enumerate(cells) if cell is not None}
        joint, means, covs = enumerated(net, evidence)
        weights, marginals = joint / joint.sum(), net.marginals(evidence)
        expected = pytest.approx(np.log(joint.sum()), abs=1e-8)
        assert logs[row] == expected
        assert net.log_probability(evidence) == expected
        best = net.most_probable(evidence) | evidence
        assert joint[tuple(map(best.get, range(joint.ndim)))] == pytest.approx(joint.max())
        for name in net.nodes:
            batch = net.predict_proba(frame, name)
            if (place := name - joint.ndim) < 0:
                assert_allclose(values(marginals[name]), posterior(joint, name), atol=1e-9)
                if name not in evidence:
                    assert_allclose(batch[row], posterior(joint, name), atol=1e-9)
                continue
            mean = (weights * means[..., place]).sum()
            variance = (weights * (covs[..., place, place] + (means[..., place] - mean) ** 2)).sum()
            found = marginals[name]
            assert_allclose([found.mean, found.variance], [mean, variance], 1e-8, 1e-9)
            if name not in evidence:
                assert_allclose([batch.mean[row], batch.variance[row]], [mean, variance], 1e-8)
                density = enumerated(net, evidence | {name: mean})[0].sum() / joint.sum()
                assert_allclose([found.pdf(mean), batch.pdf(mean)[row]], density, 1e-8)


@given(small_networks(4, continuous=(1, 5), zeros=[0.0]), st.sampled_from([9, 128, 300]))
def test_rows_conditioned_together_equal_rows_conditioned_alone(drawn, rows):
    net, random = drawn
    target = int(random.integers(len(net.nodes)))
    frame = blanked(net.sample(rows, 0).drop(str(target)), random, [0, 0, 0.1, 1])
    logs, batch = net.log_probability(frame), net.predict_proba(frame, target)
    for row in [*random.integers(rows, size=12).tolist(), rows - 1]:
        evidence = {int(name): cell for name, cell in frame.row(row, named=True).items()}
        assert logs[row] == pytest.approx(net.log_probability(evidence), abs=1e-9)
        if isinstance(alone := net.query(target, evidence), dict):
            assert_allclose(batch[row], values(alone), atol=1e-9)
        else:
            found = [batch.mean[row], batch.variance[row]]
            assert_allclose(found, [alone.mean, alone.variance], 1e-8, 1e-9)


@given(st.integers(1, 14), st.sampled_from([1, 9, 4097, 32_769]), st.floats(0.1, 1), randoms)
def test_complete_gaussian_rows_equal_dense_conditioning(nodes, rows, density, random):
    net = random_network(random, 0, nodes + 1, density=density)
    slopes = np.zeros((nodes + 1, nodes + 1))
    for name, node in net.nodes.items():
        slopes[name, list(node.parents)] = node.coefficients
    intercepts, variances = np.transpose([(x.intercept, x.variance) for x in net.nodes.values()])
    joint = reference.joint_gaussian(intercepts, slopes, variances)
    target, *seen = random.permutation(nodes + 1)[: random.integers(2, nodes + 2)].tolist()
    frame = net.sample(rows, 0).select(map(str, seen))
    found = on_any_threads(lambda: asdict(net.predict_proba(frame, target)))
    for row in [0, rows // 2, rows - 1]:
        cells = np.full(nodes + 1, np.nan)
        cells[seen] = frame.row(row)
        _, means, covs = reference.condition(*joint, cells)
        expected = [[1], [means[target]], [covs[target, target]]]
        assert_allclose([part[row] for part in found.values()], expected, 1e-7, 1e-8)

    with_gaps = net.predict_proba(pl.concat([frame, frame.clear(1)]), target)
    assert_array_equal(with_gaps.means[:-1], found["means"])
    assert_allclose(with_gaps.variance[-1], net.query(target).variance)


def test_a_long_chain_with_more_patterns_of_gaps_than_a_key_can_count():
    links = [bs.GaussianNode(at + 1, [at], coefficients=[0.9], variance=1) for at in range(399)]
    net = bs.BayesianNetwork([bs.GaussianNode(0, variance=1), *links])
    complete = net.sample(100, 0).to_numpy()
    rows = np.where(np.random.default_rng(0).random(complete.shape) < 0.002, np.nan, complete)
    joint = reference.joint_gaussian(np.zeros(400), 0.9 * np.eye(400, k=-1), np.ones(400))
    for given_rows in (rows, complete[:, :-1], np.where(np.arange(400) % 2, complete, np.nan)):
        padded = np.pad(
            given_rows, [(0, 0), (0, 400 - given_rows.shape[1])], constant_values=np.nan
        )
        expected = [reference.condition(*joint, row)[0] for row in padded[::9]]
        assert_allclose(net.log_probability(given_rows)[::9], expected, 1e-9)


@given(
    small_networks(), st.sampled_from([0, 1, 4097]), st.integers(0, 2**64 - 1), st.integers(1, 3)
)
def test_samples_equal_the_reference(drawn, rows, seed, threads):
    net = drawn[0]
    bs.set_threads(threads)
    expected = reference.sample_states(tables_of(net), net._graph.native.order(), rows, seed)
    assert_array_equal(net.sample(rows, seed).to_numpy().T, expected)


def test_samples_have_the_networks_distribution():
    net = random_network(np.random.default_rng(5), 4, 3, zeros=0.3)
    sample = net.sample(200_000, seed=1).to_numpy()
    joint = enumerated(net, {})[0]
    counts = np.histogramdd(sample[:, :4], [np.arange(size + 1) for size in joint.shape])[0]
    assert_allclose(counts / len(sample), joint, atol=0.004)
    assert not counts[joint == 0].any()
    for name in (4, 5, 6):
        exact, column = net.query(name), sample[:, name]
        assert column.mean() == pytest.approx(exact.mean, abs=0.01 * exact.variance**0.5)
        assert column.var() == pytest.approx(exact.variance, rel=0.02)
