"""YOLO's text, a file for each picture, in fractions of the picture.

After its class, a line holds a box (centre and size), a box and keypoints, or a polygon. Ultralytics adds a score and a
track's number to its predictions. Nothing in a line says which, so the lines of a whole set are looked at together.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml

from pipelines.errors import LabError
from pipelines.labels import layout, masks
from pipelines.labels.record import Annotation, Dataset, LabelledImage, Size, bounds, class_name
from pipelines.settings import quote
from pipelines.uploads.notes import Notes

NAME = "YOLO"
MOST_CLASSES = 100_000
Row = list[float]  # a line's numbers, its class first

_NUMBERS_FIRST = re.compile(r"(\s|#.*)*($|[-+.\d]+[ \t,;]+[-+.\d,eE]+[ \t,;]+[-+.\d])")


@dataclass(frozen=True)
class Config:
    """What a class list or a data set's YAML says."""

    names: Mapping[int, str] = field(default_factory=dict)
    keypoint_values: int = 0  # that follow each box
    splits: Mapping[str, Sequence[str]] = field(default_factory=dict)  # each one's folders or lists


def read_class_list(text: str) -> Config:
    return Config(dict(enumerate(class_name(line) for line in text.splitlines() if line.strip())))


def read_yaml(text: str) -> Config | None:
    """None for a file about something else, such as a training run's arguments."""
    try:
        document = yaml.load(text, yaml.BaseLoader)  # this loader builds only text, lists and maps
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise LabError(f"It is not valid YAML{f': see line {mark.line + 1:,}' if mark else ''}.") from error
    except RecursionError as error:
        raise LabError("It is nested too deeply to be a data set's YAML.") from error
    if not isinstance(document, dict) or not document.keys() & {"names", "kpt_shape"}:
        return None
    try:
        listed = document.get("names") or []
        pairs = listed.items() if isinstance(listed, dict) else enumerate(listed)
        if isinstance(listed, str):
            raise TypeError(listed)
        names = {int(id): class_name(str.strip(name)) for id, name in pairs}
        points, dimensions = map(int, document.get("kpt_shape") or (0, 0))
    except (TypeError, ValueError) as error:
        raise LabError("Its “names” should list the classes, and any “kpt_shape” be two numbers.") from error
    places = {split: place for key, place in document.items() if (split := layout.split_of_name(key)) and place}
    splits = {split: [each for each in _listed(place) if isinstance(each, str)] for split, place in places.items()}
    return Config(names, points * dimensions, splits)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def looks_like_labels(text: str) -> bool:
    return bool(_NUMBERS_FIRST.match(text[:1000]))


def read_rows(text: str) -> list[Row]:
    rows = []
    for number, line in enumerate(text.splitlines(), 1):
        if not (words := line.partition("#")[0].split()):
            continue
        try:
            row = list(map(float, words))
        except ValueError as error:
            raise LabError(f"Line {number}, {quote(line)}, is not numbers with decimal points and spaces.") from error
        if len(row) < 5 or not row[0].is_integer() or not 0 <= row[0] < MOST_CLASSES:
            raise LabError(f"Line {number}, {quote(line)}, is not a class number followed by a box or a polygon.")
        if not (-0.5 <= row[1] <= 1.5 and -0.5 <= row[2] <= 1.5 and -0.5 <= row[3] <= 1.5 and -0.5 <= row[4] <= 1.5):
            raise LabError(f"Line {number}, {quote(line)}, should hold fractions of the picture, from 0 to 1.")
        rows.append(row)
    return rows


@dataclass(frozen=True)
class Dialect:
    """What the numbers after a line's first five mean."""

    keypoint_values: int = 0
    tracked: bool = False  # whether a whole number at the end of a line is a track's

    @staticmethod
    def of(rows: Sequence[Row], config: Config, notes: Notes) -> "Dialect":
        long = [row for row in rows if len(row) > 5]
        if not long:
            return Dialect()
        keypoints = config.keypoint_values or _undeclared_keypoint_values(long, notes)
        if keypoints:
            notes.say("Keypoints were left out.")
        # A last 0 or 1 could be a score or a polygon's corner on the edge.
        numbered = any(row[-1] > 1.5 and row[-1].is_integer() for row in long)
        always = all(len(row) == 6 and row[-1] in (0, 1) or len(row) == 7 and row[-1] == 1 for row in long)
        return Dialect(keypoints, numbered or always)


def _undeclared_keypoint_values(rows: Sequence[Row], notes: Notes) -> int:
    """Without a YAML, keypoints show by lines of one length whose points lie in the box."""
    count = len(rows[0]) - 5
    if count < 3 or any(len(row) - 5 != count for row in rows):
        return 0
    flags = {flag for row in rows for flag in row[7::3]}
    if count % 3 == 0 and flags <= {0, 1, 2} and (2 in flags and count > 3 or _inside(rows, count, 3)):
        return count
    # A turned box has eight numbers, and one polygon may look like keypoints by chance.
    for step in (3, 2):
        if count > 6 and _inside(rows, values := count - count % step, step):
            if len(rows) > 3:
                return values
            notes.say("The lines were read as polygons. If they hold keypoints, add the YAML that has “kpt_shape”.")
    return 0


def _inside(rows: Sequence[Row], count: int, step: int) -> bool:
    return all(
        (abs(x - row[1]) <= 0.6 * row[3] and abs(y - row[2]) <= 0.6 * row[4]) or x == y == 0
        for row in rows
        for x, y in zip(row[5 : 5 + count : step], row[6 : 5 + count : step], strict=False)
    )


def annotations(rows: Sequence[Row], size: Size, names: Mapping[int, str], dialect: Dialect) -> list[Annotation]:
    width, height = size
    found = []
    for row in rows:
        id, score, polygon, mask = int(row[0]), None, None, None
        if len(row) > 5:
            score, polygon = _extras(row, size, dialect)
        if polygon:
            box, mask = bounds(polygon), masks.of_polygons([polygon])
        else:
            x, y, half_width, half_height = row[1] * width, row[2] * height, row[3] * width / 2, row[4] * height / 2
            box = x - half_width, y - half_height, x + half_width, y + half_height
        found.append(Annotation(names.get(id) or f"class {id}", box, id, score, mask))
    return found


def _extras(row: Row, size: Size, dialect: Dialect) -> tuple[float | None, list[float] | None]:
    """A long line's score and its polygon in pixels, if it has them."""
    values = row[1:]
    if dialect.keypoint_values and len(values) >= 4 + dialect.keypoint_values:
        del values[4 : 4 + dialect.keypoint_values]
    if len(values) > 4 and dialect.tracked and values[-1].is_integer():
        values.pop()
    if any(not -0.5 <= value <= 1.5 for value in values):
        raise LabError("A line has numbers after its box that are no polygon, score or track. Keypoints need a YAML.")
    score = values.pop() if len(values) % 2 else None
    if len(values) == 4:
        return score, None
    return score, [round(value * size[index % 2], 6) for index, value in enumerate(values)]


def folder_of(image: LabelledImage, dataset_is_split: bool) -> str:
    return f"{image.split or 'train'}/" if dataset_is_split else ""


def write(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """The labels, the class list and data.yaml, for pictures under images/. Ultralytics trains on no scores."""
    ids = sorted(dataset.classes)  # YOLO numbers them from 0 without a gap
    index_of, names = {id: index for index, id in enumerate(ids)}, [dataset.classes[id] for id in ids] or ["object"]
    splits = {image.split or "train" for image in dataset.images} if dataset.split_counts() else set()
    for image in dataset.images:
        if image.objects and not image.size:
            raise LabError(f"YOLO needs the size of {quote(image.file)}; add the pictures, or give their size.")
        width, height = image.size or (1, 1)
        lines = []
        for each in image.objects:
            x1, y1, x2, y2 = each.box
            lines.append(
                f"{index_of[each.class_id or 0]} {(x1 + x2) / 2 / width:.6f} {(y1 + y2) / 2 / height:.6f} "
                f"{(x2 - x1) / width:.6f} {(y2 - y1) / height:.6f}\n"
            )
        yield f"labels/{folder_of(image, bool(splits))}{layout.stem(image.file)}.txt", "".join(lines)
    yield "classes.txt", "".join(f"{name}\n" for name in names)
    yield "data.yaml", _data_yaml(splits, names)


def _data_yaml(splits: set[str], names: list[str]) -> str:
    """Ultralytics wants both `train` and `val`, so one that the set lacks stands for another split."""

    def folder(*choices: str) -> str:
        return next((f"images/{split}" for split in choices if split in splits), "images")

    places = {"train": folder("train", "val", "test"), "val": folder("val", "test", "train")}
    warning = "# These are the same pictures: hold some out before trusting a score.\n" * (len({*places.values()}) == 1)
    if "test" in splits:
        places["test"] = "images/test"
    return warning + yaml.safe_dump(places | {"names": dict(enumerate(names))}, allow_unicode=True, sort_keys=False)
