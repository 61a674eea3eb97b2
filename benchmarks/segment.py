"""DeconvNet beside stock SAM 2.1 tiny given the same boxes, the street model, and memory on a large photo."""

import argparse
import json
from statistics import mean

from gradio_client import handle_file
from PIL import Image

from benchmarks import plain_sam
from benchmarks.driving import App
from benchmarks.measuring import say, timed
from pipelines.images.pictures import open_picture
from pipelines.networks.models import ASSETS
from pipelines.segment import objects
from pipelines.segment.settings import SegmentSettings
from training import datasets
from training.score import mask_ious


def run(app: App, options: argparse.Namespace) -> None:
    client = app.client()
    ours, theirs, our_ious, their_ious = [], [], [], []
    plain_sam.parts()
    crowded = [
        s
        for s in datasets.voc(options.data / "VOC2007", "Segmentation", "val")
        if len(datasets.voc_instances(s)[1]) >= 5
    ]
    for sample in crowded[: options.pictures]:
        (instances, things), picture = datasets.voc_instances(sample), open_picture(sample.path)
        rows = json.dumps([[*thing.box, thing.name] for thing in things[:5]])
        ours.append(
            timed(lambda: client.predict(handle_file(sample.path), boxes=rows, detector=False, api_name="/segment"))[1]
        )
        masks, seconds = timed(lambda: plain_sam.masks(picture.rgb(), [thing.box for thing in things[:5]]))
        theirs.append(seconds)
        their_ious += mask_ious(list(masks), instances)
        merged = objects.segment(picture, SegmentSettings(boxes=rows, detector=False)).instances()
        our_ious += mask_ious([merged == number for number in range(1, 6)], instances)
    say(
        f"Five boxes through /segment, {len(ours)} pictures", f"{mean(ours):.2f} s, mask IoU {100 * mean(our_ious):.1f}"
    )
    say(
        "SAM 2.1 tiny in this process",
        f"{mean(theirs):.2f} s ({mean(theirs) / mean(ours):.1f} times as long), mask IoU {100 * mean(their_ious):.1f}",
    )

    frames = sorted((options.data / "CamVid/val").iterdir())[:6]
    times = [timed(lambda: client.predict(handle_file(frame), "street", api_name="/segment"))[1] for frame in frames]
    say("Street, 480x360", f"{mean(times[1:]):.2f} s")

    Image.open(ASSETS / "photos/orchestra.jpg").resize((6000, 4000)).save(large := app.folder / "large.jpg")
    rows = json.dumps([[x, y, x + 2000, y + 2000] for x in range(0, 4001, 800) for y in range(0, 2001, 500)])
    with app.peak_memory() as peak:
        seconds = timed(lambda: client.predict(handle_file(large), boxes=rows, detector=False, api_name="/segment"))[1]
    say("Thirty 4 MP boxes on 24 MP", f"{seconds:.1f} s, the whole app's peak {peak[0]:.2f} GB")
