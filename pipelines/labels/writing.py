"""Writing a data set as the files that other tools open."""

import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from pipelines import limits
from pipelines.errors import LabError
from pipelines.images import pictures
from pipelines.labels import layout
from pipelines.labels.formats import coco, voc, yolo
from pipelines.labels.record import Dataset, LabelledImage
from pipelines.labels.settings import FORMAT, MASK_FORM
from pipelines.uploads import archives


def save(dataset: Dataset, format: str, folder: Path, name: str = "labels", mask_form: str = "polygons") -> Path:
    """One JSON for COCO. For the others a zip, with clean copies of any pictures that came with the labels."""
    if FORMAT.check(format) == "coco":
        (path := folder / f"{name}.json").write_bytes(coco.write(dataset, MASK_FORM.check(mask_form) == "rle"))
        return path
    return archives.bundle(folder / f"{name}-{format}.zip", _files(dataset, format))


def left_out(dataset: Dataset, format: str) -> list[str]:
    """Notes on what that format cannot hold."""
    if format == "coco":
        return []
    kinds = {
        "masks": any(each.mask and not each.crowd for each in dataset.annotations()),
        "crowd regions": any(each.crowd for each in dataset.annotations()),
        "scores": format == "yolo" and any(each.score is not None for each in dataset.annotations()),
    }
    lost = [kind for kind, is_there in kinds.items() if is_there]
    notes = [f"{FORMAT.options[format]} files hold boxes, so these are left out: {', '.join(lost)}."] if lost else []
    if format == "yolo" and sorted(dataset.classes) != list(range(len(dataset.classes))):
        notes.append("YOLO numbers classes from 0, so they are in the order of their ids.")
    return notes


class FileNames:
    """Stems that are safe in a zip, and differ even on a disk that ignores letter case."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def stem_for(self, file: str) -> str:
        stem = wanted = re.sub(r'[\x00-\x1f\\/:*?"<>|]', "_", layout.stem(file)).lstrip(".")[:150] or "picture"
        number = len(self._taken)
        while layout.name_key(stem) in self._taken:
            stem = f"{(number := number + 1)}-{wanted}"
        self._taken.add(layout.name_key(stem))
        return stem


def with_clean_copies(images: Iterable[LabelledImage]) -> Iterator[tuple[LabelledImage, bytes | None]]:
    """Each under a name of its own, with a copy of its picture if that came."""
    names = FileNames()
    for image in images:
        suffix, data = Path(image.file).suffix.lower(), None
        suffix = suffix if suffix in pictures.SUFFIXES else ".jpg"
        if image.picture:
            try:
                suffix, data = pictures.clean_copy(io.BytesIO(image.picture.read(limits.PICTURE_BYTES)))
            except LabError as error:
                raise LabError(f"{image.picture} cannot be copied. {error}") from error
        yield replace(image, file=names.stem_for(image.file) + suffix), data


def _files(dataset: Dataset, format: str) -> Iterator[tuple[str, bytes | str]]:
    images, is_split = [], bool(dataset.split_counts())
    for image, data in with_clean_copies(dataset.images):
        images.append(image)
        if data:
            folder = f"images/{yolo.folder_of(image, is_split)}" if format == "yolo" else "JPEGImages/"
            yield folder + image.file, data
    yield from (yolo if format == "yolo" else voc).write(replace(dataset, images=images))
