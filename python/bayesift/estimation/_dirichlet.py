"""The Dirichlet prior over categories' probabilities."""

from __future__ import annotations

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, gammaln

from bayesift._base._errors import InputError, quoted
from bayesift._base._seed import Seed
from bayesift._base._types import FloatOrArray, Floats, Indices, TableLike, as_floats
from bayesift.estimation._distributions import Distribution, describe, generator
from bayesift.estimation._prior import Prior, present_samples


class Categorical(Distribution):
    """A distribution over the codes 0, 1, 2 and so on."""

    probabilities: Floats

    def __init__(self, probabilities: Floats) -> None:
        self.probabilities = probabilities

    def logpdf(self, X: TableLike) -> FloatOrArray:
        is_missing = np.isnan(samples := as_floats("X", X))
        codes = _codes(np.where(is_missing, 0, samples), len(self.probabilities))
        with np.errstate(divide="ignore"):
            return np.where(is_missing, 0, np.log(self.probabilities)[codes])[()]

    def __repr__(self) -> str:
        return describe(self, "probabilities")


class Dirichlet(Prior[tuple[Floats, Floats], Categorical]):
    """A belief about the probabilities of k categories.

    Its samples are codes from 0 to k - 1, of shape (n,), or rows of counts, of shape (n, k).

    Parameters
    ----------
    alpha : array
        The pseudo-count of each category: how often it seems to have been seen already.

    Examples
    --------
    >>> import bayesift as bs
    >>> bs.Dirichlet([1, 1]).update([0, 0, 0]).mean
    array([0.8, 0.2])
    """

    def __init__(self, alpha: ArrayLike) -> None:
        self._alpha = values = as_floats("alpha", alpha).copy()
        if values.ndim != 1 or len(values) < 2 or not (np.isfinite(values) & (values > 0)).all():
            raise InputError(f"alpha must be two or more positive numbers, not {quoted(alpha)}")

    @property
    def alpha(self) -> Floats:
        """The pseudo-counts, with the samples so far added."""
        return self._alpha.copy()

    @property
    def mean(self) -> Floats:
        """The expected probability of each category."""
        return np.asarray(self._alpha / self._alpha.sum())

    def update(self, X: TableLike, weights: ArrayLike | None = None) -> Self:
        samples, checked = present_samples(X, weights)
        categories = len(self._alpha)
        counts: ArrayLike
        if samples.shape[1:] in ((), (1,)):
            counts = np.bincount(_codes(samples.ravel(), categories), checked, categories)
        elif samples.shape[1:] == (categories,) and (np.isfinite(samples) & (samples >= 0)).all():
            counts = samples.sum(axis=0) if checked is None else checked @ samples
        else:
            raise InputError(
                f"each row of counts needs {categories} numbers, none of them negative"
            )
        return type(self)(self._alpha + counts)

    def log_evidence(self, X: TableLike, weights: ArrayLike | None = None) -> float:
        return self.update(X, weights)._log_volume() - self._log_volume()

    def _log_volume(self) -> float:
        return float(gammaln(self._alpha).sum() - gammaln(self._alpha.sum()))

    def mode(self) -> Floats:
        """Find the most probable probabilities.

        Returns
        -------
        ndarray
            A category whose alpha is at most 1 gets 0. A flat belief gives its centre.
        """
        excess = (self._alpha - 1).clip(min=0)
        if excess.any():
            return np.asarray(excess / excess.sum())
        if (self._alpha == 1).all():
            return self.mean
        raise InputError("with no alpha above 1 there is no single mode; use the mean")

    def sample(self, n: int, seed: Seed = None) -> Floats:
        return generator(n, len(self._alpha), seed).dirichlet(self._alpha, n)

    def _interval(self, tail: float) -> tuple[Floats, Floats]:
        others = self._alpha.sum() - self._alpha
        return betaincinv(self._alpha, others, tail), betaincinv(self._alpha, others, 1 - tail)

    def _exact(self) -> Categorical:
        return Categorical(self.mean)

    def _plug_in(self) -> Categorical:
        return Categorical(self.mode())

    def _sampled(self, draws: int, seed: Seed) -> Categorical:
        return Categorical(self.sample(draws, seed).mean(axis=0))

    def __repr__(self) -> str:
        return describe(self, "alpha")


def _codes(samples: Floats, categories: int) -> Indices:
    is_code = (samples >= 0) & (samples < categories) & (samples == np.floor(samples))
    if not is_code.all():
        row = int(is_code.argmin())
        raise InputError(
            f"sample {row} is {samples.flat[row]:g}, but the categories are 0 to {categories - 1}; "
            "give counts as a row, such as [[3, 0, 5]]"
        )
    return samples.astype(np.intp)
