import csv
import json
import zipfile
from unittest.mock import patch

import numpy as np
import pytest
import torch
from PIL import Image
from pycocotools.coco import COCO
from torch.testing import assert_close
from transformers import DetrForObjectDetection, OwlViTForObjectDetection, OwlViTProcessor

from pipelines import boxes, overview
from pipelines.boxes import Detections
from pipelines.detect import detr, exports, owlvit, ssd, tiling, two_sizes
from pipelines.detect.detectors import candidates, detect, kept
from pipelines.detect.settings import FORMATS, DetectSettings
from pipelines.errors import LabError
from pipelines.evaluation import finding, sets
from pipelines.images import drawing, tensors
from pipelines.images.pictures import open_picture
from pipelines.labels import reading
from pipelines.labels.detections import model_labelled, of_image
from pipelines.labels.formats import table
from pipelines.labels.record import Annotation, Dataset, LabelledImage
from pipelines.networks import device

DOG = torch.tensor([[45.0, 28, 940, 750]])


@torch.inference_mode()
def test_detr_equals_transformers(horses):
    pixels = tensors.normalise(tensors.as_batch(horses.rgb(320)))
    expected = DetrForObjectDetection.from_pretrained(detr.REPO).to(pixels.device).eval()(pixels)
    with patch.object(device, "precision", lambda: torch.float32):
        logits, corners = detr.transformer()(detr.backbone()(pixels))
    assert len(logits) == 600
    assert_close(logits[-100:], expected.logits[0], atol=0.02, rtol=0)
    assert_close(
        torch.cat([boxes.centres(corners), boxes.sizes(corners)], 1)[-100:], expected.pred_boxes[0], atol=2e-3, rtol=0
    )


@pytest.mark.parametrize(("model", "score"), [("detr", 0.8), ("ssd", 0.35), ("owlvit", 0.1)])
def test_each_detector_finds_the_dog(dog, model, score):
    found = detect(dog, DetectSettings(model, score))
    assert found.labels == ["dog"]
    assert boxes.iou(found.boxes, DOG) > 0.8


def test_the_overviews_first_boxes_are_near_the_final_ones_and_cost_no_pass(dog, painting, saved):
    picture = open_picture(saved(dog.rgb(333)))
    with patch.object(detr, "at_size", wraps=detr.at_size) as at_size:
        looks = overview.looks(picture, painting, overview.draft(), None)
        first, final = next(looks).found, kept(next(looks), DetectSettings())
    assert [call.args[1] for call in at_size.call_args_list] == [detr.SMALL_SHORT_SIDE, detr.SHORT_SIDE]
    assert first.labels == final.labels == ["dog"] and boxes.iou(first.boxes, final.boxes) > 0.9


@torch.inference_mode()
def test_owlvit_equals_transformers_and_encodes_once(horses):
    inputs = OwlViTProcessor.from_pretrained(owlvit.REPO)(
        text=[["horse", "a white cloud"]], images=horses.rgb(), return_tensors="pt"
    )
    expected = OwlViTForObjectDetection.from_pretrained(owlvit.REPO)(**inputs).logits[0].amax(1).sigmoid()
    candidates(horses, DetectSettings("owlvit", prompts="grass"))
    with patch.object(owlvit, "encode", side_effect=AssertionError):
        found = candidates(horses, DetectSettings("owlvit", prompts="horse,  a white cloud,"))
    assert_close(found.scores[:10], expected.topk(10).values, atol=0.04, rtol=0)


@pytest.mark.parametrize("prompts", [" , ", "word " * 30, ",".join(map(str, range(21)))])
def test_bad_prompts(prompts):
    with pytest.raises(LabError):
        owlvit.parse_prompts(prompts)


def test_an_ssd_box_lies_near_its_anchor(dog):
    found = detect(dog, DetectSettings("ssd", 0.35))
    assert boxes.iou(ssd.ANCHORS[found.anchors] * torch.tensor(dog.size * 2), found.boxes) > 0.4


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (2, 900)])
@pytest.mark.parametrize(("model", "tiles"), [("detr", False), ("ssd", True)])
def test_any_shape(saved, size, model, tiles):
    found = candidates(open_picture(saved(Image.new("RGB", size))), DetectSettings(model, tiles=tiles))
    assert found.boxes.min() >= 0
    assert (found.boxes <= torch.tensor(size * 2) + 0.01).all()


def test_a_box_cut_by_a_seam_is_dropped():
    nothing = Detections.of([[0, 0, 1, 1]], ["a"])[:0]
    left = Detections.of([[0, 0.4, 0.2, 0.6], [0.9, 0.4, 1, 0.6]], ["a", "a"])
    assert len(tiling.windows((1400, 700))) == 3
    assert_close(tiling.combine([nothing, left, nothing], (1400, 700)).boxes, torch.tensor([[0.0, 280, 160, 420]]))


def test_tiles_find_small_objects_once(saved, dog):
    field = Image.new("RGB", (2400, 1200), (110, 130, 70))
    for x in (100, 850, 1500, 2200):
        field.paste(dog.rgb(110), (x, 500))
    found = detect(open_picture(saved(field)), DetectSettings("ssd", 0.3, per_class=False, tiles=True))
    assert found.labels == ["dog"] * 4
    assert sorted(found.boxes[:, 0].tolist()) == pytest.approx([100, 850, 1500, 2200], abs=12)


def test_exports_agree(horses, tmp_path):
    found = detect(horses, DetectSettings())
    files = {kind: exports.export(horses, found, {}, kind, tmp_path) for kind in FORMATS}
    assert Image.open(files["picture"]).size == horses.size
    coco = COCO(files["coco"])
    assert [note["category_id"] for note in coco.anns.values()] == [19] * len(found)
    for kind in ("coco", "yolo", "csv"):
        read_back = of_image(reading.read([files[kind]]).images[0])
        assert read_back.labels == found.labels
        assert_close(read_back.boxes, found.boxes, atol=0.02, rtol=0)
    assert zipfile.ZipFile(files["yolo"]).read("labels/horses.txt").startswith(b"17 ")
    rows = list(csv.DictReader(files["csv"].read_text("utf-8-sig").splitlines()))
    assert [float(row["x2"]) for row in rows] == pytest.approx(found.boxes[:, 2].tolist(), abs=0.01)
    assert json.loads(exports.export(horses, found[:0], {}, "coco", tmp_path).read_text())["annotations"] == []


def test_text_stays_text_in_a_spreadsheet():
    text = table.write(Dataset([LabelledImage("=1+1.jpg", (9, 9), [Annotation('@a,"b"', (0, 0, 1, 1))])], {}))
    assert list(csv.reader(text.splitlines()))[1][:2] == ["'=1+1.jpg", '\'@a,"b"']


def test_many_pictures_skip_and_name_a_bad_one(horses, saved, tmp_path):
    pictures, settings = sets.read([horses.path, saved("junk", "bad.jpg"), horses.path]), DetectSettings()
    *_, findings = finding.search(finding.start(pictures, settings), settings)
    assert [note.partition(" was")[0] for note in findings.notes()] == ["“bad.jpg”"]
    path = exports.save_all(
        model_labelled(finding.kept(findings, settings), findings.names), findings.notes(), tmp_path
    )
    assert {"images/horses.jpg", "previews/2-horses.jpg", "labels/2-horses.txt", "data.yaml", "skipped.txt"} < set(
        zipfile.ZipFile(path).namelist()
    )
    read_back = reading.read([path])
    assert (len(read_back.images), read_back.class_counts(), read_back.formats) == (2, {"horse": 10}, ("COCO",))


@pytest.mark.parametrize("names", [("кошка", "собак"), ("猫", "狗"), ("قطة", "كلب"), ("แมว", "หมา"), ("बिल", "कुत")])
def test_drawn_labels_show_their_own_letters(names):
    first, second = (
        drawing.with_boxes(Image.new("RGB", (600, 99)), Detections.of([[9, 40, 50, 90]], [n])) for n in names
    )
    lettered = [np.asarray(image)[26:40, 9:60].sum(2) < 150 for image in (first, second)]
    assert (lettered[0] != lettered[1]).sum() > 15  # empty squares would be alike


def test_two_sizes_on_worked_numbers():
    large = Detections.of([[0, 0, 0.6, 0.6], [0.9, 0.9, 0.93, 0.93]], ["cat", "cat"], [0.4, 0.9])
    small = Detections.of([[0, 0, 0.6, 0.64], [0, 0, 0.6, 0.6]], ["cat", "cat"], [0.5, 0.3])
    found = two_sizes.combine(large, large, small)
    # The large cat takes half of 0.5 + 0.3. The tiny one, which the small pass missed, loses a twentieth.
    assert found.scores.tolist() == pytest.approx([0.6, 0.855, 0.75 * 0.45, 0.75 * 0.35])
    assert found.boxes[0].tolist() == pytest.approx([0, 0, 0.6, 0.6 + 0.04 / 3])


def test_a_querys_earlier_answers_rank_below_its_last():
    scores = torch.tensor([0.99, 0.2, 0.9, 0.9, 0.9, 0.8]).repeat_interleave(100)
    corners = torch.tensor([0, 0, 1.0, 1]).repeat(600, 1)
    corners[501, 2] = 0.5  # the second query's box halves in the last layer
    rescaled = detr.rescaled(scores, corners).view(6, 100)
    assert rescaled[:, 0].tolist() == pytest.approx([0.792, 0.1984, 0.7952, 0.7968, 0.7984, 0.8])
    assert rescaled[-1, 1] == pytest.approx(0.8 * 0.5**0.3)
