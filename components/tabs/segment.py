"""The Segment tab."""

from functools import partial
from pathlib import Path

from msgspec import Struct

from components.page import specs
from components.page.protocol import Changes
from components.page.request import Request
from components.page.tab import Tab
from components.server import store
from components.tabs import segment_cutout, segment_inputs, taught
from components.tabs.detect import HIDDEN, SOURCE
from components.tabs.drawn import DrawnBox, inline, shapes
from pipelines import classes
from pipelines.boxes import Box
from pipelines.cutout import subject
from pipelines.cutout.steps import Boxed
from pipelines.detect.settings import DetectSettings
from pipelines.images import drawing, pictures
from pipelines.labels.settings import MASK_FORM
from pipelines.segment import exports, inside, label_maps, outlines, scoring, views
from pipelines.segment.merging import Masks
from pipelines.segment.segmenting import segment
from pipelines.segment.settings import FORMATS, OverlayStyle, SegmentSettings
from pipelines.settings import Choice, Number, Text

PURPOSE = "Mark each object pixel by pixel, and cut it out."
VIEW = Choice(
    "View", "masks", {"masks": "Masks", "cutout": "Cut out", "compare": "Compare", "inside": "Inside", "score": "Score"}
)
DETECTS_SEARCH = {
    "model": SOURCE,
    "prompts": DetectSettings.specs()["prompts"],
    "score": DetectSettings.specs()["score"],
}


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


class Network(Struct):
    layers: list[LayerImage]
    patch: inside.Patch
    corner_colours: tuple[str, ...]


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
    network: Network | None = None
    scores: Scores | None = None
    subject: list[Boxed] = []


def build() -> Tab:
    tab, own, style = Tab("segment", "Segment", PURPOSE), SegmentSettings.specs(), OverlayStyle.specs()
    objects: dict[str, str | bool] = {"model": "objects"}
    scored, not_cut = {"view": "score"}, {"view": [view for view in VIEW.options if view != "cutout"]}
    masks = tab.query("masks", _segmented, "model")
    cut = segment_cutout.add_outputs(tab, masks)
    every = masks, tab.lesson(_lesson, "model"), *cut
    tab.control("view", VIEW, masks, widget="views", separates=True)
    segment_cutout.add_controls(tab, *cut)
    tab.control("model", own["model"], *every, when={"view": ("masks", "inside", "score")})
    tab.note(
        "For street scenes seen from a car. Its training data, CamVid, is for non-commercial use.", {"model": "street"}
    )
    tab.control("prompts", own["prompts"], *every, when=objects, widget="search", hint="foal, hat")
    tab.control("score", own["score"], *every, when=objects, widget="name_score")
    for name, spec in DETECTS_SEARCH.items():
        tab.control(f"detect_{name}", spec, widget="none", mirror=("detect", name), private=True)
    tab.control("taken_over", Text("Detect's words that were taken over", ""), widget="none", private=True)
    tab.note("Your taught detector proposes the objects: see “Where to look”.", objects | {"use_taught": True})
    tab.control("opacity", style["opacity"], when={"view": ("masks", "compare", "score")})
    tab.control("truth", specs.files("True mask"), masks, per_picture=True, when=scored)
    tab.upload("truth", "Upload a true mask (PNG of class numbers)", _receive_truth, when=scored)
    tab.control("numbering", label_maps.NUMBERING, masks, when=scored | objects)
    tab.control("boxes", specs.Data("Drawn boxes", [], list[DrawnBox]), *every, per_picture=True, when=objects)
    tab.control("removed", specs.Data("Removed objects", [], list[Box]), *every, per_picture=True, when=objects)
    tab.control(
        "chosen", Number("Object", 0, 0, 255, 1), masks, per_picture=True, when={"view": "inside"}, widget="none"
    )
    tab.control("hidden", HIDDEN, per_picture=True)
    segment_cutout.add_files(tab, *cut)
    with tab.fold("Where to look (proposals)", objects):
        tab.control("detector", own["detector"], *every, when=objects)
        taught.add_switch(tab, "Propose with the detector that you taught", *every, when=objects)
        tab.button("Clear the drawn boxes", edits={"boxes": []})
    with tab.fold("Colours, outlines and files"):
        for name in ("colour_by", "outlines"):
            tab.control(name, style[name], when=not_cut)
        tab.control("mask_form", MASK_FORM)
    for kind, label in FORMATS.items():
        tab.download(kind, label, masks, partial(_export, kind), not_cut)
    return tab


def _masks(request: Request) -> Masks:
    return segment(request.picture, segment_inputs.settings(request))


def _segmented(request: Request) -> Segmented:
    if request["view"] == "compare":
        (_, masks), *others = views.compared(request.picture, segment_inputs.settings(request)).items()
        return Segmented(regions(masks, unmerged=True), others={name: regions(each) for name, each in others})
    if request["view"] == "inside":
        masks, found = views.with_inside(request.picture, segment_inputs.settings(request), request["chosen"])
        return Segmented(regions(masks), network=_network(found))
    masks = _masks(request)
    if request["view"] == "cutout":
        return Segmented(regions(masks), subject=list(subject.main_subject(masks)))
    is_scored = request["view"] == "score" and request["truth"]
    return Segmented(regions(masks), scores=_scores(request, masks) if is_scored else None)


def _network(found: inside.Inside) -> Network:
    layers = [
        LayerImage(each.name, each.shape, inline(each.image, "JPEG" if each.name == "input" else "PNG"))
        for each in found.layers
    ]
    return Network(layers, found.patch, inside.CORNER_COLOURS)


def _lesson(request: Request) -> Network:
    return _network(views.with_inside(request.picture, segment_inputs.settings(request), 0)[1])


def regions(masks: Masks, unmerged: bool = False) -> list[Region]:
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
        [ClassScore(name, colour, verdict.iou[name]) for name, colour in classes.palette(verdict.iou).items()],
        {name: drawing.outline(mask, masks.size[0] / mask.shape[1]) for name, mask in errors.items()},
    )


def _export(kind: str, request: Request, folder: Path) -> Path:
    style, hidden = request.settings(OverlayStyle), request["hidden"]
    return exports.export(request.picture, _masks(request), style, hidden, kind, folder, request["mask_form"])


def _receive_truth(request: Request) -> Changes:
    pictures.read_label_image(request.files.paths[0])
    return Changes({"truth": request.keep_files()})
