"""Timing, and printing a figure."""

import time
from collections.abc import Callable


def timed[Result](run: Callable[[], Result]) -> tuple[Result, float]:
    began = time.perf_counter()
    result = run()
    return result, time.perf_counter() - began


def say(name: str, figure: str) -> None:
    print(f"{name}: {figure}", flush=True)
