"""A set of pictures to detect in, some or all of which may have true labels. It imports no torch, to be read apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from pipelines import limits
from pipelines.errors import LabError
from pipelines.images import pictures
from pipelines.labels import geometry, layout, reading
from pipelines.labels.record import FRACTIONS, Dataset, LabelledImage, Size
from pipelines.labels.tasks import Summary
from pipelines.uploads import archives
from pipelines.uploads.notes import Notes

NO_LABELS = "The set has no labelled objects to score against; add its label files."
NOMINAL_SIZE = 640, 640  # of a picture that is absent, and whose labels are fractions of it


@dataclass(frozen=True)
class PictureSet:
    images: Sequence[LabelledImage]  # the labelled ones first
    labelled: int
    classes: Mapping[int, str]
    summary: Summary
    has_sizes: bool = True  # or else some are `NOMINAL_SIZE`

    def path_of(self, index: int) -> str:
        """Which tells it from its namesakes."""
        return str(self.images[index].picture or self.images[index].file)

    def index_of(self, path: str, name: str) -> int | None:
        """Of the picture at that path, or else of the only one of that name."""
        paths = [self.path_of(index) for index in range(len(self.images))]
        namesakes = [index for index, each in enumerate(paths) if layout.stem(each) == layout.stem(name)]
        return paths.index(path) if path in paths else namesakes[0] if len(namesakes) == 1 else None

    @property
    def memory(self) -> int:
        return limits.MB + sum(999 + 250 * len(each.annotations) for each in self.images)

    @property
    def has_pictures(self) -> bool:
        return any(image.picture for image in self.images)

    @property
    def is_predicted(self) -> bool:
        return any(each.score is not None for image in self.images for each in image.annotations)


def read(paths: Sequence[str | Path], backgrounds: bool = True) -> PictureSet:
    _refuse_if_large(sum(map(_is_photo, archives.members(paths, Notes()))), labelled=False)
    dataset = reading.read(paths, clip=False, backgrounds=backgrounds)
    labelled, used = _in_order_of_ids(dataset.images), {image.picture for image in dataset.images}
    others = [
        LabelledImage(each.member.name, _size(each.member), (), split=each.split, picture=each.member)
        for each in dataset.pictures
        if each.member not in used and not _is_derived(each.member)
    ]
    if not labelled and not others:
        raise LabError(" ".join(["No pictures or labels were found.", *dataset.notes[:2]]))
    _refuse_if_large(len(labelled) + len(others), labelled=True)
    summary = Summary.of(replace(dataset, images=[*labelled, *others], notes=(*dataset.notes, *_notes(dataset))))
    images = [*map(_boxes_only, labelled), *others]
    has_sizes = all(image.size != FRACTIONS for image in labelled)
    return PictureSet(images, len(labelled), dataset.classes, summary, has_sizes)


def read_labelled(paths: Sequence[str | Path]) -> PictureSet:
    """As `read`, for those who must score it."""
    found = read(paths)
    if not found.summary.classes:
        raise LabError(" ".join([NO_LABELS, *found.summary.notes[:1]]))
    return found


def _size(member: archives.Member) -> Size | None:
    """A file that has none is named when it is searched."""
    try:
        return pictures.header_of(member).size
    except LabError:
        return None


def _is_photo(member: archives.Member) -> bool:
    return member.suffix in pictures.SUFFIXES and not _is_derived(member)


def _is_derived(member: archives.Member) -> bool:
    return any(folder.lower() in layout.DERIVED for folder in member.folders)


def _refuse_if_large(count: int, labelled: bool) -> None:
    if count > limits.SET_PICTURES:
        raise LabError(
            f"The set {'covers' if labelled else 'has'} {count:,} pictures, over the limit of {limits.SET_PICTURES:,}. "
            "The commands “visionlab detect” and “visionlab evaluate” take any number."
        )


def _in_order_of_ids(images: Sequence[LabelledImage]) -> list[LabelledImage]:
    """In which pycocotools ranks boxes whose scores are equal."""
    return sorted(images, key=lambda image: (isinstance(image.id, str), image.id or 0))


def _boxes_only(image: LabelledImage) -> LabelledImage:
    """A mask would keep its whole file in memory."""
    image = replace(image, annotations=[replace(each, mask=None) for each in image.annotations])
    return geometry.scaled(image, NOMINAL_SIZE) if image.size == FRACTIONS else image


def _notes(dataset: Dataset) -> tuple[str, ...]:
    notes, annotations = Notes(), list(dataset.annotations())
    if any(each.score is not None for each in annotations):
        notes.say("These labels have scores, so a model made them. They are taken as the truth all the same.")
    if any(image.size == FRACTIONS for image in dataset.images):
        notes.say("The labels don't say how large their pictures are, so objects are sized as if at 640x640.")
    notes.count("Difficult objects, which count neither way", sum(each.difficult for each in annotations))
    flat = sum(each.box[0] == each.box[2] or each.box[1] == each.box[3] for each in annotations)
    notes.count("True boxes with no area, which count as missed", flat)
    return notes.lines()
