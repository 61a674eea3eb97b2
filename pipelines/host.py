"""What the process that runs the pipelines may do for them. On their own, they tune nothing and wait for no one."""

import time
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path


class Host:
    def turn(self) -> AbstractContextManager[None]:
        """Held while a network runs. Nothing inside may wait for a thread that wants one."""
        return nullcontext()

    def give_way(self) -> None:
        """A point in a long step at which someone else's turn may come."""

    def stepping_aside(self) -> AbstractContextManager[None]:
        """Held during a long wait, for which any turn is given up."""
        return nullcontext()

    def clock(self) -> float:
        """Seconds that pass only while this thread has its turn."""
        return time.perf_counter()

    def decoding(self, pixels: int) -> AbstractContextManager[None]:
        """Held while a picture is decoded."""
        return nullcontext()

    def scratch_folder(self) -> Path | None:
        """For passing files, if not the system's."""
        return None

    def keep_freed_memory(self, keep: bool) -> None:
        """Whether large freed blocks wait for the next tensor, which is faster but raises the peak."""

    def return_freed_memory(self) -> None:
        """Hand what is free back to the system."""


current = Host()
