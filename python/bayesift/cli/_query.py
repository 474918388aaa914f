"""The `query` command."""

import json
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Annotated, Any, cast

from typer import Argument, Option

import bayesift
from bayesift._base._errors import InputError, quoted
from bayesift._base._types import positive
from bayesift._base._wording import printable
from bayesift.cli._columns import aligned
from bayesift.cli._output import notice

BAR_WIDTH = 40

_evidence_option = partial(Option, rich_help_panel="Evidence")


def query(
    network: Annotated[
        Path, Argument(metavar="NETWORK", help="A .bif, .net, .xml, .xdsl or .json file.")
    ],
    target: Annotated[str, Argument(metavar="TARGET", help="The node to ask about.")],
    given: Annotated[
        list[str] | None,
        _evidence_option(metavar="NAME=STATE", help="An observation; give one for each."),
    ] = None,
    likelihood: Annotated[
        list[str] | None,
        _evidence_option(
            metavar="NAME=W1,W2", help="An uncertain observation: a weight for each state."
        ),
    ] = None,
    method: Annotated[
        str, Option(metavar="exact|sampling|loopy", help="The last two estimate, in little memory.")
    ] = "exact",
    as_json: Annotated[bool, Option("--json", help="Print the posterior as JSON.")] = False,
    max_memory: Annotated[
        float, Option(metavar="GIB", help="The memory that the query may take.")
    ] = 2,
    encoding: Annotated[
        str, Option(metavar="NAME", help="That of a .bif or .net file.", show_default="UTF-8")
    ] = "utf-8-sig",
) -> None:
    """Give the posterior of one node of a belief network."""
    net = bayesift.BayesianNetwork.read(network, encoding=encoding)
    names = set(map(str, net.nodes))
    evidence: dict[str, Any] = {}
    pairs = [_split(pair, names, "--given takes NAME=STATE") for pair in given or []]
    for name, value in [*pairs, *(_weighted(pair, names) for pair in likelihood or [])]:
        if evidence.setdefault(name, value) != value:
            slip = "two states" if isinstance(value, str) else "a state or a likelihood already"
            option = "--given" if isinstance(value, str) else "the evidence"
            raise InputError(f"{option} has {slip} for {quoted(name)}")
    most = positive("--max-memory", max_memory) * 2**30
    posterior = net.query(target, evidence, method=cast(Any, method), max_memory=most)
    if effective := getattr(posterior, "effective_draws", None):
        error = max(posterior.standard_errors.values())
        notice(f"From {effective:,.0f} effective draws, with standard errors of up to {error:.1g}.")
    elif (error := getattr(posterior, "standard_error", None)) is not None:
        notice(f"From sampling, with a standard error of {error:.1g} in the mean.")
    elif getattr(posterior, "converged", None):
        notice("Loopy belief propagation converged. Its error is unknown.")
    is_discrete = isinstance(posterior, dict)
    figures = posterior if is_discrete else {"mean": posterior.mean, "variance": posterior.variance}
    if as_json:
        print(json.dumps(figures, indent=2))
        return
    observed = ", ".join(f"{name}={state}" for name, state in evidence.items())
    print(printable(f"P({target} | {observed})" if observed else f"P({target})"))
    rows = [
        _with_bar(str(label), figure) if is_discrete else (label, f"{figure:.6g}", "")
        for label, figure in figures.items()
    ]
    print(*aligned(rows, "<<<"), sep="\n")


def _weighted(pair: str, names: Collection[str]) -> tuple[str, object]:
    name, weights = _split(pair, names, form := "--likelihood takes NAME=0.2,0.8")
    try:
        numbers = list(map(float, weights.split(",")))
    except ValueError:
        raise InputError(f"{form}, not {quoted(pair)}") from None
    return name, bayesift.Likelihood(numbers)


def _split(pair: str, names: Collection[str], form: str) -> tuple[str, str]:
    """At the first sign that follows a node's name, since both sides may hold one."""
    splits = [(pair[:at], pair[at + 1 :]) for at, sign in enumerate(pair) if sign == "="]
    if not splits or not splits[0][1].strip():
        raise InputError(f"{form}, not {quoted(pair)}")
    return next((split for split in splits if split[0] in names), splits[0])


def _with_bar(state: str, probability: float) -> tuple[str, str, str]:
    shown = f"{probability:.2e}" if 0 < probability < 1e-4 else f"{probability:.6f}"
    return state, shown, "█" * round(probability * BAR_WIDTH)
