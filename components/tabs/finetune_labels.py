"""Fine-tune's Detector view: the pictures to teach from, their labels, and suggestions for more."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from components.page.protocol import Changes, PictureInfo
from components.page.request import Request
from components.page.specs import Upload
from components.server import apart, store
from components.tabs import set_pictures
from components.tabs.drawn import DrawnBox, Shape, shapes
from components.tabs.labels import Understood
from pipelines import classes, limits
from pipelines.cache import remembered
from pipelines.detect.settings import DETECTORS, MODEL
from pipelines.errors import AwaitedError
from pipelines.images.pictures import opened
from pipelines.labels import writing
from pipelines.labels.record import Annotation, Dataset, class_name
from pipelines.settings import Choice
from pipelines.teach import collection, suggesting
from pipelines.teach.collection import Collection
from pipelines.teach.detector import TaughtDetector
from pipelines.uploads.notes import Notes

SUGGEST = Choice("Suggest boxes", "model", {"model": "Model so far", "name": "By name", "none": "None"})


class Photo(Struct):
    index: int  # in the set
    key: str
    name: str
    width: int
    height: int
    boxes: list[DrawnBox] | None  # that came with it, if it is labelled


class Photos(Struct):
    credit: str | None  # if they are the example
    understood: Understood
    photos: list[Photo]
    classes: list[str]  # that came with them, under their original names


class Suggestions(Struct):
    key: str  # of the photo
    by: str
    boxes: list[Shape]


def _paths(request: Request) -> tuple[Path, ...]:
    tokens = [each.token for each in request["photos"]] or [store.LABELLED_EXAMPLE]
    return tuple(path for token in tokens for path in store.paths(token))


@remembered(200 * limits.MB, weigh=lambda read: read.pictures.memory)
def _read(paths: tuple[Path, ...]) -> Collection:
    return apart.run(collection.read, paths)


def pictures_of(request: Request) -> Collection:
    return _read(_paths(request))


def labelled(request: Request, added: Sequence[str] = ()) -> Dataset:
    drawn = {
        key: [Annotation(class_name(each.label), each.box) for each in boxes] for key, boxes in request["drawn"].items()
    }
    renamed = {old: class_name(new) for old, new in request["box_names"].items()}
    return collection.labelled(pictures_of(request), drawn, renamed, added)


def photos(request: Request) -> Photos:
    read = pictures_of(request)
    pictures, summary, listed = read.pictures, read.pictures.summary, []
    for index, key in read.keys.items():
        image = pictures.images[index]
        assert image.size
        boxes = [DrawnBox(each.box, each.name) for each in image.objects] if index < pictures.labelled else None
        listed.append(Photo(index, key, pictures.path_of(index), *image.size, boxes))
    notes = Notes()
    notes.count("Labelled pictures that are not there", sum(not image.picture for image in pictures.images))
    for index, image in enumerate(pictures.images):
        if image.picture and not image.size:
            notes.skip(pictures.path_of(index), "It is not a readable picture.")
    count = sum(summary.classes.values()) if pictures.labelled else None
    formats, said = list(summary.formats) or ["No label files"], [*notes.lines(), *summary.notes]
    understood = Understood(formats, len(listed), count, [], 0, summary.splits, said)
    return Photos(None if request["photos"] else store.EXAMPLE_CREDIT, understood, listed, list(summary.classes))


def close_up(request: Request) -> str:
    return set_pictures.close_up(pictures_of(request).pictures, request.argument)


def thumbnails(request: Request) -> dict[str, str]:
    return set_pictures.asked_for(pictures_of(request).pictures, request.argument)


def as_picture(request: Request) -> PictureInfo | None:
    """The one at that path, if it is still in the set."""
    pictures = pictures_of(request).pictures
    index = pictures.index_of(str(request.argument), str(request.argument))
    return None if index is None else set_pictures.as_picture(pictures.images[index].picture, request.owner)


def colours(request: Request) -> dict[str, str]:
    """Of the classes that are named."""
    return classes.palette_of_set(map(str, request.argument[: limits.CLASSES]))


def suggestions(request: Request) -> Suggestions | None:
    """Until a detector has been taught, the model so far is DETR."""
    read, wanted = pictures_of(request), request["wanted"].strip()
    if request["suggest"] == "none" or (request["suggest"] == "name" and not wanted) or not read.keys:
        return None
    index = read.index_of(request["photo"]) or next(iter(read.keys))
    member = read.pictures.images[index].picture
    assert member
    taught = request.artefact("detector", TaughtDetector) if request.has("detector") else None
    with opened(member) as picture:
        if request["suggest"] == "name":
            return Suggestions(read.keys[index], DETECTORS["owlvit"].title, shapes(suggesting.by_name(picture, wanted)))
        by = "Your model" if taught else DETECTORS[MODEL.default].title
        return Suggestions(read.keys[index], by, shapes(suggesting.by_model(picture, taught)))


def receive(request: Request) -> Changes:
    """They join the visitor's earlier ones, and the first that is new is shown."""
    earlier = _paths(request) if request["photos"] else ()
    known = set(_read(earlier).keys.values()) if earlier else set()
    _read(request.files.paths)
    new = [key for key in _read(earlier + request.files.paths).keys.values() if key not in known]
    upload = Upload(request.keep_files(), request.files.paths[0].name)
    return Changes(
        {"view": "detector", "panel": "label", "photo": new[0] if new else request["photo"]}, {"photos": upload}
    )


def save(format: str, request: Request, folder: Path) -> Path:
    if not (dataset := labelled(request, [class_name(name) for name in request["box_classes"]])).images:
        raise AwaitedError("No picture is labelled yet; draw some boxes first.")
    return writing.save(dataset, format, folder)
