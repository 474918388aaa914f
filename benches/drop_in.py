"""The five stand-ins against their namesakes in scikit-learn, and against ONNX Runtime."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import onnxruntime
from skl2onnx import to_onnx
from sklearn import naive_bayes

import bayesift as bs
from bayesift import reference
from benches.data import categorical_classes, gaussian_classes, word_counts
from benches.harness import Comparison, Rival, close


def comparisons() -> Iterator[Comparison]:
    yield from _with_targets()
    yield from _one_row()
    X, y = gaussian_classes()
    yield from _pair("GaussianNB", ", Fortran order", np.asfortranarray(X), y)
    yield from _pair("GaussianNB", ", float32", X.astype(np.float32), y, check=_near)
    yield from _pair("GaussianNB", ", 20 classes", *gaussian_classes(classes=20))
    yield from _pair("GaussianNB", ", 1,000 rows", *gaussian_classes(1000))
    X, y = categorical_classes()
    yield from _pair("CategoricalNB", ", Fortran order", np.asfortranarray(X), y)
    yield from _pair("CategoricalNB", ", 20 classes", *categorical_classes(classes=20))
    yield from _pair("CategoricalNB", ", 1,000 rows", *categorical_classes(1000))
    yield from _pair("MultinomialNB", ", sparse, 20 classes", *word_counts(classes=20))
    yield from _pair("MultinomialNB", ", sparse, 1,000 rows", *word_counts(1000))
    yield from _pair("MultinomialNB", ", dense", X.astype(np.float64), y, _linear_reference)
    for name in ("BernoulliNB", "ComplementNB"):
        yield from _pair(name, ", sparse", *word_counts())
        yield from _pair(name, ", dense", X.astype(np.float64), y)


def _with_targets() -> Iterator[Comparison]:
    X, y = gaussian_classes()
    yield from _pair("GaussianNB", "", X, y, _gaussian_reference, (25, 30))
    X, model = X.astype(np.float32), bs.GaussianNB().fit(X, y)
    run = _onnx(naive_bayes.GaussianNB().fit(X.astype(np.float64), y), X)
    peer = Rival("ONNX Runtime", lambda: run(X), _near)
    yield Comparison(
        "GaussianNB.predict_proba, float32", lambda: model.predict_proba(X), peer, None, 5, X
    )
    yield from _pair("CategoricalNB", "", *categorical_classes(), _categorical_reference, (25, 30))
    yield from _pair("MultinomialNB", ", sparse", *word_counts(), targets=(3, 3))


def _one_row() -> Iterator[Comparison]:
    X, y = gaussian_classes(10_000)
    model, peer = bs.GaussianNB().fit(X, y), naive_bayes.GaussianNB().fit(X, y)
    row, as_table, as_float32 = X[0], X[:1], X[:1].astype(np.float32)
    run = _onnx(peer, as_float32)
    for rival, target in [
        (Rival("scikit-learn", lambda: peer.predict_proba(as_table)[0]), 100),
        (Rival("ONNX Runtime", lambda: run(as_float32)[0], _near), 8),
    ]:
        yield Comparison(
            "GaussianNB.predict_proba_one",
            lambda: model.predict_proba_one(row),
            rival,
            target=target,
            is_threaded=False,
        )


def _pair(
    name: str,
    title: str,
    X: Any,
    y: np.ndarray,
    fit_reference: Callable[[Any, np.ndarray], Callable[[Any], np.ndarray]] | None = None,
    targets: tuple[float, float] = (1, 1),
    check: Callable[[Any, Any], None] = close,
) -> Iterator[Comparison]:
    """`fit_reference` fits with the NumPy twins, and returns the function that scores."""
    ours, theirs, sample = getattr(bs, name), getattr(naive_bayes, name), X[:1000]
    is_large = X.shape[0] > 1000
    data = X if isinstance(X, np.ndarray) and is_large else None
    twin = fit_reference and Rival(
        "NumPy",
        lambda: fit_reference(X, y),
        lambda a, score: close(a.predict_proba(sample), score(sample)),
    )
    peer = Rival(
        "scikit-learn",
        lambda: theirs().fit(X, y),
        lambda a, b: check(a.predict_proba(sample), b.predict_proba(sample)),
    )
    yield Comparison(
        f"{name}.fit{title}", lambda: ours().fit(X, y), peer, twin, targets[0], data, is_large
    )

    model, peer_model, score = ours().fit(X, y), peer.work(), twin and twin.work()
    yield Comparison(
        f"{name}.predict_proba{title}",
        lambda: model.predict_proba(X),
        Rival("scikit-learn", lambda: peer_model.predict_proba(X), check),
        twin and Rival("NumPy", lambda: score(X)),
        targets[1],
        data,
        is_large,
    )


def _near(ours: np.ndarray, theirs: np.ndarray) -> None:
    """For a peer that works in float32."""
    np.testing.assert_allclose(ours, theirs, atol=5e-3)


def _onnx(model: Any, X: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    graph = to_onnx(model, X[:1], options={"zipmap": False})
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    return lambda rows: session.run(["probabilities"], {"X": rows})[0]


def _gaussian_reference(X: np.ndarray, y: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    moments = [reference.column_moments(X[y == index]) for index in range(y.max() + 1)]

    def score(rows: np.ndarray) -> np.ndarray:
        sums = [
            np.log(counts[0]) + reference.column_log_densities(rows, means, scatter / counts).sum(1)
            for counts, means, scatter in moments
        ]
        return reference.probabilities(np.column_stack(sums))

    return score


def _categorical_reference(X: np.ndarray, y: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    codes = X.max() + 1
    counts = [reference.count(reference.code_states(x, codes), y, (codes + 2, 2)) + 1 for x in X.T]
    tables, baseline = [np.log(one / one[2:].sum(axis=0)) for one in counts], np.log(np.bincount(y))
    return lambda rows: reference.probabilities(
        reference.sum_terms(baseline, tables, [reference.code_states(x, codes) for x in rows.T])
    )


def _linear_reference(X: np.ndarray, y: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    sums = reference.sum_by_class(X, y, 2)[0].T + 1
    weights, baseline = np.log(sums / sums.sum(axis=0)), np.log(np.bincount(y))
    return lambda rows: reference.probabilities(
        reference.linear_sums(rows, baseline, weights, 0 * weights)
    )
