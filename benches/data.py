"""Simulated inputs, seeded, and the public networks."""

import os
from pathlib import Path

import numpy as np
from scipy import sparse

import bayesift as bs
from bayesift.reference import Factor

ROWS, COLUMNS = 1_000_000, 32
PUBLIC = Path(os.environ.get("BAYESIFT_DATA", Path(__file__).parents[2] / "shared" / "data"))


def gaussian_classes(
    rows: int = ROWS, columns: int = COLUMNS, classes: int = 2
) -> tuple[np.ndarray, np.ndarray]:
    """Overlapping Gaussian classes, in row-major float64."""
    random = np.random.default_rng(0)
    y = random.integers(classes, size=rows)
    X = random.standard_normal((rows, columns))
    X += random.normal(scale=0.3, size=(classes, columns))[y]
    return X, y


def categorical_classes(
    rows: int = ROWS, classes: int = 2, categories: int = 16
) -> tuple[np.ndarray, np.ndarray]:
    """Codes whose frequencies depend on the class, in row-major int64."""
    X, y = gaussian_classes(rows, classes=classes)
    return (X * categories / 5 + categories / 2).clip(0, categories - 1).astype(np.int64), y


def word_counts(rows: int = 200_000, classes: int = 2) -> tuple[sparse.csr_matrix, np.ndarray]:
    """50 distinct words of 50,000 in each row, as compressed rows of float64."""
    random, words, each = np.random.default_rng(0), 50_000, 50
    indices = random.integers(words // each, size=(rows, each)) + np.arange(0, words, words // each)
    counts = 1.0 + random.poisson(1, rows * each)
    X = sparse.csr_matrix((counts, indices.ravel(), np.arange(rows + 1) * each), (rows, words))
    return X, random.integers(classes, size=rows)


def public_network(name: str) -> bs.BayesianNetwork:
    return bs.BayesianNetwork.read(next(PUBLIC.glob(f"networks/bif/{name}.bif*")))


def tables_of(net: bs.BayesianNetwork) -> list[Factor]:
    """The discrete nodes' tables, as the reference takes them."""
    position = {name: at for at, name in enumerate(net.nodes)}
    return [
        Factor(tuple(position[name] for name in (*node.parents, node.name)), node.table)
        for node in net.nodes.values()
        if isinstance(node, bs.DiscreteNode)
    ]
