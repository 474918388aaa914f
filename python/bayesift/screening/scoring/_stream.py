"""Scores as an Arrow stream."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from bayesift import _core
from bayesift._base._errors import InputError
from bayesift._base._forks import check_polars_works
from bayesift.screening._results import Summary
from bayesift.screening.scoring._job import Job


class ScoreStream:
    """Scores that are worked out as they are read, which can be done once.

    Whatever takes an Arrow stream takes it, and iterating over it gives polars frames.

    Examples
    --------
    >>> import polars as pl
    >>> import bayesift as bs
    >>> checked = pl.DataFrame({"posts": [0, 0, 0, 5, 7, 9] * 50, "fake": [1, 1, 0, 0, 0, 0] * 50})
    >>> screener = bs.Screener.train(checked)
    >>> scores = screener.score_stream(checked)
    >>> sum(len(frame) for frame in scores), scores.summary.flagged
    (300, 150)
    """

    def __init__(self, _job: Job) -> None:
        self._job, self._tables = _job, _job.tables(may_be_empty=True)
        # So that a missing column is an error now, and the columns' types are known.
        self._waiting = [next(self._tables)]
        self._empty = self._waiting[0].clear()

    @property
    def summary(self) -> Summary | None:
        """What `Screener.score_file` would return, or None until the last row has been read."""
        return self._job.summary

    def __iter__(self) -> Iterator[pl.DataFrame]:
        check_polars_works()
        if not self._waiting:
            raise InputError("the scores have been read already; call score_stream again")
        yield self._waiting.pop()
        yield from self._tables
        self._job.warn_of_drift()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        check_polars_works()
        # A reader may ask for a stream only to learn its columns, and that uses up nothing.
        return _core.stream_frames(self._empty, partial(next, iter(self), None))
