"""Independent answers for scoring a set: made-up labels, the plainest NMS and matcher, and pycocotools."""

import contextlib
import copy
from collections import Counter

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

NAMES = {1: "cat", 5: "dog", 7: "=fox", 9: "unused"}


def made_up(seed, pictures=12, noise=8):
    """Crowded objects on a coarse grid, so that there are ties in IoU and in score, with crowds and stray boxes."""
    random, truth, results = np.random.default_rng(seed), [], []
    for image in random.permutation(pictures).tolist():
        for _ in range(random.integers(0, 7)):
            box, label = (8 * random.integers([0, 0, 2, 2], [6, 6, 15, 15])).tolist(), int(random.choice([1, 1, 5, 7]))
            about = {"id": len(truth) + 1, "iscrowd": int(random.random() < 0.1), "area": box[2] * box[3]}
            truth.append({"image_id": image, "category_id": label, "bbox": box, **about})
            for _ in range(random.integers(0, 5)):
                found = label if random.random() < 0.8 else int(random.choice(list(NAMES)))
                results.append((image, found, np.add(box, 4 * random.integers(-2, 3, 4)).tolist()))
        results += [(image, 1, random.integers(1, 90, 4).tolist()) for _ in range(random.integers(0, noise))]
    document = {
        "info": {},
        "images": [{"id": n, "file_name": f"p{n}.jpg", "width": 150, "height": 150} for n in range(pictures)][::-1],
        "annotations": truth,
        "categories": [{"id": id, "name": name} for id, name in NAMES.items()],
    }
    scores = random.choice([0.003, 0.29, 0.57, *random.random(30).round(2) + 0.001], len(results)).clip(0, 1).tolist()
    keys = ("image_id", "category_id", "bbox")
    return document, [
        dict(zip(keys, row, strict=True), score=score) for row, score in zip(results, scores, strict=True)
    ]


def overlap(first, second, crowd=False):
    across, down = (
        max(0, min(first[i] + first[i + 2], second[i] + second[i + 2]) - max(first[i], second[i])) for i in (0, 1)
    )
    shared, area = across * down, first[2] * first[3]
    return shared / (area if crowd else area + second[2] * second[3] - shared)


def plain_nms(results, threshold, method="hard", per_class=True):
    kept = []
    for image in sorted({each["image_id"] for each in results}):
        waiting = sorted((dict(each) for each in results if each["image_id"] == image), key=lambda each: -each["score"])
        while waiting:
            waiting.remove(best := max(waiting, key=lambda each: each["score"]))
            kept.append(best)
            for other in waiting:
                iou = overlap(best["bbox"], other["bbox"]) * (
                    not per_class or other["category_id"] == best["category_id"]
                )
                if method == "gaussian":
                    other["score"] *= np.exp(-(iou**2) / 0.5)
                elif iou > threshold:
                    other["score"] *= (1 - iou) * (method == "linear")
            waiting = [each for each in waiting if each["score"]]
    return kept


def plain_counts(document, kept, score):
    """By class name and verdict."""
    counts, taken = Counter(), set()
    for found in sorted((each for each in kept if each["score"] >= score), key=lambda each: -each["score"]):
        own = [
            (overlap(found["bbox"], each["bbox"], each["iscrowd"]), each["id"], each["iscrowd"])
            for each in document["annotations"]
            if (each["image_id"], each["category_id"]) == (found["image_id"], found["category_id"])
        ]
        if free := [(iou, id) for iou, id, crowd in own if iou >= 0.5 and not crowd and id not in taken]:
            taken.add(max(free)[1])
            counts[NAMES[found["category_id"]], "hits"] += 1
        elif not any(iou >= 0.5 and crowd for iou, _, crowd in own):
            counts[NAMES[found["category_id"]], "false"] += 1
    missed = [each for each in document["annotations"] if not each["iscrowd"] and each["id"] not in taken]
    return counts + Counter((NAMES[each["category_id"]], "missed") for each in missed)


def coco_ap(document, results):
    with contextlib.redirect_stdout(None):
        truth = COCO()
        truth.dataset = copy.deepcopy(document)
        truth.createIndex()
        scorer = COCOeval(truth, truth.loadRes(copy.deepcopy(results)), "bbox")
        scorer.evaluate(), scorer.accumulate(), scorer.summarize()
    return scorer.stats[:2].tolist()
