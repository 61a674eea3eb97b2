import io
import json
import zipfile

import numpy as np
import pytest
import yaml
from PIL import Image
from pycocotools import mask as coco_mask
from scipy import ndimage

from pipelines.boxes import Detections
from pipelines.labels import masks, reading, writing
from pipelines.labels.detections import as_annotations, model_labelled
from pipelines.labels.formats import coco, table
from pipelines.labels.record import Annotation, Dataset, LabelledImage

NAMES = ["cat", "猫", "кошка", "=1+1", "'-x", 'a, "b"', "<i>&", "no", "12", "a: b # c"]


def random_set(seed):
    random, images = np.random.default_rng(seed), []
    classes = dict(zip(sorted(random.choice(90, len(NAMES), replace=False).tolist()), NAMES, strict=True))
    for number in range(4):
        size = tuple(random.integers(50, 4000, 2).tolist())
        starts = random.uniform(0, 0.5, (random.integers(number == 0, 6), 2)) * size
        boxes = np.hstack([starts, starts + random.uniform(0.05, 0.5, starts.shape) * size]).tolist()
        ids = random.choice(list(classes), len(boxes)).tolist()
        annotations = [Annotation(classes[id], tuple(box), id) for id, box in zip(ids, boxes, strict=True)]
        images.append(
            LabelledImage(f"фото {number}.v2.jpg", size, annotations, 50 - number, ("train", "val")[number % 2])
        )
    return Dataset(images, classes)


@pytest.mark.parametrize(("format", "tolerance"), [("coco", 0.011), ("csv", 0.011), ("yolo", 0.011), ("voc", 0.5)])
@pytest.mark.parametrize("seed", range(10))
def test_every_export_reads_back_the_same(seed, format, tolerance, tmp_path, saved):
    dataset = random_set(seed)
    paths = [saved(table.write(dataset), "a.csv") if format == "csv" else writing.save(dataset, format, tmp_path)]
    if format == "yolo":
        paths += [saved(Image.new("1", image.size), image.file, format="PNG") for image in dataset.images]
    read_back = {image.file: image for image in reading.read(paths).images}
    for image in dataset.images:
        if image.annotations or format != "csv":
            twin = read_back[image.file]
            assert (twin.size, twin.split) == (image.size, None if format == "csv" else image.split)
            assert [each.name for each in twin.annotations] == [each.name for each in image.annotations]
            for each, original in zip(twin.annotations, image.annotations, strict=True):
                assert each.box == pytest.approx(original.box, abs=tolerance)
                assert format != "coco" or (each.class_id, twin.id) == (original.class_id, image.id)


@pytest.mark.parametrize("seed", range(12))
def test_polygons_read_back_as_their_mask_holes_and_all(seed):
    noise = np.random.default_rng(seed).normal(size=(90, 120))
    pixels = ndimage.gaussian_filter(noise, 0.5 + seed / 2) > -0.03
    dataset = Dataset(
        [LabelledImage("a.png", (120, 90), [Annotation("a", (0, 0, 120, 90), 1, mask=masks.of_pixels(pixels))])],
        {1: "a"},
    )
    (written,) = json.loads(coco.write(dataset))["annotations"]
    filled = coco_mask.decode(coco_mask.merge(coco_mask.frPyObjects(written["segmentation"], 90, 120))) > 0
    assert (filled & pixels).sum() / (filled | pixels).sum() >= 0.98
    assert (written["iscrowd"], written["area"]) == (0, pixels.sum())
    (exact,) = json.loads(coco.write(dataset, run_lengths=True))["annotations"]
    assert (coco_mask.decode(exact["segmentation"]) == pixels).all()


def test_a_yolo_zip_is_laid_out_for_ultralytics(zipped, saved, blotches, tmp_path):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "A camera"
    photo = saved(blotches(0), "a.jpg", exif=exif).read_bytes()
    files = {
        f"{split}/{name}": each
        for split in ("train", "valid")
        for name, each in (("a.jpg", photo), ("a.txt", "2 .5 .5 .2 .2 .9"))
    }
    archive = zipfile.ZipFile(writing.save(reading.read([zipped(files)]), "yolo", tmp_path))
    names = {0: "class 0", 1: "class 1", 2: "class 2"}
    assert yaml.safe_load(archive.read("data.yaml")) == {"train": "images/train", "val": "images/val", "names": names}
    assert archive.read("labels/val/2-a.txt") == b"2 0.500000 0.500000 0.200000 0.200000\n"
    copy = Image.open(io.BytesIO(archive.read("images/val/2-a.jpg")))
    assert (copy.size, dict(copy.getexif())) == ((32, 48), {})


def test_picture_ids_are_the_sources_where_there_is_one():
    images = [LabelledImage(file, None, [], id) for file, id in (("a", None), ("0139.jpg", None), ("b", 1), ("c", 1))]
    assert [image["id"] for image in json.loads(coco.write(Dataset(images, {})))["images"]] == [2, 139, 1, 3]


def test_a_prompts_id_does_not_depend_on_what_was_found():
    found = Detections.of([[0, 0, 1, 1]] * 3, ["hat", "dog", "trumpet"])
    assert [
        each.class_id
        for each in model_labelled([LabelledImage("", None, as_annotations(found[1:]))], found.names).annotations()
    ] == [18, 92]
