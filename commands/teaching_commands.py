"""The commands that teach a detector, and export it."""

import json
from pathlib import Path
from typing import Any

from tqdm import tqdm

from commands.journal import fingerprint
from commands.output import SHARE_BAR, Output
from pipelines.augment import recipes
from pipelines.networks import device
from pipelines.teach import collection, detector, exporting, pace, scoring, splitting, training
from pipelines.teach.settings import TeachSettings


def train_detector(output: Output, recipe: str | None, **given: Any) -> None:
    settings, steps = TeachSettings(**given), recipes.from_option(recipe).steps
    labelled = collection.labelled(collection.read([output.source]), {}, {})
    split = splitting.split(labelled.images, pace.plan_for(settings.quality), settings.seed)
    stem = f"teach-{fingerprint(settings, steps, output.source, str(device.current()))}"
    saved = max(output.state.glob(f"{stem}.*"), key=_laps_of, default=None)
    start = training.Progress(laps=_laps_of(saved), detector=detector.load(saved)) if saved else training.Progress()
    with tqdm(total=1, bar_format=SHARE_BAR) as bar:
        for progress in training.teach(split, settings, steps, start):
            bar.set_description(progress.doing, refresh=False)
            bar.update(progress.done - bar.n)
            checkpoint = output.state / f"{stem}.{progress.laps}"
            if progress.detector and progress.laps < pace.plan_for(settings.quality).laps and not checkpoint.exists():
                with output.scratch() as folder:
                    progress.detector.save(folder / checkpoint.name).replace(checkpoint)
    assert progress.detector
    with output.scratch() as folder:
        output.keep(progress.detector.save(folder / "detector.safetensors"))
    for checkpoint in output.state.glob(f"{stem}.*"):
        checkpoint.unlink()
    summary = scoring.summary(split, progress.scores, labelled.notes)
    output.write("summary.json", json.dumps(summary, indent=2, ensure_ascii=False))
    output.tell(summary["notes"])
    if summary["ap50"] is not None:
        print(f"AP50 on held-out pictures: {summary['ap50']:.3f}")


def _laps_of(checkpoint: Path) -> int:
    return int(checkpoint.suffix[1:])


def export_onnx(output: Output) -> None:
    with output.scratch() as folder:
        output.keep(exporting.save_onnx(detector.load(output.source), folder / "detector.onnx"))
