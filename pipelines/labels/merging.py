"""Making one set of several label files, which may describe the same pictures and number their classes differently."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

from msgspec.structs import replace

from pipelines.labels import layout
from pipelines.labels.formats import coco, cvat, label_studio, labelme, table, voc, yolo
from pipelines.labels.record import LabelFile, LabelledImage
from pipelines.settings import quote
from pipelines.uploads.archives import Member
from pipelines.uploads.notes import Notes

# Where formats describe the same picture, the one that can hold more is read.
RICHEST_FIRST = (coco.NAME, cvat.NAME, label_studio.NAME, labelme.NAME, voc.NAME, table.NAME, yolo.NAME, coco.RESULTS)
WHOLE_SETS = (coco.NAME, cvat.NAME, label_studio.NAME, table.NAME, coco.RESULTS)


def merge(
    files: Mapping[Member, LabelFile], notes: Notes
) -> tuple[list[LabelledImage], dict[int, str], list[LabelFile]]:
    """Each picture once, the classes by id, and the files that gave anything."""
    groups = defaultdict(list)
    for member, file in files.items():
        groups[_standing(file), RICHEST_FIRST.index(file.format)].append((member, file))
    numbering, covered = _Numbering(notes), _Covered()
    images: list[LabelledImage] = []
    used = []
    for _, group in sorted(groups.items()):
        for image in images:
            covered.add(image)
        pictures = _Pictures(notes)
        for member, file in group:
            fresh = [image for image in file.images if image not in covered]
            repeated = len(file.images) - len(fresh)
            notes.count(f"Pictures that were read from other labels, and not again from {_title(file)}", repeated)
            if fresh:
                used.append(file)
                for image in numbering.numbered(fresh, file.classes):
                    pictures.add(image, member)
        images += pictures.images
    images = numbering.completed(images)
    spellings: dict[str, str] = {}
    for name in numbering.classes.values():
        if (first := spellings.setdefault(name.casefold(), name)) != name:
            notes.say(f"{quote(first)} and {quote(name)} were kept as two classes; to join them, rename one.")
    return images, numbering.classes, used


def _has_scores(file: LabelFile) -> bool:
    first = next((each for image in file.images for each in image.annotations), None)
    return first is not None and first.score is not None


def _title(file: LabelFile) -> str:
    return f"the predictions in {file.format}" if _has_scores(file) else file.format


def _standing(file: LabelFile) -> int:
    """True labels come first, then predictions, then a file that only lists pictures."""
    if file.format in WHOLE_SETS and not any(image.annotations for image in file.images):
        return 2
    return int(_has_scores(file) and not file.info)  # a whole COCO file stands for itself, scores or not


class _Covered:
    """The pictures that have their labels. Where either side lacks the picture itself, names are compared."""

    def __init__(self) -> None:
        self._pictures: set[Member | None] = set()
        self._names: set[str] = set()
        self._names_without_picture: set[str] = set()

    def add(self, image: LabelledImage) -> None:
        self._names.add(name := self._name(image))
        if image.picture:
            self._pictures.add(image.picture)
        else:
            self._names_without_picture.add(name)

    def __contains__(self, image: LabelledImage) -> bool:
        names = self._names_without_picture if image.picture else self._names
        return image.picture in self._pictures or (bool(names) and self._name(image) in names)

    @staticmethod
    def _name(image: LabelledImage) -> str:
        return layout.name_key(layout.stem(image.file))


class _Pictures:
    """The labels of one format. Those of one picture in several files are joined."""

    def __init__(self, notes: Notes) -> None:
        self.images: list[LabelledImage] = []
        self._notes = notes
        self._places: dict[object, int] = {}

    def add(self, image: LabelledImage, source: Member) -> None:
        key = image.picture or (source.folders, image.split, image.file, image.size)
        if (place := self._places.get(key)) is not None:
            earlier = self.images[place]
            known = {(each.name, each.box) for each in earlier.annotations}
            new = [each for each in image.annotations if (each.name, each.box) not in known]
            # Without the picture, a name such as frame_000000 proves nothing unless the boxes agree too.
            if image.picture or len(new) < len(image.annotations) or not (new and known):
                self.images[place] = replace(earlier, annotations=[*earlier.annotations, *new])
                self._notes.count("Pictures that are labelled more than once, whose boxes were joined")
                return
        self._places[key] = len(self.images)
        self.images.append(image)


class _Numbering:
    """Gives every class an id: its source's, unless an earlier file has that name or that id."""

    def __init__(self, notes: Notes) -> None:
        self.classes: dict[int, str] = {}
        self._notes = notes
        self._unnumbered: set[str] = set()

    def numbered(self, images: Sequence[LabelledImage], listed: Mapping[int, str]) -> Sequence[LabelledImage]:
        seen = {(each.class_id, each.name) for image in images for each in image.annotations}
        self._unnumbered |= {name for id, name in seen if id is None}
        wanted = sorted({*listed.items(), *((id, name) for id, name in seen if id is not None)})
        if not wanted:
            return images
        earlier, changed = {name: id for id, name in self.classes.items()}, {}
        for id, name in wanted:
            if self.classes.get(id) != name and (name in earlier or id in self.classes):
                changed[id, name] = earlier.get(name, max(*self.classes, wanted[-1][0]) + 1)
            self.classes[changed.get((id, name), id)] = name
        if not changed.keys() & seen:
            return images
        self._notes.say(
            "The files number their classes differently. Classes were matched by name, under the first ids."
        )
        return _with_ids(images, changed)

    def completed(self, images: list[LabelledImage]) -> list[LabelledImage]:
        """Classes that came with only a name are numbered from 1, in sorted order."""
        if not self._unnumbered:
            return images
        ids, free = {name: id for id, name in self.classes.items()}, count(max(self.classes, default=0) + 1)
        for name in sorted(self._unnumbered - ids.keys()):
            ids[name] = next(free)
            self.classes[ids[name]] = name
        return _with_ids(images, {(None, name): ids[name] for name in self._unnumbered})


def _with_ids(images: Sequence[LabelledImage], ids: Mapping[Any, int | None]) -> list[LabelledImage]:
    """`ids` gives the new id for an old id and a name."""
    return [
        replace(
            image,
            annotations=[
                replace(each, class_id=ids.get((each.class_id, each.name), each.class_id)) for each in image.annotations
            ],
        )
        for image in images
    ]
