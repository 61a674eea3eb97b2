"""Equal runs on the shipped examples are made once: those who ask meanwhile join it, and its result is kept."""

import math
import threading
import time
from collections.abc import Callable, Generator, Hashable

from cachetools import LRUCache

from components.page.jobs import Progress
from pipelines import limits

Stream = Generator[Progress, None, None]

# Sending each preview to a whole room would cost more than making it. The gaps are in seconds.
FOLLOWERS_AT_FULL_RATE, GAP_PER_FOLLOWER, LONGEST_GAP = 2, 0.2, 1.5


class _Run:
    """Whoever has seen its latest progress moves it on, so it lives for as long as anyone follows it."""

    def __init__(self, stream: Stream) -> None:
        self.stream, self.followers = stream, 0
        self._latest: Progress | None = None
        self._is_over, self._is_moving, self._changed = False, False, threading.Condition()
        self._error: Exception | None = None

    def after(self, seen: Progress | None) -> Progress | None:
        """Newer progress than `seen`, or None at the end."""
        with self._changed:
            self._changed.wait_for(lambda: self._latest is not seen or not self._is_moving)
            if self._error:
                raise self._error
            if self._latest is not seen or self._is_over:
                return None if self._latest is seen else self._latest
            self._is_moving = True
        try:
            newer = next(self.stream, None)
            self._latest, self._is_over = newer or self._latest, newer is None
            return newer
        except Exception as error:
            self._error = error
            raise
        finally:
            with self._changed:
                self._is_moving = False
                self._changed.notify_all()


_running: dict[Hashable, _Run] = {}
_finished: LRUCache[Hashable, Progress] = LRUCache(limits.SHARED_RESULT_BYTES, lambda last: last.size + limits.MB)
_lock = threading.Lock()


def shared(key: Hashable, start: Callable[[], Stream]) -> Stream:
    with _lock:
        if not (seen := _finished.get(key)):
            run = _running[key] = _running.get(key) or _Run(start())
            run.followers += 1
    if seen:
        yield seen
        return
    try:
        shown = -math.inf
        while newer := run.after(seen):
            seen, gap = newer, min(LONGEST_GAP, GAP_PER_FOLLOWER * (run.followers - FOLLOWERS_AT_FULL_RATE))
            if seen.state.done >= 1 or time.monotonic() - shown >= gap:
                shown = time.monotonic()
                yield seen
    finally:
        with _lock:
            if seen and seen.state.done >= 1 and not seen.state.is_extra:
                _finished[key] = seen
            run.followers -= 1
            if not run.followers:
                del _running[key]
        if not run.followers:
            run.stream.close()
