"""The Segment tab."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from components import shelf, widgets
from components.messages import Ask, Reply, inline, shapes
from components.tab import Tab
from pipelines import classes, drawing, pictures
from pipelines.errors import LabError
from pipelines.labels import writing
from pipelines.segment import comparison, exports, inside, label_maps, scoring
from pipelines.segment.merging import Masks
from pipelines.segment.settings import Look, SegmentSettings, segment
from pipelines.settings import Choice, Number

VIEW = Choice("View", "masks", {"masks": "Masks", "compare": "Compare", "inside": "Inside", "score": "Score"})
TRACED_SIDE = 900


def build() -> Tab:
    tab, specs = Tab("segment", "Segment"), SegmentSettings.specs()
    objects, drawn = {"model": "objects"}, {"view": ("masks", "compare")}
    with tab.panel():
        tab.control("view", VIEW, show_label=False)
        tab.controls(specs, "model")
        widgets.note(
            "For street scenes seen from a car. Its training data, CamVid, is for non-commercial use.",
            {"model": "street"},
        )
        tab.controls(Look.specs(), "opacity", mode="live")
        tab.state("truth", "", private=True, per_picture=True)
        tab.upload("Upload a true mask (PNG of class numbers)", _receive_truth, when={"view": "score"})
        tab.control("numbering", label_maps.NUMBERING, when={"view": "score", **objects})
        tab.state("boxes", "[]", per_picture=True, label="Drawn boxes")
        tab.state("chosen", 0, per_picture=True)
        tab.state("hidden", "[]", "live", per_picture=True, label="Hidden classes")
        with widgets.fold("Proposals", objects):
            tab.control(
                "prompts",
                specs["prompts"],
                "manual",
                placeholder="foal, hat",
                info="Commas between them; Enter to search",
            )
            tab.controls(specs, "detector")
            tab.button("Clear the drawn boxes", "edit({boxes: '[]'})")
        with widgets.fold("Colours, outlines and files", drawn):
            tab.controls(Look.specs(), "colour_by", "outlines", mode="live")
            tab.control("mask_form", writing.MASK_FORM, "live")
        tab.exports(exports.FORMATS, _export)
    tab.shows(_show, "model")
    return tab


def _masks(ask: Ask) -> Masks:
    return segment(ask.picture, ask.settings(SegmentSettings))


def _show(ask: Ask) -> Reply:
    view, masks = VIEW.check(ask["view"]), _masks(ask)
    reply = {"view": view, "street": not masks.background, "regions": _regions(masks, view == "compare")}
    if view == "compare":
        if not masks.background:
            raise LabError("The comparison with FCN-8s is for the Objects model; choose that one.")
        others = comparison.compare(ask.picture, masks)
        reply["others"] = {name: _regions(each) for name, each in others.items() if each is not masks}
    if view == "inside" and masks.proposals:
        chosen = min(int(Number("Object", 0, 0, 255, 1).check(ask["chosen"])), len(masks.proposals) - 1)
        layers = inside.layers(
            ask.picture.rgb(), masks.size, masks.proposals[chosen : chosen + 1] if masks.background else None
        )
        reply["chosen"] = chosen
        reply["layers"] = [
            {
                "name": each.name,
                "shape": each.shape,
                "src": inline(each.image, "JPEG" if each.name == "input" else "PNG"),
            }
            for each in layers
        ]
    if view == "score" and ask["truth"]:
        verdict = scoring.judge(masks, Path(shelf.paths(ask["truth"])[0]), ask["numbering"])
        errors = {"Missed": verdict.missed, "Extra": verdict.extra, "Wrong class": verdict.confused}
        reply["numbering"] = verdict.numbering
        reply["iou"] = [
            {"label": name, "iou": value, "colour": classes.colour(name)} for name, value in verdict.iou.items()
        ]
        reply["errors"] = {name: drawing.outline(mask, masks.size[0] / mask.shape[1]) for name, mask in errors.items()}
    return reply


def _regions(masks: Masks, unmerged: bool = False) -> list[Reply]:
    """Each proposal's outline after merging, its share of the picture and, if wanted, its outline before."""
    size = pictures.fit(masks.size, TRACED_SIDE)
    instances, scale, regions = masks.instances(size), masks.size[0] / size[0], shapes(masks.proposals)
    areas = np.bincount(instances.ravel(), minlength=len(regions) + 1) / instances.size
    for index, region in enumerate(regions):
        region |= {
            "path": drawing.outline(instances == index + 1, scale),
            "area": areas[index + 1],
            "own_colour": classes.nth_colour(index),
        }
    for region, ((rows, columns), logits) in zip(regions, masks.pasted(size) if unmerged else (), strict=False):
        region["alone"] = drawing.outline(np.asarray(logits) >= 128, scale, (columns.start, rows.start))
    return regions


def _export(ask: Ask, kind: str, folder: Path) -> Path:
    return exports.export(
        ask.picture, _masks(ask), ask.settings(Look), ask.listed("hidden"), kind, folder, ask["mask_form"]
    )


def _receive_truth(_: Ask, paths: Sequence[str]) -> Reply:
    pictures.read_label_map(Path(paths[0]))
    return {"truth": shelf.put(shelf.Files(tuple(paths)))}
