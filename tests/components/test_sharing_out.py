"""Turns, the line for memory, shared runs and the machine's limits."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import pytest

from components.page import sharing
from components.page.jobs import Progress
from components.page.protocol import JobState
from components.server import apart, machine, turns
from components.server.admission import Line, Ticket
from components.server.tuning import ServerHost
from pipelines import limits
from pipelines.errors import LabError
from pipelines.labels import tasks

GB = 1000 * limits.MB


@pytest.fixture
def clock(monkeypatch):
    """It moves only when a test says that work was done."""
    fake = SimpleNamespace(now=0.0, perf_counter=lambda: fake.now)
    monkeypatch.setattr(turns, "time", fake)
    return fake


def until(condition):
    while not condition():
        threading.Event().wait(0.001)


def worked(clock, jobs):
    """Who had each tenth of a second, when jobs of (visitor, tenths) all start at once."""
    shared, order = turns.Turns(1), []

    def job(name, tenths):
        turns.visitor.set(name)
        with shared.turn():
            for _ in range(tenths):
                clock.now += 0.1
                order.append(name)
                shared.give_way()
            return shared.clock()

    with ThreadPoolExecutor(len(jobs)) as pool, shared.turn():
        clocks = [pool.submit(job, *each) for each in jobs]
        until(lambda: len(shared._waiting) == len(jobs))
    return order, [each.result() for each in clocks]


def test_a_short_job_is_not_held_up_by_a_long_one(clock):
    order, clocks = worked(clock, [("long", 500), ("short", 10)])
    assert order[:24].count("short") == 10
    assert clocks == pytest.approx([50, 1])


def test_more_jobs_win_a_visitor_no_more_time(clock):
    order, _ = worked(clock, [("greedy", 100)] * 4 + [("modest", 100)])
    assert order[:100].count("modest") in range(47, 54)


def test_time_away_is_not_saved_up(clock):
    shared = turns.Turns(1)
    turns.visitor.set("early")
    with shared.turn():
        clock.now += 1000
    assert shared._had["early"] - shared._had_by(turns._Claim("late")) == turns.HEAD_START


def test_others_go_on_while_a_holder_waits_for_a_download():
    shared = turns.Turns(1)

    def other():
        with shared.turn():
            return "done"

    with ThreadPoolExecutor(1) as pool, shared.turn(), shared.stepping_aside():
        assert pool.submit(other).result(timeout=30) == "done"


def test_the_line_admits_by_memory_and_says_how_long():
    line = Line(3 * GB)
    first, second, large, behind, small = (Ticket(*each) for each in ((GB, 10), (GB, 30), (2 * GB, 5), (GB, 1), (1, 2)))
    assert [line.admit(each, 0) for each in (first, second, large, behind, small)] == [True, True, False, False, True]
    line.leave(small)
    # Two share the machine until the first ends at 20 s. The large one runs from then until 30 s.
    assert [(line.place(each), line.seconds(each)) for each in (large, behind)] == [(1, 20), (2, 30)]
    assert line.seconds(second) == 10 + 30 + 5 + 1
    line.leave(first)
    assert (line.admit(behind, 0), line.admit(large, 0)) == (False, True)


@pytest.mark.parametrize("seed", range(20))
def test_every_job_gets_in_and_memory_is_exceeded_only_by_one_alone(seed):
    chance, line, running = random.Random(seed), Line(3 * GB), []
    waiting = [Ticket(chance.choice([1, GB // 5, GB, 2 * GB, 4 * GB]), 1) for _ in range(30)]
    for _ in range(30):
        for ticket in waiting[:]:
            if line.admit(ticket, 0):
                running.append(ticket), waiting.remove(ticket)
        assert len(running) == 1 or sum(each.memory for each in running) <= 3 * GB
        line.leave(running.pop(chance.randrange(len(running))))
    assert waiting == running == []


def counted_run(log):
    try:
        for done in (0.25, 0.5, 1):
            log.append(done)
            yield Progress(JobState("running", done=done))
    finally:
        log.append("closed")


def test_equal_runs_share_one_and_stopping_detaches_only_one_visitor():
    log, key = [], object()
    first, second, late = (sharing.shared(key, lambda: counted_run(log)) for _ in range(3))
    assert (next(first).state.done, next(second).state.done) == (0.25, 0.25)
    first.close()
    assert [each.state.done for each in second] == [0.5, 1]
    assert ([each.state.done for each in late], log) == ([1], [0.25, 0.5, 1, "closed"])


def test_a_run_that_all_have_left_ends_and_is_not_kept():
    log, key = [], object()
    next(only := sharing.shared(key, lambda: counted_run(log))), only.close()
    assert log == [0.25, "closed"]
    assert len(list(sharing.shared(key, lambda: counted_run([])))) == 3


def test_large_decodes_wait_for_each_other_and_small_ones_do_not():
    host, entered = ServerHost(), []

    def decode(pixels):
        with host.decoding(pixels):
            entered.append(pixels)

    with ThreadPoolExecutor(2) as pool, host.decoding(limits.PICTURE_PIXELS):
        large = pool.submit(decode, limits.PICTURE_PIXELS)
        pool.submit(decode, 12_000_000).result(timeout=30)
        with suppress(TimeoutError):
            large.result(timeout=0.05)
        assert entered == [12_000_000]
    assert len(entered) == 2


def test_labels_read_apart_give_the_same_answers_and_faults(saved, monkeypatch):
    path = saved("filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,100,80,cat,10,20,40,70\n", "labels.csv")
    monkeypatch.setattr(limits, "LABELS_READ_APART_BYTES", 0)
    summary, sizes = apart.run(tasks.measure, [path], None)
    assert (summary.classes, sizes.tolist()) == ({"cat": 1}, [[30, 50, 100, 80]])
    with pytest.raises(LabError, match=r"broken\.json"):
        apart.run(tasks.measure, [saved("{", "broken.json")], None)


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "200000 100000"}, 2),
        ({"cpu.max": "50000 100000"}, 1),
        ({"cpu.max": "max 100000"}, None),
        ({"cpu/cpu.cfs_quota_us": "350000", "cpu/cpu.cfs_period_us": "100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None),
        ({}, None),
    ],
)
def test_a_containers_cpu_quota(tmp_path, files, cores):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text + "\n")
    assert machine.cpu_quota(tmp_path) == cores
