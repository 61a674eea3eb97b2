"""How handlers run: their place in the queue, their priority, and what their faults become."""

import contextlib
import contextvars
import errno
import logging
import os
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal, TypeVar

from pipelines import device
from pipelines.errors import LabError

Item = TypeVar("Item")
Lane = Literal["light", "model", "export", "job"]


def lane(name: Lane) -> dict[str, Any]:
    """An event's queue. Each has its own workers, so that nothing quick waits behind a long job."""
    workers = {"light": 4, "model": 2, "export": 1, "job": 2 if device.is_gpu() else 1}
    return {"concurrency_id": name, "concurrency_limit": workers[name]}


def explain(error: Exception) -> str:
    """The sentence for a fault that the visitor or host can put right. Any other is logged."""
    if isinstance(error, LabError):
        return str(error)
    if device.is_out_of_memory(error):
        with device.releasing_memory():
            error.__traceback__ = None  # its frames hold the tensors
        return "The server ran out of memory; choose a smaller size or try again in a moment."
    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
        return "The server's disk is full; free some space there and try again."
    logging.getLogger("visionlab").error("A request failed", exc_info=error)
    return "Something went wrong on the server, and its log has the details."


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
