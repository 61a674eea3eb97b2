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
        through_the_api = app.client().predict(handle_file(dog.path), api_name="/augment")
        assert Image.open(archive.open("sample-08.png")).tobytes() == Image.open(through_the_api[7]).tobytes()
    visitor.changing(visitor.button("New seed").click)
    assert shown() != first
    visitor.changing(lambda: visitor.control("Add a step").select_option("rotate"))
    visitor.changing(lambda: visitor.control("Rotate: Up to (degrees)").fill("90"))
    visitor.changing(visitor.button("Earlier").click)
    expect(visitor.stage.locator(".lab-gallery figcaption").first).to_contain_text("Rotate")
    recipe = visitor.download("Recipe", tmp_path)
    assert json.loads(recipe.read_text())["steps"][-2] == {"op": "rotate", "p": 1, "degrees": 90}
    assert "RandomRotation(degrees=(-90.0, 90.0)" in visitor.download("Python code", tmp_path).read_text()
    edited = visitor.page.evaluate("Lab.tabs.augment.settings.steps")
    visitor.changing(visitor.button("Reset").click)
    assert shown() == first
    expect(visitor.control("Seed")).to_have_value("0")
    visitor.unfold("Labels, size and count")
    visitor.changing(lambda: visitor.give("Open a saved recipe", recipe))
    assert json.loads(visitor.page.evaluate("Lab.tabs.augment.settings.steps")) == json.loads(edited)
    visitor.choose("Masks")
    expect(visitor.stage.locator(".lab-gallery .lab-mask")).to_have_count(8)
    with zipfile.ZipFile(visitor.download("Samples", tmp_path)) as archive:
        assert len(json.loads(archive.read("labels.json"))["annotations"]) == 8
    visitor.choose("Uploaded")
    visitor.changing(lambda: visitor.give("Upload labels", saved(VOC_LABEL, "a.xml")))
    expect(visitor.stage).to_contain_text("These labels name another picture, “a”")
    expect(visitor.stage.locator(".lab-box")).to_have_count(0)
    visitor.changing(visitor.button("Use them anyway").click)
    visitor.stage.locator(".lab-tile").first.click()
    expect(visitor.page.locator("dialog .lab-tag")).to_have_text("<i>rex")
    visitor.page.keyboard.press("Escape")
    visitor.choose("Sweep")
    expect(visitor.stage.locator(".lab-gallery figcaption").last).to_have_text("Up to (degrees) 180")


def test_anchors(visitor, drag, saved, tmp_path):
    visitor.open("Anchors")
    assert visitor.stat("count") == 1024 * 768 * 5
    visitor.changing(lambda: drag(visitor, (0.25, 0.25), (0.25, 0.25)))
    expect(visitor.stage).to_contain_text(re.compile(r"Pixel \(25\d, 19\d\)"))
    visitor.changing(lambda: visitor.control("Ratios").fill("1,5"))
    expect(visitor.stage.get_by_role("alert")).to_contain_text("could be one ratio or two")
    visitor.changing(lambda: visitor.control("Ratios").fill("1:2"))
    expect(visitor.stage.locator("rect")).to_have_count(3)
    visitor.choose("Multiscale")
    assert visitor.stat("count") == 63
    visitor.changing(visitor.button("SSD300 levels").click)
    assert visitor.stat("count") == 8732
    visitor.choose("Label")
    positives = visitor.stat("positive")
    assert sum(map(bool, json.loads(visitor.download("Anchors as JSON", tmp_path).read_text())["labels"])) == positives
    visitor.slide("Positive from IoU", 0.3)
    assert visitor.stat("positive") > positives > visitor.stat("forced") == 1
    visitor.changing(lambda: drag(visitor, (0.1, 0.1), (0.3, 0.3)))
    assert visitor.stat("forced") == 2
    visitor.changing(lambda: drag(visitor, (0.11, 0.11), (0.21, 0.11)))
    assert json.loads(visitor.page.evaluate("Lab.tabs.anchors.settings.boxes"))[1][0] == pytest.approx(205, abs=4)
    visitor.changing(visitor.button("Delete this box").click)
    assert visitor.stat("forced") == 1
    visitor.choose("Heat map of each cell's best IoU")
    assert visitor.stage.locator("rect").count() > 38 * 38
    visitor.changing(
        lambda: visitor.page.locator("#tab-anchors input[type=file]").first.set_input_files(saved(VOC_LABEL, "a.xml"))
    )
    visitor.changing(visitor.button("Use them anyway").click)
    expect(visitor.stage.locator(".lab-grip")).to_have_text("<i>rex")
    visitor.choose("Fit")
    labels = saved("0 0.5 0.5 0.05 0.05\n" * 9, "a.txt")
    visitor.changing(lambda: visitor.give("Upload labels", labels))
    expect(visitor.stage.get_by_role("alert")).to_contain_text("how large their pictures are")
    visitor.changing(lambda: visitor.control("Picture size, for labels without pictures").fill("640x480"))
    expect(visitor.stage.locator(".lab-understood")).to_contain_text("YOLO · 1 picture · 9 boxes")
    expect(visitor.stage.locator("[data-stat=coverage] b")).to_have_text("0% → 100%")
    visitor.changing(visitor.button("Apply").click)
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
        visitor.slide("NMS IoU threshold", iou)
        assert wanted(visitor.stat("kept"))
    visitor.slide("Score threshold", 0.2)
    assert [url for url in visitor.requests[asked:] if "/queue/join" in url] == []
    visitor.slide("NMS IoU threshold", 0.4)
    visitor.unfold("Suppression and tiles")
    for method in ("Soft, linear", "Soft, Gaussian", "DIoU", "Hard"):
        visitor.select("NMS method", method)
        exported = json.loads(visitor.download("COCO JSON", tmp_path).read_text())["annotations"]
        drawn = visitor.stage.locator(".kept").evaluate_all(
            "(boxes) => boxes.map((box) => Number(box.getAttribute('x')))"
        )
        assert sorted(drawn) == sorted(note["bbox"][0] for note in exported)
    visitor.changing(visitor.stage.get_by_role("button", name="horse").click)
    assert "horse," not in visitor.download("CSV", tmp_path).read_text()


def test_labels_stay_inside_and_apart_in_a_crowd(visit):
    visitor = visit("?picture=orchestra")
    visitor.open("Detect")
    visitor.slide("Score threshold", 0.1)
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


def test_the_other_detectors_the_camera_and_a_batch(visitor, horses, dog):
    visitor.open("Detect")
    visitor.choose("SSD")
    expect(visitor.slider("Score threshold")).to_have_value("0.35")
    visitor.stage.locator(".lab-frame").hover()
    expect(visitor.stage.locator(".lab-tip:visible")).to_contain_text(
        re.compile(r"Anchor in cell \(\d, \d\) of the \d×\d map")
    )
    visitor.choose("OWL-ViT")
    prompt = visitor.page.get_by_label("What to find")
    prompt.fill("<b>dog</b>")
    visitor.changing(lambda: prompt.press("Enter"))
    visitor.slide("Score threshold", 0.01)
    expect(visitor.stage.locator(".lab-tag").first).to_contain_text("<b>dog</b>")
    visitor.unfold("Camera and many pictures")
    visitor.button("live camera").click()
    visitor.page.wait_for_function("Lab.tabs.detect.camera?.rate > 0")
    expect(visitor.stage.locator("video")).to_be_visible()
    visitor.button("live camera").click()
    expect(visitor.stage.locator(".lab-tag").first).to_contain_text("dog", timeout=30_000)
    with visitor.page.expect_download() as download:
        visitor.give("several pictures", horses.path, dog.path)
    assert {"previews/dog.jpg", "labels/horses.txt", "detections.json"} < set(
        zipfile.ZipFile(download.value.path()).namelist()
    )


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
    visitor.slide("Size", 128)
    visitor.choose("Draft")
    visitor.changing(visitor.button("Run").click)
    expect(visitor.stage.locator(".js-plotly-plot .scatterlayer .trace")).to_have_count(3)
    files = handle_file(dog.path), handle_file(painting.path)
    expected = Image.open(app.client().predict(*files, size=128, quality="draft", api_name="/stylize"))
    downloaded = Image.open(visitor.download("PNG with its settings", tmp_path))
    assert (downloaded.text, downloaded.tobytes()) == (expected.text, expected.tobytes())
    before = after.get_attribute("src")
    visitor.slider("Style weight").click(position={"x": 30, "y": 4})
    expect(after).not_to_have_attribute("src", before, timeout=30_000)
    visitor.settle()
    visitor.unfold("Strokes, colours and region")
    before = after.get_attribute("src")
    visitor.choose("Objects")
    assert after.get_attribute("src") != before
    visitor.changing(visitor.button("Weak to strong").click)
    visitor.changing(visitor.button("Style 7.5").click)
    expect(visitor.slider("Style weight")).to_have_value("7.5")
    visitor.changing(lambda: visitor.give("Upload a painting", dog.path))
    expect(after).to_be_hidden()
    expect(visitor.stage.get_by_alt_text("dog.jpg")).to_be_visible()


def test_segment(visitor, drag, saved, tmp_path):
    visitor.open("Segment")
    mask = visitor.stage.locator(".lab-mask")
    expect(visitor.stage.locator(".lab-chip")).to_have_text(re.compile(r"dog\d\d\.\d%"))
    visitor.slide("Opacity", 0.2)
    expect(mask).to_have_css("fill-opacity", "0.2")
    visitor.stage.locator(".lab-frame").hover()
    expect(visitor.stage.locator(".lab-tip")).to_contain_text(re.compile(r"dogConfidence \d+%"))
    labels = visitor.download("Label PNG", tmp_path)
    assert np.unique(Image.open(labels)).tolist() == [0, 18]
    visitor.choose("Score")
    visitor.changing(lambda: visitor.give("Upload a true mask", labels))
    assert visitor.stat("miou") == 100
    visitor.choose("Compare")
    expect(visitor.stage.locator("figcaption b")).to_have_text(["DeconvNet", "FCN-8s", "Ensemble", "Merging"])
    visitor.choose("Inside")
    expect(visitor.stage.locator("figure")).to_have_count(25)
    visitor.choose("Masks")
    visitor.upload(saved(Image.new("RGB", (300, 200), "grey")))
    expect(visitor.stage).to_contain_text("No objects were found")
    visitor.changing(visitor.button("Example: coffee").click)
    visitor.unfold("Proposals")
    visitor.choose("Use the detector's proposals")
    visitor.changing(lambda: drag(visitor, (0.28, 0.04), (0.69, 0.76)))
    expect(visitor.stage.locator(".lab-chip")).to_contain_text(["drawn"])
    assert zipfile.ZipFile(visitor.download("Cut-outs", tmp_path)).namelist() == ["01-drawn.png"]
    visitor.choose("Street")
    expect(visitor.page.get_by_text("non-commercial use")).to_be_visible()
    assert mask.count() == 12


def test_fine_tune(visitor, tmp_path, saved, blotches, zipped):
    visitor.open("Fine-tune")
    bars = visitor.stage.locator(".lab-bars div")
    expect(bars.first).to_contain_text("German shepherd")
    visitor.slide("Epochs", 3)
    visitor.changing(visitor.page.get_by_role("button", name="Train", exact=True).click)
    assert visitor.stat("accuracy") > 80
    expect(visitor.stage.locator(".js-plotly-plot")).to_have_count(3)
    expect(bars).to_have_count(4)
    predicted, model = bars.all_inner_texts(), visitor.download("Model", tmp_path)
    visitor.changing(visitor.button("Reset").click)
    expect(bars).to_have_count(5)
    visitor.changing(lambda: visitor.give("Open a saved model", model))
    assert bars.all_inner_texts() == predicted
    visitor.changing(
        lambda: visitor.give(
            "Upload a zip", zipped({f"{name}/{n}.png": blotches(10 * name + n) for name in range(7) for n in range(2)})
        )
    )
    visitor.unfold("Add pictures class by class")
    visitor.changing(lambda: visitor.control("Class name").fill("<b>odd"))
    visitor.changing(
        lambda: visitor.give("Add pictures to this class", *(saved(blotches(100 + n), f"{n}.png") for n in range(3)))
    )
    assert visitor.stat("classes") == 8
    visitor.slide("Epochs", 40)
    visitor.page.get_by_role("button", name="Train", exact=True).click()
    visitor.stage.locator("[data-stat=accuracy]").wait_for()
    visitor.button("Stop").click()
    visitor.settle()
    assert visitor.page.evaluate("Lab.tabs.finetune.job.epochs.length") < 40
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
    visitor.changing(visitor.button("Walk with sample 5").click)
    visitor.slide("Walk from A to B", 0)
    assert visitor.page.evaluate("document.querySelector('.lab-walk > img').src === Lab.tabs.gan.data.walk[0]")
    visitor.choose("2-D, live")
    visitor.changing(visitor.page.get_by_role("button", name="Train", exact=True).click)
    assert visitor.stat("distance") < 0.06
    expect(visitor.stage.locator(".heatmaplayer image")).to_have_count(1)
    assert len(json.loads(visitor.download("Samples and losses as JSON", tmp_path).read_text())["samples"][0]) == 600
