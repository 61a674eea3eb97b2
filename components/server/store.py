"""What the server keeps for visitors, under tokens that only their own page knows. It is bounded and expires."""

import contextlib
import functools
import hashlib
import os
import secrets
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from cachetools import TTLCache

from components.server import files
from pipelines import limits
from pipelines.errors import LabError
from pipelines.images.pictures import Picture, open_picture
from pipelines.networks.models import ASSETS

PHOTOS = (
    "horses", "dog", "mariachi", "street", "cat", "orchestra", "chickens", "coffee", "castle", "colosseum", "canyon",
)  # fmt: skip
PAINTINGS = {  # the eight that differ most come first
    "starry_night": "The Starry Night",
    "great_wave": "The Great Wave off Kanagawa",
    "the_scream": "The Scream",
    "composition_vii": "Composition VII",
    "woman_with_a_hat": "Woman with a Hat",
    "edtaonisl": "Edtaonisl",
    "shipwreck": "The Wreck of a Transport Ship",
    "wheat_field": "Wheat Field with Cypresses",
    "night_cafe": "The Night Café",
    "cafe_terrace": "Café Terrace at Night",
    "church_at_auvers": "The Church at Auvers",
    "harvest": "Harvest in Provence",
    "langlois_bridge": "The Langlois Bridge",
    "pere_tanguy": "Père Tanguy",
    "road_to_tarascon": "The Road to Tarascon",
}
OPENING_PHOTO, OPENING_PAINTING = PHOTOS[0], next(iter(PAINTINGS))
LABELLED_EXAMPLE, EXAMPLE_PREDICTIONS = "blood-cells.zip", "blood-cells-predictions.json"
EXAMPLE_CREDIT = "Blood smears from BCCD (MIT licence), labelled by cosmicad and akshaylamba. This is no medical tool."
_EXAMPLE_FILES = LABELLED_EXAMPLE, EXAMPLE_PREDICTIONS


class ExpiredError(LabError):
    def __init__(self, token: str, noun: str) -> None:
        super().__init__(f"Your {noun} has expired on the server; add or make it again. Your settings are kept.")
        self.token = token


@dataclass(frozen=True)
class Files:
    paths: tuple[Path, ...]


@dataclass
class Job:
    """A run: the last that the page was told of it, and what lies behind its latest results."""

    state: Any
    artefacts: dict[int, object] = field(default_factory=dict)  # by revision

    def artefact(self, revision: int) -> object:
        kept = dict(self.artefacts)
        return kept[min(kept, key=lambda each: abs(each - revision))]


class _Entry(NamedTuple):
    value: object
    owner: str
    size: int


# Large results have a store of their own, so that they never push out anyone's picture.
_small: TTLCache[str, _Entry] = TTLCache(20_000, limits.FILE_SECONDS)
_large: TTLCache[str, _Entry] = TTLCache(limits.RESULT_CACHE_BYTES, limits.FILE_SECONDS, getsizeof=lambda e: e.size)
_lock = threading.Lock()


def put(value: object, owner: str, size: int = 0, token: str | None = None) -> str:
    """Keep a value, with its `size` in bytes if it is large."""
    token = token or secrets.token_hex(16)
    with _lock:
        (_large if size else _small)[token] = _Entry(value, owner, size)
    return token


def put_picture(picture: Picture, owner: str) -> str:
    """The same file gets the same token again, so that what was drawn on it outlives the file."""
    token = hashlib.sha256(f"{owner} {picture.digest} {picture.path.name}".encode()).hexdigest()[:32]
    if has(token):
        files.discard([picture.path])
        return token
    return put(picture, owner, token=token)


def get[Kept](token: str, kind: type[Kept], noun: str) -> Kept:
    """Each use starts its time afresh."""
    with _lock:
        entry = _small.get(token) or _large.get(token)
    if not entry or not isinstance(entry.value, kind):
        raise ExpiredError(token, noun)
    try:
        for path in _paths(entry.value):
            os.utime(path)
    except OSError as error:
        raise ExpiredError(token, noun) from error
    put(*entry, token)
    return entry.value


def has(token: str) -> bool:
    with contextlib.suppress(ExpiredError):
        return is_example(token) or get(token, object, "") is not None
    return False


def is_example(token: str) -> bool:
    return token in PHOTOS or token in PAINTINGS or token in _EXAMPLE_FILES


def picture(token: str) -> Picture:
    """An example, by its name, or an upload."""
    return _example(token) if is_example(token) else get(token, Picture, "picture")


def paths(token: str) -> tuple[Path, ...]:
    """An example's, by its name, or an upload's."""
    return (ASSETS / token,) if token in _EXAMPLE_FILES else get(token, Files, "upload").paths


def forget(owner: str) -> None:
    """All of a visitor's, with its files."""
    with _lock:
        entries = [
            store.pop(token)
            for store in (_small, _large)
            for token, entry in list(store.items())
            if entry.owner == owner
        ]
    files.discard([path for entry in entries for path in _paths(entry.value)])


def _paths(value: object) -> tuple[Path, ...]:
    return (value.path,) if isinstance(value, Picture) else value.paths if isinstance(value, Files) else ()


@functools.cache
def _example(name: str) -> Picture:
    return open_picture(ASSETS / ("photos" if name in PHOTOS else "styles") / f"{name}.jpg")
