"""The masks together with what a closer look at them needs, each as one action."""

from pipelines.boxes import Detections
from pipelines.errors import LabError
from pipelines.images.pictures import Picture
from pipelines.networks import gpu_calls
from pipelines.segment import comparison, inside, objects
from pipelines.segment.merging import Masks
from pipelines.segment.segmenting import segment
from pipelines.segment.settings import SegmentSettings


@gpu_calls.one_call(objects.SECONDS + 1)
def compared(picture: Picture, settings: SegmentSettings) -> dict[str, Masks]:
    """DeconvNet's first."""
    if settings.model != "objects":
        raise LabError("The comparison with FCN-8s is for the Objects model; choose that one.")
    return comparison.compare(picture, segment(picture, settings))


@gpu_calls.one_call(objects.SECONDS + 1)
def with_inside(picture: Picture, settings: SegmentSettings, chosen: int) -> tuple[Masks, inside.Inside]:
    """The network's layers for one proposal: the last if there are fewer, or the whole picture if there is none."""
    masks = segment(picture, settings)
    chosen = min(chosen, len(masks.proposals) - 1)
    whole = Detections.of([(0, 0, *picture.size)], ["drawn"])
    proposal = masks.proposals[chosen : chosen + 1] if masks.proposals else whole
    return masks, inside.look(picture.rgb(), masks.size, proposal if masks.background else None)
