"""The Augment tab."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from components.page import specs
from components.page.protocol import Changes, Range
from components.page.request import Request
from components.page.tab import Tab
from components.tabs import labels
from components.tabs.drawn import PLATE_SIDE, Box, Plate, as_box, inline
from components.tabs.labels import Understood
from pipelines import classes
from pipelines.augment import exports, gallery, recipes, scripts, sources
from pipelines.augment.gallery import Sample
from pipelines.augment.operations import OPERATIONS
from pipelines.augment.recipes import Recipe
from pipelines.augment.settings import GallerySettings
from pipelines.augment.sources import Source
from pipelines.augment.targets import Targets
from pipelines.images import drawing
from pipelines.labels.settings import MASK_FORM
from pipelines.settings import Choice

PURPOSE = "Turn one photo into many training pictures, and take the recipe to your own code."
VIEW = Choice("View", "gallery", {"gallery": "Gallery", "sweep": "Sweep"})
SWEPT = Choice("From weak to strong", "rotate", {name: op.title for name, op in OPERATIONS.items() if op.parameters})
StepValues = dict[str, str | int | float]
STEPS = specs.Data("Recipe", recipes.PRESETS["Light"].document()["steps"], list[StepValues])
SHOWN_SIDE = 768


class Target(Struct):
    box: Box
    label: str
    colour: str
    path: str  # around its mask, if it has one


class Tile(Struct):
    src: str
    width: int
    height: int
    drawn: list[str]
    targets: list[Target]


class Gallery(Struct):
    original: Tile
    samples: list[Tile]
    labels: Understood | None


class Parameter(Struct):
    name: str
    label: str
    default: float
    range: Range


class OperationInfo(Struct):
    title: str
    group: str
    parameters: list[Parameter]


class Catalogue(Struct):
    """For the recipe editor."""

    operations: dict[str, OperationInfo]
    presets: dict[str, list[StepValues]]


def build() -> Tab:
    tab, drawing_specs = Tab("augment", "Augment", PURPOSE), GallerySettings.specs()
    samples = tab.query("gallery", _gallery, "light", heavy_when={"labels": ("boxes", "masks")})
    tab.query("catalogue", _catalogue, "light", per_picture=False, reported=False)
    lesson = tab.lesson(_lesson, "light")
    tab.control("view", VIEW, samples, widget="views", separates=True)
    tab.control("swept", SWEPT, samples, widget="menu", when={"view": "sweep"})
    tab.control("steps", STEPS, samples, lesson, widget="recipe", when={"view": "gallery"})
    tab.control("seed", drawing_specs["seed"], samples, lesson, widget="seed")
    with tab.fold("Labels, size and count"):
        tab.control("labels", sources.LABELS, samples)
        labels.add_picture_labels(tab, samples)
        tab.control("renamed", labels.RENAMED, samples)
        tab.upload("labels", labels.UPLOAD, _receive_labels, many=True, drops=["labels"])
        tab.control("mask_form", MASK_FORM, when={"labels": ("masks", "upload")})
        tab.control("size", recipes.SIZE, samples, lesson)
        tab.control("count", drawing_specs["count"], samples)
    tab.download("samples", "Samples", samples, _save_samples)
    tab.download("code", "Python code", samples, _save_script)
    tab.download("recipe", "Recipe", samples, _save_recipe, when={"view": "gallery"})
    with tab.under_downloads():
        tab.upload("recipe", "Open a saved recipe", _receive_recipe, drops=["recipe"])
    return tab


def _catalogue(_: Request) -> Catalogue:
    operations = {}
    for name, operation in OPERATIONS.items():
        numbers = {**operation.parameters, "p": recipes.PROBABILITY}
        parameters = [
            Parameter(
                key,
                each.label,
                operation.probability if key == "p" else each.default,
                Range(each.low, each.high, each.step),
            )
            for key, each in numbers.items()
        ]
        operations[name] = OperationInfo(operation.title, operation.group, parameters)
    return Catalogue(operations, {name: recipe.document()["steps"] for name, recipe in recipes.PRESETS.items()})


def _recipe(request: Request) -> Recipe:
    steps = recipes.parse(json.dumps(request["steps"])).steps
    return Recipe(steps, request["size"], request.settings(GallerySettings))


def _source(request: Request) -> tuple[Source, Understood | None]:
    own, understood = None, None
    if request["labels"] in ("boxes", "masks"):
        own = sources.model_labels(request.picture, request["size"], with_masks=request["labels"] == "masks")
    elif request["labels"] == "upload" and request["label_files"]:
        own, understood = labels.of_picture(request)
    return sources.source(request.picture, request["size"], own), understood


def _samples(request: Request, original: Sample) -> Iterator[Sample]:
    if request["view"] == "sweep":
        return gallery.sweep(original, request["swept"], request.settings(GallerySettings))
    return gallery.samples(original, _recipe(request).steps, request.settings(GallerySettings))


def _gallery(request: Request) -> Gallery:
    source, understood = _source(request)
    original = source.sample
    colours = classes.palette(each.name for each in original.targets.annotations) if original.targets else {}
    return Gallery(tile(original, colours), [tile(each, colours) for each in _samples(request, original)], understood)


def tile(sample: Sample, colours: Mapping[str, str], side: int = SHOWN_SIDE) -> Tile:
    targets = list(_targets(sample.targets, colours)) if sample.targets else []
    return Tile(inline(sample.image, side=side), *sample.image.size, list(sample.drawn), targets)


def _targets(targets: Targets, colours: Mapping[str, str]) -> Iterator[Target]:
    for index, each in enumerate(targets.annotations):
        if not each.crowd:
            path = "" if (mask := targets.mask(index)) is None else drawing.outline(mask)
            yield Target(as_box(each.box), each.name, colours[each.name], path)


def _lesson(request: Request) -> list[Plate]:
    """The first sample after each step. A shorter recipe draws the same values for the steps that it has."""
    steps, first = _recipe(request).steps, GallerySettings(1, request["seed"])
    last = original = sources.source(request.picture, request["size"], None).sample
    plates = [Plate("Your photo", "", inline(original.image, side=PLATE_SIDE))]
    for count, step in enumerate(steps, 1):
        (sample,) = gallery.samples(original, steps[:count], first)
        drawn = ", ".join(sample.drawn[len(last.drawn) :]).removeprefix(step.operation.title)
        note = drawn if len(sample.drawn) > len(last.drawn) else "Not this time"
        plates.append(Plate(step.operation.title, note, inline(sample.image, side=PLATE_SIDE)))
        last = sample
    return plates


def _script(request: Request) -> str:
    size, settings = request["size"], request.settings(GallerySettings)
    if request["view"] == "sweep":
        steps = gallery.sweep_steps(request["swept"], request.picture.rgb(size).size, settings.count)
        return scripts.for_sweep(steps, size, settings.seed)
    return scripts.for_gallery(_recipe(request).steps, size, settings)


def _save_samples(request: Request, folder: Path) -> Path:
    source, extras = _source(request)[0], {"augment.py": _script(request)}
    if request["view"] == "gallery":
        extras["recipe.json"] = _recipe(request).text()
    return exports.save_zip(source, _samples(request, source.sample), extras, folder, request["mask_form"] == "rle")


def _save_script(request: Request, folder: Path) -> Path:
    (path := folder / "augment.py").write_text(_script(request), encoding="utf-8")
    return path


def _save_recipe(request: Request, folder: Path) -> Path:
    (path := folder / "recipe.json").write_text(_recipe(request).text())
    return path


def _receive_labels(request: Request) -> Changes:
    return labels.receive_for_picture(request, labels="upload")


def _receive_recipe(request: Request) -> Changes:
    document = recipes.load(request.files.paths[0]).document()
    return Changes({name: value for name, value in document.items() if name != "version"} | {"view": "gallery"})
