"""Sorting an upload's files by what they are, and parsing each on its own."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from pipelines import limits
from pipelines.errors import LabError
from pipelines.images import pictures
from pipelines.labels import layout
from pipelines.labels.formats import coco, documents, table, yolo
from pipelines.labels.record import LabelFile
from pipelines.settings import quote
from pipelines.uploads import text
from pipelines.uploads.archives import Member
from pipelines.uploads.notes import Notes

_LABEL_SUFFIXES = {".json", ".xml", ".txt", ".csv", ".tsv", ".yaml", ".yml", ".names", ".labels"}
_CLASS_LISTS = re.compile(r"(predefined_)?classes|class_?(names|list)|labels?(_?list)?|names|obj")
# What tools put beside their labels, which needs no note.
_COMPANIONS = re.compile(
    r"(readme|licen[cs]e|copying)\b.*|.*\.(md|cache|data|py)|(labelmap|skipped|default)\.txt|(recipe|drawn)\.json"
)
_XML_CODE_PAGE = re.compile(rb"<\?xml[^>]*encoding=.(gbk|gb2312|gb18030|big5|shift_jis|euc-kr|windows-125\d)", re.I)
_OTHER_ARCHIVES = {".zip", ".rar", ".7z", ".tar", ".gz", ".tgz", ".xz"}


@dataclass
class Inventory:
    pictures: list[Member] = field(default_factory=list)
    label_files: dict[Member, LabelFile] = field(default_factory=dict)
    yolo_files: dict[Member, list[yolo.Row]] = field(default_factory=dict)  # these need their pictures and class lists
    configs: dict[Member, yolo.Config] = field(default_factory=dict)
    split_lists: layout.SplitLists = field(default_factory=layout.SplitLists)
    unreadable: list[Member] = field(default_factory=list)

    def config_for(self, folders: layout.Folders) -> yolo.Config:
        """What the nearest class list or YAML says of the YOLO labels in a folder. Equally near ones must agree."""
        best = max((_nearness(each.folders, folders) for each in self.configs), default=None)
        nearest = [each for each in self.configs if _nearness(each.folders, folders) == best]
        names: dict[int, str] = {}
        for member in nearest:
            if any(names.setdefault(id, name) != name for id, name in self.configs[member].names.items()):
                first, second = quote(str(nearest[0])), quote(str(member))
                raise LabError(f"{first} and {second} name the classes differently; remove the wrong one.")
        above = [each for each in self.configs if folders[: len(each.folders)] == each.folders]
        return yolo.Config(names, max((self.configs[each].keypoint_values for each in nearest + above), default=0))


def _nearness(place: layout.Folders, folders: layout.Folders) -> tuple[int, bool]:
    """How many folders they share, and whether `place` is above `folders` rather than to one side."""
    shared = len(os.path.commonprefix([place, folders]))
    return shared, shared == len(place)


def take(members: Sequence[Member], notes: Notes) -> Inventory:
    """A file that cannot be read is noted and skipped."""
    found = Inventory(pictures=[member for member in members if member.suffix in pictures.SUFFIXES])
    others = [member for member in members if member.suffix not in pictures.SUFFIXES]
    if sum(member.size for member in others if member.suffix in _LABEL_SUFFIXES) > limits.LABEL_BYTES:
        raise LabError(f"The label files are over the limit of {limits.LABEL_BYTES // limits.MB} MB in all.")
    stems = {picture.stem for picture in found.pictures}
    has_main_lists = any(member.folders[-2:] == ("ImageSets", "Main") for member in others)
    json_lists: dict[Member, str] = {}
    for member in others:
        try:
            if member.stem not in stems and _COMPANIONS.fullmatch(member.name.lower()):
                continue
            if member.suffix not in _LABEL_SUFFIXES:
                _take_as_picture(member, found)
            elif "ImageSets" in member.folders:
                _take_voc_list(member, has_main_lists, found, notes)
            elif documents.is_list(contents := _text(member, notes)) and member.suffix == ".json":
                json_lists[member] = contents
            else:
                _take_text(member, contents, member.stem in stems, found, notes)
        except LabError as error:
            notes.skip(member, error)
            found.unreadable.append(member)
    for member, contents in json_lists.items():
        try:
            _take_text(member, contents, False, found, notes)
        except LabError as error:
            notes.skip(member, error)
    return found


def _text(member: Member, notes: Notes) -> str:
    is_config = member.suffix in (".yaml", ".yml")
    data = member.read(limits.MB if is_config else limits.LABEL_FILE_BYTES)
    if declared := _XML_CODE_PAGE.match(data):
        return data.decode(declared[1].decode(), "replace")
    decoded = text.decode(data)
    if decoded.guessed:
        notes.say(
            f"Some {member.suffix} text is not in UTF-8, so its encoding was guessed as {decoded.guessed}. "
            "If a class's name looks wrong, rename it, or save the file as UTF-8."
        )
    return decoded.text


def is_picture(member: Member) -> bool:
    """By its name, or else by its header, since a picture may have any name."""
    if member.suffix in pictures.SUFFIXES | _LABEL_SUFFIXES:
        return member.suffix in pictures.SUFFIXES
    try:
        pictures.header_of(member)
    except LabError:
        return False
    return True


def _take_as_picture(member: Member, found: Inventory) -> None:
    if member.suffix in _OTHER_ARCHIVES:
        raise LabError("It is an archive that cannot be opened here; unpack it, and put its files in one zip.")
    if not is_picture(member):
        raise LabError("It is not a picture or a label file of a kind that is read here.")
    found.pictures.append(member)


def _take_voc_list(member: Member, has_main_lists: bool, found: Inventory, notes: Notes) -> None:
    """VOC also has lists for other tasks, for each class, and for train and val together."""
    split = layout.split_of_name(member.stem)
    if split and member.stem != "trainval" and (member.folders[-1] == "Main" or not has_main_lists):
        found.split_lists.add_list(_text(member, notes), split)


def _take_text(member: Member, contents: str, has_picture: bool, found: Inventory, notes: Notes) -> None:
    if member.suffix == ".txt" and (has_picture or yolo.looks_like_labels(contents)) and not _is_empty_list(member):
        found.yolo_files[member] = yolo.read_rows(contents)
    elif member.suffix == ".json":
        file = documents.read_json(contents, member.name, list(found.label_files.values()), notes)
        found.label_files[member] = file
        if file.format == coco.NAME and not file.images:  # Label Studio's notes.json
            found.configs[member] = yolo.Config(file.classes)
    elif member.suffix == ".xml":
        found.label_files[member] = documents.read_xml(contents, member.name, notes)
    elif member.suffix in (".csv", ".tsv"):
        found.label_files[member] = table.read(contents, notes)
    elif member.suffix in (".yaml", ".yml"):
        if config := yolo.read_yaml(contents):
            found.configs[member] = config
            found.split_lists.add_folders(config.splits)
    elif member.suffix != ".txt" or _CLASS_LISTS.fullmatch(member.stem.lower()):
        found.configs[member] = yolo.read_class_list(contents)
    elif split := layout.split_of_name(member.stem):
        found.split_lists.add_list(contents, split)
    else:
        found.yolo_files[member] = yolo.read_rows(contents)  # which says what is wrong with it


def _is_empty_list(member: Member) -> bool:
    """An empty val.txt is no picture's labels."""
    return (
        member.size < 3
        and member.stem.isalpha()
        and bool(layout.split_of_name(member.stem) or member.stem == "classes")
    )
