"""A gallery as files."""

import json
import shutil
from collections.abc import Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from msgspec.structs import replace
from PIL import Image

from pipelines.augment.gallery import Sample, samples
from pipelines.augment.recipes import Recipe
from pipelines.augment.settings import GallerySettings
from pipelines.augment.sources import Source
from pipelines.augment.targets import Targets
from pipelines.images import drawing
from pipelines.images.pictures import Picture
from pipelines.labels import masks
from pipelines.labels.formats import coco
from pipelines.labels.record import Annotation, LabelledImage
from pipelines.uploads import archives


def save_samples(picture: Picture, recipe: Recipe, folder: Path) -> list[Path]:
    original = Sample(picture.rgb(recipe.size if recipe.steps else None))
    return save_pictures(samples(original, recipe.steps, recipe.gallery or GallerySettings()), folder)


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


def save_zip(
    source: Source, gallery: Iterable[Sample], extras: Mapping[str, str], folder: Path, run_lengths: bool = False
) -> Path:
    """The samples, the values drawn, their labels as COCO JSON, and any `extras`, by name."""
    path, labelled, drawn = folder / "samples.zip", [], {}
    for number, sample in enumerate(gallery, 1):
        name = f"sample-{number:02}.png"
        archives.bundle(path, [(name, drawing.encoded(sample.image))])
        drawn[name] = sample.drawn
        if sample.targets:
            labelled.append(LabelledImage(name, sample.image.size, _annotations(sample.targets)))
    files: dict[str, bytes | str] = {
        "original.png": drawing.encoded(source.sample.image),
        "drawn.json": json.dumps(drawn, indent=2),
        **extras,
    }
    if source.labels:
        files["labels.json"] = coco.write(replace(source.labels, images=labelled), run_lengths).decode()
    return archives.bundle(path, files.items())


def _annotations(targets: Targets) -> list[Annotation]:
    return [
        annotation if (pixels := targets.mask(index)) is None else replace(annotation, mask=masks.of_pixels(pixels))
        for index, annotation in enumerate(targets.annotations)
    ]
