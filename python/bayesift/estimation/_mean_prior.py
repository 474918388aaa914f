"""The conjugate prior of a Gaussian's mean, when its covariance is known."""

from __future__ import annotations

import math
from copy import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_solve
from scipy.special import ndtri

from bayesift._base._seed import Seed
from bayesift._base._types import FloatOrArray, Floats, Indices, TableLike
from bayesift.estimation._distributions import (
    Distribution,
    Gaussian,
    GaussianMixture,
    describe,
)
from bayesift.estimation._prior import Prior, observe
from bayesift.estimation._space import Space


class GaussianMeanPrior(Prior[tuple[FloatOrArray, FloatOrArray], Distribution]):
    """A Gaussian belief about the mean of a Gaussian whose covariance is known.

    Parameters
    ----------
    mean, cov : float or array
        Those of the belief.
    noise_cov : float or array
        The known covariance of the samples.

    Examples
    --------
    >>> import bayesift as bs
    >>> belief = bs.GaussianMeanPrior(mean=0, cov=1, noise_cov=1).update([2, 4, 6])
    >>> float(belief.mean), float(belief.cov)
    (3.0, 0.25)
    """

    def __init__(self, mean: ArrayLike, cov: ArrayLike, noise_cov: ArrayLike) -> None:
        self._space, self._mean = Space.of_location("mean", mean, cov, noise_cov)
        self._cov = self._space.read_matrix("cov", cov)
        self._noise = self._space.read_matrix("noise_cov", noise_cov)

    @property
    def mean(self) -> FloatOrArray:
        """The expected value of the unknown mean."""
        return self._space.vectors(self._mean)

    @property
    def cov(self) -> FloatOrArray:
        """How uncertain the unknown mean is, as a variance or a matrix."""
        return self._space.matrices(self._cov)

    @property
    def noise_cov(self) -> FloatOrArray:
        """The known covariance of the samples."""
        return self._space.matrices(self._noise)

    def update(self, X: TableLike, weights: ArrayLike | None = None) -> Self:
        space, seen = observe(self._space, X, weights)
        posterior = self._given(seen.totals[0], seen.means[0])
        posterior._space = space
        return posterior

    def _given(self, count: float, sample_mean: Floats) -> Self:
        # With M = cov (n cov + noise)^-1, the mean gains n M (x - mean), and cov becomes M noise.
        factor = self._space.cholesky("cov", count * self._cov + self._noise)
        gain = cho_solve((factor, True), self._cov).T
        posterior, cov = copy(self), gain @ self._noise
        posterior._mean = self._mean + count * gain @ (sample_mean - self._mean)
        posterior._cov = (cov + cov.T) / 2
        return posterior

    def _with_columns(self, order: Indices) -> Self:
        cells = np.ix_(order, order)
        moved = copy(self)
        moved._space, moved._mean = self._space.with_columns(order), self._mean[order]
        moved._cov, moved._noise = self._cov[cells], self._noise[cells]
        return moved

    def log_evidence(self, X: TableLike, weights: ArrayLike | None = None) -> float:
        seen = observe(self._space, X, weights)[1]
        if (count := seen.totals[0]) == 0:
            return 0.0
        # The density of the sample mean, times that of the scatter about it.
        of_mean = Gaussian._of(self._space, self._mean, self._cov + self._noise / count)
        factor = self._space.cholesky("noise_cov", self._noise)
        log_volume = np.log(math.sqrt(2 * math.pi) * np.diag(factor)).sum()
        distances = np.trace(cho_solve((factor, True), seen.scatter[0]))
        of_scatter = -(count - 1) * log_volume - (len(factor) * math.log(count) + distances) / 2
        return float(np.sum(of_mean.logpdf(seen.means)) + of_scatter)

    def mode(self) -> FloatOrArray:
        return self.mean

    def sample(self, n: int, seed: Seed = None) -> Floats:
        return Gaussian._of(self._space, self._mean, self._cov).sample(n, seed)

    def _interval(self, tail: float) -> tuple[FloatOrArray, FloatOrArray]:
        reach = -ndtri(tail) * np.sqrt(np.diag(self._cov))
        return self._space.vectors(self._mean - reach), self._space.vectors(self._mean + reach)

    def _exact(self) -> Gaussian:
        return Gaussian._of(self._space, self._mean, self._noise + self._cov)

    def _plug_in(self) -> Gaussian:
        return Gaussian._of(self._space, self._mean, self._noise)

    def _sampled(self, draws: int, seed: Seed) -> GaussianMixture:
        means = self.sample(draws, seed).reshape(draws, -1)
        return GaussianMixture(self._space, means, self._plug_in()._factor)

    def __repr__(self) -> str:
        return describe(self, "mean", "cov", "noise_cov")
