"""The Segment tab."""

from functools import partial
from pathlib import Path

from msgspec import Struct

from components.page import specs
from components.page.protocol import Changes
from components.page.request import Request
from components.page.tab import Tab
from components.server import store
from components.tabs import taught
from components.tabs.detect import HIDDEN
from components.tabs.drawn import Box, DrawnBox, as_rows, inline, shapes
from pipelines import classes
from pipelines.images import drawing, pictures
from pipelines.labels.settings import MASK_FORM
from pipelines.segment import exports, label_maps, outlines, scoring, views
from pipelines.segment.merging import Masks
from pipelines.segment.segmenting import segment
from pipelines.segment.settings import FORMATS, OverlayStyle, SegmentSettings
from pipelines.settings import Choice, Number

VIEW = Choice("View", "masks", {"masks": "Masks", "compare": "Compare", "inside": "Inside", "score": "Score"})


class Region(Struct):
    box: Box
    label: str
    score: float
    colour: str  # of its class
    own_colour: str
    path: str
    unmerged_path: str
    area: float  # its share of the picture


class LayerImage(Struct):
    name: str
    shape: tuple[int, ...]
    src: str


class ClassScore(Struct):
    label: str
    colour: str
    iou: float


class Scores(Struct):
    numbering: str
    classes: list[ClassScore]
    errors: dict[str, str]  # an outline for each kind


class Segmented(Struct):
    """Beside the regions, each view has its own part."""

    regions: list[Region]
    others: dict[str, list[Region]] = {}  # by the other methods' names
    layers: list[LayerImage] = []
    scores: Scores | None = None


def build() -> Tab:
    tab, own, style = Tab("segment", "Segment"), SegmentSettings.specs(), OverlayStyle.specs()
    objects: dict[str, str | bool] = {"model": "objects"}
    scored = {"view": "score"}
    masks = tab.query("masks", _segmented, "model")
    tab.control("view", VIEW, masks, widget="views", separates=True)
    tab.control("model", own["model"], masks)
    tab.note(
        "For street scenes seen from a car. Its training data, CamVid, is for non-commercial use.", {"model": "street"}
    )
    tab.control("prompts", own["prompts"], masks, when=objects, widget="search", hint="foal, hat")
    tab.note("Your taught detector proposes the objects: see Proposals.", objects | {"use_taught": True})
    tab.control("opacity", style["opacity"])
    tab.control("truth", specs.files("True mask"), masks, per_picture=True, when=scored)
    tab.upload("truth", "Upload a true mask (PNG of class numbers)", _receive_truth, when=scored)
    tab.control("numbering", label_maps.NUMBERING, masks, when=scored | objects)
    tab.control("boxes", specs.Data("Drawn boxes", [], list[DrawnBox]), masks, per_picture=True, when=objects)
    tab.control(
        "chosen", Number("Object", 0, 0, 255, 1), masks, per_picture=True, when={"view": "inside"}, widget="none"
    )
    tab.control("hidden", HIDDEN, per_picture=True)
    with tab.fold("Proposals", objects):
        tab.control("detector", own["detector"], masks, when=objects)
        taught.add_switch(tab, "Propose with the detector that you taught", masks, when=objects)
        tab.button("Clear the drawn boxes", edits={"boxes": []})
    with tab.fold("Colours, outlines and files"):
        for name in ("colour_by", "outlines"):
            tab.control(name, style[name])
        tab.control("mask_form", MASK_FORM)
    for kind, label in FORMATS.items():
        tab.download(kind, label, masks, partial(_export, kind))
    return tab


def _settings(request: Request) -> SegmentSettings:
    weights = taught.if_switched_on(request) if request["model"] == "objects" else None
    return request.settings(SegmentSettings, boxes=as_rows(request["boxes"]), weights=weights)


def _masks(request: Request) -> Masks:
    return segment(request.picture, _settings(request))


def _segmented(request: Request) -> Segmented:
    if request["view"] == "compare":
        (_, masks), *others = views.compared(request.picture, _settings(request)).items()
        return Segmented(_regions(masks, unmerged=True), others={name: _regions(each) for name, each in others})
    if request["view"] == "inside":
        masks, layers = views.with_layers(request.picture, _settings(request), request["chosen"])
        shown = [
            LayerImage(each.name, each.shape, inline(each.image, "JPEG" if each.name == "input" else "PNG"))
            for each in layers
        ]
        return Segmented(_regions(masks), layers=shown)
    masks = _masks(request)
    is_scored = request["view"] == "score" and request["truth"]
    return Segmented(_regions(masks), scores=_scores(request, masks) if is_scored else None)


def _regions(masks: Masks, unmerged: bool = False) -> list[Region]:
    pairs = zip(shapes(masks.proposals), outlines.trace(masks, unmerged), strict=True)
    return [
        Region(each.box, each.label, each.score, each.colour, classes.nth_colour(index), *outline)
        for index, (each, outline) in enumerate(pairs)
    ]


def _scores(request: Request, masks: Masks) -> Scores:
    verdict = scoring.judge(masks, store.paths(request["truth"])[0], request["numbering"])
    errors = {"Missed": verdict.missed, "Extra": verdict.extra, "Wrong class": verdict.confused}
    return Scores(
        verdict.numbering,
        [ClassScore(name, classes.colour(name), iou) for name, iou in verdict.iou.items()],
        {name: drawing.outline(mask, masks.size[0] / mask.shape[1]) for name, mask in errors.items()},
    )


def _export(kind: str, request: Request, folder: Path) -> Path:
    style, hidden = request.settings(OverlayStyle), request["hidden"]
    return exports.export(request.picture, _masks(request), style, hidden, kind, folder, request["mask_form"])


def _receive_truth(request: Request) -> Changes:
    pictures.read_label_image(request.files.paths[0])
    return Changes({"truth": request.keep_files()})
