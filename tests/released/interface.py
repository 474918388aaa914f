"""The public interface as data. Run as a script, this adds what is new to interface.json."""

import inspect
import json
from collections.abc import Mapping
from pathlib import Path
from typing import get_args

import typer

import bayesift as bs
from bayesift.cli import _application
from bayesift.estimation._dirichlet import Categorical
from bayesift.estimation._distributions import GaussianMixture
from bayesift.estimation._grid import Mixture as GridMixture
from bayesift.estimation._normal_inverse_wishart import GaussianIntervals, GaussianParameters
from bayesift.network._learned import FitReport
from bayesift.network._mixture import Mixture
from bayesift.screening import _results
from tests import models

RECORD = Path(__file__).with_name("interface.json")
# What calls return. The members are public, but not the classes' names or constructors.
RESULTS = {
    "discrete predictive": Categorical,
    "sampled predictive": GaussianMixture,
    "grid predictive": GridMixture,
    "intervals": GaussianIntervals,
    "parameters": GaussianParameters,
    "fit report": FitReport,
    "continuous posterior": Mixture,
    "score": _results.Score,
    "term": _results.Term,
    "breakdown": _results.Breakdown,
    "decision": _results.Decision,
    "drift": _results.Drift,
    "summary": _results.Summary,
    "evaluation": _results.Evaluation,
}


def parameters(function):
    """As written in a `def`, without annotations."""
    words = []
    for one in inspect.signature(function).parameters.values():
        if one.name == "self" or one.name.startswith("_"):
            continue
        if one.kind is one.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        if one.kind is one.VAR_KEYWORD:
            words += [f"{name}=..." for name in get_args(one.annotation)[0].__annotations__]
        else:
            words.append(str(one.replace(annotation=one.empty)))
    return words


def members(kind):
    """Our own methods with their parameters, and attributes with None."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("bayesift")]
    names = {name for base in ours for name in vars(base) if not name.startswith("_")}
    names |= {name for base in ours for name in inspect.get_annotations(base) if name[0] != "_"}
    if issubclass(kind, Mapping):
        yield "is a Mapping", None
    # scikit-learn adds these to every estimator.
    for name in sorted(name for name in names if not name.endswith("_request")):
        member = getattr(kind, name, None)
        is_method = inspect.isfunction(member) or inspect.ismethod(member)
        yield name, parameters(member) if is_method else None


def python_interface():
    found = {f"spark.{name}": parameters(getattr(bs.spark, name)) for name in bs.spark.__all__}
    found[f"__version__ is a {type(bs.__version__).__name__}"] = None
    kinds = dict(RESULTS)
    for name in bs.__all__:
        value = getattr(bs, name)
        if inspect.isclass(value) and issubclass(value, Exception):
            bases = (base.__name__ for base in value.__mro__[1:-3])
            found |= dict.fromkeys([name, *(f"{name} is a {base}" for base in bases)])
            continue
        # A constructor that takes only private arguments is itself private.
        is_callable = parameters(value) or not inspect.signature(value).parameters
        found[name] = parameters(value) if is_callable else None
        if inspect.isclass(value):
            kinds[name] = value
    for name, (_, X, _) in models.CLASSIFIERS.items():
        model = models.trained(name)
        fitted = (one for one in vars(model) if one[0] != "_" and one[-1] == "_")
        found |= {f"{type(model).__name__}.{one}": None for one in fitted}
        if name == "NaiveBayes":
            kinds["explanation"] = type(model.explain(X))
    for name, kind in kinds.items():
        found |= {f"{name}.{member}": value for member, value in members(kind)}
    return found


def command_interface():
    """A command's arguments are like positional parameters, and its options like keywords."""
    found = {}
    for name, command in typer.main.get_command(_application()).commands.items():
        words = {"argument": [], "option": []}
        for one in command.params:
            default = "" if one.required else f"={one.default}"
            words[one.param_type_name] += [flag + default for flag in one.opts]
        found[f"bayesift {name}"] = [*words["argument"], "*", *words["option"]]
    return found


def current():
    return python_interface() | command_interface()


def recorded():
    return json.loads(RECORD.read_text())


def keeps(old, new):
    """Whether every call that the parameters `old` took means the same to `new`."""
    if old is None or new is None:
        return old == new
    positional = old[: old.index("*")] if "*" in old else old
    added = set(new) - set(old) - {"*"}
    return (
        new[: len(positional)] == positional
        and set(old) - {"*"} <= set(new)
        and all("=" in word for word in added)
    )


if __name__ == "__main__":
    old = recorded()
    new = {name: now for name, now in current().items() if keeps(old.get(name, now), now)}
    lines = (
        f"{json.dumps(name)}: {json.dumps(words)}" for name, words in sorted((old | new).items())
    )
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
