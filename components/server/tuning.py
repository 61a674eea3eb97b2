"""The server as the pipelines' host: turns, bounded decoding, and the tuning of threads, allocator and collector."""

import ctypes
import gc
import os
import platform
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import torch

from components.server import files, machine
from components.server.turns import Turns
from pipelines import host, limits
from pipelines.networks import device

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # from <malloc.h>
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
LARGE_PICTURE_PIXELS = 30_000_000
TRIM_DELAY = 15  # seconds after a large decode, by when whatever asked for it has let go of it too


class ProcessHost(host.Host):
    """All that a command needs."""

    def keep_freed_memory(self, keep: bool) -> None:
        """By default glibc maps each large tensor afresh, and the page faults cost as much as the convolution."""
        if _glibc:
            _glibc.mallopt(_TRIM_THRESHOLD, (1024 if keep else 200) << 20)
            _glibc.mallopt(_MMAP_THRESHOLD, (160 if keep else 30) << 20)
            _glibc.mallopt(_ARENA_MAX, 1)  # other arenas cap a block at 64 MB, and each hoards its own free memory

    def return_freed_memory(self) -> None:
        if _glibc:
            _glibc.malloc_trim(0)


class ServerHost(ProcessHost):
    def __init__(self) -> None:
        # ZeroGPU lends each call a GPU of its own. On a local one, a second thread keeps it fed.
        self._turns = Turns(limits.QUEUE_LENGTH if device.ZERO_GPU else 2 if device.is_gpu() else 1)
        self._room, self._decoding = threading.Condition(), 0
        self._trim: threading.Timer | None = None

    def turn(self) -> AbstractContextManager[None]:
        return self._turns.turn()

    def give_way(self) -> None:
        self._turns.give_way()

    def stepping_aside(self) -> AbstractContextManager[None]:
        return self._turns.stepping_aside()

    def clock(self) -> float:
        return time.perf_counter() if device.ZERO_GPU else self._turns.clock()

    @contextmanager
    def decoding(self, pixels: int) -> Iterator[None]:
        with self._room:
            self._room.wait_for(lambda: self._decoding + pixels <= limits.DECODING_PIXELS)
            self._decoding += pixels
        try:
            yield
        finally:
            with self._room:
                self._decoding -= pixels
                self._room.notify_all()
                if pixels > LARGE_PICTURE_PIXELS:
                    self._trim_soon()

    def scratch_folder(self) -> Path:
        return files.root()

    def _trim_soon(self) -> None:
        if self._trim:
            self._trim.cancel()
        self._trim = threading.Timer(TRIM_DELAY, self.return_freed_memory)
        self._trim.daemon = True
        self._trim.start()


def install(chosen: ProcessHost) -> None:
    host.current = chosen
    host.current.keep_freed_memory(True)
    if (quota := machine.cpu_quota()) and "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(min(quota, torch.get_num_threads()))


def settle_collector() -> None:
    """Python's collector would walk all that torch and Gradio have made, again and again, while labels are read."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(50_000)
