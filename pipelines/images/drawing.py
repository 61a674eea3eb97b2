"""Drawing results into pictures for export, and tracing masks for the browser. The caller's picture is not changed."""

import io
from collections.abc import Sequence

import numpy as np
from contourpy import contour_generator
from PIL import Image, ImageColor, ImageDraw, ImageFilter

from pipelines.boxes import Detections
from pipelines.images.lettering import Lettering

_HEAT = np.array([(0, 0, 4), (60, 15, 110), (150, 40, 128), (225, 80, 98), (253, 160, 110), (252, 253, 191)])


def with_boxes(image: Image.Image, detections: Detections) -> Image.Image:
    image = image.copy()
    pen, line = ImageDraw.Draw(image), max(1, round(max(image.size) / 400))
    size = max(10, round(max(image.size) / 60))
    rows, colours = detections.rows()[::-1], detections.colours()
    for box, label, _ in rows:
        pen.rectangle(box, outline=colours[label], width=line)
    for box, label, score in rows:
        text = Lettering(f" {label} {score:.0%} ", size)
        width, height = text.width, round(1.35 * size)
        left, top = max(0, min(box[0], image.width - width)), max(0, box[1] - height)
        pen.rectangle((left, top, left + width, top + height), fill=colours[label])
        text.draw(pen, left, top + size)
    return image


def palette_image(labels: np.ndarray, colours: dict[int, str]) -> Image.Image:
    image = Image.fromarray(labels)
    image.putpalette([value for index in range(256) for value in ImageColor.getrgb(colours.get(index, "black"))])
    return image


def with_masks(
    image: Image.Image, labels: np.ndarray, colours: dict[int, str], opacity: float, outlines: bool
) -> Image.Image:
    """Tint the pixels whose label has a colour."""
    coloured = np.array([index in colours for index in range(256)])[labels]
    alpha = coloured * np.uint8(round(255 * opacity))
    if outlines:
        reach, edge = max(1, round(max(image.size) / 700)), np.zeros(labels.shape, bool)
        for seen, marks in ((labels, edge), (labels.T, edge.T)):
            differs = seen[reach:] != seen[:-reach]
            marks[reach:] |= differs
            marks[:-reach] |= differs
        alpha[edge & coloured] = 255
    return Image.composite(palette_image(labels, colours).convert("RGB"), image, Image.fromarray(alpha))


def outline(mask: np.ndarray, scale: float = 1, origin: Sequence[float] = (0, 0)) -> str:
    """An SVG path, for the even-odd rule, around a boolean mask that lies at `origin`. It is then scaled."""
    rows, columns = np.flatnonzero(mask.any(1)), np.flatnonzero(mask.any(0))
    if not len(rows):
        return ""
    tight = mask[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    soft = Image.fromarray(tight * np.uint8(255)).filter(ImageFilter.SMOOTH)  # takes the stairs out of slopes
    shift = np.add(origin, (columns[0] - 0.5, rows[0] - 0.5))
    paths = []
    for ring in contour_generator(z=np.pad(np.asarray(soft), 1), line_type="Separate").lines(127.5):
        points = (np.asarray(ring)[:: 2 if len(ring) > 40 else 1] + shift) * scale
        paths.append(f"M{' '.join(map(str, points.round(1).ravel().tolist()))}Z")
    return "".join(paths)


def heat(values: np.ndarray) -> Image.Image:
    """(H, W) values on a dark-to-bright scale that ends at their 99th percentile."""
    level = (values - values.min()) / (np.quantile(values, 0.99) - values.min() + 1e-9)
    stops = np.linspace(0, 1, len(_HEAT))
    return Image.fromarray(np.stack([np.interp(level, stops, channel) for channel in _HEAT.T], -1).astype(np.uint8))


def in_colours(channels: np.ndarray) -> Image.Image:
    """(C, H, W) values, with their three principal components as red, green and blue."""
    rows = channels.reshape(len(channels), -1)
    components = np.linalg.svd(rows - rows.mean(1, keepdims=True), full_matrices=False)[2][:3]
    low, high = np.quantile(components, (0.05, 0.95), axis=1, keepdims=True)
    level = ((components - low) / (high - low + 1e-9)).clip(0, 1)
    return Image.fromarray(np.uint8(255 * level.T.reshape(*channels.shape[1:], 3)))


def encoded(image: Image.Image, kind: str = "PNG", quality: int = 90) -> bytes:
    """A PNG, JPEG or WebP file's bytes, quickly. Each format takes the options that it knows."""
    image.save(stream := io.BytesIO(), kind, compress_level=1, quality=quality, method=0)
    return stream.getvalue()
