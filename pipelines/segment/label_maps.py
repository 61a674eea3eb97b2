"""PNGs whose pixels are class numbers, and what those numbers mean."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor
from PIL.PngImagePlugin import PngInfo

from pipelines import classes
from pipelines.errors import LabError
from pipelines.images import drawing, pictures
from pipelines.settings import Choice

NUMBERING = Choice("The mask's class numbers", "auto", {"auto": "As it says", "ours": "COCO's", "voc": "PASCAL VOC's"})
CHUNK, VERSION = "visionlab-classes", 1
VOC_NAMES = dict(enumerate(("background", *classes.VOC)))
COCO_NAMES = {number: name for number, name in enumerate(classes.COCO) if name != "N/A"}
STREET_NAMES = dict(enumerate(classes.STREET[:-1]))


@dataclass(frozen=True)
class TrueMask:
    labels: np.ndarray  # (H, W) bytes, in which 255 is not scored
    names: Mapping[int, str]
    numbering: str  # for the visitor

    @property
    def is_voc(self) -> bool:
        return self.names is VOC_NAMES


def save_labels(labels: np.ndarray, names: dict[int, str], folder: Path) -> Path:
    """A lossless palette PNG whose pixel values are the class numbers. A text chunk names them."""
    about = PngInfo()
    about.add_itxt(CHUNK, json.dumps({"version": VERSION, "classes": names}))
    image = drawing.palette_image(labels, {number: classes.colour(name) for number, name in names.items()})
    image.save(path := folder / "labels.png", compress_level=1, pnginfo=about)
    return path


def read(path: Path, numbering: str, street: bool, known: Mapping[str, int]) -> TrueMask:
    """`known` are the classes on screen, with their numbers."""
    image, labels = pictures.read_label_image(path), pictures.read_label_map(path)
    used = set(np.unique(labels).tolist())
    if used == {0, classes.VOID} and not street and image.mode != "P":
        raise LabError("The mask is black and white, and 255 means “not scored”; give each object its class's number.")
    if street:
        labels, used = np.where(labels == len(STREET_NAMES), classes.VOID, labels), used - {len(STREET_NAMES)}
        names, described = STREET_NAMES, "CamVid's numbers"
    else:
        names, described = _names(image, used - {0, classes.VOID}, NUMBERING.check(numbering), known)
    if stray := used - {*names, classes.VOID}:
        raise LabError(f"The mask holds the value {min(stray)}, which is none of {described}; check its numbering.")
    return TrueMask(labels.astype(np.uint8), names, described)


def _names(image: Image.Image, used: set[int], numbering: str, known: Mapping[str, int]) -> tuple[dict[int, str], str]:
    palette = image.getpalette() or []
    colours = {number: tuple(palette[3 * number : 3 * number + 3]) for number in used}
    if numbering == "voc" or (numbering == "auto" and used and all(colours[n] == _voc_colour(n) for n in used)):
        return VOC_NAMES, "PASCAL VOC's numbers"
    if listed := _listed_names(image):
        return COCO_NAMES | listed, "the numbers that it lists"
    is_ours = all(colours[n] == ImageColor.getrgb(classes.colour(COCO_NAMES.get(n, ""))) for n in used)
    if numbering == "auto" and not is_ours and used <= VOC_NAMES.keys():
        raise LabError("Nothing in the mask says whether its class numbers are COCO's or PASCAL VOC's; choose which.")
    # Past COCO's ids, only its colour tells a class of a PNG that lists no names.
    by_colour: dict[object, str] = {ImageColor.getrgb(classes.colour(name)): name for name in ("drawn", *known)}
    on_screen = {number: name for name, number in known.items()}
    others = {
        number: by_colour.get(colours[number], f"class {number}") if palette else on_screen[number]
        for number in used
        if number >= len(classes.COCO) and (palette or number in on_screen)
    }
    return COCO_NAMES | others, "COCO's numbers"


def _listed_names(image: Image.Image) -> dict[int, str]:
    try:
        listed = json.loads(image.info.get(CHUNK, '{"classes": {}}'))["classes"]
        return {int(number): str(name) for number, name in listed.items() if 0 <= int(number) < classes.VOID}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise LabError("The mask's list of classes is damaged; export it again.") from error


def _voc_colour(number: int) -> tuple[int, ...]:
    """The number's bits are dealt out to red, green and blue in turn, from each one's highest bit down."""
    return tuple(sum((number >> (3 * turn + channel) & 1) << (7 - turn) for turn in range(3)) for channel in range(3))
