"""Refusing more accounts and links than one machine can hold."""

from bayesift._base._limits import SpareMemory
from bayesift.screening.neighbours._needed import NeighbourColumns

# In bytes, at the peak.
AN_ACCOUNT, A_KEY, A_COUNT = 64, 8, 4
A_LINKED_ACCOUNT, A_LINKED_FEATURE = 200, 32
# A link to a key that no other account has needs more than a pair does.
A_PAIR, A_LINK_TO_A_KEY = 20, 64


class MemoryBudget:
    def __init__(self, needed: NeighbourColumns) -> None:
        size = AN_ACCOUNT + sum(A_KEY + A_COUNT * len(one) for one in needed.groups.values())
        if needed.linked:
            size += A_LINKED_ACCOUNT + A_LINKED_FEATURE * len(needed.linked)
        self._an_account = size
        self._a_link = A_LINK_TO_A_KEY if any(one.is_by_key for one in needed.linked) else A_PAIR
        self._memory = SpareMemory("take fewer days at a time, or use bayesift.spark")

    def check(self, accounts: int, links: int = 0) -> None:
        what = f"the neighbours of {accounts:,} accounts{f' with {links:,} links' * bool(links)}"
        self._memory.check(what, accounts * self._an_account + links * self._a_link)
