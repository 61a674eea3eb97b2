import csv
import json
import re
import zipfile

import numpy as np
import pytest
from gradio_client import handle_file
from PIL import Image
from playwright.sync_api import expect

VOC_LABEL = (
    "<annotation><size><width>1024</width><height>768</height></size><object><name>&lt;i&gt;rex</name>"
    "<bndbox><xmin>41</xmin><ymin>31</ymin><xmax>940</xmax><ymax>750</ymax></bndbox></object></annotation>"
)


def test_augment(visitor, app, dog, tmp_path, saved):
    def shown():
        return visitor.stage.locator(".lab-gallery img").evaluate_all("(images) => images.map((image) => image.src)")

    first = shown()
    assert len(set(first)) == 8
    with zipfile.ZipFile(visitor.download("Samples", tmp_path)) as archive:
        through_the_api = app.client().predict(
            handle_file(dog.path), archive.read("recipe.json").decode(), api_name="/augment"
        )
        assert Image.open(archive.open("sample-08.png")).tobytes() == Image.open(through_the_api[7]).tobytes()
    visitor.press("New seed")
    assert shown() != first
    visitor.control("Add a step").select_option("rotate")
    visitor.settle()
    visitor.fill("Rotate: Up to (degrees)", "90")
    visitor.press("Earlier")
    values = visitor.stage.locator(".lab-gallery .lab-drawn-values")
    expect(values.first).to_be_hidden()
    visitor.stage.locator(".lab-gallery .lab-tile").first.hover()
    expect(values.first.get_by_text("Rotate")).to_be_visible()
    recipe = visitor.download("Recipe", tmp_path)
    assert json.loads(recipe.read_text())["steps"][-2] == {"op": "rotate", "p": 1, "degrees": 90}
    assert "RandomRotation(degrees=(-90.0, 90.0)" in visitor.download("Python code", tmp_path).read_text()
    seeded = shown()
    edited = visitor.session("session.workspace.settings('augment').steps")
    visitor.press("Reset")
    assert shown() == first
    expect(visitor.control("Seed")).to_have_value("0")
    visitor.give("Open a saved recipe", recipe)
    visitor.unfold("Labels, size and count")
    assert visitor.session("session.workspace.settings('augment').steps") == edited
    assert shown() == seeded
    visitor.choose("Masks")
    expect(visitor.stage.locator(".lab-gallery .lab-mask")).to_have_count(8)
    with zipfile.ZipFile(visitor.download("Samples", tmp_path)) as archive:
        assert len(json.loads(archive.read("labels.json"))["annotations"]) == 8
    visitor.choose("Uploaded")
    visitor.give("Upload labels", saved(VOC_LABEL, "a.xml"))
    expect(visitor.stage).to_contain_text("These labels name another picture, “a”")
    expect(visitor.stage.locator(".lab-box")).to_have_count(0)
    visitor.press("Use them anyway")
    visitor.stage.locator(".lab-tile").first.click()
    expect(visitor.page.locator("dialog .lab-tag")).to_have_text("<i>rex")
    visitor.page.keyboard.press("Escape")
    visitor.choose("Sweep")
    expect(values.last).to_have_text("Up to (degrees) 180")


def test_anchors(visitor, drag, saved, tmp_path):
    visitor.open("Anchors")
    assert visitor.stat("count") == 1024 * 768 * 5
    drag(visitor, (0.25, 0.25), (0.25, 0.25))
    visitor.settle()
    expect(visitor.stage).to_contain_text(re.compile(r"Pixel \(25\d, 19\d\)"))
    visitor.fill("Ratios", "1,5")
    expect(visitor.stage.get_by_role("alert")).to_contain_text("could be one ratio or two")
    visitor.fill("Ratios", "1:2")
    expect(visitor.stage.locator("rect")).to_have_count(3)
    visitor.choose("Multiscale")
    assert visitor.stat("count") == 8732
    visitor.press("Coarse maps")
    assert visitor.stat("count") == 63
    visitor.press("Fine maps")
    visitor.choose("Label")
    positives = visitor.stat("positive")
    assert sum(map(bool, json.loads(visitor.download("Anchors as JSON", tmp_path).read_text())["labels"])) == positives
    visitor.fill("Overlap for a match (IoU)", 0.3)
    assert visitor.stat("positive") > positives > visitor.stat("forced") == 1
    drag(visitor, (0.1, 0.1), (0.3, 0.3))
    visitor.settle()
    assert visitor.stat("forced") == 2
    drag(visitor, (0.11, 0.11), (0.21, 0.11))
    visitor.settle()
    assert visitor.session("session.workspace.settings('anchors').boxes")[1]["box"][0] == pytest.approx(205, abs=4)
    visitor.press("Delete this box")
    assert visitor.stat("forced") == 1
    visitor.choose("Heat map of each cell's best IoU")
    assert visitor.stage.locator("rect").count() > 38 * 38
    visitor.give("Upload boxes", saved(VOC_LABEL, "a.xml"))
    visitor.press("Use them anyway")
    expect(visitor.stage.locator(".lab-grip")).to_have_text("<i>rex")
    visitor.choose("Fit")
    labels = saved("0 0.5 0.5 0.05 0.05\n" * 9, "a.txt")
    visitor.give("Upload labels", labels)
    expect(visitor.stage.get_by_role("alert")).to_contain_text("how large their pictures are")
    visitor.fill("Picture size, for labels without pictures", "640x480")
    expect(visitor.stage.locator(".lab-understood")).to_contain_text("YOLO · 1 picture · 9 boxes")
    expect(visitor.stage.locator("[data-stat=coverage] b")).to_have_text("0% → 100%")
    visitor.unfold("Levels and convention")
    visitor.choose("d2l")  # in which a box's shape depends on its picture's
    fits = []
    for size in ("640x480", "1920x480"):
        visitor.fill("Picture size, for labels without pictures", size)
        fits.append(json.loads(visitor.download("Anchors as JSON", tmp_path).read_text()))
    assert list(fits[0])[:2] == ["sizes", "ratios"]
    assert [
        min(abs(width - wanted) for width, _ in fit["shapes"]) < 0.02
        for fit, wanted in zip(fits, (0.067, 0.2), strict=True)
    ] == [True] * 2
    visitor.press("Apply")
    expect(visitor.stage.locator("[data-stat=coverage] b")).to_have_text("100% → 100%")


def test_detect_sliders_need_no_server_and_exports_match(visit, tmp_path):
    visitor = visit()
    visitor.open("Detect")
    assert (visitor.stat("candidates"), visitor.stat("kept")) == (600, 5)
    visitor.stage.locator("tbody tr").first.hover()
    expect(visitor.stage.locator(".lab-tip:visible")).to_contain_text(
        re.compile(r"It removed \d+:· horse \d+% at IoU \d\.\d\d")
    )
    visitor.page.wait_for_selector(".js-plotly-plot")
    asked = len(visitor.requests)
    for iou, wanted in ((0.1, lambda kept: kept < 5), (0.95, lambda kept: kept > 5)):
        visitor.fill("Overlap allowed (NMS IoU)", iou)
        assert wanted(visitor.stat("kept"))
    visitor.fill("Least confidence (score)", 0.2)
    assert [url for url in visitor.requests[asked:] if "/queue/join" in url] == []
    visitor.fill("Overlap allowed (NMS IoU)", 0.4)
    visitor.unfold("Suppression and tiles")
    for method in ("Soft, linear", "Soft, Gaussian", "DIoU", "Hard"):
        visitor.select("NMS method", method)
        exported = json.loads(visitor.download("COCO JSON", tmp_path).read_text())["annotations"]
        paths = visitor.stage.locator(".kept").evaluate_all("(paths) => paths.map((path) => path.getAttribute('d'))")
        drawn = map(float, re.findall(r"M([\d.]+)", "".join(paths)))
        assert sorted(drawn) == sorted(note["bbox"][0] for note in exported)
    visitor.stage.get_by_role("button", name="horse").click()
    visitor.settle()
    assert "horse," not in visitor.download("CSV", tmp_path).read_text()


def test_labels_stay_inside_and_apart_in_a_crowd(visit):
    visitor = visit("?picture=orchestra")
    visitor.open("Detect")
    visitor.fill("Least confidence (score)", 0.1)
    visitor.stage.locator(".lab-tag").first.wait_for()
    frame, *tags = visitor.stage.locator(".lab-frame, .lab-tag").evaluate_all(
        "(all) => all.map((each) => each.getBoundingClientRect().toJSON())"
    )
    assert len(tags) > 15
    for index, a in enumerate(tags):
        assert frame["left"] - 1 <= a["left"] < a["right"] <= frame["right"] + 1
        assert frame["top"] - 1 <= a["top"] < a["bottom"] <= frame["bottom"] + 1
        assert not any(
            min(a["right"], b["right"]) - max(a["left"], b["left"]) > 1 and abs(a["top"] - b["top"]) < 16
            for b in tags[:index]
        )


def test_the_other_detectors_the_camera_and_a_batch(visitor, horses, dog, tmp_path):
    visitor.open("Detect")
    visitor.select("Detector", "Quick")
    expect(visitor.control("Least confidence (score)")).to_have_value("0.35")
    visitor.stage.locator(".lab-frame").hover()
    expect(visitor.stage.locator(".lab-tip:visible")).to_contain_text(
        re.compile(r"Anchor in cell \(\d, \d\) of the \d×\d map")
    )
    visitor.select("Detector", "Find by name")
    prompt = visitor.control("What to find")
    prompt.fill("<b>dog</b>")
    prompt.press("Enter")
    visitor.settle()
    visitor.fill("Least confidence (score)", 0.01)
    expect(visitor.stage.locator(".lab-tag").first).to_contain_text("<b>dog</b>")
    visitor.unfold("Camera")
    visitor.press("Example: horses")
    visitor.button("Start or stop").click()
    expect(visitor.stage.locator("video")).to_be_visible(timeout=30_000)
    expect(visitor.stage.locator(".lab-tag")).to_have_text([re.compile(r"dog \d+%")])
    shown = visitor.stage.locator(".kept").get_attribute("d")
    (row,) = csv.DictReader(visitor.download("CSV", tmp_path).read_text("utf-8-sig").splitlines())
    assert (row["file"], row["label"]) == ("camera.jpg", "dog")
    assert [float(value) for value in re.findall(r"[\d.]+", shown)[:4]] == [
        float(row[key]) for key in ("x1", "y1", "x2", "y2")
    ]
    visitor.press("Start or stop")
    expect(visitor.stage.locator(".lab-tag").first).to_contain_text("horse", timeout=30_000)
    visitor.stage.get_by_role("button", name="horse").click()  # which a set ignores
    visitor.choose("Data set")
    visitor.give("Add a zip", horses.path, dog.path)
    batch = visitor.download("Full zip", tmp_path)
    assert {"previews/dog.jpg", "labels/horses.txt", "detections.json"} < set(zipfile.ZipFile(batch).namelist())
    assert zipfile.ZipFile(batch).read("labels/horses.txt").startswith(b"11 ")
    visitor.open("Anchors")
    visitor.choose("Fit")
    visitor.give("Upload labels", batch)
    expect(visitor.stage.locator(".lab-understood")).to_contain_text("COCO · 2 pictures")


def test_style(visitor, app, dog, painting, tmp_path):
    visitor.open("Style")
    after = visitor.stage.locator(".lab-after")
    visitor.button("Run").click()
    after.wait_for()
    visitor.button("Stop").click()
    visitor.settle()
    assert 0 < visitor.stat("steps") < 50
    assert Image.open(visitor.download("PNG with its settings", tmp_path)).size == (512, 384)
    visitor.unfold("Size, network and seed")
    visitor.fill("Size", 128)
    visitor.choose("Draft")
    visitor.press("Run")
    expect(visitor.stage.locator(".js-plotly-plot .scatterlayer .trace")).to_have_count(3)
    files = handle_file(dog.path), handle_file(painting.path)
    expected = Image.open(app.client().predict(*files, size=128, quality="draft", api_name="/stylize"))
    downloaded = Image.open(visitor.download("PNG with its settings", tmp_path))
    assert downloaded.tobytes() == expected.tobytes()
    records = [json.loads(each.text["visionlab-style"]) for each in (downloaded, expected)]
    assert records[0] == records[1] | {"paintings": ["The Starry Night"]}
    before = after.get_attribute("src")
    visitor.control("Style weight").click(position={"x": 30, "y": 4})
    expect(after).not_to_have_attribute("src", before, timeout=30_000)
    visitor.settle()
    visitor.unfold("Strokes, colours and region")
    before = after.get_attribute("src")
    visitor.choose("Objects")
    assert after.get_attribute("src") != before
    visitor.press("Weak to strong")
    visitor.press("Style 7.5")
    expect(visitor.control("Style weight")).to_have_value("7.5")
    visitor.give("Upload a painting", dog.path)
    expect(after).to_be_hidden()
    expect(visitor.stage.get_by_alt_text("dog.jpg")).to_be_visible()


def test_segment(visitor, drag, saved, tmp_path):
    visitor.open("Segment")
    mask = visitor.stage.locator(".lab-mask")
    expect(visitor.stage.locator(".lab-chip")).to_have_text(re.compile(r"dog\d\d\.\d%"))
    visitor.fill("Opacity", 0.2)
    expect(mask).to_have_css("fill-opacity", "0.2")
    visitor.stage.locator(".lab-frame").hover()
    expect(visitor.stage.locator(".lab-tip")).to_contain_text(re.compile(r"dogConfidence \d+%"))
    labels = visitor.download("Label PNG", tmp_path)
    assert np.unique(Image.open(labels)).tolist() == [0, 18]
    visitor.choose("Score")
    visitor.give("Upload a true mask", labels)
    assert visitor.stat("miou") == 100
    visitor.choose("Compare")
    expect(visitor.stage.locator("figcaption b")).to_have_text(["DeconvNet", "FCN-8s", "Ensemble", "Merging"])
    visitor.choose("Inside")
    expect(visitor.stage.locator(".lab-network img")).to_have_count(31)
    visitor.choose("Masks")
    visitor.upload(saved(Image.new("RGB", (300, 200), "grey")))
    expect(visitor.stage).to_contain_text("No objects were found")
    visitor.press("Example: coffee")
    visitor.unfold("Proposals")
    visitor.choose("Use the detector's proposals")
    drag(visitor, (0.28, 0.04), (0.69, 0.76))
    visitor.settle()
    expect(visitor.stage.locator(".lab-chip")).to_contain_text(["drawn"])
    assert zipfile.ZipFile(visitor.download("Cut-outs", tmp_path)).namelist() == ["01-drawn.png"]
    visitor.choose("Street")
    expect(visitor.page.get_by_text("non-commercial use")).to_be_visible()
    assert mask.count() == 12


def test_fine_tune(visitor, tmp_path, saved, blotches, zipped):
    visitor.open("Fine-tune")
    bars = visitor.stage.locator(".lab-bars div")
    expect(bars).to_have_count(0)
    expect(visitor.stage.get_by_text("8 held out")).to_have_count(4)
    visitor.press("Ask ImageNet")
    expect(bars.first).to_contain_text("German shepherd")
    visitor.press("Your model")
    visitor.fill("Epochs", 3)
    visitor.press("Train")
    assert visitor.stat("accuracy") > 80
    expect(visitor.stage.locator(".js-plotly-plot")).to_have_count(3)
    expect(visitor.stage).to_contain_text("unlike every class")
    expect(bars).to_have_count(4)
    expect(bars.first).to_be_hidden()
    predicted, model = bars.all_text_contents(), visitor.download("Model", tmp_path)
    visitor.press("Reset")
    expect(bars).to_have_count(0)
    visitor.give("Open a saved model", model)
    assert bars.all_text_contents() == predicted
    expect(visitor.stage.locator("[data-stat=accuracy]")).to_have_count(0)
    visitor.give(
        "Upload a zip", zipped({f"{name}/{n}.png": blotches(10 * name + n) for name in range(7) for n in range(2)})
    )
    visitor.unfold("Add pictures class by class")
    visitor.fill("Class name", "<b>odd")
    visitor.give("Add pictures to this class", *(saved(blotches(100 + n), f"{n}.png") for n in range(3)))
    assert visitor.stat("classes") == 8
    visitor.fill("Epochs", 40)
    visitor.page.get_by_role("button", name="Train", exact=True).click()
    visitor.stage.locator("[data-stat=accuracy]").wait_for()
    visitor.button("Stop").click()
    visitor.settle()
    assert visitor.session("session.workspace.result('finetune', 'model').data.training.epochs.length") < 40
    expect(bars).to_have_count(8)
    expect(visitor.stage.locator(".ytick text").get_by_text("<b>odd")).to_have_count(1)


def test_gan(visit, app, tmp_path):
    visitor = visit()
    visitor.open("GAN")
    expect(visitor.stage.locator("img.nearest")).to_have_count(24)
    assert (
        Image.open(visitor.download("Grid as PNG", tmp_path)).tobytes()
        == Image.open(app.client().predict(api_name="/generate")).tobytes()
    )
    visitor.press("Walk with sample 5")
    visitor.fill("Walk from A to B", 0)
    assert visitor.page.evaluate(
        "document.querySelector('.lab-walk > img').src === document.querySelector('.lab-walk img').src"
    )
    visitor.choose("Train one live")
    visitor.session("session.edit('gan', { steps: 500 })")  # test_gan.py trains it to the end
    visitor.press("Train")
    assert (visitor.stat("steps"), 0 < visitor.stat("distance") < 1) == (500, True)
    expect(visitor.stage.locator(".heatmaplayer image")).to_have_count(1)
    visitor.choose("Faces (DCGAN)")
    visitor.press("New seed")
    visitor.choose("Train one live")
    expect(visitor.stage.locator(".lab-badge")).to_have_count(0)
    assert len(json.loads(visitor.download("Samples and losses as JSON", tmp_path).read_text())["samples"][0]) == 600
