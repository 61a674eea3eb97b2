import io
import json
import random
import zipfile

import numpy as np
import pytest
import torch
from PIL import Image

from benchmarks import composites, plain_sam
from pipelines.cutout import cutting, sam, selecting
from pipelines.cutout.cutting import Cutout
from pipelines.cutout.settings import Backdrop
from pipelines.cutout.steps import Boxed, Click, Stroke
from pipelines.errors import LabError
from pipelines.images.pictures import open_picture
from pipelines.matting import edges, files
from pipelines.networks import models

DOG = Boxed(True, (46, 28, 939, 749))


def alpha_of(cutout):
    return np.asarray(cutting.matte_of(cutout).alpha)


def saved_as(cutout, folder, kind="canvas", **backdrop):
    return np.asarray(Image.open(cutting.save(cutout, Backdrop(**backdrop), kind, folder)))


def test_our_sam_is_transformers(dog):
    processor, model = plain_sam.parts()
    prompts = {"input_boxes": [[list(DOG.box)]], "input_points": [[[[820, 240]]]], "input_labels": [[[0]]]}
    with torch.inference_mode():
        wanted = model(**processor(images=dog.rgb(), **prompts, return_tensors="pt"))
    embedding = sam.embed(dog.rgb().resize((1024, 1024), Image.Resampling.BILINEAR))
    logits, scores = sam.ask(embedding, dog.size, DOG.box, [Click(False, (820, 240))])
    assert np.abs(logits[1:] - wanted.pred_masks[0, 0].numpy()).mean() < 0.15  # of logits that span 30
    assert scores[1:] == pytest.approx(wanted.iou_scores[0, 0].numpy(), abs=0.03)


def test_the_main_subject_is_the_photo_itself_and_nothing_of_the_rest(dog, tmp_path):
    cutout = cutting.of_prompts(dog, "", "", refine=True)
    cut, photo = saved_as(cutout, tmp_path), np.asarray(dog.rgb())
    alpha = cut[..., 3]
    assert (cutout.with_sam, [step.label for step in cutout.steps], cut.shape) == (True, ["dog"], (768, 1024, 4))
    assert alpha[[330, 150, 560, 540, 100, 620], [520, 850, 150, 725, 300, 560]].tolist() == [255] * 4 + [0] * 2
    assert (cut[alpha == 255, :3] == photo[alpha == 255]).mean() > 0.999 and not cut[alpha == 0].any()
    assert 0.01 < ((alpha > 0) & (alpha < 255)).sum() / (alpha == 255).sum() < 0.2
    x1, y1, x2, y2 = Image.fromarray(alpha).getbbox()
    assert (saved_as(cutout, tmp_path, "cropped") == cut[y1:y2, x1:x2]).all()
    on_red = saved_as(cutout, tmp_path, backdrop="colour", colour="#ff0000")
    assert (on_red[alpha == 0] == (255, 0, 0, 255)).all() and (on_red[alpha == 255] == cut[alpha == 255]).all()
    blurred = saved_as(cutout, tmp_path, backdrop="blur")[:150, :500, :3]
    assert blurred.std() > 5 > np.abs(np.diff(blurred.astype(int), axis=1)).max()


def test_the_cup_keeps_its_handle():
    alpha = alpha_of(cutting.of_prompts(open_picture(models.ASSETS / "photos/coffee.jpg"), "", "", refine=True))
    assert alpha[[262, 140, 330], [215, 290, 300]].tolist() == [255, 255, 0]  # handle, coffee, saucer


@pytest.mark.parametrize("with_sam", [True, False])
def test_a_click_always_decides_its_pixel_and_only_adds_or_only_removes(dog, with_sam):
    chance, steps = random.Random(0), (DOG,)
    for _ in range(12 if with_sam else 4):
        before = np.any([piece.mask for piece in selecting.select(dog, steps, with_sam)], 0)
        row, column = chance.choice(np.argwhere(before if len(steps) % 2 else ~before).tolist())
        steps += (Click(not before[row, column], ((column + 0.5) * 4 / 3, (row + 0.5) * 4 / 3)),)
        after = np.any([0 * before, *(piece.mask for piece in selecting.select(dog, steps, with_sam))], 0)
        assert after[row, column] == steps[-1].keep
        assert not (before & ~after if steps[-1].keep else after & ~before).any()
        steps = steps if after.any() else (DOG,)


def test_a_brush_is_followed_to_the_pixel(dog, tmp_path):
    strokes = Stroke(True, ((100, 100), (300, 100)), 10), Stroke(False, ((500, 250), (500, 400)), 3)
    cutout = Cutout(dog, (DOG, *strokes), True)
    assert np.flatnonzero(alpha_of(cutout)[:150, 200] > 127)[[0, -1]] == pytest.approx([90, 109], abs=1.5)
    assert 480 + np.flatnonzero(alpha_of(cutout)[330, 480:520] < 128)[[0, -1]] == pytest.approx([497, 502], abs=1.5)
    archive = zipfile.ZipFile(cutting.save(cutout, Backdrop(), "objects", tmp_path))
    sizes = [Image.open(io.BytesIO(archive.read(name))).size for name in archive.namelist()]
    assert (len(sizes), sizes[1]) == (2, pytest.approx((220, 20), abs=4))


@pytest.fixture(scope="module")
def furry():
    """A white disc with strands, over blue, with its true alpha."""
    rows, columns = np.indices((2400, 2400)) - 1200
    radius, angle = np.hypot(rows, columns), np.arctan2(rows, columns)
    is_strand = (radius < 745) & (np.abs(np.sin(60 * angle)) < 0.2) & (columns > 0)
    alpha = np.asarray(Image.fromarray(np.uint8(255) * ((radius < 700) | is_strand)).reduce(2)) / 255
    mixed = np.array([30, 60, 160]) + alpha[..., None] * np.array([200, 160, 50])
    colours = np.broadcast_to(np.array([230, 220, 210]) / 255, mixed.shape)
    return composites.Composite(Image.fromarray(mixed.round().astype(np.uint8)), alpha, colours, (0, 0, 0, 0))


@pytest.mark.parametrize("working_side", [1200, 600])
def test_strands_are_found_and_the_old_colour_is_taken_out(furry, working_side):
    rows, columns = np.indices((1200, 1200)) - 600
    rough = Image.fromarray(np.uint8(255) * (np.hypot(rows, columns - 2) < 352))
    photo = furry.image.reduce(1200 // working_side)
    cut, corner = files.cropped(edges.matte(photo, np.asarray(rough)), furry.image)
    (canvas := Image.new("RGBA", furry.image.size)).paste(cut, corner)
    ours, hard = (
        composites.errors(furry, each) for each in (canvas, Image.merge("RGBA", (*furry.image.split(), rough)))
    )
    assert (np.divide(ours, hard) < (0.5, 0.25, 0.5)).all()
    assert (np.asarray(canvas)[600, 240:260, 3] % 255 > 0).sum() <= 4  # the rim without strands stays crisp


def test_tiles_leave_no_seams(furry, monkeypatch):
    mask = np.uint8(255) * (furry.alpha > 0.9)
    tiled = np.asarray(edges.matte(furry.image, mask).alpha, int)
    monkeypatch.setattr(edges, "TILE", 2000)
    assert np.abs(tiled - np.asarray(edges.matte(furry.image, mask).alpha)).max() < 30


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (1700, 40)])
def test_any_shape_and_a_files_own_transparency(saved, blotches, tmp_path, size):
    (image := blotches(1, size)).putalpha(100)
    cutout = Cutout(open_picture(saved(image)), (Stroke(True, ((0, 0), size), max(size)),), with_sam=False)
    assert (saved_as(cutout, tmp_path) == np.asarray(image)).all()


def test_without_sam_deconvnets_mask_gets_the_same_edges(dog, tmp_path, monkeypatch):
    def refuse():
        raise LabError("It could not be downloaded.")

    monkeypatch.setattr(sam, "network", refuse)
    cut = Image.open(cutting.save(cutting.of_prompts(dog, "", "", refine=True), Backdrop(), "canvas", tmp_path))
    assert json.loads(cut.text["visionlab-cutout"]) == {"version": 1, "mask": "deconvnet"}
    assert (cut.getpixel((520, 330))[3], len(cut.getchannel("A").getcolors()) > 200) == (255, True)


@pytest.mark.parametrize(
    ("boxes", "points", "cause"),
    [
        ("", "[[1, 2]]", "Points must be"),
        ("", "[[1, 2, 3]]", "Points must be"),
        ("", "[" * 5000, "Points must be"),
        ("", "[[NaN, 2, 1]]", "must lie on the picture"),
        ("", "[[2000, 2, 1]]", "which is 1024x768"),
        ("", json.dumps([[1, 1, 1]] * 301), "at most 300 steps"),
        ("[[5, 5, 1, 1]]", "", "x1 < x2"),
    ],
)
def test_bad_prompts_are_refused(dog, boxes, points, cause):
    with pytest.raises(LabError, match=cause):
        cutting.of_prompts(dog, boxes, points, refine=True)
