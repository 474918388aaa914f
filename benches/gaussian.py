"""Covariances and Gaussian classifiers, against NumPy and scikit-learn."""

from collections.abc import Iterator

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

import bayesift as bs
from bayesift import reference
from benches.data import gaussian_classes
from benches.harness import Comparison, Rival, close

CLASSES = 4
# The targets are for the first shape; the others must not be slower than the peer.
SHAPES = {"": (1_000_000, 32), ", 1M x 4": (1_000_000, 4), ", 125k x 256": (125_000, 256)}


def comparisons() -> Iterator[Comparison]:
    for title, shape in SHAPES.items():
        X, y = gaussian_classes(*shape, CLASSES)
        yield from _full(X, y, title, (1, 1, 1) if title else (3.5, 5, 7))
    yield from _tied(*gaussian_classes(classes=CLASSES))
    wide = gaussian_classes(16_000, 1_500)[0]
    yield Comparison(
        "Moments.of, 16k x 1,500",
        lambda: bs.Moments.of(wide).cov,
        Rival("np.cov", lambda: np.cov(wide, rowvar=False, ddof=0)),
        target=1,
    )


def _full(
    X: np.ndarray, y: np.ndarray, title: str, targets: tuple[float, ...]
) -> Iterator[Comparison]:
    yield Comparison(
        f"Gaussian.fit{title}",
        lambda: bs.Gaussian.fit(X).cov,
        Rival("np.cov", lambda: np.cov(X, rowvar=False, ddof=0)),
        Rival("NumPy", lambda: reference.moments(X)[2] / len(X)),
        targets[0],
        X,
    )

    def fit_peer() -> QuadraticDiscriminantAnalysis:
        return QuadraticDiscriminantAnalysis(solver="eigen").fit(X, y)

    def fit_reference() -> list[tuple[float, np.ndarray, np.ndarray]]:
        return [reference.moments(X[y == index]) for index in range(CLASSES)]

    sample = X[:1000]
    yield Comparison(
        f"GaussianBayes.fit, 4 classes{title}",
        lambda: bs.GaussianBayes().fit(X, y),
        Rival(
            "QDA", fit_peer, lambda a, b: close(a.predict_proba(sample), b.predict_proba(sample))
        ),
        Rival("NumPy", fit_reference, lambda a, b: close(a.covariances_[0], b[0][2] / b[0][0])),
        targets[1],
        X,
    )
    model, peer, moments = bs.GaussianBayes().fit(X, y), fit_peer(), fit_reference()

    def score_reference() -> np.ndarray:
        sums = [
            np.log(n) + reference.log_density(X, mean, scatter / n) for n, mean, scatter in moments
        ]
        return reference.probabilities(np.column_stack(sums))

    yield Comparison(
        f"GaussianBayes.predict_proba, 4 classes{title}",
        lambda: model.predict_proba(X),
        Rival("QDA", lambda: peer.predict_proba(X)),
        Rival("NumPy", score_reference),
        targets[2],
        X,
    )


def _tied(X: np.ndarray, y: np.ndarray) -> Iterator[Comparison]:
    model, peer = bs.GaussianBayes("tied").fit(X, y), LinearDiscriminantAnalysis("lsqr").fit(X, y)
    yield Comparison(
        "GaussianBayes.predict_proba, 4 classes, tied",
        lambda: model.predict_proba(X),
        Rival("LDA", lambda: peer.predict_proba(X)),
        data=X,
    )
