"""Opening a picture, within the limits: whatever was saved comes out upright, in 8-bit sRGB, over white."""

import hashlib
import io
import struct
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from pipelines import host, limits
from pipelines.cache import remembered
from pipelines.errors import LabError, MissingFileError
from pipelines.images import decoding
from pipelines.images.decoding import fit, over_white, resize
from pipelines.uploads.archives import Member

Image.MAX_IMAGE_PIXELS = limits.PICTURE_PIXELS

SUFFIXES = {
    ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".avif", ".heic", ".heif", ".hif",
    ".tif", ".tiff", ".bmp", ".gif",
}  # fmt: skip
_TOO_MANY_PIXELS = f"The picture is over the limit of {limits.PICTURE_PIXELS // 10**6} megapixels; scale it down."
_HARMLESS = {"jfif", "jfif_version", "jfif_unit", "jfif_density", "dpi", "progressive", "progression", "aspect"}


class Header(NamedTuple):
    size: tuple[int, int]  # upright
    orientation: int  # EXIF's: how the stored pixels were turned to stand upright


@dataclass(frozen=True)
class Picture:
    """A picture file, decoded only at the sizes that are asked for. Equal when the files' bytes are."""

    path: Path = field(compare=False)
    digest: str
    width: int
    height: int

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    def rgb(self, side: int | None = limits.WORKING_SIDE) -> Image.Image:
        """Over white, reduced to a long side of at most `side`. None is full size. Do not draw on it."""
        return over_white(self.with_alpha(side))

    def with_alpha(self, side: int | None = limits.WORKING_SIDE) -> Image.Image:
        """As `rgb`, but RGBA if the file has transparency."""
        wanted = min(side or max(self.size), max(self.size))
        return _reduced(self, wanted) if wanted <= limits.WORKING_SIDE else decode(self.path, side)


@remembered(limits.PICTURE_CACHE_BYTES, weigh=lambda image: 4 * image.width * image.height + 10_000)
def _reduced(picture: Picture, side: int) -> Image.Image:
    if side == min(limits.WORKING_SIDE, max(picture.size)):
        return decode(picture.path, side)
    return resize(picture.with_alpha(), fit(picture.size, side))


def open_picture(path: str | Path | None) -> Picture:
    """Check a file, and decode it at the working size."""
    path = _given(path)
    size, digest = read_header(path).size, hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    picture = Picture(path, digest.hexdigest(), *size)
    picture.with_alpha()
    return picture


@contextmanager
def opened(member: Member) -> Iterator[Picture]:
    """One of a folder's or a zip's."""
    with member.as_file(limits.PICTURE_BYTES) as path:
        yield open_picture(path)


def reduced(member: Member, side: int) -> Image.Image:
    """Over white, for a glance. Nothing is kept."""
    return over_white(decode(io.BytesIO(member.read(limits.PICTURE_BYTES)), side))


def check(path: str | Path | None) -> tuple[int, int]:
    """The upright size of a file, which is proved whole at the least cost."""
    with _decoding(_given(path)) as (file, stream):
        file = decoding.completed(file, stream)
        size = decoding.upright_size(file)
        file.draft("L", (1, 1))
        file.load()
    return size


def _given(path: str | Path | None) -> Path:
    if path is None:
        raise LabError("No picture was given; add one.")
    return Path(path)


def read_header(source: Path | IO[bytes]) -> Header:
    """Reads no more of the file than it must."""
    with _opened(source) as (file, _):
        # The TIFF and HEIF readers have turned the picture already.
        turned = file.getexif().get(ExifTags.Base.Orientation) if file.format == "TIFF" else None
        turned = turned or file.info.get("original_orientation")
        return Header(decoding.upright_size(file), turned if turned in decoding.TURNS else decoding.orientation(file))


def header_of(member: Member) -> Header:
    with member.stream(limits.PICTURE_BYTES) as stream:
        return read_header(io.BufferedReader(stream))  # type: ignore[type-var]


def decode(source: Path | IO[bytes], side: int | None = None) -> Image.Image:
    """Upright sRGB with no metadata: RGBA if any pixel is transparent, else RGB. Never enlarged."""
    with _decoding(source) as (file, stream):
        return decoding.upright_srgb(file, stream, side)


def clean_copy(source: Path | IO[bytes]) -> tuple[str, bytes]:
    """A suffix and a file that every tool reads alike: upright sRGB with no metadata. A plain file stays as it is."""
    with _decoding(source) as (file, stream):
        stream.seek(0)
        data = stream.read()
        lossy = file.format in ("JPEG", "MPO", "HEIF", "AVIF", "WEBP")
        if file.format == "JPEG" and file.mode == "RGB" and file.info.keys() <= _HARMLESS and data[-2:] == b"\xff\xd9":
            return ".jpg", data
        image = over_white(decoding.upright_srgb(file, stream))
    image.save(copy := io.BytesIO(), "JPEG" if lossy else "PNG", quality=95, subsampling=0, compress_level=1)
    return ".jpg" if lossy else ".png", copy.getvalue()


def read_label_image(path: Path) -> Image.Image:
    """A one-channel PNG of class numbers, upright, with its palette and text."""
    with _decoding(path) as (file, _):
        if file.format == "JPEG" or len(file.getbands()) > 1:
            raise LabError("A mask must be a one-channel (grey or palette) PNG of class numbers.")
        return ImageOps.exif_transpose(file)


def read_label_map(path: Path) -> np.ndarray:
    """The numbers stored in a one-channel PNG, as an upright (H, W) array."""
    image = read_label_image(path)
    return np.array(image).astype(np.int32 if image.mode.startswith("I") else np.uint8)


@contextmanager
def _decoding(source: Path | IO[bytes]) -> Iterator[tuple[Image.Image, IO[bytes]]]:
    """As `_opened`, once the host has room for its pixels. They are let go before the room is."""
    with _opened(source) as (file, stream), host.current.decoding(file.width * file.height), closing(file):
        yield file, stream


@contextmanager
def _opened(source: Path | IO[bytes]) -> Iterator[tuple[Image.Image, IO[bytes]]]:
    """The file with its header read and checked, and its bytes. Faults met while decoding it become `LabError`."""
    if isinstance(source, Path):
        if not source.is_file():
            raise MissingFileError(source)
        if source.stat().st_size > limits.PICTURE_BYTES:
            raise LabError(f"The file is over the limit of {limits.PICTURE_BYTES // limits.MB} MB for a picture.")
        with source.open("rb") as stream, _opened(stream) as opened:
            yield opened
        return
    try:
        file = decoding.identify(source)
        if file.width * file.height > limits.PICTURE_PIXELS:
            raise LabError(_TOO_MANY_PIXELS)
        yield file, source
    except Image.DecompressionBombError as error:
        raise LabError(_TOO_MANY_PIXELS) from error
    except UnidentifiedImageError as error:
        raise LabError("The file is not a readable JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP or GIF picture.") from error
    except decoding.NotFiniteError as error:
        raise LabError("The picture holds NaN or infinite values; replace them and retry.") from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, struct.error) as error:
        raise LabError("The picture is cut short or damaged; save it again and retry.") from error
