"""A set's pictures, at the sizes that the page asks for."""

import io
from collections.abc import Iterable

import msgspec
from msgspec import Struct

from components.page.protocol import Part, PictureInfo
from components.server import files, store
from components.tabs import close_ups
from components.tabs.drawn import described, inline
from pipelines import limits
from pipelines.cache import remembered
from pipelines.errors import LabError
from pipelines.evaluation.sets import PictureSet
from pipelines.images import pictures
from pipelines.uploads import archives
from pipelines.uploads.archives import Member

THUMBNAIL_SIDE, LARGE_SIDE = 360, 1280
AT_ONCE = 12
NO_PICTURE = "That picture did not come with its labels; add the pictures too."


class ThumbnailRequest(Struct):
    indices: list[int]
    large: bool


def asked_for(picture_set: PictureSet, argument: object) -> dict[str, str]:
    asked = msgspec.convert(argument, ThumbnailRequest)
    return thumbnails(picture_set, asked.indices[:AT_ONCE], LARGE_SIDE if asked.large else THUMBNAIL_SIDE)


def thumbnails(picture_set: PictureSet, indices: Iterable[int], side: int = THUMBNAIL_SIDE) -> dict[str, str]:
    """By index. One that cannot be read is empty."""
    members = {index: picture_set.images[index].picture for index in indices if 0 <= index < len(picture_set.images)}
    return {str(index): thumbnail(member, side) if member else "" for index, member in members.items()}


@remembered(50 * limits.MB, weigh=lambda text: len(text) + 100)
def thumbnail(member: Member, side: int) -> str:
    try:
        with close_ups.decoding:
            return inline(pictures.reduced(member, side), quality=75)
    except LabError:
        return ""


class SetPart(Part):
    index: int


def close_up(picture_set: PictureSet, argument: object) -> str:
    part = msgspec.convert(argument, SetPart)
    member = picture_set.images[part.index].picture
    if not member:
        raise LabError(NO_PICTURE)
    return close_ups.of_photo(io.BytesIO(member.read(limits.PICTURE_BYTES)), pictures.header_of(member).size, part)


def as_picture(member: Member | None, owner: str) -> PictureInfo:
    """One of a set's, made the visitor's own for the other views and tabs."""
    if not member:
        raise LabError(NO_PICTURE)
    with close_ups.decoding:
        path = files.new_folder("kept") / archives.safe_name(member.name)
        path.write_bytes(member.read(limits.PICTURE_BYTES))
        return described(store.put_picture(pictures.open_picture(path), owner))
