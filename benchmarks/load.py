"""Twenty visitors on one loopback server for a fixed time: four in Chromium and sixteen through the API."""

import argparse
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from gradio_client import handle_file
from gradio_client.exceptions import AppError
from PIL import Image

from benchmarks.driving import App, Visitor, chromium
from benchmarks.measuring import say, timed
from pipelines.networks.models import ASSETS

BROWSERS, CLIENTS, THINKING = 4, 16, (4, 16)
SLOW_SECONDS = 120  # a job on the page that takes longer is named
ACTIONS = {  # through the API, and how often
    "augment": 3, "anchors": 3, "detect": 3, "segment": 2, "cutout": 1.5, "classify": 1, "generate": 1, "junk": 1,
    "stylize": 1, "labels": 0.5, "finetune": 0.2, "teach": 0.1, "evaluate": 0.1, "poster": 0.05,
}  # fmt: skip
PAINTING, CLASSES = ASSETS / "styles/harvest.jpg", ASSETS / "emoji-classes.zip"
CELLS, PREDICTIONS = ASSETS / "blood-cells.zip", ASSETS / "blood-cells-predictions.json"


def own_picture(app: App, number: int, chance: random.Random) -> tuple[Path, tuple[int, int]]:
    """New pixels each time, at a width that no other visitor uses: a result that goes astray is of the wrong size."""
    size, path = (900 + 10 * number, chance.randrange(500, 900)), app.folder / f"visitor-{number}.jpg"
    Image.open(chance.choice(sorted((ASSETS / "photos").iterdir()))).resize(size).save(path)
    return path, size


def through_the_api(app: App, number: int, end: float) -> Counter[str]:
    chance, client, tally = random.Random(number), app.client(), Counter[str]()
    (junk := app.folder / f"junk-{number}.jpg").write_bytes(chance.randbytes(5000))
    while time.time() < end:
        time.sleep(chance.uniform(*THINKING))
        path, size = own_picture(app, number, chance)
        call = partial(client.predict, handle_file(path))
        (action,) = chance.choices(list(ACTIONS), list(ACTIONS.values()))
        right = True
        if action == "augment":
            right = Image.open(call('[{"op": "hue"}]', 2, api_name="/augment")[0]).size == size
        elif action == "anchors":
            right = call(api_name="/anchors")["count"] == 5 * size[0] * size[1]
        elif action == "detect":
            right = call(chance.choice(["detr", "ssd", "owlvit"]), api_name="/detect")["width"] == size[0]
        elif action == "segment":
            right = Image.open(call(chance.choice(["objects", "street"]), api_name="/segment")[0]).size == size
        elif action == "cutout":
            right = Image.open(call(api_name="/cutout")).size == size
        elif action == "poster":
            right = max(Image.open(call(handle_file(PAINTING), size=1536, api_name="/stylize")).size) == 1536
        elif action == "evaluate":
            right = client.predict(handle_file(CELLS), handle_file(PREDICTIONS), api_name="/evaluate")["ap50"] > 0.5
        elif action == "labels":
            right = client.predict(handle_file(CELLS), "yolo", api_name="/labels")[1]["boxes"] > 0
        elif action == "classify":
            right = len(call(api_name="/classify")["confidences"]) == 5
        elif action == "generate":
            right = Image.open(client.predict(4, number, api_name="/generate")).size == (128, 128)
        elif action == "junk":
            try:
                right = not client.predict(handle_file(junk), api_name="/detect")
            except AppError as error:
                right = "not a readable" in str(error)
        elif action == "teach":
            report, _ = client.predict(handle_file(CELLS), number, "quick", api_name="/train_detector")
            right = report["ap50"] > 0.5
        else:
            files = (path, PAINTING) if action == "stylize" else (CLASSES,)
            job = client.submit(
                *map(handle_file, files), api_name=f"/{action}", **{"size": 256 + number} if action == "stylize" else {}
            )
            if chance.random() < 0.4:
                time.sleep(2)
                job.cancel()
                action += ", cancelled"
            else:
                job.result()
                right = action == "finetune" or max(Image.open(job.outputs()[-1]).size) == 256 + number
        tally[action if right else "WRONG"] += 1
    return tally


def on_the_page(app: App, number: int, end: float) -> Counter[str]:
    chance, tally = random.Random(number), Counter[str]()
    with chromium() as browser:
        while time.time() < end:
            visitor, (path, size) = Visitor(browser, app.url), own_picture(app, number, chance)
            visitor.page.set_default_timeout(1_200_000)
            visitor.upload(path)
            for title in chance.sample(["Anchors", "Detect", "Segment", "GAN"], 3):
                time.sleep(chance.uniform(*THINKING))
                visitor.open(title)
                tally[f"page {title}"] += 1
            visitor.button("How it works").click()
            visitor.page.locator("dialog .lab-stage:not(.busy)").wait_for()
            visitor.page.keyboard.press("Escape")
            title, button = chance.choice([("Style", "Run"), ("Style", "Run"), ("Fine-tune", "Train")])
            visitor.open(title)
            visitor.button(button).click()
            time.sleep(3)
            ending = chance.choice(["stopped", "closed", "finished"])
            if ending == "stopped":
                visitor.session("session.jobs.stop(session.workspace.tab)")
            if ending != "closed":
                waited = timed(visitor.settle)[1]
                if waited > SLOW_SECONDS:
                    say(f"{title}, {ending}", f"{waited:.0f} s")
            tally[f"page job {ending}" if visitor.picture["width"] == size[0] and not visitor.errors else "WRONG"] += 1
            visitor.context.close()
    return tally


def run(app: App, options: argparse.Namespace) -> None:
    end = time.time() + 60 * options.minutes
    with ThreadPoolExecutor(BROWSERS + CLIENTS) as pool:
        visits = [
            pool.submit(on_the_page if n < BROWSERS else through_the_api, app, n, end)
            for n in range(BROWSERS + CLIENTS)
        ]
        while time.time() < end:
            with app.peak_memory() as peak:
                time.sleep(min(60, 60 * options.minutes))
            say("A minute", f"peak memory {peak[0]:.2f} GB, disk {1000 * app.disk():.0f} MB")
    tally = sum((visit.result() for visit in visits), Counter[str]())
    say("Actions", f"{tally.total()} {dict(tally)}")
    say(
        "Wrong results, tracebacks, alive",
        f"{tally['WRONG']}, {app.log.count('Traceback')}, {app.process.is_running()}",
    )
    print(app.log[-3000:] if "Traceback" in app.log else "", end="")
