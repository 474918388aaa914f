"""The recent accounts in memory, for counting groups as accounts sign up."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from bayesift import _core
from bayesift._base._errors import warn
from bayesift._base._limits import SpareMemory
from bayesift._columns._kinds import CategoryKind
from bayesift._tables._mappings import cells_of
from bayesift._tables._rejects import Rejects
from bayesift._tables._sources import Source
from bayesift.screening.features import GroupCount, Key
from bayesift.screening.labels._ids import Ids
from bayesift.screening.neighbours._needed import ID, TIME, NeighbourColumns
from bayesift.screening.trained._model import Model

# In bytes, at the peak.
AN_ACCOUNT, A_KEY = 200, 100


class History:
    """The accounts that arrived lately, as far as a screener's groups need them.

    Get one from `Screener.history`. It forgets an account once that is older than the longest
    window. Threads may share it, but each process has its own. ``len`` gives the accounts held.

    Examples
    --------
    >>> import polars as pl
    >>> import bayesift as bs
    >>> rows = [(1.7e9 + 60 * n, n // 4 if n % 8 < 4 else -n, n % 8 < 4) for n in range(800)]
    >>> checked = pl.DataFrame(rows, ["at", "device", "fake"], orient="row")
    >>> checked = checked.with_columns(pl.from_epoch("at"))
    >>> screener = bs.Screener.train(checked, time="at", groups=["device"])
    >>> history = screener.history()
    >>> history.add({"at": "2025-01-01T10:00:00Z", "device": 7})
    >>> max(history.counts({"at": "2025-01-01T10:01:00Z", "device": 7}).values())
    1
    """

    def __init__(self, _model: Model, _earlier: Iterable[Source]) -> None:
        self._needed = needed = NeighbourColumns.of(_model, GroupCount)
        counts = [one for each in needed.groups.values() for one in each]
        self._features = [one.name for one in counts]
        self._native = _core.History(
            [[one.microseconds for one in each] for each in needed.groups.values()]
        )
        if not counts:
            return
        self._clock, id = counts[0].clock, _model.id or "(id)"
        kinds = {id: CategoryKind(), **needed.kinds}
        self._names, self._optional = list(kinds), [id]
        keys = [Key(self._clock.column), Key(id), *needed.groups]
        natives = [
            (key.native(is_text=key is not keys[0]), [self._names.index(key.column)])
            for key in keys
        ]
        self._recipe = _core.Recipe(self._names, list(kinds.values()), natives)
        self._memory = SpareMemory("share the accounts among machines, or use score with context=")
        self._an_account = AN_ACCOUNT + A_KEY * len(needed.groups)
        self._extend(_earlier)

    def add(self, account: Mapping[str, Any]) -> None:
        """Let an account count in the groups of later ones.

        Parameters
        ----------
        account : mapping
            It needs the time and the group columns. It replaces any account with the same id.
        """
        if self._features:
            # Adding comes first, since that is when old accounts are forgotten.
            self._native.add(*self._arrival(account))
            self._check_size(len(self._native))

    def counts(self, account: Mapping[str, Any]) -> dict[str, int | None]:
        """How many earlier accounts share each of an account's keys.

        Parameters
        ----------
        account : mapping
            As for `add`. It never counts itself, so it may be added before or after.

        Returns
        -------
        dict
            By the feature's name, with None for a blank key or time. An account that has these
            entries too can be scored with no history, as in another process.
        """
        if not self._features:
            return {}
        counts, has_forgotten = self._native.counts(*self._arrival(account))
        if has_forgotten:
            warn(
                "an account is over an hour older than the latest in the history, which has "
                "forgotten some that it may have counted; use score with context= for such accounts"
            )
        return dict(zip(self._features, counts, strict=True))

    def __len__(self) -> int:
        return len(self._native)

    def __repr__(self) -> str:
        return f"<History of {len(self):,} accounts>"

    def _arrival(self, account: Mapping[str, Any]) -> tuple[int | None, list[str | None]]:
        cells = cells_of(account, self._names, self._optional)[0]
        time, *names = self._recipe.derive(cells, 0)[0]
        is_known = time is not None and abs(time := time * self._clock.unit) < 2**63
        return round(time) if is_known else None, names

    def _check_size(self, accounts: int) -> None:
        if (needed := accounts * self._an_account) > self._memory.size:
            self._memory.check(f"a history of {accounts:,} accounts", needed)

    def _extend(self, sources: Iterable[Source]) -> None:
        needed, parts, kept = self._needed, list[pl.DataFrame](), 0
        for batch in (batch for source in sources for batch in needed.batches(source)):
            parts.append(needed.facts(Rejects(remedy="").sift(batch)))
            if sum(map(len, parts)) > 2 * kept:
                parts = [self._recent(parts)]
                self._check_size(kept := len(parts[0]))
        if parts:
            self._check_size(len(facts := self._recent(parts).sort(TIME)))
            hashes = facts.select(pl.col(ID) * bool(needed.id), *map(needed.fact_of, needed.groups))
            self._native.extend(facts[TIME].to_numpy(), hashes.to_numpy().astype(np.uint64))

    def _recent(self, parts: list[pl.DataFrame]) -> pl.DataFrame:
        facts, time = pl.concat(parts), pl.col(TIME)
        if self._needed.id:
            facts = facts.filter(Ids(ids := facts[ID].to_numpy(), ids != 0).are_last())
        # The present is the median of the latest times, so some may be far too late.
        return facts.filter(time >= time.top_k(_core.WITNESSES).min() - self._native.span)
