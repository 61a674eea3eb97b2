import runpy
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

from pipelines.augment import gallery, recipes
from pipelines.augment.gallery import GallerySettings, Sample
from pipelines.augment.operations import OPERATIONS
from pipelines.augment.recipes import Recipe, Step
from pipelines.boxes import Detections
from pipelines.errors import LabError

VERSION_1 = """{"version": 1, "size": 256,
"steps": [{"op": "rotate", "p": 0.5, "degrees": 10}, {"op": "horizontal_flip", "p": 1}]}"""


def images(image, steps, count=4, seed=3):
    return [sample.image for sample in gallery.samples(Sample(image), steps, GallerySettings(count, seed))]


@pytest.mark.parametrize(
    "recipe",
    [*(Recipe((Step.of(op, p=0.8),), 96) for op in OPERATIONS), *recipes.PRESETS.values()],
    ids=lambda r: r.steps[0].op,
)
def test_the_exported_code_makes_the_same_gallery(recipe, horses, saved, monkeypatch, tmp_path):
    original = horses.rgb(recipe.size).point(lambda value: value // 2 + 40)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["augment.py", str(saved(original))])
    runpy.run_path(str(saved(recipe.code(4, 3), "augment.py")), run_name="__main__")
    ours = [image.tobytes() for image in images(original, recipe.steps)]
    assert ours == [Image.open(path).tobytes() for path in sorted(tmp_path.glob("sample-*"))]
    assert set(ours) != {original.tobytes()}
    assert recipes.parse(recipe.text()) == recipe


@pytest.mark.parametrize("op", OPERATIONS)
def test_the_ends_of_every_range_work_or_name_the_cause(op, blotches):
    for end in ("low", "high"):
        values = {name: min(getattr(spec, end), 256) for name, spec in OPERATIONS[op].parameters.items()}
        assert len(images(blotches(0), [Step.of(op, p=1, **values)], 2)) == 2
    try:
        assert images(blotches(0, (1, 1)), [Step.of(op, p=1)], 1)[0].mode == "RGB"
    except LabError as error:
        assert "larger picture" in str(error)


def test_seeds_hold_while_other_threads_draw(blotches):
    steps, over = (*recipes.DEFAULT.steps, Step.of("noise"), Step.of("rand_augment")), threading.Event()

    def disturb():
        while not over.wait(0.0005):
            torch.rand(1)

    alone = images(blotches(0), steps)
    with ThreadPoolExecutor(4) as pool:
        pool.submit(disturb)
        together = list(pool.map(lambda seed: images(blotches(0), steps, seed=seed), [3, 4, 3]))
        over.set()
    assert together[0] == together[2] == alone != together[1]


def test_the_values_shown_are_those_applied():
    for sample in gallery.samples(
        Sample(Image.new("RGB", (4, 4), (100,) * 3)), [Step.of("brightness")], GallerySettings()
    ):
        assert sample.image.getpixel((0, 0))[0] == pytest.approx(100 * float(sample.drawn[0].split()[1]), abs=1.5)


@pytest.mark.parametrize("op", [name for name, op in OPERATIONS.items() if op.group == "Geometry"])
def test_labels_move_with_the_picture_and_stay_tight(op):
    image = Image.new("RGB", (300, 280))
    ImageDraw.Draw(image).ellipse((90, 100, 209, 169), "white")
    mask = (np.asarray(image)[..., 0] > 0).astype(np.uint8)
    for sample in gallery.samples(
        Sample(image, Detections.of([[90, 100, 210, 170]], ["a"]), mask), [Step.of(op, p=1)], GallerySettings(4)
    ):
        white = sample.image.convert("L").point(lambda value: 255 * (value > 127))
        assert sample.detections.boxes[0].tolist() == pytest.approx(white.getbbox(), abs=3)
        assert ((np.asarray(white) > 0) != sample.instances).mean() < 0.015


def test_a_policy_moves_boxes_too():
    image = Image.new("RGB", (200, 200))
    ImageDraw.Draw(image).rectangle((70, 80, 129, 119), "white")
    start = Sample(image, Detections.of([[70, 80, 130, 120]], ["a"]))
    samples = gallery.samples(start, [Step.of("rand_augment", num_ops=1, magnitude=15)], GallerySettings(40))
    moved = [sample for sample in samples if sample.drawn[0].startswith(("Shear", "Translate", "Rotate"))]
    assert len(moved) > 5
    for sample in moved:
        assert sample.detections.boxes[0].tolist() == pytest.approx(sample.image.getbbox(), abs=2.5)


def test_a_box_that_is_cropped_away_is_dropped(blotches):
    start = Sample(blotches(0, (100, 100)), Detections.of([[0, 0, 10, 10], [40, 40, 90, 60]], ["gone", "cut"]))
    (sample,) = gallery.samples(start, [Step.of("center_crop", size=40)], GallerySettings(1))
    assert sample.detections.rows() == [([10, 10, 40, 30], "cut", 1)]


@pytest.mark.parametrize("op", ["brightness", "blur", "jpeg", "noise"])
def test_a_sweep_goes_from_weak_to_strong(horses, op):
    image = horses.rgb(96)
    changes = [
        np.abs(np.asarray(s.image, float) - image).mean() for s in gallery.sweep(Sample(image), op, GallerySettings(4))
    ]
    assert changes == sorted(set(changes))


def test_a_version_1_recipe_opens(saved):
    expected = Recipe((Step("rotate", 0.5, {"degrees": 10}), Step("horizontal_flip", 1, {})), 256)
    assert recipes.load(saved("\ufeff" + VERSION_1 + "\r\n", "recipe.json")) == recipes.parse(VERSION_1) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not valid JSON"),
        ("3", "list of steps"),
        ('{"version": 2, "steps": []}', "version 1"),
        ('[{"op": "os.system"}]', "one of"),
        ('[{"op": "hue", "amount": NaN}]', "from 0 to 0.5"),
        ('[{"op": "hue", "amont": 0}]', "no parameter “amont”"),
        ("[" + "{}," * 30 + "{}]", "at most 30"),
    ],
)
def test_bad_recipes(text, cause):
    with pytest.raises(LabError, match=cause):
        recipes.parse(text)
