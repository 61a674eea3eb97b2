"""A file of a model's predictions, laid on a set's pictures. It imports no torch, to be read apart."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pycocotools import mask as coco_masks

from pipelines import limits
from pipelines.errors import LabError
from pipelines.evaluation.class_matching import same_class
from pipelines.evaluation.sets import PictureSet
from pipelines.labels import layout, reading
from pipelines.labels.formats import coco, yolo
from pipelines.labels.record import FRACTIONS, Annotation, Dataset, LabelledImage
from pipelines.settings import quote
from pipelines.uploads.notes import Notes

VOTERS = 200  # pictures, in telling how bare class numbers are meant


class OtherPicturesError(LabError):
    pass


@dataclass(frozen=True)
class Predictions:
    rows: Mapping[int, np.ndarray]  # by index in the set: (N, 6) corners, score and class, best first
    names: tuple[str, ...]
    notes: tuple[str, ...]


def read(paths: Sequence[str | Path], pictures: PictureSet, coco_names: Sequence[str]) -> Predictions:
    """`rows` has every picture that they cover, even if they found nothing in it."""
    dataset, notes = reading.read_labels(paths, clip=False), Notes()
    placed: dict[int, list[LabelledImage]] = defaultdict(list)
    finder = _Finder(pictures)
    for image in dataset.images:
        if (index := finder.find(image)) is not None:
            placed[index].append(image)
    if not placed:
        example = quote(dataset.images[0].file)
        raise OtherPicturesError(
            f"The predictions are for other pictures, such as {example}; add the set that they were made on."
        )
    notes.count("Pictures of the predictions that the set lacks", len(dataset.images) - sum(map(len, placed.values())))
    boxes = {
        index: np.concatenate([_corners(image, pictures.images[index], pictures.has_sizes) for image in images])
        for index, images in placed.items()
    }
    found = {index: [each for image in images for each in image.annotations] for index, images in placed.items()}
    named = _class_names(dataset, pictures, coco_names, _votes(pictures, boxes, found), notes)
    names = tuple(dict.fromkeys(named.values()))
    columns = {id: names.index(name) for id, name in named.items()}
    rows = {
        index: _rows(boxes.get(index, np.zeros((0, 4))), found.get(index, []), columns, notes)
        for index in _covered(pictures, placed, notes)
    }
    own_notes = (note for note in dataset.notes if note != reading.ONLY_NUMBERS)
    return Predictions(rows, names, tuple(f"Predictions: {note}" for note in (*own_notes, *notes.lines())))


class _Finder:
    """Which of a set's pictures some predictions are about."""

    def __init__(self, pictures: PictureSet) -> None:
        self._splits = [image.split for image in pictures.images]
        self._by_key: dict[object, list[int]] = defaultdict(list)
        for index, image in enumerate(pictures.images):
            for key in {("id", image.id), *self._names(image.file)}:
                self._by_key[key].append(index)

    def find(self, image: LabelledImage) -> int | None:
        """An id counts only where no name is given, since each file numbers its pictures in its own way."""
        by_id = [("id", image.id)] if image.file == str(image.id) else []
        for key in (*by_id, *self._names(image.file)):
            found = self._by_key.get(key, [])
            if len(found) > 1:
                found = [index for index in found if image.split and self._splits[index] == image.split]
                if len(found) != 1:
                    raise LabError(
                        f"The set has several pictures that {quote(image.file)} in the predictions could be; "
                        "add only the split that they were made on."
                    )
            if found:
                return found[0]
        return None

    @staticmethod
    def _names(file: str) -> Iterator[tuple[str, str]]:
        stem = layout.stem(file)
        yield "name", layout.name_key(stem)
        yield "original", layout.original_key(stem).lstrip("0")


def _corners(image: LabelledImage, target: LabelledImage, has_sizes: bool) -> np.ndarray:
    """In the pixels of `target`."""
    corners = np.array([each.box for each in image.annotations], float).reshape(-1, 4)
    if image.size and target.size:
        return corners * np.tile(np.divide(target.size, image.size), 2)
    if image.size == FRACTIONS or not has_sizes:
        raise LabError("One of the labels and the predictions is in pixels and one in fractions; add the pictures.")
    return corners


def _covered(pictures: PictureSet, placed: Mapping[int, object], notes: Notes) -> list[int]:
    """Formats leave out a picture in which nothing was found. But a whole split that is absent was never tried."""
    tried = {None, *(pictures.images[index].split for index in placed)}
    covered = [index for index, image in enumerate(pictures.images) if image.split in tried]
    notes.count("Pictures left out because their split has none", len(pictures.images) - len(covered))
    notes.count("Pictures with none, in which the model is taken to have found nothing", len(covered) - len(placed))
    return covered


def _rows(corners: np.ndarray, found: Sequence[Annotation], columns: Mapping[int, int], notes: Notes) -> np.ndarray:
    scores = np.array([1.0 if each.score is None else each.score for each in found])
    if not ((scores >= 0) & (scores <= 1)).all():
        raise LabError("The predictions' scores must be from 0 to 1.")
    notes.count("Boxes without a score, which count as certain", sum(each.score is None for each in found))
    notes.count(f"Boxes past a picture's best {limits.PREDICTIONS:,}", max(0, len(found) - limits.PREDICTIONS))
    classes = [columns[each.class_id or 0] for each in found]
    rows = np.column_stack([corners, scores.clip(1e-9), classes])  # a score of 0 stands for a box that NMS removed
    return rows[np.argsort(-scores, kind="stable")[: limits.PREDICTIONS]]


def _votes(
    pictures: PictureSet, boxes: Mapping[int, np.ndarray], found: Mapping[int, Sequence[Annotation]]
) -> Counter[tuple[int | None, str]]:
    """The scores of the boxes that lie on a true object, by their class number and its name."""
    votes: Counter[tuple[int | None, str]] = Counter()
    for index in list(boxes)[:VOTERS]:
        if (objects := pictures.images[index].objects) and found[index]:
            overlaps = coco_masks.iou(_sized(boxes[index]), _sized([each.box for each in objects]), [0] * len(objects))
            for row, column in zip(*np.nonzero(overlaps >= 0.5), strict=True):
                votes[found[index][row].class_id, objects[column].name] += found[index][row].score or 1
    return votes


def _sized(corners: object) -> np.ndarray:
    boxes = np.array(corners, float)
    boxes[:, 2:] -= boxes[:, :2]
    return boxes


def _class_names(
    dataset: Dataset,
    pictures: PictureSet,
    coco_names: Sequence[str],
    votes: Mapping[tuple[int | None, str], float],
    notes: Notes,
) -> dict[int, str]:
    """Bare numbers are the set's own if it is in the same format. Otherwise the boxes tell how they are counted."""
    if any(name != f"class {id}" for id, name in dataset.classes.items()):
        return dict(dataset.classes)
    listed = [name for _, name in sorted(pictures.classes.items())]
    real = {id: name for id, name in enumerate(coco_names) if id and name != "N/A"}
    numberings = {
        "the set's own ids": dict(pictures.classes),
        "the set's classes, counted from 0": dict(enumerate(listed)),
        "the set's classes, counted from 1": dict(enumerate(listed, 1)),
        "COCO's ids": real,
        "COCO's classes, counted from 0": dict(enumerate(real.values())),
    }
    formats = {*dataset.formats, *pictures.summary.formats}
    if not pictures.classes:
        notes.say(reading.ONLY_NUMBERS)
        return dict(dataset.classes)
    if formats in ({coco.NAME, coco.RESULTS}, {yolo.NAME}):
        return {**dataset.classes, **pictures.classes}

    def agreement(meaning: str) -> float:
        named = numberings[meaning]
        return sum(score for (id, name), score in votes.items() if same_class(named.get(id or 0, ""), name))

    meaning = max(numberings, key=agreement)
    notes.say(f"Their class numbers were read as {meaning}, which agrees best with the true boxes.")
    return {**dataset.classes, **numberings[meaning]}
