"""Loose files, zips and folders as one list of files. Nothing is unpacked under a path that a zip gives."""

import os
import re
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import IO

from pipelines import host, limits
from pipelines.errors import LabError, MissingFileError
from pipelines.settings import quote
from pipelines.uploads import text
from pipelines.uploads.notes import Notes

RESULTS_MARK = ".visionlab"  # in a folder that a command has written to
_LITTER = {"__macosx", "thumbs.db", "desktop.ini"}
_UTF8_FLAG, _PASSWORD_FLAG = 0x800, 0x1


@dataclass(slots=True, eq=False)
class Member:
    """A loose file, or one in a folder or a zip."""

    folders: tuple[str, ...]
    name: str
    stem: str
    suffix: str  # in lower case
    size: int
    _open: Callable[[], IO[bytes]]

    def __str__(self) -> str:
        return "/".join((*self.folders, self.name))

    @contextmanager
    def stream(self, limit: int) -> Iterator[IO[bytes]]:
        if self.size > limit:
            raise LabError(f"The file is over the limit of {limit // limits.MB} MB.")
        try:
            with self._open() as stream:
                yield stream
        except (zipfile.BadZipFile, zlib.error, NotImplementedError, EOFError, OSError) as error:
            raise LabError("The file is damaged, or packed by a method other than plain zip.") from error

    def read(self, limit: int) -> bytes:
        with self.stream(limit) as stream:
            return stream.read()

    @contextmanager
    def as_file(self, limit: int) -> Iterator[Path]:
        """A passing copy, for what needs a path."""
        with tempfile.TemporaryDirectory(dir=host.current.scratch_folder()) as folder:
            (path := Path(folder, safe_name(self.name))).write_bytes(self.read(limit))
            yield path


def safe_name(name: str) -> str:
    return (
        re.sub(r'[\x00-\x1f\\/:*?"<>|]', "_", name).encode(errors="replace")[-200:].decode(errors="ignore").strip(". ")
        or "file"
    )


def members(paths: Iterable[str | Path], notes: Notes) -> list[Member]:
    """In order of their paths, less the litter that desktops leave. Each of several zips counts as a folder."""
    given = [Path(path) for path in paths]
    found = []
    for path in given:
        if not path.exists():
            raise MissingFileError(path)
        if path.is_dir() or _is_zip(path):
            enclosing = f"{path.stem}/" if len(given) > 1 else ""
            inside = _in_folder(path) if path.is_dir() else _in_zip(path, notes)
            found += [_member(enclosing + name, size, opener) for name, size, opener in inside]
        else:
            found.append(_member(path.name, path.stat().st_size, partial(_open_file, path)))
    return sorted(filter(None, found), key=lambda member: (member.folders, member.name))


def loose(path: Path) -> Member:
    return Member((), path.name, path.stem, path.suffix.lower(), path.stat().st_size, partial(_open_file, path))


def under_name(path: Path, name: str) -> list[Member]:
    """As `members`, for a file that is kept under another name than its own."""
    if _is_zip(path):
        return members([path], Notes())
    return list(filter(None, [_member(name, path.stat().st_size, partial(_open_file, path))]))


def files_in(path: Path) -> Iterator[Path]:
    """A file itself, or a folder's at any depth, but for hidden folders and those that a command's results are in."""
    if path.is_file():
        yield path
    for parent, folders, names in os.walk(path):
        folders[:] = [name for name in folders if name[0] != "." and not Path(parent, name, RESULTS_MARK).exists()]
        yield from (file for name in names if (file := Path(parent, name)).is_file())


def unpacked_size(paths: Iterable[str | Path], leaving_out: Container[str]) -> int:
    """Of these files, with each zip or folder as what it holds, less the members that have those suffixes."""
    total = 0
    for path in map(Path, paths):
        if not path.exists():
            raise MissingFileError(path)
        if path.is_dir():
            sizes = [(name, size) for name, size, _ in _in_folder(path)]
        elif _is_zip(path):
            sizes = [(each.filename, each.file_size) for each in _zip(path).infolist()]
        else:
            sizes = [(path.name, path.stat().st_size)]
        total += sum(size for name, size in sizes if os.path.splitext(name)[1].lower() not in leaving_out)
    return total


def _member(path: str, size: int, opener: Callable[[], IO[bytes]]) -> Member | None:
    parts = [part for part in unicodedata.normalize("NFC", path).replace("\\", "/").split("/") if part not in "."]
    if not parts or any(part[0] == "." or part.lower() in _LITTER for part in parts):
        return None
    stem, suffix = os.path.splitext(parts[-1])
    return Member(tuple(parts[:-1]), parts[-1], stem, suffix.lower(), size, opener)


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def _is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() == ".zip" or (file.read(4) == b"PK\x03\x04" and path.suffix.lower() != ".xlsx")


def _in_folder(folder: Path) -> Iterator[tuple[str, int, Callable[[], IO[bytes]]]]:
    for path in files_in(folder):
        yield path.relative_to(folder).as_posix(), path.stat().st_size, partial(_open_file, path)


def _in_zip(path: Path, notes: Notes) -> Iterator[tuple[str, int, Callable[[], IO[bytes]]]]:
    entries = [entry for entry in _zip(path).infolist() if not entry.filename.endswith(("/", "\\"))]
    names = _unflagged_names(entries, notes)
    for entry in entries:
        yield names.get(entry, entry.filename), entry.file_size, partial(_open_entry, path, entry)


def _open_entry(path: Path, entry: zipfile.ZipInfo) -> IO[bytes]:
    return _zip(path).open(entry)


def _unflagged_names(entries: list[zipfile.ZipInfo], notes: Notes) -> dict[zipfile.ZipInfo, str]:
    """Names that state no encoding: UTF-8 from macOS and Linux, a code page from Windows. One holds for them all."""
    unflagged = [entry for entry in entries if not entry.flag_bits & _UTF8_FLAG and not entry.filename.isascii()]
    parts = sorted({part for entry in unflagged for part in re.split("[/\n]", entry.filename) if not part.isascii()})
    try:
        decoded = text.decode("\n".join(parts).encode("cp437"), text.IN_ZIP_NAMES)  # zipfile read them as cp437
    except UnicodeEncodeError:  # from Python 3.12, it finds the Unicode names that 7-Zip and WinRAR add
        return {}
    if decoded.guessed:
        notes.say(
            f"The zip's names are not in UTF-8, so their encoding was guessed as {decoded.guessed}. "
            "If a class's name looks wrong, rename it."
        )
    meant = dict(zip(parts, decoded.text.split("\n"), strict=False))
    return {entry: "/".join(meant.get(part, part) for part in entry.filename.split("/")) for entry in unflagged}


def _zip(path: Path) -> zipfile.ZipFile:
    """Only the latest few stay open, since an open file keeps its room on disk. A forked process needs its own."""
    stat = os.stat(path)
    return _open_zip(path, (stat.st_ino, stat.st_size, stat.st_mtime_ns, os.getpid()))


@lru_cache(4)
def _open_zip(path: Path, _version: object) -> zipfile.ZipFile:
    if path.stat().st_size > limits.ARCHIVE_BYTES:
        raise LabError(f"The archive is over the limit of {limits.ARCHIVE_BYTES / 1e9:g} GB.")
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, UnicodeDecodeError, NotImplementedError) as error:
        raise LabError(f"{quote(path.name)} is not a zip, or is cut short; zip the folders again.") from error
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    if len(entries) > limits.ARCHIVE_FILES:
        raise LabError(f"The archive holds more than the limit of {limits.ARCHIVE_FILES:,} files.")
    if sum(entry.file_size for entry in entries) > limits.UNPACKED_BYTES:
        raise LabError(f"The archive unpacks to more than the limit of {limits.UNPACKED_BYTES / 1e9:g} GB.")
    if any(entry.flag_bits & _PASSWORD_FLAG for entry in entries):
        raise LabError("The archive has a password; zip it again without one.")
    return archive


def bundle(path: Path, files: Iterable[tuple[str, bytes | str]]) -> Path:
    """Add (name, contents) pairs to a zip, making it if need be."""
    with zipfile.ZipFile(path, "a") as archive:
        for name, contents in files:
            packing = zipfile.ZIP_DEFLATED if isinstance(contents, str) else zipfile.ZIP_STORED
            archive.writestr(name, contents, packing, compresslevel=1)
    return path
