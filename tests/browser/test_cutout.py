"""Segment's cut-outs and corrections, and zooming."""

import base64
import io
import json

import numpy as np
from gradio_client import handle_file
from PIL import Image
from playwright.sync_api import expect


def on_screen(visitor, x, y):
    """From fractions of the picture."""
    frame = visitor.stage.locator(".lab-frame").first.bounding_box()
    return frame["x"] + x * frame["width"], frame["y"] + y * frame["height"]


def shown_alpha(visitor):
    src = visitor.stage.locator(".lab-matted").get_attribute("src")
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(src.partition(",")[2]))))[..., 3]


def test_a_cut_out_is_corrected_kept_and_taken_away(visit, app, horses, drag, tmp_path):
    visitor = visit("?tab=segment")
    visitor.choose("Cut out")
    expect(visitor.stage).to_contain_text("SAM 2.1's mask · matted edges")
    through_the_api = Image.open(app.client().predict(handle_file(horses.path), api_name="/cutout"))
    assert Image.open(visitor.download("PNG", tmp_path)).tobytes() == through_the_api.tobytes()
    visitor.press("Start empty")
    visitor.page.mouse.dblclick(*on_screen(visitor, 0.75, 0.5))
    visitor.settle()
    expect(visitor.stage.locator(".lab-chip[aria-pressed=true]")).to_have_text("horse 5")
    whole = shown_alpha(visitor)
    visitor.choose("Erase")
    drag(visitor, (0.75, 0.4), (0.75, 0.6))
    visitor.settle()
    erased = shown_alpha(visitor)
    assert erased.sum() < whole.sum()
    visitor.choose("Remove")
    visitor.page.mouse.click(*on_screen(visitor, 0.81, 0.5))
    visitor.settle()
    assert shown_alpha(visitor).sum() < erased.sum()
    visitor.press("Undo")
    visitor.reload()
    assert (np.asarray(Image.open(visitor.download("Cropped", tmp_path)))[..., 3] == erased).all()
    visitor.unfold("Edges, network")
    assert np.asarray(Image.open(visitor.download("Label PNG", tmp_path)))[332, [768, 830, 300]].tolist() == [0, 19, 0]

    visitor.open("Style")
    visitor.session("session.edit('style', { size: 128, quality: 'draft', region: 'objects' })")
    visitor.press("Run")
    expect(visitor.stage.locator(".lab-badge")).to_have_count(0)
    painted = np.asarray(Image.open(visitor.download("PNG with its settings", tmp_path)), int)
    is_painted = np.abs(painted - np.asarray(horses.rgb(128))).max(2) > 0
    assert is_painted[41, 104] and not is_painted[:, :64].any()


def test_detects_words_a_score_and_removing_a_false_object(visit, tmp_path):
    visitor = visit('?tab=detect&picture=mariachi&settings={"model":"owlvit","prompts":"trumpet","score":0.1}')
    visitor.open("Segment")
    expect(visitor.control("Find by name instead")).to_have_value("trumpet")
    count = visitor.stat("objects")
    visitor.stage.get_by_role("button", name="trumpet", exact=True).first.press("Enter")
    visitor.press("Remove this trumpet")
    assert len(json.loads(visitor.download("COCO JSON", tmp_path).read_text())["annotations"]) == count - 1
    visitor.press("Bring back 1")
    visitor.fill("Least score for a name", 0.9)
    expect(visitor.stage).to_contain_text("matched nothing")
    visitor.fill("Find by name instead", "")
    expect(visitor.control("Least score for a name")).to_be_hidden()


def test_a_figure_zooms_to_the_photos_own_pixels(visit, saved):
    stripes = np.zeros((2000, 3000), np.uint8)
    stripes[:, ::2] = 255  # which any reduced copy shows as grey
    visitor = visit("?tab=anchors")
    visitor.upload(saved(Image.fromarray(stripes)))
    fixed = on_screen(visitor, 0.3, 0.6)
    visitor.page.mouse.move(*fixed)
    for _ in range(5):
        visitor.page.mouse.wheel(0, -200)
    visitor.stage.locator(".lab-close-up").wait_for()
    assert np.allclose(on_screen(visitor, 0.3, 0.6), fixed, atol=12)
    seen = Image.open(io.BytesIO(visitor.page.screenshot(clip={"x": 200, "y": 200, "width": 60, "height": 9})))
    assert np.asarray(seen.convert("L")).std() > 60
    point = visitor.session("session.workspace.settings('anchors').x")
    visitor.page.mouse.down()
    visitor.page.mouse.move(fixed[0] + 50, fixed[1], steps=4)
    visitor.page.mouse.up()
    assert np.allclose(on_screen(visitor, 0.3, 0.6), (fixed[0] + 50, fixed[1]), atol=12)
    assert visitor.session("session.workspace.settings('anchors').x") == point  # a pan is no click


def test_two_fingers_zoom_and_draw_nothing(visit):
    visitor = visit('?tab=segment&settings={"view":"cutout"}', width=390, height=720, has_touch=True, is_mobile=True)
    touch, (x, y) = visitor.context.new_cdp_session(visitor.page), on_screen(visitor, 0.5, 0.5)
    width = visitor.stage.locator(".lab-frame").bounding_box()["width"]
    for kind, offsets in (
        ("Start", [-20]),
        ("Start", [-20, 20]),
        ("Move", [-40, 40]),
        ("Move", [-60, 60]),
        ("End", []),
    ):
        points = [{"x": x + offset, "y": y, "id": number} for number, offset in enumerate(offsets)]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    visitor.page.wait_for_timeout(100)
    assert visitor.stage.locator(".lab-frame").bounding_box()["width"] > 2.5 * width
    assert visitor.session("session.workspace.settings('segment').steps") is None
