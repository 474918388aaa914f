"""Sharing a model among threads. Its lock is kept outside it, so that it still pickles."""

import functools
import os
import threading
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

# By process and model, for as long as some thread holds or awaits it. A forked child may inherit
# a held lock, but has another key.
_locks: WeakValueDictionary[tuple[int, int], Any] = WeakValueDictionary()
_guards: dict[int, threading.Lock] = {}


def in_turn(method: F) -> F:
    @functools.wraps(method)
    def locked(model: object, *arguments: Any, **options: Any) -> Any:
        with _guards.setdefault(process := os.getpid(), threading.Lock()):
            lock = _locks.setdefault((process, id(model)), threading.RLock())
        with lock:
            return method(model, *arguments, **options)

    return cast(F, locked)


def change(model: object, attributes: dict[str, Any], *, without: str = "") -> None:
    """Sets them all at once, so that no other thread, copy, pickle or fork finds only some."""
    kept = vars(model).copy()
    kept.pop(without, None)
    model.__dict__ = kept | attributes


class cached_property(functools.cached_property[T]):
    """Without the lock that Python 3.11 shares among instances, which a fork could find held."""

    lock = property(lambda _: nullcontext(), lambda *_: None)
