"""What the server keeps, for how long, and how jobs end."""

import errno
import gc
import os
import secrets
import subprocess
import sys
import threading
import time
import weakref
from pathlib import Path
from subprocess import PIPE

import pytest
import torch

from components.server import faults, files, running, store
from components.server.turns import visitor
from pipelines import limits
from pipelines.errors import LabError
from pipelines.networks.models import ASSETS

ROOT = ASSETS.parent


def stored(folder, age, size=100_000):
    folder.mkdir(exist_ok=True)
    (folder / "file").write_bytes(bytes(size))
    for path in (folder / "file", folder):
        os.utime(path, (time.time() - age,) * 2)
    return folder


def test_the_sweep_goes_by_age_then_by_size(tmp_path):
    for name, age in {
        "kept-expired": limits.FILE_SECONDS + 9,
        "result-old": limits.DOWNLOAD_SECONDS + 9,
        "kept-older": 900,
        "kept-newer": 800,
        "arriving": 0,
    }.items():
        stored(tmp_path / name, age)
    for capacity, left in ((10**6, {"kept-older", "kept-newer"}), (250_000, {"kept-newer"}), (0, set())):
        files.sweep(tmp_path, capacity)
        assert {path.name for path in tmp_path.iterdir()} == {"arriving", *left}


def test_room_is_made_from_the_heaviest_visitor_and_never_from_a_running_call():
    def kept_by(name, age, size):
        visitor.set(name)
        return stored(files.new_folder("kept"), age, size)

    photo, *zips = kept_by("ada", 3000, 10**6), *(kept_by("bob", age, 9 * 10**6) for age in (900, 800, 700))
    with files.in_use([zips[0] / "file"]):
        files.sweep(files.root(), 20 * 10**6)
    assert [each.exists() for each in (photo, *zips)] == [True, True, False, True]


def test_a_start_clears_what_a_killed_server_left_and_not_a_live_ones(tmp_path):
    def start():
        code = "from components.server import files; print(files.new_folder('kept'), flush=True); input()"
        environment = os.environ | {"GRADIO_TEMP_DIR": str(tmp_path)}
        server = subprocess.Popen([sys.executable, "-c", code], stdin=PIPE, stdout=PIPE, env=environment, cwd=ROOT)
        return server, Path(server.stdout.readline().decode().strip())

    (stranger := tmp_path / "visionlab-notes").mkdir()
    (killed, left), (live, its_own) = start(), start()
    killed.kill(), killed.communicate()
    assert left.exists()
    start()[0].communicate(b"\n")
    assert (left.parent.exists(), its_own.exists(), stranger.exists()) == (False, True, True)
    live.communicate(b"\n")
    assert list(tmp_path.iterdir()) == [stranger]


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
    (folder,) = files.adopt([(received("1"), "../../<b>.txt")])
    kept = folder / "file/_b_.txt"
    assert (folder.resolve().parents[2], kept.read_bytes()) == (files.root(), b"x")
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


def test_a_job_can_be_given_up_in_the_middle_of_a_slow_step():
    released, closed = threading.Event(), threading.Event()

    def job():
        try:
            yield released.wait()
        finally:
            closed.set()

    stream = running.in_background(job, patience=0.01)
    assert next(stream) is None
    stream.close()
    released.set()
    assert closed.wait(30)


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
