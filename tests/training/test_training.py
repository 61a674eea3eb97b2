import importlib
import random
import sys

import numpy as np
import pytest
import torch
from PIL import Image

from pipelines.boxes import Detections
from pipelines.labels.record import Annotation, LabelledImage
from pipelines.matting.network import Matter
from pipelines.networks import models
from training import composites, matting
from training.metrics import average_precision
from training.ssd import in_windows
from training.windows import Pictures

XML = (
    "<annotation><size><width>96</width><height>64</height></size><object><name>sofa</name>"
    "<bndbox><xmin>11</xmin><ymin>11</ymin><xmax>60</xmax><ymax>50</ymax></bndbox></object></annotation>"
)


@pytest.fixture
def data(tmp_path, blotches):
    """One picture, laid out both as VOC and as CamVid."""
    mask = np.zeros((64, 96), np.uint8)
    mask[10:50, 10:60] = 1
    files = {"Annotations/a.xml": XML, "ImageSets/Main/train.txt": "a", "ImageSets/Segmentation/train.txt": "a"}
    files |= dict.fromkeys(["JPEGImages/a.jpg", "train/a.png", "val/a.jpg"], blotches(0, (96, 64)))
    files |= {
        f"{folder}/a.png": Image.fromarray(mask)
        for folder in ("SegmentationObject", "SegmentationClass", "trainannot", "valannot")
    }
    for name, contents in files.items():
        (path := tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(contents) if isinstance(contents, str) else contents.save(path)
    return tmp_path / "data"


@pytest.mark.parametrize("name", ["objects", "street", "fcn", "ssd", "dcgan"])
def test_each_command_trains_resumes_and_writes_what_the_app_loads(name, data, tmp_path, monkeypatch, capsys):
    out = tmp_path / "out.safetensors"
    for steps in ("1", "2"):
        monkeypatch.setattr(sys, "argv", ["train", str(data), "--steps", steps, "--batch", "2", "--out", str(out)])
        importlib.import_module(f"training.{name}").main()
    assert capsys.readouterr().out.count("step 0 ") == 1
    (weights, about), shipped = models.read_weights(out), models.read_weights(models.WEIGHTS / f"{name}.safetensors")[0]
    assert about["steps"] == "2"
    assert {key: w.shape for key, w in weights.items()} == {key: w.shape for key, w in shipped.items()}
    assert all(w.isfinite().all() for w in weights.values())


def test_a_composite_is_its_colours_where_it_is_opaque(blotches):
    instances, photos = np.zeros((200, 200), np.uint8), [blotches(seed, (200, 200)) for seed in range(2)]
    instances[60:140, 60:140] = 1
    random.seed(0)
    batch = composites.batch(torch.stack(list(composites.edges(photos[0], instances, photos, 12))), photos, 12)
    error = (batch.pixels - batch.colours).abs().mean(1, keepdim=True)[batch.is_composite > 0]
    alpha = batch.alpha[batch.is_composite > 0]
    assert error[alpha == 1].mean() < 0.03 < 0.1 < error[alpha == 0].mean()
    assert ((batch.mask > 0) == (batch.alpha > 0.5)).float().mean() > 0.85
    assert (
        matting.loss_of(models.shipped(Matter(), "matting"), batch).sum() < matting.loss_of(Matter(), batch).sum() / 2
    )


def test_a_window_moves_boxes_as_it_moves_masks(data):
    store = Pictures([data / "JPEGImages/a.jpg"], [np.array(Image.open(data / "trainannot/a.png"))])
    window, mirror = store.sizes.new_tensor([[-20, 0, 80, 100]]).float(), -store.sizes.new_ones(1).float()
    labels = store.cut(store.draw(1), window, (100, 100), mirror)[1][0].cpu().numpy()
    box = 100 * in_windows(window, mirror, window.new_tensor([[[10, 10, 60, 50]]]))[0, 0]
    assert list(Image.fromarray(labels == 1).getbbox()) == pytest.approx(box.tolist()) == [20, 10, 70, 50]
    assert (labels[70:] == 255).all()


def test_average_precision_by_hand():
    truth = LabelledImage(
        "",
        (99, 99),
        (
            Annotation("a", (0, 0, 9, 9)),
            Annotation("a", (20, 0, 29, 9)),
            Annotation("a", (40, 0, 49, 9), difficult=True),
        ),
    )
    found = Detections.of([[0, 0, 9, 9], [0, 0, 9, 9], [40, 0, 49, 9], [20, 0, 29, 9]], ["a"] * 4, [0.9, 0.8, 0.7, 0.6])
    assert average_precision([found], [truth], "a") == pytest.approx((1 + 2 / 3) / 2)
    assert average_precision([found[torch.zeros(4, dtype=torch.bool)]], [truth], "a") == 0
