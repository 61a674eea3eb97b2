"""Where the people and animals are, so that they stay recognisable."""

import numpy as np
import torch
from PIL import Image, ImageFilter
from torch import Tensor

from pipelines import boxes, classes, limits
from pipelines.cache import remembered
from pipelines.detect import detr
from pipelines.detect.suppression import survivors
from pipelines.images import pictures, tensors
from pipelines.images.pictures import Picture
from pipelines.networks import device, gpu_calls
from pipelines.segment import crops, deconvnet, objects
from pipelines.segment.merging import as_bytes, on_canvas
from pipelines.style.settings import StyleSettings

LEAST_SCORE, SHORT_SIDE = 0.8, 352  # one small look is enough for subjects, and the run must stay quick
MASKED = 6  # the largest get DeconvNet's masks, and the rest an ellipse in their box
SIDE = 256
SECONDS = 1 + MASKED * objects.BOX_SECONDS


def mask_of(content: Picture, settings: StyleSettings) -> Image.Image:
    """Small and soft, from 0 to 255. No network runs if nobody is to be protected."""
    return _remembered_mask(content) if settings.protect else Image.new("L", (1, 1))


@remembered(20 * limits.MB, lambda _: SIDE**2, lambda content: (content, device.current()), portable=True)
def _remembered_mask(content: Picture) -> Image.Image:
    for model in (*detr.MODELS, deconvnet.for_objects):
        model()
    return _mask(content.rgb())


@gpu_calls.on_gpu(seconds=SECONDS)
def _mask(image: Image.Image) -> Image.Image:
    found = survivors(detr.at_size(image, SHORT_SIDE)[-detr.QUERIES :], LEAST_SCORE, iou=0.5).placed(0, 0, *image.size)
    is_living = torch.tensor([label in classes.LIVING for label in found.labels], dtype=torch.bool)
    found = found[is_living & (boxes.sizes(found.boxes) >= 2).all(1)]
    found = found[boxes.sizes(found.boxes).prod(1).argsort(descending=True)]
    ellipse, size = 0.8 - np.hypot(*np.mgrid[-1:1:32j, -1:1:32j]), pictures.fit(image.size, SIDE)
    mask = np.zeros(size[::-1], bool)
    for index, window in enumerate(crops.windows(found.boxes).tolist()):
        logits = objects.mask_logits(image, image.size, found[index : index + 1], True) if index < MASKED else ellipse
        mask |= on_canvas(as_bytes(logits), window, image.size, size) >= 128
    return Image.fromarray(np.uint8(255) * mask).filter(ImageFilter.GaussianBlur(1))


def at_size(mask: Image.Image, size: tuple[int, int]) -> Tensor:
    """(1, 1, H, W), from 0 to 1."""
    return tensors.as_batch(mask.resize(size, Image.Resampling.BILINEAR))
