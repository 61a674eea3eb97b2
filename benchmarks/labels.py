"""Reading 100,000 boxes through /labels, beside supervision's loaders. `pip install supervision` first."""

import argparse
import json
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from gradio_client import handle_file
from PIL import Image

from benchmarks.driving import App
from benchmarks.measuring import say, timed
from components.server import tuning
from pipelines.labels.reading import read

NAMES = [f"class-{number}" for number in range(20)]
WIDTH, HEIGHT = 640, 480
SETS = ((50, 20), (5000, 20), (9000, 111))  # pictures, and boxes in each


def write_set(folder: Path, pictures: int, boxes_each: int) -> None:
    """The same seeded boxes as COCO, VOC and YOLO files, with their pictures."""
    random = np.random.default_rng(pictures)
    for name in ("yolo/images", "yolo/labels", "voc"):
        (folder / name).mkdir(parents=True)
    (folder / "yolo/data.yaml").write_text(f"names: {json.dumps(NAMES)}\n")
    Image.new("RGB", (WIDTH, HEIGHT), "grey").save(picture := folder / "picture.jpg")
    images: list[dict[str, object]] = []
    annotations: list[dict[str, object]] = []
    for number in range(pictures):
        rows = random.integers([0, 1, 1, 8, 8], [len(NAMES), 400, 300, 200, 160], (boxes_each, 5)).tolist()
        shutil.copy(picture, folder / f"yolo/images/{number}.jpg")
        (folder / f"yolo/labels/{number}.txt").write_text(
            "".join(
                f"{kind} {(x + w / 2) / WIDTH:.6f} {(y + h / 2) / HEIGHT:.6f} {w / WIDTH:.6f} {h / HEIGHT:.6f}\n"
                for kind, x, y, w, h in rows
            )
        )
        objects = "".join(
            f"<object><name>{NAMES[kind]}</name><difficult>0</difficult><bndbox><xmin>{x + 1}</xmin>"
            f"<ymin>{y + 1}</ymin><xmax>{x + w}</xmax><ymax>{y + h}</ymax></bndbox></object>"
            for kind, x, y, w, h in rows
        )
        size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"
        (folder / f"voc/{number}.xml").write_text(
            f"<annotation><filename>{number}.jpg</filename>{size}{objects}</annotation>"
        )
        images.append({"id": number, "file_name": f"{number}.jpg", "width": WIDTH, "height": HEIGHT})
        for kind, *box in rows:
            about = {"id": len(annotations), "image_id": number, "category_id": kind, "iscrowd": 0}
            annotations.append(about | {"bbox": box, "area": box[2] * box[3], "segmentation": []})
    categories = [{"id": number, "name": name} for number, name in enumerate(NAMES)]
    document = {"images": images, "annotations": annotations, "categories": categories}
    (folder / "coco.json").write_text(json.dumps(document))
    for name in ("yolo", "voc"):
        shutil.make_archive(str(folder / name), "zip", folder / name)


def peer_reads(folder: Path, name: str, unpacked: Path) -> Any:
    """`name` is that of the file that we are given."""
    from supervision import DetectionDataset

    if name == "yolo.zip":
        return DetectionDataset.from_yolo(*(str(unpacked / each) for each in ("images", "labels", "data.yaml")))
    images = str(folder / "yolo/images")
    if name == "voc.zip":
        return DetectionDataset.from_pascal_voc(images, str(unpacked))
    return DetectionDataset.from_coco(images, str(folder / name))


def peer_converts(folder: Path, name: str) -> None:
    """The whole of /labels' job: it unzips, reads and writes COCO."""
    with tempfile.TemporaryDirectory() as scratch:
        if name.endswith(".zip"):
            shutil.unpack_archive(folder / name, scratch)
        peer_reads(folder, name, Path(scratch)).as_coco(annotations_path=f"{scratch}/labels.json")


def seconds(action: Callable[[], object]) -> float:
    return median(timed(action)[1] for _ in range(3))


def run(app: App, _: argparse.Namespace) -> None:
    client = app.client()
    tuning.settle_collector()  # as the app does; the peer gains by it too
    for pictures, boxes_each in SETS:
        write_set(folder := app.folder / f"set-{pictures}", pictures, boxes_each)
        for name in ("coco.json", "voc.zip", "yolo.zip"):
            peer = partial(peer_reads, folder, name, folder / Path(name).stem)
            with app.peak_memory() as peak:
                served = seconds(partial(client.predict, handle_file(folder / name), api_name="/labels"))
            reading, theirs = seconds(partial(read, [folder / name])), seconds(peer)
            converting = timed(partial(peer_converts, folder, name))[1] if pictures <= 5000 else None
            say(
                f"{pictures * boxes_each:,} boxes, {name}",
                f"supervision {theirs:.2f} s, reading {reading:.2f} s ({theirs / reading:.1f}x), "
                f"/labels {served:.2f} s ({theirs / served:.1f}x), peak {peak[0]:.1f} GB"
                + (f"; supervision converting {converting:.2f} s ({converting / served:.1f}x)" if converting else ""),
            )
