"""Bounded, expiring caches that many threads share."""

import contextlib
import functools
import threading
from collections.abc import Callable, Hashable, Iterable
from contextvars import ContextVar
from typing import Any

from cachetools import TTLCache, cached
from cachetools.keys import hashkey

from pipelines import limits

Entry = tuple[str, Hashable, Any]  # a function's name, a key and a result

_portable: dict[str, tuple[TTLCache[Hashable, Any], threading.Condition]] = {}
_recorded: ContextVar[list[Entry] | None] = ContextVar("recorded", default=None)


def remembered[Function: Callable[..., Any]](
    capacity: int,
    weigh: Callable[[Any], int] | None = None,
    key: Callable[..., Hashable] = hashkey,
    portable: bool = False,
) -> Callable[[Function], Function]:
    """Keep a function's latest results. Threads that ask for the same one at once compute it once.

    `portable` results are picklable CPU data, which a worker process can `record` for the server to `restore`.
    """
    store: TTLCache[Hashable, Any] = TTLCache(capacity, limits.FILE_SECONDS, getsizeof=weigh)
    condition = threading.Condition()

    def decorate(function: Function) -> Function:
        remembering = cached(store, key=key, condition=condition)(function)
        if not portable:
            return remembering  # type: ignore[return-value]
        name = f"{function.__module__}.{function.__name__}"
        _portable[name] = store, condition

        @functools.wraps(function)
        def recording(*arguments: Any) -> Any:
            result = remembering(*arguments)
            if (entries := _recorded.get()) is not None:
                entries.append((name, key(*arguments), result))
            return result

        return recording  # type: ignore[return-value]

    return decorate


def record() -> list[Entry]:
    """The portable results that are asked for from now on are added to this list."""
    entries: list[Entry] = []
    _recorded.set(entries)
    return entries


def restore(entries: Iterable[Entry]) -> None:
    for name, key, result in entries:
        store, condition = _portable[name]
        with condition, contextlib.suppress(ValueError):  # it may be larger than the whole cache
            store[key] = result
