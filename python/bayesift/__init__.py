"""Bayesian classifiers on a Rust core, and fake-account screening built on them.

The names in ``__all__`` are the public interface. Each loads on first use, so that a program pays
only for the libraries it needs.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

if _TYPE_CHECKING:
    from bayesift import reference as reference
    from bayesift._errors import BayesiftError as BayesiftError
    from bayesift._errors import BayesiftWarning as BayesiftWarning
    from bayesift._errors import InputError as InputError
    from bayesift._errors import TooLarge as TooLarge
    from bayesift._layout import Bins as Bins
    from bayesift._model_file import load as load
    from bayesift._threads import set_threads as set_threads
    from bayesift.classifiers._naive_bayes import NaiveBayes as NaiveBayes
    from bayesift.screening._screener import Screener as Screener

_HOMES = {
    "BayesiftError": "_errors",
    "BayesiftWarning": "_errors",
    "Bins": "_layout",
    "InputError": "_errors",
    "NaiveBayes": "classifiers._naive_bayes",
    "Screener": "screening._screener",
    "TooLarge": "_errors",
    "load": "_model_file",
    "set_threads": "_threads",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> _Any:
    if name == "__version__":
        return _import_module("importlib.metadata").version(__name__)
    if name == "reference":
        return _import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(_import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "reference"]
