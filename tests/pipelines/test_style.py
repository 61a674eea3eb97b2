from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
import torch
import torchvision
from PIL import Image
from torch.nn import functional as F
from torch.testing import assert_close

from benchmarks import plain_style
from pipelines.errors import LabError
from pipelines.images import tensors
from pipelines.images.pictures import open_picture
from pipelines.networks import device, vgg, winograd
from pipelines.style import losses, sources, textures
from pipelines.style.descent import Descent
from pipelines.style.finishing import finished
from pipelines.style.planning import plan
from pipelines.style.settings import StyleSettings
from pipelines.style.transfer import transfer

QUICK = StyleSettings(size=128, quality="draft")


def last(content, paintings, start=None, **changes):
    return list(transfer(content, paintings, replace(QUICK, **changes), start))[-1]


def gap(first, second):
    return np.abs(np.asarray(first, float) - second).mean()


@pytest.mark.parametrize(
    ("name", "layout", "indices"), [("vgg16", "D", (1, 6, 11, 18, 20, 25)), ("vgg19", "E", (1, 6, 11, 20, 22, 29))]
)
def test_the_encoder_equals_torchvisions(name, layout, indices):
    theirs, ours, x = (
        torchvision.models.vgg.make_layers(torchvision.models.vgg.cfgs[layout]),
        vgg.Vgg(name),
        torch.randn(1, 3, 37, 34),
    )
    ours.features.load_state_dict(theirs.state_dict())
    for found, index in zip(ours(x, (*losses.STYLE_LAYERS, losses.CONTENT_LAYER)).values(), indices, strict=True):
        assert_close(found, theirs[: index + 1](x), atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize(
    ("dtype", "by_winograd", "likeness"),
    [(torch.float32, False, 0.999), (torch.float32, True, 0.999), (torch.bfloat16, False, 0.95)],
)
def test_each_fast_path_equals_the_plain_loss_and_gradient(horses, dog, painting, dtype, by_winograd, likeness):
    photo, art = (tensors.as_batch(each.rgb().resize((96, 80))) for each in (horses, painting))
    pixels = (0.7 * photo + 0.3 * tensors.as_batch(dog.rgb().resize((96, 80)))).requires_grad_()
    (content, grams), wanted, wanted_grams = (
        plain_style._features(pixels),
        plain_style._features(photo)[0],
        plain_style._features(art)[1],
    )
    errors = torch.stack(
        [F.mse_loss(a, b) / b.square().mean() for a, b in zip([content, *grams], [wanted, *wanted_grams], strict=True)]
    )
    plain = errors[0] + (errors[1:] + 1e-3).sqrt().mean()
    with (
        patch.object(device, "precision", lambda: dtype),
        patch.object(winograd, "suits_this_cpu", lambda: by_winograd),
    ):
        fast = losses.terms(vgg.vgg16(), pixels, losses.Targets.of(vgg.vgg16(), photo, [(art, 1.0)]))[:2].sum()
    ours, theirs = (torch.autograd.grad(loss, pixels)[0].flatten() for loss in (fast, plain))
    assert fast.item() == pytest.approx(plain.item(), rel=0.02)
    assert F.cosine_similarity(ours, theirs, dim=0) > likeness
    assert float(ours.norm() / theirs.norm()) == pytest.approx(1, abs=0.05)


def test_a_run_nears_the_painting_and_repeats_from_its_seed(horses, painting):
    frame = last(horses, [painting])
    assert frame.image.size == (128, 83)
    assert frame.losses[-1][1] < 0.6 * frame.losses[0][1]
    assert frame.image == last(horses, [painting]).image != last(horses, [painting], seed=1).image


def test_the_weights_pull_opposite_ways(horses, painting):
    none, weak, strong = (
        gap(last(horses, [painting], style_weight=weight).image, horses.rgb(128)) for weight in (0, 2, 10)
    )
    assert none < 3 < weak < strong - 5
    start = last(horses, [painting])
    assert (
        gap(last(horses, [painting], start, style_weight=1).image, horses.rgb(128))
        < gap(start.image, horses.rgb(128)) - 5
    )


def test_blending_ends_at_each_painting(horses, painting, dog):
    assert (
        last(horses, [painting, dog], blend=1).image == last(horses, [dog]).image != last(horses, [painting, dog]).image
    )


def test_two_runs_never_mix(horses, dog, painting):
    with patch("pipelines.style.transfer.PREVIEW_SECONDS", 0):
        *_, (first, second) = zip(transfer(horses, [painting], QUICK), transfer(dog, [horses], QUICK), strict=True)
    assert (first.image, second.image) == (last(horses, [painting]).image, last(dog, [horses]).image)


@pytest.mark.parametrize(
    "image",
    [Image.new("L", (50, 40), 128), Image.new("RGB", (1, 1)), Image.new("RGBA", (300, 80)), Image.linear_gradient("L")],
    ids=str,
)
def test_odd_pictures_as_either_input(saved, horses, painting, image):
    odd = open_picture(saved(image))
    for content, style in ((odd, painting), (horses, odd), (odd, odd)):
        frame = last(content, [style], size=128)
        assert np.isfinite(frame.losses).all()
        assert frame.losses[-1][1] <= max(frame.losses[0][1], 0.2)


def test_zero_weights_give_the_photo(horses, painting):
    assert gap(last(horses, [painting], content_weight=0, style_weight=0, smoothness=0).image, horses.rgb(128)) < 1


def test_limits_are_named(saved, horses):
    thin = open_picture(saved(Image.new("RGB", (900, 9), "red")))
    with pytest.raises(LabError, match="needs 32"):
        last(thin, [horses])
    assert last(horses, [thin]).done == 1
    with patch.dict("pipelines.limits.POSTER_SIDE", cuda=4096), pytest.raises(LabError, match="128 to 4096"):
        last(horses, [horses], size=8192)


@pytest.mark.parametrize("bad", [float("nan"), 1e9])
def test_a_diverging_run_keeps_its_last_good_picture(bad):
    descent = Descent(good := torch.rand(1, 3, 8, 8), 0.03)
    descent.step(torch.tensor(1.0), torch.randn(1, 3, 8, 8))
    assert not descent.pixels.equal(good)
    descent.step(torch.tensor(bad), torch.full((1, 3, 8, 8), bad))
    assert descent.pixels.equal(good)


def test_work_grows_no_faster_than_the_pixels():
    per_pixel = [
        sum(stage.work for stage in plan((4, 3), StyleSettings(size=size))) / size**2 for size in (256, 512, 768, 1024)
    ]
    assert per_pixel == sorted(per_pixel, reverse=True)


def test_finishing(dog, saved):
    red, photo = Image.new("RGB", (128, 96), "red"), dog.rgb(128)
    objects, background = (finished(dog, replace(QUICK, region=region), red) for region in ("objects", "background"))
    assert (objects.getpixel((64, 40)), objects.getpixel((3, 3))) == ((255, 0, 0), photo.getpixel((3, 3)))
    assert (background.getpixel((64, 40)), background.getpixel((3, 3))) == (photo.getpixel((64, 40)), (255, 0, 0))
    kept = finished(dog, replace(QUICK, keep_colours=True), red).convert("YCbCr")
    assert gap(kept.getchannel("Cr"), photo.convert("YCbCr").getchannel("Cr")) < 2
    clear = open_picture(saved(Image.new("RGBA", (128, 96), (0, 0, 255, 77))))
    assert finished(clear, QUICK, red).getpixel((0, 0)) == (255, 0, 0, 77)
    with pytest.raises(LabError, match="No object"):
        finished(clear, replace(QUICK, region="objects"), red)


def test_an_animal_keeps_more_of_its_detail_than_its_surroundings(dog, painting):
    def likeness(image, box):
        light = (np.asarray(each.crop(box).convert("L"), float) for each in (image, dog.rgb(256)))
        return np.corrcoef(*(np.diff(each).ravel() for each in light))[0, 1]

    plain, kept = (last(dog, [painting], size=256, protect=amount).image for amount in (0, 5))
    head, grass = (195, 25, 222, 70), (0, 0, 120, 40)
    assert likeness(kept, head) > likeness(plain, head) + 0.1
    assert likeness(kept, grass) < likeness(kept, head) - 0.2


def test_each_texture_is_the_nearest_to_the_painting_at_its_own_layer(painting, monkeypatch):
    monkeypatch.setattr(textures, "SIDE", 48)
    monkeypatch.setattr(textures, "STEPS", 15)
    layers, source = losses.STYLE_LAYERS[:3], sources.painting(painting, textures.SOURCE_SIDE, 1)
    grown = list(textures._grown(painting).values())[:3]
    wanted, *found = (
        losses.grams_of(vgg.vgg16(), [(each, 1)], layers) for each in (source, *map(tensors.as_batch, grown))
    )
    gaps = torch.tensor([[(own - goal).norm() for own, goal in zip(each, wanted, strict=True)] for each in found])
    assert gaps.argmin(0).tolist() == [0, 1, 2]
