"""The Augment tab."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from components import frontend, shelf, widgets
from components.messages import Ask, Reply, dump, inline, shapes
from components.tab import Tab
from pipelines import drawing
from pipelines.augment import exports, gallery, recipes, sources
from pipelines.augment.gallery import GallerySettings, Sample
from pipelines.augment.operations import OPERATIONS
from pipelines.augment.recipes import Recipe
from pipelines.labels import uploads
from pipelines.settings import Choice

VIEW = Choice("View", "gallery", {"gallery": "Gallery", "sweep": "Sweep"})
SWEPT = Choice("From weak to strong", "rotate", {name: op.title for name, op in OPERATIONS.items() if op.parameters})
SHOWN_SIDE = 768


def build() -> Tab:
    tab = Tab("augment", "Augment")
    with tab.panel():
        tab.control("view", VIEW, show_label=False)
        tab.control("swept", SWEPT, menu=True, when={"view": "sweep"})
        tab.state("steps", _steps(recipes.DEFAULT), label="Recipe")
        frontend.widget(
            f"Lab.recipeEditor(element, {dump(_table())})", elem_classes=widgets.classes({"view": "gallery"})
        )
        with widgets.row():
            tab.controls(GallerySettings.specs(), "seed")
            tab.button("New seed", "reseed()")
        with widgets.fold("Labels, size and count"):
            tab.control("labels", sources.LABELS)
            tab.state("label_files", "", private=True, per_picture=True)
            tab.upload("Upload COCO, VOC or YOLO labels", _receive_labels, many=True, when={"labels": "upload"})
            tab.control("size", recipes.SIZE)
            tab.controls(GallerySettings.specs(), "count")
            tab.upload("Open a saved recipe", _receive_recipe)
        tab.exports({"zip": "Samples", "code": "Python code", "recipe": "Recipe"}, _export)
    tab.shows(_show, "light")
    return tab


def _steps(recipe: Recipe) -> str:
    return json.dumps(recipe.document()["steps"], separators=(",", ":"))


def _table() -> Reply:
    operations = {
        name: {
            "title": op.title,
            "group": op.group,
            "parameters": {key: vars(spec) for key, spec in op.parameters.items()}
            | {"p": vars(recipes.PROBABILITY) | {"default": op.probability}},
        }
        for name, op in OPERATIONS.items()
    }
    return {"operations": operations, "presets": {name: _steps(recipe) for name, recipe in recipes.PRESETS.items()}}


def _recipe(ask: Ask) -> Recipe:
    return Recipe(recipes.parse(ask["steps"]).steps, int(recipes.SIZE.check(ask["size"])))


def _original(ask: Ask) -> Sample:
    return sources.original(ask.picture, _recipe(ask).size, ask["labels"], shelf.paths(ask["label_files"]))


def _samples(ask: Ask, original: Sample) -> Iterator[Sample]:
    if ask["view"] == "sweep":
        return gallery.sweep(original, ask["swept"], ask.settings(GallerySettings))
    return gallery.samples(original, _recipe(ask).steps, ask.settings(GallerySettings))


def _show(ask: Ask) -> Reply:
    original = _original(ask)
    return {"original": _tile(original), "samples": [_tile(sample) for sample in _samples(ask, original)]}


def _tile(sample: Sample) -> Reply:
    objects = shapes(sample.detections) if sample.detections else []
    if sample.instances is not None:
        for number, shape in enumerate(objects, 1):
            shape["path"] = drawing.outline(sample.instances == number)
    width, height = sample.image.size
    return {
        "src": inline(sample.image, side=SHOWN_SIDE),
        "width": width,
        "height": height,
        "drawn": sample.drawn,
        "objects": objects,
    }


def _export(ask: Ask, kind: str, folder: Path) -> Path:
    recipe, settings = _recipe(ask), ask.settings(GallerySettings)
    if kind == "zip":
        original = _original(ask)
        script = (
            {}
            if ask["view"] == "sweep"
            else {"recipe.json": recipe.text(), "augment.py": recipe.code(settings.count, settings.seed)}
        )
        return exports.save_zip(original, _samples(ask, original), script, folder)
    path = folder / ("augment.py" if kind == "code" else "recipe.json")
    path.write_text(recipe.code(settings.count, settings.seed) if kind == "code" else recipe.text())
    return path


def _receive_labels(ask: Ask, paths: Sequence[str]) -> Reply:
    notes = uploads.for_picture(paths, ask.picture)[1]
    return {"label_files": shelf.put(shelf.Files(tuple(paths))), "notes": notes}


def _receive_recipe(_: Ask, paths: Sequence[str]) -> Reply:
    recipe = recipes.load(Path(paths[0]))
    return {"steps": _steps(recipe), "size": recipe.size, "view": "gallery"}
