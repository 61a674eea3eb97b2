"""Reading uploads that may be zips. Members are read into memory: nothing is ever unpacked to disk."""

import io
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from pipelines import limits
from pipelines.errors import LabError
from pipelines.settings import quote

_LITTER = {"__macosx", "thumbs.db", "desktop.ini"}


@dataclass(frozen=True)
class Member:
    """A loose file, or one inside a zip."""

    path: PurePosixPath
    size: int
    _read: Callable[[], bytes]

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def open(self, limit: int) -> io.BytesIO:
        if self.size > limit:
            raise LabError(f"The file is over the limit of {limit // limits.MB} MB.")
        try:
            return io.BytesIO(self._read())
        except (zipfile.BadZipFile, zlib.error, NotImplementedError, EOFError, OSError) as error:
            raise LabError("The file is damaged, or packed by a method other than plain zip.") from error


@contextmanager
def members(paths: Iterable[str | Path]) -> Iterator[list[Member]]:
    """The given files, each zip replaced by what it holds, less the litter that desktops leave."""
    found = []
    with ExitStack() as stack:
        for path in map(Path, paths):
            if not path.is_file():
                raise LabError("Your upload has expired on the server; add it again. Your settings are kept.")
            with path.open("rb") as file:
                zipped = file.read(2) == b"PK" or path.suffix.lower() == ".zip"
            if zipped:
                archive = stack.enter_context(_open_zip(path))
                found += [
                    Member(_name(entry), entry.file_size, partial(archive.read, entry))
                    for entry in archive.infolist()
                    if not entry.filename.endswith(("/", "\\"))
                ]
            else:
                found.append(Member(PurePosixPath(path.name), path.stat().st_size, path.read_bytes))
        yield sorted((member for member in found if not _is_litter(member.path)), key=lambda member: member.path)


def _open_zip(path: Path) -> zipfile.ZipFile:
    if path.stat().st_size > limits.ARCHIVE_BYTES:
        raise LabError(f"The archive is over the limit of {limits.ARCHIVE_BYTES / 1e9:g} GB.")
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, UnicodeDecodeError, NotImplementedError) as error:
        raise LabError(f"{quote(path.name)} is not a zip, or is cut short; zip the folders again.") from error
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    fault = (
        (len(entries) > limits.ARCHIVE_FILES and f"holds more than the limit of {limits.ARCHIVE_FILES:,} files")
        or (
            sum(entry.file_size for entry in entries) > limits.UNPACKED_BYTES
            and f"unpacks to more than the limit of {limits.UNPACKED_BYTES / 1e9:g} GB"
        )
        or (any(entry.flag_bits & 1 for entry in entries) and "has a password; zip it again without one")
    )
    if fault:
        archive.close()
        raise LabError(f"The archive {fault}.")
    return archive


def _name(entry: zipfile.ZipInfo) -> PurePosixPath:
    name = entry.filename
    if not entry.flag_bits & 0x800 and entry.create_system != 0:
        # macOS and Linux write UTF-8 names without setting the flag that says so.
        name = name.encode("cp437", "replace").decode(errors="backslashreplace")
    return PurePosixPath(unicodedata.normalize("NFC", name.replace("\\", "/")))


def _is_litter(path: PurePosixPath) -> bool:
    return any(part.startswith(".") or part.lower() in _LITTER for part in path.parts) or not path.parts


def bundle(path: Path, files: Iterable[tuple[str, bytes | str]]) -> Path:
    """Add (name, contents) pairs to a zip, making it if need be."""
    with zipfile.ZipFile(path, "a") as archive:
        for name, contents in files:
            archive.writestr(name, contents, zipfile.ZIP_DEFLATED if isinstance(contents, str) else zipfile.ZIP_STORED)
    return path
