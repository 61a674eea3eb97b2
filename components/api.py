"""The public endpoints. Each parameter's default is the page's, and the page's checks apply."""

import dataclasses
import functools
import inspect
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from inspect import Parameter
from typing import Any

import gradio as gr
from PIL import Image

from components.page.protocol import Lane
from components.server import apart, faults, files, running
from components.server.running import Needs
from components.server.turns import visitor
from pipelines.anchors.settings import AnchorSettings, at_pixel, pixel
from pipelines.augment import exports, gallery, recipes
from pipelines.augment.settings import GallerySettings
from pipelines.detect import detectors
from pipelines.detect.settings import DetectSettings
from pipelines.errors import LabError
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
from pipelines.segment import segmenting
from pipelines.segment.label_maps import save_labels
from pipelines.segment.settings import SegmentSettings
from pipelines.settings import Number, Spec, Switch, Text
from pipelines.style.finishing import Finish
from pipelines.style.planning import size_spec
from pipelines.style.settings import StyleSettings
from pipelines.style.transfer import Pace, memory, transfer

Upload = str | None
Stream = Iterator[Needs | tuple[float, Any]]  # the share that is done, and what is sent
PATIENCE_SECONDS = 2  # Gradio can cancel a job only between sends, so the last is repeated after this long
_FROM_THE_PAGE = Number("", None, 0, 0, 1)  # type: ignore[arg-type]  # a default that depends on the other parameters


def augment(image: Upload, recipe: str, **given: Any) -> list[str]:
    """Seeded samples of a recipe, as PNG files. Without a count or a seed, the recipe's own apply, or 8 and 0."""
    parsed, stated = recipes.parse(recipe), {name: value for name, value in given.items() if value is not None}
    settings = dataclasses.replace(parsed.gallery or GallerySettings(), **stated)
    original = gallery.Sample(_picture(image).rgb(parsed.size if parsed.steps else None))
    return list(map(str, exports.save_pictures(gallery.samples(original, parsed.steps, settings), files.new_folder())))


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


def stylize(content: Upload, style: Upload, second_style: Upload, **given: Any) -> Stream:
    """Streams JPEG previews, and last a PNG that carries its settings."""
    settings, photo, folder = StyleSettings(**given), _picture(content), files.new_folder()
    paintings = [_picture(style), *([_picture(second_style)] if second_style else [])]
    finish, numbers = Finish(photo, settings), itertools.count()

    def preview(image: Image.Image) -> str:
        pictures.over_white(image).save(path := folder / f"preview-{next(numbers)}.jpg", quality=85)
        return str(path)

    yield 0, preview(finish.photo)
    yield Needs(memory(photo.size, settings), Pace.estimate(photo.size, settings))
    for frame in transfer(photo, paintings, settings):
        if frame.done == 1:
            yield 1, str(finish.save(frame.image, folder / "stylised.png"))
        else:
            yield frame.done, preview(finish(frame.image))


def segment(image: Upload, **given: Any) -> tuple[str, dict[str, str]]:
    """A palette PNG of class numbers at the picture's size, and the classes in it."""
    settings = SegmentSettings(**given)
    masks = segmenting.segment(_picture(image), settings)
    labels = masks.labels(masks.instances())
    names = masks.present(labels)
    return str(save_labels(labels, names, files.new_folder())), {
        str(n): name for n, name in names.items() if name != "background"
    }


def classify(image: Upload) -> dict[str, float]:
    """The five likeliest ImageNet classes."""
    return dict(classifier.predict(classifier.imagenet(), _picture(image).rgb()).probabilities[:5])


def finetune(archive: Upload, recipe: str, **given: Any) -> Stream:
    """Streams progress, and last the accuracy on held-out pictures with the model file."""
    settings, steps = TuneSettings(**given), recipes.parse(recipe).steps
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
    model = progress.classifier(settings.backbone, examples.classes).save(files.new_folder() / "model.safetensors")
    yield 1, ({"accuracy": progress.epochs[-1].accuracy}, str(model))


def generate(**given: Any) -> str:
    """A PNG grid of 64x64 samples from the shipped DCGAN."""
    settings, path = SpriteSettings(**given), files.new_folder() / "sprites.png"
    sprites.grid(sprites.render(sprites.latents(settings.count, settings.seed))).save(path)
    return str(path)


def labels(archive: Upload, format: str, size: str, masks: str) -> tuple[str, dict[str, Any]]:
    """Labels of any format that is read, as COCO, YOLO or VOC, and what was understood of them."""
    if archive is None:
        raise LabError("No labels were given; add a label file or a zip.")
    FORMAT.check(format), MASK_FORM.check(masks)
    typed_size = reading.parse_size(SIZE.check(size or ""))
    with files.discarded_if_refused(archive):
        summary, path = apart.run(tasks.convert, [archive], typed_size, {}, format, masks, files.new_folder())
    return str(path), {
        "pictures": summary.pictures,
        "boxes": sum(summary.classes.values()),
        "classes": summary.classes,
        "notes": summary.notes,
        "formats": summary.formats,
        "splits": summary.splits,
    }


def _picture(upload: Upload) -> Picture:
    with files.discarded_if_refused(upload):
        return open_picture(upload)


def build() -> None:
    """A parameter is a file if it has no spec."""
    recipe, image = Text("Recipe", recipes.DEFAULT.text()), {"image": None}
    sizes, ratios, preset = AnchorSettings.specs().items()
    point = {"x": _FROM_THE_PAGE, "y": _FROM_THE_PAGE}
    style = {"content": None, "style": None, **StyleSettings.specs(), "size": size_spec(), "second_style": None}
    tuning = {"archive": None, "seed": None, **TuneSettings.specs(), "recipe": recipe}
    converting = {"archive": None, "format": FORMAT, "size": SIZE, "masks": MASK_FORM}
    with gr.Group(visible=False):
        _publish(
            augment,
            "model",
            {**image, "recipe": recipe, "count": _FROM_THE_PAGE, "seed": _FROM_THE_PAGE},
            [gr.File(file_count="multiple")],
        )
        _publish(anchors, "light", {**image, **dict([sizes, ratios]), **point, **dict([preset])}, [gr.JSON()])
        _publish(detect, "model", {**image, **DetectSettings.specs(), "score": _FROM_THE_PAGE}, [gr.JSON()])
        _publish(stylize, "job", style, [gr.File()])
        _publish(segment, "model", {**image, **SegmentSettings.specs()}, [gr.File(), gr.JSON()])
        _publish(classify, "model", {**image}, [gr.Label()])
        _publish(finetune, "job", tuning, [gr.JSON(), gr.File()])
        _publish(generate, "model", {**SpriteSettings.specs()}, [gr.File()])
        _publish(labels, "model", converting, [gr.File(), gr.JSON()])


def _publish(function: Callable[..., Any], lane: Lane, specs: Mapping[str, Spec | None], outputs: list[Any]) -> None:
    @contextmanager
    def serving(request: gr.Request, values: Sequence[Any]) -> Iterator[dict[str, Any]]:
        given = dict(zip(specs, values, strict=True))
        visitor.set(f"client {request.session_hash}")
        try:
            with files.in_use(given[name] for name, spec in specs.items() if spec is None and given[name]):
                yield given
        except Exception as error:
            raise gr.Error(faults.explain(error), print_exception=False) from None

    def call(request: gr.Request, *values: Any) -> Any:
        with serving(request, values) as given:
            return function(**given)

    def stream(request: gr.Request, *values: Any) -> Iterator[Any]:
        with serving(request, values) as given:
            yield from _sent(functools.partial(function, **given))

    endpoint: Any = stream if inspect.isgeneratorfunction(function) else call
    required = ("image", "content", "style", "archive")
    defaults = {name: spec and spec.default for name, spec in specs.items() if name not in required}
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


def _carrier(name: str, spec: Spec | None) -> Any:
    """A component that checks nothing, so that our own checks give every message."""
    if spec is None:
        return gr.File(label=name)
    kind: Any = gr.Number if isinstance(spec, Number) else gr.Checkbox if isinstance(spec, Switch) else gr.Textbox
    return kind(value=spec.default, label=spec.label or name)
