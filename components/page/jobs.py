"""A command's run: its steps become the states that the page is sent, and the last is kept for after a reload."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from cachetools import TTLCache
from msgspec.structs import replace

from components.page.protocol import JobState, Values
from components.server import running, store
from pipelines import limits

KEPT_REVISIONS = 4  # the page may be a few behind, and a download is of the one that it shows


@dataclass(frozen=True)
class Step:
    """What a command's handler yields."""

    done: float  # from 0 to 1
    doing: str = ""
    data: Any = None  # for the page; None leaves the last
    artefact: object = None  # for downloads and later commands; None leaves the last
    size: int = 0  # of the artefact, in bytes
    settings: Values = field(default_factory=dict)  # that made the result, where they are not the request's


_stopped: TTLCache[str, bool] = TTLCache(10_000, limits.FILE_SECONDS)


def stop(run: str) -> None:
    _stopped[run] = True


def recall(run: str) -> JobState:
    """A run that the page left has been stopped by that."""
    state: JobState = store.get(run, store.Job, "result").state
    return state if state.status == "finished" else replace(state, status="stopped")


def states(run: str, owner: str, steps: Callable[[], Iterator[Step]]) -> Iterator[JobState]:
    job, began, size = store.Job(JobState("running")), time.perf_counter(), 0
    if run not in _stopped:
        yield job.state
    with closing(running.in_background(steps)) as stream:
        while run not in _stopped and (step := next(stream, None)):
            seconds = time.perf_counter() - began
            job.state = _advanced(job.state, step, seconds)
            if step.artefact is not None:
                job.artefacts[job.state.revision], size = step.artefact, step.size
                job.artefacts.pop(job.state.revision - KEPT_REVISIONS, None)
            if job.state.data is not None:
                store.put(job, owner, limits.MB + size * len(job.artefacts), run)
            yield job.state
    job.state = replace(job.state, status="finished" if job.state.done >= 1 else "stopped", seconds_left=None)
    job.artefacts = dict(list(job.artefacts.items())[-2:])
    if job.state.data is not None:
        store.put(job, owner, limits.MB + size * len(job.artefacts), run)
    yield job.state


def _advanced(state: JobState, step: Step, seconds: float) -> JobState:
    return replace(
        state,
        data=state.data if step.data is None else step.data,
        settings=step.settings or state.settings,
        revision=state.revision + (step.artefact is not None),
        done=step.done,
        doing=step.doing,
        seconds=seconds,
        seconds_left=seconds * (1 - step.done) / step.done if step.done else None,
    )
