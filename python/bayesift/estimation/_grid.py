"""Bayesian estimation for any family with one or two parameters, by summing over a grid."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from copy import copy
from functools import reduce
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from bayesift._base._errors import ImpossibleEvidence, InputError, TooLarge
from bayesift._base._seed import Seed
from bayesift._base._types import FloatOrArray, Floats, TableLike, as_floats
from bayesift.estimation._distributions import Distribution, chunks, generator
from bayesift.estimation._prior import Prior, present_samples

MAX_POINTS = 20_000_000

LogLikelihood: TypeAlias = Callable[[Any, Any], ArrayLike]


class GridPrior(Prior[tuple[FloatOrArray, FloatOrArray], Distribution]):
    """A belief about one or two parameters, as a density on a grid.

    Parameters
    ----------
    grid : array, or a pair of arrays
        Each parameter's increasing values, evenly spaced or not.
    log_prior : number, array or function of theta
        The log density at each point, up to a constant. A number is flat.
    log_likelihood : function of (x, theta)
        ln p(x | theta), written so that it broadcasts. With two parameters, theta is a pair.

    Examples
    --------
    >>> import numpy as np
    >>> import bayesift as bs
    >>> def tosses(heads, p):
    ...     return np.log(np.where(heads, p, 1 - p))
    >>> belief = bs.GridPrior(np.linspace(0, 1, 1001), 0, tosses).update([1, 1, 1])
    >>> round(float(belief.mean), 2)
    0.8
    """

    def __init__(
        self,
        grid: Any,
        log_prior: ArrayLike | Callable[[Any], ArrayLike],
        log_likelihood: LogLikelihood,
    ) -> None:
        self._axes, self._log_likelihood = _read_axes(grid), log_likelihood
        shape = tuple(map(len, self._axes))
        if math.prod(shape) > MAX_POINTS:
            raise TooLarge(
                f"a grid of {math.prod(shape):,} points is over the limit of {MAX_POINTS:,}"
            )
        mesh = np.array(np.meshgrid(*self._axes, indexing="ij"))
        self._points = mesh.reshape(len(shape), -1)
        self._widths = reduce(np.multiply.outer, map(_trapezoid_widths, self._axes))
        with np.errstate(all="ignore"):
            stated = log_prior(_theta(mesh)) if callable(log_prior) else log_prior
        values = as_floats("log_prior", stated)
        if values.shape not in ((), shape):
            raise InputError(f"log_prior has shape {values.shape}, but the grid has {shape}")
        if not (values < np.inf).all() or values.max() == -np.inf:
            raise InputError("log_prior must be finite somewhere, and nowhere NaN or +infinity")
        self._log_mass = _normalised((values + np.log(self._widths)).ravel())

    @property
    def grid(self) -> Floats | tuple[Floats, Floats]:
        """The parameter's values, or a pair of arrays for two parameters."""
        first, *second = (axis.copy() for axis in self._axes)
        return (first, second[0]) if second else first

    @property
    def density(self) -> Floats:
        """The normalised density at each point of the grid."""
        return np.asarray(self._mass / self._widths)

    @property
    def mean(self) -> FloatOrArray:
        """The expected value of each parameter."""
        return _shown(self._points @ self._mass.ravel())

    @property
    def _mass(self) -> Floats:
        return np.exp(self._log_mass).reshape(self._widths.shape)

    def update(self, X: TableLike, weights: ArrayLike | None = None) -> Self:
        log_joint = self._log_joint(X, weights)
        if log_joint.max() == -np.inf:
            raise ImpossibleEvidence("the samples have probability zero at every point of the grid")
        posterior = copy(self)
        posterior._log_mass = _normalised(log_joint)
        return posterior

    def log_evidence(self, X: TableLike, weights: ArrayLike | None = None) -> float:
        return float(logsumexp(self._log_joint(X, weights)))

    def _log_joint(self, X: TableLike, weights: ArrayLike | None) -> Floats:
        samples, checked = present_samples(X, weights)
        counts = np.ones(len(samples)) if checked is None else checked
        samples, counts = samples[counts > 0], counts[counts > 0]
        log_joint, is_possible = self._log_mass.copy(), self._log_mass > -np.inf
        for rows, terms in _likelihoods(
            self._log_likelihood, samples, self._points[:, is_possible]
        ):
            log_joint[is_possible] += (counts[rows, None] * terms).sum(axis=0)
        return log_joint

    def mode(self) -> FloatOrArray:
        return _shown(self._points[:, self.density.argmax()])

    def sample(self, n: int, seed: Seed = None) -> Floats:
        return np.asarray(_shown(self._draw(n, seed).T))

    def _draw(self, n: int, seed: Seed) -> Floats:
        random = generator(n, len(self._axes), seed)
        return self._points[:, random.choice(self._mass.size, n, p=self._mass.ravel())]

    def _interval(self, tail: float) -> tuple[FloatOrArray, FloatOrArray]:
        bounds = []
        for index, axis in enumerate(self._axes):
            marginal = np.moveaxis(self._mass, index, 0).reshape(len(axis), -1).sum(axis=1)
            # Each point's mass is spread over the stretch that is nearer to it than to any other.
            borders = np.r_[axis[0], (axis[1:] + axis[:-1]) / 2, axis[-1]]
            bounds.append(np.interp([tail, 1 - tail], np.r_[0, marginal.cumsum()], borders))
        low, high = np.transpose(bounds)
        return _shown(low), _shown(high)

    def _exact(self) -> Distribution:
        is_possible = self._log_mass > -np.inf
        points, log_mass = self._points[:, is_possible], self._log_mass[is_possible]
        return Mixture(self._log_likelihood, points, log_mass)

    def _plug_in(self) -> Distribution:
        return Mixture(self._log_likelihood, np.reshape(self.mode(), (-1, 1)), np.zeros(1))

    def _sampled(self, draws: int, seed: Seed) -> Distribution:
        return Mixture(self._log_likelihood, self._draw(draws, seed), np.full(1, -math.log(draws)))

    def __repr__(self) -> str:
        return (
            f"<GridPrior on {' by '.join(map(str, self._widths.shape))} points, mode {self.mode()}>"
        )


class Mixture(Distribution):
    """The family, averaged over some values of its parameters."""

    def __init__(self, log_likelihood: LogLikelihood, points: Floats, log_mass: Floats) -> None:
        self._log_likelihood, self._points, self._log_mass = log_likelihood, points, log_mass

    def logpdf(self, X: TableLike) -> FloatOrArray:
        given = as_floats("X", X)
        samples = np.atleast_1d(given)
        result = np.zeros(len(samples))
        seen = np.flatnonzero(~np.isnan(samples).all(axis=tuple(range(1, samples.ndim))))
        for rows, terms in _likelihoods(self._log_likelihood, samples[seen], self._points):
            result[seen[rows]] = logsumexp(terms + self._log_mass, axis=1)
        return result if given.ndim else result[0]


def _likelihoods(
    log_likelihood: LogLikelihood, samples: Floats, points: Floats
) -> Iterator[tuple[slice, Floats]]:
    """Some rows at a time, their log-likelihoods as (samples, points)."""
    samples = samples[:, 0] if samples.shape[1:] == (1,) else samples
    for rows in chunks(len(samples), points.shape[1]):
        with np.errstate(all="ignore"):
            terms = as_floats("log_likelihood", log_likelihood(samples[rows, None], _theta(points)))
        if terms.shape != (shape := (len(samples[rows]), points.shape[1])):
            raise InputError(
                f"log_likelihood gave shape {terms.shape}, not {shape}; it must broadcast x "
                "against theta, and not sum over the samples"
            )
        if not (terms < np.inf).all():
            row, point = np.argwhere(~(terms < np.inf))[0]
            raise InputError(
                f"log_likelihood is {terms[row, point]} for x = {samples[rows][row]} and theta = "
                f"{_shown(points[:, point])}; return -inf there, or keep the grid off that point"
            )
        yield rows, terms


def _read_axes(grid: Any) -> list[Floats]:
    is_nested = np.iterable(grid) and np.iterable(next(iter(grid), 0))
    axes = [as_floats("grid", axis).copy() for axis in (grid if is_nested else [grid])]
    if len(axes) > 2 or not all(
        axis.ndim == 1 and len(axis) > 1 and np.isfinite(axis).all() and (np.diff(axis) > 0).all()
        for axis in axes
    ):
        raise InputError(
            "grid must be an increasing array of two or more values, or a pair of them"
        )
    return axes


def _trapezoid_widths(axis: Floats) -> Floats:
    steps = np.diff(axis)
    return np.asarray((np.r_[0, steps] + np.r_[steps, 0]) / 2)


def _normalised(log_mass: Floats) -> Floats:
    shifted = log_mass - log_mass.max()
    return np.asarray(shifted - logsumexp(shifted))


def _theta(parameters: Any) -> Any:
    return parameters[0] if len(parameters) == 1 else tuple(parameters)


def _shown(parameters: Floats) -> FloatOrArray:
    """Without the last axis, if there is only one parameter."""
    return parameters[..., 0][()] if parameters.shape[-1] == 1 else parameters.copy()
