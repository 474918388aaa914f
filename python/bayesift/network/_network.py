"""BayesianNetwork."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence, Sized
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, Self, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from bayesift._base import _model_file
from bayesift._base._errors import InputError, check_choice
from bayesift._base._files import suffix_of
from bayesift._base._seed import Seed
from bayesift._base._turns import change, in_turn
from bayesift._base._types import Category, ColumnName, FilePath, Floats, Json, TableLike
from bayesift._columns._storage import is_frame
from bayesift.network import _analysis
from bayesift.network._analysis import Information, Sensitivity
from bayesift.network._answers import Marginals, Posterior, SampledMoments
from bayesift.network._approximate import DRAWS, Target, estimates
from bayesift.network._cases import Cases
from bayesift.network._edges import check_acyclic, checked_edges
from bayesift.network._evidence import EvidenceMapping, as_table, findings, frame_evidence
from bayesift.network._families import Edge, families_for, families_in
from bayesift.network._fitting import Settings, learn
from bayesift.network._graph import Graph, Nodes, PublicNode, node_from_json
from bayesift.network._interventions import intervened
from bayesift.network._kinds import Kinds
from bayesift.network._learned import FitReport, SufficientStatistics
from bayesift.network._likelihood import Likelihood
from bayesift.network._memory import MAX_MEMORY, budget
from bayesift.network._mixture import Mixture
from bayesift.network._nodes import states_of
from bayesift.network._posteriors import (
    all_posteriors,
    best_states,
    joint_keys,
    joint_posterior,
    posterior,
    row_posteriors,
)
from bayesift.network._prior import TablePrior
from bayesift.network._reading import naming, read_nodes
from bayesift.network._sampling import native_seed, sample_frame
from bayesift.network._separation import is_separated, markov_blanket
from bayesift.network._writing import dot_text, write_network

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

MAX_ITERATIONS = 500
TOLERANCE = 1e-7

Method = Literal["exact", "sampling", "loopy"]


class BayesianNetwork:
    """A belief network: a directed acyclic graph, with a distribution at each node.

    State one from its nodes, open one with `read`, or learn one with `fit`. Then ask what
    some evidence implies. Evidence maps the names of nodes to states, numbers or a
    `Likelihood`; `None` and NaN are unobserved.

    Parameters
    ----------
    nodes : list of nodes
        Each is a `DiscreteNode`, `GaussianNode`, `NoisyOrNode` or `NoisyMaxNode`, in any
        order.

    Examples
    --------
    >>> import bayesift as bs
    >>> rain = bs.DiscreteNode("rain", ["no", "yes"], table=[0.8, 0.2])
    >>> wet = bs.DiscreteNode("wet", ["no", "yes"], ["rain"], table=[[0.95, 0.05], [0.2, 0.8]])
    >>> net = bs.BayesianNetwork([rain, wet])
    >>> round(net.query("rain", {"wet": "yes"})["yes"], 3)
    0.8
    """

    def __init__(self, nodes: Nodes) -> None:
        self._graph = Graph(nodes)
        self._learned: SufficientStatistics | None = None

    @classmethod
    def fit(
        cls,
        frame: TableLike,
        edges: Iterable[Edge],
        alpha: float = 1.0,
        *,
        prior: Literal["add-alpha", "bdeu"] = "add-alpha",
        kinds: Kinds = None,
        weights: ArrayLike | None = None,
        max_iterations: int = MAX_ITERATIONS,
        tolerance: float = TOLERANCE,
        seed: Seed = 0,
        progress: bool = True,
        max_memory: float = MAX_MEMORY,
    ) -> Self:
        """Learn the tables of a graph from rows.

        Parameters
        ----------
        frame : frame or array
            Every column becomes a node. Floats are Gaussian, and fitted by maximum likelihood.
        edges : list of (parent, child)
            The graph, such as `learn_structure` gives.
        alpha : float, optional
            The pseudo-count of a discrete table. 0 is maximum likelihood.
        prior : {"add-alpha", "bdeu"}, optional
            Whether each cell gets `alpha`, or all the cells of a table share it.
        kinds : mapping, optional
            ``"categorical"`` or ``"number"`` for each column whose type would mislead, such as a
            count that is stored as integers.
        weights : array, optional
            How often each row counts.
        max_iterations, tolerance : optional
            With missing cells, EM runs until an iteration gains at most `tolerance` a row.
        progress : bool, optional
            Show EM's progress, if standard error is a terminal.
        seed : int or numpy.random.Generator, optional
            Starts EM for a column that is never observed.
        max_memory : float, optional
            In bytes, by default 2 GiB. Work that needs more raises `TooLarge` at once.

        Returns
        -------
        BayesianNetwork
            It keeps its counts, so it can take more rows.
        """
        settings = Settings(max_iterations, tolerance, max_memory, progress, native_seed(seed))
        belief, cases = TablePrior.named(prior, alpha), Cases.of(as_table(frame), weights, kinds)
        checked = checked_edges(edges, list(cases.states), "edges")
        check_acyclic(cases.states, checked)
        return cls._of(
            *learn(
                SufficientStatistics(families_for(cases.states, checked), belief), cases, settings
            )
        )

    @in_turn
    def partial_fit(
        self,
        frame: TableLike,
        *,
        weights: ArrayLike | None = None,
        prior_rows: float | None = None,
        max_iterations: int = MAX_ITERATIONS,
        tolerance: float = TOLERANCE,
        progress: bool = True,
        max_memory: float = MAX_MEMORY,
    ) -> Self:
        """Add a batch of rows, in place. Any split of complete rows equals one `fit`.

        Parameters
        ----------
        frame : frame or array
            It has a column for each node. A fitted network takes new states as they come.
        prior_rows : float, optional
            For a network that was stated: how many rows each row of its tables is worth.
        weights, max_iterations, tolerance, progress, max_memory : optional
            As for `fit`.

        Returns
        -------
        self
            The updated network.
        """
        settings = Settings(max_iterations, tolerance, max_memory, progress)
        earlier = self._basis(prior_rows)
        is_closed = earlier.prior.stated is not None
        cases = Cases.like(earlier.states, frame, weights, is_closed=is_closed)
        learned, graph = learn(earlier.with_states(cases.states), cases, settings)
        change(self, {"_learned": learned, "_graph": graph})
        return self

    def merge(self, other: BayesianNetwork) -> Self:
        """Combine two networks that were fitted to different rows.

        Parameters
        ----------
        other : BayesianNetwork
            With the same nodes and edges.

        Returns
        -------
        BayesianNetwork
            A new network, with this one's prior, fitted to the rows of both.
        """
        if not isinstance(other, BayesianNetwork):
            raise InputError(f"cannot merge {type(other).__name__} into BayesianNetwork")
        if self._learned is None or other._learned is None:
            raise InputError(
                "cannot merge a network that was stated or read from another tool's file, since it "
                "has no counts; merge those from fit or partial_fit"
            )
        learned = self._learned.merge(other._learned)
        learned.warn_of_floors(estimates := learned.estimates())
        return self._of(learned, learned.graph(estimates))

    @property
    def fit_report(self) -> FitReport | None:
        """The latest fit's `log_likelihood`, and EM's `converged`, `iterations` and `history`.

        `None` for a network that was stated or merged.
        """
        return None if self._learned is None else self._learned.report

    @property
    def nodes(self) -> Mapping[ColumnName, PublicNode]:
        """The nodes by name, in the order given."""
        return MappingProxyType(cast(Any, self._graph.by_name))

    @property
    def edges(self) -> list[tuple[ColumnName, ColumnName]]:
        """Each edge as (parent, child)."""
        return self._graph.edges()

    @overload
    def query(
        self,
        target: ColumnName,
        evidence: EvidenceMapping = ...,
        *,
        method: Literal["exact"] = ...,
        draws: int = ...,
        seed: Seed = ...,
        max_memory: float = ...,
    ) -> Posterior[Category] | Mixture[float]: ...
    @overload
    def query(
        self,
        target: ColumnName,
        evidence: EvidenceMapping = ...,
        *,
        method: Method,
        draws: int = ...,
        seed: Seed = ...,
        max_memory: float = ...,
    ) -> Posterior[Category] | Mixture[float] | SampledMoments: ...
    @overload
    def query(
        self,
        target: list[str] | list[int] | list[ColumnName] | tuple[ColumnName, ...],
        evidence: EvidenceMapping = ...,
        *,
        method: Method = ...,
        draws: int = ...,
        seed: Seed = ...,
        max_memory: float = ...,
    ) -> Posterior[tuple[Category, ...]]: ...
    def query(
        self,
        target: ColumnName | Sequence[ColumnName],
        evidence: EvidenceMapping = None,
        *,
        method: Method = "exact",
        draws: int = DRAWS,
        seed: Seed = 0,
        max_memory: float = MAX_MEMORY,
    ) -> Posterior[Any] | Mixture[float] | SampledMoments:
        """Find a node's distribution, given some evidence.

        Parameters
        ----------
        target : str, int or list
            The node, or several discrete ones for their joint posterior.
        evidence : mapping, optional
            What is known: a state, a number or a `Likelihood` for some nodes.
        method : {"exact", "sampling", "loopy"}, optional
            The last two estimate, where the first needs too much memory.
        draws, seed : int, optional
            For sampling.
        max_memory : float, optional
            In bytes, by default 2 GiB. Work that needs more raises `TooLarge` at once.

        Returns
        -------
        Posterior or Mixture
            A dict from state to probability, whose keys are tuples for several nodes. A
            continuous node gives a `Mixture`, or by sampling `SampledMoments`.
        """
        graph, found, most = self._graph, findings(self._graph, evidence), budget(max_memory)
        if method != "exact":
            is_joint = isinstance(target, list | tuple)
            asked = (
                joint_keys(graph, cast(Any, target), most) if is_joint else _target(graph, target)
            )
            return estimates(graph, {0: asked}, found, method, draws, seed)[0]
        if isinstance(target, list | tuple):
            return joint_posterior(graph, target, found, most)
        return posterior(graph, graph.position(target), found, most)

    def marginals(
        self,
        evidence: EvidenceMapping = None,
        *,
        method: Method = "exact",
        draws: int = DRAWS,
        seed: Seed = 0,
        max_memory: float = MAX_MEMORY,
    ) -> Marginals:
        """Find the distribution of every node, more quickly than by a `query` for each.

        Parameters
        ----------
        evidence, method, draws, seed, max_memory : optional
            As for `query`.

        Returns
        -------
        Marginals
            A dict from each node's name to what `query` gives.
        """
        graph, found = self._graph, findings(self._graph, evidence)
        if method == "exact":
            return all_posteriors(graph, found, budget(max_memory))
        targets = {node.name: ([at], states_of(node)) for at, node in enumerate(graph.nodes)}
        return estimates(graph, dict(targets), found, method, draws, seed)

    def most_probable(
        self,
        evidence: EvidenceMapping = None,
        nodes: Sequence[ColumnName] | None = None,
        *,
        max_memory: float = MAX_MEMORY,
    ) -> dict[ColumnName, Category]:
        """Find the most probable joint state of the unobserved discrete nodes.

        Parameters
        ----------
        evidence : mapping, optional
            What is known: a state, a number or a `Likelihood` for some nodes.
        nodes : list, optional
            Only these. The others are summed out, which can change the answer. Continuous nodes
            always are.
        max_memory : float, optional
            In bytes, by default 2 GiB. Work that needs more raises `TooLarge` at once.

        Returns
        -------
        dict
            From node to state.
        """
        return best_states(self._graph, nodes, findings(self._graph, evidence), budget(max_memory))

    @overload
    def log_probability(  # type: ignore[overload-overlap]
        self, evidence: EvidenceMapping = ..., *, max_memory: float = ...
    ) -> float: ...
    @overload
    def log_probability(self, evidence: Sized, *, max_memory: float = ...) -> Floats: ...
    def log_probability(
        self, evidence: EvidenceMapping | TableLike = None, *, max_memory: float = MAX_MEMORY
    ) -> float | Floats:
        """Find how probable some evidence is.

        Parameters
        ----------
        evidence : mapping or frame, optional
            As for `query`, or as for `predict_proba`.
        max_memory : float, optional
            In bytes, by default 2 GiB. Work that needs more raises `TooLarge` at once.

        Returns
        -------
        float or ndarray
            ln P(evidence), for a frame that of each row. It is -inf if that is impossible.
        """
        graph, most = self._graph, budget(max_memory)
        if is_frame(evidence) or isinstance(evidence, np.ndarray):
            return graph.native.log_probabilities(frame_evidence(graph, evidence), most)
        log = graph.native.log_probability(findings(graph, evidence), most)
        values = () if evidence is None else (value for _, value in evidence.items())
        return log + sum(math.log(max(one.weights)) for one in values if type(one) is Likelihood)

    def predict_proba(
        self,
        frame: TableLike,
        target: ColumnName,
        *,
        impossible: Literal["raise", "nan"] = "raise",
        max_memory: float = MAX_MEMORY,
    ) -> Floats | Mixture[Floats]:
        """Find a node's distribution in each row of a frame.

        Parameters
        ----------
        frame : frame or array
            Every column that is named after another node is evidence. A blank is unobserved.
        target : str or int
            The node.
        impossible : {"raise", "nan"}, optional
            What to do with a row of probability zero.
        max_memory : float, optional
            In bytes, by default 2 GiB. Work that needs more raises `TooLarge` at once.

        Returns
        -------
        ndarray or Mixture
            As (rows, states). A continuous node has a `mean` and a `variance` for each row.
        """
        check_choice("impossible", impossible, ("raise", "nan"))
        graph, position = self._graph, self._graph.position(target)
        evidence = frame_evidence(graph, frame, graph.nodes[position])
        return row_posteriors(graph, position, evidence, impossible == "nan", budget(max_memory))

    def sample(
        self,
        n: int,
        seed: Seed = None,
        *,
        evidence: EvidenceMapping = None,
        max_memory: float = MAX_MEMORY,
    ) -> pl.DataFrame:
        """Draw independent rows.

        Parameters
        ----------
        n : int
            How many.
        seed : int or numpy.random.Generator, optional
            For the same rows again.
        evidence : mapping, optional
            The rows are then drawn from the exact posterior.
        max_memory : float, optional
            In bytes, by default 2 GiB. Work that needs more raises `TooLarge` at once.

        Returns
        -------
        polars.DataFrame
            A column for each node.
        """
        return sample_frame(self._graph, n, findings(self._graph, evidence), seed, max_memory)

    def do(self, values: Mapping[Any, Any]) -> Self:
        """A new network in which some nodes are set, rather than seen.

        Parameters
        ----------
        values : mapping
            Each node is cut from its parents, and fixed at this state or number.

        Returns
        -------
        BayesianNetwork
        """
        return self._of(None, intervened(self._graph, values))

    def information(
        self,
        target: ColumnName,
        evidence: EvidenceMapping = None,
        loss: ArrayLike | None = None,
        *,
        max_memory: float = MAX_MEMORY,
    ) -> Information:
        """What to observe next: each discrete node's value, given the evidence.

        Parameters
        ----------
        target : str or int
            A discrete node.
        evidence : mapping, optional
            What is known already.
        loss : table, optional
            ``loss[action][state]``, as for `decide`.
        max_memory : float, optional
            In bytes, by default 2 GiB.

        Returns
        -------
        Information
            A dict from node to bits about the target or, with `loss`, to the expected loss saved.
            The best comes first, and its `plot` draws them.
        """
        graph, found = self._graph, findings(self._graph, evidence)
        return _analysis.information(graph, target, found, loss, budget(max_memory))

    def sensitivity(
        self,
        target: ColumnName,
        state: Category,
        evidence: EvidenceMapping = None,
        *,
        max_memory: float = MAX_MEMORY,
    ) -> Sensitivity:
        """How one probability changes with each number in the tables.

        Parameters
        ----------
        target, state, evidence
            The probability is ``query(target, evidence)[state]``.
        max_memory : float, optional
            In bytes, by default 2 GiB.

        Returns
        -------
        Sensitivity
            A dict from each discrete node to the derivatives, in the shape of its table. As a cell
            rises, the rest of its row falls in proportion. Its `plot` draws the largest.
        """
        graph = (
            Graph(self._graph.nodes, _analysis.MOST_TABLED) if self._graph.chains else self._graph
        )
        return _analysis.sensitivity(
            graph, target, state, findings(graph, evidence), budget(max_memory)
        )

    def credible_interval(
        self,
        target: ColumnName,
        evidence: EvidenceMapping = None,
        level: float = 0.95,
        *,
        draws: int = 20_000,
        seed: Seed = 0,
        max_memory: float = MAX_MEMORY,
    ) -> dict[Category, tuple[float, float]]:
        """How sure a fitted network is of a posterior, given the rows behind its tables.

        Parameters
        ----------
        target, evidence
            As for `query`. The target is discrete.
        level : float, optional
            The probability that each central interval holds.
        draws, seed : int, optional
            So many sets of tables are drawn from their Dirichlet posteriors.
        max_memory : float, optional
            In bytes, by default 2 GiB.

        Returns
        -------
        dict
            From each state to (low, high).
        """
        graph, learned = self._graph, self._learned
        found, drawn = findings(graph, evidence), (draws, native_seed(seed))
        return _analysis.credible_interval(
            graph, learned, target, found, level, drawn, budget(max_memory)
        )

    def markov_blanket(self, node: ColumnName) -> set[ColumnName]:
        """The nodes that, once known, leave a node independent of all others.

        Parameters
        ----------
        node : str or int
            Its name.

        Returns
        -------
        set
            Its parents, its children, and their other parents.
        """
        return markov_blanket(self._graph, node)

    def is_independent(
        self,
        a: ColumnName | Iterable[ColumnName],
        b: ColumnName | Iterable[ColumnName],
        given: Iterable[ColumnName] = (),
    ) -> bool:
        """Whether the graph makes two nodes independent, whatever its tables are (d-separation).

        Parameters
        ----------
        a, b : name, or list of names
            The nodes to ask about.
        given : list, optional
            The nodes that are observed.

        Returns
        -------
        bool
        """
        return is_separated(self._graph, a, b, given)

    def to_dot(self) -> str:
        """Describe the graph for Graphviz.

        Returns
        -------
        str
            In the DOT language.
        """
        return dot_text(self._graph)

    def plot(self, evidence: EvidenceMapping = None, *, max_memory: float = MAX_MEMORY) -> Figure:
        """Draw the graph, with each node's posterior as bars.

        Parameters
        ----------
        evidence, max_memory : optional
            As for `query`.

        Returns
        -------
        matplotlib.figure.Figure
            Of up to 300 nodes.
        """
        from bayesift.network._picture import draw

        return draw(self._graph, findings(self._graph, evidence), budget(max_memory))

    @classmethod
    def read(cls, path: FilePath, *, encoding: str = "utf-8-sig") -> Self:
        """Open a network from another program's file, or from one of `save`.

        Parameters
        ----------
        path : str or path
            A .bif, .net, .xml (XMLBIF), .xdsl or .json file, which may be gzipped.
        encoding : str, optional
            That of a .bif or .net file.

        Returns
        -------
        BayesianNetwork
            The network in the file.
        """
        if suffix_of(path)[0] == ".json":
            network = _model_file.load(path)
            if not isinstance(network, cls):
                raise InputError(f"{path} holds a {type(network).__name__}, not a network")
            return network
        nodes = read_nodes(path, encoding)
        with naming(path):
            return cls(nodes)

    def write(self, path: FilePath) -> None:
        """Write the network for another program. A format that cannot hold it refuses it.

        Parameters
        ----------
        path : str or path
            A .bif, .net or .json file.
        """
        if suffix_of(path)[0] == ".json":
            self.save(path)
        else:
            write_network(self._graph, path)

    @in_turn
    def save(self, path: FilePath) -> None:
        """Write the network as JSON that keeps every name, type and bit, for `bayesift.load`.

        Parameters
        ----------
        path : str or path
            The file is gzipped if its name ends in ``.gz``.
        """
        model: Json = {"nodes": [node._arguments() for node in self._graph.nodes]}
        if self._learned is not None:
            model["learned"] = self._learned.to_json()
        _model_file.save(path, "BayesianNetwork", model)

    @classmethod
    def _from_json(cls, json: Json) -> Self:
        graph = Graph(map(node_from_json, json["nodes"]))
        return cls._of(
            SufficientStatistics.from_json(json["learned"], graph) if "learned" in json else None,
            graph,
        )

    @classmethod
    def _of(cls, learned: SufficientStatistics | None, graph: Graph) -> Self:
        network = cls.__new__(cls)
        network._graph, network._learned = graph, learned
        return network

    def _basis(self, prior_rows: float | None) -> SufficientStatistics:
        """What further rows are added to."""
        if self._learned is None:
            if prior_rows is None:
                raise InputError(
                    "this network was stated, so it has no counts to add to; say how many rows "
                    "each row of its tables is worth, as in partial_fit(frame, prior_rows=100)"
                )
            return SufficientStatistics(
                families_in(self._graph), TablePrior.like(self._graph, prior_rows)
            )
        prior = self._learned.prior
        if prior_rows is not None and (prior.stated is None or prior_rows != prior.weight):
            raise InputError(
                "this network already has counts, so prior_rows cannot be set; leave it out, or "
                "start afresh from these tables with BayesianNetwork(network.nodes)"
            )
        return self._learned

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BayesianNetwork) and self._graph.equals(other._graph)

    def __hash__(self) -> int:
        return hash(self._graph.nodes)

    def __repr__(self) -> str:
        return f"<BayesianNetwork of {len(self.nodes):,} nodes and {len(self.edges):,} edges>"


def _target(graph: Graph, name: Any) -> Target:
    return [position := graph.position(name)], states_of(graph.nodes[position])
