import numpy as np
import pytest
import torch
from torchvision.ops import batched_nms, distance_box_iou, nms

from pipelines.boxes import Detections
from pipelines.detect.suppression import suppress, survivors

WORKED = Detections.of(
    [[0.1, 0.08, 0.52, 0.92], [0.08, 0.2, 0.56, 0.95], [0.15, 0.3, 0.62, 0.91], [0.55, 0.2, 0.9, 0.88]],
    ["dog", "dog", "dog", "cat"],
    [0.9, 0.8, 0.7, 0.9],
)


def random_boxes(seed, count=80):
    """On a coarse grid, so that there are ties, duplicates and empty boxes."""
    torch.manual_seed(seed)
    corner = torch.randint(8, (count, 2))
    corners = torch.cat([corner, corner + torch.randint(7, (count, 2))], dim=1).float()
    return Detections(corners, torch.randint(1, 9, (count,)) / 8, torch.randint(3, (count,)), ("a", "b", "c"))


def test_nothing():
    assert len(survivors(WORKED[:0], 0.1, 0.5)) == 0


def test_the_worked_example():
    result = suppress(WORKED, [0.5, 0.6, 0.75], per_class=False)
    assert result.overlaps[[0, 0, 1, 1, 2], [1, 2, 2, 3, 3]] == pytest.approx(
        [0.736842, 0.545433, 0.630610, 0.011502, 0.083867], abs=1e-4
    )
    assert [np.flatnonzero(row).tolist() for row in result.scores] == [[0, 3], [0, 2, 3], [0, 1, 2, 3]]
    assert result.rivals.tolist() == [[-1, 0, 0, -1], [-1, 0, -1, -1], [-1] * 4]


@pytest.mark.parametrize(
    ("method", "scores"), [("linear", [0.9, 0.077766, 0.318197, 0.9]), ("gaussian", [0.9, 0.121892, 0.380703, 0.9])]
)
def test_the_worked_soft_scores(method, scores):
    assert suppress(WORKED, [0.5], method, per_class=False).scores[0] == pytest.approx(scores, abs=1e-4)


@pytest.mark.parametrize("seed", range(15))
def test_hard_equals_torchvision(seed):
    found, thresholds = random_boxes(seed), [0, 0.25, 0.3, 0.5, 0.6, 1]
    across, within = (suppress(found, thresholds, per_class=each).scores for each in (False, True))
    for threshold, one, other in zip(thresholds, across, within, strict=True):
        assert np.flatnonzero(one).tolist() == sorted(nms(found.boxes, found.scores, threshold).tolist())
        assert np.flatnonzero(other).tolist() == sorted(
            batched_nms(found.boxes, found.scores, found.classes, threshold).tolist()
        )


def test_diou_equals_torchvisions_measure():
    assert suppress(WORKED, [0.5], "diou", False).overlaps == pytest.approx(
        distance_box_iou(WORKED.boxes, WORKED.boxes).numpy(), abs=1e-6
    )


@pytest.mark.parametrize("method", ["hard", "linear", "gaussian", "diou"])
@pytest.mark.parametrize("seed", range(4))
def test_the_score_threshold_can_come_afterwards(method, seed):
    found = random_boxes(seed)
    table = suppress(found, [0.2, 0.4], method, floor=0.01).scores[1]
    assert sorted(table[table >= 0.4], reverse=True) == pytest.approx(
        survivors(found, 0.4, 0.4, method).scores.tolist()
    )
