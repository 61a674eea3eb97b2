"""A command's OUT folder. A file arrives there whole or not at all, and never in the place of an input."""

import contextlib
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout
from tqdm import tqdm

from pipelines.errors import LabError, MissingFileError
from pipelines.uploads import archives
from pipelines.uploads.notes import is_skip

SHARE_BAR = "{l_bar}{bar}| {elapsed}<{remaining}"  # for progress that is a share of the whole


class Output:
    def __init__(self, command: str, source: Path, folder: Path, options: Mapping[str, object]) -> None:
        self.command, self.source, self.folder = command, source, folder
        self.state = folder / archives.RESULTS_MARK  # what is needed to carry on
        self.has_failures = False
        self._given = [source, *(value for value in options.values() if isinstance(value, Path))]
        self._scratch, self._lock = self.state / "scratch", FileLock(self.state / "lock", timeout=0)

    def __enter__(self) -> Self:
        self._check_places()
        self.state.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire()
        except Timeout as error:
            raise LabError(
                f"Another command is writing to {self.folder}; wait for it, or choose another folder."
            ) from error
        self._scratch.mkdir(exist_ok=True)
        self._inputs = {file.resolve() for path in self._given for file in archives.files_in(path)}
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._lock.release()

    def _check_places(self) -> None:
        for path in self._given:
            if not path.exists():
                raise MissingFileError(path)
        source, folder = self.source.resolve(), self.folder.resolve()
        if folder.is_file():
            raise LabError(f"OUT must be a folder, and {self.folder} is a file.")
        holds_inputs = source in folder.parents and not self.state.exists() and any(archives.files_in(folder))
        if folder == source or holds_inputs:
            raise LabError(f"{self.folder} holds some of the input; choose a new folder for the results.")

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder to make files in, on the disk that they will stay on."""
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            yield Path(folder)

    def keep(self, file: Path, name: str | None = None) -> None:
        """Move a finished file in, under its own name or this relative path."""
        target = self.folder / (name or file.name)
        if target.resolve() in self._inputs:
            raise LabError(f"The result would overwrite the input {target}; choose another folder for the results.")
        target.parent.mkdir(parents=True, exist_ok=True)
        file.replace(target)

    def write(self, name: str, text: str) -> None:
        with self.scratch() as folder:
            (folder / name).write_text(text, encoding="utf-8", newline="")
            self.keep(folder / name)

    def tell(self, notes: Iterable[str]) -> None:
        for note in notes:
            self.has_failures |= is_skip(note)
            tqdm.write(note, file=sys.stderr)
