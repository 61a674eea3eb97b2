"""Colours as sRGB, from an ICC profile or from the code points (ITU-T H.273) that HEIF and AVIF files carry."""

import io
from contextlib import suppress

import numpy as np
from PIL import Image, ImageCms

_SRGB = ImageCms.createProfile("sRGB")
_WHITE = (0.3127, 0.3290)  # D65
_BT709, _BT2020, _DISPLAY_P3 = 1, 9, 12
_PRIMARIES = {
    _BT709: ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060)),
    _BT2020: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),
    _DISPLAY_P3: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),
}
_LINEAR, _PQ, _HLG = 8, 16, 18
_WHITE_NITS = 203  # of a white page in an HDR picture (ITU-R BT.2408)
_KNEE = 0.85  # light above this share of white is compressed, so that highlights keep their detail


def from_profile(image: Image.Image, profile: bytes | None) -> Image.Image:
    """RGB, or RGBA if `image` has transparency."""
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


def differs_from_srgb(primaries: int, transfer: int) -> bool:
    return primaries in (_BT2020, _DISPLAY_P3) or transfer in (_LINEAR, _PQ, _HLG)


def from_code_points(samples: np.ndarray, primaries: int, transfer: int) -> Image.Image:
    """From (H, W, 3 or 4) samples that span their integer type. HDR is tone-mapped."""
    top = np.iinfo(samples.dtype).max
    light_of = _to_light(np.arange(top + 1) / top, transfer).astype(np.float32)
    level_of = np.rint(255 * _srgb_curve(np.arange(2**14) / (2**14 - 1))).astype(np.uint8)
    to_srgb = np.linalg.solve(_to_xyz(_BT709), _to_xyz(primaries)).T.astype(np.float32)
    result = np.empty(samples.shape, np.uint8)
    for start in range(0, len(samples), 64):  # in strips, so that the floats stay small
        rows = slice(start, start + 64)
        light = light_of[samples[rows, :, :3]]
        if transfer == _HLG:  # scene light, as a display of 1,000 nits shows it (BT.2100)
            luminance = light @ np.array([0.2627, 0.6780, 0.0593], np.float32)
            light *= luminance[..., None] ** 0.2 * (1000 / _WHITE_NITS)
        light = light @ to_srgb
        if transfer in (_PQ, _HLG):
            light = _tone_mapped(light)
        result[rows, :, :3] = level_of[np.rint(light.clip(0, 1) * (len(level_of) - 1)).astype(np.intp)]
        result[rows, :, 3:] = samples[rows, :, 3:] // (top // 255)
    return Image.fromarray(result)


def _to_light(signal: np.ndarray, transfer: int) -> np.ndarray:
    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * ((root - 0.8359375).clip(min=0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
        return nits / _WHITE_NITS
    if transfer == _HLG:
        return np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    if transfer == _LINEAR:
        return signal
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _srgb_curve(light: np.ndarray) -> np.ndarray:
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def _to_xyz(primaries: int) -> np.ndarray:
    points = (*_PRIMARIES.get(primaries, _PRIMARIES[_BT709]), _WHITE)
    columns = np.array([(x / y, 1, (1 - x - y) / y) for x, y in points]).T
    return columns[:, :3] * np.linalg.solve(columns[:, :3], columns[:, 3])


def _tone_mapped(light: np.ndarray) -> np.ndarray:
    """All three channels are scaled alike, which keeps the hue."""
    peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), light[..., 2]).clip(min=_KNEE)
    excess = (peak - _KNEE) / (1 - _KNEE)
    return light * ((_KNEE + (1 - _KNEE) * excess / (1 + excess)) / peak)[..., None]
