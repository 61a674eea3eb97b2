"""From a picture file to upright, 8-bit sRGB.

Exported scripts carry this file and colour.py, so that they see the same pixels as the page. So neither may use
anything else of the project.
"""

import io
import re
from typing import IO

import numpy as np
from PIL import ExifTags, Image

from pipelines.images.colour import differs_from_srgb, from_code_points, from_profile

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF")  # Pillow's others include EPS, which runs a program
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_START_OF_SCAN, _END_OF_JPEG = b"\xff\xda", b"\xff\xd9"


class NotFiniteError(ValueError):
    """The picture holds NaN or infinite values."""


def identify(stream: IO[bytes]) -> Image.Image:
    """The file with only its header read."""
    formats: tuple[str, ...] = FORMATS
    stream.seek(0)
    if stream.read(8)[4:] == b"ftyp":
        import pi_heif  # here, so that only HEIF files need it

        pi_heif.register_heif_opener()
        formats = (*FORMATS, "HEIF")
    return Image.open(stream, formats=formats)


def completed(file: Image.Image, stream: IO[bytes]) -> Image.Image:
    """Some phones leave out a JPEG's end marker. It is added, if no rows are missing with it."""
    if file.format not in ("JPEG", "MPO"):
        return file
    stream.seek(0)
    data = stream.read()
    if data.rfind(_END_OF_JPEG) > data.rfind(_START_OF_SCAN):
        return file
    # A decoder that lacks rows takes whatever follows for them, with or without restart markers.
    noise = b"".join(bytes(range(255)) + bytes([0xFF, 0xD0 + restart]) for restart in range(8))
    plain, padded = (identify(io.BytesIO(data + tail + _END_OF_JPEG)) for tail in (b"", noise))
    for trial in (plain, padded):
        trial.draft(None, (1, 1))
    if plain.tobytes() != padded.tobytes():
        raise EOFError("The JPEG lacks rows.")
    return identify(io.BytesIO(data + _END_OF_JPEG))


def orientation(file: Image.Image) -> int:
    """The EXIF orientation that is still to be applied."""
    if file.format == "TIFF" or not file.info.keys() & {"exif", "xmp", "XML:com.adobe.xmp", "Raw profile type exif"}:
        return 1  # Pillow's TIFF reader turns the picture itself
    found = Image.Image.getexif(file).get(ExifTags.Base.Orientation)  # a PNG's own method would decode all of it
    return int(found or 1) if found in range(1, 9) else 1


def upright_srgb(file: Image.Image, stream: IO[bytes], side: int | None = None) -> Image.Image:
    """With no metadata: RGBA if any pixel is transparent, else RGB. Reduced to a long side of `side`, if larger."""
    file = completed(file, stream)
    turn, profile = TURNS.get(orientation(file)), file.info.get("icc_profile")
    shrink = side is not None and side < max(file.size)
    size = fit(file.size, side) if side and shrink else file.size
    file.draft(None, size)  # a JPEG decodes straight to a half, a quarter or an eighth
    image = _eight_bit((None if profile else _by_code_points(file, stream)) or file)
    image = from_profile(resize(image, size) if shrink else image, profile)
    if turn is not None:
        image = image.transpose(turn)
    image = image.copy() if image is file else image  # the file's own object would keep its EXIF
    image.info = {}
    return image


def fit(size: tuple[int, int], side: int) -> tuple[int, int]:
    """`size` scaled so that its long side is `side`."""
    scale = side / max(size)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def resize(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    return image if image.size == size else image.resize(size, Image.Resampling.LANCZOS, reducing_gap=2.0)


def upright_size(file: Image.Image) -> tuple[int, int]:
    return (file.height, file.width) if orientation(file) in (5, 6, 7, 8) else file.size


def over_white(image: Image.Image) -> Image.Image:
    if image.mode != "RGBA":
        return image
    page = Image.new("RGB", image.size, "white")
    page.paste(image, mask=image)
    return page


def _by_code_points(file: Image.Image, stream: IO[bytes]) -> Image.Image | None:
    """In sRGB, if it is a HEIF or AVIF file whose `nclx` box names other colours."""
    if file.format not in ("HEIF", "AVIF") or not file.mode.startswith("RGB"):
        return None
    stream.seek(0)
    if file.format == "HEIF":
        box = file.info.get("nclx_profile") or {}
        codes = box.get("color_primaries", 0), box.get("transfer_characteristics", 0)
    else:  # Pillow's AVIF reader does not pass the box on
        found = re.search(rb"colrnclx\0(.)\0(.)", stream.read(65_536), re.DOTALL)
        codes = (ord(found[1]), ord(found[2])) if found else (0, 0)
    if not differs_from_srgb(*codes):
        return None
    if file.format == "AVIF":
        return from_code_points(np.asarray(file), *codes)
    import pi_heif

    decoded = pi_heif.open_heif(stream, convert_hdr_to_8bit=False)  # the array is valid only while this is held
    return from_code_points(np.asarray(decoded), *codes)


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
        elif key <= (white := {"L;2": 3, "L;4": 15}.get(depth, -1)):  # Pillow 13 scales these itself
            file.info["transparency"] = key * 255 // white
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
        raise NotFiniteError
    if values.dtype.kind == "f":
        white = next((top for top in (1, 255) if low > -0.05 * top and top / 16 * (top > 1) <= high < 1.05 * top), 0)
    else:
        widened = not (values[:: 1 + len(values) // 256] % 257).any()  # how editors widen 8 bits to 16
        white = 65535 if low >= 0 and high <= 65535 and (high >= 2**14 or widened) else 0
    if white or low == high:
        low, high = 0, white or max(high, 1) * 2
    scaled = (values.astype(np.float32) - np.float32(low)) * np.float32(255 / (high - low))
    return np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)
