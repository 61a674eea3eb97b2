"""Bounded, expiring caches that many threads share."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import TTLCache, cached
from cachetools.keys import hashkey

from pipelines import limits

Function = TypeVar("Function", bound=Callable[..., Any])


def remembered(
    capacity: int, weigh: Callable[[Any], int] | None = None, key: Callable[..., Hashable] = hashkey
) -> Callable[[Function], Function]:
    """Keep a function's latest results. Threads that ask for the same one at once compute it once."""
    store: TTLCache[Hashable, Any] = TTLCache(capacity, limits.FILE_SECONDS, getsizeof=weigh)
    return cached(store, key=key, condition=threading.Condition())  # type: ignore[return-value]
