"""What Detect works on beside the shared picture: a data set, its labels, and a model's predictions."""

from pathlib import Path

from components.page.protocol import Changes, Values
from components.page.request import Request
from components.server import apart, store
from components.tabs import taught
from pipelines import classes, limits
from pipelines.boxes import Detections
from pipelines.cache import remembered
from pipelines.detect import sliders
from pipelines.detect.settings import DETECTORS, MODEL, PREDICTIONS_SCORE, SCORE, DetectSettings
from pipelines.errors import LabError
from pipelines.evaluation import finding, predictions, sets
from pipelines.evaluation.predictions import Predictions
from pipelines.evaluation.sets import PictureSet
from pipelines.labels import tasks
from pipelines.settings import quote

OWN, TAUGHT = "predictions", "taught"  # the choices of detector that stand for a file of predictions, and Fine-tune's
Paths = tuple[Path, ...]


def settings(request: Request) -> DetectSettings:
    model = request["model"] if request["model"] in DETECTORS else MODEL.default
    weights = taught.detector(request) if request["model"] == TAUGHT else None
    return sliders.snapped(request.settings(DetectSettings, model=model, weights=weights))


def recorded(request: Request) -> Values:
    """The settings, as a file of results names them."""
    return settings(request).as_record() | {"model": request["model"]}


def set_paths(request: Request) -> Paths:
    """Until a set is added, the example photos'."""
    paths = [path for name in ("set_files", "set_labels") if request[name] for path in store.paths(request[name])]
    return tuple(paths or (store.picture(name).path for name in store.PHOTOS))


@remembered(400 * limits.MB, weigh=lambda read: read.memory)
def read_set(paths: Paths) -> PictureSet:
    return apart.run(sets.read, paths)


@remembered(300 * limits.MB, weigh=lambda read: limits.MB + sum(rows.nbytes for rows in read.rows.values()))
def read_predictions(paths: Paths, of_set: Paths) -> Predictions:
    return apart.run(predictions.read, paths, read_set(of_set), classes.COCO)


def predicted_for_picture(request: Request) -> Detections:
    """Through the data set if that has the picture, since its labels say what the predictions' numbers mean."""
    if not request["predictions"]:
        return Detections.of([], [])
    paths, of_set, picture = store.paths(request["predictions"]), set_paths(request), request.picture
    index = read_set(of_set).index_of(request["set_picture"], picture.path.name) if request["set_files"] else None
    try:
        read = read_predictions(paths, (picture.path,) if index is None else of_set)
    except predictions.OtherPicturesError as error:
        raise LabError(
            f"The predictions have none for {quote(picture.path.name)}; open one of their pictures."
        ) from error
    rows = read.rows.get(index or 0)
    return Detections.of([], []) if rows is None else finding.as_detections(rows, read.names)


def receive_set(request: Request) -> Changes:
    """Files that only complete the set that is there are added to it. Any others take its place."""
    new = read_set(request.files.paths)
    old = read_set(set_paths(request)) if request["set_files"] else None
    shown: Values = {"view": "set", "focus": None}
    if new.is_predicted and not new.has_pictures:
        return Changes(receive_predictions(request).set | shown)
    if old and old.has_pictures and not new.has_pictures:
        read_set(store.paths(request["set_files"]) + request.files.paths)
        return Changes({"set_labels": request.keep_files(), **shown})
    labels = request["set_files"] if old and not old.has_pictures and not new.labelled else ""
    paths = request.files.paths + (store.paths(labels) if labels else ())
    changes = {"set_files": request.keep_files(), "set_labels": labels, "matching": {}, **shown}
    return Changes(changes | _without_stale_predictions(request, paths))


def _without_stale_predictions(request: Request, of_set: Paths) -> Values:
    try:
        if request["predictions"]:
            read_predictions(store.paths(request["predictions"]), of_set)
    except predictions.OtherPicturesError:
        return {"predictions": ""} | (
            {"model": MODEL.default, "score": SCORE.default} if request["model"] == OWN else {}
        )
    return {}


def receive_predictions(request: Request) -> Changes:
    if request["set_files"] and request["view"] == "set":
        read_predictions(request.files.paths, set_paths(request))
    else:  # their pictures may come next
        apart.run(tasks.summarise, request.files.paths)
    score = {} if request["model"] == OWN else {"score": PREDICTIONS_SCORE}
    return Changes({"predictions": request.keep_files(), "model": OWN, **score})
