"""Every picture feature through the API and the page, cold and warm, on pictures of 0.3, 12 and 100 megapixels."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import torch
from gradio_client import handle_file
from PIL import Image
from torchvision.transforms import v2

from benchmarks.driving import App, Visitor, chromium
from benchmarks.measuring import say, timed
from pipelines.anchors import grid
from pipelines.networks.models import ASSETS

SIZES = {"0.3 MP": (640, 480), "12 MP": (4000, 3000), "24 MP": (6000, 4000), "100 MP": (11_548, 8660)}
PAINTING = ASSETS / "styles/church_at_auvers.jpg"

# From a click to the end of the frame that shows the new gallery.
GALLERY_TIME = """async (button) => {
    const shown = () => document.querySelector(".lab-gallery img"), before = shown(), began = performance.now();
    button.click();
    do await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    while (shown() === before);
    return performance.now() - began;
}"""


def plain_gallery(path: Path) -> None:
    steps = [v2.RandomHorizontalFlip(), v2.RandomResizedCrop(320, (0.35, 1)), v2.ColorJitter(0.4, 0.4, 0.4, 0.06)]
    image = Image.open(path).convert("RGB")
    for number in range(8):
        v2.Compose(steps)(image).save(path.with_name(f"plain-{number}.png"))


def plain_anchors(size: tuple[int, int]) -> torch.Tensor:
    """As the textbooks do: build them all, then pick five."""
    return grid.multiscale([grid.Level(*size, (0.75, 0.5, 0.25), grid.THREE_RATIOS)], "classic")[:5].clone()


def run(app: App, options: argparse.Namespace) -> None:
    client, sources = app.client(), iter(sorted((options.data / "coco/train2017").iterdir()))

    def fresh(size: tuple[int, int]) -> Path:
        """A picture that the server has never seen."""
        Image.open(source := next(sources)).convert("RGB").resize(size).save(
            path := app.folder / source.name, quality=90
        )
        return path

    def report(name: str, action: Callable[[], object], peer: Callable[[], object] | None = None) -> None:
        with app.peak_memory() as peak:
            cold, warm = timed(action)[1], timed(action)[1]
        say(
            name,
            f"cold {cold:.2f} s, warm {warm:.2f} s, peak {peak[0]:.1f} GB"
            + (f", plain {timed(peer)[1]:.2f} s" if peer else ""),
        )

    report("/generate", partial(client.predict, api_name="/generate"))
    for label, size in SIZES.items():
        for name in ("augment", "anchors", "detect", "segment", "classify", "stylize") if label != "24 MP" else ():
            path = fresh(size)
            peers = {
                "augment": partial(plain_gallery, path),
                "anchors": partial(plain_anchors, size) if label != "100 MP" else None,
            }
            files = map(handle_file, (path, PAINTING) if name == "stylize" else (path,))
            report(f"/{name}, {label}", partial(client.predict, *files, api_name=f"/{name}"), peers.get(name))
    with chromium() as browser:
        for label, size in SIZES.items():
            visitor, opening = timed(lambda: Visitor(browser, app.url + "?tab=augment&v=4"))
            opening += timed(visitor.settle)[1]
            with app.peak_memory() as peak:
                times = {"page load": opening, "upload and gallery": timed(partial(visitor.upload, fresh(size)))[1]}
                times["new gallery"] = (
                    median(visitor.button("New seed").evaluate(GALLERY_TIME) for _ in range(7)) / 1000
                )
                times |= {
                    title: timed(partial(visitor.open, title))[1]
                    for title in ("Anchors", "Detect", "Segment", "Style", "Fine-tune", "GAN")
                }
            say(
                f"Page, {label}",
                ", ".join(f"{name} {seconds:.2f}" for name, seconds in times.items()) + f"; peak {peak[0]:.1f} GB",
            )
            visitor.context.close()
