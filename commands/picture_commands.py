"""The commands that work on one picture after another."""

import dataclasses
import json
from pathlib import Path
from types import NoneType
from typing import Any

from msgspec.structs import replace

from commands.journal import each_picture
from commands.output import Output
from pipelines import classes
from pipelines.augment import exports as augment_exports
from pipelines.augment import recipes
from pipelines.cutout import cutting
from pipelines.cutout.settings import Backdrop
from pipelines.detect import detectors, owlvit
from pipelines.detect import exports as detect_exports
from pipelines.detect.settings import DetectSettings
from pipelines.errors import LabError
from pipelines.finetune import classifier
from pipelines.images.pictures import Picture, open_picture
from pipelines.labels import inventory, writing
from pipelines.labels.detections import as_annotations, model_labelled
from pipelines.labels.formats import table
from pipelines.labels.record import LabelledImage
from pipelines.segment import exports as segment_exports
from pipelines.segment import segmenting
from pipelines.segment.settings import OverlayStyle, SegmentSettings
from pipelines.style import finishing, regions
from pipelines.style.planning import poster_spec
from pipelines.style.settings import StyleSettings
from pipelines.style.sources import NETWORKS
from pipelines.style.transfer import transfer
from pipelines.uploads import archives
from pipelines.uploads.archives import Member
from pipelines.uploads.notes import Notes

Files = dict[str, Path]


def detect(output: Output, format: str, **given: Any) -> None:
    settings, members = DetectSettings(**given), _pictures(output)
    names = detectors.class_names(settings)
    detectors.load(settings)

    def work(picture: Picture, folder: Path) -> tuple[LabelledImage, Files]:
        found = detectors.detect(picture, settings)
        files = {".png": detect_exports.export(picture, found, {}, format, folder)} if format == "picture" else {}
        return LabelledImage("", picture.size, as_annotations(found)), files

    done = each_picture(output, members, (settings, format == "picture"), LabelledImage, work)
    images = [replace(image, file=str(member), picture=member) for member, image in done]
    with output.scratch() as folder:
        dataset = model_labelled(images, names, settings.as_record())
        output.keep(detect_exports.save(dataset, "coco" if format == "picture" else format, folder))


def segment(output: Output, format: str, masks: str, **given: Any) -> None:
    settings, look, members = SegmentSettings.among(given), OverlayStyle.among(given), _pictures(output)
    prompts = owlvit.parse_prompts(settings.prompts) if settings.prompts.strip() else ()
    own_names = prompts or (settings.weights.about.classes if settings.weights else ())

    def work(picture: Picture, folder: Path) -> tuple[LabelledImage | None, Files]:
        found = segmenting.segment(picture, settings)
        if found.background:  # a typed or taught name keeps one number over all the pictures
            found = dataclasses.replace(found, numbers=classes.numbers([*own_names, *found.numbers]))
        if format == "coco":
            return segment_exports.labelled(picture, found, ()), {}
        if format == "cutouts" and not found.instances().any():
            return None, {}
        path = segment_exports.export(picture, found, look, (), format, folder)
        return None, {path.suffix: path}

    done = each_picture(output, members, (given, format), LabelledImage | None, work)
    images = [replace(image, file=str(member)) for member, image in done if image]
    if format == "coco":
        with output.scratch() as folder:
            dataset = model_labelled(
                images,
                own_names or (classes.STREET if settings.model == "street" else classes.COCO),
                settings.as_record(),
            )
            output.keep(writing.save(dataset, "coco", folder, "masks", masks))


def cutout(output: Output, boxes: str, points: str, format: str, edges: str, refine: bool, **given: Any) -> None:
    backdrop, members = Backdrop(**given), _pictures(output)
    if refine and (fault := cutting.why_not_sam()):
        output.tell([f"{fault} DeconvNet's masks are used."])
        refine = False

    def work(picture: Picture, folder: Path) -> tuple[None, Files]:
        path = cutting.save(cutting.of_prompts(picture, boxes, points, refine, edges), backdrop, format, folder)
        return None, {path.suffix: path}

    list(each_picture(output, members, (boxes, points, format, edges, refine, backdrop), NoneType, work))


def classify(output: Output, weights: Path | None) -> None:
    members, model = _pictures(output), classifier.load(weights) if weights else classifier.imagenet()

    def work(picture: Picture, _: Path) -> tuple[dict[str, float], Files]:
        return classifier.predict(model, picture.rgb()).top(), {}

    done = {str(member): top for member, top in each_picture(output, members, weights, dict[str, float], work)}
    rows = ([file, rank, *each] for file, top in done.items() for rank, each in enumerate(top.items(), 1))
    output.write("classes.json", json.dumps(done, indent=2, ensure_ascii=False))
    output.write("classes.csv", table.spreadsheet(["file", "rank", "label", "probability"], rows))


def stylize(
    output: Output, style: Path, second_style: Path | None, size: int | None, boxes: str, points: str, **given: Any
) -> None:
    settings = StyleSettings(size=int(poster_spec().check(size or poster_spec().default)), **given)
    members, paintings = _pictures(output), [open_picture(path) for path in (style, second_style) if path]
    NETWORKS[settings.network]()

    def work(photo: Picture, folder: Path) -> tuple[None, Files]:
        own = regions.with_prompts(settings, photo, boxes, points)
        for frame in transfer(photo, paintings, own):
            painted = frame.image
        image, names = finishing.finished(photo, own, painted), [each.path.name for each in paintings]
        return None, {".png": finishing.save(image, own, names, folder / "stylised.png")}

    list(each_picture(output, members, (settings, style, second_style, boxes, points), NoneType, work))


def augment(output: Output, recipe: str | None, **given: Any) -> None:
    parsed, members = recipes.from_option(recipe).with_gallery(**given), _pictures(output)

    def work(picture: Picture, folder: Path) -> tuple[None, Files]:
        return None, {f"-{path.name}": path for path in augment_exports.save_samples(picture, parsed, folder)}

    list(each_picture(output, members, parsed.document(), NoneType, work))


def _pictures(output: Output) -> list[Member]:
    """Other files are passed over, unless one was given alone."""
    notes = Notes()
    members = archives.members([output.source], notes)
    found = [member for member in members if inventory.is_picture(member)]
    if not found:
        raise LabError(f"No pictures were found in {output.source}.")
    notes.count("Files that are not pictures, and were passed over", len(members) - len(found))
    output.tell(notes.lines())
    return found
