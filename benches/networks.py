"""Inference in the public networks, against the faster of pyAgrum's two exact engines."""

import gzip
import json
import multiprocessing
import resource
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
import pyagrum

import bayesift as bs
from bayesift import reference
from benches.data import PUBLIC, public_network, tables_of
from benches.harness import Comparison, Group, Rival, close, fastest

FOLDER = PUBLIC / "networks"
ENGINES = (pyagrum.VariableElimination, pyagrum.LazyPropagation)
# The rows that bayesift scores, the rows that pyAgrum scores, and the target.
BATCHES = {
    "alarm": (100_000, 300, 500),
    "hepar2": (100_000, 300, 500),
    "win95pts": (100_000, 300, 500),
    "andes": (5_000, 50, 10),
}
# What pyAgrum may take for all marginals before it counts as not finishing.
PEER_SECONDS, PEER_BYTES = 30, 6 << 30

Evidence = dict[str, str]


def comparisons() -> Iterator[Comparison | Group]:
    names = sorted(path.stem for path in FOLDER.glob("answers/*.json"))
    yield Group("Ten queries, geometric mean", map(_queries, names), target=15)
    yield from map(_marginals, names)
    yield from (_batch(name, *sizes) for name, sizes in BATCHES.items())
    yield from _loading("munin")


def _queries(name: str) -> Comparison:
    net, queries = public_network(name), _published_queries(name)
    peer, tables = _in_pyagrum(net), tables_of(net)

    def ask(engine: Any) -> list[np.ndarray]:
        return [_posterior(engine(peer), target, evidence) for target, evidence in queries]

    def eliminate() -> list[np.ndarray]:
        return [
            _eliminated(net, tables, target, pl.DataFrame([evidence]))[0]
            for target, evidence in queries
        ]

    return Comparison(
        f"Ten queries, {name}",
        lambda: [net.query(target, evidence) for target, evidence in queries],
        fastest(*(Rival(engine.__name__, partial(ask, engine), _agree) for engine in ENGINES)),
        Rival("NumPy", eliminate, _agree),
        target=1,
        is_threaded=False,
    )


def _marginals(name: str) -> Comparison:
    net, (_, evidence) = public_network(name), _published_queries(name)[-1]
    peer = _in_pyagrum(net)
    rivals = [
        Rival(engine.__name__, partial(_peer_marginals, engine, peer, net, evidence), _agree)
        for engine in ENGINES
        if _finishes(engine, name)
    ]
    return Comparison(
        f"All marginals, {name}",
        lambda: net.marginals(evidence).values(),
        fastest(*rivals) if rivals else None,
        target=3 if rivals else None,
        is_threaded=False,
    )


def _peer_marginals(
    engine: Any, peer: Any, net: bs.BayesianNetwork, evidence: Evidence
) -> list[np.ndarray]:
    inference = engine(peer)
    inference.setEvidence(evidence)
    return [inference.posterior(name).toarray() for name in net.nodes]


def _finishes(engine: Any, name: str) -> bool:
    """Tried in a process of its own, since pyAgrum may take all of the machine's memory."""
    trial = multiprocessing.get_context("spawn").Process(target=_try, args=(engine, name))
    trial.start()
    trial.join(PEER_SECONDS)
    trial.kill()
    trial.join()
    return trial.exitcode == 0


def _try(engine: Any, name: str) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (PEER_BYTES, PEER_BYTES))
    net, (_, evidence) = public_network(name), _published_queries(name)[-1]
    _peer_marginals(engine, _in_pyagrum(net), net, evidence)


def _batch(name: str, rows: int, peer_rows: int, target: float) -> Comparison:
    net, header = public_network(name), pl.read_csv(FOLDER / f"batch/{name}.csv", n_rows=0).columns
    node = header[-1].removeprefix("P(").partition("=")[0]
    frame = net.sample(rows, seed=0)[[column for column in header if column in net.nodes]]
    peer, tables, few = _in_pyagrum(net), tables_of(net), frame[:peer_rows].to_dicts()

    def ask(engine: Any) -> list[np.ndarray]:
        inference = engine(peer)
        return [_posterior(inference, node, evidence) for evidence in few]

    def starts_alike(ours: np.ndarray, theirs: Any) -> None:
        close(ours[: len(theirs)], theirs)

    rivals = (
        Rival(engine.__name__, partial(ask, engine), starts_alike, peer_rows / rows)
        for engine in ENGINES
    )
    tenth = frame[: rows // 10 if rows > 10_000 else peer_rows]
    return Comparison(
        f"predict_proba, {rows:,} rows of {name}",
        lambda: net.predict_proba(frame, node),
        fastest(*rivals),
        Rival(
            "NumPy", lambda: _eliminated(net, tables, node, tenth), starts_alike, len(tenth) / rows
        ),
        target=target,
    )


def _loading(name: str) -> Iterator[Comparison]:
    def same_edges(ours: bs.BayesianNetwork, theirs: Any) -> None:
        assert len(ours.edges) == theirs.sizeArcs()

    with TemporaryDirectory() as folder:
        path = Path(folder, f"{name}.bif")
        path.write_bytes(gzip.decompress((FOLDER / f"bif/{name}.bif.gz").read_bytes()))
        yield Comparison(
            f"Reading {name}.bif",
            lambda: bs.BayesianNetwork.read(path),
            Rival("loadBN", lambda: pyagrum.loadBN(str(path)), same_edges),
            target=1,
            is_threaded=False,
        )


def _published_queries(name: str) -> list[tuple[str, Evidence]]:
    queries = json.loads((FOLDER / f"answers/{name}.json").read_text())["queries"]
    return [(query["target"], query["evidence"]) for query in queries]


def _in_pyagrum(net: bs.BayesianNetwork) -> Any:
    """Built node by node, since pyAgrum's reader refuses the names of child's states."""
    peer = pyagrum.BayesNet()
    for node in net.nodes.values():
        peer.add(pyagrum.LabelizedVariable(node.name, "", list(map(str, node.states))))
    for node in net.nodes.values():
        for parent in reversed(node.parents):
            peer.addArc(parent, node.name)
        peer.cpt(node.name).fillWith(node.table.ravel().tolist())
    return peer


def _posterior(inference: Any, target: str, evidence: Evidence) -> np.ndarray:
    inference.setEvidence(evidence)
    inference.setTargets({target})
    return inference.posterior(target).toarray()


def _eliminated(
    net: bs.BayesianNetwork, tables: list[reference.Factor], target: str, frame: pl.DataFrame
) -> np.ndarray:
    names = list(net.nodes)
    evidence = {
        names.index(column.name): column.cast(pl.Enum(net.nodes[column.name].states))
        .to_physical()
        .to_numpy()
        for column in frame
    }
    joint = reference.eliminate(tables, [names.index(target)], evidence)
    return joint / joint.sum(axis=1, keepdims=True)


def _agree(ours: Any, theirs: list[np.ndarray]) -> None:
    for posterior, expected in zip(ours, theirs, strict=True):
        close(list(posterior.values()), expected)
