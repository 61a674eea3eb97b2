"""Instance-wise inference: DeconvNet runs on each proposal, and the proposal gives the class."""

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torchvision.ops import roi_align

from pipelines import limits
from pipelines.boxes import Box, Detections
from pipelines.cache import remembered
from pipelines.errors import LabError
from pipelines.images import tensors
from pipelines.images.pictures import Picture
from pipelines.labels.drawn import read_boxes
from pipelines.networks import device, gpu_calls
from pipelines.segment import crops, deconvnet, overlaps, proposals, tidying
from pipelines.segment.merging import Masks, as_bytes
from pipelines.segment.settings import SegmentSettings

BOX_SECONDS = 0.02  # of a GPU, with room to spare
SECONDS = 1 + BOX_SECONDS * 2 * limits.PROPOSALS  # for the most that one picture can need
LEANING = 0.6  # a logit, towards the object: the network draws a little inside its outline
DEFAULT = SegmentSettings()


@gpu_calls.one_call(SECONDS)
def segment(picture: Picture, settings: SegmentSettings = DEFAULT) -> Masks:
    """Masks for what the detector or the prompts find, and then for the drawn boxes."""
    drawn = read_boxes(settings.boxes, picture.size)
    if len(drawn) > limits.PROPOSALS:
        raise LabError(f"At most {limits.PROPOSALS} boxes can be segmented at once.")
    found = proposals.propose(picture, settings)
    joined = Detections.joined([found, drawn])
    own = np.array([own_logits(picture, rounded(box), label) for box, label, _ in joined.rows()], np.uint8)
    is_drawn = np.arange(len(joined)) >= len(found)
    return overlaps.resolved(picture.size, joined, own.reshape(-1, crops.SIDE, crops.SIDE), is_drawn)


def rounded(box: list[float]) -> Box:
    """As the page has it, so that a box that comes back from there is known."""
    x1, y1, x2, y2 = (round(value, 2) for value in box)
    return x1, y1, x2, y2


@remembered(100 * limits.MB, lambda logits: logits.nbytes, lambda *given: (*given, device.current()), portable=True)
def own_logits(picture: Picture, box: Box, label: str) -> np.ndarray:
    """(side, side) logit bytes over the box's window, whatever else is in the picture."""
    deconvnet.for_objects()
    proposal = Detections.of([box], [label])
    logits = mask_logits(picture.rgb(), picture.size, proposal) + LEANING
    window = crops.windows(proposal.boxes)[0].tolist()
    return as_bytes(tidying.tidied(logits - tidying.spill_costs(box, window, logits.shape)))


@gpu_calls.on_gpu(seconds=BOX_SECONDS)
@torch.inference_mode()
def mask_logits(image: Image.Image, size: tuple[int, int], proposal: Detections, is_rough: bool = False) -> np.ndarray:
    """For a box in the pixels of a picture of `size`."""
    network, (pixels, hints) = deconvnet.for_objects(), inputs(image, size, proposal)
    looks_twice = not is_rough and device.precision() == torch.bfloat16  # on hardware that is fast enough
    if looks_twice:
        pixels, hints = torch.cat([pixels, pixels.flip(-1)]), hints.repeat(2, 1)
    logits = network.decoder(network.encoder.encode(device.place(pixels)), hints)[:, 0].float()
    return ((logits[0] + logits[1].flip(-1)) / 2 if looks_twice else logits[0]).cpu().numpy()


def inputs(image: Image.Image, size: tuple[int, int], proposal: Detections) -> tuple[Tensor, Tensor]:
    """One proposal's normalised crop, which is 0 outside the picture, and its hint."""
    window = crops.windows(proposal.boxes) * torch.tensor(image.size * 2) / torch.tensor(size * 2)
    around = (window[0] + torch.tensor([-2, -2, 2, 2])).clamp(torch.zeros(4), torch.tensor(image.size * 2)).int()
    part = tensors.normalise(tensors.as_batch(image.crop(tuple(around.tolist()))))
    pixels = roi_align(part, [(window - around[:2].repeat(2)).to(part.device)], crops.SIDE, aligned=True)
    return pixels, crops.class_hints(proposal.labels)[:, None].to(part.device)
