"""Tuning glibc's allocator, where there is one.

By default it maps each large tensor afresh, and the page faults then cost as much as the convolution.
"""

import ctypes
import gc
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # from <malloc.h>
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def configure(reuse: bool) -> None:
    """Whether large freed blocks are kept for the next tensor, which is faster but fragments the heap."""
    if _glibc:
        _glibc.mallopt(_TRIM_THRESHOLD, (1024 if reuse else 200) << 20)
        _glibc.mallopt(_MMAP_THRESHOLD, (160 if reuse else 30) << 20)
        _glibc.mallopt(_ARENA_MAX, 1)  # other arenas cap a block at 64 MB, and each hoards its own free memory


def settle_collector() -> None:
    """Python's collector would walk all that torch and Gradio have made, again and again, while labels are read."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(50_000)


def trim() -> None:
    """Return what is free to the system."""
    if _glibc:
        _glibc.malloc_trim(0)
