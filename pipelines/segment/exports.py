"""Masks as files, at the picture's full size."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageChops, ImageFilter

from pipelines import classes
from pipelines.errors import LabError
from pipelines.images import drawing
from pipelines.images.pictures import Picture
from pipelines.labels import writing
from pipelines.labels.detections import as_annotations, model_labelled
from pipelines.labels.record import LabelledImage
from pipelines.segment.label_maps import save_labels
from pipelines.segment.merging import Masks
from pipelines.segment.settings import OverlayStyle
from pipelines.uploads import archives


def export(
    picture: Picture,
    masks: Masks,
    look: OverlayStyle,
    hidden: Collection[str],
    kind: str,
    folder: Path,
    mask_form: str = "polygons",
) -> Path:
    """What is on screen, less the `hidden` classes, in one of `FORMATS`."""
    instances, labels = masks.instances(), masks.proposals.labels
    areas = Image.fromarray(instances).histogram()[1:]
    shown = [index for index, label in enumerate(labels) if label not in hidden and areas[index]]
    if kind == "labels":
        if not masks.background:  # 0 is the sky, so what is hidden becomes void
            masks = replace(masks, numbers={name: masks.numbers["void" if name in hidden else name] for name in labels})
        else:
            masks = replace(masks, numbers={name: masks.numbers[name] * (name not in hidden) for name in labels})
        return save_labels(
            masks.labels(instances), {n: name for name, n in masks.numbers.items() if name not in hidden}, folder
        )
    if kind == "overlay":
        by_class = look.colour_by == "class"
        colours = {
            index + 1: classes.colour(labels[index]) if by_class else classes.nth_colour(index) for index in shown
        }
        overlay = drawing.with_masks(picture.rgb(None), instances, colours, look.opacity, look.outlines)
        overlay.save(path := folder / "overlay.png", compress_level=1)
        return path
    renumbered = Image.fromarray(instances).point([shown.index(n - 1) + 1 if n - 1 in shown else 0 for n in range(256)])
    boxes = [_only(renumbered, number).getbbox() or (0, 0, 0, 0) for number in range(1, len(shown) + 1)]
    found = replace(
        masks.proposals[torch.tensor(shown, dtype=torch.long)], boxes=torch.tensor(boxes).float().reshape(-1, 4)
    )
    if kind == "coco":
        image = LabelledImage(picture.path.name, picture.size, as_annotations(found, np.asarray(renumbered)))
        return writing.save(model_labelled([image], found), "coco", folder, "masks", mask_form)
    if not shown:
        raise LabError("There is no object to cut out; draw a box around one.")
    return archives.bundle(folder / "cut-outs.zip", _cutouts(picture, renumbered, boxes, found.labels))


def _only(instances: Image.Image, number: int) -> Image.Image:
    return instances.point([255 * (value == number) for value in range(256)])


def _cutouts(
    picture: Picture, instances: Image.Image, boxes: list[tuple[int, int, int, int]], labels: list[str]
) -> Iterator[tuple[str, bytes]]:
    image = picture.with_alpha(None)
    for number, (box, label) in enumerate(zip(boxes, labels, strict=True), 1):
        cutout = image.crop(box).convert("RGBA")
        feathered = _only(instances.crop(box), number).filter(
            ImageFilter.GaussianBlur(max(0.6, max(cutout.size) / 1200))
        )
        cutout.putalpha(ImageChops.multiply(feathered, cutout.getchannel("A")))
        name = re.sub(r"\W+", "-", label)
        yield f"{number:02}-{name}.png", drawing.encoded(cutout)
