"""A recipe: an ordered list of steps. It is saved as versioned JSON."""

import inspect
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path
from typing import Any

from torchvision.transforms import v2

from pipelines import limits
from pipelines.augment.operations import OPERATIONS, Operation, Span
from pipelines.augment.settings import GallerySettings
from pipelines.errors import LabError, MissingFileError
from pipelines.settings import Choice, Number, quote

VERSION = 2
SIZE = Number("Working size", 512, 32, 4096, 32)
PROBABILITY = Number("Probability", 1, 0, 1, 0.05)
LONGEST_TEXT = 100_000


@dataclass(frozen=True)
class Step:
    op: str
    p: float
    values: Mapping[str, float]

    @staticmethod
    def of(op: object, /, **given: object) -> "Step":
        """Checked, with defaults for whatever is not given."""
        name = Choice("An operation", "", dict.fromkeys(OPERATIONS, "")).check(op)
        operation = OPERATIONS[name]
        try:
            p = PROBABILITY.check(given.pop("p", operation.probability))
            values = {key: spec.check(given.pop(key, spec.default)) for key, spec in operation.parameters.items()}
        except LabError as error:
            raise LabError(f"In the step {name}: {error}") from error
        if given:
            raise LabError(
                f"The step {name} has no parameter {quote(min(given))}; it takes {', '.join(['p', *values])}."
            )
        return Step(name, p, values)

    @property
    def operation(self) -> Operation:
        return OPERATIONS[self.op]

    def arguments(self, pinned: bool = False) -> dict[str, Any]:
        """For the operation's v2 class, with `p` if that class takes one."""
        arguments = self.operation.arguments(**self.values)
        for key, value in arguments.items():
            if isinstance(value, Span):
                arguments[key] = (value.strong,) * 2 if pinned else tuple(sorted(value))
        takes_p = "p" in inspect.signature(getattr(v2, self.operation.transform)).parameters
        return arguments | {"p": self.p} if takes_p else arguments

    @property
    def draws_whether_to_act(self) -> bool:
        """As `v2.RandomApply` does, and any transform that takes `p`, even when it is 1."""
        return self.p < 1 or "p" in self.arguments()

    def code(self, pinned: bool = False) -> str:
        arguments = self.arguments(pinned)
        written = (
            f"{key}={f'v2.{value}' if isinstance(value, Enum) else repr(value)}" for key, value in arguments.items()
        )
        call = f"v2.{self.operation.transform}({', '.join(written)})"
        return f"v2.RandomApply([{call}], p={self.p})" if self.p < 1 and "p" not in arguments else call


@dataclass(frozen=True)
class Recipe:
    steps: tuple[Step, ...]
    size: int = int(SIZE.default)  # a larger picture is first reduced to this long side
    gallery: GallerySettings | None = None  # which version 1 and a bare list of steps don't have

    def document(self) -> dict[str, Any]:
        steps = [{"op": step.op, "p": step.p, **step.values} for step in self.steps]
        return {"version": VERSION, "size": self.size, **(vars(self.gallery) if self.gallery else {}), "steps": steps}

    def text(self) -> str:
        return json.dumps(self.document(), indent=2)

    def with_gallery(self, count: int | None, seed: int | None) -> "Recipe":
        """Those that are given prevail over its own."""
        given = {name: value for name, value in (("count", count), ("seed", seed)) if value is not None}
        return replace(self, gallery=replace(self.gallery or GallerySettings(), **given))


def parse(text: object, default_size: int = int(SIZE.high)) -> Recipe:
    """From a saved recipe, or from just its list of steps."""
    if not isinstance(text, str | bytes) or len(text) > LONGEST_TEXT:
        raise LabError(f"A recipe must be JSON text of at most {LONGEST_TEXT:,} characters.")
    try:
        document = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except json.JSONDecodeError as error:
        raise LabError(f"The recipe is not valid JSON: see line {error.lineno}.") from error
    except (ValueError, RecursionError) as error:
        raise LabError("The recipe is not valid JSON text.") from error
    if isinstance(document, list):
        document = {"version": VERSION, "steps": document}
    steps = document.get("steps") if isinstance(document, dict) else None
    if isinstance(document, dict) and document.get("version") not in (1, VERSION):
        raise LabError(
            f"This release reads recipes of version 1 and {VERSION}, and this one has {quote(document.get('version'))}."
        )
    if not isinstance(steps, list) or not all(isinstance(step, dict) for step in steps):
        raise LabError('A recipe needs a list of steps, each like {"op": "rotate", "degrees": 20}.')
    if len(steps) > limits.RECIPE_STEPS:
        raise LabError(f"A recipe may have at most {limits.RECIPE_STEPS} steps.")
    size = int(SIZE.check(document.get("size", default_size)))
    drawing = {name: document[name] for name in GallerySettings.specs() if name in document}
    checked = tuple(Step.of(step.pop("op", None), **step) for step in steps)
    return Recipe(checked, size, GallerySettings(**drawing) if drawing else None)


def load(path: Path) -> Recipe:
    with path.open("rb") as file:
        return parse(file.read(LONGEST_TEXT + 1), int(SIZE.default))


def from_option(option: str | None) -> Recipe:
    """A command's: JSON text, or the path of a file of it."""
    if option is None or option.lstrip()[:1] in "[{":
        return DEFAULT if option is None else parse(option)
    if not Path(option).is_file():
        raise MissingFileError(Path(option))
    return parse(Path(option).read_bytes())


def _jitters(amount: float, hue: float) -> tuple[Step, ...]:
    return (
        *(Step.of(name, amount=amount) for name in ("brightness", "contrast", "saturation")),
        Step.of("hue", amount=hue),
    )


_FLIP = Step.of("horizontal_flip")


def of_strength(strength: float) -> Recipe:
    """From flips alone at 0 to tight crops in loud colours at 1. Contrast is left be, since less of it looks murky."""
    crop = Step.of("random_resized_crop", min_area=round(1 - 0.9 * strength, 2))
    most = {"brightness": 0.4, "saturation": 0.8, "hue": 0.2 * strength}
    return Recipe((_FLIP, crop, *(Step.of(name, amount=round(each * strength, 2)) for name, each in most.items())))


STRENGTH = Number("Strength", 0.5, 0, 1, 0.05)
PRESETS = {
    "Light": of_strength(STRENGTH.default),
    "Everyday": Recipe((_FLIP, Step.of("random_resized_crop"), *_jitters(0.4, 0.06))),
    "Loud colours": Recipe(
        (_FLIP, *_jitters(0.5, 0.5), Step.of("random_resized_crop", min_area=0.1, max_ratio=2, size=200))
    ),
    "Geometry": Recipe((_FLIP, Step.of("rotate"), Step.of("scale"), Step.of("perspective", p=0.5))),
    "Poor camera": Recipe((Step.of("brightness"), Step.of("blur"), Step.of("noise", p=0.7), Step.of("jpeg"))),
    "ImageNet": Recipe(
        (
            Step.of("random_resized_crop", min_area=0.08, size=224),
            _FLIP,
            Step.of("trivial_augment"),
            Step.of("erasing", p=0.1),
        )
    ),
    "RandAugment": Recipe((Step.of("rand_augment"),)),
}
DEFAULT = PRESETS["Everyday"]
