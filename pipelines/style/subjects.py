"""Where the people and animals are, so that they stay recognisable."""

import numpy as np
import torch
from PIL import Image, ImageFilter
from torch import Tensor

from pipelines import boxes, limits
from pipelines.cache import remembered
from pipelines.detect import detr
from pipelines.detect.suppression import survivors
from pipelines.images import pictures
from pipelines.images.pictures import Picture
from pipelines.networks import device, gpu_calls
from pipelines.segment import crops, deconvnet, objects
from pipelines.segment.merging import as_bytes, on_canvas

LIVING = {"person", "bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe"}
LEAST_SCORE, SHORT_SIDE = 0.8, 352  # one small look is enough for subjects, and the run must stay quick
MASKED = 6  # the largest get DeconvNet's masks, and the rest an ellipse in their box
SIDE = 256
SECONDS = 1 + MASKED * objects.BOX_SECONDS


@remembered(20 * limits.MB, lambda _: SIDE**2, lambda content: (content, device.current()), portable=True)
def mask_of(content: Picture) -> Image.Image:
    """Small and soft, from 0 to 255."""
    for model in (*detr.MODELS, deconvnet.for_objects):
        model()
    return _mask(content.rgb())


@gpu_calls.on_gpu(seconds=SECONDS)
def _mask(image: Image.Image) -> Image.Image:
    found = survivors(detr.at_size(image, SHORT_SIDE)[-detr.QUERIES :], LEAST_SCORE, iou=0.5).placed(0, 0, *image.size)
    is_living = torch.tensor([label in LIVING for label in found.labels], dtype=torch.bool)
    found = found[is_living & (boxes.sizes(found.boxes) >= 2).all(1)]
    found = found[boxes.sizes(found.boxes).prod(1).argsort(descending=True)]
    ellipse, size = 0.8 - np.hypot(*np.mgrid[-1:1:32j, -1:1:32j]), pictures.fit(image.size, SIDE)
    mask = np.zeros(size[::-1], bool)
    for index, window in enumerate(crops.windows(found.boxes).tolist()):
        logits = objects.mask_logits(image, image.size, found[index : index + 1], True) if index < MASKED else ellipse
        mask |= on_canvas(as_bytes(logits), window, image.size, size) >= 128
    return Image.fromarray(np.uint8(255) * mask).filter(ImageFilter.GaussianBlur(1))


def protection(content: Picture, amount: float, size: tuple[int, int]) -> Tensor:
    """(1, 1, H, W) on the device: the mask times `amount`. No network runs for an amount of 0."""
    if not amount:
        return torch.zeros(1, 1, *size[::-1], device=device.current())
    mask = np.array(mask_of(content).resize(size, Image.Resampling.BILINEAR))
    return torch.from_numpy(mask).to(device.current())[None, None] * (amount / 255)
