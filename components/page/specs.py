"""The kinds of setting that only the page has."""

from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from pipelines.errors import LabError
from pipelines.settings import Spec


@dataclass(frozen=True)
class Data:
    """A JSON value of a given type, such as a clicked point or a list of drawn boxes."""

    label: str
    default: Any
    type: Any

    def check(self, value: object) -> Any:
        try:
            return msgspec.convert(value, self.type)
        except msgspec.ValidationError as error:
            raise LabError(f"The setting “{self.label}” could not be read; press Reset.") from error


class Upload(msgspec.Struct):
    """One of a list of uploads."""

    token: str
    name: str


@dataclass(frozen=True)
class Token(Data):
    """Stands for something that the server keeps: a token, or a list of `Upload`s. No report holds one."""

    holds: Literal["picture", "files"] = "files"


def files(label: str) -> Token:
    return Token(label, "", str)


ControlSpec = Spec | Data
