"""The pictures that a detector is taught from, with the labels that came with them and those drawn since."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from pipelines import limits
from pipelines.errors import LabError
from pipelines.evaluation import sets
from pipelines.evaluation.sets import PictureSet
from pipelines.labels import geometry
from pipelines.labels.record import Annotation, Dataset, LabelledImage
from pipelines.uploads.notes import Notes


@dataclass(frozen=True)
class Collection:
    pictures: PictureSet
    keys: Mapping[int, str]  # by index, for each picture that can be shown: of its bytes, which drawn boxes belong to

    def index_of(self, key: str) -> int | None:
        return next((index for index, each in self.keys.items() if each == key), None)


def read(paths: Sequence[str | Path]) -> Collection:
    """A picture without a label file is taken to be unlabelled, even among YOLO's, which would call it empty."""
    pictures, keys, seen = sets.read(paths, backgrounds=False), {}, Counter[str]()
    for index, image in enumerate(pictures.images):
        if not (image.picture and image.size):
            continue
        try:
            key = hashlib.sha256(image.picture.read(limits.PICTURE_BYTES)).hexdigest()[:16]
        except LabError:
            continue  # it is named if it is ever trained on
        if index < pictures.labelled or not seen[key]:  # a second copy is listed only for its labels
            keys[index] = f"{key} {seen[key]}" if seen[key] else key
        seen[key] += 1
    return Collection(pictures, keys)


def labelled(
    collection: Collection,
    drawn: Mapping[str, Sequence[Annotation]],
    renamed: Mapping[str, str],
    added: Sequence[str] = (),
) -> Dataset:
    """The pictures that have labels. What is `drawn` for a picture's key takes the place of its own objects.

    The set's classes keep their ids. The `added` ones follow in their order, so that theirs stay as more are added.
    """
    pictures = collection.pictures
    own = Dataset(pictures.images, pictures.classes).renamed(renamed)
    classes, images = dict(own.classes), []
    ids = {name: id for id, name in sorted(classes.items(), reverse=True)}
    used = sorted({each.name for key in collection.keys.values() for each in drawn.get(key, ())})
    for name in [name for name in dict.fromkeys((*added, *used)) if name not in ids]:
        ids[name] = max(classes, default=0) + 1
        classes[ids[name]] = name
    for index, image in enumerate(own.images):
        if (key := collection.keys.get(index, "")) in drawn:
            images.append(_redrawn(image, [replace(each, class_id=ids[each.name]) for each in drawn[key]]))
        elif index < pictures.labelled:
            images.append(image)
    return Dataset(images, classes, notes=pictures.summary.notes)


def _redrawn(image: LabelledImage, objects: Sequence[Annotation]) -> LabelledImage:
    """Crowds stay, and an object that was not moved is still difficult if it was."""
    difficult = {each.box for each in image.annotations if each.difficult}
    objects = [replace(each, difficult=each.box in difficult) for each in objects]
    crowds = [each for each in image.annotations if each.crowd]
    return geometry.clipped(replace(image, annotations=[*objects, *crowds]), Notes())
