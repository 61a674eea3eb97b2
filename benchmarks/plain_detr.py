"""The usual way to a detector of one's own: fine-tuning all of DETR, as transformers' tutorial does."""

import time
from pathlib import Path
from typing import Any

import torch
from transformers import AutoImageProcessor, AutoModelForObjectDetection

from pipelines import limits
from pipelines.boxes import Detections
from pipelines.detect.detr import REPO
from pipelines.images import pictures
from pipelines.labels import reading
from pipelines.labels.record import LabelledImage
from pipelines.networks import device
from pipelines.teach import scoring

SIDE, BATCH = 480, 2
RATE, BACKBONE_RATE, LONGEST_GRADIENT = 1e-4, 1e-5, 0.1  # DETR's own


def fine_tune(training: Path, held_out: Path, seconds: float) -> tuple[int, float]:
    """The steps that fit in that time, and the AP50 after them. It gets bf16 where we do."""
    torch.manual_seed(0)
    dataset = reading.read([training])
    names = tuple(dataset.class_counts())
    processor = AutoImageProcessor.from_pretrained(REPO, size={"max_height": SIDE, "max_width": SIDE})
    model = AutoModelForObjectDetection.from_pretrained(
        REPO, id2label=dict(enumerate(names)), ignore_mismatched_sizes=True
    )
    groups = [
        {"params": [each for name, each in model.named_parameters() if ("backbone" in name) == is_backbone], "lr": rate}
        for is_backbone, rate in ((True, BACKBONE_RATE), (False, RATE))
    ]
    optimiser, began, steps = torch.optim.AdamW(groups, weight_decay=1e-4), time.perf_counter(), 0
    while time.perf_counter() - began < seconds:
        batch = [dataset.images[index] for index in torch.randperm(len(dataset.images))[:BATCH].tolist()]
        inputs = processor(list(map(_opened, batch)), [_as_coco(image, names) for image in batch], return_tensors="pt")
        with device.autocast():
            loss = model.train()(**inputs).loss
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), LONGEST_GRADIENT)
        optimiser.step()
        steps += 1
    return steps, _ap50(model.eval(), processor, held_out, names)


def _opened(image: LabelledImage) -> Any:
    assert image.picture
    return pictures.reduced(image.picture, limits.WORKING_SIDE)


def _as_coco(image: LabelledImage, names: tuple[str, ...]) -> dict[str, Any]:
    boxes = ((each.name, *each.box) for each in image.objects)
    annotations = [
        {"category_id": names.index(name), "bbox": [x1, y1, x2 - x1, y2 - y1], "area": (x2 - x1) * (y2 - y1)}
        for name, x1, y1, x2, y2 in boxes
    ]
    return {"image_id": 0, "annotations": annotations}


@torch.no_grad()
def _ap50(model: Any, processor: Any, held_out: Path, names: tuple[str, ...]) -> float:
    images, found = reading.read([held_out], clip=False).images, []
    for photo in map(_opened, images):
        with device.autocast():
            outputs = model(**processor(photo, return_tensors="pt"))
        (result,) = processor.post_process_object_detection(outputs, 0, [photo.size[::-1]])
        found.append(Detections(result["boxes"].float(), result["scores"].float(), result["labels"], names))
    return 100 * (scoring.score(images, found).ap50 or 0)
