"""Timing: check that the answers agree, then alternate the contestants and compare medians."""

import os
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

import bayesift as bs

Work = Callable[[], Any]

ROUNDS = 5
# A contestant that has taken this many seconds sits out the remaining rounds.
PATIENCE = 6
# A quick call is repeated for this long in each round, so that the clock's grain does not show.
SECONDS_A_ROUND = 0.1

HEADER = (
    "| Work | bayesift | Peer | Times as fast | Target | Times the reference | In reads"
    " | Times one thread |\n|---|--:|---|--:|--:|--:|--:|--:|"
)


def close(ours: Any, theirs: Any) -> None:
    np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-7)


@dataclass(frozen=True)
class Rival:
    name: str
    work: Work
    # Raises unless our result and the rival's agree.
    check: Callable[[Any, Any], None] = close
    # A slow rival does this share of the rows, and its time is scaled up to all of them.
    share: float = 1.0


@dataclass(frozen=True)
class Comparison:
    name: str
    work: Work
    peer: Rival | None = None
    reference: Rival | None = None
    target: float | None = None
    # The input, to compare with one plain read of it on every core.
    data: np.ndarray | None = None
    # Whether the work is large enough for threads, and all of it is bayesift's to share out.
    is_threaded: bool = True


@dataclass(frozen=True)
class Group:
    """Comparisons whose target is for the geometric mean of their ratios."""

    name: str
    members: Iterable[Comparison]
    target: float


def lines(item: Comparison | Group) -> Iterator[str]:
    if isinstance(item, Comparison):
        yield _line(item, _medians(item))
        return
    ratios = []
    for member in item.members:
        yield _line(member, median := _medians(member))
        ratios.append(median["peer"] / median["ours"])
    mean = statistics.geometric_mean(ratios)
    yield f"| **{item.name}** | | | {mean:.1f} | {item.target:g} | | | |"


def fastest(*rivals: Rival) -> Rival:
    return min(rivals, key=lambda rival: _seconds(rival.work))


def _medians(comparison: Comparison) -> dict[str, float]:
    contestants, shares = {"ours": comparison.work}, {}
    result = comparison.work()
    for role, rival in (("peer", comparison.peer), ("reference", comparison.reference)):
        if rival:
            rival.check(result, rival.work())
            contestants[role], shares[role] = rival.work, rival.share
    if (data := comparison.data) is not None:
        contestants["read"] = lambda: read(data)
    if comparison.is_threaded:
        contestants["alone"] = lambda: _on_one_thread(comparison.work)

    times: dict[str, list[float]] = {role: [] for role in contestants}
    for _ in range(ROUNDS):
        for role, work in contestants.items():
            if sum(times[role]) < PATIENCE:
                times[role].append(_seconds(work))
    return {role: statistics.median(times[role]) / shares.get(role, 1) for role in times}


def _line(comparison: Comparison, median: dict[str, float]) -> str:
    ours = median["ours"]
    cells = [
        comparison.name,
        _duration(ours),
        f"{comparison.peer.name}, {_duration(median['peer'])}" if comparison.peer else "",
        f"{median['peer'] / ours:.1f}" if comparison.peer else "",
        f"{comparison.target:g}" if comparison.target else "",
        f"{median['reference'] / ours:.{1 if median['reference'] > ours else 2}f}"
        if comparison.reference
        else "",
        f"{ours / median['read']:.1f}" if "read" in median else "",
        f"{median['alone'] / ours:.1f}" if "alone" in median else "",
    ]
    return f"| {' | '.join(cells)} |"


def _on_one_thread(work: Work) -> None:
    bs.set_threads(1)
    work()
    bs.set_threads(None)


def read(data: np.ndarray) -> None:
    cores = os.cpu_count() or 1
    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(np.max, np.array_split(data.ravel(order="K").view(np.uint8), cores)))


def _seconds(work: Work) -> float:
    times: list[float] = []
    deadline = time.perf_counter() + SECONDS_A_ROUND
    while not times or time.perf_counter() < deadline:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def _duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1e3:,.0f} ms" if seconds >= 0.01 else f"{seconds * 1e3:.1f} ms"
