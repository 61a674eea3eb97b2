import json
import subprocess
import sys

import pillow_heif
import pytest
import torch
import torchvision
from PIL import ImageOps
from safetensors.torch import save_file

from pipelines import limits
from pipelines.augment import recipes
from pipelines.errors import LabError
from pipelines.finetune import backbones, classifier, folders, pace
from pipelines.finetune.likeness import Likeness
from pipelines.finetune.settings import TuneSettings
from pipelines.finetune.training import fine_tune
from pipelines.images import tensors
from pipelines.networks import gpu_calls
from pipelines.networks.models import ASSETS


def read(archive, seed, **more):
    return folders.read(folders.Sources(archive, **more), seed)


@pytest.fixture(scope="module")
def emoji():
    return read(ASSETS / "emoji-classes.zip", 0)


@pytest.fixture
def classes(zipped, blotches):
    """A zip with this many different pictures in each folder."""

    def pack(counts, extra=None):
        names = [f"{folder}/{index}.PNG" for folder, count in counts.items() for index in range(count)]
        return zipped({name: blotches(seed) for seed, name in enumerate(names)} | (extra or {}))

    return pack


def test_imagenet(dog):
    prediction = classifier.predict(classifier.imagenet(), dog.rgb())
    assert prediction.probabilities[0][0] == "German shepherd"
    assert prediction.evidence[1:5, 2:].mean() > prediction.evidence[:2, :2].mean()


def test_the_example_learns_and_its_file_predicts_the_same_everywhere(emoji, dog, tmp_path):
    *_, result = fine_tune(emoji, TuneSettings())
    assert result.done == 1
    assert result.epochs[-1].accuracy >= 0.87
    assert result.epochs[-1].loss < result.epochs[0].loss / 3
    assert {name.rsplit(".", 2)[0] for name in result.weights} == {"layer4.2", "fc"}
    assert not result.weights["layer4.2.conv3.weight"].equal(backbones.pretrained("resnet50").layer4[2].conv3.weight)
    model = result.classifier("resnet50", emoji.classes)
    shown, path = dict(classifier.predict(model, dog.rgb()).probabilities), model.save(tmp_path / "model.safetensors")
    assert classifier.predict(model, tensors.as_image(emoji.pictures[0] / 255)).probabilities[0][0] == "animals"
    assert dict(classifier.predict(classifier.load(path), dog.rgb()).probabilities) == pytest.approx(shown, abs=1e-4)
    held_out = [tensors.as_image(each / 255) for each in emoji.pictures[emoji.held_out][::8]]
    reopened = classifier.load(path)
    assert [classifier.predict(reopened, each).is_like_a_class for each in (*held_out, dog.rgb())] == [True] * 4 + [
        False
    ]
    printed = subprocess.run(
        [sys.executable, classifier.SCRIPT, path, dog.path], capture_output=True, check=True
    ).stdout
    assert json.loads(printed)["classes"] == pytest.approx(shown, abs=2e-3)


@pytest.mark.parametrize(
    "changes", [{"depth": "head"}, {"depth": "stage", "augment": True}, {"depth": "all", "scratch": True}], ids=str
)
def test_other_recipes_learn(classes, changes):
    examples = read(classes({"a": 3, "b": 3}), 0)
    settings = TuneSettings(backbone="resnet18", epochs=2, **changes)
    *_, result = fine_tune(examples, settings, recipes.DEFAULT.steps[:1])
    assert result.epochs[1].loss < result.epochs[0].loss < 0.7
    assert (result.done, len(result.scratch)) == (1, 2 * settings.scratch)


def test_of_two_classes_a_picture_can_be_unlike_both():
    random, labels = torch.Generator().manual_seed(0), torch.arange(40) % 2
    features = torch.eye(8)[labels] + 0.2 * torch.rand(40, 8, generator=random)
    likeness = Likeness.parse(Likeness.of(features, labels, torch.arange(40) >= 30).text(), (2, 8))
    assert [likeness.admits(5 * each) for each in torch.eye(8)[:3]] == [True, True, False]


def test_a_run_that_is_split_over_gpu_calls_ends_exactly_as_a_whole_one(classes, monkeypatch):
    examples = read(classes({"a": 3, "b": 3}), 0)
    settings = TuneSettings("block", 2, "resnet18", augment=True, scratch=True)
    *_, whole = fine_tune(examples, settings, recipes.DEFAULT.steps[:1])
    monkeypatch.setattr(gpu_calls, "ZERO_GPU", True)
    monkeypatch.setattr(gpu_calls, "LONGEST_SECONDS", 0)
    reports = list(fine_tune(examples, settings, recipes.DEFAULT.steps[:1]))
    assert sum(each.checkpoint is not None for each in reports) == 3
    assert (reports[-1].epochs, reports[-1].scratch) == (whole.epochs, whole.scratch)
    assert [each.done for each in reports] == sorted(each.done for each in reports)


@pytest.mark.parametrize(
    "counts", [{"a": 2, "b": 2}, {"a": 40, "b": 2}, {str(n): 2 for n in range(50)}], ids=["two each", "uneven", "fifty"]
)
def test_awkward_sets_train_the_same_twice(classes, counts):
    examples = read(classes(counts), 0)
    assert (
        set(examples.labels[examples.held_out].tolist())
        == set(examples.labels[~examples.held_out].tolist())
        == set(range(len(counts)))
    )
    first, second = (list(fine_tune(examples, TuneSettings("head", 1, "resnet18")))[-1].probabilities for _ in range(2))
    assert first.shape[1] == len(counts)
    assert first.equal(second)


@pytest.mark.parametrize(
    "counts",
    [{"my set/猫": 5, "my set/dog/puppies": 5}, {"x/train/猫": 4, "x/train/dog": 4, "x/Val/猫": 1, "x/Val/dog": 1}],
)
def test_ordinary_archives(classes, counts):
    root = next(iter(counts))
    examples = read(classes(counts, {"__MACOSX/._0.PNG": "x", f"{root}/Thumbs.db": "x", f"{root}/bad.jpg": "x"}), 0)
    assert (examples.classes, len(examples.labels), int(examples.held_out.sum())) == (("dog", "猫"), 10, 2)
    assert len(examples.notes) == 1
    assert "bad.jpg" in examples.notes[0]


@pytest.mark.parametrize(
    ("counts", "held_out", "skipped"),
    [
        ({"training_set/training_set/a": 4, "training_set/training_set/b": 4, "test_set/a": 2, "test_set/b": 1}, 3, 0),
        (
            {"seg_train/seg_train/a": 4, "seg_train/seg_train/b": 4, "seg_test/a": 2, "seg_test/b": 2, "seg_pred": 2},
            4,
            2,
        ),
        ({"TrainingData/a": 4, "TrainingData/b": 4, "ValidationSet/A": 2, "ValidationSet/B": 2}, 4, 0),
        ({"x/train/a/images": 5, "x/train/b/images": 5, "x/val/images": 3, "x/test/unknown": 2}, 2, 5),
        ({"a/train": 4, "a/val": 2, "b/train": 4, "b/val": 2}, 4, 0),
        ({"train/a": 5, "train/b": 5, "single_prediction": 2}, 2, 2),
        ({"a": 5, "b": 5, "test": 3}, 2, 3),
    ],
)
def test_splits_and_unsorted_folders_are_no_classes(classes, counts, held_out, skipped):
    examples = read(classes(counts), 0)
    assert (examples.classes, int(examples.held_out.sum())) == (("a", "b"), held_out)
    assert len(examples.labels) == sum(counts.values()) - skipped
    assert [note.partition(" were")[0] for note in examples.notes] == [f"{skipped} files"] * bool(skipped)


@pytest.mark.parametrize(
    "names", [("bus", "car", "train"), ("invalid", "valid"), ("test tube", "train station"), ("masks", "no masks")]
)
@pytest.mark.parametrize("enclosing", ["", "train/"])
def test_a_class_may_sound_like_a_split(classes, names, enclosing):
    assert read(classes({enclosing + name: 3 for name in names}), 0).classes == names


def test_pictures_are_known_by_what_they_hold(zipped, blotches, saved):
    pillow_heif.register_heif_opener()
    names = ["a/0.HIF", "a/1.heic", "a/2", "b/3.download", "b/4.HIF"]
    files = {name: saved(blotches(seed), "x", format="HEIF").read_bytes() for seed, name in enumerate(names)}
    assert read(zipped(files), 0).labels.bincount().tolist() == [3, 2]


def test_a_refusal_keeps_its_reasons(zipped, blotches):
    with pytest.raises(LabError, match=r"2 files were skipped \(“a/0.CR3”, “b/0.CR3”\). It is not a picture"):
        folders.preview(folders.Sources(zipped({"a/0.CR3": "raw", "b/0.CR3": "raw"})))
    with pytest.raises(LabError, match="has YOLO boxes"):
        folders.preview(folders.Sources(zipped({"images/a.png": blotches(0), "labels/a.txt": "0 .5 .5 .1 .1"})))


def test_classes_can_be_renamed_joined_and_left_out(classes):
    examples = read(classes({"cta": 3, "cat": 2, "dog": 3, "junk": 2}), 0, renamed={"cta": "cat", "junk": ""})
    assert (examples.classes, examples.labels.bincount().tolist()) == (("cat", "dog"), [5, 3])


def test_copies_of_held_out_pictures_never_train(classes, blotches):
    held = blotches(99, (96, 64))
    copies = {
        "val/a/held.png": held,
        "train/a/same.png": held,
        "train/a/mirror.png": ImageOps.mirror(held),
        "train/b/big.png": held.resize((192, 128)),
    }
    examples = read(classes({"train/a": 3, "train/b": 3, "val/b": 1}, copies), 0)
    assert int((~examples.held_out).sum()) == 6
    assert examples.notes[0].endswith("copies of held-out ones: 3.")


@pytest.mark.parametrize(
    ("counts", "cause"),
    [({}, "no class folder"), ({"set/a": 4}, "only “a”"), ({"a": 4, "b": 1}, "“b” needs at least two")],
)
def test_sets_that_cannot_work(classes, counts, cause):
    with pytest.raises(LabError, match=cause):
        read(classes(counts), 0)


def test_a_large_set_is_sampled_and_says_so(classes, monkeypatch):
    monkeypatch.setattr(limits, "TRAINING_PICTURES", 10)
    examples = read(classes({"a": 20, "b": 3}), 0)
    assert examples.labels.bincount().tolist() == [7, 3]
    assert "at most 7" in examples.notes[0]


def test_a_version_1_model_opens_and_others_are_refused(tmp_path, saved):
    weights = torchvision.models.resnet18(num_classes=2).state_dict()
    about = {"format": "visionlab-classifier", "version": "1", "architecture": "resnet18", "classes": '["a", "b"]'}
    save_file(weights, path := tmp_path / "m.safetensors", about)
    assert classifier.load(path).network.fc.weight.equal(weights["fc.weight"])
    save_file(weights, newer := tmp_path / "n.safetensors", about | {"version": "2"})
    torch.save(weights, pickled := tmp_path / "p.pt")
    for bad, cause in (
        (newer, "version 1"),
        (pickled, "not a whole model"),
        (saved(path.read_bytes()[:9999], "cut"), "not a whole model"),
    ):
        with pytest.raises(LabError, match=cause):
            classifier.load(bad)


def test_a_finished_run_corrects_an_estimate_made_on_a_busy_machine(monkeypatch):
    monkeypatch.setattr(pace, "_pass_seconds", 0.04)
    foreseen = pace.seconds(TuneSettings(), 400)
    pace.correct(foreseen, foreseen / 3)
    assert pace.seconds(TuneSettings(), 400) == pytest.approx(foreseen / 3, rel=0.05)
