"""The base class of priors. A posterior is a prior of the same type."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Generic, Literal, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from bayesift._base._errors import InputError, check_choice, warn
from bayesift._base._seed import Seed
from bayesift._base._types import Floats, TableLike, as_floats, checked_count, checked_level
from bayesift._columns._weights import check_weights
from bayesift.estimation._class_moments import ClassMoments
from bayesift.estimation._distributions import Distribution
from bayesift.estimation._moments import Moments, summarise
from bayesift.estimation._space import Space

# The forms of a prior's credible interval, and of its predictive distribution.
T = TypeVar("T")
D = TypeVar("D", bound=Distribution)


class Prior(ABC, Generic[T, D]):
    @abstractmethod
    def update(self, X: TableLike, weights: ArrayLike | None = None) -> Self:
        """Learn from samples. All at once gives the same as one by one.

        Parameters
        ----------
        X : array, frame or Moments
            The samples. One with a missing cell is left out, with a warning.
        weights : array, optional
            How often each sample counts.

        Returns
        -------
        same type
            The posterior. This prior stays as it is.
        """

    @abstractmethod
    def log_evidence(self, X: TableLike, weights: ArrayLike | None = None) -> float:
        """How probable some samples are, with the parameters integrated out.

        Parameters
        ----------
        X, weights
            As for `update`.

        Returns
        -------
        float
            ln p(X), for the samples in their given order.
        """

    @abstractmethod
    def mode(self) -> object:
        """Find the jointly most probable parameters.

        Returns
        -------
        float, ndarray or GaussianParameters
            In the form of one draw.
        """

    @abstractmethod
    def sample(self, n: int, seed: Seed = None) -> object:
        """Draw parameters from this belief.

        Parameters
        ----------
        n : int
            The number of draws.
        seed : int or numpy.random.Generator, optional
            For the same draws again.

        Returns
        -------
        ndarray or GaussianParameters
            With a first axis of draws.
        """

    def interval(self, level: float = 0.95) -> T:
        """Each parameter's marginal credible interval, with equal tails.

        Parameters
        ----------
        level : float, optional
            The probability that it holds.

        Returns
        -------
        (low, high) or GaussianIntervals
            The latter from `NormalInverseWishart`.
        """
        return self._interval((1 - checked_level(level)) / 2)

    def predictive(
        self,
        method: Literal["exact", "plug-in", "sampled"] = "exact",
        *,
        draws: int = 1000,
        seed: Seed = None,
    ) -> D:
        """The distribution of the next sample.

        Parameters
        ----------
        method : {"exact", "plug-in", "sampled"}, optional
            With the parameters integrated out, set to their mode, or averaged over draws.
        draws, seed : int, optional
            For ``"sampled"``.

        Returns
        -------
        Distribution
            It has `pdf` and `logpdf`.
        """
        check_choice("method", method, ("exact", "plug-in", "sampled"))
        if method != "sampled":
            return self._exact() if method == "exact" else self._plug_in()
        return self._sampled(checked_count("draws", draws), seed)

    @abstractmethod
    def _interval(self, tail: float) -> T: ...

    @abstractmethod
    def _exact(self) -> D: ...

    @abstractmethod
    def _plug_in(self) -> D: ...

    @abstractmethod
    def _sampled(self, draws: int, seed: Seed) -> D: ...


def present_samples(X: TableLike, weights: ArrayLike | None) -> tuple[Floats, Floats | None]:
    """The samples, with weight 0 for each that has a missing cell."""
    samples = np.atleast_1d(as_floats("X", X))
    checked = check_weights(weights, len(samples), "weights")
    is_missing = np.isnan(samples).any(axis=tuple(range(1, samples.ndim)))
    if not is_missing.any():
        return samples, checked
    counts = np.ones(len(samples)) if checked is None else checked
    if left_out := np.count_nonzero(counts[is_missing]):
        warn(f"left out {left_out:,} of {len(samples):,} samples for a missing cell")
    return np.where(np.isnan(samples), 0, samples), np.where(is_missing, 0, counts)


def observe(space: Space, X: TableLike, weights: ArrayLike | None) -> tuple[Space, ClassMoments]:
    """The moments of samples (or of `Moments`), and the space with any names that they bring."""
    if not isinstance(X, Moments):
        table, named = space.borrow(X)[0], space.named_after(X)
        return named, summarise(named, table, weights)
    if weights is not None:
        raise InputError("Moments have been weighted already; pass weights to Moments.of")
    moments = X._in(space)
    return space.named_like(X._space.columns), moments
