"""Fine-tune > Detector, in the real page."""

import json
import zipfile

import pytest
from gradio_client import handle_file
from playwright.sync_api import expect

from pipelines.networks.models import ASSETS

DETECTOR = '?v=2&tab=finetune&settings={"view":"detector"}'


def labels(visitor, tmp_path):
    """As they download: each picture's names and boxes."""
    document = json.loads(visitor.download("COCO", tmp_path).read_text())
    names = {each["id"]: each["name"] for each in document["categories"]}
    return {
        image["file_name"]: [
            (names[each["category_id"]], pytest.approx(each["bbox"], abs=2))
            for each in document["annotations"]
            if each["image_id"] == image["id"]
        ]
        for image in document["images"]
    }


def test_photos_are_labelled_by_pointer_and_key_and_nothing_is_lost(visit, drag, saved, blotches, dog, tmp_path):
    visitor = visit(DETECTOR)
    keys, photos = visitor.page.keyboard, [saved(blotches(n, (400, 300)), f"{n}.png") for n in range(3)]
    visitor.give("Add photos", *photos)
    visitor.press("Train")
    expect(visitor.stage.get_by_role("alert")).to_contain_text("no box to learn from")
    visitor.choose("Label")
    drag(visitor, (0.1, 0.1), (0.5, 0.5))
    visitor.stage.get_by_label("Name of the class object").fill("<b>mug")
    keys.press("Enter")
    visitor.stage.get_by_label("New class").fill("чашка")
    keys.press("Enter")
    drag(visitor, (0.6, 0.6), (0.9, 0.9))
    drag(visitor, (0.3, 0.3), (0.3, 0.3))  # select, resize, move
    drag(visitor, (0.5, 0.5), (0.4, 0.4))
    drag(visitor, (0.3, 0.3), (0.35, 0.3))
    for key in ("2", "Delete", "z", "z", "ArrowRight", "e", "ArrowRight"):
        keys.press(key)
    expected = {"0.png": [("<b>mug", [60, 30, 120, 90]), ("чашка", [240, 180, 120, 90])], "1.png": []}
    assert labels(visitor, tmp_path) == expected

    visitor.give("Add photos", saved(dog.rgb(400), "dog.png"))
    expect(visitor.stage).to_contain_text("DETR suggests 1, model-labelled")
    visitor.reload()
    assert labels(visitor, tmp_path) == expected and visitor.stat("labelled") == 2
    keys.press("a")
    assert [name for name, _ in labels(visitor, tmp_path)["dog.png"]] == ["dog"]
    assert zipfile.ZipFile(visitor.download("YOLO", tmp_path)).read("classes.txt").decode() == "<b>mug\nчашка\ndog\n"

    visitor.press("Copy link")
    assert "mug" not in visitor.page.evaluate("navigator.clipboard.readText()")
    visitor.choose("Classifier")
    visitor.fill("Epochs", 2)
    visitor.press("Reset")
    visitor.choose("Detector")
    assert visitor.stat("boxes") == 3
    visitor.press("Reset")
    visitor.press("Undo")
    assert visitor.stat("boxes") == 3


def test_the_browser_asks_before_it_closes_on_boxes_that_are_not_downloaded(visit, drag, saved, blotches, tmp_path):
    visitor, asked = visit(DETECTOR), []
    visitor.give("Add photos", saved(blotches(0, (400, 300))))
    visitor.page.on("dialog", lambda dialog: asked.append(dialog.type) or dialog.accept())
    visitor.reload()
    drag(visitor, (0.1, 0.1), (0.5, 0.5))
    labels(visitor, tmp_path)
    visitor.reload()
    assert asked == []
    drag(visitor, (0.6, 0.6), (0.9, 0.9))
    with visitor.page.expect_event("dialog"):
        visitor.page.close(run_before_unload=True)
    assert asked == ["beforeunload"]


def test_the_example_is_taught_and_works_in_every_tab(visit, app, tmp_path):
    visitor = visit(DETECTOR)
    expect(visitor.stage).to_contain_text("DETR finds nothing here")
    expect(visitor.stage).to_contain_text("no medical tool")
    visitor.button("Train").dblclick()
    visitor.stage.locator("[data-stat=ap50]").wait_for()
    visitor.press("Stop")
    expect(visitor.stage).to_contain_text("Stopped early")
    visitor.reload()
    assert visitor.stat("ap50") > 40
    model = visitor.download("Model", tmp_path)
    report = visitor.download("Save report", tmp_path).read_text()
    assert "BloodImage" in report and not any(
        token in report for token in visitor.session("session.workspace.tokens()")
    )

    visitor.button("Use it in Detect").click()
    expect(visitor.stage.locator("[data-stat=kept]")).to_be_visible(timeout=30_000)
    shown = json.loads(visitor.download("COCO JSON", tmp_path).read_text())["annotations"]
    with zipfile.ZipFile(ASSETS / "blood-cells.zip") as example:
        photo = example.extract(f"JPEGImages/{visitor.picture['name']}", tmp_path)
    found = app.client().predict(handle_file(photo), weights=handle_file(model), api_name="/detect")["detections"]
    assert [each["bbox"][:2] for each in shown] == [pytest.approx(each["box"][:2], abs=0.02) for each in found]
    assert len(found) > 5
    visitor.stage.locator("tbody tr").first.hover()
    expect(visitor.stage).to_contain_text("Anchor in cell")
    visitor.unfold("Camera")
    visitor.button("Start or stop").click()
    expect(visitor.stage).to_contain_text("frames a second", timeout=30_000)
    expect(visitor.control("Detector")).to_have_value("taught")

    for button, words in (("In Segment", "RBC"), ("In Anchors", "28×28")):
        visitor.open("Fine-tune")
        visitor.button(button).click()
        expect(visitor.page.locator(f"#tab-{button[3:].lower()}")).to_contain_text(words, timeout=30_000)
    visitor.open("Fine-tune")
    visitor.press("Reset")
    visitor.open("Detect")
    expect(visitor.stage.locator(".lab-notice.note").first).to_contain_text("No taught detector is ready")
    visitor.press("Teach or open")
    visitor.give("Open a saved detector", model)
    expect(visitor.stage).to_contain_text("opened from detector.safetensors")
    visitor.open("Detect")
    assert visitor.stat("kept") == len(found)


def test_the_labelled_example_is_scored_and_its_classes_can_be_taught(visit):
    visitor = visit('?v=2&tab=detect&settings={"view":"set","model":"ssd","score":0.35}')
    visitor.press("Show a labelled example")
    expect(visitor.stage).to_contain_text("predictions are model-labelled")
    assert visitor.stat("pictures") == 20 and visitor.stat("ap50") > 80
    visitor.control("Detector").select_option("ssd")
    visitor.button("Teach them").click()
    expect(visitor.page.locator("#tab-finetune [data-stat=labelled] b")).to_have_text("72")
