import io
import json

import numpy as np
import pytest
import torch
from PIL import Image, ImageCms

from benchmarks import plain_style
from pipelines.images import tensors
from pipelines.images.pictures import open_picture
from pipelines.networks import device, vgg
from pipelines.style import finishing, losses, planning, tiles
from pipelines.style.enlarging import enlarge
from pipelines.style.settings import StyleSettings
from pipelines.style.transfer import outcome, transfer


@pytest.mark.parametrize(("size", "kept_bytes"), [((150, 101), 0), ((97, 64), 20_000)])
def test_the_tiled_gradient_is_the_whole_one(horses, painting, monkeypatch, size, kept_bytes):
    monkeypatch.setattr(device, "precision", lambda: torch.float32)
    monkeypatch.setattr(tiles, "SIDE", {"cpu": 40, "cuda": 40})
    monkeypatch.setattr(tiles, "KEPT_BYTES", kept_bytes)
    pixels, art = (tensors.as_batch(each.rgb().resize(size)).cpu().contiguous() for each in (horses, painting))
    wanted = plain_style._features(art)[1][:3]
    grams = plain_style._features(pixels.requires_grad_())[1][:3]
    whole = torch.autograd.grad(losses.style(grams, wanted), pixels)[0]
    place = device.current()
    tiled = outcome(tiles.gradient(vgg.vgg16(), pixels.detach().to(place), [each.to(place) for each in wanted])).cpu()
    assert (tiled - whole).norm() < 0.01 * whole.norm()


def test_an_enlargement_has_brushwork_and_keeps_its_composition(horses, painting):
    settings = StyleSettings(size=160, quality="draft", protect=0)
    chosen = list(transfer(horses, [painting], settings))[-1].image
    *earlier, last = enlarge(horses, ((painting, 1.0),), settings, chosen, 640)
    assert (last.done, last.image.size, (320, 208) in [each.image.size for each in earlier]) == (1, (640, 415), True)
    assert np.abs(np.asarray(last.image.resize(chosen.size, Image.Resampling.LANCZOS), int) - chosen).mean() < 6
    plain = chosen.resize(last.image.size, Image.Resampling.LANCZOS)
    ours, theirs = (plain_style.fine_distance(each, painting.rgb()) for each in (last.image, plain))
    assert ours < theirs / 2


def test_a_size_past_the_limit_enlarges_the_default_one(horses, painting, monkeypatch):
    for kind in ("cpu", "cuda"):
        monkeypatch.setitem(planning.DEFAULT_SIDE, kind, 128)
        monkeypatch.setitem(planning.limits.STYLE_SIDE, kind, 160)
    small, large = (
        list(transfer(horses, [painting], StyleSettings(size=size, quality="draft"))) for size in (128, 257)
    )
    assert small[-1].image in [frame.image for frame in large]
    assert large[-1].image.size == (257, 167)


@pytest.mark.parametrize("start", [128, 512, 1000, 1280, 2047])
def test_levels_end_at_the_size_and_cost_little_more_than_the_last(start):
    for side in (2048, 3000, 4096):
        sides = [start, *(width for width, _ in planning.levels((4, 3), start, side))]
        assert sides[-1] == side and all(
            1 < after / before < 2.6 for before, after in zip(sides, sides[1:], strict=False)
        )
        assert sum(each**2 for each in sides[1:]) < 1.5 * side**2


def test_the_background_alone_leaves_the_objects_the_photos_own_pixels(dog, saved):
    grain = np.random.default_rng(0).integers(0, 9, (1500, 2000, 1), np.uint8)
    photo = np.asarray(dog.rgb().resize((2000, 1500))) // 10 * 9 + grain
    picture, red = open_picture(saved(Image.fromarray(photo), compress_level=0)), Image.new("RGB", (2000, 1500), "red")
    poster = np.asarray(finishing.finished(picture, StyleSettings(region="background"), red))
    assert (poster[560:760, 850:1450] == photo[560:760, 850:1450]).all() and (poster[:200, :900] == (255, 0, 0)).all()


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_a_file_is_ready_for_print(tmp_path, blotches, name):
    saved = Image.open(finishing.save(blotches(0), StyleSettings(seed=9), ["Café"], tmp_path / name))
    record = json.loads(saved.info.get(finishing.SETTINGS_KEY) or saved.info["comment"])
    assert record.items() >= {"version": 2, "seed": 9, "paintings": ["Café"]}.items()
    assert saved.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert "sRGB" in ImageCms.getProfileDescription(io.BytesIO(saved.info["icc_profile"]))
