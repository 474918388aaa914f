"""NaiveBayes on 1M x 32, against binning and CategoricalNB in scikit-learn."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OrdinalEncoder

import bayesift as bs
from bayesift import reference
from benches.data import categorical_classes, gaussian_classes
from benches.harness import Comparison, Rival, close

PEER = "KBinsDiscretizer + CategoricalNB"
Tables = list[tuple[np.ndarray, np.ndarray]]


def comparisons() -> Iterator[Comparison]:
    X, y = gaussian_classes()
    yield from _binned(X, y, "mdl", "MDL bins")
    yield from _binned(X, y, 10, "10 quantiles")
    yield from _strings()


def _binned(X: np.ndarray, y: np.ndarray, bins: Any, title: str) -> Iterator[Comparison]:
    def fit_peer() -> Pipeline:
        binning = KBinsDiscretizer(10, encode="ordinal", random_state=0)
        return make_pipeline(binning, CategoricalNB()).fit(X, y)

    # The peer has other edges (it takes quantiles of a sample), so its answers can only be near.
    def near(ours: np.ndarray, theirs: np.ndarray) -> None:
        assert np.abs(ours - theirs).mean() < 0.04

    sample = X[:10_000]
    yield Comparison(
        f"NaiveBayes.fit, {title}",
        lambda: bs.NaiveBayes(bins=bins).fit(X, y),
        Rival(PEER, fit_peer, lambda a, b: near(a.predict_proba(sample), b.predict_proba(sample))),
        Rival(
            "NumPy",
            lambda: _fit_reference(X, y, bins),
            lambda model, tables: close(model.predict_proba(sample), _score(tables, sample, y)),
        ),
        target=5,
        data=X,
    )
    model, peer, tables = bs.NaiveBayes(bins=bins).fit(X, y), fit_peer(), _fit_reference(X, y, bins)
    yield Comparison(
        f"NaiveBayes.predict_proba, {title}",
        lambda: model.predict_proba(X),
        Rival(PEER, lambda: peer.predict_proba(X), near),
        Rival("NumPy", lambda: _score(tables, X, y)),
        target=20,
        data=X,
    )


def _fit_reference(X: np.ndarray, y: np.ndarray, bins: Any) -> Tables:
    tables = []
    for column in X.T:
        is_mdl = bins == "mdl"
        edges = reference.mdl_edges(column, y) if is_mdl else reference.quantile_edges(column, bins)
        counts = reference.count(reference.bin_states(column, edges), y, (len(edges) + 3, 2)) + 1
        tables.append((edges, np.log(counts / counts[2:].sum(axis=0))))
    return tables


def _score(tables: Tables, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    edges, terms = zip(*tables, strict=True)
    states = list(map(reference.bin_states, X.T, edges))
    return reference.probabilities(reference.sum_terms(np.log(np.bincount(y)), terms, states))


def _strings() -> Iterator[Comparison]:
    codes, y = categorical_classes()
    frame = pl.DataFrame(codes[:, :8]).select(("value " + pl.all().cast(pl.String)).name.keep())
    pandas_frame = frame.to_pandas()
    name = "OrdinalEncoder + CategoricalNB"
    peer = make_pipeline(OrdinalEncoder(), CategoricalNB()).fit(pandas_frame, y)
    model = bs.NaiveBayes().fit(pandas_frame, y)
    yield Comparison(
        "NaiveBayes.predict_proba, 1M x 8 strings in pandas",
        lambda: model.predict_proba(pandas_frame),
        Rival(name, lambda: peer.predict_proba(pandas_frame)),
    )
