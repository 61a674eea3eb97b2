"""Settings whose default and range are written once, for the widget, the API and the check."""

import dataclasses
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from pipelines import limits
from pipelines.errors import LabError


@dataclass(frozen=True)
class Number:
    """A number in a closed range. It must be whole if `step` is an int; the step binds only sliders."""

    label: str
    default: float
    low: float
    high: float
    step: float
    is_count: bool = False  # whose upper limit only spares a shared server

    def check(self, value: object) -> float:
        whole, high = isinstance(self.step, int), limits.LIFTED if self.is_count and limits.LIFTED else self.high
        if (
            isinstance(value, bool)
            or not isinstance(value, int | float)
            or not self.low <= value <= high
            or (whole and value != math.floor(value))
        ):
            kind = "a whole number" if whole else "a number"
            raise LabError(f"{self.label} must be {kind} from {self.low} to {high}, not {quote(value)}.")
        return int(value) if whole else float(value)


@dataclass(frozen=True)
class Choice:
    """One of `options`, which maps each value to the name that the page shows."""

    label: str
    default: str
    options: Mapping[str, str]

    def check(self, value: object) -> str:
        if not isinstance(value, str) or value not in self.options:
            raise LabError(f"{self.label} must be one of {', '.join(self.options)}, not {quote(value)}.")
        return value


@dataclass(frozen=True)
class Switch:
    label: str
    default: bool

    def check(self, value: object) -> bool:
        if not isinstance(value, bool):
            raise LabError(f"{self.label} must be true or false, not {quote(value)}.")
        return value


@dataclass(frozen=True)
class Text:
    label: str
    default: str
    longest: int = 2000

    def check(self, value: object) -> str:
        if not isinstance(value, str) or len(value) > self.longest:
            raise LabError(f"{self.label} must be text of at most {self.longest:,} characters.")
        return value


class Colour(Text):
    def check(self, value: object) -> str:
        if not isinstance(value, str) or not re.fullmatch(r"#[0-9a-fA-F]{6}", value):
            raise LabError(f"{self.label} must be written as #rrggbb, not {quote(value)}.")
        return value


@dataclass(frozen=True)
class File:
    label: str
    required: bool = True
    default: None = None

    def check(self, value: Any) -> Any:
        return value


Spec = Number | Choice | Switch | Text | File

SEED = Number("Seed", 0, 0, 2**32 - 1, 1)


def setting(spec: Spec, derived: bool = False) -> Any:
    """A field of a `Settings` dataclass. A `derived` one is None by default, for `__post_init__` to fill in."""
    return dataclasses.field(default=None if derived else spec.default, metadata={"spec": spec})


@dataclass(frozen=True)
class Settings:
    """Checks each of a subclass's fields against its spec when it is made."""

    def __post_init__(self) -> None:
        for name, spec in self.specs().items():
            object.__setattr__(self, name, spec.check(getattr(self, name)))

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        return {field.name: field.metadata["spec"] for field in dataclasses.fields(cls)}

    def as_record(self) -> dict[str, Any]:
        """For JSON. What was opened from a file is named, or left out if there is none."""
        files = {name for name, spec in self.specs().items() if isinstance(spec, File)}
        values = {name: getattr(self, name) for name in self.specs()}
        return {name: str(value) if name in files else value for name, value in values.items() if value is not None}

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> Self:
        """From those of the values that are its own."""
        return cls(**{name: value for name, value in values.items() if name in cls.specs()})


def listed(names: Sequence[str], most: int = 12) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quote, names[:most])) + more


def quote(value: object) -> str:
    """A visitor's value, short enough to stand in a message."""
    text = str(value)
    short = text if len(text) <= 40 else text[:39] + "…"
    return "nothing" if value is None else f"“{short}”" if isinstance(value, str) else short
