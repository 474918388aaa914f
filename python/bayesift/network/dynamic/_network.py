"""DynamicNetwork."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, Self, cast, overload

import numpy as np

from bayesift._base import _model_file
from bayesift._base._errors import InputError, quoted
from bayesift._base._json import parsed, plain
from bayesift._base._limits import SpareMemory
from bayesift._base._seed import Seed
from bayesift._base._types import ColumnName, FilePath, Floats, Json, TableLike, checked_count
from bayesift.network._evidence import EvidenceMapping
from bayesift.network._families import Edge
from bayesift.network._fitting import Settings
from bayesift.network._graph import Nodes, PublicNode, node_from_json
from bayesift.network._kinds import Kinds
from bayesift.network._learned import FitReport
from bayesift.network._memory import MAX_MEMORY, allocating, check_memory
from bayesift.network._mixture import Mixture
from bayesift.network._network import MAX_ITERATIONS, TOLERANCE, BayesianNetwork
from bayesift.network._prior import TablePrior
from bayesift.network._sampling import frame_of_nodes, native_seed
from bayesift.network.dynamic._fitting import learn_steps
from bayesift.network.dynamic._questions import SequenceEvidence
from bayesift.network.dynamic._steps import Steps

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure


class DynamicNetwork:
    """A belief network over time: a first step, and one that repeats.

    A frame has a row for each step, in order of time. Every column that is named after a node is
    evidence, and a blank is unobserved. Answers are exact, in time linear in the steps.

    Parameters
    ----------
    first_nodes : list of nodes
        Those of the first step.
    later_nodes : list of nodes
        Those of every later step. The parent ``"W[t-1]"`` is the node W in the step before. A node
        that is in only one of the lists is the same in all steps.

    Examples
    --------
    >>> import polars as pl
    >>> import bayesift as bs
    >>> chain = bs.DynamicNetwork(
    ...     [bs.DiscreteNode("worn", [0, 1], table=[0.9, 0.1])],
    ...     [
    ...         bs.DiscreteNode("worn", [0, 1], ["worn[t-1]"], table=[[0.9, 0.1], [0, 1]]),
    ...         bs.GaussianNode("heat", ["worn"], intercept=[40, 60], variance=100),
    ...     ],
    ... )
    >>> chain.smooth(pl.DataFrame({"heat": [38, None, 65]}), "worn")[:, 1].round(2)
    array([0.04, 0.46, 0.83])
    """

    def __init__(self, first_nodes: Nodes, later_nodes: Nodes) -> None:
        self._steps = Steps(first_nodes, later_nodes)
        self._report: FitReport | None = None

    @classmethod
    def fit(
        cls,
        frame: TableLike,
        edges: Iterable[Edge],
        sequence: ColumnName | None = None,
        *,
        alpha: float = 1.0,
        prior: Literal["add-alpha", "bdeu"] = "add-alpha",
        kinds: Kinds = None,
        max_iterations: int = MAX_ITERATIONS,
        tolerance: float = TOLERANCE,
        seed: Seed = 0,
        progress: bool = True,
        max_memory: float = MAX_MEMORY,
    ) -> Self:
        """Learn tables that all steps share, by counting or, with unobserved cells, by EM.

        Parameters
        ----------
        frame : frame or array
            A hidden node is a blank column whose type declares its states: a polars Enum or a
            pandas Categorical.
        edges : list of (parent, child)
            Such as ``[("W[t-1]", "W"), ("W", "O")]``. The columns that they name are the nodes.
        sequence : str, optional
            A column that tells several sequences apart.
        alpha, prior, kinds, max_iterations, tolerance, seed, progress, max_memory : optional
            As for `BayesianNetwork.fit`.

        Returns
        -------
        DynamicNetwork
        """
        settings = Settings(max_iterations, tolerance, max_memory, progress, native_seed(seed))
        network, belief = cls.__new__(cls), TablePrior.named(prior, alpha)
        network._steps, network._report = learn_steps(
            frame, edges, sequence, kinds, belief, settings
        )
        return network

    @property
    def fit_report(self) -> FitReport | None:
        """As for `BayesianNetwork`; `None` for a network that was stated."""
        return self._report

    @property
    def first_nodes(self) -> Mapping[ColumnName, PublicNode]:
        """All nodes of the first step, by name."""
        return MappingProxyType(cast(Any, self._steps.first.by_name))

    @property
    def later_nodes(self) -> Mapping[ColumnName, PublicNode]:
        """All nodes of a later step, by name."""
        return MappingProxyType(
            {node.name: cast(PublicNode, node) for node in self._steps.repeated}
        )

    @property
    def edges(self) -> list[Edge]:
        """Those into a later step, as (parent, child)."""
        return self._steps.later.edges()

    def filter(
        self,
        frame: TableLike,
        target: ColumnName,
        sequence: ColumnName | None = None,
        *,
        max_memory: float = MAX_MEMORY,
    ) -> Floats | Mixture[Floats]:
        """A node's posterior in each step, given the evidence up to that step.

        Parameters
        ----------
        frame : frame or array
            The steps. The target's own column is evidence too.
        target : str
            The node.
        sequence : str, optional
            A column that tells several sequences apart. Their rows may be interleaved.
        max_memory : float, optional
            In bytes, by default 2 GiB.

        Returns
        -------
        array of (rows, states)
            In the order of the frame. A continuous node has a `mean` and a `variance` instead.
        """
        observed = SequenceEvidence.of(self._steps, frame, sequence, max_memory)
        return observed.posteriors(target, sees_future=False)

    def smooth(
        self,
        frame: TableLike,
        target: ColumnName,
        sequence: ColumnName | None = None,
        *,
        max_memory: float = MAX_MEMORY,
    ) -> Floats | Mixture[Floats]:
        """A node's posterior in each step, given all the evidence of its sequence.

        Parameters
        ----------
        frame, target, sequence, max_memory
            As for `filter`.

        Returns
        -------
        array of (rows, states)
            As for `filter`.
        """
        observed = SequenceEvidence.of(self._steps, frame, sequence, max_memory)
        return observed.posteriors(target, sees_future=True)

    def forecast(
        self,
        frame: TableLike,
        target: ColumnName,
        steps: int,
        sequence: ColumnName | None = None,
        *,
        max_memory: float = MAX_MEMORY,
    ) -> Floats | Mixture[Floats]:
        """A node's distribution in each of the steps that follow the evidence.

        Parameters
        ----------
        frame, target, sequence, max_memory
            As for `filter`.
        steps : int
            How many.

        Returns
        -------
        array of (steps, states)
            With `sequence`, there is a first axis of sequences, in the order of their first rows.
        """
        observed = SequenceEvidence.of(self._steps, frame, sequence, max_memory)
        return observed.forecast(target, steps, is_single=sequence is None)

    def most_probable(
        self,
        frame: TableLike,
        sequence: ColumnName | None = None,
        *,
        max_memory: float = MAX_MEMORY,
    ) -> pl.DataFrame:
        """The most probable path: the joint state of all unobserved discrete cells (Viterbi).

        Parameters
        ----------
        frame, sequence, max_memory
            As for `filter`.

        Returns
        -------
        polars.DataFrame
            The rows of the frame, with a column for each discrete node.
        """
        return SequenceEvidence.of(self._steps, frame, sequence, max_memory).most_probable()

    @overload
    def log_probability(
        self, frame: TableLike, sequence: None = ..., *, max_memory: float = ...
    ) -> float: ...
    @overload
    def log_probability(
        self, frame: TableLike, sequence: ColumnName, *, max_memory: float = ...
    ) -> Floats: ...
    def log_probability(
        self,
        frame: TableLike,
        sequence: ColumnName | None = None,
        *,
        max_memory: float = MAX_MEMORY,
    ) -> float | Floats:
        """ln P(evidence), which is -inf if it is impossible.

        Parameters
        ----------
        frame, sequence, max_memory
            As for `filter`.

        Returns
        -------
        float
            With `sequence`, an array with one for each, in the order of their first rows.
        """
        logs = SequenceEvidence.of(self._steps, frame, sequence, max_memory).log_probabilities()
        return float(logs.sum()) if sequence is None else logs

    def sample(
        self,
        steps: int,
        seed: Seed = None,
        *,
        sequences: int | None = None,
        max_memory: float = MAX_MEMORY,
    ) -> pl.DataFrame:
        """Draw a sequence.

        Parameters
        ----------
        steps : int
            Its length.
        seed : int or numpy.random.Generator, optional
            For the same sequence again.
        sequences : int, optional
            Draw so many, and number them in a first column, ``sequence``.
        max_memory : float, optional
            In bytes, by default 2 GiB.

        Returns
        -------
        polars.DataFrame
            A row for each step, and a column for each node.
        """
        import polars as pl

        nodes, steps = self._steps.first.nodes, checked_count("steps", steps)
        count = 1 if sequences is None else checked_count("sequences", sequences)
        if sequences is not None and "sequence" in self.first_nodes:
            raise InputError(
                f"a node is called {quoted('sequence')}; rename it, or draw them singly"
            )
        remedy = "draw several samples with different seeds"
        what, needed = f"{count * steps:,} steps", count * steps * 16 * (len(nodes) + 1)
        check_memory(what, needed, max_memory, remedy)
        SpareMemory(remedy).check(what, needed)
        with allocating(remedy):
            drawn = self._steps.native.sample(count, steps, native_seed(seed))
            frame = frame_of_nodes(zip(nodes, drawn.reshape(-1, len(nodes)).T, strict=True))
        if sequences is None:
            return frame
        return frame.insert_column(0, pl.Series("sequence", np.arange(count).repeat(steps)))

    def unroll(self, steps: int) -> BayesianNetwork:
        """The ordinary network of so many steps, for any other question.

        Parameters
        ----------
        steps : int
            How many.

        Returns
        -------
        BayesianNetwork
            The node W of the first step is called ``"W[0]"``.
        """
        return BayesianNetwork(self._steps.unrolled(checked_count("steps", steps)))

    def to_dot(self) -> str:
        """Describe the first two steps for Graphviz.

        Returns
        -------
        str
            In the DOT language.
        """
        return self.unroll(2).to_dot()

    def plot(self, evidence: EvidenceMapping = None, *, max_memory: float = MAX_MEMORY) -> Figure:
        """A matplotlib figure of the first two steps, with each node's posterior.

        Parameters
        ----------
        evidence : mapping, optional
            By the names that `unroll` gives.
        max_memory : float, optional
            In bytes, by default 2 GiB.

        Returns
        -------
        matplotlib.figure.Figure
            Of up to 300 nodes.
        """
        return self.unroll(2).plot(evidence, max_memory=max_memory)

    def save(self, path: FilePath) -> None:
        """Write the network as JSON that keeps every name, type and bit, for `bayesift.load`.

        Parameters
        ----------
        path : str or path
            The file is gzipped if its name ends in ``.gz``.
        """
        steps = {"first_nodes": self.first_nodes, "later_nodes": self.later_nodes}
        json = {key: [one._arguments() for one in nodes.values()] for key, nodes in steps.items()}
        _model_file.save(path, "DynamicNetwork", json | {"report": plain(self._report)})

    @classmethod
    def _from_json(cls, json: Json) -> Self:
        network = cls(*(map(node_from_json, json[key]) for key in ("first_nodes", "later_nodes")))
        network._report = None if json["report"] is None else parsed(json["report"], FitReport)
        return network

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, DynamicNetwork)
            and self._steps.first.equals(other._steps.first)
            and self._steps.later.equals(other._steps.later)
        )

    def __hash__(self) -> int:
        return hash(self._steps.later.nodes)

    def __repr__(self) -> str:
        return f"<DynamicNetwork of {len(self.first_nodes):,} nodes and {len(self.edges):,} edges>"
