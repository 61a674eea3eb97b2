"""Boxes that a visitor drew on the page, or passed to the API."""

import json
from dataclasses import replace

import torch

from pipelines import boxes, limits
from pipelines.boxes import Detections
from pipelines.errors import LabError


def read_boxes(text: str, size: tuple[int, int]) -> Detections:
    """From JSON: a list of [x1, y1, x2, y2] in pixels, each with a class name as a fifth entry if wanted."""
    try:
        rows = [([float(value) for value in row[:4]], *row[4:]) for row in json.loads(text or "[]")]
        found = Detections.of([row[0] for row in rows], [str(row[1])[:60] if row[1:] else "drawn" for row in rows])
        if any(len(row[0]) != 4 for row in rows) or not found.boxes.isfinite().all():
            raise ValueError(text)
    except (ValueError, TypeError, RuntimeError, KeyError) as error:
        raise LabError("Boxes must be a JSON list of [x1, y1, x2, y2] in pixels.") from error
    if len(found) > limits.TRUE_BOXES:
        raise LabError(f"At most {limits.TRUE_BOXES} boxes are allowed.")
    found = replace(found, boxes=found.boxes.clamp(torch.zeros(4), torch.tensor(size * 2).float()))
    if (boxes.sizes(found.boxes) <= 0).any():
        raise LabError("Each box must have x1 < x2 and y1 < y2, and lie on the picture.")
    return found
