"""The posterior of a continuous node."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic, NoReturn, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from bayesift._base._errors import InputError
from bayesift._base._turns import cached_property
from bayesift._base._types import FloatOrArray, Floats, as_floats, checked_level

# A number for one query, and an array for the rows of a frame.
T = TypeVar("T", float, Floats)


class Continuous:
    """Explains the mistake of taking it for a discrete posterior. A type checker then lets
    either be used as what it is, with no test of which it is."""

    def __getitem__(self, state: object) -> NoReturn:
        raise TypeError("a continuous node's posterior has no states; use its mean and variance")

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"a continuous node's posterior has no {name!r}")


@dataclass(frozen=True, eq=False)
class Mixture(Continuous, Generic[T]):
    """A continuous node's distribution: a mixture of Gaussians.

    There is one for each combination of the hidden discrete parents. An observed node has
    variance 0.

    Attributes
    ----------
    weights, means, variances : ndarray
        With a last axis of the Gaussians. The posterior of a frame has a first axis of rows.

    Examples
    --------
    >>> import bayesift as bs
    >>> net = bs.BayesianNetwork([bs.GaussianNode("x", intercept=3, variance=4)])
    >>> low, high = net.query("x").interval(0.95)
    >>> round(float(high), 2)
    6.92
    """

    weights: Floats
    means: Floats
    variances: Floats

    @classmethod
    def _of(cls, triples: Floats) -> Self:
        return cls(triples[..., 0::3], triples[..., 1::3], triples[..., 2::3])

    @property
    def mean(self) -> T:
        """The mean: a number, or one for each row."""
        if self.means.shape[-1] == 1:
            means: Any = self.means[..., 0].copy()
            return cast(T, means[()])
        return cast(T, np.einsum("...i,...i", self.weights, self.means))

    @property
    def variance(self) -> T:
        """The variance: a number, or one for each row."""
        gaps = np.where(self.weights > 0, self.means - np.expand_dims(self.mean, -1), 0)
        return cast(T, np.einsum("...i,...i", self.weights, self.variances + gaps**2))

    def logpdf(self, x: ArrayLike) -> FloatOrArray:
        """The logarithm of the density.

        Parameters
        ----------
        x : float or array
            It broadcasts against the rows.

        Returns
        -------
        float or ndarray
            In the broadcast shape.
        """
        if (self.variances == 0).any():
            raise InputError("the node was observed, so it has a value and no density")
        squares = self._gaps(x) ** 2 / self.variances
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = np.log(self.weights) - (squares + np.log(2 * np.pi * self.variances)) / 2
            return cast(Floats, np.logaddexp.reduce(logs, axis=-1))

    def pdf(self, x: ArrayLike) -> FloatOrArray:
        """The density.

        Parameters
        ----------
        x : float or array
            It broadcasts against the rows.

        Returns
        -------
        float or ndarray
            In the broadcast shape.
        """
        return np.exp(self.logpdf(x))

    def cdf(self, x: ArrayLike) -> FloatOrArray:
        """The probability of a value of at most `x`.

        Parameters
        ----------
        x : float or array
            It broadcasts against the rows.

        Returns
        -------
        float or ndarray
            In the broadcast shape.
        """
        from scipy.special import ndtr

        with np.errstate(divide="ignore", invalid="ignore"):
            below = ndtr((gaps := self._gaps(x)) / np.sqrt(self.variances))
        shares = self.weights * np.where(self.variances == 0, gaps >= 0, below)
        return cast(Floats, shares.sum(axis=-1).clip(max=1))

    def interval(self, level: float = 0.95) -> tuple[T, T]:
        """The central interval, as its low and its high end.

        Parameters
        ----------
        level : float, optional
            The probability that it holds.

        Returns
        -------
        (low, high)
            Numbers, or arrays with one for each row.
        """
        from scipy.special import ndtri

        tail, ends = (1 - checked_level(level)) / 2, []
        for share in (tail, 1 - tail):
            # It lies between the parts' own quantiles, and is found by bisection.
            own = self.means + ndtri(share) * np.sqrt(self.variances)
            own = np.where(self.weights == 0, np.expand_dims(self.mean, -1), own)
            low, high = own.min(axis=-1), own.max(axis=-1)
            for _ in range(64 if own.shape[-1] > 1 else 0):
                is_low = self.cdf(middle := (low + high) / 2) < share
                low, high = np.where(is_low, middle, low), np.where(is_low, high, middle)
            ends.append(high[()])
        return ends[0], ends[1]

    def _gaps(self, x: ArrayLike) -> Floats:
        points = as_floats("x", x)
        try:
            return points[..., None] - self.means
        except ValueError:
            raise InputError(
                f"x has shape {points.shape}, but there are {len(self.means):,} rows; give a "
                "number for each row, or x[:, None] for every x in every row"
            ) from None

    def __repr__(self) -> str:
        return f"Mixture(mean={self.mean}, variance={self.variance})"


class RegressionMixture(Mixture[Floats]):
    """One Gaussian for each row, all of one variance. Filling the weights and the variances would
    take as long as finding the means, so it waits until they are read."""

    _variance: float

    @classmethod
    def of(cls, means: Floats, variance: float) -> Self:
        vars(mixture := cls.__new__(cls)).update(means=means, _variance=variance)
        return mixture

    @cached_property
    def weights(self) -> Floats:
        return np.ones_like(self.means)

    @cached_property
    def variances(self) -> Floats:
        return np.full_like(self.means, self._variance)
