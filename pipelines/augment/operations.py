"""The table of operations. It drives the recipe editor, the checks, the gallery and the exported code."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from torchvision.transforms import InterpolationMode

from pipelines.settings import Number

SMOOTH = {"interpolation": InterpolationMode.BILINEAR}


class Span(NamedTuple):
    """A range that torchvision draws from, by its two ends. A sweep pins it to the strong one."""

    weak: float
    strong: float


@dataclass(frozen=True)
class Operation:
    title: str
    group: str
    transform: str  # the class in torchvision.transforms.v2
    parameters: Mapping[str, Number] = field(default_factory=dict)
    arguments: Callable[..., dict[str, Any]] = dict  # from the parameters to that class's arguments
    probability: float = 1.0
    falling: bool = False  # whether lower values of the first parameter are the stronger


def _amount(label: str, default: float, high: float, step: float = 0.01) -> dict[str, Number]:
    return {"amount": Number(label, default, 0, high, step)}


def _jitter(name: str) -> Operation:
    return Operation(
        name.title(),
        "Colour",
        "ColorJitter",
        _amount("Amount", 0.5, 1),
        lambda amount: {name: Span(1 - amount, 1 + amount)},
    )


def _side(default: int) -> Number:
    return Number("Side (px)", default, 16, 2048, 8)


OPERATIONS = {
    "horizontal_flip": Operation("Horizontal flip", "Geometry", "RandomHorizontalFlip", probability=0.5),
    "vertical_flip": Operation("Vertical flip", "Geometry", "RandomVerticalFlip", probability=0.5),
    "random_resized_crop": Operation(
        "Random resized crop",
        "Geometry",
        "RandomResizedCrop",
        {
            "min_area": Number("Least area", 0.35, 0.02, 1, 0.01),
            "max_ratio": Number("Widest ratio", 1.33, 1, 3, 0.01),
            "size": _side(320),
        },
        lambda min_area, max_ratio, size: {
            "size": size,
            "scale": Span(1.0, min_area),
            "ratio": (1 / max_ratio, max_ratio),
        },
        falling=True,
    ),
    "random_crop": Operation(
        "Random crop",
        "Geometry",
        "RandomCrop",
        {"size": _side(256)},
        lambda size: {"size": size, "pad_if_needed": True},
        falling=True,
    ),
    "center_crop": Operation("Centre crop", "Geometry", "CenterCrop", {"size": _side(256)}, falling=True),
    "resize": Operation(
        "Resize",
        "Geometry",
        "Resize",
        {"size": Number("Long side (px)", 224, 16, 2048, 8)},
        lambda size: {"size": None, "max_size": size},
        falling=True,
    ),
    "rotate": Operation(
        "Rotate",
        "Geometry",
        "RandomRotation",
        {"degrees": Number("Up to (degrees)", 25, 0, 180, 0.5)},
        lambda degrees: {"degrees": Span(-degrees, degrees), **SMOOTH},
    ),
    "translate": Operation(
        "Shift",
        "Geometry",
        "RandomAffine",
        _amount("Up to (share)", 0.2, 0.5),
        lambda amount: {"degrees": 0, "translate": (amount, amount), **SMOOTH},
    ),
    "scale": Operation(
        "Zoom",
        "Geometry",
        "RandomAffine",
        _amount("Amount", 0.3, 0.9),
        lambda amount: {"degrees": 0, "scale": Span(1 - amount, 1 + amount), **SMOOTH},
    ),
    "shear": Operation(
        "Shear",
        "Geometry",
        "RandomAffine",
        {"degrees": Number("Up to (degrees)", 15, 0, 60, 0.5)},
        lambda degrees: {"degrees": 0, "shear": Span(-degrees, degrees), **SMOOTH},
    ),
    "perspective": Operation(
        "Perspective",
        "Geometry",
        "RandomPerspective",
        _amount("Distortion", 0.4, 0.9),
        lambda amount: {"distortion_scale": amount},
    ),
    "brightness": _jitter("brightness"),
    "contrast": _jitter("contrast"),
    "saturation": _jitter("saturation"),
    "hue": Operation(
        "Hue", "Colour", "ColorJitter", _amount("Amount", 0.1, 0.5), lambda amount: {"hue": Span(-amount, amount)}
    ),
    "grayscale": Operation("Greyscale", "Colour", "RandomGrayscale", probability=0.3),
    "invert": Operation("Invert", "Colour", "RandomInvert", probability=0.3),
    "channel_shuffle": Operation("Shuffle channels", "Colour", "RandomChannelPermutation", probability=0.5),
    "autocontrast": Operation("Autocontrast", "Colour", "RandomAutocontrast", probability=0.5),
    "equalize": Operation("Equalise", "Colour", "RandomEqualize", probability=0.5),
    "posterize": Operation(
        "Posterise", "Colour", "RandomPosterize", {"bits": Number("Bits", 3, 1, 8, 1)}, dict, 0.5, True
    ),
    "solarize": Operation(
        "Solarise", "Colour", "RandomSolarize", {"threshold": Number("From level", 160, 0, 255, 1)}, dict, 0.5, True
    ),
    "blur": Operation(
        "Gaussian blur",
        "Quality",
        "GaussianBlur",
        {"sigma": Number("Up to sigma (px)", 2, 0.1, 4, 0.1)},
        lambda sigma: {"kernel_size": 2 * round(2 * sigma) + 3, "sigma": Span(0.1, sigma)},
    ),
    "sharpen": Operation(
        "Sharpen",
        "Quality",
        "RandomAdjustSharpness",
        {"factor": Number("Factor", 4, 1, 10, 0.1)},
        lambda factor: {"sharpness_factor": factor},
        0.5,
    ),
    "noise": Operation("Gaussian noise", "Quality", "GaussianNoise", {"sigma": Number("Sigma", 0.08, 0, 0.5, 0.01)}),
    "jpeg": Operation(
        "JPEG",
        "Quality",
        "JPEG",
        {"quality": Number("Lowest quality", 10, 1, 95, 1)},
        lambda quality: {"quality": Span(95, quality)},
        falling=True,
    ),
    "erasing": Operation(
        "Erase a patch",
        "Quality",
        "RandomErasing",
        {"max_area": Number("Largest area", 0.2, 0.02, 0.5, 0.01)},
        lambda max_area: {"scale": Span(0.02, max_area)},
        0.7,
    ),
    "rand_augment": Operation(
        "RandAugment",
        "Policy",
        "RandAugment",
        {"magnitude": Number("Magnitude", 9, 0, 30, 1), "num_ops": Number("Operations", 2, 1, 5, 1)},
        lambda **values: values | SMOOTH,
    ),
    "trivial_augment": Operation("TrivialAugment", "Policy", "TrivialAugmentWide", arguments=lambda: dict(SMOOTH)),
}
