"""What the places and names of files say: which split a picture is in, and which picture a label file is about."""

import functools
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import unquote

from pipelines.images.pictures import SUFFIXES
from pipelines.uploads.archives import Member

Folders = tuple[str, ...]

_SPLIT_WORDS = {
    "train": "train", "training": "train", "trainval": "train", "val": "val", "valid": "val", "validation": "val",
    "validate": "val", "dev": "val", "eval": "val", "evaluation": "val", "holdout": "val",
    "test": "test", "testing": "test",
}  # fmt: skip
_FILLER = "sets?|data|dataset|images?|imgs?|pics?|photos?|split|dir|folder|obj|labels?|annotations?|instances|coco"
_SPLIT_WORD = re.compile(rf"({'|'.join(_SPLIT_WORDS)})(?:{_FILLER})?")
# Folders that part a set's files by kind, and those whose pictures are made from its photos.
_BY_KIND = {
    "images",
    "image",
    "imgs",
    "img",
    "jpegimages",
    "labels",
    "label",
    "annotations",
    "annotation",
    "xml",
    "xmls",
}
DERIVED = {"previews", "segmentationclass", "segmentationobject", "masks"}
_KNOWN_SUFFIXES = SUFFIXES | {".txt", ".xml", ".json"}
# Label Studio puts eight hex digits before a name, and Roboflow a digest after it.
_ADDED_BY_TOOLS = re.compile(r"^[0-9a-f]{8}(-|__)|_(jpe?g|png|webp|bmp)\.rf\.\w+$")


@functools.lru_cache(50_000)
def stem(file: str) -> str:
    """Of a file name, a path or an address."""
    name = file.replace("\\", "/").rpartition("/")[2]
    start, dot, suffix = name.rpartition(".")
    return start if f".{suffix.lower().partition('?')[0]}" in _KNOWN_SUFFIXES and dot else name


def picture_name(file: str, aliases: Sequence[str] = ()) -> str:
    """For a picture that is not there. One that is known only by its label file is taken to be a JPEG."""
    if os.path.splitext(file)[1].lower() not in _KNOWN_SUFFIXES - SUFFIXES:
        return file
    suffixes = (suffix for alias in aliases if (suffix := os.path.splitext(alias)[1]).lower() in SUFFIXES)
    return stem(stem(file)) + next(suffixes, ".jpg")


def name_key(file_stem: str) -> str:
    """Equal for the spellings that a name gets on its way through browsers and file systems."""
    return unicodedata.normalize("NFC", unquote(file_stem)).casefold()


def original_key(file_stem: str) -> str:
    """As `name_key`, less what labelling tools add."""
    return _ADDED_BY_TOOLS.sub("", name_key(file_stem))


def is_no_class(folder: str | None) -> bool:
    return folder is None or folder.lower() in _BY_KIND | DERIVED


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _parsed(name: str) -> tuple[str | None, tuple[str, ...]]:
    """The split that a name mentions, and its words that say something else."""
    words = _words(name)
    mentions = {_SPLIT_WORDS[found[1]] for word in words if (found := _SPLIT_WORD.fullmatch(word))}
    others = tuple(word for word in words if not _SPLIT_WORD.fullmatch(word) and not re.fullmatch(_FILLER, word))
    return mentions.pop() if len(mentions) == 1 else None, others


@functools.lru_cache(1000)
def split_of_name(name: str) -> str | None:
    """Such as train2017, test_set, TrainingData or instances_val."""
    split, others = _parsed(name)
    return None if others else split


def splits_among(names: Iterable[str]) -> dict[str, str]:
    """Those of some sibling folders or files that are splits: by their names alone, or as seg_train is by seg_test."""
    parsed = {name: _parsed(name) for name in names}
    families = defaultdict(set)
    for split, others in parsed.values():
        if split:
            families[others].add(split)
    return {
        name: split for name, (split, others) in parsed.items() if split and (not others or families[others] > {split})
    }


class Tree:
    """The folders of an upload."""

    def __init__(self, members: Iterable[Member]) -> None:
        self.children: dict[Folders, set[str]] = defaultdict(set)
        for folders in {member.folders for member in members}:
            for depth, name in enumerate(folders):
                self.children[folders[:depth]].add(name)
        self.split_folders = {
            (*parent, name): split
            for parent, names in list(self.children.items())
            for name, split in self._splits_in(parent, names).items()
        }
        self.parents_of_training = {folders[:-1] for folders, split in self.split_folders.items() if split == "train"}
        self.split_of = functools.cache(self._split_of)

    def _splits_in(self, parent: Folders, names: set[str]) -> dict[str, str]:
        """Among car/ and bus/, train/ is a class, and so is valid/ beside invalid/."""
        splits = splits_among(names)
        if parent and parent[-1].lower() in _BY_KIND:
            return splits
        flat = {name for name in names if not self.children.get((*parent, name))}
        classes = {name for name in flat - splits.keys() if not is_no_class(name)}
        if len(splits) == 1 and classes and (name := min(splits)).lower() in ("train", "valid") and name in flat:
            return {}
        return splits

    def _split_of(self, folders: Folders) -> str | None:
        """The innermost decides, since a zip of everything is often named for training."""
        inward = (self.split_folders.get(folders[:depth]) for depth in range(len(folders), 0, -1))
        return next(filter(None, inward), None)


class SplitLists:
    """Splits that files declare: train.txt and the like, and the folders that a YAML names."""

    def __init__(self) -> None:
        self._entries: dict[tuple[str, ...], set[str]] = defaultdict(set)
        self._folders: dict[Folders, set[str]] = defaultdict(set)

    def add_list(self, text: str, split: str) -> None:
        for line in filter(None, map(str.strip, text.splitlines())):
            self._entries[_place(line)[-2:]].add(split)

    def add_folders(self, splits: Mapping[str, Sequence[str]]) -> None:
        for split, places in splits.items():
            for place in places:
                self._folders[_place(f"{place}/-")[:-1][-1:]].add(split)

    def split_of(self, folders: Folders, file: str) -> str | None:
        """None too for a picture that is declared to be in several."""
        if not self._entries and not self._folders:
            return None
        place = _place(file, folders)
        found = (
            self._entries.get(place[-2:]) or self._entries.get(place[-1:]) or self._folders.get(place[-2:-1] or ("",))
        )
        return min(found) if found and len(found) == 1 else None


@functools.lru_cache(1000)
def _telling(folders: Folders) -> Folders:
    return tuple(name_key(name) for name in folders if name.lower() not in _BY_KIND and name not in "..")


def _place(file: str, folders: Folders = ()) -> tuple[str, ...]:
    """The folders that tell a picture from its namesakes, then its name."""
    *own, name = file.replace("\\", "/").split("/")
    return *_telling((*folders, *own)), name_key(stem(name))


class PictureIndex:
    """Finds the picture that a label is about: of its namesakes, the one whose path ends most like the label's."""

    def __init__(self, pictures: Iterable[Member], tree: Tree) -> None:
        self._tree = tree
        self._by_ending: dict[tuple[str, ...], list[Member]] = defaultdict(list)
        for picture in pictures:
            place = *_telling(picture.folders), name_key(picture.stem)
            for start in range(len(place)):
                self._by_ending[place[start:]].append(picture)

    def find(self, names: Sequence[str], folders: Folders, split: str | None) -> tuple[Member | None, int]:
        """For a label file in `folders`. Also how many steps of the path agree."""
        for name in names if self._by_ending else ():
            place = _place(name, folders)
            for start in range(len(place)):
                if namesakes := self._by_ending.get(place[start:]):
                    if picture := self._one_of(namesakes, place, name, split):
                        return picture, len(place) - start + (_telling(picture.folders) == place[:-1])
                    break
        return None, 0

    def _one_of(self, namesakes: list[Member], place: tuple[str, ...], name: str, split: str | None) -> Member | None:
        """None if that stays in doubt."""
        if len(namesakes) > 100:
            return None
        left = [each for each in namesakes if not split or self._tree.split_of(each.folders) in (split, None)]
        for is_likelier in (
            lambda each: _telling(each.folders) == place[:-1],
            lambda each: not DERIVED.intersection(_telling(each.folders)),
            lambda each: each.stem == stem(name),
            lambda each: name.lower().endswith(each.suffix),
        ):
            if len(left) > 1:
                left = list(filter(is_likelier, left)) or left
        return left[0] if len({each.folders for each in left}) == 1 else None
