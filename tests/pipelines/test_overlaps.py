"""Tidying masks, and who gets a pixel, on masks that are drawn here."""

import numpy as np
import pytest

from pipelines.boxes import Detections
from pipelines.segment import crops, overlaps, tidying
from pipelines.segment.merging import as_bytes


def resolved(*objects):
    """Each is a box that its mask fills, a label, a score and a logit. Those labelled "drawn" are."""
    boxes, labels, scores, logits = zip(*objects, strict=True)
    own, edge = np.full((len(objects), crops.SIDE, crops.SIDE), -8.0), crops.SIDE // 12
    own[:, edge:-edge, edge:-edge] = np.reshape(logits, (-1, 1, 1))
    return overlaps.resolved(
        (100, 100), Detections.of(boxes, labels, scores), as_bytes(own), np.array(labels) == "drawn"
    )


def test_specks_and_pinholes_go_and_real_gaps_and_pieces_stay():
    logits = np.full((200, 200), -6.0)
    logits[20:120, 20:120] = 6
    places = {
        "speck": (np.s_[150:153, 150:153], 6, False),
        "unsure patch": (np.s_[150:165, 20:35], 1, False),
        "second leg": (np.s_[150:165, 60:75], 6, True),
        "pinhole": (np.s_[30:31, 30:32], -6, True),
        "unsure hole": (np.s_[40:52, 40:52], -1, True),
        "handle's gap": (np.s_[80:86, 80:86], -6, False),
        "unsure notch": (np.s_[20:30, 100:110], -1, False),
    }
    for where, logit, _ in places.values():
        logits[where] = logit
    tidy = tidying.tidied(logits) > 0
    assert {name: set(tidy[where].ravel()) for name, (where, *_) in places.items()} == {
        name: {is_in} for name, (*_, is_in) in places.items()
    }


@pytest.mark.parametrize("order", [1, -1])
def test_sure_masks_are_told_apart_in_any_order(order):
    masks = resolved(*[([0, 0, 60, 60], "horse", 0.99, 6), ([40, 0, 100, 60], "horse", 0.99, 7.5)][::order])
    assert masks.proposals.boxes[masks.instances()[30, 50] - 1, 0] == 40


def test_a_small_thing_keeps_its_mask_and_its_host_is_cut_out_whole():
    masks = resolved(([0, 0, 80, 80], "person", 0.999, 8), ([30, 30, 50, 50], "tie", 0.7, 0.5))
    assert masks.instances()[[40, 10], [40, 10]].tolist() == [2, 1]
    assert [(masks.whole(index, masks.size) >= 128).sum() for index in (0, 1)] == pytest.approx([80**2, 19**2], abs=40)


def test_a_drawn_box_wins_and_leaves_no_rim_of_its_double():
    masks = resolved(([20, 20, 60, 60], "horse", 0.999, 8), ([21, 21, 62, 62], "drawn", 1, 0.5))
    assert np.unique(masks.instances()).tolist() == [0, 2]
    assert masks.whole(0, masks.size)[21:59, 21:59].min() >= 128


@pytest.mark.parametrize("seed", range(20))
def test_drawn_boxes_never_change_a_cut_out_and_no_found_object_takes_their_pixels(seed):
    chance = np.random.default_rng(seed)

    def some(labels):
        corners = [(chance.uniform(0, 50, 2), chance.uniform(8, 50, 2)) for _ in labels]
        return [
            ([*at, *(at + size)], label, chance.uniform(0.5, 1), chance.uniform(0.5, 8))
            for (at, size), label in zip(corners, labels, strict=True)
        ]

    found, drawn = some(["cat", "cat", "hat"]), some(["drawn"])
    before, after, alone = resolved(*found), resolved(*found, *drawn), resolved(*drawn)
    assert all((before.whole(index, (100, 100)) == after.whole(index, (100, 100))).all() for index in range(3))
    assert ((after.instances() == 4) == (alone.instances() == 1)).all()
