"""The GAN tab."""

import functools
import json
from collections.abc import Iterator
from pathlib import Path

import torch

from components import widgets
from components.messages import Ask, Reply, inline
from components.tab import Tab
from pipelines import tensors
from pipelines.cache import remembered
from pipelines.gan import points, sprites
from pipelines.gan.points import PointSettings
from pipelines.gan.sprites import SpriteSettings
from pipelines.settings import Choice, Number, Switch

VIEW = Choice("View", "dcgan", {"dcgan": "DCGAN", "points": "2-D, live"})
MOST = 64
SAMPLE = Number("A sample's number", 0, 0, MOST - 1, 1)


def build() -> Tab:
    tab, dcgan, live = Tab("gan", "GAN"), {"view": "dcgan"}, {"view": "points"}
    with tab.panel():
        tab.control("view", VIEW, show_label=False)
        tab.control("walk", Number("Walk from A to B", 0.5, 0, 1, 1 / (sprites.WALK_FRAMES - 1)), "live", when=dcgan)
        tab.state("start", 0)
        tab.state("end", 1)
        tab.controls(SpriteSettings.specs(), "count", mode="live", when=dcgan)
        tab.control("nearest", Switch("Show each one's nearest training picture", True), "live", when=dcgan)
        tab.controls(PointSettings.specs(), "cloud", menu=True, when=live)
        with widgets.row():
            tab.controls(PointSettings.specs(), "seed")
            tab.button("New seed", "reseed()")
        with widgets.row(live):
            tab.button("Train", "start()", kind="lab-start", primary=True)
            tab.button("Stop", "stop()", kind="lab-stop")
        with widgets.fold("Steps and learning rate", live):
            tab.controls(PointSettings.specs(), "steps", "rate", mode="manual")
        tab.exports({"grid": "Grid as PNG", "latents": "Latents"}, _export, dcgan)
        with widgets.row(live, "lab-exports"):
            tab.button("Samples and losses as JSON", "saveJob('gan-points.json')")
    tab.shows(_show, "model")
    tab.runs(_run)
    return tab


def _show(ask: Ask) -> Reply:
    if VIEW.check(ask["view"]) == "points":
        settings = ask.settings(PointSettings)
        real = points.cloud(settings.cloud, points.SHOWN, torch.Generator().manual_seed(settings.seed))
        return {"view": "points", "real": _rounded(real.T), "extent": points.EXTENT}
    seed = ask.settings(SpriteSettings).seed
    ends = sprites.latents(MOST, seed)[[int(SAMPLE.check(ask[name])) for name in ("start", "end")]]
    return {
        "view": "dcgan",
        "walk": _inline(sprites.render(sprites.walk(*ends))),
        "snapshots": _snapshots(),
    } | _samples(seed)


@remembered(16)
def _samples(seed: int) -> Reply:
    """All that the count slider can show, so that it needs no server."""
    samples = sprites.render(sprites.latents(MOST, seed))
    return {"samples": _inline(samples), "nearest": _inline(sprites.nearest(samples))}


@functools.cache
def _snapshots() -> list[Reply]:
    return [{"step": step, "src": inline(image)} for step, image in sprites.snapshots()]


def _inline(batch: torch.Tensor) -> list[str]:
    return [inline(tensors.as_image(sprite)) for sprite in batch]


def _rounded(values: torch.Tensor) -> list[list[float]]:
    return values.double().nan_to_num().round(decimals=3).tolist()


def _run(ask: Ask) -> Iterator[Reply]:
    settings, history = ask.settings(PointSettings), []
    for snapshot in points.train(settings):
        history.append({"step": snapshot.step, "generator": snapshot.losses[0], "discriminator": snapshot.losses[1]})
        progress = {"done": snapshot.step / settings.steps, "distance": snapshot.distance, "history": history}
        yield progress | {"samples": _rounded(snapshot.samples.T), "field": _rounded(snapshot.field)}


def _export(ask: Ask, kind: str, folder: Path) -> Path:
    settings = ask.settings(SpriteSettings)
    latents = sprites.latents(settings.count, settings.seed)
    if kind == "grid":
        sprites.grid(sprites.render(latents)).save(path := folder / "sprites.png")
    else:
        (path := folder / "latents.json").write_text(
            json.dumps({"version": 1, **vars(settings), "latents": latents.tolist()})
        )
    return path
