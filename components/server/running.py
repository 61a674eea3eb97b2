"""How handlers run: their lanes on Gradio's queue, and the stepping of long jobs."""

import contextvars
import functools
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import torch

from components.page.protocol import Lane
from components.server import machine
from components.server.admission import Line, Ticket
from pipelines import host, limits
from pipelines.networks import device

# Wide, so that nobody waits on Gradio's queue, which is first come, first served. Turns and the line do the sorting.
WORKERS: dict[Lane, int] = {"light": 8, "model": 24, "export": 2, "job": limits.QUEUE_LENGTH}
WAITING_REPORT_SECONDS = 0.5


@dataclass(frozen=True)
class Needs:
    """A job yields this before it takes the memory, and is resumed once it may."""

    memory: int
    seconds: float | None  # on an idle machine


@dataclass(frozen=True)
class Waiting:
    place: int
    seconds: float | None  # until it starts


@dataclass(frozen=True)
class Timed:
    step: Any
    seconds: float | None  # until the job ends


def lane(name: Lane) -> dict[str, Any]:
    return {"concurrency_id": name, "concurrency_limit": WORKERS[name]}


@functools.cache
def _line() -> Line:
    memory = machine.memory() // 4
    if device.is_gpu() and not device.ZERO_GPU:
        memory = min(memory, torch.cuda.get_device_properties(device.current()).total_memory // 2)
    return Line(min(memory, limits.JOB_BYTES))


def job(
    steps: Callable[[], Iterator[Any]], done: Callable[[Any], float], patience: float | None = None
) -> Generator[Waiting | Timed | None, None, None]:
    """A long job's steps, after any wait in line. `done` says what share of the work a step has reached."""
    return in_background(lambda: _admitted(steps(), done), patience)


def _admitted(steps: Any, done: Callable[[Any], float]) -> Iterator[Waiting | Timed]:
    line, ticket, expected, began = _line(), Ticket(0, None), None, host.current.clock()
    try:
        with closing(steps):
            for step in steps:
                if isinstance(step, Needs):
                    ticket.memory, ticket.seconds, expected = step.memory, step.seconds, step.seconds
                    while not line.admit(ticket, WAITING_REPORT_SECONDS):
                        yield Waiting(line.place(ticket), line.seconds(ticket))
                    began = host.current.clock()
                else:
                    ticket.seconds = _seconds_left(host.current.clock() - began, done(step), expected)
                    yield Timed(step, line.seconds(ticket) if ticket.memory else ticket.seconds)
    finally:
        line.leave(ticket)


def _seconds_left(spent: float, done: float, expected: float | None) -> float | None:
    """By the forecast at first, and by the job's own pace as that comes to be known."""
    measured = spent / done if done else None
    if measured is None or expected is None:
        whole = measured or expected
    else:
        trust = min(1.0, 5 * done + spent / 60)
        whole = trust * measured + (1 - trust) * expected
    return whole and whole * (1 - done)


def in_background[Item](
    job: Callable[[], Iterator[Item]], patience: float | None = None
) -> Generator[Item | None, None, None]:
    """Step a job on a thread of its own, where torch keeps its modes. It advances when asked, and closes with this.

    None comes each time that a step has taken `patience` seconds more, so that the caller can give up meanwhile.
    """
    context = contextvars.copy_context()  # which names the visitor, for turns and for ZeroGPU

    def stream() -> Generator[Item | None, None, None]:
        thread, steps, end = ThreadPoolExecutor(1), context.run(job), object()
        try:
            while True:
                step = thread.submit(context.run, lambda: next(steps, end))
                while not wait([step], patience).done:
                    yield None
                if step.result() is end:
                    return
                yield step.result()  # type: ignore[misc]
        finally:
            thread.submit(context.run, getattr(steps, "close", lambda: None))
            thread.shutdown(wait=step.done())

    return stream()
