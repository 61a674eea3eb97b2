"""The public endpoints. Each parameter's default is the page's, and the page's checks apply."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from typing import Any

import gradio as gr

from components.page.protocol import Lane
from components.server import faults, files, running
from pipelines.anchors.settings import AnchorSettings, at_pixel, pixel
from pipelines.augment import exports, gallery, recipes
from pipelines.augment.recipes import GallerySettings
from pipelines.detect import detectors
from pipelines.detect.detectors import DetectSettings
from pipelines.errors import LabError
from pipelines.finetune import classifier, folders
from pipelines.finetune.training import TuneSettings, fine_tune
from pipelines.gan import sprites
from pipelines.gan.sprites import SpriteSettings
from pipelines.images import pictures
from pipelines.images.pictures import open_picture
from pipelines.labels import reading, writing
from pipelines.segment import settings as segmenting
from pipelines.segment.label_maps import save_labels
from pipelines.segment.settings import SegmentSettings
from pipelines.settings import Number, Spec, Switch, Text
from pipelines.style.finishing import Finish
from pipelines.style.settings import StyleSettings, size_spec
from pipelines.style.transfer import transfer

Upload = str | None
_FROM_THE_PAGE = Number("", None, 0, 0, 1)  # type: ignore[arg-type]  # a default that depends on the other parameters


def augment(image: Upload, recipe: str, **given: Any) -> list[str]:
    """Seeded samples of a recipe, as PNG files. Without a count or a seed, the recipe's own apply, or 8 and 0."""
    parsed, stated = recipes.parse(recipe), {name: value for name, value in given.items() if value is not None}
    settings = dataclasses.replace(parsed.gallery or GallerySettings(), **stated)
    original = gallery.Sample(open_picture(image).rgb(parsed.size if parsed.steps else None))
    return list(map(str, exports.save_pictures(gallery.samples(original, parsed.steps, settings), files.new_folder())))


def anchors(image: Upload, x: float | None, y: float | None, **given: Any) -> dict[str, Any]:
    """The per-pixel grid's anchor count, and the normalised corners at one pixel (by default the middle)."""
    settings, size = AnchorSettings(**given), pictures.check(image)
    level = settings.per_pixel(size)
    return {"count": level.count, "boxes": at_pixel(level, pixel(size, x, y), settings.preset).tolist()}


def detect(image: Upload, **given: Any) -> dict[str, Any]:
    """Boxes in pixels of the upright picture, best first. Without a score, the model's own default applies."""
    settings, picture = DetectSettings(**given), open_picture(image)
    return {
        "width": picture.width,
        "height": picture.height,
        "detections": writing.as_records(detectors.detect(picture, settings)),
    }


def stylize(content: Upload, style: Upload, second_style: Upload, **given: Any) -> Iterator[str]:
    """Streams JPEG previews, and last a PNG that carries its settings."""
    settings, photo, folder = StyleSettings(**given), open_picture(content), files.new_folder()
    paintings = [open_picture(style), *([open_picture(second_style)] if second_style else [])]
    finish = Finish(photo, settings)
    for number, frame in enumerate(transfer(photo, paintings, settings)):
        if frame.done == 1:
            yield str(finish.save(frame.image, folder / "stylised.png"))
        else:
            pictures.over_white(finish(frame.image)).save(path := folder / f"preview-{number}.jpg", quality=85)
            yield str(path)


def segment(image: Upload, **given: Any) -> tuple[str, dict[str, str]]:
    """A palette PNG of class numbers at the picture's size, and the classes in it."""
    settings = SegmentSettings(**given)
    masks = segmenting.segment(open_picture(image), settings)
    labels = masks.labels(masks.instances())
    names = masks.present(labels)
    return str(save_labels(labels, names, files.new_folder())), {
        str(n): name for n, name in names.items() if name != "background"
    }


def classify(image: Upload) -> dict[str, float]:
    """The five likeliest ImageNet classes."""
    return dict(classifier.predict(classifier.imagenet(), open_picture(image).rgb()).probabilities[:5])


def finetune(archive: Upload, recipe: str, **given: Any) -> Iterator[tuple[dict[str, Any], str | None]]:
    """Streams progress, and last the accuracy on held-out pictures with the model file."""
    settings, steps = TuneSettings(**given), recipes.parse(recipe).steps
    if archive is None:
        raise LabError("No archive was given; add a zip of class folders.")
    examples = folders.read(folders.Sources(archive), settings.seed)
    for progress in fine_tune(examples, settings, steps):
        latest = {"epoch": len(progress.epochs), "accuracy": progress.epochs[-1].accuracy} if progress.epochs else {}
        yield {"doing": progress.doing, "done": progress.done, "skipped": examples.notes, **latest}, None
    model = progress.classifier(settings.backbone, examples.classes).save(files.new_folder() / "model.safetensors")
    yield {"accuracy": progress.epochs[-1].accuracy}, str(model)


def generate(**given: Any) -> str:
    """A PNG grid of 64x64 samples from the shipped DCGAN."""
    settings, path = SpriteSettings(**given), files.new_folder() / "sprites.png"
    sprites.grid(sprites.render(sprites.latents(settings.count, settings.seed))).save(path)
    return str(path)


def labels(archive: Upload, format: str, size: str, masks: str) -> tuple[str, dict[str, Any]]:
    """Labels of any format that is read, as COCO, YOLO or VOC, and what was understood of them."""
    if archive is None:
        raise LabError("No labels were given; add a label file or a zip.")
    writing.FORMAT.check(format), writing.MASK_FORM.check(masks)
    dataset = reading.in_pixels(reading.read_labels([archive], reading.parse_size(reading.SIZE.check(size or ""))))
    counts = dataset.class_counts()
    return str(writing.save(dataset, format, files.new_folder(), mask_form=masks)), {
        "pictures": len(dataset.images),
        "boxes": sum(counts.values()),
        "classes": counts,
        "notes": [*dataset.notes, *writing.left_out(dataset, format)],
        "formats": dataset.formats,
        "splits": dataset.split_counts(),
    }


def build() -> None:
    """A parameter is a file if it has no spec."""
    recipe, image = Text("Recipe", recipes.DEFAULT.text()), {"image": None}
    sizes, ratios, preset = AnchorSettings.specs().items()
    point = {"x": _FROM_THE_PAGE, "y": _FROM_THE_PAGE}
    style = {"content": None, "style": None, **StyleSettings.specs(), "size": size_spec(), "second_style": None}
    tuning = {"archive": None, "seed": None, **TuneSettings.specs(), "recipe": recipe}
    converting = {"archive": None, "format": writing.FORMAT, "size": reading.SIZE, "masks": writing.MASK_FORM}
    with gr.Group(visible=False):
        _publish(
            augment,
            "export",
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
        _publish(labels, "export", converting, [gr.File(), gr.JSON()])


def _publish(function: Callable[..., Any], lane: Lane, specs: Mapping[str, Spec | None], outputs: list[Any]) -> None:
    def call(*values: Any) -> Any:
        try:
            return function(**dict(zip(specs, values, strict=True)))
        except Exception as error:
            raise gr.Error(faults.explain(error), print_exception=False) from None

    def stream(*values: Any) -> Iterator[Any]:
        try:
            with closing(running.in_background(functools.partial(call, *values))) as steps:
                yield from steps
        except Exception as error:
            raise gr.Error(faults.explain(error), print_exception=False) from None

    endpoint: Any = stream if inspect.isgeneratorfunction(function) else call
    required = ("image", "content", "style", "archive")
    endpoint.__signature__ = inspect.Signature(
        [
            inspect.Parameter(
                name,
                inspect.Parameter.POSITIONAL_OR_KEYWORD,
                default=inspect.Parameter.empty if name in required else spec and spec.default,
            )
            for name, spec in specs.items()
        ]
    )
    inputs = [_carrier(name, spec) for name, spec in specs.items()]
    gr.Button().click(
        endpoint, inputs, outputs, api_name=function.__name__, api_description=function.__doc__, **running.lane(lane)
    )


def _carrier(name: str, spec: Spec | None) -> Any:
    """A component that checks nothing, so that our own checks give every message."""
    if spec is None:
        return gr.File(label=name)
    kind: Any = gr.Number if isinstance(spec, Number) else gr.Checkbox if isinstance(spec, Switch) else gr.Textbox
    return kind(value=spec.default, label=spec.label or name)
