"""Which of a set's labelled pictures train, and which are held out. No copy of a held-out one trains."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import median

import torch
from msgspec.structs import replace
from PIL import Image
from torch import Tensor

from pipelines import limits
from pipelines.detect import ssd, tiling
from pipelines.errors import LabError
from pipelines.images import copies, pictures, tensors
from pipelines.labels import geometry
from pipelines.labels.record import LabelledImage
from pipelines.settings import listed
from pipelines.teach.settings import Plan
from pipelines.uploads.notes import Notes

HELD_OUT_SHARE = 0.2
SMALL_PIXELS, TINY_PIXELS = 14, 4  # a typical box's side, as the network sees it


@dataclass(frozen=True)
class Split:
    classes: tuple[str, ...]
    training: tuple[LabelledImage, ...]  # with only the boxes that can be learned from
    held_out: tuple[LabelledImage, ...]
    tiled: bool  # whether the objects are too small to be found without tiles
    notes: tuple[str, ...]


def split(labelled: Sequence[LabelledImage], plan: Plan, seed: int) -> Split:
    """The set's own split, or else a fifth. A set that is larger than the plan can use is sampled."""
    notes = Notes()
    present = sorted((image for image in labelled if image.picture and image.size), key=lambda each: _lot(each, seed))
    notes.count("Labelled pictures that were left out for not being there", len(labelled) - len(present))
    if labelled and not present:
        raise LabError("These labels came without their pictures; add the pictures too.")
    is_split = _has_a_split(present)
    sampled = _sample(present, plan, is_split)
    groups = _groups_of_copies(sampled, notes)
    training, held_out = _by_marks(groups, notes) if is_split else _a_fifth(groups)

    training = [geometry.clipped(replace(image, annotations=image.objects), notes) for image in training[: plan.views]]
    classes = _classes(training, present, notes)
    tiled = _needs_tiles(training, notes)
    held_out = _scored(held_out, plan.held_out, tiled)
    if len(sampled) < len(present):
        notes.say(
            f"Of {len(present):,} labelled pictures, this quality trains on {len(training):,} "
            f"and is scored on {len(held_out):,}."
        )
    return Split(classes, tuple(training), tuple(held_out), tiled, notes.lines())


def _lot(image: LabelledImage, seed: int) -> bytes:
    """By name, so that pictures keep their side when others are added."""
    return hashlib.sha256(f"{seed} {image.file}".encode(errors="replace")).digest()


def _is_marked(image: LabelledImage) -> bool:
    return image.split in ("val", "test")


def _has_a_split(images: Sequence[LabelledImage]) -> bool:
    """A set that is all in `val`, even with a few photos added to it, has none."""
    marked = sum(map(_is_marked, images))
    return marked > 0 and (any(image.split == "train" for image in images) or marked <= len(images) / 2)


def _sample(images: Sequence[LabelledImage], plan: Plan, is_split: bool) -> list[LabelledImage]:
    """Pictures that bring a class come first, so that a rare one is not lost."""
    seen: Counter[str] = Counter()
    bringing: list[LabelledImage] = []
    others: list[LabelledImage] = []
    for image in images:
        names = {each.name for each in image.objects}
        brings = any(seen[name] < 2 for name in names) and not (is_split and _is_marked(image))
        (bringing if brings else others).append(image)
        seen.update(names if brings else ())
    ordered = bringing + others
    if not is_split:
        return ordered[: plan.views + plan.held_out]
    marked = [image for image in ordered if _is_marked(image)]
    return [image for image in ordered if not _is_marked(image)][: plan.views] + marked[: plan.held_out]


def _groups_of_copies(images: Sequence[LabelledImage], notes: Notes) -> list[list[LabelledImage]]:
    def thumbnail(image: LabelledImage) -> Tensor | None:
        assert image.picture
        try:
            small = pictures.reduced(image.picture, 8 * copies.SIDE)
        except LabError as error:
            notes.skip(image.picture, error)
            return None
        return tensors.as_bytes(small.resize((copies.SIDE, copies.SIDE), Image.Resampling.BOX))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        pairs = zip(images, pool.map(thumbnail, images), strict=True)
        read = [(image, small) for image, small in pairs if small is not None]
    if not read:
        return []
    groups = defaultdict(list)
    for (image, _), number in zip(read, copies.groups(torch.stack([row[1] for row in read])).tolist(), strict=True):
        groups[number].append(image)
    return list(groups.values())


def _by_marks(groups: list[list[LabelledImage]], notes: Notes) -> tuple[list[LabelledImage], list[LabelledImage]]:
    training = [image for group in groups if not any(map(_is_marked, group)) for image in group]
    held_out = [image for group in groups for image in group if _is_marked(image)]
    if not training:
        return _a_fifth(groups)
    left_out = sum(map(len, groups)) - len(training) - len(held_out)
    notes.count("Training pictures left out for being copies of held-out ones", left_out)
    return training, held_out


def _a_fifth(groups: list[list[LabelledImage]]) -> tuple[list[LabelledImage], list[LabelledImage]]:
    """The last groups that can be spared: none takes the last example of a class, or more than half the set."""
    total = sum(map(len, groups))
    left = Counter(each.name for group in groups for image in group for each in image.objects)
    training: list[LabelledImage] = []
    held_out: list[LabelledImage] = []
    for group in reversed(groups):
        own = Counter(each.name for image in group for each in image.objects)
        can_be_spared = all(left[name] > count for name, count in own.items()) and len(group) <= total / 2
        if can_be_spared and len(held_out) < max(1, round(HELD_OUT_SHARE * total)):
            held_out += group
            left -= own
        else:
            training[:0] = group
    return training, held_out


def _classes(training: Sequence[LabelledImage], present: Sequence[LabelledImage], notes: Notes) -> tuple[str, ...]:
    classes, wanted = ({each.name for image in some for each in image.objects} for some in (training, present))
    if not classes:
        sentence = "There is no box to learn from; draw one around each object, or add the set's label files."
        raise LabError(" ".join([sentence, *notes.lines()[:2]]))
    if len(classes) > limits.CLASSES:
        raise LabError(f"There are {len(classes):,} classes, over the limit of {limits.CLASSES}.")
    if wanted - classes:
        notes.say(f"Not learned, since no training picture has a box of them: {listed(sorted(wanted - classes))}.")
    return tuple(sorted(classes))


def _needs_tiles(training: Sequence[LabelledImage], notes: Notes) -> bool:
    whole, in_tiles = [], []
    for image in training:
        assert image.size
        (width, height), (_, _, across, down) = image.size, tiling.windows(image.size)[-1]
        for x1, y1, x2, y2 in (each.box for each in image.annotations):
            whole.append(ssd.SIDE * ((x2 - x1) / width * (y2 - y1) / height) ** 0.5)
            in_tiles.append(whole[-1] / (across * down) ** 0.5)
    if median(in_tiles) < TINY_PIXELS:
        raise LabError(
            f"The objects are too small to learn: a typical one spans {median(whole) / ssd.SIDE:.2%} of its picture. "
            "Crop the pictures into smaller ones."
        )
    if median(whole) < SMALL_PIXELS:
        notes.say("The objects are small in their pictures, so this detector works on tiles.")
    return median(whole) < SMALL_PIXELS


def _scored(held_out: Sequence[LabelledImage], most_views: int, tiled: bool) -> list[LabelledImage]:
    kept: list[LabelledImage] = []
    for image in held_out:
        assert image.size
        most_views -= len(tiling.windows(image.size)) if tiled else 1
        if most_views < 0 and kept:
            break
        kept.append(image)
    return kept
