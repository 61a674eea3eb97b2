"""Writing detections in the field's formats."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pipelines import boxes, classes
from pipelines.boxes import Detections


@dataclass(frozen=True)
class Annotated:
    file: str
    size: tuple[int, int]
    detections: Detections
    instances: np.ndarray | None = None  # (H, W), in which detection i is i + 1


def as_records(detections: Detections) -> list[dict[str, Any]]:
    return [
        {"box": [round(value, 2) for value in box], "label": label, "score": score}
        for box, label, score in detections.rows()
    ]


def as_coco(pictures: Sequence[Annotated], **info: Any) -> str:
    """An instances file with scores, under COCO's category ids. `info` records the settings."""
    numbers = classes.numbers([label for picture in pictures for label in picture.detections.labels])
    images, notes = [], []
    for image_id, picture in enumerate(pictures, 1):
        images.append({"id": image_id, "file_name": picture.file, "width": picture.size[0], "height": picture.size[1]})
        for index, record in enumerate(as_records(picture.detections), 1):
            x1, y1, x2, y2 = record["box"]
            note = {
                "image_id": image_id,
                "category_id": numbers[record["label"]],
                "bbox": [x1, y1, round(x2 - x1, 2), round(y2 - y1, 2)],
                "area": round((x2 - x1) * (y2 - y1), 2),
                "iscrowd": 0,
                "score": record["score"],
            }
            if picture.instances is not None:
                note |= _run_lengths(picture.instances == index)
            notes.append(note)
    return json.dumps(
        {
            "info": {"description": "Model-labelled by Vision Lab", **info},
            "images": images,
            "annotations": [{"id": number, **note} for number, note in enumerate(notes, 1)],
            "categories": [{"id": number, "name": name} for name, number in sorted(numbers.items())],
        }
    )


def _run_lengths(mask: np.ndarray) -> dict[str, Any]:
    from pycocotools.mask import area, encode  # here, so that a bare GPU host can do without it

    encoded = encode(np.asfortranarray(mask))
    return {"segmentation": encoded | {"counts": encoded["counts"].decode()}, "area": int(area(encoded))}


def yolo_names(detections: Detections) -> list[str]:
    """The detector's classes without COCO's gaps: YOLO numbers them from 0."""
    return [name for name in detections.names if detections.names != classes.COCO or name not in ("background", "N/A")]


def as_yolo(picture: Annotated) -> str:
    found, names = picture.detections, yolo_names(picture.detections)
    rows = np.hstack([boxes.centres(found.boxes), boxes.sizes(found.boxes)]) / (picture.size * 2)
    return "".join(
        f"{names.index(label)} {' '.join(f'{value:.6f}' for value in row)}\n"
        for label, row in zip(found.labels, rows, strict=True)
    )


def as_csv(pictures: Sequence[Annotated]) -> str:
    table = csv.writer(text := io.StringIO())
    table.writerow(["file", "label", "score", "x1", "y1", "x2", "y2"])
    for picture in pictures:
        for record in as_records(picture.detections):
            table.writerow([_cell(picture.file), _cell(record["label"]), f"{record['score']:.4f}", *record["box"]])
    return text.getvalue()


def _cell(text: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text[:1] in "\t\r" else text
