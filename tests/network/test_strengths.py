"""Equivalence classes, tiers, and edges' strengths over bootstrap replicates."""

from itertools import combinations, compress, permutations, product

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot

import bayesift as bs
from bayesift.network._cases import Cases
from bayesift.network._evidence import as_table
from bayesift.network.structure._classes import compelled
from bayesift.network.structure._search import GraphSearch
from benches.data import PUBLIC
from tests.networks import binary, blanked, random_network, skeleton, small_networks

CHAIN = bs.BayesianNetwork(
    [binary("a", [], 0.5), binary("b", ["a"], [0.2, 0.8]), binary("c", ["b"], [0.1, 0.7])]
).sample(2000, 0)


def v_structures(edges):
    pairs = ((a, b, c) for (a, c), (b, d) in combinations(edges, 2) if c == d)
    return {(frozenset((a, b)), c) for a, b, c in pairs if {a, b} not in skeleton(edges)}


def equivalents(edges, names):
    graphs = {
        frozenset(tuple(sorted(edge, key=order.index)) for edge in edges)
        for order in permutations(names)
    }
    return [one for one in graphs if v_structures(one) == v_structures(edges)]


@given(small_networks(6))
def test_classes_against_enumeration(drawn):
    net, random = drawn
    graphs, fixed = (
        equivalents(net.edges, net.nodes),
        {x for x in net.edges if random.random() < 0.2},
    )
    assert compelled(net.edges) == frozenset.intersection(*graphs)
    assert compelled(net.edges, fixed.__contains__) == frozenset.intersection(
        *(one for one in graphs if fixed <= one)
    )
    assert bs.compare_structures(graphs[random.integers(len(graphs))], net.edges).distance == 0
    other = random_network(random, len(net.nodes)).edges
    ours, theirs = bs.compare_structures(net.edges, other), bs.compare_structures(other, net.edges)
    assert (ours.distance == 0) == (frozenset(other) in graphs)
    assert (ours.distance, ours.missing, ours.extra) == (
        theirs.distance,
        theirs.extra,
        theirs.missing,
    )

    directed = compelled(net.edges)
    rows = [(*edge, 1.0, 1.0 if edge in directed else 0.5) for edge in net.edges]
    strengths = pl.DataFrame(rows, ["a", "b", "strength", "direction"], orient="row")
    assert frozenset(bs.average_structure(strengths)) in graphs


def test_the_edge_between_two_common_effects_may_point_either_way():
    effects = [(cause, effect) for cause in "cd" for effect in "ab"]
    assert compelled([*effects, ("a", "b")]) == set(effects)
    assert bs.compare_structures([*effects, ("a", "b")], [*effects, ("b", "a")]).distance == 0


def test_every_graph_of_five_nodes_has_the_class_that_enumeration_gives():
    pairs = list(combinations(range(5), 2))
    for chosen in product([False, True], repeat=len(pairs)):
        edges = list(compress(pairs, chosen))
        assert compelled(edges) == frozenset.intersection(*equivalents(edges, range(5))), edges


def test_differences_are_listed():
    found = bs.compare_structures(
        [("a", "c"), ("b", "c"), ("c", "e")], [("a", "c"), ("c", "b"), ("c", "d")]
    )
    assert (found.missing, found.extra) == ([("c", "d")], [("c", "e")])
    assert (found.reversed, found.distance) == ([("a", "c"), ("b", "c")], 4)


@given(small_networks(5, (0, 2), zeros=(0.0,)), st.sampled_from(["bic", "bdeu", "chow-liu"]))
def test_a_replicate_gets_the_graph_of_its_weights(drawn, way):
    net, random = drawn
    frame, count = net.sample(300, random), int(random.choice([3, 19]))
    weights = random.multinomial(300, np.full(300, 1 / 300), count).astype(np.uint32)
    options = ("bic", way) if way == "chow-liu" else (way, "search")
    search = GraphSearch.of(as_table(frame), *options, None, (), (), (), 1.0)
    cases = Cases.of(as_table(frame), None, None)
    found = search.on_replicates(cases, weights, [0] * count)
    for at in (0, count - 1):
        weighted = Cases(cases.states, cases.codes, cases.numbers, weights[at].astype(float))
        ours, alone = (gain(weighted, search, x) for x in (found[at], search.run(weighted, 0)))
        # A replicate of so few discrete columns gets the best graph, which a search may miss.
        is_exact = way != "chow-liu" and not cases.continuous
        assert ours > alone - 1e-6 if is_exact else ours == pytest.approx(alone, abs=1e-6)


def gain(cases, search, edges):
    from bayesift import _core

    names = [*cases.codes, *cases.continuous]
    limits = 0, [[] for _ in names], []
    scores = _core.StructureSearch(
        cases.axes(), cases.numbers, cases.weights, search.criterion, limits, 0
    )
    families = [(at, [names.index(a) for a, b in edges if b == x]) for at, x in enumerate(names)]
    return sum(scores.gains(families))


@pytest.mark.parametrize(
    ("options", "directions"),
    [
        ({}, [0.5, 0.5]),
        ({"method": "chow-liu"}, [0.5, 0.5]),
        ({"weights": np.arange(2000) % 3}, [0.5, 0.5]),
        ({"tiers": [["a"], ["b", "c"]]}, [1, 1]),
        ({"tiers": [["c"], ["b"]]}, [0, 0]),
        ({"required": [("b", "a")]}, [0, 0.5]),
        ({"forbidden": [("b", "a")]}, [1, 1]),
    ],
)
def test_directions_are_those_of_the_class(options, directions):
    found = bs.edge_strengths(CHAIN, 20, **options).filter(pl.col("strength") > 0.5)
    assert found.select("a", "b", "strength").rows() == [("a", "b", 1), ("b", "c", 1)]
    assert found["direction"].to_list() == pytest.approx(directions, abs=0.1)


def test_blanks_and_continuous_columns():
    random = np.random.default_rng(0)
    frame = CHAIN.with_columns(x=(pl.col("c") == "y") + random.normal(size=2000))
    for own in (frame, blanked(frame, random, [0.1])):
        found = bs.edge_strengths(own, 5)
        assert skeleton(bs.average_structure(found)) == skeleton(["ab", "bc", "cx"])
        assert found.filter(a="c", b="x")["direction"].item() == 1


def test_tiers_in_the_search():
    assert bs.learn_structure(CHAIN, tiers=[["c"], ["b"], ["a"]]) == [("b", "a"), ("c", "b")]


@pytest.mark.skipif(not PUBLIC.is_dir(), reason="the public data is absent")
def test_the_cells_of_sachs():
    frame, known = (
        pl.read_csv(PUBLIC / f"networks/sachs/{x}.csv") for x in ("cells", "reference_edges")
    )
    found = bs.edge_strengths(frame)
    edges = bs.average_structure(found, threshold=0.85)
    assert len(edges) <= 18
    assert len(skeleton(edges) & skeleton(known.rows())) >= 14
    bs.set_threads(1)
    turned = bs.edge_strengths(frame.select(reversed(frame.columns)))
    bs.set_threads(None)
    both = found.join(turned, left_on=["a", "b"], right_on=["b", "a"])
    assert len(both) == len(found)
    assert (both["direction"] + both["direction_right"]).to_list() == pytest.approx([1] * len(both))


def cycle(last):
    columns = {
        "a": [*"xyz"],
        "b": [*"yzx"],
        "strength": [1.0, 0.9, 0.5],
        "direction": [1.0, 1.0, last],
    }
    return pl.DataFrame(columns)


def test_the_least_sure_edge_of_a_cycle_gives_way():
    assert bs.average_structure(cycle(0.9)) == [("x", "y"), ("y", "z")]
    assert bs.average_structure(cycle(0.9).to_pandas(), threshold=0.5) == [
        ("x", "y"),
        ("y", "z"),
        ("x", "z"),
    ]
    with pytest.warns(bs.BayesiftWarning, match="would close a cycle"):
        assert len(bs.average_structure(cycle(1.0), threshold=0.5)) == 2


def test_directions_near_a_half_make_no_v_structure():
    columns = {"a": [*"xy"], "b": [*"yz"], "strength": 1.0, "direction": [0.51, 0.45]}
    assert bs.average_structure(pl.DataFrame(columns)) in (
        [("y", "x"), ("z", "y")],
        [("y", "x"), ("y", "z")],
    )


def test_strengths_are_widths():
    figure = bs.plot_strengths(cycle(0.5), threshold=0.5)
    arrows = [one for one in figure.axes[0].patches if hasattr(one, "get_arrowstyle")]
    styles = sorted((one.get_linewidth(), one.get_arrowstyle().arrow) for one in arrows)
    assert styles == [(2, "-"), (3.6, "-|>"), (4, "-|>")]
    pyplot.close(figure)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bs.edge_strengths(CHAIN, 0), "replicates must be a whole number"),
        (lambda: bs.edge_strengths(CHAIN, weights=np.full(2000, 1e9)), "scale them"),
        (lambda: bs.learn_structure(CHAIN, tiers=["a", "b"]), "each of the tiers"),
        (lambda: bs.learn_structure(CHAIN, tiers=[["a"], ["a"]]), "tiers names 'a' twice"),
        (lambda: bs.learn_structure(CHAIN, tiers=[["a"], ["z"]]), "tiers names 'z'"),
        (
            lambda: bs.learn_structure(CHAIN, tiers=[["a"], ["b"]], required=[("b", "a")]),
            "earlier tier",
        ),
        (lambda: bs.average_structure(CHAIN), "what edge_strengths returned"),
        (lambda: bs.average_structure(cycle(1.0), threshold=85), "a share from 0 to 1"),
        (lambda: bs.plot_strengths(cycle(1.0)[1:], threshold=1), "lower the threshold"),
        (lambda: bs.compare_structures([("a", "b"), ("b", "a")], []), "cycle"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(bs.InputError, match=message):
        call()
