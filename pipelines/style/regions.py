"""The objects that are painted alone, or left unpainted."""

from dataclasses import replace

import numpy as np

from pipelines import limits
from pipelines.cache import remembered
from pipelines.cutout import cutting, steps
from pipelines.cutout.cutting import Cutout
from pipelines.errors import LabError
from pipelines.images.pictures import Picture
from pipelines.matting import edges
from pipelines.matting.edges import Matte
from pipelines.segment import objects
from pipelines.segment.settings import SegmentSettings
from pipelines.style.settings import StyleSettings
from pipelines.teach.detector import TaughtDetector


def with_prompts(settings: StyleSettings, content: Picture, boxes: str, points: str) -> StyleSettings:
    """The API's way of saying which objects are meant, as in /cutout."""
    if settings.region == "all" or not steps.read(boxes, points, content.size):
        return settings
    return replace(settings, cutout=cutting.of_prompts(content, boxes, points, refine=True))


def prepare(content: Picture, cutout: Cutout | None, taught: TaughtDetector | None) -> object:
    """Run the networks that need a GPU, so that `matte` finds their results cached."""
    return cutout.pieces if cutout else objects.segment(content, SegmentSettings(weights=taught))


@remembered(50 * limits.MB, lambda found: 5 * found.alpha.width * found.alpha.height)
def matte(content: Picture, cutout: Cutout | None, taught: TaughtDetector | None) -> Matte:
    """Of the visitor's cut-out if there is one, or else of all that the detector finds."""
    if cutout:
        found = cutting.matte_of(cutout)
    else:
        masks, photo = objects.segment(content, SegmentSettings(weights=taught)), content.rgb()
        found = edges.matte(
            photo, np.uint8(255) * (masks.instances(photo.size) > 0), edges.may_have_fur(masks.proposals.labels)
        )
    if not found.alpha.getbbox():
        raise LabError("No object was found in this picture; cut one out in Segment, or choose to paint everything.")
    return found
