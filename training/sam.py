"""Make model-labelled masks with SAM ViT-B for the VOC training pictures that have only boxes."""

import argparse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import masks_to_boxes
from transformers import SamModel

from pipelines import boxes
from pipelines.classes import VOID
from pipelines.images import pictures, tensors
from pipelines.networks import device, models
from training import datasets

REPO, SIDE = "facebook/sam-vit-base", 1024


@models.model("SAM")
def network() -> SamModel:
    models.hub_file(REPO, "config.json")
    return SamModel.from_pretrained(models.hub_file(REPO).parent, dtype=torch.float32).to(device.current())


@torch.inference_mode()
def masks(image: Image.Image, prompts: Tensor, several: bool = False) -> tuple[Tensor, Tensor]:
    """For (N, 4) pixel boxes → (N, K, H, W) masks and SAM's (N, K) trust in them. K is 3 if `several`, else 1."""
    width, height = pictures.fit(image.size, SIDE)
    pixels = tensors.normalise(F.interpolate(tensors.as_batch(image), (height, width), mode="bilinear", antialias=True))
    scaled = prompts[None].to(device.current()) * SIDE / max(image.size)
    with torch.autocast("cuda", torch.bfloat16, enabled=device.is_gpu()):
        embedded = network().get_image_embeddings(F.pad(pixels, (0, SIDE - width, 0, SIDE - height)))
    output = network()(image_embeddings=embedded.float(), input_boxes=scaled, multimask_output=several)
    logits = F.interpolate(output.pred_masks[0], (max(image.size),) * 2, mode="bilinear")
    return logits[..., : image.height, : image.width] > 0, output.iou_scores[0]


def instance_map(sample: datasets.Sample) -> np.ndarray:
    """Thing i is i + 1. Of SAM's three masks it takes the one that best fills the true box; if none does, void."""
    truth = torch.tensor([thing.box for thing in sample.labels.objects])
    options, trust = (each.cpu() for each in masks(pictures.over_white(pictures.decode(sample.path)), truth, True))
    instances = np.zeros(options.shape[-2:], np.uint8)
    for index in boxes.sizes(truth).prod(1).argsort(descending=True).tolist():
        found = options[index].flatten(1).any(1)
        fit = torch.zeros(len(found))
        fit[found] = boxes.iou(masks_to_boxes(options[index][found]), truth[index : index + 1])[:, 0]
        best = (2 * fit + trust[index]).argmax()
        x1, y1, x2, y2 = truth[index].round().int().tolist()
        window = instances[y1:y2, x1:x2]
        if fit[best] >= 0.7:
            window[options[index, best, y1:y2, x1:x2].numpy()] = index + 1
        else:
            window[window == 0] = VOID
    return instances


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voc", type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs/masks"))
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    torch.set_float32_matmul_precision("high")
    masked = {sample.path for split in ("train", "val") for sample in datasets.voc(options.voc, "Segmentation", split)}

    def label(sample: datasets.Sample) -> None:
        target = options.out / f"{sample.path.stem}.png"
        if sample.path not in masked and not target.exists():
            Image.fromarray(instance_map(sample)).save(target)

    with ThreadPoolExecutor(8 if device.is_gpu() else 1) as pool:
        list(pool.map(label, datasets.voc(options.voc, "Main", "train")))


if __name__ == "__main__":
    main()
