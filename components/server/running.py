"""How handlers run: their place in the queue, and their priority."""

import contextlib
import contextvars
import os
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from components.page.protocol import Lane
from pipelines.networks import device

Item = TypeVar("Item")


def lane(name: Lane) -> dict[str, Any]:
    """An event's queue. Each has its own workers, so that nothing quick waits behind a long job."""
    workers = {"light": 4, "model": 2, "export": 1, "job": 2 if device.is_gpu() else 1}
    return {"concurrency_id": name, "concurrency_limit": workers[name]}


def in_background(job: Callable[[], Iterator[Item]]) -> Generator[Item, None, None]:
    """Step a long job on a thread of low priority. It advances only when asked, and closing this closes it."""
    with ThreadPoolExecutor(1, initializer=_give_way) as thread:
        context, steps, end = contextvars.copy_context(), job(), object()  # ZeroGPU finds the visitor in the context
        try:
            while (item := thread.submit(context.run, lambda: next(steps, end)).result()) is not end:
                yield item  # type: ignore[misc]
        finally:
            thread.submit(context.run, getattr(steps, "close", lambda: None)).result()


def _give_way() -> None:
    if sys.platform == "linux":  # only there has a thread a priority of its own, which torch's workers inherit
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 15)
