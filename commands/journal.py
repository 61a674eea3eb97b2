"""Going through pictures with a progress bar, past bad files, and on from where an earlier run stopped."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from tqdm import tqdm

from commands.output import Output
from pipelines import limits
from pipelines.errors import LabError
from pipelines.images.pictures import Picture, opened
from pipelines.labels.writing import FileNames
from pipelines.uploads import archives
from pipelines.uploads.archives import Member
from pipelines.uploads.notes import Notes

# Is given a picture and an empty folder. Returns what is remembered, and the files that it made there by the endings
# of their names, which start with the picture's.
type Work[Value] = Callable[[Picture, Path], tuple[Value, Mapping[str, Path]]]


class _Entry[Value](msgspec.Struct):
    key: str  # of the picture's place and bytes, and the settings
    files: list[str]
    value: Value


def fingerprint(*parts: object) -> str:
    """Equal for equal settings. A file stands for its bytes."""

    def plain(value: Any) -> Any:
        if not isinstance(value, Path):
            return str(value)
        return [hashlib.sha256(file.read_bytes()).hexdigest() for file in sorted(archives.files_in(value))]

    return hashlib.sha256(msgspec.json.encode(parts, enc_hook=plain)).hexdigest()


def each_picture[Value](
    output: Output, members: Sequence[Member], settings: object, kind: Any, work: Work[Value]
) -> Iterator[tuple[Member, Value]]:
    """Every picture that `work` succeeds on, now or in an earlier run with the same `settings`.

    `kind` is the type of what `work` has remembered.
    """
    path, settings_key = output.state / f"{output.command}.jsonl", fingerprint(settings)
    earlier, names = _read(path, settings_key, kind), defaultdict[tuple[str, ...], FileNames](FileNames)
    with path.open("ab" if earlier else "wb", buffering=0) as journal:
        journal.write(b"\n" if earlier else f"{settings_key}\n".encode())  # the last line may have been cut short
        for member in tqdm(members, desc=output.command, unit="picture"):
            folders = tuple(map(archives.safe_name, member.folders))
            stem = "/".join((*folders, names[folders].stem_for(member.name)))
            try:
                key = f"{hashlib.sha256(member.read(limits.PICTURE_BYTES)).hexdigest()} {stem}"
                entry = earlier.get(key)
                if not entry or not all((output.folder / name).is_file() for name in entry.files):
                    entry = _worked(output, member, key, stem, work)
                    journal.write(msgspec.json.encode(entry) + b"\n")
            except LabError as error:
                (notes := Notes()).skip(member, error)
                output.tell(notes.lines())
            else:
                yield member, entry.value


def _worked[Value](output: Output, member: Member, key: str, stem: str, work: Work[Value]) -> _Entry[Value]:
    with opened(member) as picture, output.scratch() as folder:
        value, files = work(picture, folder)
        for ending, file in files.items():
            output.keep(file, stem + ending)
    return _Entry(key, [stem + ending for ending in files], value)


def _read(path: Path, settings_key: str, kind: Any) -> dict[str, _Entry[Any]]:
    heading, *lines = path.read_bytes().split(b"\n") if path.exists() else [b""]
    entries, decoder = {}, msgspec.json.Decoder(_Entry[kind])  # type: ignore[valid-type]
    for line in lines if heading == settings_key.encode() else ():
        with suppress(msgspec.DecodeError):
            entry = decoder.decode(line)
            entries[entry.key] = entry
    return entries
