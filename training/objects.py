"""Train the object DeconvNet's decoder on crops around single objects."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from pipelines import boxes
from pipelines.classes import VOID
from pipelines.networks import device, vgg
from pipelines.segment import crops, deconvnet
from training import loop, masks
from training.windows import Pictures, random_mirror, uniform

SOURCE_WEIGHT = {0: 2.5, crops.MODEL_LABELLED: 1.0, crops.POLYGON: 1.3}
FEWEST_PIXELS = 150


def mask_loss(logits: Tensor, truth: Tensor, scored: Tensor) -> Tensor:
    """Cross-entropy plus one minus a soft IoU, which makes thin objects count as much as fat ones."""
    entropy = F.binary_cross_entropy_with_logits(logits, truth, scored, reduction="sum") / scored.sum()
    guess = logits.sigmoid() * scored
    shared = (guess * truth).sum((1, 2))
    return entropy + 1 - ((shared + 1) / ((guess + truth).sum((1, 2)) - shared + 1)).mean()


def occlude(pixels: Tensor, truth: Tensor, scored: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Copy-paste (Ghiasi et al., 2021): put another crop's object in front of, or behind, half of the objects."""
    count = len(pixels)
    zoom = torch.eye(2, device=pixels.device) * uniform(0.8, 2.2, count, 1, 1)
    grid = F.affine_grid(torch.cat([zoom, uniform(-1.2, 1.2, count, 2, 1)], dim=2), list(pixels.shape), False)
    other = F.grid_sample(torch.cat([pixels, truth[:, None]], dim=1).roll(1, 0), grid, align_corners=False)
    cover, chance = other[:, 3], uniform(0, 1, count, 1, 1)
    hidden = (cover * truth).sum((1, 2), keepdim=True) / (truth.sum((1, 2), keepdim=True) + 1)
    in_front = (chance < 0.35) & (hidden < 0.6)
    cover = torch.where(in_front, cover, cover * (1 - truth) * scored) * (chance < 0.5)
    covered = (cover > 0.5).float()
    return pixels.lerp(other[:, :3], cover[:, None]), truth * (1 - covered), scored.maximum(covered)


def main() -> None:
    options = masks.add_arguments(loop.arguments(__doc__, "objects", steps=10_000, batch=64)).parse_args()
    masked = masks.gather(options)
    store = Pictures([each.path for each in masked], [each.instances for each in masked])
    rows = []
    for index, each in enumerate(masked):
        areas = np.bincount(each.instances.ravel(), minlength=256)[1:]
        for number, (thing, area) in enumerate(zip(each.objects, areas, strict=False), 1):
            if area >= FEWEST_PIXELS:
                weight = (
                    SOURCE_WEIGHT[each.source] * min(1, area / 4000) ** 0.4 * (0.6 if thing.name == "person" else 1)
                )
                rows.append([index, number, int(crops.class_hints([thing.name])), each.source, weight, *thing.box])
    table = torch.tensor(rows, dtype=torch.float32, device=device.current())
    print(f"{len(table)} objects in {len(masked)} pictures")
    decoder, count = deconvnet.Decoder(deconvnet.OBJECTS), options.batch

    def batch_loss() -> Tensor:
        drawn = table[table[:, 4].multinomial(count, replacement=True)]
        (index, number, hint, source), box = drawn[:, :4].long().T, drawn[:, 5:]
        # A detector's box is a little off, and a drawn one has no class.
        box = box + torch.randn_like(box) * boxes.sizes(box).repeat(1, 2) * uniform(0, 0.07, count, 1)
        hints = torch.stack([hint * (uniform(0, 1, count) > 0.25), source], dim=1)
        pixels, labels = store.cut(index, crops.windows(box), (crops.SIDE,) * 2, random_mirror(count), turn=0.12)
        pixels, truth, scored = occlude(pixels, (labels == number[:, None, None]).float(), (labels != VOID).float())
        *fine, coarsest = vgg.vgg16().encode(device.place(pixels))
        with device.autocast():
            logits = decoder([*fine, coarsest._replace(pooled=F.dropout2d(coarsest.pooled, 0.1))], hints)
        return mask_loss(logits[:, 0].float(), truth, scored)

    loop.train(decoder, batch_loss, options, rate=3e-3)


if __name__ == "__main__":
    main()
