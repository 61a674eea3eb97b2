"""Data sets: a folder through DETR beside transformers' pipeline, and scoring 5,000 pictures beside pycocotools."""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from gradio_client import handle_file
from transformers import pipeline

from benchmarks.detect import coco_ap
from benchmarks.driving import ROOT, App, Visitor, chromium
from benchmarks.measuring import say, timed
from benchmarks.page import SLIDER_TIMES
from pipelines.detect.detr import REPO

COMMAND = sys.executable, str(ROOT / "app.py")
PEER = f"""
import sys
from pathlib import Path
from transformers import pipeline
detect = pipeline("object-detection", "{REPO}", device="cpu")
for path in Path(sys.argv[1]).iterdir():
    detect(str(path))
"""
SETS = ((60, 20, 100), (5000, 80, 100), (5000, 3, 100), (5000, 20, 20))  # pictures, classes, and boxes in each


def run(app: App, options: argparse.Namespace) -> None:
    say("visionlab detect --help", f"{median(_command('detect', '--help') for _ in range(5)):.2f} s")
    for pictures, classes, boxes in () if options.avx2 else SETS:
        _scoring(app, pictures, classes, boxes)
    _folder(app, sorted((options.data / "coco/val2017").iterdir())[: options.pictures])


def _command(*arguments: object) -> float:
    return timed(lambda: subprocess.run([*COMMAND, *map(str, arguments)], check=True, capture_output=True))[1]


def _folder(app: App, paths: list[Path]) -> None:
    (folder := app.folder / "photos").mkdir()
    for path in paths:
        shutil.copy(path, folder)
    script = timed(lambda: subprocess.run([sys.executable, "-c", PEER, folder], check=True, capture_output=True))[1]
    ours = _command("detect", folder, app.folder / "found")
    say(f"{len(paths)} pictures, from the shell", f"{ours:.1f} s beside {script:.1f} s: {script / ours:.1f}x")
    peer = pipeline("object-detection", REPO, device="cpu")
    peer(str(paths[0]))
    theirs = timed(lambda: [peer(str(path)) for path in paths])[1]
    with chromium() as browser:
        visitor = Visitor(browser, app.url + '?tab=detect&settings={"view":"set"}')
        visitor.page.set_default_timeout(600_000)
        visitor.settle()
        ours = timed(lambda: visitor.give("Add a folder", folder))[1]
        assert visitor.stat("pictures") == len(paths)
    say("In the page, beside the loaded pipeline", f"{ours:.1f} s beside {theirs:.1f} s: {theirs / ours:.1f}x")


def write_set(folder: Path, pictures: int, classes: int, boxes: int) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Seven objects a picture. As before NMS, most boxes crowd around them, and the nearer ones score higher."""
    random, results = np.random.default_rng(classes), []
    annotations: list[dict[str, Any]] = []
    for image in range(pictures):
        truth = np.c_[random.uniform(0, 400, (7, 2)), random.lognormal(4.2, 0.6, (7, 2))].round(2)
        labels = random.choice(random.integers(1, classes + 1, 3), 7)
        for label, box in zip(labels.tolist(), truth.tolist(), strict=True):
            about = {"id": len(annotations) + 1, "area": box[2] * box[3], "iscrowd": 0}
            annotations.append({"image_id": image, "category_id": label, "bbox": box, **about})
        on, spread = random.integers(0, 7, boxes), random.uniform(0.02, 0.6, boxes)
        found = np.abs(truth[on] + random.normal(0, spread[:, None], (boxes, 4)) * np.tile(truth[on, 2:], 2)).round(2)
        named = np.where(random.random(boxes) < 0.85, labels[on], random.integers(1, classes + 1, boxes))
        scores = (np.exp(-5 * spread) * random.uniform(0.3, 1, boxes)).round(5)
        rows = zip(named.tolist(), found.tolist(), scores.tolist(), strict=True)
        results += [
            {"image_id": image, "category_id": label, "bbox": box, "score": score} for label, box, score in rows
        ]
    document = {
        "images": [
            {"id": image, "file_name": f"{image}.jpg", "width": 640, "height": 640} for image in range(pictures)
        ],
        "annotations": annotations,
        "categories": [{"id": id, "name": f"kind {id}"} for id in range(1, classes + 1)],
    }
    folder.mkdir()
    (folder / "truth.json").write_text(json.dumps(document))
    (folder / "found.json").write_text(json.dumps(results))
    return document, results


def _scoring(app: App, pictures: int, classes: int, boxes: int) -> None:
    document, results = write_set(folder := app.folder / f"{pictures}-{classes}", pictures, classes, boxes)
    name, paths = (
        f"{pictures:,} pictures, {classes} classes, {boxes} boxes each",
        (folder / "truth.json", folder / "found.json"),
    )
    expected, peer = timed(lambda: coco_ap(document, results))
    with app.peak_memory() as peak:
        reply, served = timed(lambda: app.client().predict(*map(handle_file, paths), iou=1, api_name="/evaluate"))
    shell = _command("evaluate", paths[0], folder / "out", "--predictions", paths[1])
    say(
        name,
        f"pycocotools {peer:.1f} s, /evaluate {served:.1f} s ({served / peer:.2f} of it), command {shell:.1f} s, "
        f"AP off by {abs(reply['ap'] - expected):.1e}, peak {peak[0]:.1f} GB",
    )
    with chromium() as browser:
        visitor = Visitor(browser, app.url + '?tab=detect&settings={"view":"set","model":"predictions","score":0.01}')
        visitor.page.set_default_timeout(600_000)
        visitor.settle()
        visitor.give("Add a zip", paths[0])
        ready = timed(lambda: visitor.give("Upload your model", paths[1]))[1]
        visitor.page.wait_for_selector(".js-plotly-plot")
        visitor.page.wait_for_timeout(2000)
        asked = len(visitor.requests)
        medians = [
            median(visitor.control(each).evaluate(SLIDER_TIMES))
            for each in ("Overlap allowed (NMS IoU)", "Least confidence (score)")
        ]
        requests = [url for url in visitor.requests[asked:] if "queue" in url]
    say(
        "  in the page",
        f"ready in {ready:.1f} s ({ready / peer:.2f} of pycocotools); slider to paint {medians[0]:.1f} ms for IoU with "
        f"every box shown, {medians[1]:.1f} ms for the score; {len(requests)} requests for results",
    )
