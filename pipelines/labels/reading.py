"""The one reader of data sets: any mix of loose files, zips and folders."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from pipelines.errors import LabError
from pipelines.images import pictures
from pipelines.images.pictures import Header
from pipelines.labels import class_folders, geometry, inventory, layout, merging
from pipelines.labels.formats import yolo
from pipelines.labels.record import FRACTIONS, Dataset, LabelFile, LabelledImage, PictureFile, Size
from pipelines.settings import quote
from pipelines.uploads import archives
from pipelines.uploads.archives import Member
from pipelines.uploads.notes import Notes, is_skip

ONLY_NUMBERS = "Some classes have only numbers; to name them, add their classes.txt or data.yaml."
NO_LABELS = "No labels were found. COCO, VOC, YOLO, CVAT, Label Studio, LabelMe and CSV files are read."


def read(paths: Iterable[str | Path], size: Size | None = None, clip: bool = True, backgrounds: bool = True) -> Dataset:
    """`size` serves for pictures that are not there and whose labels state none. Without it, YOLO's stay fractions.

    With `backgrounds`, a picture that has no file among YOLO labels is empty, as YOLO takes it.
    """
    notes = Notes()
    return _Reader(archives.members(paths, notes), size, clip, notes).dataset(backgrounds)


def read_labels(paths: Iterable[str | Path], size: Size | None = None, clip: bool = True) -> Dataset:
    """As `read`, for those who need boxes: it says why if there are none."""
    dataset = read(paths, size, clip)
    if not dataset.images:
        skipped = [note for note in dataset.notes if is_skip(note)]
        raise LabError(skipped[0] if skipped else NO_LABELS)
    return dataset


def in_pixels(dataset: Dataset) -> Dataset:
    """Without the labels that are fractions of a picture whose size is unknown."""
    sized = [image for image in dataset.images if image.size != FRACTIONS]
    if len(sized) == len(dataset.images):
        return dataset
    if not any(image.annotations for image in sized):
        raise LabError(
            "These labels don't say how large their pictures are; zip the pictures with them, or give the size."
        )
    notes = Notes()
    for image in dataset.images:
        if image.size == FRACTIONS and image.annotations:
            notes.skip(image.file, "No picture of that name gives its size.")
    return replace(dataset, images=sized, notes=(*notes.lines(), *dataset.notes))


def parse_size(text: str) -> Size | None:
    if not text.strip():
        return None
    if not (size := re.fullmatch(r"[\s(\[]*([1-9]\d{0,4})\s*[xXхХ×*, ]\s*([1-9]\d{0,4})[\s)\]]*", text)):
        raise LabError(f"The picture size {quote(text)} should read like 640x480.")
    return int(size[1]), int(size[2])


class _Reader:
    def __init__(self, members: Sequence[Member], size: Size | None, clip: bool, notes: Notes) -> None:
        self._size, self._notes = size, notes
        self._checked = geometry.clipped if clip else geometry.uncut
        self._found = inventory.take(members, notes)
        self._tree = layout.Tree([*self._found.pictures, *self._found.label_files, *self._found.yolo_files])
        self._index = layout.PictureIndex(self._found.pictures, self._tree)
        self._headers: dict[Member, Header | None] = {}

    def dataset(self, backgrounds: bool) -> Dataset:
        files = {**dict(self._with_pictures()), **dict(self._yolo_files())}
        images, classes, used = merging.merge(files, self._notes)
        images += self._backgrounds(images, backgrounds and yolo.NAME in {file.format for file in used})
        folder_classes = class_folders.classes_of(self._found.pictures, self._tree)
        return Dataset(
            images,
            classes,
            tuple(dict.fromkeys(file.format for file in used)),
            [
                PictureFile(each, self._split(each.folders, each.name), folder_classes[each.folders])
                for each in self._found.pictures
            ],
            self._notes.lines(),
            next((file.info for file in used if file.info), {}),
        )

    def _split(self, folders: layout.Folders, file: str) -> str | None:
        return self._found.split_lists.split_of(folders, file) or self._tree.split_of(folders)

    def _header(self, picture: Member) -> Header | None:
        if picture not in self._headers:
            self._headers[picture] = None
            try:
                self._headers[picture] = pictures.header_of(picture)
            except LabError as error:
                self._notes.skip(picture, error)
        return self._headers[picture]

    def _matched(self, labels: Sequence[tuple[Member, LabelledImage]]) -> list[LabelledImage]:
        """Each with its picture and split. A picture goes only to the labels that lie nearest to it."""
        claims = [
            self._index.find(
                (image.file, *image.aliases), member.folders, image.split or self._tree.split_of(member.folders)
            )
            for member, image in labels
        ]
        nearest: dict[Member | None, int] = defaultdict(int)
        for picture, nearness in claims:
            nearest[picture] = max(nearest[picture], nearness)
        matched = []
        for (member, image), (picture, nearness) in zip(labels, claims, strict=True):
            split = image.split or self._split(member.folders, image.file)
            if picture and nearness == nearest[picture] and self._header(picture):
                file = image.file if image.file.lower().endswith(picture.suffix) else picture.name
                image = replace(
                    image, file=file, picture=picture, split=split or self._split(picture.folders, picture.name)
                )
            else:
                image = replace(image, file=layout.picture_name(image.file, image.aliases), split=split)
            matched.append(image)
        return matched

    def _with_pictures(self) -> Iterator[tuple[Member, LabelFile]]:
        by_format = defaultdict(list)
        for member, file in self._found.label_files.items():
            by_format[file.format].append((member, file))
        for files in by_format.values():
            # A file that covers many pictures may be named for their split.
            splits = layout.splits_among(member.stem for member, file in files if file.format in merging.WHOLE_SETS)
            labels = [
                (member, replace(image, split=image.split or splits.get(member.stem)))
                for member, file in files
                for image in file.images
            ]
            placed = map(self._placed, self._matched(labels))
            for member, file in files:
                yield member, replace(file, images=[next(placed) for _ in file.images])

    def _placed(self, image: LabelledImage) -> LabelledImage:
        if image.picture and (header := self._header(image.picture)):
            try:
                image = geometry.aligned(image, header, self._notes)
            except LabError as error:
                self._notes.skip(image.picture, error)
                image = replace(image, picture=None)
        elif self._size and image.size in (None, FRACTIONS):
            image = geometry.aligned(image, Header(self._size, 1), self._notes)
        return self._checked(image, self._notes)

    def _yolo_files(self) -> Iterator[tuple[Member, LabelFile]]:
        files = self._found.yolo_files
        images = self._matched(
            [(member, LabelledImage(member.name, FRACTIONS, (), aliases=(member.stem,))) for member in files]
        )
        by_folder = defaultdict(list)
        for member, image in zip(files, images, strict=True):
            by_folder[member.folders].append((member, image))
        for folders, labels in by_folder.items():
            config = self._found.config_for(folders)
            dialect = yolo.Dialect.of([row for member, _ in labels for row in files[member]], config, self._notes)
            read = []
            for member, image in labels:
                header = image.picture and self._header(image.picture)
                size = header.size if header else self._size or FRACTIONS
                try:
                    annotations = yolo.annotations(files[member], size, config.names, dialect)
                    read.append(self._checked(replace(image, size=size, annotations=annotations), self._notes))
                except LabError as error:
                    self._notes.skip(member, error)
                    self._found.unreadable.append(member)
            highest = max((each.class_id or 0 for image in read for each in image.annotations), default=-1)
            if highest not in config.names and highest >= 0:
                self._notes.say(ONLY_NUMBERS)
            classes = {id: f"class {id}" for id in range(highest + 1)} | dict(config.names)
            yield labels[0][0], LabelFile(yolo.NAME, read, classes)

    def _backgrounds(self, images: Sequence[LabelledImage], is_yolo: bool) -> list[LabelledImage]:
        """YOLO needs no file for a picture with nothing in it. Other pictures without labels are only counted."""
        labelled = {image.picture for image in images if image.picture}
        folders = {picture.folders for picture in labelled}
        stems = {layout.name_key(layout.stem(image.file)) for image in images}
        unread = {layout.name_key(member.stem) for member in self._found.unreadable}
        empty = []
        for picture in self._found.pictures if images else ():
            if picture in labelled or picture in self._headers or layout.name_key(picture.stem) in unread:
                continue
            if is_yolo and picture.folders in folders:
                if header := self._header(picture):
                    split = self._split(picture.folders, picture.name)
                    empty.append(LabelledImage(picture.name, header.size, (), split=split, picture=picture))
            elif layout.name_key(picture.stem) not in stems:
                self._notes.count("Pictures that no label file mentions")
        self._notes.count("Pictures with no label file, which YOLO takes to be empty", len(empty))
        return empty
