"""Score the shipped weights, through the same code that the app runs."""

import argparse
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import mean

import numpy as np
import torch

from pipelines import classes
from pipelines.detect.detectors import candidates
from pipelines.detect.settings import DetectSettings
from pipelines.detect.suppression import survivors
from pipelines.images.pictures import open_picture
from pipelines.labels.record import Annotation
from pipelines.networks import models
from pipelines.segment import comparison, label_maps, objects, scoring, street
from pipelines.segment.settings import SegmentSettings
from training import datasets
from training.metrics import average_precision


def report(title: str, per_class: dict[str, float]) -> None:
    print(f"{title}: {100 * mean(per_class.values()):.2f}")
    print("  " + ", ".join(f"{name} {100 * value:.1f}" for name, value in per_class.items()))


def mask_ious(found: list[np.ndarray], truth: np.ndarray) -> list[float]:
    """Mask i against instance i + 1, leaving out void pixels."""
    scored = truth != classes.VOID
    return [
        (mask & (truth == n)).sum() / max(1, ((mask | (truth == n)) & scored).sum()) for n, mask in enumerate(found, 1)
    ]


def score_objects(voc: Path) -> None:
    """On Segmentation val."""
    samples = datasets.voc(voc, "Segmentation", "val")
    _score_masks((sample.path, *datasets.voc_instances(sample)) for sample in samples)


def score_objects_on_coco(coco: Path) -> None:
    """On the VOC classes of its val split, on which nothing was tuned."""
    _score_masks((sample.path, *datasets.coco_as_voc(sample)) for sample in datasets.coco(coco, "val"))


def _score_masks(samples: Iterable[tuple[Path, np.ndarray, Sequence[Annotation]]]) -> None:
    """mIoU end to end beside FCN-8s and the ensemble, and mask IoU from true boxes, after merging."""
    counts: dict[str, np.ndarray] = {}
    ious: dict[str, list[float]] = {"with their classes": [], "alone": []}
    for path, instances, things in samples:
        picture, as_class = open_picture(path), np.full(256, classes.VOID)
        as_class[: len(things) + 1] = [0, *(classes.VOC.index(thing.name) + 1 for thing in things)]
        for name, masks in comparison.compare(picture, objects.segment(picture)).items():
            found = scoring.as_voc(masks, masks.instances())
            counts[name] = counts.get(name, 0) + scoring.confusion(as_class[instances], found)
        for name, rows in zip(ious, ([[*t.box, t.name] for t in things], [list(t.box) for t in things]), strict=True):
            merged = objects.segment(picture, SegmentSettings(boxes=json.dumps(rows), detector=False)).instances()
            ious[name] += mask_ious([merged == number for number in range(1, len(things) + 1)], instances)
    for name, total in counts.items():
        report(f"{name} mIoU", scoring.class_iou(total, label_maps.VOC_NAMES))
    for name, values in ious.items():
        print(f"Mask IoU from the true boxes {name}: {100 * mean(values):.1f} over {len(values)} objects")


def score_street(camvid: Path) -> None:
    """mIoU over the 11 classes on the test split."""
    counts = np.zeros((256, 256), int)
    for frame, truth in datasets.camvid(camvid, "test"):
        masks = street.segment(open_picture(frame))
        counts += scoring.confusion(truth, masks.labels(masks.instances()), void=len(classes.STREET) - 1)
    report("mIoU", scoring.class_iou(counts, dict(enumerate(classes.STREET[:-1]))))


def score_detector(voc: Path, model: str) -> None:
    """AP50 on Main val, after hard NMS at 0.5."""
    samples = datasets.voc(voc, "Main", "val")
    found = [survivors(candidates(open_picture(s.path), DetectSettings(model=model)), 0.01, 0.5) for s in samples]
    report("AP50", {name: average_precision(found, [s.labels for s in samples], name) for name in classes.VOC})


def score_dcgan(_: Path | None) -> None:
    """Fréchet distance of ResNet-18 features from half of the training pictures."""
    from pipelines.finetune import backbones
    from pipelines.gan import sprites

    real = sprites.training_pictures()[
        torch.randperm(len(sprites.training_pictures()), generator=torch.Generator().manual_seed(0))
    ]
    reference, others = real.chunk(2)
    sets = {
        "The other half": others,
        "Samples": sprites.render(sprites.latents(len(others), 0)),
        "Noise": torch.rand_like(others),
    }

    def moments(pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        enlarged = (torch.nn.functional.interpolate(pixels, scale_factor=2, mode="bilinear") * 255).byte()
        features = backbones.through(backbones.frozen_stages("resnet18"), enlarged).double().mean((2, 3)).cpu()
        return features.mean(0), features.T.cov()

    centre, spread = moments(reference)
    for name, pixels in sets.items():
        other_centre, other_spread = moments(pixels)
        shared = torch.linalg.eigvals(spread @ other_spread).real.clamp(min=0).sqrt().sum()
        print(f"{name}: {(centre - other_centre).square().sum() + (spread + other_spread).trace() - 2 * shared:.1f}")


SCORERS: dict[str, Callable[[Path], None]] = {
    "objects": score_objects,
    "objects-coco": score_objects_on_coco,
    "street": score_street,
    "ssd": lambda voc: score_detector(voc, "ssd"),
    "detr": lambda voc: score_detector(voc, "detr"),
    "dcgan": score_dcgan,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=SCORERS)
    parser.add_argument("data", type=Path, nargs="?", help="the VOC, COCO or CamVid folder; dcgan needs none")
    parser.add_argument("--weights", type=Path, default=models.WEIGHTS, help="a folder laid out like assets/weights")
    options = parser.parse_args()
    if options.model != "dcgan" and not options.data:
        parser.error("give the data folder")
    models.WEIGHTS = options.weights
    SCORERS[options.model](options.data)


if __name__ == "__main__":
    main()
