"""The parameters of the endpoints and the commands, in order. It imports no torch, so that help is quick."""

from dataclasses import replace
from typing import Any

from pipelines.augment.settings import GallerySettings
from pipelines.cutout import settings as cutout
from pipelines.detect import settings as detect
from pipelines.finetune.settings import TuneSettings
from pipelines.labels.settings import FORMAT, MASK_FORM, SIZE
from pipelines.segment import settings as segment
from pipelines.settings import SEED, Choice, File, Spec, Text
from pipelines.style.settings import StyleSettings
from pipelines.teach.settings import TeachSettings

Parameters = dict[str, Spec]


def unset(spec: Any) -> Spec:
    """For a parameter whose default depends on the others, or on the machine."""
    return replace(spec, default=None)


IMAGE: Parameters = {"image": File("Picture")}
RECIPE = unset(Text("A saved recipe, or a list of steps", "", 100_000))
DETECTIONS_FILE, MASK_FILE = Choice("Format", "coco", detect.FORMATS), Choice("Format", "coco", segment.FORMATS)
_DETECTOR: Parameters = {**detect.DetectSettings.specs(), "score": unset(detect.SCORE)}
_PROMPTS: Parameters = {"boxes": cutout.BOXES, "points": cutout.POINTS}

AUGMENT = IMAGE | {"recipe": RECIPE} | {name: unset(spec) for name, spec in GallerySettings.specs().items()}
DETECT = IMAGE | _DETECTOR
EXPORT_DETECTIONS = DETECT | {"format": DETECTIONS_FILE}
EVALUATE: Parameters = {
    "archive": File("Pictures and labels"),
    "predictions": File("Your own model's predictions, in place of a detector", required=False),
    **_DETECTOR,
    "classes": Text('Your own matches of classes, such as {"van": "car", "cone": ""}', "", 20_000),
}
STYLIZE: Parameters = {
    "content": File("Photo"),
    "style": File("Painting"),
    **{name: spec for name, spec in StyleSettings.specs().items() if not isinstance(spec, File) and name != "protect"},
    "size": unset(StyleSettings.specs()["size"]),
    "second_style": File("Second painting", required=False),
    "weights": detect.WEIGHTS,
    **_PROMPTS,
    "protect": StyleSettings.specs()["protect"],
}
SEGMENT = IMAGE | segment.SegmentSettings.specs()
EXPORT_MASKS = SEGMENT | {
    "format": MASK_FILE,
    "masks": MASK_FORM,
    **segment.OverlayStyle.specs(),
}
CUTOUT: Parameters = (
    IMAGE
    | _PROMPTS
    | {"format": cutout.FORMAT, **cutout.Backdrop.specs(), "edges": cutout.EDGES, "refine": cutout.REFINE}
)
FINETUNE: Parameters = {"archive": File("Class folders"), "seed": SEED, **TuneSettings.specs(), "recipe": RECIPE}
CLASSIFY = IMAGE | {"weights": File("A classifier that you fine-tuned, in place of ImageNet's", required=False)}
TRAIN_DETECTOR: Parameters = {"archive": File("Pictures and labels"), **TeachSettings.specs(), "recipe": RECIPE}
EXPORT_ONNX: Parameters = {"weights": replace(detect.WEIGHTS, label="A detector that you taught", required=True)}
LABELS: Parameters = {"archive": File("Labels"), "format": FORMAT, "size": SIZE, "masks": MASK_FORM}
