"""Refusing work that is too large, before it is allocated."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from bayesift import _core
from bayesift._base._errors import TooLarge

# 32 GiB of float64.
MAX_RESULT_CELLS = 1 << 32
# So many bytes are never refused: the allocator may well have them at hand.
SMALL = 1 << 24
# For the batches that are being read.
RESERVE = 1 << 28


class SpareMemory:
    """What the process could still take when this was made. Native code aborts if it runs out,
    and a container is killed, so whatever grows with the input is checked first."""

    def __init__(self, remedy: str) -> None:
        self.size, self._remedy = _spare_bytes(), remedy

    def check(self, what: str, needed: int, **fields: Any) -> None:
        if needed > self.size:
            raise TooLarge(
                f"{what} would need about {-(-needed >> 20):,} MiB, and this process has "
                f"{int(self.size) >> 20:,} MiB to spare; {self._remedy}",
                **fields,
            )


def check_model_size(what: str, cells: int) -> None:
    if cells > _core.MAX_CELLS:
        raise _too_large(what, cells, _core.MAX_CELLS, "use fewer classes, categories or columns")


def check_result_size(rows: int, cells_each: int) -> None:
    if (cells := int(rows) * cells_each) > MAX_RESULT_CELLS:
        what = f"a result of {rows:,} by {cells_each:,} numbers"
        raise _too_large(what, cells, MAX_RESULT_CELLS, "ask for it in batches")


def _spare_bytes() -> float:
    """The least of the machine's, its container's and the process's, where those can be told."""
    spare, used = [float("inf")], dict.fromkeys(("size", "resident", "data"), 0)
    with suppress(AttributeError, ImportError):
        import resource

        page = resource.getpagesize()
        with suppress(OSError):
            pages = Path("/proc/self/statm").read_text().split()
            used = {name: int(pages[at]) * page for name, at in zip(used, (0, 1, 5), strict=True)}
        spare.append(os.sysconf("SC_PHYS_PAGES") * page - used["resident"])
        for kind, name in ((resource.RLIMIT_AS, "size"), (resource.RLIMIT_DATA, "data")):
            if (limit := resource.getrlimit(kind)[0]) > 0:
                spare.append(limit - used[name])
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            spare.append(int(Path("/sys/fs/cgroup", name).read_text()) - used["resident"])
    return max(min(spare) - RESERVE, min(spare) / 2, SMALL)


def _too_large(what: str, cells: int, limit: int, remedy: str) -> TooLarge:
    # Rounded up in whole numbers, since a size may be too large for a float.
    return TooLarge(
        f"{what} would need {-(-cells >> 27):,} GiB, over the limit of {limit >> 27} GiB; {remedy}"
    )
