"""Learning from rows drawn from published networks, against pyAgrum and pgmpy.

Run as a script, this reports how good each tool's graphs are; its arguments pick the networks.
"""

import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

import bayesift as bs
from bayesift import reference
from benches.data import PUBLIC, public_network
from benches.harness import Comparison, Rival, close

# On 100,000 rows of hepar2, each peer takes minutes.
ROWS = {"alarm": 100_000, "insurance": 100_000, "child": 100_000, "hepar2": 10_000}

Edges = list[tuple[str, str]]


class Sample:
    def __init__(self, name: str) -> None:
        self.net = public_network(name)
        self.frame: pd.DataFrame = self.net.sample(ROWS[name], seed=0).to_pandas()
        self.names = list(self.frame)
        self.codes = np.array([self.frame[name].cat.codes for name in self.names])
        self.states = [len(node.states) for node in self.net.nodes.values()]

    def family_bic(self, child: int, parents: tuple[int, ...]) -> float:
        return reference.family_score(self.codes, self.states, np.empty(0), [*parents, child])

    def bic(self, edges: Edges) -> float:
        """By the reference, so that no contestant judges itself."""
        return sum(
            self.family_bic(at, tuple(self.names.index(a) for a, b in edges if b == name))
            for at, name in enumerate(self.names)
        )

    def wrong_edges(self, edges: Edges) -> int:
        return len(set(map(frozenset, edges)) ^ set(map(frozenset, self.net.edges)))


def comparisons() -> Iterator[Comparison]:
    alarm = Sample("alarm")
    yield _structure(alarm)
    yield _parameters(alarm)
    yield _strengths()


def _structure(sample: Sample) -> Comparison:
    def search_in_numpy() -> Edges:
        graph, names = reference.search_orders(len(sample.names), sample.family_bic), sample.names
        return [(names[one], child) for child, own in zip(names, graph, strict=True) for one in own]

    # Searches end in different graphs, so ours must only be no worse.
    def is_no_worse(ours: Edges, theirs: Edges) -> None:
        assert sample.bic(ours) >= sample.bic(theirs) - 1e-6

    return Comparison(
        "learn_structure, 100k rows of alarm",
        lambda: bs.learn_structure(sample.frame, progress=False),
        Rival("pyAgrum hill climbing", _pyagrum_search(sample), is_no_worse),
        Rival("NumPy", search_in_numpy, is_no_worse),
        target=15,
    )


def _parameters(sample: Sample) -> Comparison:
    from pgmpy.models import DiscreteBayesianNetwork

    frame, edges = sample.frame, sample.net.edges

    def fit_in_numpy() -> dict[str, np.ndarray]:
        tables = {}
        for name, node in sample.net.nodes.items():
            codes = np.array([frame[member].cat.codes for member in (*node.parents, name)])
            counts = reference.count_table(codes, node.table.shape)
            counts += ~counts.any(axis=-1, keepdims=True)
            tables[name] = counts / counts.sum(axis=-1, keepdims=True)
        return tables

    def agrees_with_numpy(net: bs.BayesianNetwork, tables: dict[str, np.ndarray]) -> None:
        for name, table in tables.items():
            close(net.nodes[name].table, table)

    def agrees_with_pgmpy(net: bs.BayesianNetwork, model: Any) -> None:
        for name, node in net.nodes.items():
            cpd, family = model.get_cpds(name), (*node.parents, name)
            table = cpd.values.transpose([cpd.variables.index(member) for member in family])
            states = [[*map(cpd.state_names[x].index, net.nodes[x].states)] for x in family]
            close(node.table, table[np.ix_(*states)])

    return Comparison(
        "BayesianNetwork.fit, 100k rows of alarm",
        lambda: bs.BayesianNetwork.fit(frame, edges, alpha=0),
        Rival("pgmpy", lambda: DiscreteBayesianNetwork(edges).fit(frame), agrees_with_pgmpy),
        Rival("NumPy", fit_in_numpy, agrees_with_numpy),
        target=10,
    )


def _strengths(replicates: int = 200, timed: int = 20) -> Comparison:
    frame = pd.read_csv(PUBLIC / "networks/sachs/cells.csv")
    samples = [frame.sample(frac=1, replace=True, random_state=seed) for seed in range(timed)]

    def theirs() -> list[Edges]:
        """Each run must load its own sample."""
        return [_hill_climbing(one)() for one in samples]

    def agree(ours: Any, theirs: list[Edges]) -> None:
        """Hill climbing stops short of the best graph, so it need only find most sure edges."""
        sure = set(map(frozenset, bs.average_structure(ours)))
        assert np.mean([len(sure & set(map(frozenset, one))) for one in theirs]) > 0.8 * len(sure)

    return Comparison(
        f"edge_strengths, {replicates} replicates of the Sachs cells",
        lambda: bs.edge_strengths(frame, replicates, progress=False),
        Rival("pyAgrum hill climbing", theirs, agree, timed / replicates),
        target=8,
    )


def _pyagrum_search(sample: Sample) -> Callable[[], Edges]:
    """The rows go as codes, since it rejects some names."""
    return _hill_climbing(pd.DataFrame(sample.codes.T, columns=sample.names))


def _hill_climbing(frame: pd.DataFrame) -> Callable[[], Edges]:
    """Loading the rows is left out of the search."""
    import pyagrum

    learner = pyagrum.BNLearner(frame)
    learner.useGreedyHillClimbing()
    learner.useScoreBIC()
    learner.useNoPrior()
    learner.setNumberOfThreads(os.cpu_count())
    return lambda: [tuple(map(learner.nameFromId, arc)) for arc in learner.learnDAG().arcs()]


def _pgmpy_search(sample: Sample) -> Callable[[], Edges]:
    with warnings.catch_warnings(action="ignore"):
        from pgmpy.causal_discovery import HillClimbSearch

    search = HillClimbSearch(scoring_method="bic-d", return_type="dag", show_progress=False)
    return lambda: list(search.fit(sample.frame).causal_graph_.edges())


def report(name: str) -> None:
    sample = Sample(name)
    searches = {
        "bayesift": lambda: bs.learn_structure(sample.frame, progress=False),
        "pyAgrum": _pyagrum_search(sample),
        "pgmpy": _pgmpy_search(sample),
    }
    for tool, search in searches.items():
        start = time.perf_counter()
        edges, seconds = search(), time.perf_counter() - start
        gain = round(sample.bic(edges) - sample.bic(sample.net.edges))
        wrong = f"{sample.wrong_edges(edges)} of {len(sample.net.edges)}"
        print(
            f"| {name}, {ROWS[name]:,} | {tool} | {gain:+,} | {wrong} | {seconds:.2f} |", flush=True
        )


if __name__ == "__main__":
    print("| Network, rows | Tool | BIC less the true graph's | Wrong edges | Seconds |")
    print("|---|---|--:|--:|--:|")
    for network in sys.argv[1:] or ROWS:
        report(network)
