import numpy as np
import pytest
import torch
from torch.testing import assert_close
from torchvision.ops import box_iou

from pipelines import boxes
from pipelines.anchors import fitting, grid, typed
from pipelines.anchors.labelling import match
from pipelines.anchors.settings import LEVEL_PRESETS, AnchorSettings, at_pixel, pixel
from pipelines.errors import LabError

LEVEL = AnchorSettings().per_pixel((728, 561))


def near(actual, expected, tolerance=1e-4):
    assert_close(actual.double(), torch.as_tensor(expected).double(), atol=tolerance, rtol=0)


def test_the_worked_pixel():
    assert LEVEL.count == 2_042_040
    near(at_pixel(LEVEL, (250, 250), "classic")[0], [-0.0316, 0.0706, 0.7184, 0.8206])
    d2l = at_pixel(LEVEL, (250, 250), "d2l")
    near(d2l[0], [0.055117, 0.071524, 0.633070, 0.821524])
    sizes = [[420.75] * 2, [280.5] * 2, [140.25] * 2, [595.03, 297.52], [297.52, 595.03]]
    near(boxes.sizes(d2l) * torch.tensor([728, 561]), sizes, 0.01)


def test_classic_order():
    assert grid.pairs(LEVEL, "classic") == [(0.75, 1), (0.75, 2), (0.75, 0.5), (0.5, 1), (0.25, 1)]


def test_multiscale_counts_and_order():
    assert [level.count for level in grid.D2L_LEVELS] == [48, 12, 3]
    anchors = grid.multiscale(grid.SSD300_LEVELS, "ssd300")
    assert len(anchors) == 8732
    near(boxes.centres(anchors[4]), [1.5 / 38, 0.5 / 38])
    near(boxes.sizes(anchors[[3, -1]]), [[0.02**0.5] * 2, [1, 1]])
    assert grid.locate(grid.SSD300_LEVELS, 38 * 38 * 4 + 6 * 21) == (1, 2, 1)
    near(grid.multiscale(typed.levels(LEVEL_PRESETS["SSD300"]), "ssd300"), anchors)


def test_the_worked_labelling():
    truth = torch.tensor([[0.1, 0.08, 0.52, 0.92], [0.55, 0.2, 0.9, 0.88]])
    anchors = torch.tensor(
        [
            [0, 0.1, 0.2, 0.3],
            [0.15, 0.2, 0.4, 0.4],
            [0.63, 0.05, 0.88, 0.98],
            [0.66, 0.45, 0.8, 0.8],
            [0.57, 0.3, 0.92, 0.9],
        ]
    )
    near(boxes.iou(anchors, truth), [[0.053648, 0], [0.141723, 0], [0, 0.565724], [0, 0.205882], [0, 0.745908]])
    matches = match(anchors, truth)
    labels, offsets = matches.targets(torch.tensor([0, 1]))
    assert labels.tolist() == [0, 1, 2, 0, 2]
    assert matches.forced.tolist() == [False, True, False, False, True]
    near(
        offsets,
        [
            [0] * 4,
            [1.4, 10, 2.593972, 7.175424],
            [-1.2, 0.268817, 1.682365, -1.565452],
            [0] * 4,
            [-0.571429, -1, 0, 0.625820],
        ],
    )


@pytest.mark.parametrize("seed", range(20))
def test_matching_equals_the_one_at_a_time_rule(seed):
    torch.manual_seed(seed)
    anchors, truth = (boxes.corners(torch.rand(n, 2), 0.05 + torch.rand(n, 2) / 2) for n in (3 + seed, 8))
    truth[1] = truth[0]
    left, owner = box_iou(anchors, truth), {}
    near(boxes.iou(anchors, truth), left, 1e-6)
    for _ in range(min(left.shape)):
        anchor, box = divmod(int(left.argmax()), len(truth))
        owner[anchor], left[anchor], left[:, box] = box, -1, -1
    padded = torch.cat([truth, torch.zeros(2, 4)]).expand(2, -1, -1)
    matches, batched = match(anchors, truth), match(anchors, padded)
    assert {a: int(matches.box[a]) for a in matches.forced.nonzero()[:, 0].tolist()} == owner
    assert batched.box[1].equal(matches.box)
    near(boxes.decode_offsets(anchors, matches.offsets), truth[matches.box])


@pytest.mark.parametrize(
    "text", ["1, 0.5", "[1 0.5]", "1,0.5", "1:1; 1:2", "(1, 1 / 2,)", " 1\t.5\r\n", "100% 50%", "１，½", "1 5e-1"]
)
def test_typed_lists(text):
    assert typed.ratios(text) == (1, 0.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "Give 1 to"),
        ("0,75 0,5", "one size or two"),
        ("0,5", "one size or two"),
        ("nan", "not a number"),
        ("1/0", "out of range"),
        ("-1", "out of range"),
        ("64", "fraction of the picture"),
        ("0.5 " * 17, "Give 1 to"),
    ],
)
def test_typed_lists_that_cannot_be_meant(text, cause):
    with pytest.raises(LabError, match=cause):
        typed.sizes(text)


@pytest.mark.parametrize("text", ["", "4x4 0.1 1", "0 | 0.1 | 1", "999x999 | 0.1 | 1"])
def test_bad_levels(text):
    with pytest.raises(LabError, match="level"):
        typed.levels(text)


@pytest.mark.parametrize("x", [-1, 728, float("nan"), "3"])
def test_a_pixel_off_the_picture(x):
    with pytest.raises(LabError, match="x must be a number from 0 to 727"):
        pixel((728, 561), x, 0)


def test_fitting_finds_planted_shapes():
    planted = grid.shapes(grid.Level(1, 1, (0.06, 0.02, 0.2), (1, 6, 0.2)), "classic").numpy()
    shapes = (planted.repeat(200, 0) * np.random.default_rng(0).lognormal(0, 0.04, (1000, 2))).astype(np.float32)
    assert fitting.assess(LEVEL, shapes, "classic").coverage == pytest.approx(0.2, abs=0.02)
    fit = fitting.improve(LEVEL, shapes, "classic")
    centred = [boxes.corners(torch.zeros(2), torch.tensor(each).float()) for each in (shapes, fit.shapes)]
    assert fit.coverage == pytest.approx((box_iou(*centred).amax(1) >= 0.5).float().mean())
    assert fit.coverage > 0.97
