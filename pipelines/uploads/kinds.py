"""What an upload is for, as far as the names in it tell."""

from collections.abc import Sequence
from typing import Literal

from pipelines.images import pictures
from pipelines.labels import class_folders, layout
from pipelines.uploads.archives import Member

Kind = Literal["classes", "pictures", "labelled", "labels", "recipe"]  # "labelled" has both pictures and labels

_LABEL_SUFFIXES = {".json", ".xml", ".csv", ".yaml", ".yml"}


def of(members: Sequence[Member]) -> Kind:
    photos = [member for member in members if member.suffix in pictures.SUFFIXES]
    if not photos:
        return "recipe" if len(members) == 1 and "recipe" in members[0].stem.lower() else "labels"
    stems = {photo.stem for photo in photos}
    if any(each.suffix in _LABEL_SUFFIXES or (each.suffix == ".txt" and each.stem in stems) for each in members):
        return "labelled"
    folders = set(class_folders.classes_of(photos, layout.Tree(photos)).values())
    return "classes" if sum(not layout.is_no_class(folder) for folder in folders) > 1 else "pictures"
