"""Sets that have a folder for each class."""

from collections.abc import Iterable, Sequence

from pipelines.labels.layout import Folders, Tree
from pipelines.uploads.archives import Member


def classes_of(pictures: Sequence[Member], tree: Tree) -> dict[Folders, str | None]:
    """For each folder of pictures, its class.

    The classes are the first folders, less the splits', at which the training pictures part ways. Held-out pictures,
    and those that lie beside the splits, are sorted by those names.
    """
    paths = {folders: _without_splits(folders, tree) for folders in {picture.folders for picture in pictures}}
    held_out = {folders for folders in paths if tree.split_of(folders) in ("val", "test")}
    aside = {folders for folders in paths.keys() - held_out if _is_beside_training(folders, tree)}
    training = paths.keys() - held_out - aside
    if not any(paths[folders] for folders in training):
        training, held_out = training | held_out, set()
    classes = _where_they_part({folders: paths[folders] for folders in training})
    known = {name.casefold(): name for name in classes.values() if name}
    for folders in paths.keys() - training:
        classes[folders] = next(filter(None, (known.get(name.casefold()) for name in reversed(paths[folders]))), None)
    # A held-out folder among those of known classes is a class that training lacks.
    sorted_parents = {folders[:-1] for folders in held_out if folders[-1].casefold() in known}
    for folders in held_out:
        if folders[:-1] in sorted_parents and not classes[folders]:
            classes[folders] = folders[-1]
    return classes


def _prefixes(folders: Folders) -> Iterable[Folders]:
    return (folders[:depth] for depth in range(1, len(folders) + 1))


def _without_splits(folders: Folders, tree: Tree) -> Folders:
    return tuple(prefix[-1] for prefix in _prefixes(folders) if prefix not in tree.split_folders)


def _is_beside_training(folders: Folders, tree: Tree) -> bool:
    """Such as single_prediction/ beside training_set/."""
    return any(
        prefix not in tree.split_folders and prefix[:-1] in tree.parents_of_training for prefix in _prefixes(folders)
    )


def _where_they_part(paths: dict[Folders, Folders]) -> dict[Folders, str | None]:
    deepest = max(map(len, paths.values()), default=0)
    parting = (depth for depth in range(deepest) if len({path[depth] for path in paths.values() if path[depth:]}) > 1)
    depth = next(parting, max(deepest - 1, 0))
    return {folders: path[depth] if path[depth:] else None for folders, path in paths.items()}
