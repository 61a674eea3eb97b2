"""The app under a stand-in for `spaces`, which forks, pickles and keeps a quota as the real package does."""

import re
from contextlib import contextmanager
from pathlib import Path

import pytest
from gradio_client import handle_file
from gradio_client.exceptions import AppError
from PIL import Image
from playwright.sync_api import expect

from benchmarks import driving
from benchmarks.driving import Visitor


@pytest.fixture(scope="module")
def quota(tmp_path_factory):
    (path := tmp_path_factory.mktemp("quota") / "seconds").write_text("120")
    return path


@pytest.fixture(scope="module")
def space(quota):
    variables = {"SPACES_ZERO_GPU": "true", "SPACE_ID": "ada/lab", "QUOTA_FILE": str(quota)}
    with driving.serve("--device", "cpu", PYTHONPATH=str(Path(__file__).with_name("forking")), **variables) as app:
        assert "GPU call" not in app.log
        yield app
        assert "Traceback" not in app.log, app.log


@contextmanager
def gpu_calls(space, count):
    """The list is filled with the seconds that each asked for."""
    start, asked = len(space.log), []
    yield asked
    asked += map(int, re.findall(r"GPU call: .* for (\d+) s", space.log[start:]))
    assert len(asked) == count, space.log[start:]


def test_each_endpoint_makes_one_call_at_most(space, dog, painting, zipped, saved, blotches):
    client, photo = space.client(), handle_file(dog.path)
    with gpu_calls(space, 1):
        assert client.predict(photo, api_name="/segment")[1] == {"18": "dog"}
    with gpu_calls(space, 1):
        labelled = {
            "a.png": dog.rgb(400),
            "b.png": blotches(0),
            "a.csv": "file,label,x1,y1,x2,y2\na.png,dog,18,11,367,293",
        }
        assert client.predict(handle_file(zipped(labelled)), api_name="/evaluate")["ap50"] == 1
    with gpu_calls(space, 0):
        assert client.predict(photo, iou=0.3, api_name="/detect")["detections"][0]["label"] == "dog"
        assert client.predict(photo, api_name="/classify")["label"] == "German shepherd"
        assert Image.open(client.predict(4, api_name="/generate")).size == (128, 128)
        with pytest.raises(AppError, match="Type 1 to"):
            client.predict(photo, "owlvit", prompts=",", api_name="/detect")
    with gpu_calls(space, 1):
        assert Image.open(client.predict(photo, api_name="/cutout")).getpixel((520, 330))[3] == 255
    with gpu_calls(space, 0):  # a click needs only the CPU
        cut = client.predict(photo, points="[[520, 330, 0]]", api_name="/cutout")
        assert Image.open(cut).getpixel((520, 330))[3] == 0
    with gpu_calls(space, 2):
        assert client.predict(photo, "street", api_name="/segment")[1]
        assert client.predict(photo, "owlvit", api_name="/detect")["detections"][0]["label"] == "dog"
    with gpu_calls(space, 1) as asked:
        options = {"size": 128, "quality": "draft", "region": "objects", "api_name": "/stylize"}
        assert (
            Image.open(
                client.predict(handle_file(painting.path.parent.parent / "photos/cat.jpg"), photo, **options)
            ).width
            == 128
        )
    assert asked[0] < 10
    tints = {
        f"{tint}/{n}.png": Image.blend(blotches(n), Image.new("RGB", (48, 32), tint), 0.8)
        for tint in ("red", "blue")
        for n in range(10)
    }
    with gpu_calls(space, 1):
        report, model = client.predict(handle_file(zipped(tints)), epochs=2, backbone="resnet18", api_name="/finetune")
    assert report["accuracy"] == 1
    with gpu_calls(space, 0):
        red = handle_file(saved(tints["red/0.png"]))
        assert client.predict(red, handle_file(model), api_name="/classify")["label"] == "red"


def test_teaching_is_one_call_and_so_is_its_detector(space, dog, zipped, saved):
    client, photo = space.client(), dog.rgb(200)
    archive = zipped({"a.png": photo, "a.csv": "file,label,x1,y1,x2,y2\na.png,Rex,9,5,184,146"})
    with gpu_calls(space, 1):
        report, model = client.predict(handle_file(archive), quality="quick", api_name="/train_detector")
    assert (report["ap50"], report["classes"]) == (None, {"Rex": None}) and "no score" in report["notes"][0]
    with gpu_calls(space, 1):
        found = client.predict(handle_file(saved(photo)), weights=handle_file(model), api_name="/detect")["detections"]
    assert [(each["label"], each["box"]) for each in found] == [("Rex", pytest.approx([9, 5, 184, 146], abs=8))]


def test_on_the_page_an_action_is_one_call_and_a_slider_none(space, browser, zipped, blotches):
    visitor = Visitor(browser, space.url + '?picture=horses&tab=style&settings={"size":128,"quality":"draft"}')
    with gpu_calls(space, 1):
        visitor.open("Style")
        visitor.press("Run")
    with gpu_calls(space, 1):
        visitor.open("Segment")
    with gpu_calls(space, 0):  # Segment's proposals are the same candidates
        visitor.open("Detect")
    with gpu_calls(space, 1):
        visitor.choose("Data set")
    with gpu_calls(space, 1):
        visitor.give("Add a zip", zipped({f"{n}.png": blotches(n) for n in range(5)}))
        assert visitor.stat("pictures") == 5
    with gpu_calls(space, 0):
        visitor.open("Segment")
        visitor.fill("Opacity", 1)
        visitor.open("Fine-tune")
        visitor.open("GAN")
        visitor.fill("Samples", 64)
        visitor.open("Style")
        visitor.control("Style weight").click(position={"x": 30, "y": 4})
        visitor.settle()
        visitor.open("Detect")
        visitor.fill("Overlap allowed (NMS IoU)", 0.9)
    visitor.press("Copy link")
    assert visitor.page.evaluate("navigator.clipboard.readText()").startswith("https://huggingface.co/spaces/ada/lab?")
    visitor.context.close()
    assert visitor.errors == []


def test_the_overview_is_one_call_and_that_of_the_opening_example_none(space, browser, dog, saved):
    with gpu_calls(space, 0):
        visitor = Visitor(browser, space.url)
        visitor.settle()
        expect(visitor.stage.locator(".lab-mask")).to_have_count(5)
    with gpu_calls(space, 1):
        visitor.upload(saved(dog.rgb(300).crop((0, 0, 300, 100))))
        expect(visitor.stage.locator(".lab-after")).to_be_visible()
    with gpu_calls(space, 0):
        visitor.stage.get_by_role("slider", name="Style weight").click(position={"x": 40, "y": 4})
        expect(visitor.button("Paint again")).to_be_visible()
        visitor.open("Detect")
        visitor.open("Segment")
    visitor.context.close()


def test_a_spent_quota_is_told_in_zerogpus_words(space, quota, browser, saved, blotches):
    quota.write_text("1")
    words = r"You have exceeded your GPU quota \(\d+s requested vs. 1s left\)"
    with pytest.raises(AppError, match=words):
        space.client().predict(handle_file(saved(blotches(99))), api_name="/detect")
    visitor = Visitor(browser, space.url + "?tab=anchors")
    visitor.upload(saved(blotches(98)))
    visitor.open("Detect")
    expect(visitor.stage.get_by_role("alert")).to_contain_text(re.compile(words))
    quota.write_text("120")
    visitor.press("Try again")
    expect(visitor.stage.get_by_role("alert")).to_have_count(0)
    visitor.context.close()
