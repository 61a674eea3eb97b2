"""The public endpoints. Each parameter's default is the page's, and the page's checks apply."""

import functools
import inspect
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from inspect import Parameter
from pathlib import Path
from typing import Any

import gradio as gr
from PIL import Image

from components.page.protocol import Lane
from components.server import apart, faults, files, running
from components.server.running import Needs
from components.server.turns import visitor
from pipelines import classes, parameters
from pipelines.anchors.settings import AnchorSettings, at_pixel, pixel
from pipelines.augment import exports as augment_exports
from pipelines.augment import recipes
from pipelines.cutout import cutting
from pipelines.cutout.settings import BOXES, EDGES, POINTS, REFINE, Backdrop
from pipelines.cutout.settings import FORMAT as CUTOUT_FILE
from pipelines.detect import detectors
from pipelines.detect import exports as detect_exports
from pipelines.detect.settings import DetectSettings
from pipelines.errors import LabError
from pipelines.evaluation import class_matching, evaluating, finding, sets
from pipelines.evaluation import predictions as prediction_files
from pipelines.evaluation.figures import Figures
from pipelines.finetune import classifier, folders, pace
from pipelines.finetune.settings import TuneSettings
from pipelines.finetune.training import fine_tune
from pipelines.gan import sprites
from pipelines.gan.sprites import SpriteSettings
from pipelines.images import pictures
from pipelines.images.pictures import Picture, open_picture
from pipelines.labels import reading, tasks
from pipelines.labels.detections import as_records
from pipelines.labels.settings import FORMAT, MASK_FORM, SIZE
from pipelines.parameters import Parameters, unset
from pipelines.segment import exports as segment_exports
from pipelines.segment import segmenting
from pipelines.segment.label_maps import save_labels
from pipelines.segment.settings import OverlayStyle, SegmentSettings
from pipelines.settings import File, Number, Spec, Switch
from pipelines.style import finishing, planning, regions
from pipelines.style.planning import Pace
from pipelines.style.settings import StyleSettings
from pipelines.style.transfer import transfer
from pipelines.teach import collection, exporting, scoring, splitting
from pipelines.teach import pace as teaching_pace
from pipelines.teach.detector import TaughtDetector
from pipelines.teach.settings import TeachSettings
from pipelines.teach.training import teach

Upload = str | None
Stream = Iterator[Needs | tuple[float, Any]]  # the share that is done, and what is sent
PATIENCE_SECONDS = 2  # Gradio can cancel a job only between sends, so the last is repeated after this long


def augment(folder: Path, image: Upload, recipe: str | None, **given: Any) -> list[str]:
    """Seeded samples of a recipe, as PNG files. Without a count or a seed, the recipe's own apply, or 8 and 0."""
    parsed = _recipe(recipe).with_gallery(**given)
    return list(map(str, augment_exports.save_samples(_picture(image), parsed, folder)))


def anchors(image: Upload, x: float | None, y: float | None, **given: Any) -> dict[str, Any]:
    """The per-pixel grid's anchor count, and the normalised corners at one pixel (by default the middle)."""
    settings = AnchorSettings(**given)
    with files.discarded_if_refused(image):
        size = pictures.check(image)
    level = settings.per_pixel(size)
    return {"count": level.count, "boxes": at_pixel(level, pixel(size, x, y), settings.preset).tolist()}


def detect(image: Upload, **given: Any) -> dict[str, Any]:
    """Boxes in pixels of the upright picture, best first. Without a score, the model's own default applies."""
    settings, picture = DetectSettings(**given), _picture(image)
    return {
        "width": picture.width,
        "height": picture.height,
        "detections": as_records(detectors.detect(picture, settings)),
    }


def export_detections(folder: Path, image: Upload, format: str, **given: Any) -> str:
    """What /detect finds, as one of the Detect tab's files."""
    settings, picture = DetectSettings(**given), _picture(image)
    kind, found = parameters.DETECTIONS_FILE.check(format), detectors.detect(picture, settings)
    return str(detect_exports.export(picture, found, settings.as_record(), kind, folder))


def evaluate(archive: Upload, predictions: Upload, **given: Any) -> Stream:
    """Streams progress, and last the AP, precision, recall and F1 on a labelled set, with its best thresholds."""
    chosen = class_matching.parse(given.pop("classes") or "")
    settings = evaluating.settings_for(given, bool(predictions))
    if archive is None:
        raise LabError("No set was given; add a zip of pictures and labels.")
    yield 0, {"doing": "Starting", "done": 0}
    with files.discarded_if_refused(archive):
        labelled = apart.run(sets.read_labelled, [archive])
    if predictions:
        read = apart.run(prediction_files.read, [predictions], labelled, classes.COCO)
        findings = finding.of_predictions(labelled, read)
    else:
        findings = finding.start(labelled, settings)
        yield Needs(finding.memory(findings.total), None)
        for findings in finding.search(findings, settings):  # noqa: B020
            done = findings.tried / (findings.total + 1)
            yield done, {"doing": f"Picture {findings.tried:,} of {findings.total:,}", "done": done}
    yield 1, Figures(evaluating.evaluate(findings, settings, chosen), settings).summary()


def stylize(
    folder: Path, content: Upload, style: Upload, second_style: Upload, boxes: str, points: str, **given: Any
) -> Stream:
    """Streams JPEG previews, and last a PNG that carries its settings."""
    photo = _picture(content)
    settings = regions.with_prompts(StyleSettings(**given), photo, BOXES.check(boxes), POINTS.check(points))
    paintings = [_picture(style), *([_picture(second_style)] if second_style else [])]
    numbers = itertools.count()

    def preview(image: Image.Image) -> str:
        pictures.over_white(image).save(path := folder / f"preview-{next(numbers)}.jpg", quality=80)
        return str(path)

    yield 0, (shown := preview(photo.rgb(planning.painted_side(settings))))
    yield Needs(planning.memory(photo.size, settings), Pace.estimate(photo.size, settings))
    share = planning.painting_share(photo.size, settings)
    for frame in transfer(photo, paintings, settings):
        if frame.done == 1 and max(frame.image.size) == settings.size:
            break
        if not frame.enlarged:
            shown = preview(finishing.finished(photo, settings, frame.image))
        yield share * frame.done + (1 - share) * frame.enlarged, shown
    image, names = finishing.finished(photo, settings, frame.image), [each.path.name for each in paintings]
    yield 1, str(finishing.save(image, settings, names, folder / "stylised.png"))


def segment(folder: Path, image: Upload, **given: Any) -> tuple[str, dict[str, str]]:
    """A palette PNG of class numbers at the picture's size, and the classes in it."""
    settings = SegmentSettings(**given)
    masks = segmenting.segment(_picture(image), settings)
    labels = masks.labels(masks.instances())
    names = masks.present(labels)
    return str(save_labels(labels, names, folder)), {str(n): name for n, name in names.items() if name != "background"}


def export_masks(folder: Path, image: Upload, format: str, masks: str, **given: Any) -> str:
    """What /segment finds, as one of the Segment tab's files. The COCO file has a mask for each object."""
    settings, look, picture = SegmentSettings.among(given), OverlayStyle.among(given), _picture(image)
    kind, form = parameters.MASK_FILE.check(format), MASK_FORM.check(masks)
    found = segmenting.segment(picture, settings)
    return str(segment_exports.export(picture, found, look, (), kind, folder, form))


def cutout(
    folder: Path, image: Upload, boxes: str, points: str, format: str, edges: str, refine: bool, **given: Any
) -> str:
    """One RGBA PNG of the picture's size. With no boxes or points, it holds the main subject."""
    kind, backdrop = CUTOUT_FILE.check(format), Backdrop(**given)
    chosen = cutting.of_prompts(
        _picture(image), BOXES.check(boxes), POINTS.check(points), REFINE.check(refine), EDGES.check(edges)
    )
    return str(cutting.save(chosen, backdrop, kind, folder))


def classify(image: Upload, weights: Upload) -> dict[str, float]:
    """The five likeliest classes: ImageNet's, or those of a model from /finetune."""
    with files.discarded_if_refused(weights):
        model = classifier.load(Path(weights)) if weights else classifier.imagenet()
    return classifier.predict(model, _picture(image).rgb()).top()


def finetune(folder: Path, archive: Upload, recipe: str | None, **given: Any) -> Stream:
    """Streams progress, and last the accuracy on held-out pictures with the model file."""
    settings, steps = TuneSettings(**given), _recipe(recipe).steps
    if archive is None:
        raise LabError("No archive was given; add a zip of class folders.")
    with files.discarded_if_refused(archive):
        count = folders.count(sources := folders.Sources(archive))
        yield 0, ({"doing": "Starting", "done": 0, "skipped": ()}, None)
        yield Needs(pace.memory(settings, count), pace.seconds(settings, count))
        examples = folders.read(sources, settings.seed)
    for progress in fine_tune(examples, settings, steps):
        latest = {"epoch": len(progress.epochs), "accuracy": progress.epochs[-1].accuracy} if progress.epochs else {}
        report = {"doing": progress.doing, "done": progress.done, "skipped": examples.notes, **latest}
        yield progress.done, (report, None)
    model = progress.classifier(settings.backbone, examples.classes).save(folder / "model.safetensors")
    yield 1, ({"accuracy": progress.epochs[-1].accuracy}, str(model))


def train_detector(folder: Path, archive: Upload, recipe: str | None, **given: Any) -> Stream:
    """Streams progress, and last the AP50 on held-out pictures with the model file, for /detect's `weights`."""
    settings, steps = TeachSettings(**given), _recipe(recipe).steps
    if archive is None:
        raise LabError("No set was given; add a zip of pictures and labels.")
    yield 0, ({"doing": "Starting", "done": 0}, None)
    with files.discarded_if_refused(archive):
        labelled = collection.labelled(apart.run(collection.read, [archive]), {}, {})
        count = len(labelled.images)
        yield Needs(teaching_pace.memory(settings.quality, count), teaching_pace.seconds(settings.quality, count))
        split = splitting.split(labelled.images, teaching_pace.plan_for(settings.quality), settings.seed)
    for progress in teach(split, settings, steps):
        if progress.done < 1:
            yield progress.done, ({"doing": progress.doing, "done": progress.done, "ap50": progress.scores.ap50}, None)
    assert progress.detector
    model = progress.detector.save(folder / "detector.safetensors")
    yield 1, (scoring.summary(split, progress.scores, labelled.notes), str(model))


def export_onnx(folder: Path, weights: TaughtDetector | None) -> str:
    """A model from /train_detector as one ONNX file, with its backbone, its threshold and NMS."""
    if weights is None:
        raise LabError("No detector was given; add a model file from /train_detector.")
    return str(apart.always(exporting.save_onnx, weights, folder / "detector.onnx"))


def generate(folder: Path, **given: Any) -> str:
    """A PNG grid of 64x64 samples from the shipped DCGAN."""
    settings, path = SpriteSettings(**given), folder / "sprites.png"
    sprites.grid(sprites.render(sprites.latents(settings.count, settings.seed))).save(path)
    return str(path)


def labels(folder: Path, archive: Upload, format: str, size: str, masks: str) -> tuple[str, dict[str, Any]]:
    """Labels of any format that is read, as COCO, YOLO or VOC, and what was understood of them."""
    if archive is None:
        raise LabError("No labels were given; add a label file or a zip.")
    FORMAT.check(format), MASK_FORM.check(masks)
    typed_size = reading.parse_size(SIZE.check(size or ""))
    with files.discarded_if_refused(archive):
        summary, path = apart.run(tasks.convert, [archive], typed_size, {}, format, masks, folder)
    return str(path), summary.as_record()


def _picture(upload: Upload) -> Picture:
    with files.discarded_if_refused(upload):
        return open_picture(upload)


def _recipe(text: str | None) -> recipes.Recipe:
    return recipes.parse(text) if text else recipes.DEFAULT


def build() -> None:
    sizes, ratios, preset = AnchorSettings.specs().items()
    point = [(name, unset(Number(name, 0, 0, 0, 1))) for name in "xy"]
    with gr.Group(visible=False):
        _publish(augment, "model", parameters.AUGMENT, [gr.File(file_count="multiple")])
        _publish(anchors, "light", parameters.IMAGE | dict([sizes, ratios, *point, preset]), [gr.JSON()])
        _publish(detect, "model", parameters.DETECT, [gr.JSON()])
        _publish(stylize, "job", parameters.STYLIZE | {"size": planning.poster_spec()}, [gr.File()])
        _publish(segment, "model", parameters.SEGMENT, [gr.File(), gr.JSON()])
        _publish(classify, "model", parameters.CLASSIFY, [gr.Label()])
        _publish(finetune, "job", parameters.FINETUNE, [gr.JSON(), gr.File()])
        _publish(generate, "model", {**SpriteSettings.specs()}, [gr.File()])
        _publish(labels, "model", parameters.LABELS, [gr.File(), gr.JSON()])
        _publish(evaluate, "job", parameters.EVALUATE, [gr.JSON()])
        _publish(train_detector, "job", parameters.TRAIN_DETECTOR, [gr.JSON(), gr.File()])
        _publish(export_detections, "model", parameters.EXPORT_DETECTIONS, [gr.File()])
        _publish(export_onnx, "export", parameters.EXPORT_ONNX, [gr.File()])
        _publish(export_masks, "model", parameters.EXPORT_MASKS, [gr.File()])
        _publish(cutout, "model", parameters.CUTOUT, [gr.File()])


def _publish(function: Callable[..., Any], lane: Lane, specs: Parameters, outputs: list[Any]) -> None:
    """A function that has a `folder` is given one for its files, which no sweep takes while it runs."""
    writes_files = "folder" in inspect.signature(function).parameters

    @contextmanager
    def serving(request: gr.Request, values: Sequence[Any]) -> Iterator[dict[str, Any]]:
        given = dict(zip(specs, values, strict=True))
        visitor.set(f"client {request.session_hash}")
        uploads = {name: given[name] for name, spec in specs.items() if isinstance(spec, File) and given[name]}
        try:
            with files.in_use(uploads.values()), files.result_folder() if writes_files else nullcontext() as folder:
                for name, path in uploads.items():
                    with files.discarded_if_refused(path):
                        given[name] = specs[name].check(path)
                yield given | ({"folder": folder} if folder else {})
        except Exception as error:
            raise gr.Error(faults.explain(error), print_exception=False) from None

    def call(request: gr.Request, *values: Any) -> Any:
        with serving(request, values) as given:
            return function(**given)

    def stream(request: gr.Request, *values: Any) -> Iterator[Any]:
        with serving(request, values) as given:
            yield from _sent(functools.partial(function, **given))

    endpoint: Any = stream if inspect.isgeneratorfunction(function) else call
    defaults = {name: spec.default for name, spec in specs.items() if not (isinstance(spec, File) and spec.required)}
    endpoint.__signature__ = inspect.Signature(
        [
            Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=defaults.get(name, Parameter.empty))
            for name in ("request", *specs)
        ]
    )
    inputs = [_carrier(name, spec) for name, spec in specs.items()]
    gr.Button().click(
        endpoint, inputs, outputs, api_name=function.__name__, api_description=function.__doc__, **running.lane(lane)
    )


def _sent(job: Callable[[], Stream]) -> Iterator[Any]:
    """A job's first step is a placeholder, which is sent only if the next is slow to come."""
    latest, tell = None, gr.Progress()  # which a client reads in its job's status
    with closing(running.job(job, lambda step: step[0], PATIENCE_SECONDS)) as reports:
        for report in reports:
            if isinstance(report, running.Waiting):
                tell(0, f"Number {report.place} in line, about {report.seconds or 0:.0f} s until it starts")
            elif report:
                is_first, (done, latest) = latest is None, report.step
                if is_first:
                    continue
                tell(done, f"About {report.seconds or 0:.0f} s left")
            if latest is not None:
                yield latest


def _carrier(name: str, spec: Spec) -> Any:
    """A component that checks nothing, so that our own checks give every message."""
    if isinstance(spec, File):
        return gr.File(label=name)
    kind: Any = gr.Number if isinstance(spec, Number) else gr.Checkbox if isinstance(spec, Switch) else gr.Textbox
    return kind(value=spec.default, label=spec.label or name)
