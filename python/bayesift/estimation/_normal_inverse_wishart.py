"""The conjugate prior of a Gaussian's mean and covariance."""

from __future__ import annotations

import math
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtri, multigammaln, stdtrit

from bayesift._base._errors import InputError
from bayesift._base._seed import Seed
from bayesift._base._types import FloatOrArray, Floats, Indices, TableLike, positive
from bayesift.estimation._class_moments import ClassMoments
from bayesift.estimation._distributions import (
    Distribution,
    Gaussian,
    GaussianMixture,
    StudentT,
    describe,
    generator,
)
from bayesift.estimation._prior import Prior, observe
from bayesift.estimation._space import Space


class GaussianParameters(NamedTuple):
    """A Gaussian's parameters, from `NormalInverseWishart.mode` or its `sample`.

    Attributes
    ----------
    mean, cov : float or ndarray
        Draws have one more axis, which comes first.

    Examples
    --------
    >>> import bayesift as bs
    >>> mean, cov = bs.NormalInverseWishart(0, 1, 3, 6).mode()
    >>> float(mean), float(cov)
    (0.0, 1.0)
    """

    mean: FloatOrArray
    cov: FloatOrArray


class GaussianIntervals(NamedTuple):
    """Credible intervals of a Gaussian's parameters, from `NormalInverseWishart.interval`.

    Attributes
    ----------
    mean, variance : (low, high)
        Each end is a number, or has one for each dimension.

    Examples
    --------
    >>> import bayesift as bs
    >>> low, high = bs.NormalInverseWishart(0, 1, 3, 3).interval(0.95).mean
    >>> round(float(high), 2)
    3.18
    """

    mean: tuple[FloatOrArray, FloatOrArray]
    variance: tuple[FloatOrArray, FloatOrArray]


class NormalInverseWishart(Prior[GaussianIntervals, Distribution]):
    """A belief about a Gaussian's mean and covariance, when both are unknown.

    The covariance is InverseWishart(`dof`, `scale`), and the mean is N(`mean`, covariance /
    `kappa`). In one dimension this is the normal-inverse-gamma with a = dof / 2 and b =
    scale / 2.

    Parameters
    ----------
    mean : float or array
        The expected mean.
    kappa : float
        How many samples that guess is worth.
    dof : float
        How many samples the guess at the covariance is worth. It must exceed d - 1.
    scale : float or array
        The scatter of those samples.

    Examples
    --------
    >>> import bayesift as bs
    >>> belief = bs.NormalInverseWishart(mean=0, kappa=1, dof=2, scale=1).update([2, 4, 6])
    >>> belief.predictive()
    StudentT(loc=3., scale=5.25, dof=5.)
    """

    def __init__(self, mean: ArrayLike, kappa: float, dof: float, scale: ArrayLike) -> None:
        self._space, self._mean = Space.of_location("mean", mean, scale)
        self._kappa, self._dof = positive("kappa", kappa), positive("dof", dof)
        self._scale = self._space.read_matrix("scale", scale)
        if self._marginal_dof <= 0:
            dimensions = len(self._space)
            raise InputError(
                f"dof must exceed {dimensions - 1} in {dimensions} dimensions, not {dof}"
            )

    @property
    def mean(self) -> FloatOrArray:
        """The expected value of the unknown mean."""
        return self._space.vectors(self._mean)

    @property
    def kappa(self) -> float:
        """How many samples the belief about the mean is worth."""
        return self._kappa

    @property
    def dof(self) -> float:
        """The degrees of freedom of the belief about the covariance."""
        return self._dof

    @property
    def scale(self) -> FloatOrArray:
        """The scatter: a number, or a matrix."""
        return self._space.matrices(self._scale)

    @property
    def _marginal_dof(self) -> float:
        return self._dof - len(self._space) + 1

    def update(self, X: TableLike, weights: ArrayLike | None = None) -> Self:
        posterior = copy(self)
        posterior._space, seen = observe(self._space, X, weights)
        merged = prior_moments(self._mean, self._kappa, self._scale).merge(seen)
        posterior._mean, posterior._scale = merged.means[0], merged.scatter[0]
        posterior._kappa = float(merged.totals[0])
        posterior._dof = float(self._dof + seen.totals[0])
        return posterior

    def _with_columns(self, order: Indices) -> Self:
        moved = copy(self)
        moved._space, moved._mean = self._space.with_columns(order), self._mean[order]
        moved._scale = self._scale[np.ix_(order, order)]
        return moved

    def log_evidence(self, X: TableLike, weights: ArrayLike | None = None) -> float:
        posterior = self.update(X, weights)
        cells = (posterior._dof - self._dof) * len(self._space)
        return posterior._log_volume() - self._log_volume() - cells / 2 * math.log(math.pi)

    def _log_volume(self) -> float:
        """The part of the normalising constant that changes with the data."""
        half_log_determinant = np.log(np.diag(self._space.cholesky("scale", self._scale))).sum()
        return float(
            multigammaln(self._dof / 2, len(self._space))
            - self._dof * half_log_determinant
            - len(self._space) / 2 * math.log(self._kappa)
        )

    def mode(self) -> GaussianParameters:
        at_mode = self._plug_in()
        return GaussianParameters(at_mode.mean, at_mode.cov)

    def sample(self, n: int, seed: Seed = None) -> GaussianParameters:
        means, factors = self._draw(n, seed)
        covs = factors @ factors.swapaxes(1, 2)
        return GaussianParameters(self._space.vectors(means), self._space.matrices(covs))

    def _draw(self, n: int, seed: Seed) -> tuple[Floats, Floats]:
        """Means, and the Cholesky factors of their covariances."""
        size = len(self._space)
        random = generator(n, size * size, seed)
        # Bartlett's decomposition, with the axes reversed: for this lower triangular B, B'B is a
        # standard Wishart, so that L B^-1 is the Cholesky factor of an inverse Wishart.
        bartlett = np.tril(random.standard_normal((n, size, size)), -1)
        chi_squared = random.chisquare(self._marginal_dof + np.arange(size), (n, size))
        # With very few degrees of freedom a draw can underflow to 0.
        bartlett[:, range(size), range(size)] = np.sqrt(chi_squared.clip(min=1e-200))
        factors = self._space.cholesky("scale", self._scale) @ np.tril(np.linalg.inv(bartlett))
        offsets = (factors @ random.standard_normal((n, size, 1)))[..., 0]
        return self._mean + offsets / math.sqrt(self._kappa), factors

    def _interval(self, tail: float) -> GaussianIntervals:
        # Each mean is Student t, and each variance is a scale over a chi-squared.
        dof, scales, shown = self._marginal_dof, np.diag(self._scale), self._space.vectors
        reach = -stdtrit(dof, tail) * np.sqrt(scales / (self._kappa * dof))
        return GaussianIntervals(
            (shown(self._mean - reach), shown(self._mean + reach)),
            (shown(scales / chdtri(dof, tail)), shown(scales / chdtri(dof, 1 - tail))),
        )

    def _exact(self) -> StudentT:
        scale = self._scale * predictive_spread(self._kappa, self._marginal_dof)
        return StudentT._of(self._space, self._mean, scale, self._marginal_dof)

    def _plug_in(self) -> Gaussian:
        cov = self._scale / (self._dof + len(self._space) + 2)
        return Gaussian._of(self._space, self._mean, cov)

    def _sampled(self, draws: int, seed: Seed) -> GaussianMixture:
        return GaussianMixture(self._space, *self._draw(draws, seed))

    def __repr__(self) -> str:
        return describe(self, "mean", "kappa", "dof", "scale")


def prior_moments(mean: Floats, kappa: float, scale: Floats) -> ClassMoments:
    """The prior as `kappa` rows of that mean and scatter: to update it is to merge moments."""
    return ClassMoments(np.array([kappa]), np.full((1, len(mean)), kappa), mean[None], scale[None])


def predictive_spread(kappa: Any, marginal_dof: Any) -> Any:
    """What turns the scale of the belief into that of its Student-t predictive."""
    return (kappa + 1) / (kappa * marginal_dof)
