"""The GAN tab."""

import functools
import json
from pathlib import Path
from typing import Any

import msgspec
import torch
from msgspec import Struct

from components.page.jobs import Step, Steps
from components.page.request import Request
from components.page.tab import Tab
from components.server.running import Needs
from components.tabs.drawn import Plate, inline
from pipelines import limits
from pipelines.cache import remembered
from pipelines.gan import points, sprites
from pipelines.gan.points import PointSettings
from pipelines.gan.sprites import SpriteSettings
from pipelines.images import tensors
from pipelines.images.drawing import heat, in_colours
from pipelines.settings import Choice, Number, Switch

PURPOSE = "Watch a network invent pictures that nobody drew, or train a small one live."
VIEW = Choice("View", "dcgan", {"dcgan": "Faces (DCGAN)", "points": "Train one live"})
MOST = 64


class Sprites(Struct):
    """All that the count slider can show, so that it needs no server."""

    samples: list[str]
    nearest: list[str]
    snapshots: list[tuple[int, str]]  # the same latents at several steps of training


class Cloud(Struct):
    real: list[list[float]]  # the xs and the ys
    extent: float


class Losses(Struct):
    step: int
    generator: float
    discriminator: float


class Learned(Struct):
    samples: list[list[float]]
    field: list[list[float]]
    distance: float
    history: list[Losses]


def build() -> Tab:
    tab, dcgan, live = Tab("gan", "GAN", PURPOSE), {"view": "dcgan"}, {"view": "points"}
    sprite_specs, point_specs = SpriteSettings.specs(), PointSettings.specs()
    samples = tab.query("sprites", _sprites, "model", when=dcgan, per_picture=False)
    walk = tab.query("walk", _walk, "model", when=dcgan, per_picture=False)
    cloud = tab.query("cloud", _cloud, "light", when=live, per_picture=False)
    learned = tab.job("learned", Learned, when=live, per_picture=False)
    lesson = tab.lesson(_lesson, "model", per_picture=False)
    tab.control("view", VIEW, widget="views")
    tab.control("walk", Number("Walk from A to B", 0.5, 0, 1, 1 / (sprites.WALK_FRAMES - 1)), when=dcgan)
    for name, label, default in (("start", "Sample A", 0), ("end", "Sample B", 1)):
        tab.control(name, Number(label, default, 0, MOST - 1, 1), walk, when=dcgan, widget="none")
    tab.control("count", sprite_specs["count"], when=dcgan)
    tab.control("nearest", Switch("Show each one's nearest training picture", True), when=dcgan)
    tab.control("seed", sprite_specs["seed"], samples, walk, lesson, when=dcgan, widget="seed")
    tab.control("cloud", point_specs["cloud"], cloud, learned, when=live, widget="menu", separates=True)
    tab.control("points_seed", point_specs["seed"], cloud, learned, when=live, widget="seed")
    with tab.row(live):
        tab.run_button("Train", tab.command("train", learned, _train))
    with tab.fold("Steps and learning rate", live):
        for name in ("steps", "rate"):
            tab.control(name, point_specs[name], learned, when=live)
    tab.download("grid", "Grid as PNG", samples, _save_grid)
    tab.download("latents", "Latents", samples, _save_latents)
    tab.download("points", "Samples and losses as JSON", learned, _save_points)
    return tab


def _sprites(request: Request) -> Sprites:
    return _sprites_of(request["seed"])


@remembered(16)
def _sprites_of(seed: int) -> Sprites:
    samples = sprites.render(sprites.latents(MOST, seed))
    return Sprites(_inline(samples), _inline(sprites.nearest(samples)), _snapshots())


@functools.cache
def _snapshots() -> list[tuple[int, str]]:
    return [(step, inline(image)) for step, image in sprites.snapshots()]


def _walk(request: Request) -> list[str]:
    ends = sprites.latents(MOST, request["seed"])[[request["start"], request["end"]]]
    return _inline(sprites.render(sprites.walk(*ends)))


def _lesson(request: Request) -> list[Plate]:
    latent = sprites.latents(1, request["seed"])
    plates = [Plate("Latent", "100 random numbers", inline(heat(latent.view(10, 10).numpy()), "PNG"))]
    for number, x in enumerate(sprites.activations(latent[0]), 1):
        note = "{} channels of {}×{}".format(*x.shape)
        plates.append(Plate(f"Layer {number}", note, inline(in_colours(x.numpy()), "PNG")))
    return [*plates, Plate("Sample", "3 colours of 64×64", *_inline(sprites.render(latent)))]


def _inline(batch: torch.Tensor) -> list[str]:
    return [inline(tensors.as_image(sprite), quality=90) for sprite in batch]


def _rounded(values: torch.Tensor) -> list[list[float]]:
    return values.double().nan_to_num().round(decimals=3).tolist()


def _cloud(request: Request) -> Cloud:
    real = points.cloud(request["cloud"], points.SHOWN, torch.Generator().manual_seed(request["points_seed"]))
    return Cloud(_rounded(real.T), points.EXTENT)


def _point_settings(request: Request) -> PointSettings:
    return request.settings(PointSettings, seed=request["points_seed"])


def _train(request: Request) -> Steps:
    settings = _point_settings(request)
    history: list[Losses] = []
    yield Needs(20 * limits.MB, None)
    for snapshot in points.train(settings):
        history = [*history, Losses(snapshot.step, *snapshot.losses)]
        learned = Learned(_rounded(snapshot.samples.T), _rounded(snapshot.field), snapshot.distance, history)
        yield Step(snapshot.step / settings.steps, data=learned, artefact=learned)


def _save_json(path: Path, document: dict[str, Any]) -> Path:
    path.write_text(json.dumps({"version": 1, **document}))
    return path


def _save_grid(request: Request, folder: Path) -> Path:
    sprites.grid(sprites.render(sprites.latents(request["count"], request["seed"]))).save(
        path := folder / "sprites.png"
    )
    return path


def _save_latents(request: Request, folder: Path) -> Path:
    settings = request.settings(SpriteSettings)
    latents = sprites.latents(settings.count, settings.seed)
    return _save_json(folder / "latents.json", {**vars(settings), "latents": latents.tolist()})


def _save_points(request: Request, folder: Path) -> Path:
    learned = msgspec.to_builtins(request.artefact("learned", Learned))
    return _save_json(folder / "gan-points.json", {"settings": vars(_point_settings(request)), **learned})
