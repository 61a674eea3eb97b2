"""What one visitor's work costs the others: turns, shared runs, large uploads and memory."""

import argparse
import itertools
import json
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from PIL import Image
from playwright.sync_api import Browser

from benchmarks.driving import App, Visitor, chromium
from benchmarks.measuring import say, timed
from pipelines.networks.models import ASSETS

PHOTO = ASSETS / "photos/horses.jpg"
PAINTING, CLASSES, PAGES = ASSETS / "styles/harvest.jpg", ASSETS / "emoji-classes.zip", 10
# Presses Run at a given moment, and notes when the first preview and the finished painting are on the page.
PRESS_RUN = """(moment) => {
  const stage = document.querySelector("#tab-style .lab-stage");
  window.times = new Promise((resolve) => setTimeout(() => {
    let preview;
    [...document.querySelectorAll("#tab-style button")].find((each) => each.textContent === "Run").click();
    new MutationObserver(() => {
      if (!stage.querySelector(".lab-after").hidden) preview ??= Date.now() - moment;
      const isPainted = stage.ariaBusy === "false" || stage.querySelector("[aria-label^=Sharpening]");
      if (preview && isPainted) resolve([preview / 1000, (Date.now() - moment) / 1000]);
    }).observe(stage, { attributes: true, subtree: true });
  }, moment - Date.now()));
}"""

_numbers = itertools.count()


def new_photo(app: App) -> Path:
    """The server tells pictures apart by their bytes. Making new pixels would take from its two cores."""
    number = next(_numbers)
    (path := app.folder / f"photo-{number}.jpg").write_bytes(PHOTO.read_bytes() + str(number).encode())
    return path


def call(app: App, client: Client, name: str) -> float:
    return timed(partial(client.predict, handle_file(new_photo(app)), api_name=name))[1]


@contextmanager
def looping(*actions: Callable[[], float]) -> Iterator[list[list[float]]]:
    """Each action's seconds, as it is repeated meanwhile on a thread of its own."""
    over = threading.Event()
    seconds: list[list[float]] = [[] for _ in actions]

    def repeat(action: Callable[[], float], taken: list[float]) -> None:
        while not over.is_set():
            taken.append(action())

    with ThreadPoolExecutor(len(actions)) as pool:
        loops = pool.map(repeat, actions, seconds)
        try:
            yield seconds
        finally:
            over.set()
        list(loops)


def style_page(app: App, browser: Browser, is_own: bool, **settings: object) -> Visitor:
    visitor = Visitor(browser, f"{app.url}?v=4&tab=style&settings={json.dumps(settings)}")
    if is_own:
        visitor.open("Anchors")  # since a photo that is brought to Style is painted at once
        visitor.upload(new_photo(app))
    visitor.open("Style")
    visitor.page.wait_for_function("window.Plotly")
    return visitor


def run_together(visitors: Sequence[Visitor]) -> tuple[float, float]:
    """The latest of their first previews, and the latest of their ends."""
    moment = 1000 * (time.time() + 0.6 * len(visitors))  # by when the pages have settled
    for visitor in visitors:
        visitor.page.evaluate(PRESS_RUN, moment)
    previews, ends = zip(*(visitor.page.evaluate("window.times") for visitor in visitors), strict=True)
    for visitor in visitors:
        visitor.context.close()
    return max(previews), max(ends)


def drafts(app: App, browser: Browser) -> None:
    page = partial(style_page, app, browser, True, size=256, quality="draft")
    idle = median(run_together([page()])[1] for _ in range(3))
    pages = [page() for _ in range(3)]
    job = app.client().submit(handle_file(CLASSES), depth="all", epochs=40, api_name="/finetune")
    time.sleep(5)
    preview, end = np.max([run_together([each]) for each in pages], axis=0)
    say("A draft beside training every layer, worst of 3", f"preview {preview:.2f} s, {_times(end, idle)}")
    job.cancel()
    app.wait_until_idle()

    detects = [partial(call, app, app.client(), "/detect") for _ in range(2)]
    alone, pages = median(detects[0]() for _ in range(5)), [page() for _ in range(3)]
    with looping(*detects) as (first, second):
        end = max(run_together([each])[1] for each in pages)
    say("A draft beside two loops of /detect, worst of 3", _times(end, idle))
    say("Their /detect", f"median {_times(median(first + second), alone)}, worst {max(first + second):.2f} s")


def ten_pages(app: App, browser: Browser) -> None:
    _, one = run_together([style_page(app, browser, False, seed=1)])
    _, end = run_together([style_page(app, browser, False) for _ in range(PAGES)])
    say("Ten pages on the opening example", _times(end, one))
    say("An eleventh, later", f"{run_together([style_page(app, browser, False)])[1]:.2f} s")
    with app.peak_memory() as peak:
        preview, end = run_together([style_page(app, browser, True) for _ in range(PAGES)])
    say("Ten pages on their own photos", f"last preview {preview:.1f} s, all done {end:.0f} s, peak {peak[0]:.1f} GB")


def write_labels(path: Path, seed: int) -> Path:
    """199 MB of COCO boxes."""
    rows = np.random.default_rng(seed).integers(1, 200, (2_120_000, 4)).tolist()
    images = [{"id": n, "file_name": f"{n}.jpg", "width": 640, "height": 480} for n in range(50_000)]
    boxes = [{"id": n, "image_id": n % 50_000, "category_id": 1, "bbox": box, "area": 1} for n, box in enumerate(rows)]
    path.write_text(json.dumps({"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "cell"}]}))
    return path


def large_labels(app: App, browser: Browser) -> None:
    paths = [write_labels(app.folder / f"labels-{seed}.json", seed) for seed in range(2)]
    others = {name: partial(call, app, app.client(), name) for name in ("/detect", "/anchors")}
    idle = {name: median(action() for _ in range(5)) for name, action in others.items()}
    visitors, before = [Visitor(browser, app.url + "?tab=anchors") for _ in paths], app.memory()
    for visitor in visitors:
        visitor.open("Anchors")
        visitor.choose("Fit")
    began = time.perf_counter()
    with app.peak_memory() as peak, looping(*others.values()) as busy:
        for visitor, path in zip(visitors, paths, strict=True):
            visitor.give("Upload labels", path, wait=False)
        for visitor in visitors:
            visitor.stage.locator(".lab-understood", has_text="50,000 pictures").wait_for()
    read = f"read in {time.perf_counter() - began:.0f} s, {peak[0] - before:.1f} GB over idle"
    say(f"Two label files of {paths[0].stat().st_size / 1e6:.0f} MB", read)
    for name, seconds in zip(others, busy, strict=True):
        say(
            f"Meanwhile {name}",
            f"median {_times(median(seconds), idle[name])}, worst {_times(max(seconds), idle[name])}",
        )
    for visitor in visitors:
        visitor.context.close()


def large_pictures(app: App) -> None:
    paths = [app.folder / f"large-{number}.png" for number in range(4)]
    for number, path in enumerate(paths):
        Image.new("RGBA" if number % 2 else "RGB", (12_000, 10_000), (number, 90, 200)).save(path, compress_level=1)
    before, clients = app.memory(), [app.client() for _ in paths]
    with app.peak_memory() as peak, ThreadPoolExecutor(len(paths)) as pool:
        list(pool.map(lambda client, path: client.predict(handle_file(path), api_name="/detect"), clients, paths))
    time.sleep(30)
    say("Four 120 MP PNGs at once", f"{peak[0] - before:.1f} GB over idle, {app.memory() - before:.1f} after 30 s")


def refused_uploads(app: App) -> None:
    before = app.disk()
    for number in range(4):
        (path := app.folder / "not-a.zip").write_bytes(bytes([number]) * 900_000_000)
        with suppress(AppError):
            app.client().predict(handle_file(path), api_name="/finetune")
    say("Left on disk by four refused uploads of 900 MB", f"{max(0, app.disk() - before):.3f} GB")


def _times(seconds: float, idle: float) -> str:
    return f"{seconds:.2f} s ({seconds / idle:.1f}x its idle {idle:.2f} s)"


def run(app: App, _: argparse.Namespace) -> None:
    large_pictures(app)
    with chromium() as browser:
        for scene in (drafts, ten_pages, large_labels):
            scene(app, browser)
            app.wait_until_idle()
    refused_uploads(app)
