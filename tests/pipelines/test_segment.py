import io
import zipfile

import numpy as np
import pytest
import torch
from PIL import Image
from pycocotools.coco import COCO

from pipelines.boxes import Detections
from pipelines.errors import LabError
from pipelines.images import drawing
from pipelines.images.pictures import open_picture
from pipelines.networks import models, vgg
from pipelines.segment import comparison, deconvnet, exports, inside, label_maps, objects, scoring, street
from pipelines.segment.fcn import Fcn8s
from pipelines.segment.merging import Masks, as_bytes
from pipelines.segment.settings import FORMATS, OverlayStyle, SegmentSettings


def parameters(module):
    return sum(each.numel() for each in module.parameters())


def test_the_full_instance():
    with torch.device("meta"):
        network = deconvnet.DeconvNet(vgg.Vgg(), deconvnet.Decoder(deconvnet.FULL))
        blocks = network.encoder.encode(torch.empty(2, 3, 352, 480))
        shapes = {name: x.shape[1:] for name, x in network.decoder.trace(blocks)}
    assert (shapes["middle"], shapes["unpool5"], shapes["deconv1_2"]) == ((512, 11, 15), (512, 22, 30), (12, 352, 480))
    assert [len(level.deconvolutions) for level in network.decoder.levels] == [3, 3, 3, 2, 2]
    assert parameters(network.encoder) == 14_714_688
    assert parameters(network.decoder.middle) == 2 * 84_480 * 4096 + 4096 + 84_480 == 692_148_736
    assert round(parameters(network) / 1e6) == 722


@pytest.mark.parametrize("shape", [(1, 3, 1, 1), (3, 3, 33, 47), (1, 3, 135, 40)])
def test_slim_networks_take_any_size(shape):
    x, encoder = torch.randn(shape), vgg.Vgg()
    probabilities = deconvnet.DeconvNet(encoder, deconvnet.Decoder(deconvnet.STREET)).eval()(x)
    assert probabilities.shape == (shape[0], 12, *shape[2:])
    assert torch.allclose(probabilities.sum(1), torch.tensor(1.0))
    assert Fcn8s().eval()(encoder.encode(x)).shape == (shape[0], 21, *shape[2:])


def test_unpooling_returns_each_maximum_to_its_place():
    activation = torch.tensor([[[[1.0, 5, 2], [3, 4, 7], [9, 0, 6]]]])
    block = vgg.Block(activation, *torch.nn.functional.max_pool2d(activation, 2, ceil_mode=True, return_indices=True))
    name, unpooled = next(deconvnet.Level(1, 1, (1, 1), links=False, last=True)(block.pooled, block))
    assert (name, unpooled.tolist()) == ("unpool", [[[[0, 5, 0], [0, 0, 7], [9, 0, 6]]]])


def test_shipped_weights_are_small_and_half_precision():
    paths = sorted(models.WEIGHTS.glob("*.safetensors"))
    assert [path.stem for path in paths] == ["dcgan", "fcn", "matting", "objects", "ssd", "street"]
    for path in paths:
        weights, about = models.read_weights(path)
        assert (path.stat().st_size < 10e6, about["version"], path.with_suffix(".md").exists()) == (True, "1", True)
        assert all(w.dtype == torch.float16 and w.isfinite().all() for w in weights.values() if w.is_floating_point())


@pytest.mark.parametrize(("ranks", "winner"), [([0, 0, 9], 2), ([0, -2.5, 9], 1)])
def test_merging_by_the_highest_claim(ranks, winner):
    found = Detections.of([[0, 0, 2, 1], [1, 0, 3, 1], [3, 0, 4, 1]], ["a", "b", "c"])
    logits = as_bytes(torch.tensor([1.0, 3.0, -1.0]).view(3, 1, 1).expand(3, 4, 4))
    assert Masks((5, 1), found, found.boxes, logits, {}, ranks).instances().tolist() == [[1, winner, 2, 0, 0]]


def test_the_dog_is_cut_out(dog):
    masks = objects.segment(dog)
    labels = masks.labels(masks.instances())
    assert masks.present(labels) == {0: "background", 18: "dog"}
    assert labels[[330, 150, 560, 540], [520, 850, 150, 725]].tolist() == [18] * 4  # back, head, tail, foreleg
    assert labels[[100, 620], [300, 560]].tolist() == [0, 0]  # above the back, between the legs
    assert labels[280:400, 420:760].all()
    for name, other in comparison.compare(dog, masks).items():
        assert ((other.instances() > 0) == (labels > 0)).mean() > 0.88, name


def test_other_proposals(horses, saved):
    assert objects.segment(horses).proposals.labels == ["horse"] * 5
    drawn = objects.segment(horses, SegmentSettings(boxes="[[255, 455, 490, 592]]", detector=False))
    assert drawn.labels(drawn.instances())[[545, 100], [390, 100]].tolist() == [91, 0]
    assert set(objects.segment(horses, SegmentSettings(prompts="pony")).proposals.labels) == {"pony"}
    for size in ((200, 150), (1, 1)):
        blank = open_picture(saved(Image.new("RGB", size, "grey"), f"{size}.png"))
        assert not objects.segment(blank).instances().any()
        assert street.segment(blank).instances().shape == size[::-1]


def test_a_street():
    masks = street.segment(open_picture(models.ASSETS / "photos/street.jpg"))
    assert masks.labels(masks.instances())[[30, 280], [380, 600]].tolist() == [0, 1]  # sky, building


def test_inside(dog):
    found = inside.look(dog.rgb(), dog.size, objects.segment(dog).proposals)
    layers = {layer.name: layer for layer in found.layers}
    windows, unpooled = (
        np.reshape(each, (2, 2, 2, 2)).swapaxes(1, 2).reshape(2, 2, 4)
        for each in (found.patch.values, found.patch.unpooled)
    )
    assert (windows.max(2).tolist(), windows.argmax(2).tolist()) == (found.patch.pooled, found.patch.switches)
    assert (unpooled == windows * np.eye(4)[windows.argmax(2)]).all() and windows.max(2).all()
    assert (layers["unpool5"].shape, layers["switches1"].shape, layers["deconv1_2"].shape) == (
        (512, 12, 12),
        (64, 96, 96),
        (1, 192, 192),
    )
    assert (np.asarray(layers["unpool3"].image)[..., 0] > 0).mean() <= 0.25
    assert len(layers) == 30


def test_exports_agree(horses, tmp_path):
    masks = objects.segment(horses)
    instances = masks.instances()
    files = {kind: exports.export(horses, masks, OverlayStyle(), [], kind, tmp_path) for kind in FORMATS}
    assert Image.open(files["labels"]).mode == "P"
    assert (np.asarray(Image.open(files["labels"])) == 19 * (instances > 0)).all()
    coco = COCO(files["coco"])
    assert (sum(number * coco.annToMask(note) for number, note in coco.anns.items()) == instances).all()
    assert not ((np.asarray(Image.open(files["overlay"])) != horses.rgb()).any(2) & (instances == 0)).any()
    cutout = np.asarray(Image.open(io.BytesIO(zipfile.ZipFile(files["cutouts"]).read("01-horse.png"))))
    assert (cutout[..., 3] > 127).sum() == pytest.approx((instances == 1).sum(), rel=0.03)
    assert not np.asarray(
        Image.open(exports.export(horses, masks, OverlayStyle(), ["horse"], "labels", tmp_path))
    ).any()


def test_scoring_against_a_true_mask(saved):
    found = Detections.of([[0, 0, 3, 1]], ["dog"])
    masks = Masks((6, 1), found, found.boxes, np.full((1, 2, 2), 255, np.uint8), {"dog": 18})

    def judge(values, numbering="ours"):
        return scoring.judge(masks, saved(Image.fromarray(np.array([values], np.uint8))), numbering)

    verdict = judge([0, 18, 18, 18, 0, 255])
    assert verdict.iou == judge([0, 12, 12, 12, 0, 255], "voc").iou == pytest.approx({"background": 1 / 3, "dog": 0.5})
    assert (verdict.extra.argmax(), verdict.missed.argmax(), verdict.confused.sum()) == (0, 3, 0)
    for values, cause in (([0] * 5, "must match"), ([200] * 6, "none of COCO"), ([0, 255] * 3, "black and white")):
        with pytest.raises(LabError, match=cause):
            judge(values)
    with pytest.raises(LabError, match="COCO's or PASCAL VOC's"):
        judge([0, 12, 12, 12, 0, 255], "auto")
    voc = drawing.palette_image(np.array([[0, 12, 12, 12, 0, 255]], np.uint8), {12: "#400080"})
    assert scoring.judge(masks, saved(voc), "auto").iou == verdict.iou


@pytest.mark.parametrize("lists_its_names", [True, False])
def test_scoring_against_a_label_png_whose_drawn_box_is_gone(tmp_path, lists_its_names):
    labels, names = np.array([[18, 18, 18, 0, 91, 91]], np.uint8), {18: "dog", 91: "drawn"}
    path = label_maps.save_labels(labels, names, tmp_path)
    if not lists_its_names:  # as the first release wrote it
        Image.open(path).copy().save(path)
    found = Detections.of([[0, 0, 3, 1], [3, 0, 4, 1]], ["dog", "bush"])
    masks = Masks((6, 1), found, found.boxes, np.full((2, 2, 2), 255, np.uint8), {"dog": 18, "bush": 91})
    assert scoring.judge(masks, path, "auto").iou == {"background": 0, "dog": 1, "drawn": 0, "bush": 0}
