"""Running a recipe: seeded samples, with the values drawn for each, and labels that move with the picture."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torchvision import tv_tensors
from torchvision.ops import masks_to_boxes
from torchvision.transforms import InterpolationMode, v2

from pipelines import boxes, limits, tensors
from pipelines.augment.recipes import Step
from pipelines.boxes import Detections
from pipelines.errors import LabError
from pipelines.seeding import Seeded
from pipelines.settings import SEED, Number, Settings, setting

warnings.filterwarnings("ignore", "RandomErasing.. is currently passing through")  # erasing moves no label

_GEOMETRIC = {"ShearX", "ShearY", "TranslateX", "TranslateY", "Rotate"}  # among the policies' operations
_POLICIES = (v2.RandAugment, v2.TrivialAugmentWide)


@dataclass(frozen=True)
class GallerySettings(Settings):
    count: int = setting(Number("Samples", 8, 1, 64, 1))
    seed: int = setting(SEED)


@dataclass(frozen=True)
class Sample:
    image: Image.Image
    detections: Detections | None = None  # in this image's pixels
    instances: np.ndarray | None = None  # (H, W), in which detection i is i + 1
    drawn: tuple[str, ...] = ()  # what each step that fired did


class _Watched:
    """A step's v2 transform, which notes the values that it draws."""

    def __init__(self, step: Step, pinned: bool) -> None:
        self.step, self.drawn, self.moves = step, [], []  # type: ignore[var-annotated]
        self.inner = getattr(v2, step.operation.transform)(**step.arguments(pinned))
        self.outer = v2.RandomApply([self.inner], step.p) if step.needs_random_apply else self.inner
        if isinstance(self.inner, _POLICIES):
            self._apply = self.inner._apply_image_or_video_transform
            self.inner._apply_image_or_video_transform = self._note_policy
        else:
            self._draw, self.inner.make_params = self.inner.make_params, self._note

    def __call__(self, parts: dict[str, Any], drawn: list[str]) -> dict[str, Any]:
        self.drawn, self.moves = drawn, []
        if not isinstance(self.inner, _POLICIES):
            return self.outer(parts)
        # The policies refuse labels, so their geometric moves are replayed on those.
        moved = parts | {"image": self.outer(parts["image"])}
        for name, magnitude in self.moves:
            for key in moved.keys() - {"image"}:
                moved[key] = self._apply(moved[key], name, magnitude, InterpolationMode.NEAREST, {"others": None})
        return moved

    def _note(self, inputs: list[Any]) -> dict[str, Any]:
        values = self._draw(inputs)
        self.drawn.append(f"{self.step.operation.title} {_describe(values, self.step)}".strip())
        return values

    def _note_policy(self, image: Tensor, name: str, magnitude: float, *args: Any, **kwargs: Any) -> Any:
        self.drawn.append(f"{name} {magnitude:.3g}" if magnitude else name)
        if name in _GEOMETRIC:
            self.moves.append((name, magnitude))
        return self._apply(image, name, magnitude, *args, **kwargs)


def _describe(values: dict[str, Any], step: Step) -> str:
    if "height" in values:
        return "{width}×{height} at {left}, {top}".format(**values)
    if "v" in values:
        return "{w}×{h} at {j}, {i}".format(**values)
    if "coefficients" in values or not values or step.op == "grayscale":
        return " ".join(f"{value:g}" for value in step.values.values())
    key = {"rotate": "angle", "blur": "sigma"}.get(step.op, step.op)
    value = next(values[name] for name in (key, f"{key}_factor", "quality", "permutation") if name in values)
    numbers = (
        np.ravel(1.0 if value is None and step.op != "hue" else value or 0)
        if key != "channel_shuffle"
        else value.numpy()
    )
    return ", ".join(f"{number:.3g}" for number in numbers[: 1 if step.op in ("blur", "shear") else 3])


def samples(
    original: Sample, steps: Sequence[Step], settings: GallerySettings, pinned: bool = False
) -> Iterator[Sample]:
    """The same seed gives the same samples, whatever other threads draw."""
    if not steps:
        _check_pixels(original.image.width * original.image.height * (settings.count - 1) // 8)  # copies are cheap
        yield from [original] * settings.count
        return
    start: dict[str, Any] = {"image": tv_tensors.Image(tensors.as_bytes(original.image))}
    if original.detections:
        size = original.image.height, original.image.width
        start["boxes"] = tv_tensors.BoundingBoxes(original.detections.boxes, format="XYXY", canvas_size=size)
    if original.detections and original.instances is not None:
        start["mask"] = tv_tensors.Mask(torch.from_numpy(original.instances))
    watched, seeded = [_Watched(step, pinned) for step in steps], Seeded(settings.seed)
    for _ in range(settings.count):
        parts, drawn = start, []  # type: ignore[var-annotated]
        for step in watched:
            _check_pixels(parts["image"][0].numel() * settings.count)
            try:
                with seeded:
                    parts = step(parts, drawn)
            except (ValueError, RuntimeError) as error:
                height, width = parts["image"].shape[-2:]
                raise LabError(f"The step {step.step.op} needs a larger picture than {width}x{height}.") from error
        image = Image.fromarray(parts["image"].permute(1, 2, 0).numpy())
        yield Sample(image, *_moved_labels(original, parts), drawn=tuple(drawn))


def _check_pixels(total: int) -> None:
    if total > limits.GALLERY_PIXELS:
        raise LabError(
            f"The gallery would pass {limits.GALLERY_PIXELS // 10**6} megapixels; lower the size or the count."
        )


def _moved_labels(original: Sample, parts: dict[str, Any]) -> tuple[Detections | None, np.ndarray | None]:
    """Boxes redrawn tight around their masks, if they have any, and without those that left the picture."""
    if not original.detections:
        return original.detections, None
    moved = v2.functional.clamp_bounding_boxes(parts["boxes"]).as_subclass(Tensor).clone()
    if original.instances is None:
        return replace(original.detections, boxes=moved)[(boxes.sizes(moved) >= 1).all(1)], None
    instances = parts["mask"].as_subclass(Tensor)
    for number in filter(None, np.flatnonzero(np.bincount(original.instances.ravel())).tolist()):
        mask = instances == number
        moved[number - 1] = masks_to_boxes(mask[None])[0] + torch.tensor([0, 0, 1, 1]) if mask.any() else 0
    kept = (boxes.sizes(moved) >= 1).all(1)
    renumbered = np.r_[0, (kept.cumsum(0) * kept).numpy()].astype(np.uint8)
    return replace(original.detections, boxes=moved)[kept], renumbered[instances.numpy()]


def sweep(original: Sample, op: str, settings: GallerySettings) -> Iterator[Sample]:
    """One operation alone, its first parameter going from weak to strong."""
    operation = Step.of(op).operation
    if not operation.parameters:
        raise LabError(f"{operation.title} has no parameter to sweep.")
    name, spec = next(iter(operation.parameters.items()))
    high = min(spec.high, min(original.image.size)) if name == "size" else spec.high
    values = np.linspace(spec.low, max(high, spec.low), settings.count)
    for value in values[::-1] if operation.falling else values:
        rounded = round(value) if isinstance(spec.step, int) else round(float(value), 2)
        step = Step.of(op, p=1, **{name: rounded})
        (sample,) = samples(original, [step], replace(settings, count=1), pinned=True)
        yield replace(sample, drawn=(f"{spec.label} {rounded:g}",))
