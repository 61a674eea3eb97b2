"""Sizes, ratios and levels as people type them."""

import re
import unicodedata
from collections.abc import Sequence

from pipelines import limits
from pipelines.anchors.grid import Level
from pipelines.errors import LabError
from pipelines.settings import quote

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?"
_ENTRY = re.compile(rf"({_NUMBER})(?:[:/]({_NUMBER})|(%))?")


def sizes(text: str) -> tuple[float, ...]:
    return _numbers(text, "size", 0.001, 2, "a fraction of the picture from 0.001 to 2")


def ratios(text: str) -> tuple[float, ...]:
    return _numbers(text, "ratio", 0.01, 100, "width over height, from 0.01 to 100")


def _numbers(text: str, noun: str, low: float, high: float, wanted: str) -> tuple[float, ...]:
    text = unicodedata.normalize("NFKC", text).replace("⁄", "/").replace("\ufeff", "")
    text = re.sub(r"\s*([:/])\s*", r"\1", re.sub(r"[\[\](){}]", " ", text)).replace(" %", "%")
    for word in re.split(r"[\s;]+", text):
        if re.fullmatch(r"\d+,\d+,?", word) and "." not in text:
            raise LabError(
                f"{quote(word)} could be one {noun} or two; write decimals with a point, and a space after each comma."
            )
    values = []
    for word in filter(None, re.split(r"[\s,;]+", text)):
        if not (entry := _ENTRY.fullmatch(word)):
            raise LabError(f"The {noun} {quote(word)} is not a number; write it like 0.5, 1/2 or 1:2.")
        divisor = 100 if entry[3] else float(entry[2] or 1)
        if not divisor or not low <= (value := float(entry[1]) / divisor) <= high:
            raise LabError(f"The {noun} {quote(word)} is out of range; it must be {wanted}.")
        values.append(value)
    if not 1 <= len(values) <= limits.LIST_NUMBERS:
        raise LabError(f"Give 1 to {limits.LIST_NUMBERS} {noun}s, with commas or spaces between them.")
    return tuple(values)


def levels(text: str) -> tuple[Level, ...]:
    """One level a line: `columns x rows | sizes | ratios`. A single number means a square map."""
    parsed = []
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip():
            continue
        parts = re.fullmatch(r"\s*([1-9]\d{0,5})\s*(?:[xX×]\s*([1-9]\d{0,5})\s*)?\|([^|]*)\|([^|]*)", line)
        if not parts:
            raise LabError(
                f"Line {number} of the levels should read like “4x4 | 0.15 | 1, 2, 0.5”: map, sizes, ratios."
            )
        parsed.append(Level(int(parts[1]), int(parts[2] or parts[1]), sizes(parts[3]), ratios(parts[4])))
    if not parsed or sum(level.count for level in parsed) > limits.LEVEL_ANCHORS:
        raise LabError(f"Give at least one level, with at most {limits.LEVEL_ANCHORS:,} anchors in all.")
    return tuple(parsed)


def write_numbers(values: Sequence[float]) -> str:
    return ", ".join("1/3" if value == 1 / 3 else f"{value:.4g}" for value in values)


def write_levels(written: Sequence[Level]) -> str:
    return "\n".join(
        f"{level.columns}x{level.rows} | {write_numbers(level.sizes)} | {write_numbers(level.ratios)}"
        for level in written
    )
