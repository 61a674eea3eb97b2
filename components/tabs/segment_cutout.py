"""The Segment tab's Cut out view."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from components.page import specs
from components.page.protocol import Part
from components.page.request import Request
from components.page.tab import Output, Tab
from components.tabs import close_ups, segment_inputs
from components.tabs.drawn import inline
from pipelines.boxes import Box
from pipelines.cutout import cutting, sam, selecting, subject
from pipelines.cutout.cutting import Cutout
from pipelines.cutout.settings import EDGES, FORMATS, REFINE, Backdrop
from pipelines.cutout.steps import Step
from pipelines.images import drawing
from pipelines.matting import detailing
from pipelines.networks import device
from pipelines.segment import exports, segmenting
from pipelines.segment import settings as segment
from pipelines.settings import Choice, Number, Switch

IN_VIEW = {"view": "cutout"}
STEPS = specs.Data("Cut-out's corrections", None, list[Step] | None)  # None is the main subject
TOOL = Choice("Tool", "add", {"add": "Add", "remove": "Remove", "brush": "Brush", "erase": "Erase"})
QUALITY = 92


class Selection(Struct):
    """What a click is answered with at once."""

    paths: list[str]  # an outline for each object
    with_sam: bool
    why_not_sam: str


class Matted(Struct):
    src: str
    box: Box  # the part of the picture that it covers
    blurred: str  # the photo without the objects


def add_outputs(tab: Tab, masks: Output) -> tuple[Output, Output]:
    quick = not device.ZERO_GPU  # which lends a GPU only to a queued call
    selection = tab.query("selection", _selection, "model", when=IN_VIEW, quick=quick, after=masks)
    return selection, tab.query("matted", _matted, "model", when=IN_VIEW, after=selection)


def add_controls(tab: Tab, selection: Output, matted: Output) -> None:
    backdrop = Backdrop.specs()
    with tab.only(IN_VIEW):
        tab.control("steps", STEPS, selection, matted, per_picture=True, private=True)
        tab.control("tool", TOOL, private=True)
        tab.control("brush", Number("Brush size", 24, 4, 120, 1), when={"tool": ("brush", "erase")}, private=True)
        tab.control("backdrop", backdrop["backdrop"])
        tab.control("colour", backdrop["colour"], widget="colour", when={"backdrop": "colour"})
        tab.control("ghost", Switch("Show the rest faintly while editing", True), private=True)
        with tab.row():
            tab.button("Main subject", edits={"steps": None})
            tab.button("Start empty", edits={"steps": []})


def add_files(tab: Tab, selection: Output, matted: Output) -> None:
    with tab.only(IN_VIEW):
        with tab.fold("Edges, network and label files"):
            tab.control("edges", EDGES, selection, matted)
            tab.control("refine", REFINE, selection, matted)
            with tab.row():
                for kind in ("labels", "coco"):
                    tab.download(f"cut_{kind}", segment.FORMATS[kind], selection, partial(_save_labels, kind))
        for kind, label in FORMATS.items():
            tab.download(kind, label, selection, partial(_save, kind))
    tab.call("close_up", _close_up)


def of_steps(request: Request, steps: Sequence[Step]) -> Cutout:
    return Cutout(request.picture, tuple(steps), request["refine"] and not cutting.why_not_sam(), request["edges"])


def _cutout(request: Request) -> Cutout:
    steps = request["steps"]
    if steps is None:
        steps = subject.main_subject(segmenting.segment(request.picture, segment_inputs.settings(request)))
    return of_steps(request, steps)


def _selection(request: Request) -> Selection:
    cutout = _cutout(request)
    paths = [drawing.outline(piece.mask, cutout.picture.width / piece.mask.shape[1]) for piece in cutout.pieces]
    return Selection(paths, cutout.with_sam, sam.network.fault if request["refine"] else "")


def _matted(request: Request) -> Matted:
    matte, picture = cutting.matte_of(_cutout(request)), request.picture
    window = matte.alpha.getbbox() or (0, 0, 1, 1)
    cut = detailing.cut_out(matte, picture.with_alpha().crop(window), window)
    box = close_ups.scaled(window, matte.photo.size, picture.size)
    return Matted(inline(cut, "WEBP", quality=QUALITY), box, inline(cutting.blurred_background(matte)))


def _close_up(request: Request) -> str:
    part, picture = msgspec.convert(request.argument, Part), request.picture
    matte = cutting.matte_of(_cutout(request))
    pixels = close_ups.pixels(picture.path, picture.size, part)
    cut = detailing.cut_out(matte, pixels, close_ups.scaled(part.box, picture.size, matte.photo.size))
    return inline(cut, "WEBP", quality=QUALITY)


def _save(kind: str, request: Request, folder: Path) -> Path:
    return cutting.save(_cutout(request), request.settings(Backdrop), kind, folder)


def _save_labels(kind: str, request: Request, folder: Path) -> Path:
    masks = selecting.as_masks(_cutout(request).pieces, request.picture.size)
    return exports.export(request.picture, masks, segment.OverlayStyle(), (), kind, folder, request["mask_form"])
