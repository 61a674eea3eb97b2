"""Opening a picture: whatever was saved comes out upright, in 8-bit sRGB, over white."""

import hashlib
import io
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from pipelines import limits
from pipelines.cache import remembered
from pipelines.errors import LabError

Image.MAX_IMAGE_PIXELS = limits.PICTURE_PIXELS

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF")  # Pillow's others include EPS, which runs a program
SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".heic", ".heif", ".tif", ".tiff", ".bmp", ".gif"}
_SRGB = ImageCms.createProfile("sRGB")
_TURNS = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_270",
    7: "TRANSVERSE",
    8: "ROTATE_90",
}
_TOO_MANY_PIXELS = f"The picture is over the limit of {limits.PICTURE_PIXELS // 10**6} megapixels; scale it down."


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
    size, digest = measure(path), hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    picture = Picture(path, digest.hexdigest(), *size)
    picture.with_alpha()
    return picture


def check(path: str | Path | None) -> tuple[int, int]:
    """The upright size of a file, which is proved whole at the least cost."""
    with _opened(_given(path)) as image:
        size = _upright_size(image)
        image.draft("L", (1, 1))
        image.load()
    return size


def _given(path: str | Path | None) -> Path:
    if path is None:
        raise LabError("No picture was given; add one.")
    return Path(path)


def measure(source: Path | IO[bytes]) -> tuple[int, int]:
    """The upright width and height."""
    with _opened(source) as image:
        return _upright_size(image)


def decode(source: Path | IO[bytes], side: int | None = None) -> Image.Image:
    """Upright sRGB with no metadata: RGBA if any pixel is transparent, else RGB. Never enlarged."""
    with _opened(source) as file:
        turn = _TURNS.get(_orientation(file))
        shrink = side is not None and side < max(file.size)
        size = fit(file.size, side) if side and shrink else file.size
        file.draft(None, size)  # a JPEG decodes straight to a half, a quarter or an eighth
        image = _eight_bit(file)
        image = resize(image, size) if shrink else image
        image = _in_srgb(image, file.info.get("icc_profile"))
        if turn:
            image = image.transpose(Image.Transpose[turn])
        image = image.copy() if image is file else image  # the file's own object would keep its EXIF
    image.info = {}
    return image


def read_label_map(path: Path) -> np.ndarray:
    """The numbers stored in a one-channel PNG, as an upright (H, W) array."""
    with _opened(path) as file:
        if file.format == "JPEG" or len(file.getbands()) > 1:
            raise LabError("A mask must be a one-channel (grey or palette) PNG of class numbers.")
        return np.array(ImageOps.exif_transpose(file)).astype(np.int32 if file.mode.startswith("I") else np.uint8)


def fit(size: tuple[int, int], side: int) -> tuple[int, int]:
    """`size` scaled so that its long side is `side`."""
    scale = side / max(size)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def resize(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    return image if image.size == size else image.resize(size, Image.Resampling.LANCZOS, reducing_gap=2.0)


def over_white(image: Image.Image) -> Image.Image:
    if image.mode != "RGBA":
        return image
    page = Image.new("RGB", image.size, "white")
    page.paste(image, mask=image)
    return page


@contextmanager
def _opened(source: Path | IO[bytes]) -> Iterator[Image.Image]:
    """The file with its header read and checked. Faults met while decoding it become `LabError`."""
    if isinstance(source, Path):
        if not source.is_file():
            raise LabError("Your picture has expired on the server; add it again. Your settings are kept.")
        with source.open("rb") as stream, _opened(stream) as image:
            yield image
        return
    if source.seek(0, os.SEEK_END) > limits.PICTURE_BYTES:
        raise LabError(f"The file is over the limit of {limits.PICTURE_BYTES // limits.MB} MB for a picture.")
    source.seek(0)
    formats: tuple[str, ...] = FORMATS
    if source.read(8)[4:] == b"ftyp":
        import pillow_heif  # here, so that a bare GPU host can train and check without it

        pillow_heif.register_heif_opener()
        formats = (*FORMATS, "HEIF")
    try:
        image = Image.open(source, formats=formats)
        if image.width * image.height > limits.PICTURE_PIXELS:
            raise LabError(_TOO_MANY_PIXELS)
        yield image
    except Image.DecompressionBombError as error:
        raise LabError(_TOO_MANY_PIXELS) from error
    except UnidentifiedImageError as error:
        raise LabError("The file is not a readable JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP or GIF picture.") from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, struct.error) as error:
        raise LabError("The picture is cut short or damaged; save it again and retry.") from error


def _upright_size(image: Image.Image) -> tuple[int, int]:
    return (image.height, image.width) if _orientation(image) in (5, 6, 7, 8) else image.size


def _orientation(image: Image.Image) -> int:
    if image.format == "TIFF":  # Pillow's TIFF reader turns the picture itself
        return 1
    found = Image.Image.getexif(image).get(ExifTags.Base.Orientation)  # a PNG's own method would decode all of it
    return int(found or 1) if found in range(1, 9) else 1


def _eight_bit(file: Image.Image) -> Image.Image:
    """The pixels in mode L, LA, RGB, RGBA or CMYK."""
    key = file.info.get("transparency")
    if file.mode.startswith("I") or file.mode == "F":
        values = np.asarray(file)
        image = Image.fromarray(_levels(values))
        if key is not None:
            image.putalpha(Image.fromarray(values != key))
        return image
    if file.format == "PNG" and key is not None and file.tile:  # type: ignore[attr-defined]
        # Pillow scales the pixels to 8 bits but leaves their transparent colour at the file's depth.
        depth = file.tile[0].args  # type: ignore[attr-defined]
        if depth == "RGB;16B":
            file.info["transparency"] = tuple(channel >> 8 for channel in key)
        elif depth in ("L;2", "L;4"):
            file.info["transparency"] = key * (85 if depth == "L;2" else 17)
    file.load()
    grey = file.mode in ("1", "L", "LA")
    if file.has_transparency_data:
        image = file.convert("LA" if grey else "RGBA")
        if image.getchannel("A").getextrema()[0] != 255:
            return image
    return file if file.mode in ("L", "RGB", "CMYK") else file.convert("L" if grey else "RGB")


def _levels(values: np.ndarray) -> np.ndarray:
    """16-bit, 32-bit or float grey as 8 bits. Data in a small part of its range, as sensors give, is stretched."""
    low, high = float(values.min()), float(values.max())
    if not np.isfinite(high - low):
        raise LabError("The picture holds NaN or infinite values; replace them and retry.")
    if values.dtype.kind == "f":
        white = next((top for top in (1, 255) if low > -0.05 * top and top / 16 * (top > 1) <= high < 1.05 * top), 0)
    else:
        widened = not (values[:: 1 + len(values) // 256] % 257).any()  # how editors widen 8 bits to 16
        white = 65535 if low >= 0 and high <= 65535 and (high >= 2**14 or widened) else 0
    if white or low == high:
        low, high = 0, white or max(high, 1) * 2
    scaled = (values.astype(np.float32) - np.float32(low)) * np.float32(255 / (high - low))
    return np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    alpha = image.getchannel("A") if image.mode in ("LA", "RGBA") else None
    if alpha:
        image = image.convert(image.mode[:-1])
    if profile:
        # Browsers and viewers ignore a profile that is damaged or for another colour space, too.
        with suppress(ImageCms.PyCMSError):
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), _SRGB, outputMode="RGB") or image
    image = image if image.mode == "RGB" else image.convert("RGB")
    if alpha:
        image.putalpha(alpha)
    return image
