"""As many long jobs run as memory allows. The rest wait in line, and all are told how long they will take."""

import threading
from dataclasses import dataclass

from pipelines import limits


@dataclass(eq=False)
class Ticket:
    memory: int  # bytes that the job holds between its turns
    seconds: float | None  # of the machine's time that it still needs, if that is known


class Line:
    def __init__(self, memory: int) -> None:
        self._memory, self._changed = memory, threading.Condition()
        self._running: list[Ticket] = []
        self._waiting: list[Ticket] = []

    def admit(self, ticket: Ticket, timeout: float) -> bool:
        """Join the line if need be, and wait that long at most."""
        with self._changed:
            if ticket not in self._waiting:
                self._waiting.append(ticket)
            if not self._changed.wait_for(lambda: self._next() is ticket, timeout):
                return False
            self._waiting.remove(ticket)
            self._running.append(ticket)
            self._changed.notify_all()
            return True

    def leave(self, ticket: Ticket) -> None:
        with self._changed:
            self._running = [each for each in self._running if each is not ticket]
            self._waiting = [each for each in self._waiting if each is not ticket]
            self._changed.notify_all()

    def place(self, ticket: Ticket) -> int:
        with self._changed:
            return self._waiting.index(ticket) + 1

    def seconds(self, ticket: Ticket) -> float | None:
        """Until a waiting job starts or a running one ends, if the jobs share the machine equally and no more come."""
        with self._changed:
            left = {each: each.seconds or 0 for each in self._running}
            waiting = list(self._waiting)
        is_running, elapsed = ticket in left, 0.0
        if is_running and ticket.seconds is None:
            return None
        while True:
            while admitted := self._first_that_fits(waiting, list(left)):
                waiting.remove(admitted)
                left[admitted] = admitted.seconds or 0
            if (ticket in left) != is_running or not left:
                return elapsed
            least = min(left.values())
            elapsed += least * len(left)
            left = {each: seconds - least for each, seconds in left.items() if seconds > least}

    def _next(self) -> Ticket | None:
        return self._first_that_fits(self._waiting, self._running)

    def _first_that_fits(self, waiting: list[Ticket], running: list[Ticket]) -> Ticket | None:
        """A small job may pass a large one, but only into room that the large one will not need."""
        if not running or len(running) >= limits.RUNNING_JOBS:
            return waiting[0] if waiting and not running else None
        room = self._memory - sum(each.memory for each in running)
        for ticket in waiting:
            if ticket.memory <= min(room, self._memory if ticket is waiting[0] else limits.SMALL_JOB_BYTES):
                return ticket
        return None
