"""SAM 2.1 tiny (Ravi et al., 2024). A picture is encoded once, and each prompt then takes milliseconds on the CPU."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from pipelines import limits
from pipelines.boxes import Box
from pipelines.cache import remembered
from pipelines.cutout import hiera, sam_decoder
from pipelines.cutout.sam_decoder import MaskDecoder, PromptEncoder
from pipelines.cutout.steps import Click
from pipelines.images import tensors
from pipelines.images.pictures import Picture
from pipelines.networks import device, gpu_calls, models

REPO = "facebook/sam2.1-hiera-tiny"
# It learnt from pictures stretched to 1024x1024. One that keeps its shape does as well with two thirds of the pixels.
PIXELS, WIDEST = 832**2, 3
SECONDS = 0.5  # of a GPU, with room to spare


class Sam(NamedTuple):
    encoder: hiera.Encoder
    prompter: PromptEncoder
    decoder: MaskDecoder


class Embedding(NamedTuple):
    fine: Tensor
    middle: Tensor
    coarse: Tensor
    places: Tensor


@models.model("SAM 2.1")
def network() -> Sam:
    weights = models.pretrained(REPO)
    _fold_into_the_pyramid(weights)

    def part[Network: nn.Module](module: type[Network], prefix: str) -> Network:
        with torch.device("meta"):
            empty = module()
        return models.fill(empty, {name: weights[f"{prefix}.{name}"] for name in empty.state_dict()})

    return Sam(
        device.frozen(part(hiera.Encoder, "vision_encoder")),
        part(PromptEncoder, "prompt_encoder").requires_grad_(False),
        device.frozen_on_cpu(part(MaskDecoder, "mask_decoder")),
    )


def _fold_into_the_pyramid(weights: dict[str, Tensor]) -> None:
    """The linear steps between its 1x1 convolutions and the decoder: two narrowings, and two constants."""
    lateral = "vision_encoder.neck.convs"
    for level, narrowing in ((3, "mask_decoder.conv_s0"), (2, "mask_decoder.conv_s1")):
        matrix = weights[f"{narrowing}.weight"].flatten(1)
        weights[f"{lateral}.{level}.weight"] = torch.tensordot(matrix, weights[f"{lateral}.{level}.weight"], 1)
        weights[f"{lateral}.{level}.bias"] = matrix @ weights[f"{lateral}.{level}.bias"] + weights[f"{narrowing}.bias"]
    constants = weights["no_memory_embedding"] + weights["prompt_encoder.no_mask_embed.weight"]
    weights[f"{lateral}.1.bias"] = weights[f"{lateral}.1.bias"] + constants.flatten()


@remembered(
    100 * limits.MB,
    lambda embedding: sum(each.nbytes for each in embedding),
    lambda picture: (picture, device.current()),
    portable=True,
)
def embedding_of(picture: Picture) -> Embedding:
    network()
    aspect = min(max(picture.width / picture.height, 1 / WIDEST), WIDEST)
    width, height = (32 * round(math.sqrt(PIXELS * ratio) / 32) for ratio in (aspect, 1 / aspect))
    return embed(picture.rgb().resize((width, height), Image.Resampling.BILINEAR))


@gpu_calls.on_gpu(seconds=SECONDS)
@torch.inference_mode()
def embed(image: Image.Image) -> Embedding:
    maps = network().encoder(device.place(tensors.normalise(tensors.as_batch(image))))
    places = network().prompter.grid(*maps[-1].shape[-2:])
    return Embedding(*(each.to("cpu", device.cpu_precision()) for each in (*maps, places)))


@gpu_calls.on_cpu
@torch.inference_mode()
def ask(
    embedding: Embedding, size: tuple[int, int], box: Box | None, clicks: Sequence[Click] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """`MaskDecoder`'s masks and expected IoUs, for prompts in the pixels of a picture of `size`."""
    points = [(click.point, sam_decoder.KEEP if click.keep else sam_decoder.DROP) for click in clicks]
    if box:
        points += [(box[:2], sam_decoder.TOP_LEFT), (box[2:], sam_decoder.BOTTOM_RIGHT)]
    places, kinds = map(torch.tensor, zip(*points, strict=True))
    prompt = network().prompter(places / torch.tensor(size), kinds).to(embedding.coarse.dtype)
    logits, scores = network().decoder(prompt, *embedding)
    return logits.float().contiguous().numpy(), scores.float().numpy()
