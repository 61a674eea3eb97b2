"""What a reader tells the visitor about their files. Thousands of files with one fault make one sentence."""

import re
from collections import Counter, defaultdict

from pipelines.settings import quote

MOST_REASONS = 20


class Notes:
    def __init__(self) -> None:
        self._skipped: dict[str, list[str]] = defaultdict(list)
        self._said: dict[str, None] = {}
        self._counts: Counter[str] = Counter()

    def skip(self, file: object, reason: object) -> None:
        self._skipped[str(reason)].append(str(file))

    def say(self, sentence: str) -> None:
        self._said[sentence] = None

    def count(self, what: str, number: int = 1) -> None:
        """`what` is followed by a colon and the total."""
        self._counts[what] += number

    def skips(self) -> list[str]:
        reasons = list(self._skipped.items())
        lines = [f"{_were_skipped(files)} {reason}" for reason, files in reasons[:MOST_REASONS]]
        if others := sum(len(files) for _, files in reasons[MOST_REASONS:]):
            lines.append(f"Files skipped for other faults: {others:,}.")
        return lines

    def lines(self) -> tuple[str, ...]:
        counted = (f"{what}: {number:,}." for what, number in self._counts.items() if number)
        return (*self.skips(), *self._said, *counted)


def is_skip(note: str) -> bool:
    return bool(re.search("(was|were) skipped", note))


def _were_skipped(files: list[str]) -> str:
    names = [quote(file if len(file) <= 40 else "…" + file[-39:]) for file in files[:3]]
    if len(files) == 1:
        return f"{names[0]} was skipped."
    return f"{len(files):,} files were skipped ({', '.join(names)}{', …' * (len(files) > 3)})."
