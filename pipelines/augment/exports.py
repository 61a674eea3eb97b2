"""A gallery as files."""

import json
import shutil
from collections.abc import Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from PIL import Image

from pipelines import archives, drawing
from pipelines.augment.gallery import Sample
from pipelines.labels import writing


def save_pictures(gallery: Iterable[Sample], folder: Path) -> list[Path]:
    """sample-01.png and so on. Each is compressed while the next is drawn."""
    paths: list[Path] = []
    writes: list[Future[object]] = []
    last: Image.Image | None = None
    with ThreadPoolExecutor(2) as pool:
        for number, sample in enumerate(gallery, 1):
            paths.append(folder / f"sample-{number:02}.png")
            if sample.image is last:
                writes[-1].result()
                shutil.copy(*paths[-2:])
                continue
            if len(writes) > 1:
                writes[-2].result()  # so that few samples are in memory at once
            last = sample.image
            writes.append(pool.submit(last.save, paths[-1], compress_level=1))
    for write in writes:
        write.result()
    return paths


def save_zip(original: Sample, gallery: Iterable[Sample], extras: Mapping[str, str], folder: Path) -> Path:
    """The samples, the values drawn, their labels as COCO JSON, and any `extras`, by name."""
    path, annotated, drawn = folder / "samples.zip", [], {}
    for number, sample in enumerate(gallery, 1):
        name = f"sample-{number:02}.png"
        archives.bundle(path, [(name, drawing.encoded(sample.image))])
        drawn[name] = sample.drawn
        if sample.detections is not None:
            annotated.append(writing.Annotated(name, sample.image.size, sample.detections, sample.instances))
    files: dict[str, bytes | str] = {
        "original.png": drawing.encoded(original.image),
        "drawn.json": json.dumps(drawn, indent=2),
    }
    files |= extras
    if annotated:
        files["labels.json"] = writing.as_coco(annotated)
    return archives.bundle(path, files.items())
