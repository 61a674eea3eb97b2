import json
import math
import runpy
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pillow_heif
import pytest
import torch
from PIL import Image, ImageCms, ImageDraw

from pipelines.augment import exports, gallery, recipes, scripts, sources
from pipelines.augment.gallery import Sample
from pipelines.augment.operations import OPERATIONS
from pipelines.augment.recipes import Recipe, Step
from pipelines.augment.settings import GallerySettings
from pipelines.augment.targets import Targets
from pipelines.errors import LabError
from pipelines.images.pictures import open_picture
from pipelines.labels import matching, reading
from pipelines.labels.record import Annotation

VERSION_1 = """{"version": 1, "size": 256,
"steps": [{"op": "rotate", "p": 0.5, "degrees": 10}, {"op": "horizontal_flip", "p": 1}]}"""


def images(image, steps, count=4, seed=3):
    return [sample.image for sample in gallery.samples(Sample(image), steps, GallerySettings(count, seed))]


@pytest.fixture
def run_script(saved, monkeypatch, tmp_path):
    def run(code, path):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["augment.py", str(path)])
        assert "pipelines" not in code
        runpy.run_path(str(saved(code, "augment.py")), run_name="__main__")
        return [Image.open(path).tobytes() for path in sorted(tmp_path.glob("sample-*"))]

    return run


def labelled(image, boxes, masks=None):
    annotations = [Annotation(str(index), tuple(box)) for index, box in enumerate(boxes)]
    return Sample(image, Targets.of(annotations, masks or [None] * len(boxes), image.size))


@pytest.mark.parametrize(
    "recipe",
    [*(Recipe((Step.of(op, p=0.8),), 96) for op in OPERATIONS), *recipes.PRESETS.values()],
    ids=lambda r: r.steps[0].op,
)
def test_the_exported_code_makes_the_same_gallery(recipe, horses, saved, run_script):
    original = horses.rgb(recipe.size).point(lambda value: value // 2 + 40)
    ours = [image.tobytes() for image in images(original, recipe.steps)]
    assert ours == run_script(scripts.for_gallery(recipe.steps, recipe.size, GallerySettings(4, 3)), saved(original))
    assert set(ours) != {original.tobytes()}
    assert recipes.parse(recipe.text()) == recipe


@pytest.mark.parametrize("size", [512, 2048])
@pytest.mark.parametrize("kind", ["turned.jpg", "profile.png", "transparent.png", "phone.heic", "deep.png"])
def test_the_exported_code_opens_the_visitors_own_file_as_the_page_does(horses, saved, run_script, kind, size):
    pillow_heif.register_heif_opener()
    image, exif, options = horses.rgb().resize((3300, 900) if kind == "turned.jpg" else (1700, 200)), Image.Exif(), {}
    if kind == "turned.jpg":
        exif[0x0112] = 6
        options = {"exif": exif}
    elif kind == "profile.png":
        srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
        options = {"icc_profile": srgb.replace(b"rXYZ", b"tXYZ").replace(b"gXYZ", b"rXYZ").replace(b"tXYZ", b"gXYZ")}
    elif kind == "transparent.png":
        image.putalpha(image.getchannel("G"))
    elif kind == "deep.png":
        image = Image.fromarray(np.asarray(image.getchannel("G")).astype(np.uint16) * 200)
    path, steps = saved(image, kind, **options), recipes.DEFAULT.steps
    shown = [each.tobytes() for each in images(open_picture(path).rgb(size), steps, 2)]
    assert shown == run_script(scripts.for_gallery(steps, size, GallerySettings(2, 3)), path)


@pytest.mark.parametrize("op", ["rotate", "random_resized_crop", "noise", "rand_augment"])
def test_the_exported_code_of_a_sweep_makes_the_sweep(horses, run_script, op):
    shown = [each.image.tobytes() for each in gallery.sweep(Sample(horses.rgb(96)), op, GallerySettings(3, 5))]
    assert shown == run_script(scripts.for_sweep(gallery.sweep_steps(op, horses.rgb(96).size, 3), 96, 5), horses.path)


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


GEOMETRY = [name for name, op in OPERATIONS.items() if op.group == "Geometry"]


@pytest.mark.parametrize("op", GEOMETRY)
def test_labels_move_with_the_picture_and_stay_tight(op):
    image = Image.new("RGB", (300, 280))
    ImageDraw.Draw(image).ellipse((90, 100, 209, 169), "white")
    start = labelled(image, [[90, 100, 210, 170]], [np.asarray(image)[..., 0] > 0])
    for sample in gallery.samples(start, [Step.of(op, p=1)], GallerySettings(4)):
        white = sample.image.convert("L").point(lambda value: 255 * (value > 127))
        assert sample.targets.annotations[0].box == pytest.approx(white.getbbox(), abs=3)
        assert ((np.asarray(white) > 0) != sample.targets.mask(0)).mean() < 0.015


def test_a_policy_moves_boxes_too():
    image = Image.new("RGB", (200, 200))
    ImageDraw.Draw(image).rectangle((70, 80, 129, 119), "white")
    steps = [Step.of("rand_augment", num_ops=1, magnitude=15)]
    samples = gallery.samples(labelled(image, [[70, 80, 130, 120]]), steps, GallerySettings(40))
    moved = [sample for sample in samples if str(sample.drawn).startswith(("('Shear", "('Shift", "('Rotate"))]
    assert len(moved) > 5
    for sample in moved:
        assert sample.targets.annotations[0].box == pytest.approx(sample.image.getbbox(), abs=2.5)


def test_a_box_that_is_cropped_away_is_dropped_and_others_keep_their_fractions(blotches):
    start = labelled(blotches(0, (100, 100)), [[0, 0, 10, 10], [40.25, 40.5, 90, 60]])
    steps = [Step.of("center_crop", size=40), Step.of("horizontal_flip", p=1)]
    (sample,) = gallery.samples(start, steps, GallerySettings(1))
    assert [(each.name, each.box) for each in sample.targets.annotations] == [("1", (0, 10.5, 29.75, 30))]


@pytest.mark.parametrize("seed", range(40))
def test_every_box_holds_its_object_and_every_visible_object_has_a_box(seed):
    random = np.random.default_rng(seed)
    corners = np.array([(10, 10), (180, 15), (90, 130)]) + random.integers(0, 40, (3, 2))
    boxes = np.hstack([corners, corners + random.integers(12, 70, (3, 2))]).tolist()
    pixels = np.zeros((240, 300, 3), np.uint8)
    for channel, (x1, y1, x2, y2) in enumerate(boxes):
        pixels[y1:y2, x1:x2, channel] = 255
    steps = [Step.of(op) for op in random.choice([*GEOMETRY, "erasing"], 4).tolist()]
    steps.insert(0, Step.of("random_resized_crop", min_area=0.08, size=224))
    for sample in gallery.samples(labelled(Image.fromarray(pixels), boxes), steps, GallerySettings(6, seed)):
        found = {int(each.name): each.box for each in sample.targets.annotations}
        for channel in range(3):
            paint = np.asarray(sample.image)[..., channel]
            rows, columns = np.nonzero(paint > 200)
            if channel in found:
                x1, y1, x2, y2 = found[channel]
                assert paint[int(y1) : math.ceil(y2), int(x1) : math.ceil(x2)].max() > 64  # a sliver is blended
                assert ((columns >= x1 - 1) & (columns < x2) & (rows >= y1 - 1) & (rows < y2)).all()
            else:
                assert len(rows) == 0


def test_overlapping_masks_keep_every_pixel(blotches):
    rows, columns = np.mgrid[:60, :80]
    masks = [columns > 5, np.hypot(rows - 30, columns - 30) < 20, np.hypot(rows - 30, columns - 45) < 20]
    start = labelled(blotches(0, (80, 60)), [[0, 0, 80, 60]] * 3 + [[20, 20, 50, 50]], [*masks, None])
    (sample,) = gallery.samples(start, [Step.of("horizontal_flip", p=1)], GallerySettings(1))
    assert all((sample.targets.mask(index) == mask[:, ::-1]).all() for index, mask in enumerate(masks))
    assert (sample.targets.mask(3), sample.targets.annotations[3].box) == (None, (30, 20, 60, 50))


def test_exports_keep_the_visitors_class_ids_and_crowds(blotches, saved, tmp_path):
    picture = open_picture(saved(blotches(0, (200, 100)), "a.png"))
    crowd = {"iscrowd": 1, "segmentation": {"size": [100, 200], "counts": [0, 2000, 18_000]}}
    entries = [{"category_id": 3}, {"category_id": 1}, {"category_id": 1, **crowd}]
    document = {
        "images": [{"id": 9, "file_name": "a.png", "width": 200, "height": 100}],
        "categories": [{"id": 1, "name": "zebra"}, {"id": 2, "name": "unused"}, {"id": 3, "name": "dog"}],
        "annotations": [{"image_id": 9, "bbox": [60, 20, 80, 60], **entry} for entry in entries],
    }
    source = sources.source(
        picture, 512, matching.for_picture(reading.read([saved(json.dumps(document), "a.json")]), picture)
    )
    path = exports.save_zip(source, gallery.samples(source.sample, [], GallerySettings(1)), {}, tmp_path)
    written = json.loads(zipfile.ZipFile(path).read("labels.json"))
    assert written["categories"] == document["categories"]
    assert [(each["category_id"], each["iscrowd"]) for each in written["annotations"]] == [(3, 0), (1, 0), (1, 1)]
    assert "odel-labelled" not in json.dumps(written) and "score" not in written["annotations"][0]


@pytest.mark.parametrize("op", ["brightness", "blur", "jpeg", "noise"])
def test_a_sweep_goes_from_weak_to_strong(horses, op):
    image = horses.rgb(96)
    changes = [
        np.abs(np.asarray(s.image, float) - image).mean() for s in gallery.sweep(Sample(image), op, GallerySettings(4))
    ]
    assert changes == sorted(set(changes))


def test_a_saved_recipe_holds_its_seed_and_count():
    recipe = Recipe(recipes.DEFAULT.steps, 256, GallerySettings(count=5, seed=77))
    assert recipes.parse(recipe.text()) == recipe


def test_a_version_1_recipe_opens(saved):
    expected = Recipe((Step("rotate", 0.5, {"degrees": 10}), Step("horizontal_flip", 1, {})), 256)
    assert recipes.load(saved("\ufeff" + VERSION_1 + "\r\n", "recipe.json")) == recipes.parse(VERSION_1) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not valid JSON"),
        ("3", "list of steps"),
        ('{"version": 3, "steps": []}', "version 1 and 2"),
        ('[{"op": "os.system"}]', "one of"),
        ('[{"op": "hue", "amount": NaN}]', "from 0 to 0.5"),
        ('[{"op": "hue", "amont": 0}]', "no parameter “amont”"),
        ("[" + "{}," * 30 + "{}]", "at most 30"),
    ],
)
def test_bad_recipes(text, cause):
    with pytest.raises(LabError, match=cause):
        recipes.parse(text)
