"""A matte carried over to the photo's own size, or to any part of it."""

import numpy as np
import torch
from PIL import Image, ImageChops
from scipy import ndimage
from torch import Tensor
from torch.nn import functional as F

from pipelines.boxes import Box
from pipelines.images import tensors
from pipelines.matting import network
from pipelines.matting.edges import Matte, Window
from pipelines.matting.surroundings import coarse, fine, spread
from pipelines.networks import gpu_calls

ROWS_AT_ONCE = 512


def cut_out(found: Matte, pixels: Image.Image, box: Box) -> Image.Image:
    """As RGBA. `pixels` shows `box` of the working picture, in as much detail as is wanted."""
    if pixels.size == (box[2] - box[0], box[3] - box[1]):
        cut = Image.merge("RGBA", (*found.colours.crop(box).split(), found.alpha.crop(box)))
    else:
        cut = _enlarged(found, pixels.convert("RGBA"), box)
    if pixels.mode == "RGBA":  # where the file is not opaque, it has been cut out already
        own = pixels.getchannel("A")
        alpha = ImageChops.darker(cut.getchannel("A"), own)
        cut.paste(pixels, mask=own.point(lambda value: 255 * (value < 255)))
        cut.putalpha(alpha)
    return cut


@gpu_calls.on_cpu
@torch.inference_mode()
def _enlarged(found: Matte, cut: Image.Image, box: Box) -> Image.Image:
    """Along the edge, the detail that the working size lacked goes to the alpha as far as it lies along the line from
    the background's colour to the object's. Only those pixels are looked at."""
    alpha = np.asarray(found.alpha)
    lowest = ndimage.minimum_filter(alpha, 3)
    is_edge = (ndimage.maximum_filter(alpha, 3) > 0) & (lowest < 255)
    kinds = Image.fromarray(np.where(is_edge, np.uint8(1), lowest)).resize(cut.size, Image.Resampling.NEAREST, box)
    cut.putalpha(kinds)
    if not (window := Image.fromarray(is_edge).getbbox()):
        return cut
    fields = _fields(found, window)
    scale = np.subtract(box[2:], box[:2]) / cut.size
    for top in range(0, cut.height, ROWS_AT_ONCE):
        strip = np.array(cut.crop((0, top, cut.width, min(cut.height, top + ROWS_AT_ONCE))))
        rows, columns = np.nonzero(strip[..., 3] == 1)
        places = box[:2] + (np.stack([columns, rows + top], 1) + 0.5) * scale
        grid = torch.from_numpy(2 * (places - window[:2]) / np.subtract(window[2:], window[:2]) - 1).float()
        sampled = F.grid_sample(fields, grid[None, None], padding_mode="border", align_corners=False)[0, :, 0]
        strip[rows, columns] = _detailed(torch.from_numpy(strip[rows, columns, :3]).T / 255, sampled).T.numpy()
        cut.paste(Image.fromarray(strip), (0, top))
    return cut


def _fields(found: Matte, window: Window) -> Tensor:
    """(1, 10, H, W): the photo, the object's colours, the alpha, and the object's colour less the background's."""
    photo, colours = (tensors.as_bytes(each.crop(window))[None] / 255 for each in (found.photo, found.colours))
    alpha = torch.from_numpy(np.array(found.alpha.crop(window)))[None, None] / 255
    inside, outside = (
        spread(coarse(each * weights) / (coarse(weights) + 1e-6), coarse(weights), 1, 6)
        for each, weights in ((colours, alpha), (photo, (1 - alpha) ** 4))
    )
    return torch.cat([photo, colours, alpha, fine(inside - outside, photo)], 1)


def _detailed(pixels: Tensor, fields: Tensor) -> Tensor:
    """(3, N) pixels and their (10, N) `_fields` → (4, N) bytes."""
    photo, colours, alpha, contrast = fields.split([3, 3, 1, 3])
    detail = pixels - photo
    gain = (detail * contrast).sum(0) / (contrast.square().sum(0) + 0.01)
    sharp = (alpha + gain * (10 * alpha.minimum(1 - alpha)).clamp(max=1)).clamp(0, 1)
    colours = colours + sharp * (detail - (sharp - alpha) * contrast)
    colours = pixels.lerp(colours, (network.CLEARING * (1 - sharp)).clamp(max=1))
    return (255 * torch.cat([colours, sharp]).clamp(0, 1)).round().byte()
