"""What the server keeps for visitors, under tokens that only their own page knows. It is bounded and expires."""

import contextlib
import functools
import os
import secrets
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from cachetools import TTLCache

from pipelines import limits
from pipelines.errors import LabError
from pipelines.models import ASSETS
from pipelines.pictures import Picture, open_picture

Kept = TypeVar("Kept")

PHOTOS = (
    "horses",
    "dog",
    "mariachi",
    "street",
    "cat",
    "orchestra",
    "chickens",
    "coffee",
    "castle",
    "colosseum",
    "canyon",
)
PAINTINGS = {
    "starry_night": "The Starry Night",
    "cafe_terrace": "Café Terrace at Night",
    "church_at_auvers": "The Church at Auvers",
    "night_cafe": "The Night Café",
    "harvest": "Harvest in Provence",
    "langlois_bridge": "The Langlois Bridge",
    "pere_tanguy": "Père Tanguy",
    "road_to_tarascon": "The Road to Tarascon",
}


@dataclass(frozen=True)
class Files:
    paths: tuple[str, ...]


# Large results have a store of their own, so that they never push out anyone's picture.
_small: TTLCache[str, tuple[Any, int]] = TTLCache(20_000, limits.FILE_SECONDS)
_large: TTLCache[str, tuple[Any, int]] = TTLCache(
    limits.RESULT_CACHE_BYTES, limits.FILE_SECONDS, getsizeof=lambda kept: kept[1]
)
_lock = threading.Lock()


def new_token() -> str:
    return secrets.token_hex(16)


def put(value: object, size: int = 0, token: str | None = None) -> str:
    """Keep a value, with its `size` in bytes if it is large."""
    token = token or new_token()
    with _lock:
        (_large if size else _small)[token] = value, size
    return token


def get(token: object, kind: type[Kept], noun: str) -> Kept:
    """Each use starts its time afresh."""
    with _lock:
        value, size = _small.get(str(token)) or _large.get(str(token)) or (None, 0)
    if not isinstance(value, kind):
        raise LabError(f"Your {noun} has expired on the server; add or make it again. Your settings are kept.")
    put(value, size, str(token))
    return value


def picture(token: object) -> Picture:
    """An example, by its name, or an upload."""
    if isinstance(token, str) and (token in PHOTOS or token in PAINTINGS):
        return _example(token)
    found = get(token, Picture, "picture")
    _touch(found.path)
    return found


def paths(token: object) -> tuple[str, ...]:
    found = get(token, Files, "upload").paths if token else ()
    for path in found:
        _touch(Path(path))
    return found


@functools.cache
def _example(name: str) -> Picture:
    return open_picture(ASSETS / ("photos" if name in PHOTOS else "styles") / f"{name}.jpg")


def _touch(path: Path) -> None:
    with contextlib.suppress(OSError):  # whoever reads it will say that it has expired
        os.utime(path)
