"""Masks as files, at the picture's full size."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from pipelines import classes
from pipelines.boxes import Detections
from pipelines.errors import LabError
from pipelines.images import drawing
from pipelines.images.pictures import Picture
from pipelines.labels import writing
from pipelines.labels.detections import as_annotations, model_labelled
from pipelines.labels.record import LabelledImage
from pipelines.matting import edges, files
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
    labels = masks.proposals.labels
    if kind == "coco":
        dataset = model_labelled([labelled(picture, masks, hidden)], masks.proposals.names)
        return writing.save(dataset, "coco", folder, "masks", mask_form)
    if kind == "labels":
        if not masks.background:  # 0 is the sky, so what is hidden becomes void
            masks = replace(masks, numbers={name: masks.numbers["void" if name in hidden else name] for name in labels})
        else:
            masks = replace(masks, numbers={name: masks.numbers[name] * (name not in hidden) for name in labels})
        names = {n: name for name, n in masks.numbers.items() if name not in hidden}
        return save_labels(masks.labels(masks.instances()), names, folder)
    if kind == "overlay":
        instances, by_class, of_class = masks.instances(), look.colour_by == "class", masks.proposals.colours()
        colours = {
            index + 1: of_class[labels[index]] if by_class else classes.nth_colour(index)
            for index in _shown(instances, labels, hidden)
        }
        overlay = drawing.with_masks(picture.rgb(None), instances, colours, look.opacity, look.outlines)
        overlay.save(path := folder / "overlay.png", compress_level=1)
        return path
    return archives.bundle(folder / "cut-outs.zip", files.numbered(_cut_outs(picture, masks, hidden)))


def labelled(picture: Picture, masks: Masks, hidden: Collection[str]) -> LabelledImage:
    found, renumbered = _objects(masks, hidden)
    return LabelledImage(picture.path.name, picture.size, as_annotations(found, np.asarray(renumbered)))


def _shown(instances: np.ndarray, labels: list[str], hidden: Collection[str]) -> list[int]:
    areas = Image.fromarray(instances).histogram()[1:]
    return [index for index, label in enumerate(labels) if label not in hidden and areas[index]]


def _objects(masks: Masks, hidden: Collection[str]) -> tuple[Detections, Image.Image]:
    """Those that show, each with its mask's own box, and a map in which they are numbered from 1."""
    shown = _shown(instances := masks.instances(), masks.proposals.labels, hidden)
    renumbered = Image.fromarray(instances).point([shown.index(n - 1) + 1 if n - 1 in shown else 0 for n in range(256)])
    boxes = [_only(renumbered, number).getbbox() or (0, 0, 0, 0) for number in range(1, len(shown) + 1)]
    found = masks.proposals[torch.tensor(shown, dtype=torch.long)]
    return replace(found, boxes=torch.tensor(boxes).float().reshape(-1, 4)), renumbered


def _only(instances: Image.Image, number: int) -> Image.Image:
    return instances.point([255 * (value == number) for value in range(256)])


def _cut_outs(picture: Picture, masks: Masks, hidden: Collection[str]) -> Iterator[tuple[str, Image.Image]]:
    """Each object whole, with matted edges."""
    photo = picture.rgb()
    wholes = ((label, masks.whole(index, photo.size)) for index, label in enumerate(masks.proposals.labels))
    shown = [(label, mask) for label, mask in wholes if label not in hidden and mask.max() >= 128]
    if not shown:
        raise LabError("There is no object to cut out; draw a box around one.")
    full = picture.with_alpha(None)
    return (
        (label, files.cropped(edges.matte(photo, mask, edges.may_have_fur([label])), full)[0]) for label, mask in shown
    )
