"""Teaching a detector, with the real backbone."""

import json
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
import safetensors.torch
import torch
from msgspec import structs
from PIL import Image, ImageDraw

from pipelines import boxes
from pipelines.augment.recipes import Step
from pipelines.detect import detectors, ssd
from pipelines.detect.loss import detection_loss
from pipelines.detect.settings import DetectSettings
from pipelines.errors import LabError
from pipelines.evaluation import evaluating, finding, sets
from pipelines.evaluation.figures import Figures
from pipelines.finetune import classifier
from pipelines.images.pictures import open_picture, opened
from pipelines.labels.record import Annotation
from pipelines.networks import models
from pipelines.networks.models import ASSETS
from pipelines.segment import objects
from pipelines.segment.settings import SegmentSettings
from pipelines.teach import (
    anchors,
    collection,
    detector,
    exporting,
    features,
    pace,
    splitting,
    suggesting,
    training,
    views,
)
from pipelines.teach.settings import PLANS, Plan, TeachSettings

QUICK = PLANS["quick"]
COLOURS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255)}


@pytest.fixture
def labelled(zipped, blotches):
    """Pictures with these (name, box) objects, which are painted if they are named for a colour."""

    def make(pictures, size=(96, 64), seeds=None, folders=None):
        files, rows = {}, ["filename,class,xmin,ymin,xmax,ymax"]
        for number, objects_in_it in enumerate(pictures):
            image = blotches(seeds[number] if seeds else number, size).point(lambda value: 60 + value // 2)
            for name, (x1, y1, x2, y2) in objects_in_it:
                if name in COLOURS:
                    ImageDraw.Draw(image).rectangle((x1, y1, x2 - 1, y2 - 1), COLOURS[name])
                rows.append(f"{number}.png,{name},{x1},{y1},{x2},{y2}")
            rows += [] if objects_in_it else [f"{number}.png,,,,,"]
            files[f"{folders[number] if folders else 'all'}/{number}.png"] = image
        return collection.labelled(collection.read([zipped(files | {"labels.csv": "\n".join(rows)})]), {}, {}).images

    return make


def taught_with(monkeypatch, images, plan):
    monkeypatch.setattr(pace, "plan_for", lambda _: plan)
    return list(training.teach(splitting.split(images, plan, 0), TeachSettings()))


@pytest.fixture(scope="module")
def run(cells):
    return list(training.teach(splitting.split(cells[0][:6] + cells[1], QUICK, 0), TeachSettings(0, "quick")))


def test_cells_are_learned_and_the_held_out_score_is_evaluates(run, cells):
    last = run[-1]
    assert [each.done for each in run] == sorted(each.done for each in run) and last.done == 1
    assert [step for step, _ in last.curve] == [24, 69, 126] and last.losses[-1][1] < last.losses[0][1] / 2
    whole = sets.read([ASSETS / "blood-cells.zip"])
    held_out, settings = replace(whole, images=cells[1], labelled=10), DetectSettings(weights=last.detector)
    *_, findings = finding.search(finding.start(held_out, settings), settings)
    evaluation = evaluating.evaluate(findings, settings, {})
    figures = Figures(evaluation, settings).summary()
    # Training's features are in lower precision, which can move a class that has only a few objects.
    assert dict(last.scores.by_class)["RBC"] == pytest.approx(figures["classes"]["RBC"]["ap50"], abs=0.02)
    assert last.scores.ap50 == pytest.approx(figures["ap50"], abs=0.06) and figures["ap50"] > 0.65
    assert figures["f1"] == pytest.approx(evaluation.f1[50].max(), abs=0.03)
    assert "was trained on, which flatter its figures: 6." in " ".join(finding.start(whole, settings).notes())


def test_the_file_opens_to_the_same_boxes_with_their_anchors_and_masks(run, cells, tmp_path):
    taught = run[-1].detector
    settings = DetectSettings(weights=taught.save(tmp_path / "cells.safetensors"))
    assert settings.weights == taught and settings.score == taught.about.score
    with opened(cells[1][0].picture) as picture:
        found = detectors.detect(picture, settings)
        masks = objects.segment(picture, SegmentSettings(weights=taught))
    origins = detectors.origins(found, picture.size, settings)
    moved = boxes.decode_offsets(
        *(torch.tensor([getattr(each, part) for each in origins]) for part in ("anchor", "offsets"))
    )
    assert len(found) > 5 and (moved - found.boxes).abs().max() < 3
    assert {"RBC", "WBC"} <= set(masks.proposals.labels) and (masks.instances() > 0).mean() > 0.2


def test_version_1_has_these_weights_and_words(run, tmp_path):
    """Saved files must keep opening: after a change here, raise the version and add a migration."""
    weights, about = models.read_weights(run[-1].detector.save(tmp_path / "a"))
    assert about.keys() == {
        "format",
        "version",
        "backbone",
        "classes",
        "levels",
        "tiled",
        "score",
        "ap50",
        "trained_on",
    }
    assert (about["version"], json.loads(about["classes"])) == ("1", ["Platelets", "RBC", "WBC"])
    layers = "from8 from16.0 from32.0 to64.0 to128.0 tower.0 tower.1 tower.3 tower.4 classify regress"
    assert weights.keys() == {f"head.{layer}.{part}" for layer in layers.split() for part in ("weight", "bias")}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": "2"}, "version 1, and this one has “2”"),
        ({"format": "visionlab-classifier"}, "holds a classifier, and a detector is needed"),
        ({"classes": '["a", "b"]'}, "not a whole model"),
        ({"classes": '["a", "a", "b"]'}, "not a whole model"),
        ({"score": "7"}, "not a whole model"),
        (
            {"levels": json.dumps([{"columns": 10**6, "rows": 10**6, "sizes": [1, 1], "ratios": [1] * 5}] * 4)},
            "not a whole",
        ),
    ],
)
def test_other_files_are_refused(run, tmp_path, change, words):
    weights, about = models.read_weights(path := run[-1].detector.save(tmp_path / "a"))
    with pytest.raises(LabError, match="holds a detector, and a classifier is needed"):
        classifier.load(path)
    safetensors.torch.save_file(weights, tmp_path / "b", about | change)
    with pytest.raises(LabError, match=words):
        detector.load(tmp_path / "b")


def test_a_gpus_plan_with_a_second_look_exports_to_the_same_boxes(monkeypatch, labelled, saved, tmp_path):
    pictures = [
        [
            (name, (8 + 5 * n + shift, 6 + 3 * n, 30 + 5 * n + shift, 34 + 3 * n))
            for name, shift in zip(names, (0, 44), strict=True)
        ]
        for n, names in enumerate([("red", "blue"), ("blue", "red")] * 3)
    ]
    monkeypatch.setattr(training, "CONFUSED", 0)
    monkeypatch.setattr(training, "LEAST_LOOK_GAIN", -1)
    last = taught_with(monkeypatch, labelled(pictures, (110, 64)), Plan(10, 1, 24, 1, 12, trains_last_stage=True))[-1]
    taught = detector.load(last.detector.save(tmp_path / "a"))
    assert taught.looks_twice and "last_stage.0.conv1.weight" in taught.weights and last.scores.ap50 > 0.9
    session = onnxruntime.InferenceSession(exporting.save_onnx(taught, tmp_path / "a.onnx"))
    assert b"site-packages" not in (tmp_path / "a.onnx").read_bytes()
    names = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    for image, is_empty in (
        (views.opened(labelled(pictures, (110, 64))[0], False), False),
        (Image.new("RGB", (99, 77), "grey"), True),
    ):
        found = detectors.detect(open_picture(saved(image)), DetectSettings(weights=taught))
        pixels = np.asarray(image.resize((896, 896), Image.Resampling.BICUBIC))
        corners, scores, classes = session.run(None, {"pixels": pixels})
        assert [names[each] for each in classes] == found.labels and (is_empty or set(found.labels) == {"red", "blue"})
        np.testing.assert_allclose(corners * (image.size * 2), found.boxes, atol=0.01)
        np.testing.assert_allclose(scores, found.scores, atol=0.001)


def test_a_single_picture_with_80_classes_trains_and_says_that_it_has_no_score(monkeypatch, labelled):
    picture = [(f"kind {n}", (10 * (n % 10), 8 * (n // 10), 10 * (n % 10) + 9, 8 * (n // 10) + 8)) for n in range(80)]
    images = labelled([[*picture, ("flat", (5, 5, 5, 9))]], (100, 64))
    split = splitting.split(images, QUICK, 0)
    assert (len(split.classes), len(split.training), split.held_out) == (80, 1, ())
    assert "no area on their picture: 1" in " ".join(split.notes) and "Not learned" in " ".join(split.notes)
    last = taught_with(monkeypatch, images, Plan(2, 1, 2, 1, 0))[-1]
    assert last.detector.about.ap50 is None and last.detector.weights["head.classify.bias"].shape == (6 * 80,)


def test_a_seed_repeats_and_training_again_needs_no_backbone(monkeypatch, labelled):
    images, plan = labelled([[("red", (9, 9, 50, 40))], [], []]), Plan(4, 1, 4, 2, 0)
    first = taught_with(monkeypatch, images, plan)[-1].detector
    monkeypatch.setattr(features.ssd, "features", None)
    assert taught_with(monkeypatch, images, plan)[-1].detector == first


def test_tiny_objects_are_learned_on_tiles_or_refused(monkeypatch, labelled, saved):
    def dots(side):
        places = np.random.default_rng(0).integers(20, 860, (3, 6, 2)).tolist()
        return labelled([[("red", (x, y, x + side, y + side)) for x, y in each] for each in places], (900, 900))

    with pytest.raises(LabError, match="too small to learn: a typical one spans 0.33%"):
        splitting.split(dots(3), QUICK, 0)
    last = taught_with(monkeypatch, dots(22), Plan(8, 5, 40, 1, 0))[-1]
    assert last.detector.about.tiled and last.detector.about.levels != ssd.LEVELS and last.scores.ap50 > 0.7
    assert DetectSettings(weights=last.detector).is_tiled and not splitting.split(dots(60), QUICK, 0).tiled


@pytest.mark.parametrize(
    ("tiled", "recipe"), [(False, ()), (True, ()), (False, (Step.of("rotate", p=1), Step.of("vertical_flip", p=1)))]
)
def test_every_views_boxes_hold_their_objects(labelled, tiled, recipe):
    (image,) = labelled(
        [[("red", (0, 0, 60, 40)), ("green", (140, 70, 170, 130)), ("blue", (250, 150, 300, 200))]], (300, 200)
    )
    for view in views.variants(image, range(12), tiled, recipe, 3):
        for name, colour in COLOURS.items():
            painted = Image.fromarray((np.asarray(view.image) == colour).all(-1)).getbbox()
            if name in view.labels:
                box = view.boxes[view.labels.index(name)] * torch.tensor(view.image.size * 2)
                assert box.tolist() == pytest.approx(painted, abs=3)
            elif painted:
                assert (painted[2] - painted[0]) * (painted[3] - painted[1]) <= 0.3 * 60 * 50


@pytest.mark.parametrize("seed", range(4))
def test_a_fifth_is_held_out_without_copies_or_a_classs_last_box(labelled, seed):
    pictures = [[("rare" if n == 7 else "common", (5, 5, 40, 40))] for n in range(30)]
    split = splitting.split(labelled(pictures, seeds=[n // 2 for n in range(30)]), QUICK, seed)
    trained, held = (
        {int(image.file.split(".")[0]) // 2 for image in part} for part in (split.training, split.held_out)
    )
    assert (len(split.held_out), len(split.training), trained & held, split.classes) == (
        6,
        24,
        set(),
        ("common", "rare"),
    )


def test_a_sets_own_split_is_used_and_a_large_set_is_sampled(labelled):
    pictures, folders = [[("a", (5, 5, 40, 40))]] * 8, ["train"] * 5 + ["val"] * 3
    images = labelled(pictures, seeds=[0, 1, 2, 3, 4, 0, 6, 7], folders=folders)
    split = splitting.split(images, QUICK, 0)
    assert [sorted(image.file[0] for image in part) for part in (split.training, split.held_out)] == [
        [*"1234"],
        [*"567"],
    ]
    assert "copies of held-out ones: 1." in split.notes[0]
    few = splitting.split([structs.replace(each, split=None) for each in images[1:]], Plan(4, 1, 1, 1, 0), 0)
    assert few.notes == ("Of 7 labelled pictures, this quality trains on 4 and is scored on 1.",)


def test_nothing_to_learn_from_is_named(labelled, zipped):
    with pytest.raises(LabError, match="no box to learn from.*no area"):
        splitting.split(labelled([[("a", (5, 5, 5, 40))], []]), QUICK, 0)
    alone = collection.read([zipped({"a.csv": "file,label,x1,y1,x2,y2\na.png,dog,1,1,9,9"}, "alone.zip")])
    with pytest.raises(LabError, match="without their pictures"):
        splitting.split(collection.labelled(alone, {}, {}).images, QUICK, 0)


def test_an_unlabelled_picture_is_not_empty_and_drawn_boxes_keep_the_ids(zipped, blotches):
    files = {f"{n}.png": blotches(n) for n in range(4)} | {"0.txt": "1 0.5 0.5 0.5 0.5", "classes.txt": "cat\ndog"}
    read = collection.read([zipped(files)])
    assert [image.file for image in collection.labelled(read, {}, {}).images] == ["0.png"]
    drawn = {read.keys[1]: [Annotation("ant", (1, 1, 99, 9)), Annotation("hound", (1, 1, 9, 9))], read.keys[2]: []}
    dataset = collection.labelled(read, drawn, {"dog": "hound"}, added=["zebra", "ant"])
    assert dataset.classes == {0: "cat", 1: "hound", 2: "zebra", 3: "ant"}
    assert [[(each.class_id, each.box) for each in image.annotations] for image in dataset.images] == [
        [(1, (12, 8, 36, 24))], [(3, (1, 1, 48, 9)), (1, (1, 1, 9, 9))], [],
    ]  # fmt: skip


def test_each_listed_picture_has_a_key_of_its_own(zipped, blotches):
    files = {f"{n}.png": blotches(0) for n in range(3)} | {f"{n}.txt": "0 0.5 0.5 0.5 0.5" for n in range(2)}
    keys = collection.read([zipped(files)]).keys
    assert list(keys) == [0, 1] and keys[0] != keys[1]


def test_a_name_suggests_one_box_for_each_object(dog, horses):
    assert suggesting.by_name(dog, "dog, teapot").labels == ["dog"]
    assert 4 <= len(suggesting.by_name(horses, "horse")) <= 6


def test_anchors_are_fitted_only_if_that_helps():
    random = np.random.default_rng(0)
    assert anchors.fitted(0.2 * random.lognormal(0, 0.1, (50, 2))) == ssd.LEVELS
    poles = (0.04, 0.6) * random.lognormal(0, 0.1, (50, 2))
    shapes = torch.cat([ssd.grid.shapes(level, ssd.PRESET) for level in anchors.fitted(poles)])
    overlaps = boxes.iou(*(boxes.corners(torch.zeros(1, 2), each) for each in (torch.tensor(poles), shapes)))
    assert overlaps.amax(1).min() > 0.5


def test_the_loss_by_hand():
    """One positive anchor whose box has an IoU of a half, and one of background."""
    anchor = torch.tensor([[0.0, 0, 1, 1]] * 2)
    wanted = boxes.encode_offsets(anchor, torch.tensor([[0.0, 0, 1, 0.5]] * 2))[None]
    terms = detection_loss(torch.zeros(1, 2, 1), torch.zeros(1, 2, 4), anchor, (torch.tensor([[1, 0]]), wanted))
    assert terms.tolist() == pytest.approx([0.25 * np.log(2), 0.5 + 0.05 * (2.5 - 0.5 + 5 * np.log(2) - 0.5)], abs=1e-5)
