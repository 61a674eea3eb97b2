"""What the server keeps, for how long, and how jobs end."""

import errno
import gc
import os
import time
import weakref

import pytest
import torch

from components import files, running, shelf
from pipelines import limits
from pipelines.errors import LabError


def test_the_sweep_goes_by_age_then_by_size(tmp_path):
    for name, age in {
        "static": 1e6,
        "expired": limits.FILE_SECONDS + 9,
        "result-old": limits.DOWNLOAD_SECONDS + 9,
        "older": 900,
        "newer": 800,
        "in use": 0,
    }.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").write_bytes(bytes(100_000))
        for path in (tmp_path / name / "file", tmp_path / name):
            os.utime(path, (time.time() - age,) * 2)
    for capacity, left in ((10**6, {"older", "newer"}), (250_000, {"newer"}), (0, set())):
        files.sweep(tmp_path, capacity)
        assert {path.name for path in tmp_path.iterdir()} == {"static", "in use", *left}


def test_the_shelf_is_bounded_and_typed():
    small, first = shelf.put("small"), shelf.put("first", limits.RESULT_CACHE_BYTES)
    assert (shelf.get(shelf.put("second", 1), str, ""), shelf.get(small, str, "")) == ("second", "small")
    for attempt in (
        lambda: shelf.get(first, str, "result"),
        lambda: shelf.picture(small),
        lambda: shelf.picture("../photos/dog"),
    ):
        with pytest.raises(LabError, match="expired"):
            attempt()


def test_closing_a_job_stops_it_and_frees_what_it_held():
    held, steps = [], []

    def job():
        tensor = torch.zeros(1)
        held.append(weakref.ref(tensor))
        while True:
            steps.append(1)
            yield

    stream = running.in_background(job)
    next(stream), next(stream), stream.close()
    assert (len(steps), held[0]()) == (2, None)


def test_running_out_of_memory_says_so_and_frees_what_it_held():
    held = []

    def job():
        tensor = torch.zeros(1)
        held.append(weakref.ref(tensor))
        yield torch.empty(2**60, dtype=torch.uint8)

    try:
        list(running.in_background(job))
    except RuntimeError as error:
        assert "ran out of memory" in running.explain(error)
        gc.collect()
        assert held[0]() is None
    assert held


def test_a_full_disk_says_so():
    assert "disk is full" in running.explain(OSError(errno.ENOSPC, "No space left on device"))
