"""From bytes to text, in whichever encoding a desktop saved it."""

from typing import NamedTuple

import chardet

_EAST_ASIAN = ("gb18030", "big5", "cp932", "cp949")
# Windows saves text in one code page and names the files of a zip in another.
IN_FILES = ("utf-8", "utf-8-sig", "utf-16", "cp1250", "cp1251", "cp1252", *_EAST_ASIAN)
IN_ZIP_NAMES = ("utf-8", "cp850", "cp866", *_EAST_ASIAN)


class Decoded(NamedTuple):
    text: str
    guessed: str | None  # the code page that it was read in, unless it is Unicode


def decode(data: bytes, encodings: tuple[str, ...] = IN_FILES) -> Decoded:
    if data.isascii():  # thousands of small files are, and need no detector
        return Decoded(data.decode(), None)
    found = chardet.detect(data, include_encodings=encodings, max_bytes=len(data), no_match_encoding="utf-8")
    encoding = found["encoding"] or "utf-8"
    return Decoded(data.decode(encoding, "replace"), None if encoding.lower().startswith("utf") else encoding)
