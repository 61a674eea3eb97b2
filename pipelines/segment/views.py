"""The masks together with what a closer look at them needs, each as one action."""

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
def with_layers(picture: Picture, settings: SegmentSettings, chosen: int) -> tuple[Masks, list[inside.Layer]]:
    """The decoder's layers for one proposal, or for the last if there are fewer."""
    masks = segment(picture, settings)
    if not masks.proposals:
        return masks, []
    chosen = min(chosen, len(masks.proposals) - 1)
    proposal = masks.proposals[chosen : chosen + 1] if masks.background else None
    return masks, inside.layers(picture.rgb(), masks.size, proposal)
