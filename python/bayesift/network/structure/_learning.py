"""learn_structure."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from numpy.typing import ArrayLike

from bayesift._base._progress import status_line
from bayesift._base._seed import Seed
from bayesift._base._types import TableLike
from bayesift.network._cases import Cases
from bayesift.network._evidence import as_table
from bayesift.network._families import Edge
from bayesift.network._kinds import Kinds
from bayesift.network._sampling import native_seed
from bayesift.network.structure._search import GraphSearch, Tiers


def learn_structure(
    frame: TableLike,
    score: Literal["bic", "bdeu"] = "bic",
    *,
    method: Literal["search", "chow-liu"] = "search",
    max_parents: int | None = None,
    required: Iterable[Edge] = (),
    forbidden: Iterable[Edge] = (),
    tiers: Tiers = (),
    kinds: Kinds = None,
    alpha: float = 1.0,
    weights: ArrayLike | None = None,
    seed: Seed = 0,
    progress: bool = True,
) -> list[Edge]:
    """Learn which columns depend directly on which.

    Parameters
    ----------
    frame : frame or array
        Floats are Gaussian, and never the parents of discrete columns. Missing cells are
        drawn from successive drafts of the network.
    score : {"bic", "bdeu"}, optional
        What the search maximises. Gaussian nodes are scored by BIC under both.
    method : {"search", "chow-liu"}, optional
        The second gives the tree of greatest likelihood.
    max_parents : int, optional
        The most parents of any node.
    required, forbidden : list of (parent, child), optional
        Forbidding an edge does not forbid its reverse.
    tiers : list of lists of columns, optional
        No edge leads from a later tier to an earlier one. A column in no tier is free.
    kinds, weights : optional
        As for `BayesianNetwork.fit`.
    alpha : float, optional
        BDeu's equivalent sample size.
    seed : int or numpy.random.Generator, optional
        The same seed gives the same graph on any number of threads.
    progress : bool, optional
        Show the rounds, if standard error is a terminal.

    Returns
    -------
    list of (parent, child)
        For `BayesianNetwork.fit`.

    Examples
    --------
    >>> import polars as pl
    >>> import bayesift as bs
    >>> rows = pl.DataFrame({"rain": [0, 0, 0, 1] * 50, "wet": [0, 0, 1, 1] * 50})
    >>> bs.learn_structure(rows, tiers=[["rain"], ["wet"]])
    [('rain', 'wet')]
    """
    table, seed = as_table(frame), native_seed(seed)
    search = GraphSearch.of(table, score, method, max_parents, required, forbidden, tiers, alpha)
    search.check(cases := Cases.of(table, weights, kinds))
    with status_line("Learning the graph", progress) as show:
        return search.run(cases, seed, show)
