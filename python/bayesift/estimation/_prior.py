"""What every prior offers. A posterior is a prior of the same type."""

from abc import ABC, abstractmethod
from typing import Any, Literal, Self

from numpy.typing import ArrayLike

from bayesift._errors import InputError, check_choice, quoted
from bayesift._types import TableLike, is_whole, positive
from bayesift.estimation._class_moments import ClassMoments
from bayesift.estimation._distributions import Distribution, Seed
from bayesift.estimation._moments import Moments, summarise
from bayesift.estimation._space import Space


class Prior(ABC):
    @abstractmethod
    def update(self, X: TableLike, weights: ArrayLike | None = None) -> Self:
        """The posterior after seeing the samples. All at once equals one by one."""

    @abstractmethod
    def log_evidence(self, X: TableLike, weights: ArrayLike | None = None) -> float:
        """ln p(X), with the parameters integrated out."""

    @abstractmethod
    def mode(self) -> Any:
        """The jointly most probable parameters."""

    @abstractmethod
    def sample(self, n: int, seed: Seed = None) -> Any:
        """Draws of the parameters."""

    def interval(self, level: float = 0.95) -> Any:
        """Each parameter's marginal credible interval (low, high), with equal tails."""
        if positive("level", level) >= 1:
            raise InputError(f"level must lie between 0 and 1, such as 0.95, not {quoted(level)}")
        return self._interval((1 - level) / 2)

    def predictive(
        self,
        method: Literal["exact", "plug-in", "sampled"] = "exact",
        *,
        draws: int = 1000,
        seed: Seed = None,
    ) -> Distribution:
        """The distribution of the next sample: integrated, at the mode, or averaged over draws."""
        check_choice("method", method, ("exact", "plug-in", "sampled"))
        if method != "sampled":
            return self._exact() if method == "exact" else self._plug_in()
        if not (is_whole(draws) and draws >= 1):
            raise InputError(f"draws must be a whole number of at least 1, not {quoted(draws)}")
        return self._sampled(draws, seed)

    @abstractmethod
    def _interval(self, tail: float) -> Any: ...

    @abstractmethod
    def _exact(self) -> Distribution: ...

    @abstractmethod
    def _plug_in(self) -> Distribution: ...

    @abstractmethod
    def _sampled(self, draws: int, seed: Seed) -> Distribution: ...


def observe(space: Space, X: TableLike, weights: ArrayLike | None) -> tuple[Space, ClassMoments]:
    """The moments of samples (or of `Moments`), and the space with any names that they bring."""
    if not isinstance(X, Moments):
        table, named = space.borrow(X)[0], space.named_after(X)
        return named, summarise(named, table, weights)
    if weights is not None:
        raise InputError("Moments have been weighted already; pass weights to Moments.of")
    moments = X._in(space)
    return space.named_like(X._space.columns), moments
