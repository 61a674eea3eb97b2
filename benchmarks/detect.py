"""Detection beside transformers' pipeline, the sliders in the browser, tiles, and anchors."""

import argparse
import contextlib
import io
from collections.abc import Sequence
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
import torch
from gradio_client import handle_file
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from transformers import pipeline

from benchmarks.driving import App
from benchmarks.measuring import say, timed
from pipelines import boxes, classes
from pipelines.anchors import fitting, grid, labelling
from pipelines.detect.detr import REPO
from training import datasets

Found = list[dict[str, Any]]


def average_precision(truth: dict[str, Any], found: Sequence[Found]) -> float:
    results = [
        {"image_id": image["id"], "category_id": classes.COCO.index(each["label"]), "score": each["score"]}
        | {"bbox": [*each["box"][:2], *np.subtract(each["box"][2:], each["box"][:2]).tolist()]}
        for image, detections in zip(truth["images"], found, strict=True)
        for each in detections
    ]
    return 100 * coco_ap(truth, results)


def coco_ap(truth: dict[str, Any], results: Found) -> float:
    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO()
        coco.dataset = {"info": {}} | truth
        coco.createIndex()
        evaluation = COCOeval(coco, coco.loadRes(results), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return evaluation.stats[0]


def run(app: App, options: argparse.Namespace) -> None:
    client, peer = app.client(), pipeline("object-detection", REPO, device="cpu")
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(datasets.coco_annotations(options.data / "coco", "val")).dataset
    truth["images"] = truth["images"][: options.pictures]
    paths = [options.data / "coco/val2017" / image["file_name"] for image in truth["images"]]

    def ours(path: Path, **given: Any) -> Found:
        return client.predict(handle_file(path), api_name="/detect", **given)["detections"]

    def theirs(path: Path) -> Found:
        return [
            each | {"box": list(each["box"].values())}
            for each in peer(str(path), threshold=0.0)
            if each["label"] != "N/A"
        ]

    theirs(paths[0])
    runs = {"pipeline": theirs, "DETR": ours, "SSD": lambda path: ours(path, model="ssd")}
    results = [{name: timed(lambda: call(path)) for name, call in runs.items()} for path in paths]
    seconds = {name: mean(row[name][1] for row in results) for name in runs}
    for name in runs:
        say(name, f"{seconds[name]:.3f} s a picture, {seconds['pipeline'] / seconds[name]:.1f} times the pipeline")
    say("AP, pipeline", f"{average_precision(truth, [row['pipeline'][0] for row in results]):.1f}")
    say("AP, DETR", f"{average_precision(truth, [ours(path, score=0.01) for path in paths]):.1f}")

    sheets, sheet_truth = mosaics(truth, paths, app.folder)
    for tiles in (False, True) if sheets else ():
        found, took = timed(lambda: [ours(sheet, score=0.01, tiles=tiles) for sheet in sheets])
        say(
            f"AP on {len(sheets)} 4x4 mosaics, tiles {tiles}",
            f"{average_precision(sheet_truth, found):.1f}, {took / len(sheets):.1f} s each",
        )
    ours(paths[0], model="owlvit")
    say("OWL-ViT, new picture", f"{timed(lambda: ours(paths[1], model='owlvit'))[1]:.2f} s")
    say("OWL-ViT, new prompt", f"{timed(lambda: ours(paths[1], model='owlvit', prompts='a red hat'))[1]:.2f} s")
    anchors()


def mosaics(truth: dict[str, Any], paths: list[Path], folder: Path) -> tuple[list[Path], dict[str, Any]]:
    """Sixteen pictures a sheet, each in a cell of 640 px."""
    sheets, notes = [], []
    for number in range(min(3, len(paths) // 16)):
        sheet = Image.new("RGB", (2560, 2560), "grey")
        for cell in range(16):
            left, top, index = cell % 4 * 640, cell // 4 * 640, number * 16 + cell
            sheet.paste(Image.open(paths[index]), (left, top))
            notes += [
                note | {"image_id": number, "bbox": np.add(note["bbox"], [left, top, 0, 0]).tolist()}
                for note in truth["annotations"]
                if note["image_id"] == truth["images"][index]["id"]
            ]
        sheets.append(folder / f"mosaic-{number}.jpg")
        sheet.save(sheets[-1], quality=95)
    return sheets, truth | {"images": [{"id": number} for number in range(len(sheets))], "annotations": notes}


def anchors() -> None:
    torch.manual_seed(0)
    every, truth = (
        grid.multiscale(grid.SSD300_LEVELS, "ssd300"),
        boxes.corners(torch.rand(50, 2), 0.03 + torch.rand(50, 2) / 2),
    )
    times = [timed(lambda: labelling.match(every, truth).targets(torch.zeros(50).long()))[1] for _ in range(20)]
    say("Labelling 8,732 anchors against 50 boxes", f"{1000 * median(times):.0f} ms")
    shapes = np.random.default_rng(0).lognormal(-2, 0.7, (100_000, 2)).astype(np.float32)
    level = grid.Level(1, 1, (0.75, 0.5, 0.25), grid.THREE_RATIOS)
    fit, seconds = timed(lambda: fitting.improve(level, shapes, "classic"))
    say(
        "Fitting 100,000 boxes",
        f"{seconds:.2f} s, coverage {fitting.assess(level, shapes, 'classic').coverage:.0%} to {fit.coverage:.0%}",
    )
