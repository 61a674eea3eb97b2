"""Detect's Data set view: searching a set, and sending the page all that its sliders need."""

import base64
import dataclasses
import hashlib
import re
from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from components.page.jobs import Step, Steps
from components.page.protocol import PictureInfo, Values
from components.page.request import Request
from components.server import store
from components.server.running import Needs
from components.tabs import detect_inputs as inputs
from components.tabs import set_pictures, taught
from components.tabs.drawn import described
from components.tabs.labels import Understood
from pipelines import classes, limits
from pipelines.cache import remembered
from pipelines.detect import exports
from pipelines.detect.settings import DETECTORS
from pipelines.errors import LabError
from pipelines.evaluation import evaluating, finding, flattening
from pipelines.evaluation.advice import GOALS, Advice
from pipelines.evaluation.evaluating import Evaluation
from pipelines.evaluation.figures import Figures
from pipelines.evaluation.finding import Findings
from pipelines.evaluation.pairing import SIZES
from pipelines.labels.detections import model_labelled
from pipelines.labels.record import Dataset
from pipelines.uploads import archives
from pipelines.uploads.notes import is_skip

STILLS = 120
EXAMPLE_PREDICTIONS = "The predictions are model-labelled, by a detector that was taught on its other pictures."


class Searched(Struct):
    tried: int
    total: int
    lacks: str | None = None  # what must be added before there is anything to show


class ListedPicture(Struct):
    index: int  # in the set
    name: str
    width: int
    height: int
    labelled: bool


class ScoredClass(Struct):
    name: str
    colour: str
    ap: list[float | None]  # at each step of the IoU slider
    ap50: list[float | None]


class Match(Struct):
    name: str  # the set's
    objects: int
    found_as: str  # the detector's name, or ""


class Scored(Struct):
    set_key: str  # equal for the same set
    is_example: bool
    credit: str | None  # of the labelled example
    understood: Understood
    pictures: list[ListedPicture]
    classes: list[ScoredClass]
    kinds: list[str]
    sizes: list[str]
    columns: dict[str, str]  # those of flattening.py, in base64
    matches: list[Match]
    detector_classes: list[str]
    lacking: list[str]
    by_name: Values | None  # the settings that look for those by name
    f1: list[list[float]] | None  # by IoU step, then by score step
    goals: list[tuple[str, str]]  # and their titles
    advice: dict[str, Advice | None]
    default_score: float


def search(request: Request) -> Steps:
    paths = inputs.set_paths(request)
    picture_set = inputs.read_set(paths)
    if request["model"] == inputs.OWN and not request["predictions"]:
        yield Step(
            1, data=Searched(0, 0, "Add your model's predictions: COCO results, YOLO lines with scores, or CSV.")
        )
    elif request["model"] == inputs.OWN:
        read = inputs.read_predictions(store.paths(request["predictions"]), paths)
        yield _step(finding.of_predictions(picture_set, read))
    elif request["model"] == inputs.TAUGHT and not request["taught"]:
        yield Step(1, data=Searched(0, 0, taught.NONE_YET))
    elif not picture_set.has_pictures:
        yield Step(1, data=Searched(0, 0, finding.NO_PICTURES))
    else:
        settings = inputs.settings(request)
        start = (
            request.artefact("searched", Findings) if request.has("searched") else finding.start(picture_set, settings)
        )
        yield Needs(finding.memory(start.total), None)
        yield _step(start, start.tried)
        yield from (_step(findings, start.tried) for findings in finding.search(start, settings))


def _step(findings: Findings, earlier: int = 0) -> Step:
    """The share that is done leaves out an `earlier` run's, or the time left would be wrong."""
    tried, total = findings.tried, findings.total
    done = 1 if tried == total else (tried - earlier) / (total - earlier)
    size = finding.memory(tried) // 2  # revisions share their findings
    return Step(done, f"Picture {tried:,} of {total:,}", Searched(tried, total), findings, size)


@remembered(
    300 * limits.MB,
    weigh=lambda evaluation: limits.MB + (evaluation.memory if evaluation else 0),
    key=lambda request: (
        request.revision("searched"),
        request["method"],
        request["per_class"],
        str(request["matching"]),
    ),
)
def _evaluation(request: Request) -> Evaluation | None:
    """Kept, so that a download is of what is on screen even while the search goes on."""
    findings = request.artefact("searched", Findings) if request.revision("searched") else None
    if not findings or (not findings.found and findings.tried < findings.total):
        return None
    return evaluating.evaluate(findings, inputs.settings(request), request["matching"])


def scored(request: Request) -> Scored | None:
    if not (evaluation := _evaluation(request)):
        return None
    findings, sweep = evaluation.findings, evaluation.sweep
    picture_set, sizes = findings.pictures, flattening.picture_sizes(evaluation)
    summary, counts = picture_set.summary, picture_set.summary.classes
    formats = list(summary.formats) or ["Example photos" if not request["set_files"] else "No labels"]
    boxes = sum(counts.values()) if picture_set.labelled else None
    colours = classes.palette_of_set(evaluation.classes)
    return Scored(
        set_key=hashlib.sha256(f"{request['set_files']} {request['set_labels']}".encode()).hexdigest()[:12],
        is_example=not request["set_files"],
        credit=_credit(request),
        understood=Understood(formats, summary.pictures, boxes, [], 0, summary.splits, list(evaluation.notes)),
        pictures=[
            ListedPicture(
                found.index, picture_set.path_of(found.index), width, height, found.index < picture_set.labelled
            )
            for found, (width, height) in zip(findings.found, sizes.tolist(), strict=True)
        ],
        classes=[
            ScoredClass(name, colours[name], _rounded(sweep.ap[:, index]), _rounded(sweep.ap50[:, index]))
            for index, name in enumerate(evaluation.classes)
        ],
        kinds=list(flattening.KINDS),
        sizes=list(SIZES),
        columns={name: base64.b64encode(each).decode() for name, each in flattening.columns(evaluation, sizes).items()},
        matches=[Match(name, counts.get(name, 0), found) for name, found in evaluation.matching.items()],
        detector_classes=sorted({*classes.real(findings.names), *evaluation.matching.values()} - {""}),
        lacking=list(evaluation.lacking),
        by_name=_by_name(evaluation, request["model"]),
        f1=None if evaluation.f1 is None else evaluation.f1.round(4).tolist(),
        goals=list(GOALS.items()),
        advice=evaluation.advice,
        default_score=evaluation.default_score,
    )


def _credit(request: Request) -> str | None:
    if request["set_files"] != store.LABELLED_EXAMPLE:
        return None
    are_shown = request["model"] == inputs.OWN and request["predictions"] == store.EXAMPLE_PREDICTIONS
    return f"{store.EXAMPLE_CREDIT} {EXAMPLE_PREDICTIONS}" if are_shown else store.EXAMPLE_CREDIT


def _by_name(evaluation: Evaluation, model: str) -> Values | None:
    """As many of the set's classes as can be typed at once, those that the detector lacks first."""
    if not evaluation.lacking or model not in DETECTORS or DETECTORS[model].takes_prompts:
        return None
    name, detector = next((name, each) for name, each in DETECTORS.items() if each.takes_prompts)
    wanted = dict.fromkeys((*evaluation.lacking, *evaluation.findings.pictures.summary.classes))
    prompts = ", ".join(re.sub("[_,;]", " ", each) for each in list(wanted)[: limits.PROMPTS])
    return {"model": name, "prompts": prompts, "score": detector.default_score, "matching": {}}


def _rounded(values: np.ndarray) -> list[float | None]:
    return values.round(6).tolist()  # NaN is sent as null


# Pictures


def stills(request: Request) -> dict[str, str]:
    """For a report, which has no server to ask: the thumbnails of the worst pictures, by index."""
    if not (evaluation := _evaluation(request)):
        return {}
    found, settings = (
        evaluation.findings.found,
        dataclasses.replace(inputs.settings(request), score=evaluation.default_score),
    )
    order = range(len(found)) if evaluation.f1 is None else Figures(evaluation, settings).worst_first()
    return set_pictures.thumbnails(evaluation.findings.pictures, (found[each].index for each in order[:STILLS]))


def close_up(request: Request) -> str:
    return set_pictures.close_up(inputs.read_set(inputs.set_paths(request)), request.argument)


def thumbnails(request: Request) -> dict[str, str]:
    return set_pictures.asked_for(inputs.read_set(inputs.set_paths(request)), request.argument)


def as_picture(request: Request) -> PictureInfo:
    image = inputs.read_set(inputs.set_paths(request)).images[msgspec.convert(request.argument, int)]
    if image.picture and not request["set_files"]:
        return described(image.picture.stem)
    return set_pictures.as_picture(image.picture, request.owner)


# Downloads


def _shown(request: Request) -> Evaluation:
    if not (evaluation := _evaluation(request)):
        raise LabError("There is no result here to download yet.")
    return evaluation


def _save_thresholds(request: Request, folder: Path) -> Path:
    text = Figures(_shown(request), inputs.settings(request)).thresholds()
    (path := folder / "thresholds.json").write_text(text, encoding="utf-8")
    return path


def _save_tables(request: Request, folder: Path) -> Path:
    return archives.bundle(folder / "tables.zip", Figures(_shown(request), inputs.settings(request)).files())


def _detections(request: Request) -> Dataset:
    findings, settings = _shown(request).findings, inputs.settings(request)
    return model_labelled(finding.kept(findings, settings), findings.names, inputs.recorded(request))


def _save_boxes(request: Request, folder: Path) -> Path:
    return exports.save(_detections(request), "coco", folder)


def _save_all(request: Request, folder: Path) -> Path:
    return exports.save_all(_detections(request), list(filter(is_skip, _shown(request).notes)), folder)


DOWNLOADS: dict[str, tuple[str, Callable[[Request, Path], Path]]] = {
    "thresholds": ("Thresholds", _save_thresholds),
    "tables": ("Tables", _save_tables),
    "set_boxes": ("COCO", _save_boxes),
    "set_zip": ("Full zip", _save_all),
}
