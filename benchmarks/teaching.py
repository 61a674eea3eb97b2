"""/train_detector on BCCD and cards, scored by /evaluate, beside fine-tuning all of transformers' DETR."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import mean

from gradio_client import Client, handle_file

from benchmarks import plain_detr
from benchmarks.driving import App, serve
from benchmarks.measuring import say, timed
from pipelines.uploads import archives

Pair = tuple[Path, Path]  # a picture and its XML


@dataclass(frozen=True)
class Case:
    name: str
    quality: str
    training: Sequence[Pair]
    held_out: Sequence[Pair]


def _listed(folder: Path, split: str) -> list[Pair]:
    names = (folder / f"ImageSets/Main/{split}.txt").read_text().split()
    return [(folder / f"JPEGImages/{name}.jpg", folder / f"Annotations/{name}.xml") for name in names]


def cases(data: Path) -> list[Case]:
    cells = partial(_listed, data / "BCCD")
    photos = sorted(path for path in (data / "cards").iterdir() if path.suffix != ".xml")
    cards = [(path, path.with_suffix(".xml")) for path in photos]
    return [
        Case("Ten of BCCD", "quick", cells("train")[:10], cells("val")),
        Case("BCCD", "standard", cells("train"), cells("val")),
        Case("cards", "thorough", [pair for pair in cards if pair not in cards[4::5]], cards[4::5]),
    ]


def zipped(path: Path, pairs: Sequence[Pair]) -> Path:
    path.unlink(missing_ok=True)
    return archives.bundle(path, ((file.name, file.read_bytes()) for pair in pairs for file in pair))


def run(app: App, options: argparse.Namespace) -> None:
    for case in cases(options.data)[: options.cases]:
        training, held_out = (
            zipped(app.folder / "training.zip", case.training),
            zipped(app.folder / "held.zip", case.held_out),
        )
        runs = [_ours(case.quality, training, held_out, seed) for seed in range(options.seeds)]
        ap50s, times, peaks = zip(*runs, strict=True)
        each = ", ".join(f"{ap50:.1f} in {seconds:.1f} s" for ap50, seconds, _ in runs)
        say(
            f"{case.name}, {case.quality}",
            f"AP50 {mean(ap50s):.1f} in {mean(times):.1f} s ({each}), peak {max(peaks):.1f} GB",
        )
        if (allowed := 10 * mean(times)) <= 60 * options.minutes:
            steps, ap50 = plain_detr.fine_tune(training, held_out, allowed)
            say("  all of DETR", f"AP50 {ap50:.1f} after {allowed:.0f} s and {steps} steps")
    _again(app, cases(options.data)[1].training)
    if not options.cases:
        _large(app.folder, options.data)


def _large(folder: Path, data: Path) -> None:
    """VOC's 20 classes, made up to 3,000 pictures with the other sets."""
    voc = partial(_listed, data / "VOC2007")
    pairs = [*voc("train"), *(pair for case in cases(data)[1:] for pair in (*case.training, *case.held_out))][:3000]
    training, held_out = zipped(folder / "training.zip", pairs), zipped(folder / "held.zip", voc("val")[:100])
    ap50, seconds, peak = _ours("thorough", training, held_out, 0)
    say(
        f"{len(pairs):,} pictures, thorough",
        f"AP50 {ap50:.1f} on 100 of VOC val in {seconds:.0f} s, peak {peak:.1f} GB",
    )


def _train(client: Client, archive: Path, quality: str, seed: int = 0) -> tuple[str, float]:
    (_, model), seconds = timed(lambda: client.predict(handle_file(archive), seed, quality, api_name="/train_detector"))
    return model, seconds


def _ours(quality: str, training: Path, held_out: Path, seed: int) -> tuple[float, float, float]:
    """On a server of its own, which has kept no features."""
    with serve() as app:
        app.wait_until_idle()
        with app.peak_memory() as peak:
            model, seconds = _train(client := app.client(), training, quality, seed)
        scores = client.predict(handle_file(held_out), weights=handle_file(model), api_name="/evaluate")
    return 100 * scores["ap50"], seconds, peak[0]


def _again(app: App, pairs: Sequence[Pair]) -> None:
    client = app.client()
    for count in (10, 50):
        first, again = (
            _train(client, zipped(app.folder / "more.zip", pairs[count : 2 * count + more]), "quick")[1]
            for more in (0, 5)
        )
        say(f"Quick on {count} pictures, then with five more", f"{first:.1f} s, then {again:.1f} s")
