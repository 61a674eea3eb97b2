"""The sample that a gallery starts from: the picture at its working size, with labels if they are wanted."""

from dataclasses import dataclass

from PIL import Image

from pipelines.augment.gallery import Sample
from pipelines.augment.targets import Targets
from pipelines.detect.detectors import detect
from pipelines.detect.settings import DetectSettings
from pipelines.images.pictures import Picture
from pipelines.labels import geometry, masks
from pipelines.labels.detections import as_annotations, model_labelled
from pipelines.labels.record import Dataset, LabelledImage
from pipelines.segment import objects
from pipelines.settings import Choice

LABELS = Choice("Labels", "none", {"none": "None", "boxes": "Boxes", "masks": "Masks", "upload": "Uploaded"})


@dataclass(frozen=True)
class Source:
    sample: Sample
    labels: Dataset | None = None  # of this one picture, whose class ids and credit the exports keep


def model_labels(picture: Picture, side: int, with_masks: bool) -> Dataset:
    """The detector's boxes, or DeconvNet's masks, which are made at the working size."""
    if with_masks:
        segmented = objects.segment(picture)
        found, instances = segmented.proposals, segmented.instances(picture.rgb(side).size)
    else:
        found, instances = detect(picture, DetectSettings()), None
    image = LabelledImage(picture.path.name, picture.size, as_annotations(found, instances))
    return model_labelled([image], found.names)


def source(picture: Picture, side: int, labels: Dataset | None = None) -> Source:
    image = picture.rgb(side)
    return Source(Sample(image, _targets(labels.images[0], image) if labels else None), labels)


def _targets(labels: LabelledImage, image: Image.Image) -> Targets:
    annotations = geometry.scaled(labels, image.size).annotations
    pixels = (masks.to_pixels(each.mask, image.size) if each.mask else None for each in annotations)
    return Targets.of(annotations, pixels, image.size).visible()
