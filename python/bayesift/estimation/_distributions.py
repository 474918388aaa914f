"""Distributions to evaluate and to sample."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from bayesift._base._errors import InputError, quoted
from bayesift._base._limits import check_result_size
from bayesift._base._seed import Seed
from bayesift._base._turns import cached_property
from bayesift._base._types import FloatOrArray, Floats, TableLike, is_whole, non_negative, positive
from bayesift._scoring._scorer import Scorer
from bayesift.estimation._densities import density_scorer
from bayesift.estimation._moments import Moments
from bayesift.estimation._space import Space


class Distribution(ABC):
    """A density, such as a prior's `predictive` gives.

    Examples
    --------
    >>> import bayesift as bs
    >>> next_toss = bs.Dirichlet([1, 1]).update([0, 0, 0]).predictive()
    >>> next_toss.pdf([0, 1])
    array([0.8, 0.2])
    """

    @abstractmethod
    def logpdf(self, X: TableLike) -> FloatOrArray:
        """The logarithm of the density, or of the probability.

        Parameters
        ----------
        X : number, array or frame
            One sample or many. A missing cell is integrated out.

        Returns
        -------
        float or ndarray
            One for each sample.
        """

    def pdf(self, X: TableLike) -> FloatOrArray:
        """The density, or the probability.

        Parameters
        ----------
        X : number, array or frame
            As for `logpdf`.

        Returns
        -------
        float or ndarray
            One for each sample.
        """
        return np.exp(self.logpdf(X))


class Elliptical(Distribution):
    """A Student t, or with infinite degrees of freedom a Gaussian."""

    _space: Space
    _centre: Floats
    _spread: Floats
    _dof: float

    @classmethod
    def _of(cls, space: Space, centre: Floats, spread: Floats, dof: float = math.inf) -> Self:
        made = cls.__new__(cls)
        made._space, made._centre, made._spread, made._dof = space, centre, spread, dof
        return made

    @cached_property
    def _factor(self) -> Floats:
        return self._space.cholesky("the covariance of a density", self._spread)

    @cached_property
    def _scorer(self) -> Scorer:
        return density_scorer(self._space.columns, self._centre[None], self._factor, self._dof)

    def logpdf(self, X: TableLike) -> FloatOrArray:
        table, shape = self._space.borrow(X)
        return self._scorer.score(table, "sums").reshape(shape)[()]

    def sample(self, n: int, seed: Seed = None) -> Floats:
        """Draw samples.

        Parameters
        ----------
        n : int
            The number of draws.
        seed : int or numpy.random.Generator, optional
            For the same draws again.

        Returns
        -------
        ndarray
            As (n,) or (n, d).
        """
        random = generator(n, len(self._space), seed)
        offsets = random.standard_normal((n, len(self._space))) @ self._factor.T
        if self._dof < math.inf:
            offsets /= np.sqrt(random.chisquare(self._dof, (n, 1)) / self._dof)
        return np.asarray(self._space.vectors(self._centre + offsets))


class Gaussian(Elliptical):
    """A normal distribution, in one dimension or many.

    Parameters
    ----------
    mean : float or array
        A number makes it one-dimensional, and its results plain numbers.
    cov : float or array
        The variance, or the covariance matrix. A number stands for that times the identity.

    Examples
    --------
    >>> import bayesift as bs
    >>> fitted = bs.Gaussian.fit([1, 2, 3, 6])
    >>> float(fitted.mean), float(fitted.cov)
    (3.0, 3.5)
    """

    def __init__(self, mean: ArrayLike, cov: ArrayLike) -> None:
        self._space, self._centre = Space.of_location("mean", mean, cov)
        self._spread, self._dof = self._space.read_matrix("cov", cov), math.inf

    @classmethod
    def fit(
        cls,
        X: TableLike,
        weights: ArrayLike | None = None,
        ddof: float = 0,
        cov: ArrayLike | None = None,
    ) -> Self:
        """Estimate a Gaussian by maximum likelihood.

        Parameters
        ----------
        X : array, frame or Moments
            Samples, as (n,) or (n, d).
        weights : array, optional
            How often each sample counts.
        ddof : float, optional
            The scatter is divided by the count less this. 1 makes the covariance unbiased.
        cov : float or array, optional
            A known covariance, so that only the mean is fitted.

        Returns
        -------
        Gaussian
            The estimate.
        """
        if isinstance(X, Moments) and weights is not None:
            raise InputError("Moments have been weighted already; pass weights to Moments.of")
        moments = X if isinstance(X, Moments) else Moments.of(X, weights)
        space, mean = moments._space, moments._moments.means[0]
        if cov is not None:
            return cls._of(space, mean, space.read_matrix("cov", cov))
        if moments.count <= non_negative("ddof", ddof):
            raise InputError(f"ddof={ddof} needs a greater count of samples than {moments.count:g}")
        return cls._of(space, mean, moments._moments.scatter[0] / (moments.count - ddof))

    @property
    def mean(self) -> FloatOrArray:
        """The mean: a number, or a vector."""
        return self._space.vectors(self._centre)

    @property
    def cov(self) -> FloatOrArray:
        """The variance, or the covariance matrix."""
        return self._space.matrices(self._spread)

    def __repr__(self) -> str:
        return describe(self, "mean", "cov")


class StudentT(Elliptical):
    """Student's t distribution, in one dimension or many.

    Parameters
    ----------
    loc : float or array
        Its centre.
    scale : float or array
        In squared units, like a Gaussian's `cov`, to which it tends as `dof` grows.
    dof : float
        The degrees of freedom. Fewer give heavier tails.

    Examples
    --------
    >>> import bayesift as bs
    >>> bs.StudentT(0, 1, dof=1).pdf([0, 1]).round(3)
    array([0.318, 0.159])
    """

    def __init__(self, loc: ArrayLike, scale: ArrayLike, dof: float) -> None:
        self._space, self._centre = Space.of_location("loc", loc, scale)
        self._spread, self._dof = self._space.read_matrix("scale", scale), positive("dof", dof)

    @property
    def loc(self) -> FloatOrArray:
        """The centre: a number, or a vector."""
        return self._space.vectors(self._centre)

    @property
    def scale(self) -> FloatOrArray:
        """The squared scale: a number, or a matrix."""
        return self._space.matrices(self._spread)

    @property
    def dof(self) -> float:
        """The degrees of freedom."""
        return self._dof

    def __repr__(self) -> str:
        return describe(self, "loc", "scale", "dof")


class GaussianMixture(Distribution):
    """Equally likely Gaussians, given by their means and Cholesky factors."""

    def __init__(self, space: Space, means: Floats, factors: Floats) -> None:
        self._space, self._means = space, means
        self._factors = np.broadcast_to(factors, (*means.shape, len(space)))

    def logpdf(self, X: TableLike) -> FloatOrArray:
        table, shape = self._space.borrow(X)
        total = np.full(table.rows, -np.inf)
        for part in chunks(len(self._means), max(table.rows, len(self._space) ** 2, 1024)):
            scorer = density_scorer(
                self._space.columns, self._means[part], self._factors[part], math.inf
            )
            total = np.logaddexp(total, logsumexp(scorer.score(table, "sums"), axis=1))
        return np.asarray(total - math.log(len(self._means))).reshape(shape)[()]


def chunks(count: int, cells_each: int) -> list[slice]:
    """Slices of `count` items that keep a result to a few million cells at a time."""
    size = max(1, 2**21 // cells_each)
    return [slice(start, start + size) for start in range(0, count, size)]


def generator(n: int, cells_each: int, seed: Seed) -> np.random.Generator:
    """The source of `n` draws, if there can be that many."""
    if not (is_whole(n) and n >= 0):
        raise InputError(f"the number of draws must be a whole number, not {quoted(n)}")
    check_result_size(n, cells_each)
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(
            f"seed must be a whole number of at least 0, a Generator or None, not {quoted(seed)}"
        ) from None


def describe(value: object, *names: str) -> str:
    fields = (
        f"{name}={np.array2string(np.asarray(getattr(value, name)), separator=', ')}"
        for name in names
    )
    return f"{type(value).__name__}({' '.join(', '.join(fields).split())})"
