"""Class names, numbers and colours."""

import colorsys
import functools
import math
import zlib
from collections.abc import Iterable, Sequence
from itertools import product

from torchvision.models.detection import FasterRCNN_ResNet50_FPN_Weights

# Indexed by COCO's category id, which has gaps ("N/A").
COCO: tuple[str, ...] = ("background", *FasterRCNN_ResNet50_FPN_Weights.COCO_V1.meta["categories"][1:])

# VOC's 20 classes in VOC's order, under COCO's names.
VOC = (
    "airplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow", "dining table", "dog",
    "horse", "motorcycle", "person", "potted plant", "sheep", "couch", "train", "tv",
)  # fmt: skip
VOC_SPELLINGS = {
    "aeroplane": "airplane", "diningtable": "dining table", "motorbike": "motorcycle",
    "pottedplant": "potted plant", "sofa": "couch", "tvmonitor": "tv",
}  # fmt: skip
STREET = (
    "sky", "building", "pole", "road", "pavement", "tree", "sign", "fence", "car", "pedestrian", "bicyclist", "void",
)  # fmt: skip
LIVING = ("person", "bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe")  # of COCO's
VOID = 255  # in a true mask: not scored
LEAST_GAP, MOST_TOLD_APART = 32, 60  # between the colours of one legend

# A grid of colours, less the dark ones and white.
_SPARE = [
    f"#{red:02x}{green:02x}{blue:02x}"
    for red, green, blue in product((64, 112, 160, 208, 255), repeat=3)
    if max(red, green, blue) > 200 and min(red, green, blue) < 255
]
_CHOSEN = {
    "person": "#ff5c7a", "horse": "#ffb020", "dog": "#22d3ee", "cat": "#a78bfa", "car": "#3b82f6",
    "bird": "#facc15", "chair": "#34d399", "bicycle": "#f97316", "sky": "#7dd3fc", "building": "#c2703d",
    "pole": "#fde047", "road": "#8b5cf6", "pavement": "#f0abfc", "tree": "#22c55e", "sign": "#fb923c",
    "fence": "#14b8a6", "pedestrian": "#ff5c7a", "bicyclist": "#e11dcb", "void": "#64748b", "background": "#000000",
}  # fmt: skip


def real(names: Sequence[str]) -> list[str]:
    """Without the gaps, if these hold `COCO`."""
    gaps = ("background", "N/A") if "N/A" in names else ()
    return [name for name in names if name not in gaps]


def numbers(names: Sequence[str]) -> dict[str, int]:
    """COCO's id for each of its classes. Other names are numbered from 91, in sorted order."""
    others = sorted(set(names) - set(COCO[1:]))
    return {name: len(COCO) + others.index(name) if name in others else COCO.index(name, 1) for name in names}


def colour(name: str) -> str:
    """The class's own colour, as #rrggbb."""
    return _CHOSEN.get(name) or nth_colour(COCO.index(name) if name in COCO else zlib.crc32(name.encode()) % 997)


def palette(names: Iterable[str]) -> dict[str, str]:
    """For classes that are seen together. Each has its own `colour`, unless an earlier one looks too like it."""
    given: dict[str, str] = {}
    for name in dict.fromkeys(names):
        if len(given) >= MOST_TOLD_APART:
            given[name] = colour(name)
            continue
        gap = functools.partial(_gap, list(given.values()))
        given[name] = colour(name) if gap(colour(name)) >= LEAST_GAP else max(_SPARE, key=gap)
    return given


def palette_of_set(names: Iterable[str]) -> dict[str, str]:
    """The same in whatever order they come, so that a data set's classes keep their colours from tab to tab."""
    return palette(sorted(names, key=lambda name: (name not in _CHOSEN, name)))


def _gap(taken: Sequence[str], wanted: str) -> float:
    return min((math.dist(_weighted(wanted), _weighted(other)) for other in taken), default=math.inf)


@functools.lru_cache(2000)
def _weighted(colour: str) -> tuple[float, ...]:
    """Red, green and blue, scaled by how well the eye tells them apart."""
    return tuple(value * weight for value, weight in zip(bytes.fromhex(colour[1:]), (0.6, 0.7, 0.45), strict=True))


def nth_colour(index: int) -> str:
    """Bright colours whose hues step by the golden angle, so that neighbours differ."""
    red, green, blue = colorsys.hls_to_rgb((0.53 + index * 0.381966) % 1, (0.62, 0.72, 0.66)[index % 3], 0.9)
    return f"#{round(red * 255):02x}{round(green * 255):02x}{round(blue * 255):02x}"
