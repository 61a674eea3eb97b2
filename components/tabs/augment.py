"""The Augment tab."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from components import frontend, labels, widgets
from components.messages import Ask, Reply, dump, inline
from components.tab import Tab
from pipelines import classes, drawing
from pipelines.augment import exports, gallery, recipes, scripts, sources
from pipelines.augment.gallery import Sample
from pipelines.augment.operations import OPERATIONS
from pipelines.augment.recipes import GallerySettings, Recipe
from pipelines.augment.sources import Source
from pipelines.augment.targets import Targets
from pipelines.labels import writing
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
            labels.add_picture_labels(tab)
            tab.upload(labels.UPLOAD, _receive_labels, many=True)
            tab.control("mask_form", writing.MASK_FORM, "live", when={"labels": ("masks", "upload")})
            tab.control("size", recipes.SIZE)
            tab.controls(GallerySettings.specs(), "count")
            tab.upload("Open a saved recipe", _receive_recipe)
        tab.exports({"zip": "Samples", "code": "Python code", "recipe": "Recipe"}, _export, {"view": "gallery"})
        tab.exports({"zip": "Samples", "code": "Python code"}, _export, {"view": "sweep"})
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
    size = int(recipes.SIZE.check(ask["size"]))
    return Recipe(recipes.parse(ask["steps"]).steps, size, ask.settings(GallerySettings))


def _source(ask: Ask) -> tuple[Source, Reply | None]:
    """Also the summary of any uploaded labels."""
    kind, size, own, summary = sources.LABELS.check(ask["labels"]), _recipe(ask).size, None, None
    if kind in ("boxes", "masks"):
        own = sources.model_labels(ask.picture, size, with_masks=kind == "masks")
    elif kind == "upload" and ask["label_files"]:
        own, summary = labels.of_picture(ask)
    return sources.source(ask.picture, size, own), summary


def _samples(ask: Ask, original: Sample) -> Iterator[Sample]:
    if ask["view"] == "sweep":
        return gallery.sweep(original, ask["swept"], ask.settings(GallerySettings))
    return gallery.samples(original, _recipe(ask).steps, ask.settings(GallerySettings))


def _show(ask: Ask) -> Reply:
    source, summary = _source(ask)
    samples = [_tile(sample) for sample in _samples(ask, source.sample)]
    return {"original": _tile(source.sample), "samples": samples, "labels": summary}


def _objects(targets: Targets) -> Iterator[Reply]:
    for index, each in enumerate(targets.annotations):
        if not each.crowd:
            path = "" if (mask := targets.mask(index)) is None else drawing.outline(mask)
            yield {"box": each.box, "label": each.name, "colour": classes.colour(each.name), "path": path}


def _tile(sample: Sample) -> Reply:
    objects = list(_objects(sample.targets)) if sample.targets else []
    width, height = sample.image.size
    return {
        "src": inline(sample.image, side=SHOWN_SIDE),
        "width": width,
        "height": height,
        "drawn": sample.drawn,
        "objects": objects,
    }


def _script(ask: Ask) -> str:
    size, settings = _recipe(ask).size, ask.settings(GallerySettings)
    if ask["view"] == "sweep":
        steps = gallery.sweep_steps(ask["swept"], ask.picture.rgb(size).size, settings.count)
        return scripts.for_sweep(steps, size, settings.seed)
    return scripts.for_gallery(_recipe(ask).steps, size, settings)


def _export(ask: Ask, kind: str, folder: Path) -> Path:
    texts = {"augment.py": _script(ask)} | ({} if ask["view"] == "sweep" else {"recipe.json": _recipe(ask).text()})
    if kind == "zip":
        source, exact = _source(ask)[0], writing.MASK_FORM.check(ask["mask_form"]) == "rle"
        return exports.save_zip(source, _samples(ask, source.sample), texts, folder, exact)
    path = folder / ("augment.py" if kind == "code" else "recipe.json")
    path.write_text(texts[path.name], encoding="utf-8")
    return path


def _receive_labels(_: Ask, paths: Sequence[str]) -> Reply:
    return {"label_files": labels.receive(paths), "labels": "upload", "any_name": False, "renamed": "{}"}


def _receive_recipe(_: Ask, paths: Sequence[str]) -> Reply:
    recipe = recipes.load(Path(paths[0]))
    drawing_settings = vars(recipe.gallery) if recipe.gallery else {}
    return {"steps": _steps(recipe), "size": recipe.size, "view": "gallery", **drawing_settings}
