"""The one kind of error that users see."""

from pathlib import Path


class LabError(Exception):
    """Something the user or host can put right. The message is one sentence that says how."""


class AwaitedError(LabError):
    """Nothing is wrong: the visitor has yet to bring or make what is needed."""


class MissingFileError(LabError):
    def __init__(self, path: Path) -> None:
        super().__init__(path)

    def __str__(self) -> str:
        return f"There is no file named “{self.args[0].name}”."
