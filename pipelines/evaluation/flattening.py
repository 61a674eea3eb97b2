"""An evaluation as columns of small numbers, from which a page can count at any thresholds without asking again."""

import numpy as np

from pipelines.evaluation import pairing
from pipelines.evaluation.evaluating import Evaluation
from pipelines.evaluation.sets import NOMINAL_SIZE

KINDS = (*pairing.KINDS, "hit")
BOX_UNITS = 65535  # to a picture's side


def picture_sizes(evaluation: Evaluation) -> np.ndarray:
    """(N, 2). A picture of unknown size is taken to end where its boxes do."""
    found, tables = evaluation.findings.found, evaluation.tables
    extents = np.zeros((len(found), 2))
    if not all(each.size for each in found):
        for table in (tables.candidates, tables.objects):
            np.maximum.at(extents, table.picture, table.box[:, 2:])
    extents = np.where(extents >= 1, np.ceil(extents), NOMINAL_SIZE)
    return np.array([each.size or extent for each, extent in zip(found, extents, strict=True)], int)


def columns(evaluation: Evaluation, sizes: np.ndarray) -> dict[str, bytes]:
    """Little-endian. A `start` column has the first row of each picture, and then the end."""
    candidates, objects = evaluation.tables.candidates, evaluation.tables.objects
    outcomes, ends = evaluation.sweep.outcomes, np.arange(len(sizes) + 1)
    own, is_hit = outcomes.candidate, outcomes.object >= 0

    def in_units(table: pairing.Candidates | pairing.Objects) -> np.ndarray:
        return np.rint((table.box / np.tile(sizes[table.picture], 2)).clip(0, 1) * BOX_UNITS).astype("<u2")

    written = {
        "start": (np.searchsorted(candidates.picture[own], ends), "<i4"),
        "box": (in_units(candidates)[own], "<u2"),
        "label": (candidates.label[own], "<i4"),
        "size": (pairing.size_of(candidates.box)[own], "u1"),
        "kind": (np.where(is_hit, KINDS.index("hit"), candidates.kind[own]), "u1"),
        "object": (np.where(is_hit, outcomes.object, candidates.target[own]), "<i4"),
        "first": (outcomes.first, "u1"),
        "last": (outcomes.last, "u1"),
        "score": (outcomes.score, "u1"),
        "object_start": (np.searchsorted(objects.picture, ends), "<i4"),
        "object_box": (in_units(objects), "<u2"),
        "object_label": (objects.label, "<i4"),
        "object_size": (pairing.size_of(objects.box), "u1"),
        "object_ignored": (objects.ignored, "u1"),
        "object_without_nms": (evaluation.sweep.without_nms, "u1"),
    }
    return {name: values.astype(kind).tobytes() for name, (values, kind) in written.items()}
