"""What the server keeps, for how long, and how jobs end."""

import errno
import gc
import os
import secrets
import time
import weakref

import pytest
import torch

from components.server import faults, files, running, store
from pipelines import limits
from pipelines.errors import LabError
from pipelines.networks.models import ASSETS


def test_the_sweep_goes_by_age_then_by_size(tmp_path):
    for name, age in {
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
        assert {path.name for path in tmp_path.iterdir()} == {"in use", *left}


def test_large_results_push_out_only_each_other():
    small, first = store.put("small", "ada"), store.put("first", "ada", limits.RESULT_CACHE_BYTES)
    assert (store.get(store.put("second", "bob", 1), str, ""), store.get(small, str, "")) == ("second", "small")
    with pytest.raises(store.ExpiredError, match="Your result has expired") as raised:
        store.get(first, str, "result")
    assert raised.value.token == first


def test_a_picture_is_an_example_or_a_kept_picture_and_nothing_else():
    assert store.picture("dog").path == ASSETS / "photos/dog.jpg"
    assert (ASSETS / "styles/../photos/dog.jpg").is_file()
    for token in ("../photos/dog", str(ASSETS / "photos/dog"), store.put("text", "ada")):
        with pytest.raises(store.ExpiredError, match="Your picture has expired"):
            store.picture(token)


def received(name, data=b"x"):
    (folder := files.root() / secrets.token_hex(32)).mkdir()
    (folder / name).write_bytes(data)
    return str(folder / name)


def test_only_what_gradio_received_can_be_adopted(tmp_path):
    (kept,) = files.adopt([(received("1"), "../../<b>.txt")])
    assert (kept.name, kept.parents[2], kept.read_bytes()) == ("_..__b_.txt", files.root(), b"x")
    (secret := tmp_path / "secret").write_text("mine")
    for path in (secret, kept, f"{received('2')}/../../{os.path.relpath(secret, files.root())}"):
        with pytest.raises(LabError):
            files.adopt([(str(path), "a")])
    assert secret.exists() and kept.exists()


def test_clearing_removes_one_visitors_files_and_no_others():
    paths = {owner: files.adopt([(received("a"), "a")]) for owner in ("ada", "bob")}
    tokens = {owner: store.put(store.Files(each), owner) for owner, each in paths.items()}
    store.forget("ada")
    assert [(store.has(tokens[owner]), paths[owner][0].exists()) for owner in paths] == [(False, False), (True, True)]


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
        assert "ran out of memory" in faults.explain(error)
        gc.collect()
        assert held[0]() is None
    assert held


def test_a_full_disk_says_so():
    assert "disk is full" in faults.explain(OSError(errno.ENOSPC, "No space left on device"))
