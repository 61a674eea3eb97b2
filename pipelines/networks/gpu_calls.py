"""Marks for the functions that run networks.

Each takes a turn from the host. On ZeroGPU it runs in a forked worker, which is lent a GPU for the seconds that it asks
for, and each such call counts against the visitor's quota. There it must take and return picklable CPU data.
"""

import functools
import inspect
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from contextvars import ContextVar
from typing import Any, Literal

from pipelines import cache, host
from pipelines.errors import LabError
from pipelines.networks.device import ZERO_GPU

Seconds = float | Callable[..., float]  # of GPU time, or a function of the same arguments

START_SECONDS = 2  # for a worker to start and move the weights
LONGEST_SECONDS = 30  # ZeroGPU reserves 1.5 times what is asked, from an anonymous visitor's 120 a day

_where: ContextVar[Literal["server", "trying", "worker"]] = ContextVar("where", default="server")


class _NeedsGpuError(Exception):
    pass


def on_cpu[Function: Callable[..., Any]](function: Function) -> Function:
    """For a network so small that a GPU would gain it nothing. A generator takes a turn for each step."""

    @functools.wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        with host.current.turn():
            return function(*arguments, **named)

    @functools.wraps(function)
    def stream(*arguments: Any, **named: Any) -> Iterator[Any]:
        with closing(function(*arguments, **named)) as steps:
            while True:
                with host.current.turn():
                    step = next(steps, None)
                if step is None:
                    return
                yield step

    return stream if inspect.isgeneratorfunction(function) else call  # type: ignore[return-value]


def on_gpu[Function: Callable[..., Any]](seconds: Seconds) -> Callable[[Function], Function]:
    """For a function that runs a network on the chosen device."""
    return (lambda function: _in_worker(function, seconds, is_network=True)) if ZERO_GPU else on_cpu


def one_call[Function: Callable[..., Any]](seconds: Seconds) -> Callable[[Function], Function]:
    """For an action that calls several `on_gpu` functions. On ZeroGPU they share one call, or need none if cached."""
    return (lambda function: _in_worker(function, seconds, is_network=False)) if ZERO_GPU else lambda function: function


def split[Part](parts: Sequence[Part], seconds: Callable[[Sequence[Part]], float]) -> list[list[Part]]:
    """The parts of a long action, in as few calls as ZeroGPU's limit allows. Elsewhere they are one."""
    calls: list[list[Part]] = []
    for part in parts:
        if calls and (not ZERO_GPU or seconds([*calls[-1], part]) <= LONGEST_SECONDS):
            calls[-1].append(part)
        else:
            calls.append([part])
    return calls


def _in_worker(function: Any, seconds: Seconds, is_network: bool) -> Any:
    import spaces

    is_generator = inspect.isgeneratorfunction(function)

    def duration(*arguments: Any) -> int:
        return math.ceil(START_SECONDS + (seconds(*arguments) if callable(seconds) else seconds))

    @spaces.GPU(duration=duration)
    @functools.wraps(function, updated=())
    def work(*arguments: Any) -> Iterator[tuple[Any, list[cache.Entry]]]:
        """What the worker caches would be lost with it, and its errors lose their words. So both are sent back."""
        _where.set("worker")
        entries = cache.record()
        try:
            for value in function(*arguments) if is_generator else [function(*arguments)]:
                yield value, entries[:]
                entries.clear()
        except LabError as error:
            yield LabError(str(error)), entries

    def in_order(given: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        (bound := inspect.signature(function).bind(*given, **named)).apply_defaults()
        return bound.args

    def results(arguments: tuple[Any, ...]) -> Iterator[Any]:
        with closing(work(*arguments)) as replies:
            for value, entries in replies:
                cache.restore(entries)
                if isinstance(value, LabError):
                    raise value
                yield value

    @functools.wraps(function)
    def stream(*given: Any, **named: Any) -> Iterator[Any]:
        arguments = in_order(given, named)
        yield from function(*arguments) if _where.get() == "worker" else results(arguments)

    @functools.wraps(function)
    def call(*given: Any, **named: Any) -> Any:
        arguments = in_order(given, named)
        if _where.get() == "trying" and is_network:
            raise _NeedsGpuError
        if _where.get() != "server":
            return function(*arguments)
        if not is_network:
            trying = _where.set("trying")
            try:
                return function(*arguments)
            except _NeedsGpuError:
                pass
            finally:
                _where.reset(trying)
        (value,) = results(arguments)
        return value

    return stream if is_generator else call
