"""What a tab's handler is given."""

import contextlib
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from components.page import protocol
from components.page.specs import ControlSpec
from components.server import files, store
from pipelines.errors import MissingFileError
from pipelines.images.pictures import Picture, open_picture
from pipelines.settings import Settings


class Request:
    def __init__(self, message: protocol.OfTab, owner: str, readable: Mapping[str, ControlSpec]) -> None:
        self._message, self._readable = message, readable
        self.owner = owner
        self.argument = message.argument
        self._keeps_files = False

    def __getitem__(self, name: str) -> Any:
        """A checked setting. One that is not declared for this handler raises `KeyError`."""
        spec = self._readable[name]
        return spec.check(self._message.settings.get(name, spec.default))

    def settings[Chosen: Settings](self, kind: type[Chosen], **given: Any) -> Chosen:
        """Its fields that this handler cannot read keep their defaults."""
        readable = {name: self[name] for name in kind.specs() if name in self._readable and name not in given}
        return kind(**readable, **given)

    @cached_property
    def picture(self) -> Picture:
        return store.picture(self._message.picture or "")

    @cached_property
    def files(self) -> store.Files:
        """Those that came with the request, now in a folder of their own."""
        return store.Files(files.adopt([(file.path, file.name) for file in self._message.files]))

    def keep_files(self) -> str:
        """A token for the request's files. Without one they are deleted."""
        self._keeps_files = True
        return store.put(self.files, self.owner)

    def keep_picture(self) -> str:
        """A token for the request's one file, which must be a picture."""
        picture = open_picture(self.files.paths[0])
        self._keeps_files = True
        return store.put_picture(picture, self.owner)

    def has(self, job: str) -> bool:
        return job in self._message.uses

    def revision(self, job: str) -> tuple[str, int] | None:
        """Which of that job's artefacts the page showed, if it has made any."""
        handle = self._message.uses.get(job)
        return (handle.run, handle.revision) if handle and handle.revision else None

    def artefact[Kept](self, job: str, kind: type[Kept]) -> Kept:
        """What the server keeps behind that job's result, at the revision that the page showed."""
        handle = self._message.uses[job]
        found = store.get(handle.run, store.Job, "result").artefact(handle.revision)
        assert isinstance(found, kind)
        return found

    def close(self) -> None:
        if self._message.files and not self._keeps_files:
            with contextlib.suppress(MissingFileError):
                files.discard(self.files.paths)
