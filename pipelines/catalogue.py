"""Every model that the app can load."""

from typing import Any

from pipelines.cutout import sam
from pipelines.detect.settings import DETECTORS
from pipelines.errors import LabError
from pipelines.finetune import backbones
from pipelines.gan import sprites
from pipelines.matting.network import matter
from pipelines.networks import vgg
from pipelines.networks.models import Model
from pipelines.segment import deconvnet, fcn
from pipelines.teach.detector import TaughtDetector

Models = tuple[Model[Any], ...]


def _of_detectors(preloaded: bool) -> Models:
    detectors = (detector for detector in DETECTORS.values() if detector.preloaded == preloaded)
    return tuple(dict.fromkeys(model for detector in detectors for model in detector.module.MODELS))


DEFAULT: Models = (
    *_of_detectors(preloaded=True), sprites.generator, backbones.MODELS["resnet50"], vgg.vgg16, deconvnet.for_objects,
)  # fmt: skip
ON_DEMAND: Models = (
    deconvnet.for_streets, fcn.head, backbones.MODELS["resnet18"], *_of_detectors(preloaded=False), vgg.vgg19,
    *TaughtDetector.MODELS, sam.network, matter,
)  # fmt: skip


def load(wanted: Models) -> list[str]:
    """Load each model that can be loaded, and return why the others could not."""
    faults = []
    for model in wanted:
        try:
            model()
        except LabError as error:
            faults.append(str(error))
    return list(dict.fromkeys(faults))
