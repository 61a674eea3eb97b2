"""The candidates in each picture of a set: a detector's, or those of a file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from msgspec import structs

from pipelines import limits
from pipelines.boxes import Detections
from pipelines.detect import detectors, sliders, tiling
from pipelines.detect.search import VIEW_SECONDS
from pipelines.detect.settings import DetectSettings
from pipelines.errors import LabError
from pipelines.evaluation.predictions import Predictions
from pipelines.evaluation.sets import PictureSet
from pipelines.images.pictures import Picture, opened
from pipelines.labels.detections import as_annotations
from pipelines.labels.record import LabelledImage, Size
from pipelines.networks import gpu_calls
from pipelines.uploads.archives import Member
from pipelines.uploads.notes import Notes

NO_PICTURES = "These labels came without their pictures; add the pictures, or your model's predictions."


@dataclass(frozen=True)
class Found:
    index: int  # in the set
    size: Size | None
    candidates: Detections


@dataclass(frozen=True)
class Findings:
    """So far."""

    pictures: PictureSet
    names: tuple[str, ...]  # of the candidates' classes
    found: tuple[Found, ...] = ()
    skipped: tuple[tuple[int, str], ...] = ()  # pictures that could not be read, and why
    total: int = 0  # of those found and skipped, in the end
    remarks: tuple[str, ...] = ()
    is_predicted: bool = False  # whether they are from a file

    @property
    def tried(self) -> int:
        return len(self.found) + len(self.skipped)

    @property
    def floor(self) -> float:
        """The least score that counts. A detector returns no box under the slider's end, but a file may hold any."""
        return 0 if self.is_predicted else sliders.LEAST_SCORE

    def notes(self) -> tuple[str, ...]:
        notes = Notes()
        for index, reason in self.skipped:
            notes.skip(self.pictures.path_of(index), reason)
        return tuple(dict.fromkeys((*notes.lines(), *self.pictures.summary.notes, *self.remarks)))


def memory(pictures: int) -> int:
    """Bytes that their findings hold, with a few hundred candidates each."""
    return limits.MB + 10_000 * pictures


def of_predictions(pictures: PictureSet, predictions: Predictions) -> Findings:
    found = tuple(
        Found(index, pictures.images[index].size, as_detections(rows, predictions.names))
        for index, rows in predictions.rows.items()
    )
    return Findings(pictures, predictions.names, found, (), len(found), predictions.notes, is_predicted=True)


def as_detections(rows: np.ndarray, names: tuple[str, ...]) -> Detections:
    """In double precision, in which a score of 0.9 reaches a threshold of 0.9."""
    table = torch.from_numpy(rows)
    return Detections(table[:, :4], table[:, 4], table[:, 5].long(), names)


def start(pictures: PictureSet, settings: DetectSettings) -> Findings:
    notes, total = Notes(), sum(image.picture is not None for image in pictures.images)
    if not total:
        raise LabError(NO_PICTURES)
    notes.count("Labelled pictures that were left out for not being there", len(pictures.images) - total)
    if settings.weights:
        seen = settings.weights.count_seen(image.picture for image in pictures.images if image.picture)
        notes.count("Pictures that this detector was trained on, which flatter its figures", seen)
    return Findings(pictures, detectors.class_names(settings), total=total, remarks=notes.lines())


def search(findings: Findings, settings: DetectSettings) -> Iterator[Findings]:
    """After each picture that is still to be tried."""
    tried = {each.index for each in findings.found} | {index for index, _ in findings.skipped}
    images = enumerate(findings.pictures.images)
    waiting = [(index, image.picture) for index, image in images if image.picture and index not in tried]
    detectors.load(settings)
    for some in gpu_calls.split(waiting, lambda some: _gpu_seconds(some, settings)):
        for index, outcome in _search_some(some, settings):
            findings = added(findings, index, outcome)
            yield findings


def added(findings: Findings, index: int, outcome: tuple[Size, Detections] | str) -> Findings:
    """`outcome` is the picture's size and candidates, or why it could not be read."""
    if isinstance(outcome, str):
        return replace(findings, skipped=(*findings.skipped, (index, outcome)))
    return replace(findings, found=(*findings.found, Found(index, *outcome)))


def candidates(picture: Picture, settings: DetectSettings) -> Detections:
    found = detectors.candidates(picture, settings)
    return found[found.scores.double() >= sliders.LEAST_SCORE]


def kept(findings: Findings, settings: DetectSettings) -> list[LabelledImage]:
    """Each picture with the boxes that pass both thresholds."""
    images = []
    for found in findings.found:
        annotations = as_annotations(detectors.kept(found.candidates, settings))
        images.append(structs.replace(findings.pictures.images[found.index], size=found.size, annotations=annotations))
    return images


def _gpu_seconds(members: Sequence[object], settings: DetectSettings) -> float:
    return VIEW_SECONDS * len(members) * (tiling.MOST_ACROSS**2 + 1 if settings.is_tiled else 1)


@gpu_calls.one_call(_gpu_seconds)
def _search_some(
    members: Sequence[tuple[int, Member]], settings: DetectSettings
) -> Iterator[tuple[int, tuple[Size, Detections] | str]]:
    for index, member in members:
        try:
            with opened(member) as picture:
                found = candidates(picture, settings)
        except LabError as error:
            yield index, str(error)
        else:
            yield index, (picture.size, found)
