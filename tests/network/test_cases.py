"""Small networks whose answers are known by hand."""

import math
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx  # noqa: PT013

import bayesift as bs
from tests.networks import NY, binary, random_network

FAB = [
    binary("F", [], 0.1),
    binary("A", ["F"], [0.1, 0.8]),
    binary("B", ["F", "A"], [0.1, 0.5, 0.3, 0.9]),
]
NET = bs.BayesianNetwork(FAB)
ROWS = {"B": ["y", "n", "n", "y"], "A": ["y", "n", "y", None]}
ANSWERS = [8 / 13, 14 / 743, 8 / 53, 13 / 34]


@pytest.mark.parametrize("n", [378, 380, 400, 2000])
def test_much_evidence_does_not_underflow(n):
    signs = [binary(f"E{at}", ["F"], [0.2, 0.1] if at % 2 else [0.1, 0.2]) for at in range(n)]
    net, evidence = bs.BayesianNetwork([FAB[0], *signs]), {node.name: "y" for node in signs}
    assert net.query("F", evidence)["y"] == approx(0.1, abs=1e-9)
    assert net.marginals(evidence)["F"]["y"] == approx(0.1, abs=1e-9)
    assert net.predict_proba(pl.DataFrame([evidence]), "F")[0, 1] == approx(0.1, abs=1e-9)
    assert net.log_probability(evidence) == approx(n / 2 * math.log(0.02), rel=1e-12)
    assert net.most_probable(evidence) == {"F": "n"}


def test_impossible_evidence_is_an_error_even_where_pruning_would_hide_it():
    net = bs.BayesianNetwork([FAB[0], binary("A", ["F"], [0, 0])])
    for ask in (lambda given: net.query("F", given), net.most_probable, net.marginals):
        with pytest.raises(bs.ImpossibleEvidence, match="probability zero"):
            ask({"A": "y"})
    chain = [binary("U", [], 0.5), binary("V", ["U"], [0, 1]), binary("W", ["V"], [0.2, 0.9])]
    net, frame = bs.BayesianNetwork(chain), pd.DataFrame({"U": ["y", "n"], "V": ["y", "y"]})
    with pytest.raises(bs.ImpossibleEvidence):
        net.query("W", {"U": "n", "V": "y"})
    with pytest.raises(bs.ImpossibleEvidence, match="row 1"):
        net.predict_proba(frame, "W")
    assert_allclose(net.predict_proba(frame, "W", impossible="nan"), [[0.1, 0.9], [np.nan] * 2])


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(ROWS, index=[7, 3, 5, 1]),
        pd.DataFrame(ROWS, dtype=object).fillna(""),
        pd.DataFrame(ROWS, dtype=pd.CategoricalDtype(["unused", "y", "n"])),
        pd.DataFrame({**ROWS, "F": "n", "when": pd.Timestamp("2024-01-01")}),
        pl.DataFrame(ROWS),
        pl.DataFrame(ROWS).cast(pl.Categorical),
        pl.concat(pl.DataFrame(ROWS).cast(pl.Enum(["y", "n"])).iter_slices(3), rechunk=False),
        pa.table(ROWS),
    ],
)
def test_rows_keep_their_order_and_may_miss_cells(frame):
    assert_allclose(NET.predict_proba(frame, "F")[:, 1], ANSWERS, 1e-12)


def test_unobserved_children_cost_nothing():
    net = bs.BayesianNetwork([*FAB, *(binary(f"C{at}", ["F"], [0.3, 0.6]) for at in range(30))])
    found = net.predict_proba(pl.DataFrame(ROWS), "F", max_memory=1000)
    assert_allclose(found[:, 1], ANSWERS, 1e-12)
    assert net.query("F", {"A": None, "B": "y"}, max_memory=1000)["y"] == approx(13 / 34)


def test_a_complete_rows_bits_do_not_depend_on_its_batch():
    net = random_network(np.random.default_rng(0), 20)
    frame = net.sample(300, seed=0)[:, 8:]
    gappy = pl.concat([frame, frame.clear(1)])
    assert_array_equal(net.predict_proba(gappy, 0)[5], net.predict_proba(frame[5], 0)[0])


@pytest.mark.parametrize("causes", [[1.0, 2.0], [1.0, 2.0, None]])
def test_a_posteriors_arrays_may_be_changed_in_place(causes):
    x = bs.GaussianNode("X", variance=1)
    net = bs.BayesianNetwork([x, bs.GaussianNode("Y", ["X"], coefficients=[3], variance=4)])
    posterior = net.predict_proba(pl.DataFrame({"X": causes}), "Y")
    copy = pickle.loads(pickle.dumps(posterior))
    posterior.variances[0] *= 2
    posterior.weights[1] /= 2
    assert posterior.variances[:2, 0] == approx([8, 4])
    assert posterior.weights[:2, 0] == approx([1, 0.5])
    assert (copy.mean[:2], copy.variance[:2]) == (approx([3, 6]), approx([4, 4]))


def test_a_joint_query_is_keyed_by_tuples_in_the_order_asked():
    expected = {("n", "n"): 0.81, ("n", "y"): 0.02, ("y", "n"): 0.09, ("y", "y"): 0.08}
    assert NET.query(["A", "F"]) == approx(expected)
    assert NET.query("A", {"A": "y"}) == {"n": 0, "y": 1}


def with_states(states):
    table = [[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]
    return bs.BayesianNetwork(
        [binary("F", [], 0.5), bs.DiscreteNode("K", states, ["F"], table=table)]
    )


@pytest.mark.parametrize(
    ("states", "value"),
    [
        ([1, 2, 3], 1),
        ([1, 2, 3], 1.0),
        ([1, 2, 3], "1"),
        (["1", "2", "3"], 1),
        (["TRUE", "FALSE", "?"], True),
        (["", "b", "c"], ""),
    ],
)
def test_states_are_names_however_a_reader_typed_them(states, value):
    net = with_states(states)
    assert net.query("F", {"K": value})["y"] == approx(1 / 8)
    assert net.predict_proba(pd.DataFrame({"K": [value]}), "F")[0, 1] == approx(1 / 8)


@pytest.mark.parametrize(
    ("states", "value"),
    [
        ([1, 2, 3], 0),
        ([1, 2, 3], -1),
        ([1, 2, 3], 1.5),
        (["true", "false", "?"], 0),
        (["1", "01", "3"], 1),
        (["1", "2", "3"], "01"),
    ],
)
def test_a_value_that_names_no_single_state_lists_them(states, value):
    net, message = with_states(states), f"no state {value!r}.*{states[0]!r}, {states[1]!r}"
    with pytest.raises(bs.InputError, match=message):
        net.query("F", {"K": value})
    with pytest.raises(bs.InputError, match=f"row 1: .*{message}"):
        net.predict_proba(pl.DataFrame({"K": [None, value]}), "F")


def test_a_long_chain():
    links = [binary(f"X{at}", [f"X{at - 1}"], [0.0001, 0.9999]) for at in range(1, 5000)]
    net = pickle.loads(pickle.dumps(bs.BayesianNetwork([*links, binary("X0", [], 0.5)])))
    expected = approx(0.683958116704019, abs=1e-9)
    assert net.query("X0", {"X4999": "y"})["y"] == expected
    assert net.marginals({"X4999": "y"})["X0"]["y"] == expected


def test_a_wide_grid_is_answered_near_the_root_and_refused_far_from_it():
    def node(i, j):
        parents = [f"{a},{b}" for a, b in [(i - 1, j), (i, j - 1)] if min(a, b) >= 0]
        return binary(f"{i},{j}", parents, [0.5, [0.1, 0.9], [0.1, 0.5, 0.5, 0.9]][len(parents)])

    net = bs.BayesianNetwork(node(i, j) for i in range(30) for j in range(30))
    assert net.query("0,0", {"1,1": "y"})["y"] == approx(0.82)
    assert net.query("0,0", {"3,3": "y"})["y"] == approx(0.631072)
    with pytest.raises(bs.TooLarge, match=r"iB for tables of up to \S+ cells.*\(2 GiB\)"):
        net.query("0,0", {"29,29": "y"})
    with pytest.raises(bs.TooLarge, match=r"\(100 bytes\)"):
        net.predict_proba(pl.DataFrame({"3,3": ["y"]}), "0,0", max_memory=100)


def test_rows_near_1_are_renormalised_and_tables_cannot_be_changed():
    given = np.array([0.333, 0.333, 0.333])
    node = bs.DiscreteNode("A", [*"abc"], table=given)
    assert_allclose(node.table, 1 / 3, 1e-15)
    assert given.flags.writeable
    with pytest.raises(ValueError, match="read-only"):
        node.table[0] = 1


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: [binary("A", ["B"], [0, 1]), binary("B", ["A"], [0, 1])], "'A' -> 'B' -> 'A'"),
        (lambda: [binary("A", ["A"], [0, 1])], "cycle, 'A' -> 'A'"),
        (lambda: FAB[1:], "parent 'F', which is not in the network"),
        (lambda: [*FAB, FAB[0]], "more than one node is called 'F'"),
        (lambda: [], "at least one node"),
        (lambda: ["A"], "is not a node"),
        (lambda: [binary("A", ["F", "F"], [0] * 4)], "parent 'F' twice"),
        (lambda: [bs.DiscreteNode("A", "ny", table=[1, 0])], "must be a list"),
        (lambda: [bs.DiscreteNode("A", ["n", "n"], table=[1, 0])], "state 'n' twice"),
        (lambda: [bs.DiscreteNode("A", [None, 1], table=[1, 0])], "state None"),
        (lambda: [bs.DiscreteNode("A", NY, table=[0.5, 0.49])], "sum 0.99"),
        (lambda: [bs.DiscreteNode("A", NY, table=[np.nan, 1])], "NaN"),
        (lambda: [binary("A", ["F"], [0.5, 1.5])], r"row \[1\] .*-0.5"),
        (lambda: [bs.DiscreteNode("A", NY, ["F"], table=[1, 0])], r"shape \(2,\)"),
        (lambda: [FAB[0], bs.DiscreteNode("A", NY, ["F"], table=[[1, 0]] * 3)], r"need \(2, 2\)"),
        (lambda: [bs.GaussianNode("F", variance=1), FAB[1]], "bin the parent"),
        (lambda: [bs.GaussianNode("X", variance=0)], "must be positive"),
        (lambda: [FAB[0], bs.GaussianNode("X", ["F"], variance=[1, 1, 1])], r"shape \(2,\)"),
        (
            lambda: [bs.GaussianNode("X", variance=1), bs.GaussianNode("Y", ["X"], variance=1)],
            "needs coefficients",
        ),
    ],
)
def test_a_faulty_network_is_refused(build, message):
    with pytest.raises(bs.InputError, match=message):
        bs.BayesianNetwork(build())


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: NET.query("FF"), r"no node 'FF' \(did you mean 'F'"),
        (lambda: NET.query("F", {"Z": "y"}), "no node 'Z'"),
        (lambda: NET.query("F", ["A"]), "evidence maps"),
        (lambda: NET.query("F", {"A": ["y"]}), "weights go in"),
        (lambda: NET.query(["F", "F"]), "distinct"),
        (lambda: NET.query([]), "distinct"),
        (lambda: NET.query("F", max_memory="1G"), "max_memory"),
        (lambda: NET.predict_proba(pl.DataFrame({"Z": [1]}), "F"), "none of the columns"),
        (lambda: NET.predict_proba({"A": "y"}, "F"), "a frame or an array.*to query"),
        (lambda: NET.sample(-1), "n must be"),
        (lambda: NET.sample(1, seed=0.5), "seed must be"),
    ],
)
def test_a_faulty_question_is_refused(ask, message):
    with pytest.raises(bs.InputError, match=message):
        ask()


def test_names_are_found_regardless_of_case_and_outer_spaces():
    frame = pl.DataFrame(ROWS).rename({"A": "a "})
    assert_allclose(NET.predict_proba(frame, " f")[:, 1], ANSWERS)
    assert NET.query("f", {"a ": "y", "b": "y"})["y"] == approx(ANSWERS[0])


def test_a_column_goes_only_to_the_node_that_it_names_exactly():
    net = bs.BayesianNetwork([*FAB, binary("b", ["F"], [0.3, 0.6]), binary("f", ["F"], [0.3, 0.6])])
    assert_allclose(net.predict_proba(pl.DataFrame(ROWS | {"F": [*"nyny"]}), "F")[:, 1], ANSWERS)


@pytest.mark.parametrize("value", ["z", 1e200])
@pytest.mark.parametrize("node", ["A", 7])
def test_refused_evidence_is_held_in_fields(node, value):
    net = bs.BayesianNetwork([*FAB, bs.GaussianNode(7, ["F"], variance=1)])
    for row, ask in [
        (None, lambda: net.query("F", {node: value})),
        (1, lambda: net.predict_proba(pd.DataFrame({node: [None, value]}), "F")),
    ]:
        with pytest.raises(bs.InputError) as caught:
            ask()
        error = pickle.loads(pickle.dumps(caught.value))
        assert (error.column, error.row, error.value) == (node, row, value)


def test_a_frame_without_rows_gives_none():
    assert NET.predict_proba(NET.sample(0), "F").shape == (0, 2)


def test_a_query_imports_no_heavy_library():
    script = (
        "import sys, bayesift as bs\n"
        "bs.BayesianNetwork([bs.DiscreteNode('A', [0], table=[1])]).query('A')\n"
        "sys.exit(bool({'sklearn', 'scipy', 'matplotlib', 'polars'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_names_stay_text_in_dot_and_in_the_picture(tmp_path):
    name = 'a" -> "$\\frac{'
    net = bs.BayesianNetwork([binary(name, [], 0.25), bs.GaussianNode("X", [name], variance=4)])
    assert '  "a\\" -> \\"$\\\\frac{" -> "X";' in net.to_dot().splitlines()
    figure = net.plot({"X": 1.5})
    figure.savefig(tmp_path / "picture.png")
    assert {name, "25.0%", "1.5"} <= {text.get_text() for text in figure.axes[0].texts}


def test_numbered_nodes_take_their_own_samples_as_evidence():
    net = bs.BayesianNetwork([binary(0, [], 0.1), binary(1, [0], [0.1, 0.8])])
    assert net.query("0", {"1": "y"})["y"] == approx(8 / 17)
    rows = net.sample(20, seed=0)
    expected = [net.log_probability(row) for row in rows.iter_rows(named=True)]
    assert_allclose(net.log_probability(rows.to_numpy()), expected)
    with pytest.raises(bs.InputError, match="names node 1 twice"):
        net.query(0, {1: "y", "1": "n"})
    with pytest.raises(bs.InputError, match="distinct"):
        net.query([0, "0"])


def test_densities_need_a_point_for_each_row():
    net = bs.BayesianNetwork([FAB[0], bs.GaussianNode("X", ["F"], intercept=[0, 2], variance=1)])
    found, points = net.predict_proba(pl.DataFrame({"F": [*"nyy"]}), "X"), np.array([0, 2])
    with pytest.raises(bs.InputError, match=r"shape \(2,\), but there are 3 rows"):
        found.pdf(points)
    expected = -np.array([[0, 2, 2], [2, 0, 0]]) - math.log(2 * math.pi) / 2
    assert_allclose(found.logpdf(points[:, None]), expected)


@pytest.mark.parametrize("last", ["(1.5, inf)", "(1.5, inf]"])
def test_a_number_selects_the_interval_that_holds_it(last):
    net, expected = with_states(["(-inf, 0]", "(0, 1.5]", last]), [1 / 8, 3 / 5, 6 / 7]
    assert [net.query("F", {"K": x})["y"] for x in (0, 1.5, 9)] == approx(expected)
    assert_allclose(net.predict_proba(pl.DataFrame({"K": [0.0, 1.5, 9.0]}), "F")[:, 1], expected)


def test_a_labelled_table_is_matched_to_the_states_by_name():
    assert bs.DiscreteNode("F", NY, table=pd.Series({"y": 0.1, "n": 0.9})) == binary("F", [], 0.1)
    columns = {"y": [0.1, 0.8], "n": [0.9, 0.2]}
    for table in (pd.DataFrame(columns, NY), pd.DataFrame(columns), pl.DataFrame(columns)):
        net = bs.BayesianNetwork([FAB[0], bs.DiscreteNode("A", NY, ["F"], table=table)])
        assert net.query("F", {"A": "y"})["y"] == approx(8 / 17)
    with pytest.raises(bs.InputError, match="labelled 'yes', 'n', but the states are 'n', 'y'"):
        bs.DiscreteNode("F", NY, table=pd.Series({"yes": 0.1, "n": 0.9}))


@pytest.mark.parametrize("states", [[True, False], [1, 2], NY])
def test_a_table_with_default_labels_goes_by_position(states):
    assert bs.DiscreteNode("F", states, table=pd.Series([0.9, 0.1])).table.tolist() == [0.9, 0.1]


def test_rows_labelled_in_another_order_than_the_parent_are_refused():
    table = pd.DataFrame([[0.2, 0.8], [0.9, 0.1]], ["y", "n"], NY)
    for child in (
        bs.DiscreteNode("A", NY, ["F"], table=table),
        bs.GaussianNode("X", ["F"], intercept=table["y"], variance=1),
    ):
        with pytest.raises(bs.InputError, match="rows for 'y', 'n', but the states of 'F' are 'n'"):
            bs.BayesianNetwork([FAB[0], child])


@pytest.mark.parametrize(
    ("index", "columns", "message"),
    [
        (["lo", "hi"], NY, "transpose"),
        (None, NY, "transpose"),
        (["lo", "hi"], None, "transpose"),
        (["y", "no"], ["lo", "hi"], "has rows for 'y', 'no'"),
    ],
)
def test_labels_that_contradict_the_layout_are_refused(index, columns, message):
    table = pd.DataFrame([[0.2, 0.8], [0.8, 0.2]], index, columns)
    with pytest.raises(bs.InputError, match=message):
        bs.BayesianNetwork([FAB[0], bs.DiscreteNode("A", ["lo", "hi"], ["F"], table=table)])


def test_labelled_coefficients_are_matched_to_the_parents_by_name():
    child = bs.GaussianNode("Z", ["X", "Y"], coefficients=pd.Series({"Y": 1, "X": 2}), variance=1)
    net = bs.BayesianNetwork([*(bs.GaussianNode(name, variance=1) for name in "XY"), child])
    assert net.query("Z", {"X": 10, "Y": 1}).mean == approx(21)


def test_a_record_batch_is_a_table():
    table = pa.table({"F": ["n", "n", "y", "y"], "X": [0.0, 2.0, 4.0, 6.0]})
    whole, batch = (bs.BayesianNetwork.fit(x, [("F", "X")]) for x in (table, *table.to_batches()))
    assert batch == whole


def test_blank_text_in_a_continuous_column_is_unobserved():
    cause = bs.DiscreteNode("F", ["n", "y"], table=[0.9, 0.1])
    net = bs.BayesianNetwork([cause, bs.GaussianNode("X", ["F"], intercept=[0, 2], variance=1)])
    found = net.predict_proba(pl.DataFrame({"X": ["", " ", "1"]}), "F")
    assert found[:, 1] == pytest.approx([0.1] * 3)
