"""Masks as vector outlines, for a page to draw."""

from typing import NamedTuple

import numpy as np

from pipelines.images import drawing, pictures
from pipelines.segment.merging import Masks

TRACED_SIDE = 900


class Outline(NamedTuple):
    path: str  # after merging
    unmerged_path: str
    area: float  # its share of the picture


def trace(masks: Masks, unmerged: bool) -> list[Outline]:
    """One for each proposal. The paths from before merging are empty unless they are wanted."""
    size, count = pictures.fit(masks.size, TRACED_SIDE), len(masks.proposals)
    instances, scale = masks.instances(size), masks.size[0] / size[0]
    areas = (np.bincount(instances.ravel(), minlength=count + 1) / instances.size).tolist()
    alone = [
        drawing.outline(np.asarray(logits) >= 128, scale, (columns.start, rows.start))
        for (rows, columns), logits in (masks.pasted(size) if unmerged else ())
    ]
    return [
        Outline(drawing.outline(instances == index + 1, scale), alone[index] if unmerged else "", areas[index + 1])
        for index in range(count)
    ]
