"""/cutout and the Cut out view, beside stock SAM 2.1 tiny: masks, edges, speed and memory."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import numpy as np
from gradio_client import Client, handle_file
from PIL import Image

from benchmarks import composites, plain_sam
from benchmarks.driving import App, Visitor, chromium
from benchmarks.measuring import say, timed
from pipelines.boxes import Box
from pipelines.classes import VOID
from pipelines.networks.models import ASSETS
from training import datasets
from training.score import mask_ious

OBJECTS_A_PICTURE = 5
CLICKS = ((0.5, 0.5), (0.2, 0.2), (0.8, 0.85), (0.3, 0.8), (0.7, 0.3), (0.1, 0.6), (0.9, 0.5), (0.5, 0.1))
# Resolves with the milliseconds from the next click to the frame that shows its outline.
UNTIL_PAINTED = """() => { window.painted = new Promise((resolve) => addEventListener("pointerup", ({ timeStamp }) => {
    const clip = document.querySelector(".lab-cutout clipPath");
    new MutationObserver((_, observer) => {
        if (!clip.children.length) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
    }).observe(clip, { childList: true });
}, { once: true, capture: true })); }"""


def cut(client: Client, path: Path, *boxes: Box) -> Image.Image:
    return Image.open(client.predict(handle_file(path), json.dumps(boxes), api_name="/cutout"))


def run(app: App, options: argparse.Namespace) -> None:
    client, dog = app.client(), ASSETS / "photos/dog.jpg"
    say("The first call, which loads SAM", f"{timed(lambda: cut(client, dog))[1]:.1f} s")
    plain_sam.masks(Image.open(dog), [(50, 40, 940, 740)])
    voc = datasets.voc(options.data / "VOC2007", "Segmentation", "val")
    masks_from_boxes(
        client, "VOC val", [(each.path, *datasets.voc_instances(each)) for each in voc[: options.pictures]]
    )
    coco = [(each.path, *datasets.coco_as_voc(each)) for each in datasets.coco(options.data / "coco", "val")]
    masks_from_boxes(client, "COCO val", [each for each in coco if each[2]][: options.pictures])
    edges(app, client)
    large(app, client)
    on_the_page(app)


def masks_from_boxes(client: Client, title: str, samples: Sequence[tuple[Path, np.ndarray, Sequence]]) -> None:
    """Each object is asked for alone. It is crowded if another reaches into its box."""
    ours, theirs, is_crowded, seconds = [], [], [], []
    for path, instances, objects in samples:
        boxes, image = [each.box for each in objects[:OBJECTS_A_PICTURE]], Image.open(path).convert("RGB")
        cuts, times = zip(*(timed(lambda: cut(client, path, box)) for box in boxes), strict=True)
        ours += mask_ious([np.asarray(each)[..., 3] > 127 for each in cuts], instances)
        plain, plain_seconds = timed(lambda: plain_sam.masks(image, boxes))
        theirs += mask_ious(list(plain), instances)
        seconds += [(times[0], plain_seconds)] * (len(boxes) == 1)
        for number, box in enumerate(boxes, 1):
            is_crowded.append(
                len(np.setdiff1d(np.asarray(Image.fromarray(instances).crop(box)), [0, number, VOID])) > 0
            )
    for name, ious in (("ours", np.array(ours)), ("the peer", np.array(theirs))):
        crowded = f"{100 * ious[is_crowded].mean():.1f} of {sum(is_crowded)} crowded"
        say(f"{title}, mask IoU, {name}", f"{100 * ious.mean():.1f} of {len(ious)}, {crowded}")
    if seconds:
        own, peer = np.median(seconds, 0)
        say(f"{title}, a new picture with one box", f"{own:.2f} s beside {peer:.2f} s: {peer / own:.1f}x")


def edges(app: App, client: Client) -> None:
    rows = []
    for number, pair in enumerate(composites.PAIRS):
        truth = composites.composite(*pair)
        truth.image.save(path := app.folder / f"composite-{number}.png")
        ours, seconds = timed(lambda: cut(client, path, truth.box))
        (mask,), plain_seconds = timed(lambda: plain_sam.masks(truth.image, [truth.box]))
        plain = Image.merge("RGBA", (*truth.image.split(), Image.fromarray(mask).convert("L")))
        rows.append([(*composites.errors(truth, ours), seconds), (*composites.errors(truth, plain), plain_seconds)])
        say(" on ".join(pair), str(np.divide(rows[-1][0], rows[-1][1]).round(2)))
    own, peer = np.mean(rows, 0)
    say("Alpha error, fringe, soft pixels' colour error, seconds", f"{own.round(4)} beside {peer.round(4)}")
    say("As shares of the peer's", str((own / peer).round(2)))


def large(app: App, client: Client) -> None:
    for number, size in enumerate(((4000, 3000), (4032, 3024), (12000, 9000))):
        photo = Image.open(ASSETS / f"photos/{('dog', 'cat')[number % 2]}.jpg").resize(size, Image.Resampling.LANCZOS)
        grain = np.random.default_rng(0).integers(-4, 5, (*size[::-1], 1), np.int16)  # which a camera's PNG must hold
        Image.fromarray((np.asarray(photo) + grain).clip(0, 255).astype(np.uint8)).save(
            path := app.folder / "large.jpg", quality=92
        )
        before = app.memory()
        with app.peak_memory() as peak:
            first, again = (timed(lambda: cut(client, path))[1] for _ in range(2))
        say(
            "{}x{}, the main subject".format(*size),
            f"{first:.1f} s, {again:.1f} s again, {peak[0] - before:.2f} GB more",
        )


def on_the_page(app: App) -> None:
    with chromium() as browser:
        visitor = Visitor(browser, app.url + "?tab=segment&picture=chickens")
        visitor.settle()
        visitor.control("Cut out").click()
        shown = (".lab-cutout clipPath path", "[data-network='SAM 2.1']", ".lab-matted:not([hidden])")
        waits = [
            timed(lambda: visitor.page.wait_for_function(f'document.querySelector("{each}")'))[1] for each in shown
        ]
        say("Page, to DeconvNet's mask, SAM's and the matte", str(np.cumsum(waits).round(2)))
        frame, times = visitor.stage.locator(".lab-frame").bounding_box(), []
        assert frame
        for button in ("left", "right"):
            for x, y in CLICKS:
                visitor.page.evaluate(UNTIL_PAINTED)
                visitor.page.mouse.click(
                    frame["x"] + x * frame["width"], frame["y"] + y * frame["height"], button=button
                )
                times.append(visitor.page.evaluate("painted"))
                visitor.settle()
        say("Page, a click to its painted mask", f"median {median(times):.0f} ms, worst {max(times):.0f}")
