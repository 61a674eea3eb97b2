"""The app's own folder for uploads and results, which is bounded and expires."""

import atexit
import contextlib
import functools
import os
import secrets
import shutil
import tempfile
import threading
import time
from pathlib import Path
from urllib.parse import quote

from pipelines import limits

SWEEP_SECONDS, GRACE_SECONDS = 10, 60


@functools.cache
def root() -> Path:
    """A new private folder, inside $GRADIO_TEMP_DIR if that is set, which Gradio then uses too."""
    if parent := os.environ.get("GRADIO_TEMP_DIR"):
        Path(parent).mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="visionlab-", dir=parent)).resolve()
    os.environ["GRADIO_TEMP_DIR"] = str(folder)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    (folder / "static").mkdir()
    threading.Thread(target=_keep_sweeping, args=(folder,), daemon=True, name="sweeper").start()
    return folder


def new_folder() -> Path:
    """For one result, at a path that nobody can guess."""
    (folder := root() / f"result-{secrets.token_hex(16)}").mkdir()
    return folder


def url(path: Path) -> str:
    """Relative to the page, so that it holds behind a proxy."""
    return f"gradio_api/file={quote(path.as_posix())}"


def sweep(folder: Path, capacity: int = limits.DISK_BYTES) -> None:
    """Remove what has not been used for too long, then the oldest of the rest until it fits."""
    entries = []
    for entry in folder.iterdir():
        with contextlib.suppress(OSError):  # it may be moved or removed meanwhile
            stats = [path.stat() for path in (entry, *entry.rglob("*"))]
            if entry.name != "static":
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
