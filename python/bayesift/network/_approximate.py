"""Approximate inference: importance sampling and loopy belief propagation."""

from collections.abc import Sequence
from typing import Any, TypeVar

from bayesift._base._errors import InputError, check_choice, quoted, warn
from bayesift._base._seed import Seed
from bayesift._base._types import is_whole
from bayesift.network._answers import Estimated, Marginals, Posterior, SampledMoments
from bayesift.network._evidence import Findings
from bayesift.network._graph import Graph
from bayesift.network._sampling import native_seed

E = TypeVar("E", bound=Estimated)

DRAWS, MOST_DRAWS = 200_000, 1 << 40
# With fewer effective draws, the standard errors are themselves unreliable.
FEW_DRAWS = 100

# Some nodes, and the keys of their posterior, or None for a continuous one.
Target = tuple[list[int], Sequence[Any] | None]


def checked_draws(draws: int) -> int:
    if not (is_whole(draws) and 0 < draws <= MOST_DRAWS):
        raise InputError(f"draws must be a whole number from 1 to 2**40, not {quoted(draws)}")
    return int(draws)


def estimates(
    graph: Graph,
    targets: dict[Any, Target],
    findings: Findings,
    method: str,
    draws: int,
    seed: Seed,
) -> Marginals:
    check_choice("method", method, ("exact", "sampling", "loopy"))
    if method == "loopy":
        return _loopy(graph, targets, findings)
    nodes = [positions for positions, _ in targets.values()]
    *found, effective = graph.native.sampled(
        nodes, findings, checked_draws(draws), native_seed(seed)
    )
    if effective < FEW_DRAWS:
        warn(
            f"the {draws:,} draws are worth only {effective:.0f}, so the estimates may be further "
            'off than their standard errors say; take more draws, or compare with method="loopy"'
        )
    answers, errors = dict[Any, Any](), dict[Any, Any]()
    for (name, (_, keys)), values, own in zip(targets.items(), *found, strict=True):
        if keys is None:
            answers[name], errors[name] = SampledMoments(values[0], values[1], own[0]), own[0]
        else:
            errors[name] = dict(zip(keys, own, strict=True))
            pairs = zip(keys, values, strict=True)
            answers[name] = _reporting(
                Posterior(pairs), standard_errors=errors[name], effective_draws=effective
            )
    return _reporting(Marginals(answers), standard_errors=errors, effective_draws=effective)


def _loopy(graph: Graph, targets: dict[Any, Target], findings: Findings) -> Marginals:
    if any(len(positions) > 1 for positions, _ in targets.values()):
        raise InputError('loopy belief propagation gives no joint posterior; use method="sampling"')
    beliefs, iterations, converged = graph.native.loopy(findings)
    if not converged:
        warn(
            f"loopy belief propagation has not converged in {iterations} sweeps, so its answer may "
            'be far off; use method="sampling"'
        )
    report, numbers = {"converged": converged, "iterations": iterations}, dict(findings[1])
    answers = (
        SampledMoments(numbers[at], 0.0, 0.0)
        if keys is None
        else _reporting(Posterior(zip(keys, beliefs[at], strict=True)), **report)
        for (at,), keys in targets.values()
    )
    return _reporting(Marginals(zip(targets, answers, strict=True)), **report)


def _reporting(answer: E, **report: object) -> E:
    answer.__dict__ = report
    return answer
