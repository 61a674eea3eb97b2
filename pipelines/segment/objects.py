"""Instance-wise inference: DeconvNet runs on each proposal, and the proposal gives the class."""

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torchvision.ops import roi_align

from pipelines import classes, limits
from pipelines.boxes import Detections
from pipelines.cache import remembered
from pipelines.errors import LabError
from pipelines.images import tensors
from pipelines.images.pictures import Picture
from pipelines.labels.drawn import read_boxes
from pipelines.networks import device, gpu_calls
from pipelines.segment import crops, deconvnet, proposals
from pipelines.segment.merging import Masks, as_bytes
from pipelines.teach.detector import TaughtDetector

BOX_SECONDS = 0.02  # of a GPU, with room to spare
SECONDS = 1 + BOX_SECONDS * 2 * limits.PROPOSALS  # for the most that one picture can need
CROPS_AT_ONCE = {"cpu": 2, "cuda": 32}


@gpu_calls.one_call(SECONDS)
def segment(
    picture: Picture, prompts: str = "", boxes: str = "", detector: bool = True, taught: TaughtDetector | None = None
) -> Masks:
    """Masks for the drawn `boxes`, and for what `prompts` or, without any, the detector finds."""
    drawn = read_boxes(boxes, picture.size)
    if len(drawn) > limits.PROPOSALS:
        raise LabError(f"At most {limits.PROPOSALS} boxes can be segmented at once.")
    found = drawn[:0]
    if prompts.strip():
        found = proposals.prompted(picture, prompts)
    elif detector:
        found = proposals.of_taught(picture, taught) if taught else proposals.detected(picture)
    parts = [found, *(drawn[index : index + 1] for index in range(len(drawn)))]  # so that a new box runs alone
    joined = Detections.joined(parts)
    logits = np.concatenate([_remembered_logits(picture, part) for part in parts])
    return Masks(picture.size, joined, crops.windows(joined.boxes), logits, classes.numbers(joined.labels))


@remembered(
    100 * limits.MB,
    lambda logits: logits.nbytes + 1000,
    lambda picture, found: (picture, str(found.rows()), device.current()),
    portable=True,
)
def _remembered_logits(picture: Picture, found: Detections) -> np.ndarray:
    if not found:
        return np.zeros((0, crops.SIDE, crops.SIDE), np.uint8)
    deconvnet.for_objects()
    return mask_logits(picture.rgb(), picture.size, found)


@gpu_calls.on_gpu(seconds=lambda _, __, found: BOX_SECONDS * len(found))
@torch.inference_mode()
def mask_logits(image: Image.Image, size: tuple[int, int], found: Detections) -> np.ndarray:
    """(N, side, side) logit bytes, for boxes in the pixels of a picture of `size`."""
    network, (pixels, hints) = deconvnet.for_objects(), inputs(image, size, found)

    def run(batch: Tensor, hint: Tensor) -> Tensor:
        return network.decoder(network.encoder.encode(device.place(batch)), hint)[:, 0].float()

    logits, at_once = [], CROPS_AT_ONCE[device.current().type]
    for batch, hint in zip(pixels.split(at_once), hints.split(at_once), strict=True):
        logits.append(run(batch, hint))
        if device.precision() == torch.bfloat16:  # hardware that is fast enough to look twice
            logits[-1] = (logits[-1] + run(batch.flip(-1), hint).flip(-1)) / 2
    return as_bytes(torch.cat(logits))


def inputs(image: Image.Image, size: tuple[int, int], found: Detections) -> tuple[Tensor, Tensor]:
    """The normalised crops, which are 0 outside the picture, and their hints."""
    windows = (crops.windows(found.boxes) * torch.tensor(image.size * 2) / torch.tensor(size * 2)).to(device.current())
    pixels = roi_align(tensors.normalise(tensors.as_batch(image)), [windows], crops.SIDE, aligned=True)
    return pixels, crops.class_hints(found.labels)[:, None].to(device.current())
