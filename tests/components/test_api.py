import ast
import json
import re
import urllib.request
import zipfile
from pathlib import Path

import numpy as np
import pytest
from gradio_client import handle_file
from gradio_client.exceptions import AppError
from PIL import Image
from pycocotools.coco import COCO

from benchmarks.driving import ROOT
from components import api
from components.server import files
from pipelines import limits
from tests.plain_scoring import coco_ap

PARAMETERS = {
    "/augment": "image recipe count seed",
    "/anchors": "image sizes ratios x y preset",
    "/detect": "image model score iou method per_class prompts tiles weights",
    "/train_detector": "archive seed quality",
    "/export_onnx": "weights",
    "/stylize": "content style content_weight style_weight size seed",
    "/segment": "image model",
    "/classify": "image weights",
    "/finetune": "archive seed",
    "/generate": "count seed",
    "/labels": "archive format size",
    "/evaluate": "archive predictions model score iou method per_class prompts tiles",
    "/export_detections": "image model score iou method per_class prompts tiles weights format",
    "/export_masks": "image model prompts boxes detector weights score removed format",
    "/cutout": "image boxes points",
}


@pytest.fixture(scope="module")
def client(app):
    return app.client()


def test_the_endpoints_and_their_parameters(client):
    endpoints = client.view_api(return_format="dict")["named_endpoints"]
    assert endpoints.keys() == PARAMETERS.keys()
    for name, wanted in PARAMETERS.items():
        parameters = endpoints[name]["parameters"]
        assert [each["parameter_name"] for each in parameters][: len(wanted.split())] == wanted.split()
        assert {each["parameter_name"] for each in parameters if not each["parameter_has_default"]} <= {
            "image",
            "weights",
            "content",
            "style",
            "archive",
        }


def test_the_snippets_that_the_page_offers_are_python(app):
    endpoints = json.load(urllib.request.urlopen(f"{app.url}gradio_api/info"))["named_endpoints"]
    for name, endpoint in endpoints.items():
        assert f"api_name='{name}'" in ast.unparse(ast.parse(endpoint["code_snippets"]["python"]))


def test_the_examples_in_the_docs(app, monkeypatch):
    monkeypatch.chdir(ROOT)
    code = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL))
    exec(code.replace("http://127.0.0.1:7860", app.url), found := {})
    assert [Image.open(path).format for path in found["samples"]] == ["PNG"] * 4
    assert found["anchors"]["count"] == 1024 * 664 * 5
    assert [each["label"] for each in found["found"]["detections"]] == ["horse"] * 5
    assert (Image.open(found["painted"]).format, Image.open(found["painted"]).size) == ("PNG", (256, 166))
    assert len(found["job"].outputs()) > 2
    assert (found["classes"], Image.open(found["mask"]).mode, np.unique(Image.open(found["mask"])).tolist()) == (
        {"19": "horse"},
        "P",
        [0, 19],
    )
    assert [Image.open(found["cut"]).getpixel((x, 330))[3] for x in (770, 250)] == [255, 0]
    assert (found["top"]["label"], len(found["top"]["confidences"])) == ("German shepherd", 5)
    assert found["report"].keys() == {"accuracy"}
    assert found["report"]["accuracy"] > 0.8
    assert found["model"].endswith(".safetensors")
    assert Image.open(found["grid"]).size == (256, 256)


def test_an_empty_recipe_changes_nothing_and_drops_exif(client, saved, blotches):
    upright, exif = blotches(0, (5000, 40)), Image.Exif()
    exif[0x0112] = 6
    path = saved(upright.transpose(Image.Transpose.ROTATE_90), exif=exif)
    results = [Image.open(each) for each in client.predict(handle_file(path), "[]", 2, api_name="/augment")]
    assert [each.tobytes() for each in results] == [upright.tobytes()] * 2
    assert not results[0].getexif()


def test_a_saved_recipe_gives_its_seed_and_count_unless_the_call_does(client, dog):
    def gallery(recipe, **given):
        return [
            Image.open(path).tobytes()
            for path in client.predict(handle_file(dog.path), json.dumps(recipe), api_name="/augment", **given)
        ]

    old = {"version": 1, "size": 64, "steps": [{"op": "rotate"}]}
    saved = old | {"version": 2, "seed": 7, "count": 2}
    assert gallery(saved) == gallery(old, seed=7, count=2) != gallery(old, count=2)
    assert gallery(saved, seed=0, count=8) == gallery(old)


def test_labels(client, saved):
    path = handle_file(saved("2 0.5 0.5 0.4 0.6\n", "a.txt"))
    with pytest.raises(AppError, match="how large their pictures are"):
        client.predict(path, api_name="/labels")
    file, understood = client.predict(path, size="200x100", api_name="/labels")
    assert (understood["pictures"], understood["boxes"], understood["classes"]) == (1, 1, {"class 2": 1})
    (annotation,) = json.loads(Path(file).read_text())["annotations"]
    assert (annotation["bbox"], annotation["category_id"], annotation["segmentation"]) == ([60, 20, 80, 60], 2, [])
    back = client.predict(handle_file(file), "yolo", api_name="/labels")[0]
    assert zipfile.ZipFile(back).read("labels/a.txt") == b"2 0.500000 0.500000 0.400000 0.600000\n"


def test_the_worked_anchors(client, saved):
    answer = client.predict(
        handle_file(saved(Image.new("L", (728, 561)))), "[0.75 0.5 0.25]", "1, 2, 1:2", 250, 250, api_name="/anchors"
    )
    assert (answer["count"], answer["boxes"][0]) == (
        2_042_040,
        pytest.approx([-0.0316, 0.0706, 0.7184, 0.8206], abs=1e-4),
    )


def test_each_model_has_its_own_default_score(client, dog):
    for model in ("ssd", "owlvit"):
        assert [
            each["label"] for each in client.predict(handle_file(dog.path), model, api_name="/detect")["detections"]
        ] == ["dog"]


def test_street(client, dog):
    mask, classes = client.predict(handle_file(dog.path), "street", api_name="/segment")
    assert (Image.open(mask).size, sorted(map(int, classes))) == (dog.size, np.unique(Image.open(mask)).tolist())


def test_evaluate_scores_what_detect_finds(client, horses, dog, zipped, saved):
    photos = {"1.jpg": horses.path, "2.jpg": dog.path}
    truth = [
        (1, 19, [230, 290, 250, 330]),
        (1, 19, [600, 300, 300, 330]),
        (2, 18, [45, 28, 895, 722]),
        (2, 19, [0, 0, 99, 99]),
    ]
    document = {
        "info": {},
        "images": [{"id": id, "file_name": f"{id}.jpg"} for id in (1, 2)],
        "categories": [{"id": 18, "name": "dog"}, {"id": 19, "name": "horse"}],
        "annotations": [
            {"id": id, "image_id": image, "category_id": label, "bbox": box, "area": box[2] * box[3], "iscrowd": 0}
            for id, (image, label, box) in enumerate(truth, 1)
        ],
    }
    archive = handle_file(zipped({"truth.json": json.dumps(document)} | {n: p.read_bytes() for n, p in photos.items()}))
    results = [
        {"image_id": id, **{key: each[key] for key in ("category_id", "bbox", "score")}}
        for id, path in enumerate(photos.values(), 1)
        for each in json.loads(
            Path(client.predict(handle_file(path), score=0.01, api_name="/export_detections")).read_text()
        )["annotations"]
    ]
    job = client.submit(archive, api_name="/evaluate")
    found = job.result()
    assert job.outputs()[0]["done"] < 1
    assert 0 < found["ap"] < found["ap50"] < 1
    assert [found["ap"], found["ap50"]] == pytest.approx(coco_ap(document, results), abs=0.001)
    again = client.predict(
        archive, handle_file(saved(json.dumps(results), "found.json")), score=0.8, api_name="/evaluate"
    )
    assert [again[key] for key in ("ap", "precision", "recall")] == pytest.approx(
        [found[key] for key in ("ap", "precision", "recall")], abs=0.001
    )
    with pytest.raises(AppError, match="no labelled objects"):
        client.predict(handle_file(zipped({"a.png": dog.rgb(50)}, "bare.zip")), api_name="/evaluate")


def test_the_pages_exports(client, horses):
    photo = handle_file(horses.path)
    yolo = zipfile.ZipFile(client.predict(photo, format="yolo", api_name="/export_detections"))
    assert [line.split()[0] for line in yolo.read("labels/horses.txt").decode().splitlines()] == ["17"] * 5
    coco = COCO(client.predict(photo, masks="rle", api_name="/export_masks"))
    instances = [coco.annToMask(each) for each in coco.anns.values()]
    assert len(instances) == 5
    assert np.array_equal(19 * sum(instances), Image.open(client.predict(photo, api_name="/segment")[0]))


@pytest.mark.parametrize("name", ["/augment", "/anchors", "/detect", "/stylize", "/segment", "/classify", "/finetune"])
def test_a_bad_file_gets_one_sentence(client, saved, name):
    files = [handle_file(saved("junk", "a.zip" if name == "/finetune" else "a.jpg"))] * (1 + (name == "/stylize"))
    with pytest.raises(AppError, match="is not a"):
        client.predict(*files, api_name=name)


@pytest.mark.parametrize(
    ("name", "given", "cause"),
    [
        ("/detect", {"score": 0}, "from 0.01 to 1"),
        ("/detect", {"iou": None}, "from 0 to 1"),
        ("/detect", {"method": "x"}, "hard, linear"),
        ("/detect", {"iou": "half"}, "from 0 to 1"),
        ("/augment", {"count": 65}, "from 1 to 64"),
        ("/augment", {"count": 1.5}, "whole number"),
        ("/augment", {"recipe": json.dumps([{"op": "x"}])}, "one of"),
        ("/anchors", {"x": 5000}, "from 0 to 1023"),
        ("/segment", {"model": "x"}, "objects, street"),
    ],
)
def test_a_bad_value_gets_one_sentence(client, dog, name, given, cause):
    with pytest.raises(AppError, match=cause):
        client.predict(handle_file(dog.path), api_name=name, **given)


def test_a_painting_that_takes_longer_than_results_are_kept_still_arrives(dog, painting, monkeypatch):
    monkeypatch.setattr(limits, "DOWNLOAD_SECONDS", -1)
    with files.result_folder() as folder:
        for step in api.stylize(
            folder, dog.path, painting.path, None, "[]", "[]", size=128, quality="draft", protect=0
        ):
            files.sweep(files.root())
            if isinstance(step, tuple):
                size = Image.open(last := step[1]).size
    assert (last.endswith("stylised.png"), max(size)) == (True, 128)
    files.sweep(files.root())
    assert not Path(last).exists()
