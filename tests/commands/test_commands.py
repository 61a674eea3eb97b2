"""The commands, with the real models. Most run in this process, to spare each the import of torch."""

import json
import shutil
import subprocess
import sys
import zipfile
from argparse import ArgumentParser
from unittest.mock import patch

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from commands import options, running, set_commands
from pipelines.detect import detectors
from pipelines.detect.settings import DetectSettings
from pipelines.errors import LabError
from pipelines.finetune import classifier
from pipelines.networks.models import ASSETS
from pipelines.teach import pace, training
from pipelines.teach.settings import Plan

APP = [sys.executable, str(ASSETS.parent / "app.py")]


def run(*arguments):
    options.add_commands(parser := ArgumentParser())
    return running.run(parser.parse_args(map(str, arguments)))


@pytest.fixture
def photos(tmp_path, dog, horses):
    (folder := tmp_path / "photos" / "farm").mkdir(parents=True)
    dog.rgb(400).save(folder.parent / "собака.png")
    shutil.copy(horses.path, folder / "HORSES.JPG")
    (folder / "notes.txt").write_text("Taken in May")
    return folder.parent


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def results(folder):
    paths = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in paths if not path.startswith("."))


@pytest.mark.parametrize("command", [[], *([name] for name in options.COMMANDS)])
def test_help_imports_neither_torch_nor_gradio(command):
    done = subprocess.run([APP[0], "-X", "importtime", APP[1], *command, "--help"], capture_output=True, text=True)
    assert done.returncode == 0 and "usage: visionlab" in done.stdout
    assert " torch" not in done.stderr and " gradio" not in done.stderr


def test_a_bad_file_is_named_and_fails_the_run_without_gradio_or_the_pages_limits(photos, out, saved):
    (photos / "farm/HORSES.JPG").write_bytes(b"junk")
    recipe = saved('[{"op": "random_resized_crop", "size": 32}]', "recipe.json")
    command = [APP[0], "-X", "importtime", APP[1], "augment", photos, out, "--count", "70", "--recipe", recipe]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "“farm/HORSES.JPG” was skipped" in done.stderr and "2/2" in done.stderr
    assert " gradio" not in done.stderr and "Traceback" not in done.stderr
    assert [Image.open(out / name).size for name in results(out)] == [(32, 32)] * 70


def test_detect_gives_what_the_page_gives(photos, out, horses):
    assert run("detect", photos, out, "--model", "ssd", "--per-class", "false", "--iou", 0.4) == 0
    coco, found = (
        COCO(out / "detections.json"),
        detectors.detect(horses, DetectSettings("ssd", iou=0.4, per_class=False)),
    )
    ids = {image["file_name"]: id for id, image in coco.imgs.items()}
    assert [each["category_id"] for each in coco.imgToAnns[ids["собака.png"]]] == [18]
    assert [each["score"] for each in coco.imgToAnns[ids["farm/HORSES.JPG"]]] == found.scores.tolist()
    run("detect", photos, out, "--model", "ssd", "--format", "yolo")
    assert {"images/HORSES.jpg", "labels/собака.txt"} < set(zipfile.ZipFile(out / "detections-yolo.zip").namelist())


def test_a_run_carries_on_and_redoes_only_what_changed(photos, out, horses):
    real, seen = detectors.detect, []

    def watched(picture, settings):
        seen.append(picture.path.name)
        if seen == ["собака.png", "HORSES.JPG"]:
            raise KeyboardInterrupt
        return real(picture, settings)

    def again(*more):
        seen.clear()
        run("detect", photos, out, "--model", "ssd", "--format", "picture", *more)
        return seen

    with patch.object(detectors, "detect", watched):
        assert run("detect", photos, out, "--model", "ssd", "--format", "picture") == 130
        with (out / ".visionlab/detect.jsonl").open("a") as journal:
            journal.write('{"key": "cut sh')
        assert again() == ["HORSES.JPG"]
        assert len(COCO(out / "detections.json").imgs) == 2
        assert again() == []
        (out / "собака.png").unlink()
        assert again() == ["собака.png"]
        horses.rgb(300).save(photos / "farm/HORSES.JPG")
        assert again() == ["HORSES.JPG"]
        assert again("--score", 0.5) == ["собака.png", "HORSES.JPG"]


def test_no_input_is_overwritten(photos):
    before = (photos / "собака.png").read_bytes()
    for source, folder in ((photos, photos), (photos, photos / "farm"), (photos / "собака.png", photos)):
        with pytest.raises(LabError):
            run("segment", source, folder)
    assert (photos / "собака.png").read_bytes() == before


def test_results_inside_the_input_are_not_taken_for_input(photos):
    for _ in range(2):
        assert run("segment", photos, photos / "masks") == 0
    assert results(photos / "masks") == ["farm/HORSES.png", "собака.png"]
    assert np.unique(Image.open(photos / "masks/farm/HORSES.png")).tolist() == [0, 19]
    run("segment", photos, photos / "masks", "--format", "coco")
    coco = COCO(photos / "masks/masks.json")
    assert [(each["category_id"], coco.annToMask(each).any()) for each in coco.imgToAnns[1]] == [(18, True)]


def test_classify_and_stylize_take_a_zip_with_namesakes(zipped, dog, painting, out):
    archive = zipped({"a/dog.png": dog.rgb(300), "a/dog.jpg": dog.rgb(200), "../evil.png": dog.rgb(50)})
    run("classify", archive, out)
    top = json.loads((out / "classes.json").read_text())["a/dog.png"]
    assert (
        len(top) == 5 and next(iter(top)) == classifier.predict(classifier.imagenet(), dog.rgb(300)).probabilities[0][0]
    )
    run("stylize", archive, out, "--style", painting.path, "--size", 128, "--quality", "draft")
    assert results(out) == ["a/2-dog.png", "a/dog.png", "classes.csv", "classes.json"]
    assert json.loads(Image.open(out / "a/dog.png").info["visionlab-style"])["size"] == 128


def test_cutout(saved, dog, out):
    run(
        "cutout",
        saved(dog.rgb(300), "rex.png"),
        out,
        "--refine",
        "false",
        "--backdrop",
        "colour",
        "--colour",
        "#00ff00",
    )
    cut = Image.open(out / "rex.png")
    assert (cut.getpixel((5, 5)), cut.getpixel((150, 100))[:3]) == ((0, 255, 0, 255), dog.rgb(300).getpixel((150, 100)))


def test_evaluate_and_labels(photos, out, capsys):
    (photos / "farm/notes.txt").unlink()
    (photos / "truth.csv").write_text("filename,class,xmin,ymin,xmax,ymax\nсобака.png,Dogs,18,11,367,293", "utf-8")
    run("evaluate", photos, out, "--model", "ssd")
    assert "AP50 1.000" in capsys.readouterr().out
    with patch.object(detectors, "candidates", side_effect=AssertionError):
        run("evaluate", photos, out, "--model", "ssd", "--score", 1)
    summary = json.loads((out / "summary.json").read_text("utf-8"))
    assert (summary["recall"], summary["best"]["f1"], summary["pictures"]) == (0, 1, 1)
    run("labels", photos, out)
    assert COCO(out / "labels.json").anns[1]["bbox"] == [18, 11, 349, 282]


def test_fine_tuning_carries_on_to_the_same_model(out, tmp_path, zipped, blotches):
    archive = zipped({f"{'ab'[seed % 2]}/{seed}.png": blotches(seed) for seed in range(12)})
    arguments = archive, "--epochs", 3, "--backbone", "resnet18"
    real, epochs = set_commands.fine_tune, []

    def interrupted(*given):
        for progress in real(*given):
            epochs.append(len(progress.epochs))
            if epochs[0] == 0 and len(progress.epochs) == 2:
                raise KeyboardInterrupt
            yield progress

    with patch.object(set_commands, "fine_tune", interrupted):
        assert run("finetune", arguments[0], out, *arguments[1:]) == 130
        epochs.clear()
        assert run("finetune", arguments[0], out, *arguments[1:]) == 0
    assert min(epochs) == 1
    run("finetune", arguments[0], tmp_path / "whole", *arguments[1:])
    resumed, whole = (
        classifier.load(each / "model.safetensors").network.fc.weight for each in (out, tmp_path / "whole")
    )
    assert resumed.equal(whole)


def test_a_detector_is_taught_over_an_interruption_and_then_detects(cells, tmp_path, out, monkeypatch):
    (folder := tmp_path / "cells").mkdir()
    with zipfile.ZipFile(ASSETS / "blood-cells.zip") as example:
        for stem in (image.file[:-4] for image in cells[0][:5]):
            example.extract(f"JPEGImages/{stem}.jpg", folder), example.extract(f"Annotations/{stem}.xml", folder)
    monkeypatch.setattr(pace, "plan_for", lambda _: Plan(4, 1, 40, 2, 0))
    with patch.object(training.HeldOut, "score", side_effect=[training.Scores(), KeyboardInterrupt]):
        assert run("train-detector", folder, out) == 130
    with patch.object(training.learner, "untaught", None):
        assert run("train-detector", folder, out) == 0
    summary = json.loads((out / "summary.json").read_text())
    assert summary["ap50"] > 0.3 and "one held-out picture" in summary["notes"][0]
    assert run("detect", folder, tmp_path / "found", "--weights", out / "detector.safetensors") == 0
    document = json.loads((tmp_path / "found/detections.json").read_text())
    assert {each["name"] for each in document["categories"]} == {"Platelets", "RBC", "WBC"}
    assert len(document["annotations"]) > 20 and str(tmp_path) not in json.dumps(document)
