"""Finding, in an upload, the labels of the picture that is open."""

from msgspec.structs import replace

from pipelines import limits
from pipelines.errors import LabError
from pipelines.images import pictures
from pipelines.images.pictures import Picture
from pipelines.labels import geometry, layout
from pipelines.labels.record import Dataset, LabelledImage
from pipelines.settings import quote
from pipelines.uploads.notes import Notes


class OtherPictureError(LabError):
    """The labels are of one picture, under another name. It may be this one, renamed."""


def for_picture(dataset: Dataset, picture: Picture, whatever_its_name: bool = False) -> Dataset:
    """The set with that one picture's labels, in its upright pixels."""
    own, notes = quote(picture.path.name), Notes()
    matches = _named(dataset, picture.path.name)
    if not matches and len(dataset.images) == 1:
        if not whatever_its_name:
            other = quote(layout.stem(dataset.images[0].file))
            raise OtherPictureError(f"These labels name another picture, {other}, so they are not shown on {own}.")
        matches = list(dataset.images)
    if len(matches) > 1:
        matches = [image for image in matches if image.size == picture.size] or matches
    if not matches:
        raise LabError(f"The labels cover {len(dataset.images):,} pictures, and none is named {own}.")
    if len(matches) > 1:
        raise LabError(f"The labels cover {len(matches):,} pictures named {own}; upload those of this one alone.")
    if (count := len(matches[0].annotations)) > limits.TRUE_BOXES:
        raise LabError(f"The picture has {count:,} boxes, over the limit of {limits.TRUE_BOXES}.")
    image = geometry.clipped(geometry.aligned(matches[0], pictures.read_header(picture.path), notes), notes)
    return replace(dataset, images=[image], pictures=(), notes=tuple(dict.fromkeys((*dataset.notes, *notes.lines()))))


def _named(dataset: Dataset, file: str) -> list[LabelledImage]:
    for key in (layout.name_key, layout.original_key):
        wanted = key(layout.stem(file))
        if found := [image for image in dataset.images if key(layout.stem(image.file)) == wanted]:
            return found
        if found := [image for image in dataset.images if wanted in (key(layout.stem(name)) for name in image.aliases)]:
            return found
    return []
