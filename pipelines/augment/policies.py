"""Seeing which operations RandAugment and TrivialAugment draw, through torchvision's kernel registry."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor
from torchvision import tv_tensors
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional as F

POLICIES = (v2.RandAugment, v2.TrivialAugmentWide)
_TITLES = {
    F.affine: "Shift",
    F.rotate: "Rotate",
    F.adjust_brightness: "Brightness",
    F.adjust_saturation: "Saturation",
    F.adjust_contrast: "Contrast",
    F.adjust_sharpness: "Sharpness",
    F.posterize: "Posterise",
    F.solarize: "Solarise",
    F.autocontrast: "Autocontrast",
    F.equalize: "Equalise",
    F.invert: "Invert",
}


@dataclass(frozen=True)
class Call:
    functional: Callable[..., Any]
    arguments: dict[str, Any]

    @property
    def moves_pixels(self) -> bool:
        return self.functional in (F.affine, F.rotate)

    def __str__(self) -> str:
        title, values = _TITLES[self.functional], next(iter(self.arguments.values()), ())
        if self.functional is F.affine:
            is_shear = any(self.arguments["shear"])
            title, values = ("Shear", self.arguments["shear"]) if is_shear else (title, self.arguments["translate"])
        return f"{title} {', '.join(f'{value:.3g}' for value in np.ravel(values))}".strip()


class _Traced(tv_tensors.Image):
    calls: list[Call]

    @staticmethod
    def of(image: Tensor, calls: list[Call]) -> "_Traced":
        traced = image.as_subclass(_Traced)
        traced.calls = calls
        return traced


def _register(functional: Callable[..., Any]) -> None:
    @F.register_kernel(functional, _Traced)
    def kernel(image: _Traced, **arguments: Any) -> _Traced:
        result = functional(image.as_subclass(tv_tensors.Image), **arguments)
        return _Traced.of(result, [*image.calls, Call(functional, arguments)])


for _functional in _TITLES:
    _register(_functional)


def run(policy: v2.Transform, image: Tensor) -> tuple[tv_tensors.Image, list[Call]]:
    """The policy's result, and what it did."""
    result = policy(_Traced.of(image, []))
    return result.as_subclass(tv_tensors.Image), result.calls
