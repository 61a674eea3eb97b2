"""Train the SSD head on VOC's boxes, with the anchors, labelling and offsets that the Anchors tab shows."""

from pathlib import Path

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from pipelines import boxes
from pipelines.anchors.labelling import match
from pipelines.classes import VOC
from pipelines.detect import detr, ssd
from pipelines.detect.loss import detection_loss
from pipelines.networks import device
from pipelines.teach.views import seen_through
from training import datasets, loop
from training.windows import Pictures, random_mirror, uniform


def in_windows(windows: Tensor, mirror: Tensor, truth: Tensor) -> Tensor:
    """(N, G, 4) pixel boxes as fractions of their window, mirrored where `mirror` is -1."""
    seen = seen_through(windows, truth)
    return torch.where(mirror[:, None, None] < 0, boxes.mirrored(seen), seen)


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
        maps = ssd.features(detr.backbone(), device.place(store.cut(index, windows, (ssd.SIDE, ssd.SIDE), mirror)[0]))
        with device.autocast():
            logits, offsets = head(*maps)
        targets = match(anchors, in_windows(windows, mirror, truth[index])).targets(classes[index])
        return detection_loss(logits, offsets, anchors, targets)

    loop.train(head, batch_loss, options, rate=1.5e-3)


if __name__ == "__main__":
    main()
