"""The Overview tab: the shared picture under five of the other tabs' methods."""

from collections.abc import Iterable
from dataclasses import dataclass
from dataclasses import replace as changed

from msgspec import Struct
from msgspec.structs import replace

from components.page import specs
from components.page.jobs import Step, Steps
from components.page.request import Request
from components.page.tab import Tab
from components.server import apart, store
from components.server.running import Needs
from components.tabs import anchors, augment, detect, segment, style_inputs
from components.tabs.drawn import inline
from pipelines import limits, overview
from pipelines.anchors import typed
from pipelines.anchors.settings import AnchorSettings
from pipelines.augment import gallery, recipes, sources
from pipelines.augment.settings import GallerySettings
from pipelines.boxes import Detections
from pipelines.detect.settings import DetectSettings
from pipelines.errors import LabError
from pipelines.images.pictures import Picture
from pipelines.networks import device
from pipelines.segment.merging import Masks
from pipelines.segment.settings import OverlayStyle
from pipelines.settings import Number
from pipelines.style import finishing, planning
from pipelines.style.settings import StyleSettings
from pipelines.style.transfer import Frame

PURPOSE = "See what five computer-vision methods make of one photo, then open any of them for your own work."
ANCHOR_SIZE = Number("Size", 0.6, 0.15, 0.9, 0.05)
SAMPLE_SIDE = 224
GLANCED, FOUND, MASKED = 0.03, 0.1, 0.3  # of the job


class Varied(Struct):
    samples: list[augment.Tile]
    steps: list[augment.StepValues]


class Anchored(Struct):
    at_pixel: anchors.AtPixel
    sizes: str


class Looks(Struct):
    """Each part is None until it has come."""

    first_boxes: list[detect.Candidate] | None = None  # which stand in for the candidates until those come
    candidates: list[detect.Candidate] | None = None
    score: float = 0  # the threshold to show them at
    regions: list[segment.Region] | None = None
    painted: str | None = None
    why_unpainted: str | None = None


@dataclass(frozen=True)
class Draft:
    looks: Looks
    frame: Frame | None


def build() -> Tab:
    tab = Tab("overview", "Overview", PURPOSE)
    varied, anchored = tab.query("varied", _varied, "light"), tab.query("anchored", _anchored, "light", quick=True)
    looks = tab.job("looks", Looks)
    tab.command("look", looks, _look, automatic=True)
    carry_on = tab.command("carry_on", looks, _look, continues=[looks], interrupts=False)
    tab.control("strength", recipes.STRENGTH, varied)
    tab.control("anchor_size", ANCHOR_SIZE, anchored)
    for name in ("x", "y"):
        tab.control(name, specs.Data(name, None, float | None), anchored, per_picture=True)
    tab.control("iou", DetectSettings.specs()["iou"])
    tab.control("style_weight", StyleSettings.specs()["style_weight"], looks, then=style_inputs.on_release(carry_on))
    tab.control("opacity", OverlayStyle.specs()["opacity"])
    return tab


def _varied(request: Request) -> Varied:
    recipe = recipes.of_strength(request["strength"])
    samples = gallery.samples(
        sources.source(request.picture, recipe.size, None).sample, recipe.steps, GallerySettings()
    )
    return Varied([augment.tile(each, {}, SAMPLE_SIDE) for each in samples], recipe.document()["steps"])


def _anchored(request: Request) -> Anchored:
    sizes = typed.write_numbers([round(request["anchor_size"] * thirds / 3, 2) for thirds in (3, 2, 1)])
    return Anchored(anchors.of_pixel(request, AnchorSettings(sizes=sizes, preset="ssd300")), sizes)


def _look(request: Request) -> Steps:
    picture, style = request.picture, changed(overview.draft(), style_weight=request["style_weight"])
    earlier = request.artefact("looks", Draft) if request.revision("looks") else Draft(Looks(), None)
    shown, frame = earlier.looks, earlier.frame
    for look in _looks(picture, style, frame):
        match look:
            case overview.FirstBoxes() | Detections() if shown.candidates is not None:
                continue  # an earlier run on this picture has drawn them
            case overview.FirstBoxes(found):
                shown = replace(shown, first_boxes=detect.traced(found, DetectSettings(), picture))
                done, doing = GLANCED, "Looking closer"
            case Detections():
                candidates, score = detect.traced(look, DetectSettings(), picture), overview.score_for_duplicates(look)
                shown = replace(shown, candidates=[each for each in candidates if each.reaches(score)], score=score)
                done, doing = FOUND, "Masking"
            case Masks():
                shown, done, doing = replace(shown, regions=shown.regions or segment.regions(look)), MASKED, "Painting"
            case Frame():
                frame, image = look, finishing.finished(picture, look.settings, look.image)
                shown = replace(shown, painted=inline(image, "WEBP", quality=80 if look.done == 1 else 35))
                done, doing = 1 - (1 - MASKED) * (1 - look.done), "Painting"
            case LabError():
                shown, done, doing = replace(shown, why_unpainted=str(look)), 1, ""
        yield Step(done, doing, shown, Draft(shown, frame), limits.MB)
        if isinstance(look, Masks):
            yield Needs(planning.memory(picture.size, style), planning.Pace.estimate(picture.size, style))


def _looks(picture: Picture, style: StyleSettings, start: Frame | None) -> Iterable[overview.Look]:
    """On ZeroGPU, opening the page must not spend a visitor's quota, so the CPU looks at the opening example."""
    painting = store.picture(store.OPENING_PAINTING)
    if device.ZERO_GPU and (picture, style, start) == (store.picture(store.OPENING_PHOTO), overview.draft(), None):
        return apart.always(overview.all_looks, picture, painting)
    return overview.looks(picture, painting, style, start)
