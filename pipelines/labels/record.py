"""A data set, whatever format it came in."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec import Raw, Struct
from msgspec.structs import replace

from pipelines.uploads.archives import Member

Box = tuple[float, float, float, float]
Size = tuple[int, int]

LARGEST_SIDE = 1_000_000
FRACTIONS: Size = (1, 1)  # the size of a picture whose labels are still fractions of it


# Structs, since they are made and freed several times as fast as dataclasses, and a set may hold a million.
class Annotation(Struct, frozen=True, gc=False):
    """A labelled object. Its box is corners in pixels, counted from 0."""

    name: str
    box: Box
    class_id: int | None = None  # the source's own; in a `Dataset`, always one of its `classes`
    score: float | None = None  # of a prediction
    mask: Raw | None = None  # COCO's `segmentation` as JSON text, which masks.py parses when it is used
    area: float | None = None  # as the source gave it
    crowd: bool = False  # a region to ignore, not an object
    difficult: bool = False


class LabelledImage(Struct, frozen=True):
    file: str  # as the labels name it
    size: Size | None
    annotations: Sequence[Annotation]
    id: int | str | None = None  # the source's own
    split: str | None = None  # train, val or test
    picture: Member | None = None  # if it came with its labels
    aliases: tuple[str, ...] = ()  # other names that the picture may have

    @property
    def objects(self) -> list[Annotation]:
        return [annotation for annotation in self.annotations if not annotation.crowd]


class LabelFile(Struct, frozen=True):
    """What a format's reader makes of one file."""

    format: str
    images: Sequence[LabelledImage]
    classes: Mapping[int, str] = {}  # that it lists, by id
    info: Mapping[str, Any] = {}  # COCO's, which credits whoever made the labels


class PictureFile(Struct, frozen=True):
    member: Member
    split: str | None
    folder_class: str | None  # if the set has a folder for each class


class Dataset(Struct, frozen=True):
    images: Sequence[LabelledImage]
    classes: Mapping[int, str]  # by id; two ids may share a name
    formats: tuple[str, ...] = ()
    pictures: Sequence[PictureFile] = ()  # all that came, labelled or not
    notes: tuple[str, ...] = ()
    info: Mapping[str, Any] = {}

    def annotations(self) -> Iterator[Annotation]:
        return (annotation for image in self.images for annotation in image.annotations)

    def class_counts(self) -> dict[str, int]:
        """Of the classes that have objects, in order of their ids."""
        counts = Counter([each.name for image in self.images for each in image.annotations if not each.crowd])
        return {name: counts[name] for _, name in sorted(self.classes.items()) if name in counts}

    def split_counts(self) -> dict[str, int]:
        return dict(Counter(image.split for image in self.images if image.split))

    def renamed(self, names: Mapping[str, str]) -> "Dataset":
        """With each class in `names` under its new name. Ids stay."""
        names = {old: new for old, new in names.items() if new}
        if not names:
            return self
        images = [
            replace(image, annotations=[replace(a, name=names.get(a.name, a.name)) for a in image.annotations])
            for image in self.images
        ]
        return replace(self, images=images, classes={id: names.get(name, name) for id, name in self.classes.items()})


def bounds(polygon: Sequence[float]) -> Box:
    return min(polygon[0::2]), min(polygon[1::2]), max(polygon[0::2]), max(polygon[1::2])


def stated_size(width: float | None, height: float | None) -> Size | None:
    """Tools write 0, -1 or nothing for a size that they don't know."""
    if width and height and 1 <= width < LARGEST_SIDE and 1 <= height < LARGEST_SIDE:
        return round(width), round(height)
    return None


def class_name(text: object) -> str:
    """On one line, with no space around it."""
    return " ".join(str(text).split()) or "object"
