"""Large networks and extreme evidence: an answer in proportion, or a refusal with the size."""

import re

import numpy as np
import polars as pl
import pytest

import bayesift as bs
from tests.capped import outcomes
from tests.networks import binary

SETUP = """
import gzip, os, polars as pl
os.chdir({folder!r})
def read(name, text):
    with open(name, "w") as file:
        file.write(text)
    bs.BayesianNetwork.read(name)
with open("bomb.bif.gz", "wb") as file:
    file.write(gzip.compress(b" " * 2**20) * 4000)
names = [f"N{{at}}" for at in range(100_001)]
coins = [bs.DiscreteNode(name, ["n", "y"], table=[0.5, 0.5]) for name in names]
net = bs.BayesianNetwork(coins[:40])
chain = bs.DynamicNetwork(
    [bs.DiscreteNode("W", range(100), table=[0.01] * 100)],
    [bs.DiscreteNode("W", range(100), ["W[t-1]"], table=np.eye(100))],
)
variables = "".join("variable " + n + " {{ type discrete [2] {{ n, y }}; }}" for n in names[:40])
default = variables + "probability (N0 | " + ", ".join(names[1:40]) + ") {{ default 1, 0; }}"
states = "".join(f'<state id="{{name}}"/>' for name in names[:60_000])
results = "<resultingstates>" + "N0 " * 60_000 + "</resultingstates>"
deterministic = f'<smile><nodes><deterministic id="A">{{states}}{{results}}</deterministic>'
"""
REFUSALS = {
    "bs.BayesianNetwork(coins)": "100,001 nodes",
    "bs.BayesianNetwork.fit(np.zeros((2, 100_001)), [])": "100,001 nodes",
    "bs.BayesianNetwork(coins[:301]).plot()": "300 nodes, not 301",
    "net.query(names[:40])": "joint posterior of 40 nodes.* GiB",
    "net.sample(10**9)": "1,000,000,000 rows of 40 nodes.* GiB",
    "net.sample(10**8, max_memory=1e15)": "out of memory",
    "chain.sample(3 * 10**7)": "30,000,000 steps.* MiB",
    "chain.forecast(pl.DataFrame({'W': [0]}), 'W', 10**6)": "1,000,000 further steps.* MiB",
    "chain.unroll(50_000)": "tables of 50,000 steps.* MiB",
    "bs.BayesianNetwork.read('bomb.bif.gz')": "256 MiB",
    "read('a.bif', default)": "67108864 cells",
    "read('a.xdsl', deterministic + '</nodes></smile>')": "67,108,864 cells",
    "read('a.xml', '<BIF>' + '<a/>' * 2_000_000)": "1,000,000 elements",
    "read('a.net', 'node A { states = (' + 'a ' * 10**6)": "100000 names",
    "read('a.net', ('node A { states = (' + 'a ' * 999 + '); }') * 2999)": "2000000 nodes",
}


def test_work_past_a_limit_is_refused_under_a_memory_cap(tmp_path):
    found = outcomes(SETUP.format(folder=str(tmp_path)), *REFUSALS, megabytes=600)
    for (statement, size), outcome in zip(REFUSALS.items(), found, strict=True):
        assert re.match(f"TooLarge: .*{size}", outcome), (statement, outcome)


def test_a_long_gaussian_chain_takes_memory_in_proportion():
    setup = """
    nodes = [bs.GaussianNode(0, variance=1)]
    nodes += [bs.GaussianNode(at + 1, [at], coefficients=[1], variance=1) for at in range(30_000)]
    """
    # A random walk, given its end, is expected to be half way there at half time.
    query = "bs.BayesianNetwork(nodes).query(15_000, {0: 0, 30_000: 8}, max_memory=1e10)"
    assert outcomes(setup, f"assert abs({query}.mean - 4) < 1e-6") == ["accepted"]


@pytest.mark.parametrize("shape", [(1,) * 61, (2,) * 26])
def test_a_stated_table_past_the_limits_is_refused(shape):
    with pytest.raises(bs.TooLarge, match="over the limit of 60 parents or 67,108,864 cells"):
        bs.DiscreteNode("A", [0, 1], range(len(shape)), table=np.broadcast_to(0.5, (*shape, 2)))


def test_a_long_cycle_is_named_by_its_ends():
    ring = [binary(at, [(at + 1) % 1000], [0.5, 0.5]) for at in range(1000)]
    with pytest.raises(bs.InputError, match=r"^.{,200} -> \.\.\. -> .{,200}$"):
        bs.BayesianNetwork(ring)


@pytest.mark.parametrize("far", [1e4, 1e9, 1e20, 1e100])
def test_evidence_far_in_a_tail_favours_the_nearer_mean(far):
    x = bs.GaussianNode("X", ["F"], intercept=[0, 1 / far], variance=1)
    net = bs.BayesianNetwork([binary("F", [], 0.1), x])
    # The log ratio of the densities is x / far - 1 / (2 far^2).
    odds = np.exp(np.array([1, -1]) - 0.5 / far**2) / 9
    found = net.predict_proba(pl.DataFrame({"X": [far, -far]}), "F")
    np.testing.assert_allclose(found[:, 1], odds / (1 + odds))
    assert [*net.query("F", {"X": far}).values()] == found[0].tolist()


@pytest.mark.parametrize("huge", [1e151, -np.inf])
def test_a_number_whose_square_could_overflow_is_refused_with_its_row(huge):
    x = bs.GaussianNode("X", ["F"], intercept=[0, 1], variance=1)
    net = bs.BayesianNetwork([binary("F", [], 0.1), x])
    with pytest.raises(bs.InputError, match=r"^row 70: node 'X' is continuous, so it takes a"):
        net.predict_proba(pl.DataFrame({"X": [np.nan] * 70 + [huge, huge]}), "F")
    with pytest.raises(bs.InputError, match=r"^node 'X' is continuous, so it takes a"):
        net.query("F", {"X": huge})


@pytest.mark.parametrize("parts", [{"coefficients": [1e200]}, {"coefficients": [1e308]}])
def test_a_posterior_that_overflows_is_refused(parts):
    first = bs.GaussianNode("X", intercept=3, variance=1)
    net = bs.BayesianNetwork([first, bs.GaussianNode("Y", ["X"], variance=1, **parts)])
    for ask in (net.marginals, lambda: net.predict_proba(pl.DataFrame({"X": [2.0] * 9}), "Y")):
        with pytest.raises(bs.InputError, match="node 'Y' is too large to work with"):
            ask()


def test_evidence_whose_answer_rounding_hides_is_refused():
    nodes = [binary("F", [], 0.1)]
    nodes += [bs.GaussianNode(name, ["F"], intercept=[0, 1], variance=1) for name in "XY"]
    with pytest.raises(bs.InputError, match="rounding hides the answer"):
        bs.BayesianNetwork(nodes).query("F", {"X": 1e20, "Y": -1e20})


def test_ctrl_c_stops_a_query_of_many_gaussian_combinations(press_ctrl_c):
    # Each of 2^22 combinations conditions a chain of 5,000 nodes, which would take hours.
    nodes = [binary(f"S{at}", [], 0.5) for at in range(22)] + [bs.GaussianNode(0, variance=1)]
    for at in range(5000):
        parents = [at, f"S{at % 22}"]
        nodes.append(bs.GaussianNode(at + 1, parents, coefficients=[1], variance=[1, 2]))
    net = bs.BayesianNetwork(nodes)
    press_ctrl_c(0.5)
    with pytest.raises(KeyboardInterrupt):
        net.query("S0", {5000: 1.0})
