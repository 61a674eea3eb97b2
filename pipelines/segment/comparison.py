"""The paper's comparison: instance-wise DeconvNet, whole-picture FCN-8s, and the mean of their probabilities."""

import numpy as np
import torch
from PIL import Image

from pipelines import classes, limits
from pipelines.boxes import Detections
from pipelines.cache import remembered
from pipelines.classes import VOC
from pipelines.images.pictures import Picture
from pipelines.networks import device, gpu_calls, vgg
from pipelines.segment import fcn, street
from pipelines.segment.merging import PROBABILITY, Masks, as_bytes


def compare(picture: Picture, deconvnet: Masks) -> dict[str, Masks]:
    fcn.head()
    alone = dict(zip(("background", *VOC), _remembered_probabilities(picture), strict=True))
    shape = alone["background"].shape
    ours: dict[str, torch.Tensor] = {}
    for label, (where, logits) in zip(deconvnet.proposals.labels, deconvnet.pasted((shape[1], shape[0])), strict=True):
        plane = ours.setdefault(label, torch.zeros(shape))
        plane[where] = plane[where].maximum(torch.from_numpy(PROBABILITY[np.asarray(logits)]).float())
    ours["background"] = 1 - torch.stack([torch.zeros(shape), *ours.values()]).amax(0)
    # FCN knows only VOC's classes, so it has no vote on the others.
    mean = ours | {name: (plane + ours.get(name, 0)) / 2 for name, plane in alone.items()}
    return {"DeconvNet": deconvnet, "FCN-8s": _as_masks(alone, picture), "Ensemble": _as_masks(mean, picture)}


@remembered(100 * limits.MB, lambda planes: planes.nbytes, lambda picture: (picture, device.current()), portable=True)
def _remembered_probabilities(picture: Picture) -> torch.Tensor:
    return _fcn_probabilities(picture.rgb())


@gpu_calls.on_gpu(seconds=1)
@torch.inference_mode()
def _fcn_probabilities(image: Image.Image) -> torch.Tensor:
    return fcn.head()(vgg.vgg16().encode(street.scene(image)))[0].float().softmax(0).cpu()


def _as_masks(planes: dict[str, torch.Tensor], picture: Picture) -> Masks:
    """Each class that wins somewhere, by its lead over the best of the others."""
    scores = (torch.stack(list(planes.values())) + 1e-6).log()
    first, second = scores.topk(2, dim=0).values
    lead = torch.where(scores == first, scores - second, scores - first)
    kept = [index for index, name in enumerate(planes) if name != "background" and lead[index].max() > 0]
    names = [list(planes)[index] for index in kept]
    whole = Detections.of([[0, 0, *picture.size]] * len(kept), names)
    return Masks(picture.size, whole, whole.boxes, list(as_bytes(lead[kept])), classes.numbers(names))
