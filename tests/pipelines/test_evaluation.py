"""Scoring a set, against pycocotools and against a matcher written as plainly as can be."""

import csv
import json
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from pipelines import classes, limits
from pipelines.detect.settings import DetectSettings
from pipelines.errors import LabError
from pipelines.evaluation import class_matching, evaluating, finding, predictions, sets
from pipelines.evaluation.figures import Figures
from tests.plain_scoring import coco_ap, made_up, plain_counts, plain_nms


@pytest.fixture
def evaluate(saved):
    def run(truth, found, chosen=None, **settings):
        paths = [
            each if not isinstance(each, dict | list) else saved(json.dumps(each), name)
            for each, name in ((truth, "truth.json"), (found, "found.json"))
        ]
        pictures = sets.read_labelled(paths[:1])
        findings = finding.of_predictions(pictures, predictions.read(paths[1:], pictures, classes.COCO))
        return evaluating.evaluate(findings, DetectSettings(**settings), chosen or {})

    return run


def summary(evaluation, score=0.25, iou=0.5):
    return Figures(evaluation, DetectSettings(score=score, iou=iou)).summary()


@pytest.mark.parametrize(("seed", "method"), list(enumerate(["hard", "hard", "hard", "linear", "linear", "gaussian"])))
def test_ap_and_counts_at_any_thresholds(evaluate, seed, method):
    (document, results), per_class = made_up(seed), seed % 3 != 1
    evaluation = evaluate(document, results, method=method, per_class=per_class)
    for iou in (0, 0.25, 0.5, 0.73, 1):
        kept = plain_nms(results, iou, method, per_class)
        for score in (0.01, 0.29, 0.57, 0.9, 1):
            found = summary(evaluation, score, iou)
            counts = {
                (name, key): row[key] for name, row in found["classes"].items() for key in ("hits", "false", "missed")
            }
            assert +Counter(counts) == plain_counts(document, kept, score)
            assert evaluation.f1[round(100 * iou), round(100 * score) - 1] == pytest.approx(found["f1"])
        assert [found["ap"], found["ap50"]] == pytest.approx(coco_ap(document, kept), abs=1e-6)
    assert (
        found["best"]["f1"]
        == evaluation.f1.max()
        == summary(evaluation, found["best"]["score"], found["best"]["iou"])["f1"]
    )


def test_ap_takes_a_hundred_boxes_of_a_class_in_a_picture(evaluate):
    document, results = made_up(7, pictures=4, noise=500)
    found = summary(evaluate(document, results), iou=1)
    assert [found["ap"], found["ap50"]] == pytest.approx(coco_ap(document, results), abs=1e-6)


def one_picture(objects, found):
    header = "filename,width,height,class,xmin,ymin,xmax,ymax"
    rows = ("\n".join(f"a.jpg,500,500,{row}" for row in each) for each in (objects, found))
    return f"{header}\n{next(rows)}", f"{header},score\n{next(rows)}"


def test_each_kind_of_error_on_a_worked_picture(evaluate, saved):
    truth, found = one_picture(
        ["cat,0,0,100,100", "cat,0,30,100,130", "dog,200,0,220,20", "dog,300,0,350,50", "cat,0,300,100,400"],
        [
            "cat,0,0,100,100,0.9",
            "cat,0,30,100,130,0.8",  # IoU 0.54 with the first, so NMS at 0.5 costs a true cat
            "cat,200,0,220,20,0.7",  # on a dog
            "dog,325,0,375,50,0.6",  # IoU 0.33
            "dog,400,400,450,450,0.5",
            "cat,0,300,100,360,0.45",
            "cat,0,340,100,400,0.4",  # IoU 0.6 with the same cat, and 0.2 with the box before
        ],
    )
    figures = Figures(evaluate(saved(truth, "truth.csv"), saved(found, "found.csv")), DetectSettings(score=0.3))
    result = figures.summary()
    assert result["errors"] == {"missed": 3, "duplicate": 1, "wrong class": 1, "badly placed": 1, "background": 1}
    assert (result["removed_by_nms"], result["precision"], result["recall"]) == (1, 2 / 6, 2 / 5)
    assert result["best"]["iou"] == 0.54 and result["best"]["trust"] is None
    tables = {name: list(csv.reader(text.lstrip("\ufeff").splitlines())) for name, text in figures.files()}
    assert tables["confusion.csv"][1:] == [
        ["cat", "2", "0", "1"],
        ["dog", "1", "0", "1"],
        ["(no object)", "1", "2", "0"],
    ]
    assert ["missed", "1", "1", "1"] in tables["errors.csv"]


def test_a_difficult_object_counts_neither_way(evaluate, saved):
    box = "<bndbox><xmin>{0}</xmin><ymin>1</ymin><xmax>{1}</xmax><ymax>50</ymax></bndbox>"
    objects = "".join(
        f"<object><name>Aeroplanes</name><difficult>{hard}</difficult>{box.format(x + 1, x + 50)}</object>"
        for x, hard in ((0, 0), (100, 1), (200, 1))
    )
    truth = saved(f"<annotation><filename>a.jpg</filename>{objects}</annotation>", "a.xml")
    _, found = one_picture([], ["airplane,100,0,150,50,0.9", "airplane,100,0,150,49,0.8", "airplane,0,0,50,50,0.5"])
    result = summary(evaluate(truth, saved(found, "found.csv")), iou=1)
    assert (result["ap"], result["precision"], result["recall"]) == (1, 1, 1)
    assert result["matching"] == {"Aeroplanes": "airplane"}


def test_names_are_matched_by_their_usual_spellings():
    names = ["aeroplane", "TVMonitor", "dining_table", "Buses", "people", "Cars", "glass", "van", "dog", "cat"]
    matched = class_matching.match(names, classes.real(classes.COCO), {"van": "truck", "dog": "", "cat": "gone"})
    assert list(matched.values()) == ["airplane", "tv", "dining table", "bus", "person", "car", "", "truck", "", "cat"]


def test_a_class_that_the_detector_lacks_is_named_and_not_scored(saved):
    truth, _ = one_picture(["cat,0,0,100,100", "platelet,200,0,220,20"], [])
    pictures = sets.read([saved(truth, "truth.csv")])
    rows = np.array([[0, 0, 100, 100, 0.9, classes.COCO.index("cat")], [0, 0, 9, 9, 0.9, classes.COCO.index("tie")]])
    findings = finding.added(
        finding.Findings(pictures, classes.COCO), 0, ((500, 500), finding.as_detections(rows, classes.COCO))
    )
    result = summary(evaluating.evaluate(findings, DetectSettings(), {}))
    assert (result["ap"], result["f1"], list(result["classes"])) == (1, 1, ["cat"])
    assert [note.rpartition(": ")[2] for note in result["notes"]] == ["“platelet”.", "“tie”."]


@pytest.fixture
def yolo_set(zipped):
    files = {"data.yaml": "names: [dog, cat]"}
    for split, name, label in (("val", "007", 0), ("val", "008", 1), ("train", "009", 1)):
        files |= {
            f"images/{split}/{name}.png": Image.new("RGB", (200, 100)),
            f"labels/{split}/{name}.txt": f"{label} .5 .5 .5 .5",
        }
    return zipped(files)


@pytest.mark.parametrize("ids", [(0, 1), (1, 2), (18, 17)])
def test_bare_class_numbers_are_read_as_the_boxes_bear_out(evaluate, yolo_set, ids):
    results = [
        {"image_id": 7 + n, "category_id": id, "bbox": [50, 25, 100, 50], "score": 0.9} for n, id in enumerate(ids)
    ]
    result = summary(evaluate(yolo_set, results), score=0.9)
    assert (result["ap"], result["f1"], result["pictures"]) == (1, 1, 2)  # the train split was never tried


def test_yolo_predictions_and_a_picture_that_they_leave_out(evaluate, yolo_set, zipped):
    result = summary(evaluate(yolo_set, zipped({"labels/007.txt": "0 .5 .5 .5 .5 0.8"}, "found.zip")))
    assert (result["precision"], result["recall"], result["ap"]) == (1, 0.5, 0.5)
    assert "Scored as zero" in result["notes"][0]


@pytest.mark.parametrize(
    ("entry", "cause"), [({"image_id": 99}, "for other pictures"), ({"score": 87}, "scores must be from 0 to 1")]
)
def test_predictions_that_cannot_be_meant_are_refused(evaluate, yolo_set, entry, cause):
    with pytest.raises(LabError, match=cause):
        evaluate(yolo_set, [{"image_id": 7, "category_id": 0, "bbox": [0, 0, 9, 9], "score": 0.5} | entry])


def test_a_set_over_the_limit_is_refused_before_it_is_read(zipped):
    with pytest.raises(LabError, match="5,001 pictures, over the limit of 5,000"):
        sets.read([zipped({f"{n}.jpg": b"" for n in range(limits.SET_PICTURES + 1)})])


def scored_at_random(seed, true_scores, false_scores):
    """Sixty pictures, each with three objects that are all found, and three false boxes."""
    random, truth, found = np.random.default_rng(seed), ["filename,class,xmin,ymin,xmax,ymax"], []
    for picture, place in np.ndindex(60, 6):
        row = f"{picture}.jpg,cat,{50 * place},0,{50 * place + 40},40"
        truth += [row] * (place < 3)
        found.append(f"{row},{random.beta(*(true_scores if place < 3 else false_scores)):.4f}")
    return "\n".join(truth), "\n".join([truth[0] + ",score", *found])


@pytest.mark.parametrize("seed", range(4))
def test_noise_is_not_sold_as_a_gain(evaluate, saved, seed):
    def best(*shapes):
        truth, found = scored_at_random(seed, *shapes)
        evaluation = evaluate(saved(truth, "truth.csv"), saved(found, "found.csv"))
        return evaluation.advice, summary(evaluation)["f1"]

    # Here the default of 0.25 is within a point of the true best, and yet the sample's best always beats it.
    advice, default = best((2, 3), (2, 8))
    assert advice["f1"].f1 >= default and advice["f1"].trust.gain.low <= 0
    advice, _ = best((8, 2), (4, 6))
    assert advice["f1"].trust.gain.low > 0.1
    assert advice["95"].precision >= 0.95 and advice["95"].recall < advice["80"].recall
