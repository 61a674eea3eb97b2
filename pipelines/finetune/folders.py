"""A classifier's examples, held out so that none of them, nor a copy, reaches training."""

import hashlib
import io
import os
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import torch
from PIL import Image, ImageOps
from torch import Tensor
from torch.nn import functional as F

from pipelines import limits
from pipelines.cache import remembered
from pipelines.errors import LabError
from pipelines.finetune import backbones
from pipelines.images import copies, pictures
from pipelines.labels import layout, reading
from pipelines.labels.record import PictureFile
from pipelines.settings import quote
from pipelines.uploads.archives import Member
from pipelines.uploads.notes import Notes

HELD_OUT_SHARE = 0.2
THUMBNAILS = 200  # over all classes


@dataclass(frozen=True)
class Sources:
    """Where a set's pictures come from."""

    archive: str | Path | None = None  # of class folders
    added: Sequence[tuple[str, Sequence[str | Path]]] = ()  # a class's name and files
    renamed: Mapping[str, str] = field(default_factory=dict)  # the archive's classes; one with no name is left out
    left_out: Collection[str] = ()  # pictures, by the keys of their `Thumbnail`s


@dataclass(frozen=True)
class Thumbnail:
    key: str
    file: str
    image: Image.Image


@dataclass(frozen=True)
class Examples:
    classes: tuple[str, ...]
    pictures: Tensor  # (N, 3, 224, 224) bytes
    labels: Tensor
    held_out: Tensor  # (N,) bool
    notes: tuple[str, ...]  # what was skipped, and why
    held_out_keys: frozenset[str] = frozenset()  # as their `Thumbnail`s have them


@dataclass(frozen=True)
class Preview:
    """A set as it was understood, before most of its pictures are decoded."""

    counts: dict[str, int]
    thumbnails: dict[str, list[Thumbnail]]
    folders: dict[str, list[str]]  # the archive's names for each class
    splits: dict[str, int]
    notes: tuple[str, ...]


def read(sources: Sources, seed: int) -> Examples:
    notes = Notes()
    found = _files_by_class(sources, notes)
    entries = _at_most(found, limits.TRAINING_PICTURES, seed, notes)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        decoded = list(pool.map(lambda entry: _decode(entry[1].member, notes), entries))
    rows = [(name, file, pixels) for (name, file), pixels in zip(entries, decoded, strict=True) if pixels is not None]
    classes = tuple(sorted({name for name, _, _ in rows}))
    for name in sorted(found.keys() - set(classes)):
        notes.say(f"The class {quote(name)} has no readable pictures, and was left out.")
    if len(classes) < 2:
        which = f"only {quote(classes[0])} has pictures" if classes else "no class folder with pictures was found"
        raise _refusal(f"Fine-tuning needs at least two classes, each a folder of pictures, but {which}.", notes)
    pixels, labels = torch.stack([row[2] for row in rows]), torch.tensor([classes.index(row[0]) for row in rows])
    given = torch.tensor([file.split in ("val", "test") for _, file, _ in rows])
    small = torch.cat([F.adaptive_avg_pool2d(batch.float(), copies.SIDE) for batch in pixels.split(64)])
    held_out, kept = _split(copies.groups(small), labels, given, classes, seed)
    notes.count("Training pictures left out for being copies of held-out ones", int((~kept).sum()))
    keys = frozenset(_key(rows[index][1].member) for index in held_out.nonzero()[:, 0].tolist())
    return Examples(classes, pixels[kept], labels[kept], held_out[kept], notes.lines(), keys)


@remembered(20, key=str)
def count(sources: Sources) -> int:
    """The most pictures that `read` will give."""
    return min(limits.TRAINING_PICTURES, sum(map(len, _files_by_class(sources, Notes()).values())))


@remembered(20, key=str)
def preview(sources: Sources) -> Preview:
    """It refuses a set in which nothing can be read."""
    notes = Notes()
    found = dict(sorted(_files_by_class(sources, notes).items()))
    count = max(1, THUMBNAILS // max(1, len(found)))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        # The latest come first: a wrong photo is likeliest among those just added.
        made = {
            name: pool.map(lambda file: _thumbnail(file.member, notes), files[::-1][:count])
            for name, files in found.items()
        }
        thumbnails = {name: list(filter(None, each)) for name, each in made.items()}
    if not any(thumbnails.values()) and not (sources.renamed or sources.left_out):
        wanted = "No class folders with readable pictures were found; zip a folder for each class."
        raise _refusal(wanted if sources.archive else "None of these files is a readable picture.", notes)
    splits = Counter(file.split for files in found.values() for file in files if file.split)
    folders = {name: sorted({file.folder_class or "" for file in files} - {""}) for name, files in found.items()}
    counts = {name: len(files) for name, files in found.items()}
    return Preview(counts, thumbnails, folders, dict(splits), notes.lines())


def _key(member: Member) -> str:
    return hashlib.sha256(f"{member} {member.size}".encode()).hexdigest()[:12]


def _refusal(sentence: str, notes: Notes) -> LabError:
    return LabError(" ".join([sentence, *notes.lines()[:2]]))


def _files_by_class(sources: Sources, notes: Notes) -> dict[str, list[PictureFile]]:
    found = defaultdict(list)
    for name, paths in ([(None, [sources.archive])] if sources.archive else []) + list(sources.added):
        dataset = reading.read(paths)
        for note in dataset.notes:
            notes.say(note)
        if name is None and dataset.images and all(layout.is_no_class(each.folder_class) for each in dataset.pictures):
            raise LabError(f"This set has {dataset.formats[0]} boxes; a classifier needs a folder for each class.")
        for file in dataset.pictures:
            if sources.left_out and _key(file.member) in sources.left_out:
                continue
            if name is not None:
                found[name].append(PictureFile(file.member, file.split, None))
            elif file.folder_class is None:
                notes.skip(file.member, "A picture must be in a class's folder.")
            elif label := sources.renamed.get(file.folder_class, file.folder_class):
                found[label].append(file)
    if len(found) > limits.CLASSES:
        raise LabError(f"There are {len(found):,} classes, over the limit of {limits.CLASSES}.")
    return found


def _at_most(
    found: Mapping[str, list[PictureFile]], total: int, seed: int, notes: Notes
) -> list[tuple[str, PictureFile]]:
    """A random sample that trims the largest classes first."""
    sizes = [len(each) for each in found.values()]
    cap = next(
        n for n in range(min(total, max(sizes, default=0)), -1, -1) if sum(min(n, size) for size in sizes) <= total
    )
    if cap < max(sizes, default=0):
        notes.say(f"To stay within {total:,} pictures, at most {cap:,} of each class were used.")
    random = torch.Generator().manual_seed(seed)
    return [
        (name, files[index])
        for name, files in found.items()
        for index in sorted(torch.randperm(len(files), generator=random)[:cap].tolist())
    ]


def _open(member: Member, side: int, notes: Notes) -> Image.Image | None:
    try:
        return pictures.over_white(pictures.decode(io.BytesIO(member.read(limits.PICTURE_BYTES)), side))
    except LabError as error:
        notes.skip(member, error)
        return None


def _decode(member: Member, notes: Notes) -> Tensor | None:
    image = _open(member, 4 * backbones.SIDE, notes)
    return backbones.square(image) if image else None


def _thumbnail(member: Member, notes: Notes) -> Thumbnail | None:
    image = _open(member, 160, notes)
    return Thumbnail(_key(member), member.name, ImageOps.fit(image, (80, 80))) if image else None


def _split(groups: Tensor, labels: Tensor, given: Tensor, classes: tuple[str, ...], seed: int) -> tuple[Tensor, Tensor]:
    """Which pictures are held out, and which are used at all. A class with none `given` gets a random fifth."""
    held_out, random = given.clone(), torch.Generator().manual_seed(seed)
    for label in range(len(classes)):
        mine = labels == label
        if not given[mine].any() or given[mine].all():
            own = groups[mine].unique()
            chosen = own[torch.randperm(len(own), generator=random)[: max(1, round(HELD_OUT_SHARE * len(own)))]]
            held_out[mine] = torch.isin(groups[mine], chosen)
    kept = held_out | ~torch.isin(groups, groups[held_out])
    for label, name in enumerate(classes):
        if not (kept & ~held_out & (labels == label)).any():
            raise LabError(
                f"The class {quote(name)} needs at least two different pictures: one to learn from, one to hold out."
            )
    return held_out, kept
