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
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote

from filelock import FileLock, Timeout

from components.server.turns import visitor
from pipelines import limits
from pipelines.errors import LabError, MissingFileError
from pipelines.uploads import archives

SWEEP_SECONDS = 10
GRACE_SECONDS = 30  # in which a file that has just come may be on its way to a handler
DEEPEST = 16  # steps of an uploaded path
PREFIX, LOCK, LOCKED = "visionlab-", "server.lock", "server.started"
_UPLOAD = re.compile("[0-9a-f]+")  # the name of a folder that Gradio's upload route makes

_owners: dict[str, str] = {}  # by the names of the folders in the root
_in_use: Counter[str] = Counter()
_counting = threading.Lock()


@functools.cache
def root() -> Path:
    """A new private folder, inside $GRADIO_TEMP_DIR if that is set, which Gradio then uses too."""
    parent = Path(os.environ.get("GRADIO_TEMP_DIR") or tempfile.gettempdir())
    parent.mkdir(parents=True, exist_ok=True)
    remove_abandoned(parent)
    folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent)).resolve()
    lock = FileLock(folder / LOCK, thread_local=False)
    lock.acquire()  # which the system lets go of however the server ends
    (folder / LOCKED).touch()
    os.environ["GRADIO_TEMP_DIR"] = str(folder)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    atexit.register(lock.release)
    threading.Thread(target=_keep_sweeping, args=(folder,), daemon=True, name="sweeper").start()
    return folder


def remove_abandoned(parent: Path) -> None:
    """The folders of servers that were killed. A live one holds its folder's lock."""
    for folder in parent.glob(f"{PREFIX}*"):
        with contextlib.suppress(Timeout, OSError):  # it may be another user's
            if (folder / LOCKED).is_file() and not folder.is_symlink():
                with FileLock(folder / LOCK, timeout=0):
                    (folder / LOCKED).unlink()
                shutil.rmtree(folder)


def new_folder(kind: Literal["result", "kept"]) -> Path:
    """At a path that nobody can guess. A result is fetched at once, so it expires sooner."""
    (folder := root() / f"{kind}-{secrets.token_hex(16)}").mkdir()
    _owners[folder.name] = visitor.get()
    return folder


def url(path: Path) -> str:
    """Relative to the page, so that it holds behind a proxy."""
    return f"gradio_api/file={quote(path.as_posix())}"


def adopt(uploads: Sequence[tuple[str, str]]) -> tuple[Path, ...]:
    """Move files that Gradio has received into one new folder, each under its own name.

    A name with slashes is a path in a folder that the visitor chose. That folder is returned in place of its files.
    """
    sources = [_received(path) for path, _ in uploads]
    folder, adopted = new_folder("kept"), []
    for number, (source, (_, name)) in enumerate(zip(sources, uploads, strict=True)):
        top, *inside = map(archives.safe_name, name.split("/")[-DEEPEST:])
        adopted.append(given := folder / ("folders" if inside else str(number)) / top)
        given.joinpath(*inside).parent.mkdir(parents=True, exist_ok=True)
        source.replace(given.joinpath(*inside))
    discard(sources)
    return tuple(dict.fromkeys(adopted))


def peek(uploads: Sequence[tuple[str, str]]) -> list[archives.Member]:
    """What files that Gradio has received hold. They stay where they are."""
    found = []
    for path, name in uploads:
        found += archives.under_name(_received(path), name)
    return found


def discard(paths: Iterable[str | Path]) -> None:
    """Delete the folders that these uploads or results lie in."""
    for name in _folders_of(paths):
        shutil.rmtree(root() / name, ignore_errors=True)


@contextlib.contextmanager
def discarded_if_refused(path: str | None) -> Iterator[None]:
    """For the API's uploads. Equal files share a path, so one goes only for a fault of its own."""
    try:
        yield
    except LabError:
        discard([path] if path else [])
        raise


@contextlib.contextmanager
def in_use(paths: Iterable[str | Path]) -> Iterator[None]:
    """These files are the present visitor's, and no sweep takes them meanwhile."""
    names = _folders_of(paths)
    _owners.update(dict.fromkeys(names, visitor.get()))
    with _counting:
        _in_use.update(names)
    try:
        yield
    finally:
        with _counting:
            _in_use.__isub__(Counter(names))


@contextlib.contextmanager
def result_folder() -> Iterator[Path]:
    """It is held meanwhile, since a result may take longer to make than a finished one is kept."""
    with in_use([folder := new_folder("result")]):
        yield folder


class _Entry(NamedTuple):
    used: float
    size: int
    path: Path


def sweep(folder: Path, capacity: int = limits.DISK_BYTES) -> None:
    """Remove what has not been used for too long. Then, until the rest fits, the oldest of whoever has most."""
    by_owner: dict[str | None, list[_Entry]] = defaultdict(list)
    for name in list(_owners):
        if not (folder / name).exists():
            _owners.pop(name, None)
    for entry in sorted(_entries(folder)):
        if not _removed(entry, _life(entry.path.name)):
            by_owner[_owners.get(entry.path.name)].append(entry)
    while sum(entry.size for entries in by_owner.values() for entry in entries) > capacity:
        heaviest = max(by_owner.values(), key=lambda entries: sum(entry.size for entry in entries))
        oldest = next((entry for entry in heaviest if _removed(entry, GRACE_SECONDS)), None)
        if oldest is None:
            return  # the next sweep will do it, and nobody else pays meanwhile
        heaviest.remove(oldest)


def _life(folder: str) -> float:
    if folder.startswith("kept-"):
        return limits.FILE_SECONDS
    return limits.UPLOAD_SECONDS if _UPLOAD.fullmatch(folder) and folder not in _owners else limits.DOWNLOAD_SECONDS


def _entries(folder: Path) -> Iterator[_Entry]:
    for path in folder.iterdir():
        with contextlib.suppress(OSError):  # it may be moved or removed meanwhile
            stats = [each.stat() for each in (path, *path.rglob("*"))]
            if path.name not in (LOCK, LOCKED):
                yield _Entry(max(stat.st_mtime for stat in stats), sum(stat.st_size for stat in stats), path)


def _removed(entry: _Entry, older_than: float) -> bool:
    if time.time() - entry.used <= older_than or entry.path.name in _in_use:
        return False
    shutil.rmtree(entry.path, ignore_errors=True) if entry.path.is_dir() else entry.path.unlink(missing_ok=True)
    return True


def _keep_sweeping(folder: Path) -> None:
    while folder.is_dir():
        sweep(folder)
        time.sleep(SWEEP_SECONDS)


def _folders_of(paths: Iterable[str | Path]) -> set[str]:
    resolved = (Path(path).resolve() for path in paths)
    return {path.relative_to(root()).parts[0] for path in resolved if root() in path.parents}


def _received(path: str) -> Path:
    """The page names the path, so it must be one that Gradio's upload route makes."""
    found = Path(path).resolve()
    if found.parent.parent != root() or not _UPLOAD.fullmatch(found.parent.name) or not found.is_file():
        raise MissingFileError(found)
    return found
