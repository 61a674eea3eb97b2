"""Every model that the app can load, and the warming of the default ones."""

import contextlib
import threading
from typing import Any

from pipelines import vgg
from pipelines.detect import detr, owlvit, ssd
from pipelines.detect.detectors import DetectSettings, candidates
from pipelines.errors import LabError
from pipelines.finetune import networks
from pipelines.gan import sprites
from pipelines.models import Model
from pipelines.pictures import Picture
from pipelines.segment import deconvnet, fcn, objects
from pipelines.style.settings import StyleSettings
from pipelines.style.transfer import transfer

DEFAULT: tuple[Model[Any], ...] = (
    detr.backbone, detr.transformer, ssd.head, sprites.generator, networks.MODELS["resnet50"], vgg.vgg16,
    deconvnet.for_objects,
)  # fmt: skip
ON_DEMAND: tuple[Model[Any], ...] = (
    deconvnet.for_streets, fcn.head, networks.MODELS["resnet18"], owlvit.tokenizer, owlvit.network, vgg.vgg19,
)  # fmt: skip


warming = threading.Lock()


def load(wanted: tuple[Model[Any], ...]) -> list[str]:
    """Load each model that can be loaded, and return why the others could not."""
    faults = []
    for model in wanted:
        try:
            model()
        except LabError as error:
            faults.append(str(error))
    return list(dict.fromkeys(faults))


def warm_up(photo: Picture, painting: Picture) -> None:
    """Have the opening example's results ready, and time this server for the Style tab's estimates."""
    with warming, contextlib.suppress(LabError):  # the page shows which model failed, and its first use tries again
        load(DEFAULT)
        candidates(photo, DetectSettings())
        objects.segment(photo)
        for _ in range(2):  # the first run also compiles kernels
            list(transfer(photo, [painting], StyleSettings(size=256, quality="draft")))
