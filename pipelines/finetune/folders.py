"""Reading class folders, and holding pictures out so that none of them, nor a copy, reaches training."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from pipelines import archives, limits, pictures, tensors
from pipelines.archives import Member
from pipelines.cache import remembered
from pipelines.errors import LabError
from pipelines.finetune import networks
from pipelines.settings import quote

HELD_OUT_SHARE = 0.2
SAME_PICTURE = 2.5  # root-mean-square difference of 14x14 thumbnails, out of 255
_TRAIN, _HELD_OUT = {"train", "training"}, {"val", "valid", "validation", "test", "testing"}


@dataclass(frozen=True)
class Examples:
    classes: tuple[str, ...]
    pictures: Tensor  # (N, 3, 224, 224) bytes
    labels: Tensor
    held_out: Tensor  # (N,) bool
    notes: tuple[str, ...]  # what was skipped, and why


def read(archive: str | Path | None, added: Mapping[str, Sequence[str]], seed: int) -> Examples:
    """A zip of class folders, with or without train/ and val/, and any pictures `added` class by class."""
    notes: list[str] = []
    with _opened(archive, added, notes) as found:
        entries = _at_most(found, limits.TRAINING_PICTURES, seed, notes)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            decoded = list(pool.map(_decode, (member for _, member, _ in entries)))
    notes += [result for result in decoded if isinstance(result, str)]
    rows = [
        (name, held, pixels)
        for (name, _, held), pixels in zip(entries, decoded, strict=True)
        if isinstance(pixels, Tensor)
    ]
    classes = tuple(sorted({name for name, _, _ in rows}))
    notes += [
        f"The class {quote(name)} has no readable pictures, and was left out."
        for name in sorted(found.keys() - set(classes))
    ]
    if len(classes) < 2:
        which = f"only {quote(classes[0])} has pictures" if classes else "no class folder with pictures was found"
        raise LabError(f"Fine-tuning needs at least two classes, each a folder of pictures, but {which}.")
    pixels, labels = torch.stack([row[2] for row in rows]), torch.tensor([classes.index(row[0]) for row in rows])
    held_out, kept = _split(_copies(pixels), labels, torch.tensor([row[1] for row in rows]), classes, seed)
    if dropped := int((~kept).sum()):
        notes.append(f"Training pictures left out for being copies of held-out ones: {dropped:,}.")
    return Examples(classes, pixels[kept], labels[kept], held_out[kept], tuple(notes))


@remembered(50, key=lambda archive, added, count: (archive, str(added), count))
def glance(
    archive: str | Path | None, added: Mapping[str, Sequence[str]], count: int
) -> list[tuple[str, int, list[Image.Image]]]:
    """Each class's name, its number of files and thumbnails of up to `count` of them, without reading the rest."""
    with _opened(archive, added, []) as found:
        count = max(1, min(count, 100 // max(1, len(found))))
        firsts = {
            name: [_decode(member) for member, _ in members[:: max(1, len(members) // count)][:count]]
            for name, members in found.items()
        }
    return [
        (
            name,
            len(found[name]),
            [tensors.as_image(each / 255).reduce(2) for each in firsts[name] if isinstance(each, Tensor)],
        )
        for name in sorted(found)
    ]


@contextmanager
def _opened(
    archive: str | Path | None, added: Mapping[str, Sequence[str]], notes: list[str]
) -> Iterator[dict[str, list[tuple[Member, bool]]]]:
    """Each class's files, and whether each is in a held-out folder."""
    with ExitStack() as stack:
        found = _sort_into_classes(stack.enter_context(archives.members([archive])), notes) if archive else {}
        for name, paths in added.items():
            found.setdefault(name, []).extend(
                (member, False) for member in stack.enter_context(archives.members(paths))
            )
        if len(found) > limits.CLASSES:
            raise LabError(f"There are {len(found):,} classes, over the limit of {limits.CLASSES}.")
        yield found


def _sort_into_classes(members: list[Member], notes: list[str]) -> dict[str, list[tuple[Member, bool]]]:
    """A class is the first folder, after any enclosing ones and a split's name, in which the pictures part ways."""
    images = [member for member in members if member.suffix in pictures.SUFFIXES or not member.suffix]
    notes += [
        f"{quote(m.path)} was skipped. It is not a picture."
        for m in members
        if m.suffix and m.suffix not in pictures.SUFFIXES
    ]
    folders = [[part for part in m.path.parts[:-1] if part.lower() not in _TRAIN | _HELD_OUT] for m in images]
    deepest = max(map(len, folders), default=0)
    depth = next(
        (n for n in range(deepest) if len({parts[n] for parts in folders if parts[n:]}) > 1), max(deepest - 1, 0)
    )
    found = defaultdict(list)
    for member, parts in zip(images, folders, strict=True):
        if parts[depth:]:
            found[parts[depth]].append((member, any(part.lower() in _HELD_OUT for part in member.path.parts[:-1])))
        else:
            notes.append(f"{quote(member.path)} was skipped. It is in no class folder.")
    return dict(found)


def _at_most(
    found: dict[str, list[tuple[Member, bool]]], total: int, seed: int, notes: list[str]
) -> list[tuple[str, Member, bool]]:
    """A random sample that trims the largest classes first."""
    sizes = [len(each) for each in found.values()]
    cap = next(
        n for n in range(min(total, max(sizes, default=0)), -1, -1) if sum(min(n, size) for size in sizes) <= total
    )
    if cap < max(sizes, default=0):
        notes.append(f"To stay within {total:,} pictures, at most {cap:,} of each class were used.")
    random = torch.Generator().manual_seed(seed)
    return [
        (name, members[index][0], members[index][1])
        for name, members in found.items()
        for index in sorted(torch.randperm(len(members), generator=random)[:cap].tolist())
    ]


def _decode(member: Member) -> Tensor | str:
    try:
        return networks.square(
            pictures.over_white(pictures.decode(member.open(limits.PICTURE_BYTES), 4 * networks.SIDE))
        )
    except LabError as error:
        return f"{quote(member.path)} was skipped. {error}"


def _copies(pixels: Tensor) -> Tensor:
    """A group number for each picture, shared by its resized, re-encoded and mirrored copies."""
    small = torch.cat([F.avg_pool2d(batch.float() - 128, 16) for batch in pixels.split(64)])
    distance = torch.cdist(small.flatten(1), small.flatten(1)).minimum(
        torch.cdist(small.flatten(1), small.flip(-1).flatten(1))
    )
    alike, groups = distance < SAME_PICTURE * small[0].numel() ** 0.5, torch.arange(len(pixels))
    while not (joined := torch.where(alike, groups, len(groups)).amin(1)).equal(groups):
        groups = joined
    return groups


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
