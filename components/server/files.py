"""The app's own folder for uploads and results, which is bounded and expires."""

import atexit
import contextlib
import functools
import os
import re
import secrets
import shutil
import tempfile
import threading
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from pipelines import limits
from pipelines.errors import MissingFileError

SWEEP_SECONDS, GRACE_SECONDS = 10, 60


@functools.cache
def root() -> Path:
    """A new private folder, inside $GRADIO_TEMP_DIR if that is set, which Gradio then uses too."""
    if parent := os.environ.get("GRADIO_TEMP_DIR"):
        Path(parent).mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="visionlab-", dir=parent)).resolve()
    os.environ["GRADIO_TEMP_DIR"] = str(folder)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    threading.Thread(target=_keep_sweeping, args=(folder,), daemon=True, name="sweeper").start()
    return folder


def new_folder(kind: Literal["result", "kept"] = "result") -> Path:
    """At a path that nobody can guess. A result is fetched at once, so it expires sooner."""
    (folder := root() / f"{kind}-{secrets.token_hex(16)}").mkdir()
    return folder


def adopt(uploads: Sequence[tuple[str, str]]) -> tuple[Path, ...]:
    """Move files that Gradio has received into one new folder, each under its own name."""
    sources = [_received(path) for path, _ in uploads]
    folder, adopted = new_folder("kept"), []
    for number, (source, (_, name)) in enumerate(zip(sources, uploads, strict=True)):
        (folder / str(number)).mkdir()
        safe = re.sub(r'[\x00-\x1f\\/:*?"<>|]', "_", name).encode()[-200:].decode(errors="ignore").strip(". ")
        adopted.append(source.replace(folder / str(number) / (safe or "file")))
    discard(sources)
    return tuple(adopted)


def discard(paths: Iterable[str | Path]) -> None:
    """Delete the folders that these uploads or results lie in."""
    for path in map(Path, paths):
        if path.resolve().is_relative_to(root()) and path.resolve() != root():
            shutil.rmtree(root() / path.resolve().relative_to(root()).parts[0], ignore_errors=True)


def _received(path: str) -> Path:
    """The page names the path, so it must be one that Gradio's upload route makes."""
    found = Path(path).resolve()
    if found.parent.parent != root() or not re.fullmatch("[0-9a-f]+", found.parent.name) or not found.is_file():
        raise MissingFileError(found)
    return found


def url(path: Path) -> str:
    """Relative to the page, so that it holds behind a proxy."""
    return f"gradio_api/file={quote(path.as_posix())}"


def sweep(folder: Path, capacity: int = limits.DISK_BYTES) -> None:
    """Remove what has not been used for too long, then the oldest of the rest until it fits."""
    entries = []
    for entry in folder.iterdir():
        with contextlib.suppress(OSError):  # it may be moved or removed meanwhile
            stats = [path.stat() for path in (entry, *entry.rglob("*"))]
            entries.append((max(stat.st_mtime for stat in stats), sum(stat.st_size for stat in stats), entry))
    total = sum(size for _, size, _ in entries)
    for used, size, entry in sorted(entries):
        life = limits.DOWNLOAD_SECONDS if entry.name.startswith("result-") else limits.FILE_SECONDS
        if time.time() - used > (GRACE_SECONDS if total > capacity else life):
            shutil.rmtree(entry, ignore_errors=True) if entry.is_dir() else entry.unlink(missing_ok=True)
            total -= size


def _keep_sweeping(folder: Path) -> None:
    while folder.is_dir():
        sweep(folder)
        time.sleep(SWEEP_SECONDS)
