"""Which object gets a pixel that several masks claim.

A claim is the mask's logit plus its object's rank. A smaller object ranks higher, since it is likelier to be in front,
and so does a better scored one. Two kinds win outright: a drawn box, and a small thing on a large one, such as a tie.
"""

import numpy as np
from PIL import Image

from pipelines import boxes, classes
from pipelines.boxes import Detections
from pipelines.segment import crops, tidying
from pipelines.segment.merging import LOGIT_RANGE, Masks, Size, as_bytes, as_logits

SMALLNESS = 2.0  # logits of rank for each e-fold less area
SUREST = 0.999  # higher scores rank no higher
ON_TOP = 2 * LOGIT_RANGE  # a lead in rank that no logit makes up
PART_INSIDE, PART_AREA = 0.8, 0.15  # a part lies this much on its host, and is at most this share of it
SUPERSEDED = 0.2  # an object with less of itself left than this was only another's double


def resolved(size: Size, proposals: Detections, own: np.ndarray, is_drawn: np.ndarray) -> Masks:
    """From each proposal's own (N, side, side) logit bytes."""
    windows, logits = crops.windows(proposals.boxes), as_logits(own)
    meets = (boxes.iou(windows, windows) > 0).fill_diagonal_(False).numpy()
    # For each object, its neighbours' logits in its own window.
    rivals = [
        {int(other): _seen_from(window, windows[other].tolist(), own[other]) for other in np.flatnonzero(row)}
        for window, row in zip(windows.tolist(), meets, strict=True)
    ]
    areas = (logits > 0).mean((1, 2)) * boxes.sizes(windows).prod(1).numpy() + 1
    hosts = [
        {
            other
            for other, theirs in rivals[index].items()
            if (is_drawn[index] or proposals.classes[index] != proposals.classes[other])
            and areas[index] <= PART_AREA * areas[other]
            and np.count_nonzero(theirs[mine > 0] > 0) > PART_INSIDE * np.count_nonzero(mine > 0)
        }
        for index, mine in enumerate(logits)
    ]
    ranks = _ranks(proposals.scores.numpy(), areas, hosts, is_drawn)
    merged, whole = logits.copy(), logits.copy()
    for index, mine in enumerate(logits):
        leads = {
            other: np.where(theirs > 0, mine + ranks[index] - theirs - ranks[other], np.inf)
            for other, theirs in rivals[index].items()
        }
        merged[index] = _without_crumbs(mine, list(leads.values()))
        peers = [lead for other, lead in leads.items() if not is_drawn[other] and index not in hosts[other]]
        if peers and not is_drawn[index]:
            whole[index] = tidying.tidied(np.min([mine, *peers], 0))
    numbers = classes.numbers(proposals.labels)
    return Masks(size, proposals, windows, list(as_bytes(merged)), numbers, ranks.tolist(), list(as_bytes(whole)))


def rank_by_area(areas: np.ndarray) -> np.ndarray:
    return -SMALLNESS * np.log(areas)


def _ranks(scores: np.ndarray, areas: np.ndarray, hosts: list[set[int]], is_drawn: np.ndarray) -> np.ndarray:
    scores = scores.clip(1 - SUREST, SUREST)
    ranks = np.log(scores / (1 - scores)) + rank_by_area(areas)
    for group in (~is_drawn, is_drawn):
        for index in sorted(np.flatnonzero(group), key=lambda each: -areas[each]):  # a host comes before its parts
            below = [ranks[host] for host in hosts[index] if group[host]]
            ranks[index] = max([ranks[index], *(rank + ON_TOP for rank in below)])
    if is_drawn.any():
        ranks[is_drawn] += ranks.max() - ranks[is_drawn].min() + ON_TOP
    return ranks


def _without_crumbs(logits: np.ndarray, leads: list[np.ndarray]) -> np.ndarray:
    """An object gives up those too, once the others have taken theirs."""
    left, area = np.min([logits, *leads], 0), np.count_nonzero(logits > 0)
    is_superseded = np.count_nonzero(left > 0) < SUPERSEDED * area
    return np.where(is_superseded or tidying.specks(left, area), -LOGIT_RANGE, logits)


def _seen_from(window: list[float], own_window: list[float], logits: np.ndarray) -> np.ndarray:
    corner, size = np.tile(own_window[:2], 2), np.tile(np.subtract(own_window[2:], own_window[:2]), 2)
    extent = tuple((window - corner) / size * crops.SIDE)
    moved = Image.fromarray(logits).transform(logits.shape, Image.Transform.EXTENT, extent, Image.Resampling.BILINEAR)
    return as_logits(np.asarray(moved))
