"""Tuning the server's process: glibc's allocator, where there is one, and Python's collector."""

import ctypes
import gc
import platform

from pipelines.networks import host

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # from <malloc.h>
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


class TunedHost(host.Host):
    """By default glibc maps each large tensor afresh, and the page faults then cost as much as the convolution."""

    def keep_freed_memory(self, keep: bool) -> None:
        if _glibc:
            _glibc.mallopt(_TRIM_THRESHOLD, (1024 if keep else 200) << 20)
            _glibc.mallopt(_MMAP_THRESHOLD, (160 if keep else 30) << 20)
            _glibc.mallopt(_ARENA_MAX, 1)  # other arenas cap a block at 64 MB, and each hoards its own free memory

    def return_freed_memory(self) -> None:
        if _glibc:
            _glibc.malloc_trim(0)


def install() -> None:
    host.current = TunedHost()
    host.current.keep_freed_memory(True)


def settle_collector() -> None:
    """Python's collector would walk all that torch and Gradio have made, again and again, while labels are read."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(50_000)
