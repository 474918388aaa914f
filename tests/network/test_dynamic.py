"""Networks over time, as users meet them."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal

import bayesift as bs
from benches.data import hidden_markov, wear

SEEN = pl.DataFrame({"O": [0, 1, None, 1]})


def hidden(frame, name, states):
    return frame.with_columns(pl.lit(None, pl.Enum([f"s{n}" for n in range(states)])).alias(name))


def drifting(parents=("X[t-1]",)):
    later = bs.GaussianNode("X", parents, intercept=1, coefficients={"X[t-1]": 0.5}, variance=2)
    reading = bs.GaussianNode("Y", ["X"], coefficients=[1], variance=1)
    return bs.DynamicNetwork([bs.GaussianNode("X", variance=1), reading], [later])


@pytest.mark.parametrize("frame", [SEEN, SEEN.to_pandas(), SEEN.to_arrow()])
def test_known_answers(frame):
    chain = wear()
    filtered = [0.0526315789, 0.2275082259, 0.3920326201, 0.6586244357]
    smoothed = [0.1553975419, 0.3307129717, 0.5771288122, 0.6586244357]
    assert_allclose(chain.filter(frame, "W")[:, 1], filtered, atol=1e-10)
    assert_allclose(chain.smooth(frame, "W")[:, 1], smoothed, atol=1e-10)
    assert_allclose(chain.forecast(frame, "W", 1)[:, 1], [0.7180254533], atol=1e-10)
    assert chain.log_probability(frame) == pytest.approx(-2.4619814327, abs=1e-10)


@pytest.mark.parametrize("ids", [["b", "a"], [2**62 + 1, 2**62], [True, False], [0.5, 0.25]])
@pytest.mark.parametrize("kind", [pl.DataFrame, pd.DataFrame])
def test_sequences_are_told_apart_by_any_id(ids, kind):
    chain, frame = wear(), kind({"O": [0, 1, 1, 0, 1], "id": [*ids, *ids, ids[0]]})
    apart = [pl.DataFrame({"O": one}) for one in ([0, 1, 1], [1, 0])]
    found = chain.smooth(frame, "W", "id")
    for start, own in enumerate(apart):
        assert_array_equal(found[start::2], chain.smooth(own, "W"))
    assert_allclose(chain.log_probability(frame, "id"), list(map(chain.log_probability, apart)))


@pytest.mark.parametrize("name", ["^a.*$", "*"])
def test_the_name_of_a_sequence_is_no_pattern(name):
    frame = pl.DataFrame({"O": [0, 1, 1], name: [0.5, 2, 0.5]})
    expected = [wear().log_probability(pl.DataFrame({"O": one})) for one in ([0, 1], [1])]
    assert_allclose(wear().log_probability(frame, name), expected)


def test_more_sequences_than_a_node_has_states():
    frame = wear().sample(2, 0, sequences=70_000).select(pl.col("sequence").cast(str), "O")
    assert len(np.unique(wear().log_probability(frame, "sequence").round(9))) == 4


def test_no_steps():
    chain, nothing = wear(), SEEN.with_columns(id=1).clear()
    for sequence in (None, "id"):
        assert chain.smooth(nothing, "W", sequence).shape == (0, 2)
        assert chain.most_probable(nothing, sequence).shape == (0, 3)
        assert np.sum(chain.log_probability(nothing, sequence)) == 0
    assert_allclose(chain.forecast(nothing, "W", 2)[0], [0.9, 0.1])
    assert chain.forecast(nothing, "W", 2, "id").shape == (0, 2, 2)


def test_impossible_evidence_is_placed_in_the_frame():
    stuck = bs.DiscreteNode("W", [0, 1], ["W[t-1]"], table=np.eye(2))
    chain = bs.DynamicNetwork([bs.DiscreteNode("W", [0, 1], table=[0.5, 0.5])], [stuck])
    frame = pl.DataFrame({"W": [0, 1, None, 1, 1, 0], "id": [*"ababab"]})[:5]
    assert_allclose(chain.log_probability(frame, "id"), [-np.inf, np.log(0.5)])
    for ask in (chain.filter, chain.smooth, lambda x, _, own: chain.most_probable(x, own)):
        with pytest.raises(bs.ImpossibleEvidence, match="in row 4 has") as caught:
            ask(frame, "W", "id")
        assert caught.value.row == 4


def test_a_continuous_node_cannot_be_hidden_over_time():
    chain = drifting()
    assert_allclose(chain.forecast(pl.DataFrame({"X": [4.0]}), "X", 1).mean, [3])
    for frame, row in [({"Y": [1.0, 2.0]}, 0), ({"X": [1.0, None, 2.0]}, 1)]:
        with pytest.raises(bs.InputError, match=f"row {row}: node 'X' is continuous") as caught:
            chain.log_probability(pl.DataFrame(frame))
        assert (caught.value.column, caught.value.row) == ("X", row)
    with pytest.raises(bs.InputError, match="in the steps to come: node 'X' is continuous"):
        chain.forecast(pl.DataFrame({"X": [4.0]}), "X", 2)


def chains(count):
    first = [bs.DiscreteNode(f"W{n}", [0, 1], table=[0.5, 0.5]) for n in range(count)]
    moves = [[0.9, 0.1], [0.2, 0.8]]
    later = [bs.DiscreteNode(f"W{n}", [0, 1], [f"W{n}[t-1]"], table=moves) for n in range(count)]
    return bs.DynamicNetwork(first, later)


def test_a_large_hidden_state_stays_factored_and_a_huge_one_is_refused():
    frame = pl.DataFrame({"W0": [1, None, None]})
    assert_allclose(chains(18).smooth(frame, "W0")[:, 1], [1, 0.8, 0.66])
    with pytest.raises(bs.TooLarge, match=r"hidden state .*'W0'.* has 1.27e\+30 combinations"):
        chains(100).smooth(frame, "W0")
    assert chains(100).log_probability(chains(100).sample(3, 0)) < 0


def test_a_noisy_node_serves_as_its_table():
    on = bs.NoisyOrNode("O", ["W", "W[t-1]"], [0.5, 0.6], 0.1)
    chain = bs.DynamicNetwork(wear().first_nodes, [wear().later_nodes["W"], on])
    exact = chain.unroll(2).query("W[0]", {"O[0]": 0, "O[1]": 1})
    assert_allclose(chain.smooth(SEEN[:2], "W")[0], list(exact.values()))


def node(name, parents=(), states=2):
    return bs.DiscreteNode(
        name, range(states), parents, table=np.full([2] * len(parents) + [states], 1 / states)
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bs.DynamicNetwork([], [node("W", ["W[t-1]"])]), "which the first step lacks"),
        (lambda: bs.DynamicNetwork([node("W")], [node("W", ["W[t-2]"])]), "to reach further back"),
        (lambda: bs.DynamicNetwork([node("W")], [node("W", ["V[t-1]"])]), "not in the network"),
        (lambda: bs.DynamicNetwork([node("W")], [node("W", states=3)]), "the same states"),
        (lambda: bs.DynamicNetwork([node("W[t-1]")], []), "only a parent may"),
        (lambda: bs.DynamicNetwork([node("W")] * 2, []), "more than one node"),
        (lambda: wear().filter(SEEN, "V"), "no node 'V'"),
        (lambda: wear().filter(SEEN, "W", "id"), "sequence names 'id'"),
        (lambda: wear().filter(SEEN, "W", ["O"]), "sequence names one column"),
        (lambda: wear().filter(SEEN, "W", "O"), "row 2 is blank in 'O'"),
        (lambda: wear().filter(pl.DataFrame({"O": [0, 7]}), "W"), "row 1.* no state 7"),
        (lambda: wear().forecast(SEEN, "W", 0), "steps must be a whole number"),
        (lambda: wear().unroll(1.5), "steps must be a whole number"),
        (lambda: bs.DynamicNetwork.fit(SEEN, [("W", "O")]), "for a hidden node, add a blank"),
        (lambda: bs.DynamicNetwork.fit(SEEN, [("O", "O[t-1]")]), "back in time"),
        (lambda: bs.DynamicNetwork.fit(SEEN, [("O", "O")]), "cycle"),
        (lambda: bs.DynamicNetwork.fit(SEEN, []), "edges is empty"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(bs.InputError, match=message):
        call()


@pytest.mark.parametrize("ask", ["sample", "unroll", "forecast"])
def test_too_many_steps_are_refused(ask):
    with pytest.raises(bs.TooLarge):
        getattr(wear(), ask)(*[SEEN, "W"] * (ask == "forecast"), 10**12)


def test_complete_rows_are_counted_within_their_sequences():
    frame = pl.DataFrame({"id": [*"abababa"], "W": [0, 1, 0, 1, 1, 1, 1], "O": [*"xyxyyxy"]})
    chain = bs.DynamicNetwork.fit(frame, [("W[t-1]", "W"), ("W", "O")], "id", alpha=0)
    assert_allclose(chain.first_nodes["W"].table, [0.5, 0.5])
    assert_allclose(chain.later_nodes["W"].table, [[0.5, 0.5], [0, 1]])
    assert_allclose(chain.later_nodes["O"].table, [[1, 0], [0.2, 0.8]])
    assert chain.first_nodes["O"] == chain.later_nodes["O"]
    assert chain.fit_report.iterations == 0
    assert chain.fit_report.log_likelihood == pytest.approx(
        chain.log_probability(frame, "id").sum()
    )


def test_an_autoregression_is_recovered():
    frame = drifting().sample(200, 0, sequences=100)
    found = bs.DynamicNetwork.fit(frame, drifting().edges, "sequence").later_nodes["X"]
    assert_allclose([found.intercept, *found.coefficients, found.variance], [1, 0.5, 2], atol=0.06)


@pytest.mark.parametrize("seed", range(3))
def test_em_recovers_a_hidden_markov_model(seed):
    true = hidden_markov(3, seed=seed)
    frame = hidden(true.sample(100, seed, sequences=100), "W", 3)
    chain = bs.DynamicNetwork.fit(frame, true.edges, "sequence", seed=seed)
    order, report = np.argsort(chain.later_nodes["O"].intercept), chain.fit_report
    assert_allclose(chain.later_nodes["O"].intercept[order], [0, 3, 6], atol=0.08)
    moves = chain.later_nodes["W"].table[np.ix_(order, order)]
    assert_allclose(moves, true.later_nodes["W"].table, atol=0.03)
    assert report.converged
    assert (np.diff(report.history) > -1e-8).all()
    assert report.log_likelihood == pytest.approx(chain.log_probability(frame, "sequence").sum())


def test_em_recovers_tables_from_blanks():
    frame, random = wear().sample(20_000, 0), np.random.default_rng(0)
    frame = frame.select(pl.when(pl.Series(random.random(20_000) > 0.4)).then(x) for x in frame)
    chain = bs.DynamicNetwork.fit(frame, wear().edges)
    for name, true in wear().later_nodes.items():
        assert_allclose(chain.later_nodes[name].table, true.table, atol=0.04)


def test_it_is_saved_pickled_and_drawn(tmp_path):
    for chain in (drifting(), bs.DynamicNetwork.fit(wear().sample(50, 0), wear().edges)):
        chain.save(tmp_path / "chain.json")
        for copy in (bs.load(tmp_path / "chain.json"), pickle.loads(pickle.dumps(chain))):
            assert (copy, copy.fit_report) == (chain, chain.fit_report)
            assert copy.sample(5, 0).equals(chain.sample(5, 0))
    assert chain != wear()
    assert '"H[0]" -> "W[1]"' in chain.to_dot()
    figure = chain.plot({"O[1]": 1})
    assert {"W[0]", "O[1]", "100.0%"} <= {text.get_text() for text in figure.axes[0].texts}
    pyplot.close(figure)
