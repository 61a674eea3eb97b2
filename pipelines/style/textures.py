"""What each layer's Gram matrix holds: the texture that grows from noise when it alone is matched."""

import torch
from PIL import Image

from pipelines import host
from pipelines.cache import remembered
from pipelines.images import tensors
from pipelines.images.pictures import Picture
from pipelines.networks import device, gpu_calls, vgg
from pipelines.style import losses, sources
from pipelines.style.descent import Descent

SIDE, SOURCE_SIDE, STEPS = 128, 256, 30


@remembered(30, key=lambda picture: (picture, device.current()))
def of_each_layer(picture: Picture) -> dict[str, Image.Image]:
    vgg.vgg16()
    return _grown(picture)


@gpu_calls.on_gpu(seconds=3)
def _grown(picture: Picture) -> dict[str, Image.Image]:
    network, source = vgg.vgg16(), sources.painting(picture, SOURCE_SIDE, 1)
    noise = torch.randn(1, 3, SIDE, SIDE, generator=torch.Generator().manual_seed(0)).to(source.device)
    textures = {}
    for layer, wanted in zip(
        losses.STYLE_LAYERS, losses.grams_of(network, [(source, 1)], losses.STYLE_LAYERS), strict=True
    ):
        descent = Descent((source.mean((2, 3), keepdim=True) + 0.02 * noise).clamp(0, 1), first_step=0.05)
        for _ in range(STEPS):
            host.current.give_way()
            pixels = descent.pixels.detach().requires_grad_()
            loss = losses.style([losses.gram(losses.activations(network, pixels, [layer])[layer])], [wanted])
            descent.step(loss.detach(), torch.autograd.grad(loss, pixels)[0].contiguous())
        textures[layer] = tensors.as_image(descent.pixels[0])
    return textures
