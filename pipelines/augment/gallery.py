"""Running a recipe: seeded samples, with the values drawn for each, and labels that move with the picture."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torchvision import tv_tensors
from torchvision.transforms import v2

from pipelines import limits
from pipelines.augment import policies
from pipelines.augment.recipes import Step
from pipelines.augment.settings import GallerySettings
from pipelines.augment.targets import Targets
from pipelines.errors import LabError
from pipelines.images import tensors
from pipelines.networks.seeding import Seeded


@dataclass(frozen=True)
class Sample:
    image: Image.Image
    targets: Targets | None = None  # in this image's pixels
    drawn: tuple[str, ...] = ()  # what each step that fired did


def _apply(
    step: Step, transform: v2.Transform, image: Tensor, targets: Targets | None
) -> tuple[Tensor, Targets | None, list[str]]:
    """One step, which draws its random numbers in the order that `v2.Compose` would. Also what it drew."""
    if step.draws_whether_to_act and torch.rand(1) >= step.p:
        return image, targets, []
    if isinstance(transform, policies.POLICIES):  # they refuse labels, so their moves are replayed on those
        image, calls = policies.run(transform, image)
        for call in calls:
            if targets and call.moves_pixels:
                targets = targets.moved(partial(call.functional, **call.arguments))
        return image, targets, list(map(str, calls))
    values = transform.make_params([image])
    if targets and step.operation.group == "Geometry":
        targets = targets.moved(partial(transform.transform, params=values))
    if targets and step.op == "erasing" and values["v"] is not None:
        targets = targets.erased(values["i"], values["j"], values["h"], values["w"])
    return transform.transform(image, values), targets, [f"{step.operation.title} {_describe(values, step)}".strip()]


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
    start, seeded = tv_tensors.Image(tensors.as_bytes(original.image)), Seeded(settings.seed)
    transforms = [getattr(v2, step.operation.transform)(**step.arguments(pinned)) for step in steps]
    for _ in range(settings.count):
        image, targets, drawn = start, original.targets, []
        for step, transform in zip(steps, transforms, strict=True):
            height, width = image.shape[-2:]
            _check_pixels(height * width * settings.count)
            try:
                with seeded:
                    image, targets, described = _apply(step, transform, image, targets)
            except (ValueError, RuntimeError) as error:
                raise LabError(f"The step {step.op} needs a larger picture than {width}x{height}.") from error
            drawn += described
        yield Sample(Image.fromarray(image.permute(1, 2, 0).numpy()), targets and targets.visible(), tuple(drawn))


def _check_pixels(total: int) -> None:
    if total > limits.GALLERY_PIXELS:
        raise LabError(
            f"The gallery would pass {limits.GALLERY_PIXELS // 10**6} megapixels; lower the size or the count."
        )


def sweep_steps(op: str, size: tuple[int, int], count: int) -> list[Step]:
    """One operation, its first parameter going from weak to strong."""
    operation = Step.of(op).operation
    if not operation.parameters:
        raise LabError(f"{operation.title} has no parameter to sweep.")
    name, spec = next(iter(operation.parameters.items()))
    high = min(spec.high, min(size)) if name == "size" else spec.high
    values = np.linspace(spec.low, max(high, spec.low), count).tolist()
    rounded = [round(value) if isinstance(spec.step, int) else round(value, 2) for value in values]
    return [Step.of(op, p=1, **{name: value}) for value in (rounded[::-1] if operation.falling else rounded)]


def sweep(original: Sample, op: str, settings: GallerySettings) -> Iterator[Sample]:
    """A sample for each of `sweep_steps`, each from the same seed."""
    for step in sweep_steps(op, original.image.size, settings.count):
        (sample,) = samples(original, [step], replace(settings, count=1), pinned=True)
        name, spec = next(iter(step.operation.parameters.items()))
        yield replace(sample, drawn=(f"{spec.label} {step.values[name]:g}",))
