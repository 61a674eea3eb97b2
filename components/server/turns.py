"""Whose turn it is. Networks run one at a time, and the visitor who has had least goes next."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

visitor: ContextVar[str] = ContextVar("visitor", default="the server")

HEAD_START = 0.5  # seconds: the most that someone who has been away is owed
QUANTUM = 0.15  # seconds by which a holder may be ahead before giving way, so that caches stay warm


@dataclass(eq=False)
class _Claim:
    visitor: str
    since: float = 0  # when it was granted or last charged


class _Thread(threading.local):
    claim: _Claim | None = None
    seconds = 0.0


class Turns:
    def __init__(self, at_once: int) -> None:
        self._at_once, self._changed, self._thread = at_once, threading.Condition(), _Thread()
        self._holding: list[_Claim] = []
        self._waiting: list[_Claim] = []
        self._had: dict[str, float] = {}  # seconds, for those who are above the floor
        self._floor = 0.0  # what anyone else is taken to have had

    @contextmanager
    def turn(self) -> Iterator[None]:
        if self._thread.claim:  # a marked function has called another
            yield
            return
        self._thread.claim = claim = _Claim(visitor.get())
        with self._changed:
            self._acquire(claim)
        try:
            yield
        finally:
            with self._changed:
                self._release(claim)
            self._thread.claim = None

    def give_way(self) -> None:
        if (claim := self._thread.claim) and self._waiting:
            with self._changed:
                self._charge(claim)
                if any(self._had_by(other) + QUANTUM < self._had_by(claim) for other in self._waiting):
                    self._release(claim)
                    self._acquire(claim)

    @contextmanager
    def stepping_aside(self) -> Iterator[None]:
        if not (claim := self._thread.claim):
            yield
            return
        with self._changed:
            self._release(claim)
        self._thread.claim = None
        try:
            yield
        finally:
            self._thread.claim = claim
            with self._changed:
                self._acquire(claim)

    def clock(self) -> float:
        claim = self._thread.claim
        return self._thread.seconds + (time.perf_counter() - claim.since if claim else 0)

    def _had_by(self, claim: _Claim) -> float:
        return self._had.get(claim.visitor, self._floor)

    def _acquire(self, claim: _Claim) -> None:
        self._waiting.append(claim)
        self._changed.wait_for(
            lambda: len(self._holding) < self._at_once and min(self._waiting, key=self._had_by) is claim
        )
        self._waiting.remove(claim)
        self._holding.append(claim)
        claim.since = time.perf_counter()
        self._changed.notify_all()

    def _release(self, claim: _Claim) -> None:
        self._charge(claim)
        self._holding.remove(claim)
        self._changed.notify_all()

    def _charge(self, claim: _Claim) -> None:
        now = time.perf_counter()
        spent, claim.since = now - claim.since, now
        self._thread.seconds += spent
        self._had[claim.visitor] = self._had_by(claim) + spent
        self._floor = max(self._floor, min(map(self._had_by, self._holding + self._waiting)) - HEAD_START)
        self._had = {name: had for name, had in self._had.items() if had > self._floor}
