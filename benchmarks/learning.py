"""Fine-tuning beside a plain loop that trains every layer, and the 2-D GAN."""

import argparse
import copy
import shutil
import time
import zipfile
from pathlib import Path

import torch
from gradio_client import handle_file
from torch import nn
from torchvision import datasets as folders
from torchvision import transforms

from benchmarks.driving import App
from benchmarks.measuring import say, timed
from pipelines.gan import points
from pipelines.images import tensors
from pipelines.networks import models, resnet
from training import datasets

GOAL, ANIMALS = 0.94, ("cat", "dog", "horse", "cow", "bird")


def ours(app: App, archive: Path | str) -> tuple[float, float, float | None]:
    """The final accuracy, the seconds to it, and the seconds until the goal was first reported. The upload counts."""
    client, reached = app.client(), None
    began = time.perf_counter()
    job = client.submit(handle_file(archive), api_name="/finetune")
    while not job.done():
        if not reached and any(report.get("accuracy", 0) >= GOAL for report, _ in job.outputs()):
            reached = time.perf_counter() - began
        time.sleep(0.02)
    return job.outputs()[-1][0]["accuracy"], time.perf_counter() - began, reached


def plain(folder: Path, epochs: int = 5) -> list[tuple[float, float]]:
    """d2l's loop with the same backbone and recipe: the seconds and accuracy after each epoch, until the goal."""
    torch.manual_seed(0)
    network = copy.deepcopy(resnet.build("resnet50", models.pretrained("timm/resnet50.a1_in1k")))
    body, network.fc = list(network.parameters())[:-2], nn.Linear(network.fc.in_features, 2)
    optimiser = torch.optim.SGD(
        [{"params": body}, {"params": network.fc.parameters(), "lr": 0.1}], 0.01, weight_decay=0.001
    )
    finish = [transforms.ToTensor(), transforms.Normalize(tensors.IMAGENET_MEAN, tensors.IMAGENET_STD)]
    training, held_out = (
        torch.utils.data.DataLoader(
            folders.ImageFolder(folder / split, transforms.Compose([*steps, *finish])), 16, shuffle=True
        )
        for split, steps in (
            ("train", [transforms.RandomResizedCrop(224), transforms.RandomHorizontalFlip()]),
            ("val", [transforms.Resize(256), transforms.CenterCrop(224)]),
        )
    )
    began, history = time.perf_counter(), []  # type: ignore[var-annotated]
    while len(history) < epochs and not (history and history[-1][1] >= GOAL):
        for pictures, labels in training:
            optimiser.zero_grad()
            nn.functional.cross_entropy(network.train()(pictures), labels).backward()
            optimiser.step()
        with torch.no_grad():
            right = torch.cat([network.eval()(pictures).argmax(1) == labels for pictures, labels in held_out])
        history.append((round(time.perf_counter() - began, 1), round(float(right.float().mean()), 3)))
    return history


def run(app: App, options: argparse.Namespace) -> None:
    accuracy, seconds, reached = ours(
        app, shutil.make_archive(str(app.folder / "insects"), "zip", options.data, "hymenoptera")
    )
    say("hymenoptera through /finetune", f"{accuracy:.1%} in {seconds:.1f} s; {GOAL:.0%} first after {reached:.1f} s")
    history = plain(options.data / "hymenoptera")
    say("The plain loop", f"{history}, {history[-1][0] / (reached or seconds):.1f} times as long")
    samples = datasets.voc(options.data / "VOC2007", "Main", "train")
    with zipfile.ZipFile(animals := app.folder / "animals.zip", "w") as archive:
        for name in ANIMALS:
            for sample in [s for s in samples if {thing.name for thing in s.labels.objects} - {"person"} == {name}][
                :60
            ]:
                archive.write(sample.path, f"{name}/{sample.path.name}")
    say("Five animals, 60 pictures each", "{:.1%} in {:.1f} s".format(*ours(app, animals)))
    last, seconds = timed(lambda: list(points.train(points.PointSettings()))[-1])
    say("2-D GAN on the ring", f"distance {last.distance:.3f} in {seconds:.1f} s")
