"""The tutorials' plain style transfer, and the score of any result. Neither uses the product's fast paths."""

import functools

import torch
import torchvision
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from pipelines.images import pictures, tensors
from pipelines.networks import models

CONTENT, STYLES = 20, (1, 6, 11, 18, 25)  # relu4_2, and relu1_1 to relu5_1


@functools.cache
def network(where: str) -> torch.nn.Sequential:
    layers = torchvision.models.vgg.make_layers(torchvision.models.vgg.cfgs["D"])
    layers.load_state_dict(models.pretrained("timm/vgg16.tv_in1k", "features."))
    return layers[: STYLES[-1] + 1].eval().requires_grad_(False).to(where)


def _pixels(image: Image.Image, side: int, where: str) -> Tensor:
    resized = image.convert("RGB").resize(pictures.fit(image.size, side), Image.Resampling.LANCZOS)
    return (tensors.as_bytes(resized)[None] / 255).contiguous().to(where)


def _features(pixels: Tensor) -> tuple[Tensor, list[Tensor]]:
    x, grams = tensors.normalise(pixels), []
    for index, layer in enumerate(network(pixels.device.type).children()):
        x = layer(x)
        if index == CONTENT:
            content = x
        if index in STYLES:
            rows = x[0].flatten(1)
            grams.append(rows @ rows.T / rows.shape[1])
    return content, grams


def stylize(photo: Image.Image, painting: Image.Image, where: str = "cpu", evaluations: int = 300) -> Image.Image:
    """VGG-16 in fp32 at 512 px, from the photo, by L-BFGS with a history of 100."""
    pixels = _pixels(photo, 512, where)
    wanted, wanted_grams = _features(pixels)[0], _features(_pixels(painting, 512, where))[1]
    optimiser = torch.optim.LBFGS(
        [pixels.requires_grad_()], max_iter=evaluations, max_eval=evaluations, tolerance_grad=0, tolerance_change=0
    )

    def evaluate() -> Tensor:
        pixels.data.clamp_(0, 1)
        optimiser.zero_grad()
        content, grams = _features(pixels)
        loss = F.mse_loss(content, wanted) + 5 * sum(map(F.mse_loss, grams, wanted_grams))
        loss.backward()
        return loss

    optimiser.step(evaluate)
    return tensors.as_image(pixels[0])


def score(result: Image.Image, photo: Image.Image, painting: Image.Image, where: str = "cpu") -> tuple[float, float]:
    """Content and style distance, each averaged over 512, 256 and 128 px."""
    distances = []
    for side in (512, 256, 128):
        reference = _pixels(photo, side, where)
        sized = result.resize((reference.shape[3], reference.shape[2]), Image.Resampling.LANCZOS)
        content, grams = _features(_pixels(sized, side, where))
        wanted, wanted_grams = _features(reference)[0], _features(_pixels(painting, side, where))[1]
        style = sum((a - b).norm() / b.norm() for a, b in zip(grams, wanted_grams, strict=True)) / len(grams)
        distances.append([float((content - wanted).norm() / wanted.norm()), float(style)])
    content_distance, style_distance = torch.tensor(distances).mean(0).tolist()
    return content_distance, style_distance


@torch.no_grad()
def fine_distance(result: Image.Image, painting: Image.Image) -> float:
    """The style distance on the first three layers at 100%. The painting is never enlarged."""
    sized = painting.resize(
        pictures.fit(painting.size, min(max(painting.size), max(result.size))), Image.Resampling.LANCZOS
    )
    return float(
        torch.stack([(a - b).norm() / b.norm() for a, b in zip(*map(_fine_grams, (result, sized)), strict=True)]).mean()
    )


def _fine_grams(image: Image.Image, rows: int = 512) -> list[Tensor]:
    """Over bands, which a poster needs to fit in memory."""
    bands = []
    for band in tensors.as_bytes(image)[None].tensor_split(-(-image.height // rows), 2):
        x, grams = tensors.normalise(band / 255), []
        for index, layer in enumerate(network("cpu")[: STYLES[2] + 1].children()):
            x = layer(x)
            if index in STYLES:
                grams.append(x[0].flatten(1) @ x[0].flatten(1).T / x[0, 0].numel())
        bands.append(grams)
    return [torch.stack(layer).mean(0) for layer in zip(*bands, strict=True)]
