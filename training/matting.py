"""Train the matting network on composites of VOC's objects."""

import random
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from pipelines.images import pictures
from pipelines.matting.network import Matter
from pipelines.networks import device
from training import composites, datasets, loop

EDGES_AN_OUTLINE = 8


def loss_of(network: Matter, batch: composites.Batch) -> Tensor:
    """Absolute errors, which leave a doubtful pixel clear or opaque where squares would leave a haze."""
    with device.autocast():
        alpha, colours = network(batch.pixels, batch.mask)
    # An overshoot past a true 0 or 1 is right, since it is clipped.
    is_clipped = ((batch.alpha == 0) & (alpha < 0)) | ((batch.alpha == 1) & (alpha > 1))
    error = (alpha - batch.alpha) * batch.known * ~is_clipped
    detail = error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()
    seen = alpha.detach().clamp(0, 1) * batch.is_composite
    fringe = (seen * (colours - batch.colours).abs()).mean()
    return 10 * torch.stack([error.abs().mean(), error.square().mean() / 2, detail / 2, 3 * fringe])


def main() -> None:
    parser = loop.arguments(__doc__, "matting", steps=9000, batch=12)
    parser.add_argument("voc", type=Path, help="a VOCdevkit year folder")
    parser.add_argument("--outlines", type=int, default=1500, help="how many to take edges from")
    options = parser.parse_args()
    random.seed(0), np.random.seed(0), torch.manual_seed(0)  # type: ignore[func-returns-value]
    samples = datasets.voc(options.voc, "Segmentation", "train")
    photos = [pictures.over_white(pictures.decode(sample.path)) for sample in samples]
    maps = [datasets.voc_instances(sample)[0] for sample in samples]
    sources = random.choices(list(zip(photos, maps, strict=True)), k=options.outlines)
    bank = torch.stack([edge for source in sources for edge in composites.edges(*source, photos, EDGES_AN_OUTLINE)])
    network = Matter()
    torch.nn.init.zeros_(network.leave.weight)

    def batch_loss() -> Tensor:
        batch = composites.batch(bank, photos, options.batch)
        return loss_of(network, composites.Batch(*(each.to(device.current()) for each in batch)))

    loop.train(network, batch_loss, options, rate=4e-3)


if __name__ == "__main__":
    main()
