"""A command's run: its steps become the states that the page is sent, and the last is kept for after a reload."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from cachetools import TTLCache
from msgspec.structs import replace

from components.page.protocol import JobState, Values
from components.server import running, store
from pipelines import limits

KEPT_REVISIONS = 4  # the page may be a few behind, and a download is of the one that it shows
LONGEST_SILENCE = 0.5  # seconds. Gradio ends the run of a page that has gone only when it has something to send


@dataclass(frozen=True)
class Step:
    """What a command's handler yields."""

    done: float  # from 0 to 1
    doing: str = ""
    data: Any = None  # for the page; None leaves the last
    artefact: object = None  # for downloads and later commands; None leaves the last
    size: int = 0  # of the artefact, in bytes
    settings: Values = field(default_factory=dict)  # that made the result, where they are not the request's
    is_quiet: bool = False  # not sent: every message repeats the data, and this one is only a chance to stop
    is_extra: bool = False  # as in `JobState`


Steps = Iterator[Step | running.Needs]


@dataclass(frozen=True)
class Progress:
    """All that a run has come to."""

    state: JobState
    artefact: object = None
    size: int = 0
    is_quiet: bool = False


_stopped: TTLCache[str, bool] = TTLCache(10_000, limits.FILE_SECONDS)


def stop(run: str) -> None:
    _stopped[run] = True


def recall(run: str) -> JobState:
    """A run that the page left has been stopped by that."""
    state: JobState = store.get(run, store.Job, "result").state
    return replace(state, status="finished" if state.status == "finished" or state.is_extra else "stopped")


def progress(steps: Callable[[], Steps]) -> Generator[Progress, None, None]:
    return _accumulated(running.job(steps, done=lambda step: step.done))


def _accumulated(
    reports: Generator[running.Waiting | running.Timed | None, None, None],
) -> Generator[Progress, None, None]:
    last, began = Progress(JobState()), time.perf_counter()
    with closing(reports):
        for report in filter(None, reports):
            if isinstance(report, running.Waiting):
                began = time.perf_counter()
                yield Progress(replace(last.state, status="waiting", place=report.place, seconds_left=report.seconds))
                continue
            step: Step = report.step
            state = JobState(
                "running",
                last.state.data if step.data is None else step.data,
                step.settings or last.state.settings,
                last.state.revision + (step.artefact is not None),
                step.done,
                step.doing,
                time.perf_counter() - began,
                report.seconds,
                is_extra=step.is_extra,
            )
            artefact, size = (last.artefact, last.size) if step.artefact is None else (step.artefact, step.size)
            last = Progress(state, artefact, size, step.is_quiet)
            yield last


def states(run: str, owner: str, stream: Generator[Progress, None, None]) -> Iterator[JobState | None]:
    """One visitor's view of a run, until it ends or they stop it. None is a sign of life among quiet steps."""
    job, sizes, told = store.Job(JobState("running")), dict[int, int](), time.monotonic()

    def keep(revisions: int) -> None:
        job.artefacts = dict(list(job.artefacts.items())[-revisions:])
        if job.state.data is not None:
            store.put(job, owner, limits.MB + sum(sizes[revision] for revision in job.artefacts), run)

    with closing(stream):
        while run not in _stopped and (latest := next(stream, None)):
            job.state, sizes[latest.state.revision] = latest.state, latest.size
            if latest.artefact is not None:
                job.artefacts = job.artefacts | {latest.state.revision: latest.artefact}
            keep(KEPT_REVISIONS)
            if not latest.is_quiet or time.monotonic() - told > LONGEST_SILENCE:
                yield None if latest.is_quiet else job.state
                told = time.monotonic()
    job.state = replace(job.state, status="finished" if job.state.done >= 1 else "stopped", seconds_left=None)
    keep(KEPT_REVISIONS // 2)
    yield job.state
