"""Train the SSD head on VOC's boxes, with the anchors, labelling and offsets that the Anchors tab shows."""

from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence
from torchvision.ops import generalized_box_iou_loss

from pipelines import boxes
from pipelines.anchors.labelling import match
from pipelines.classes import VOC
from pipelines.detect import ssd
from pipelines.networks import device
from training import datasets, loop
from training.windows import Pictures, random_mirror, uniform


def detection_loss(logits: Tensor, offsets: Tensor, anchors: Tensor, truth: Tensor, classes: Tensor) -> Tensor:
    """Quality focal loss (Li et al., 2020) in place of hard-negative mining: a score learns its box's IoU."""
    labels, wanted = match(anchors, truth).targets(classes)
    positive = labels > 0
    found, true = boxes.decode_offsets(anchors, offsets.clamp(-30, 30)), boxes.decode_offsets(anchors, wanted)
    quality = boxes.iou(found.detach()[..., None, :], true[..., None, :])[..., 0]
    target = F.one_hot(labels, len(VOC) + 1)[..., 1:] * quality
    entropy = F.binary_cross_entropy_with_logits(logits, target, reduction="none")
    focal = (entropy * (logits.sigmoid() - target).square()).sum()
    placing = generalized_box_iou_loss(found, true) + 0.05 * F.smooth_l1_loss(offsets, wanted, reduction="none").sum(-1)
    return (focal + (placing * positive).sum()) / positive.sum().clamp(min=1)


def seen_through(windows: Tensor, mirror: Tensor, truth: Tensor) -> Tensor:
    """(N, G, 4) pixel boxes as fractions of their window. Those mostly outside it become empty."""
    extent = boxes.sizes(windows)[:, None]
    centre = (boxes.centres(truth) - boxes.centres(windows)[:, None]) / extent
    centre[..., 0] *= mirror[:, None]
    whole = boxes.corners(centre + 0.5, boxes.sizes(truth) / extent)
    seen = whole.clamp(0, 1)
    return seen * (boxes.sizes(seen).prod(-1) > 0.25 * boxes.sizes(whole).prod(-1))[..., None]


def main() -> None:
    parser = loop.arguments(__doc__, "ssd", steps=5000, batch=48)
    parser.add_argument("voc", type=Path, help="a VOCdevkit year folder")
    options = parser.parse_args()
    samples = datasets.voc(options.voc, "Main", "train")
    store, things = Pictures([sample.path for sample in samples]), [sample.labels.objects for sample in samples]
    truth = pad_sequence([torch.tensor([t.box for t in each], dtype=torch.float32) for each in things], True)
    classes = pad_sequence([torch.tensor([VOC.index(t.name) for t in each]) for each in things], True)
    truth, classes, anchors = (each.to(device.current()) for each in (truth, classes, ssd.ANCHORS))
    head, count = ssd.Head(), options.batch

    def batch_loss() -> Tensor:
        index, mirror = store.draw(count), random_mirror(count)
        extent = store.sizes[index] * (uniform(-0.55, 0.65, count, 1) + uniform(-0.2, 0.2, count, 2)).exp()
        windows = store.random_windows(index, extent)
        maps = ssd.features(store.cut(index, windows, (ssd.SIDE, ssd.SIDE), mirror)[0])
        with device.autocast():
            logits, offsets = head(*maps)
        return detection_loss(logits, offsets, anchors, seen_through(windows, mirror, truth[index]), classes[index])

    loop.train(head, batch_loss, options, rate=1.5e-3)


if __name__ == "__main__":
    main()
