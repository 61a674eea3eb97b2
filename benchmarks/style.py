"""Style transfer through /stylize beside the plain recipe, on pairs that nothing was tuned on."""

import argparse
import time
from pathlib import Path
from statistics import mean

import numpy as np
from gradio_client import handle_file
from PIL import Image

from benchmarks import plain_style
from benchmarks.driving import App, Visitor, chromium
from benchmarks.measuring import say, timed
from pipelines.networks.models import ASSETS

PAIRS = (
    ("chickens", "wheat_field"),
    ("castle", "composition_vii"),
    ("orchestra", "woman_with_a_hat"),
    ("colosseum", "shipwreck"),
)


def stylize(app: App, photo: Path, painting: Path, size: int) -> tuple[Image.Image, list[float]]:
    """The result, and the seconds at which each picture arrived."""
    client = app.client()
    arrivals: list[float] = []
    began = time.perf_counter()
    job = client.submit(handle_file(photo), handle_file(painting), size=size, api_name="/stylize")
    while not job.done():
        arrivals += [time.perf_counter() - began] * (len(job.outputs()) - len(arrivals))
        time.sleep(0.01)
    return Image.open(job.result()), [*arrivals, time.perf_counter() - began]


def run(app: App, options: argparse.Namespace) -> None:
    rows = []
    stylize(
        app, ASSETS / "photos/dog.jpg", ASSETS / "styles/harvest.jpg", 256
    )  # as the plain recipe's loading is untimed
    plain_style.network("cpu")
    for names in PAIRS[: options.pairs]:
        paths = ASSETS / f"photos/{names[0]}.jpg", ASSETS / f"styles/{names[1]}.jpg"
        photo, painting = (Image.open(path).convert("RGB") for path in paths)
        ours, arrivals = stylize(app, *paths, 512)
        plain, seconds = timed(lambda: plain_style.stylize(photo, painting))
        rows.append(
            [
                arrivals[-1],
                *plain_style.score(ours, photo, painting),
                seconds,
                *plain_style.score(plain, photo, painting),
            ]
        )
        say(
            " with ".join(names),
            f"{np.round(rows[-1], 3)}; first preview {arrivals[0]:.2f} s, longest gap {np.diff(arrivals).max():.2f} s",
        )
    means = [mean(column) for column in zip(*rows, strict=True)]
    say("Ours: seconds, content, style", str(np.round(means[:3], 3)))
    say("Plain: seconds, content, style", str(np.round(means[3:], 3)))
    say("Speed ratio, content ratio", f"{means[3] / means[0]:.1f}, {means[1] / means[4]:.3f}")
    on_the_page(app)


def on_the_page(app: App) -> None:
    with chromium() as browser:
        visitor = Visitor(browser, app.url + "?tab=style&v=4")
        visitor.settle()
        shown = "(document.querySelector('.lab-after').src)"

        def next_preview() -> None:
            visitor.page.wait_for_function(f"(before) => {shown} !== before", arg=visitor.page.evaluate(shown))

        received: list[int] = []
        network = visitor.context.new_cdp_session(visitor.page)
        network.on("Network.dataReceived", lambda event: received.append(event["dataLength"]))
        network.send("Network.enable")
        visitor.button("Run").click()
        say("Page, first preview", f"{timed(next_preview)[1]:.2f} s")
        visitor.page.wait_for_function("document.querySelector('.lab-activity')?.textContent.includes('Sharpening')")
        say("Page, sharpening", f"{timed(visitor.settle)[1]:.1f} s")
        say("Page, received during the run", f"{sum(received) / 1e6:.2f} MB")
        visitor.control("Style weight").click(position={"x": 240, "y": 4})
        say("Page, slider release to a new picture", f"{timed(next_preview)[1]:.2f} s")
        visitor.page.wait_for_function("document.querySelector('[role=progressbar]')?.ariaValueNow > 50")
        visitor.button("Stop").click()
        say(
            "Page, Stop in the last stage",
            f"{timed(visitor.settle)[1]:.2f} s",
        )
