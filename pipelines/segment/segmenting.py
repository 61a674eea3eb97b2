"""The model that answers a visitor's settings."""

from pipelines.images.pictures import Picture
from pipelines.segment import objects, street
from pipelines.segment.merging import Masks
from pipelines.segment.settings import SegmentSettings


def segment(picture: Picture, settings: SegmentSettings) -> Masks:
    return street.segment(picture) if settings.model == "street" else objects.segment(picture, settings)
