"""Labels as visitors upload them: any mix of loose files and zips."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import yaml

from pipelines import archives, limits, pictures
from pipelines.archives import Member
from pipelines.errors import LabError
from pipelines.labels import formats
from pipelines.labels.record import Labelled
from pipelines.pictures import Picture
from pipelines.settings import quote

_NAME_LISTS = {"classes.txt", "obj.names", "_darknet.labels", "data.yaml", "dataset.yaml"}
_NOT_LABELS = re.compile(r"readme.*|licen[cs]e.*|(train|val|valid|trainval|test)\.txt", re.IGNORECASE)


@dataclass(frozen=True)
class Upload:
    pictures: list[Labelled]
    notes: list[str]  # what was skipped or clipped


def read(paths: Iterable[str | Path], size: tuple[int, int] | None = None) -> Upload:
    """COCO, VOC and YOLO files. YOLO's take their size from the picture of the same name, or else `size`."""
    found: list[Labelled] = []
    skipped, unsized = [], []
    with archives.members(paths) as members:
        images = defaultdict(list)
        for member in members:
            if member.suffix in pictures.SUFFIXES:
                images[member.path.stem].append(member)
        names = _class_names(members)
        for member in members:
            name, stem = member.path.name, member.path.stem
            if (
                member.suffix not in (".json", ".xml", ".txt")
                or name.lower() in _NAME_LISTS
                or _NOT_LABELS.fullmatch(name)
            ):
                continue
            try:
                data = member.open(limits.LABEL_FILE_BYTES).getvalue()
                if member.suffix == ".json":
                    found += formats.read_coco(data)
                    continue
                twins = sorted(images[stem], key=lambda twin: -len(set(twin.path.parts) & set(member.path.parts)))
                known = pictures.read_header(twins[0].open(limits.PICTURE_BYTES)).size if twins else size
                if member.suffix == ".xml":
                    found.append(formats.read_voc(data, stem, known))
                elif known:
                    found.append(formats.read_yolo(data, name, known, names))
                elif formats.read_yolo(data, name, (1, 1)).things:
                    unsized.append(name)
            except LabError as error:
                skipped.append(f"{quote(name)} was skipped. {error}")
    if unsized and not any(each.things for each in found):
        raise LabError(
            "YOLO labels don't say how large their pictures are; zip the pictures with them, or type the size."
        )
    if not found:
        raise LabError(skipped[0] if skipped else "No COCO (.json), VOC (.xml) or YOLO (.txt) labels were found.")
    skipped += [f"{quote(name)} was skipped. No picture of that name gives its size." for name in unsized]
    clipped = sum(each.clipped for each in found)
    return Upload(found, skipped + [f"Boxes clipped to their picture: {clipped:,}."] * bool(clipped))


def for_picture(paths: Iterable[str | Path], picture: Picture) -> tuple[Labelled, list[str]]:
    """The labels of one picture: the only ones in the upload, or those under its file name."""
    upload = read(paths, picture.size)
    named = [each for each in upload.pictures if PurePosixPath(each.file.replace("\\", "/")).stem == picture.path.stem]
    if len(matches := named or upload.pictures) != 1:
        raise LabError(
            f"The labels cover {len(matches):,} pictures, and not just one is named {quote(picture.path.name)}."
        )
    labels = matches[0]
    if abs(labels.width * picture.height / (labels.height * picture.width) - 1) > 0.02:
        raise LabError(
            f"The labels are for a picture of {labels.width}x{labels.height}, "
            f"and this one is {picture.width}x{picture.height}; add the picture that they belong to."
        )
    if len(labels.things) > limits.TRUE_BOXES:
        raise LabError(f"The picture has {len(labels.things):,} boxes, over the limit of {limits.TRUE_BOXES}.")
    return labels, upload.notes


def parse_size(text: str) -> tuple[int, int] | None:
    if not text.strip():
        return None
    if not (size := re.fullmatch(r"\s*([1-9]\d{0,4})\s*[xX×*, ]\s*([1-9]\d{0,4})\s*", text)):
        raise LabError(f"The picture size {quote(text)} should read like 640x480.")
    return int(size[1]), int(size[2])


def _class_names(members: list[Member]) -> list[str]:
    listing = next((member for member in members if member.path.name.lower() in _NAME_LISTS), None)
    if listing is None:
        return []
    try:
        lines = formats.lines(listing.open(limits.MB).getvalue())
        if listing.suffix != ".yaml":
            return [line.strip() for line in lines if line.strip()]
        names = yaml.load("\n".join(lines), yaml.BaseLoader)["names"]  # this loader builds only text, lists and maps
        return [(names[str(i)] if isinstance(names, dict) else names[i]).strip() for i in range(len(names))]
    except (LabError, yaml.YAMLError, LookupError, TypeError, AttributeError) as error:
        raise LabError(f"{quote(listing.path.name)} is not a UTF-8 list of class names; fix or remove it.") from error
