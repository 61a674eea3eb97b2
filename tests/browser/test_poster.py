"""Sharpening, the sliders' guess, and posters."""

import json

from PIL import Image
from playwright.sync_api import expect


def test_a_run_is_sharpened_and_its_poster_outlives_a_slider(visit, saved, horses, tmp_path):
    visitor = visit('?v=3&tab=style&settings={"size":384,"quality":"draft"}')
    visitor.upload(saved(horses.rgb().crop((0, 250, 1024, 400))))  # a narrow one is quick
    visitor.press("Run")
    assert int(visitor.stage.locator("[data-stat=size] b").inner_text().partition("×")[0]) >= 1024
    visitor.unfold("Poster")
    visitor.select("Poster's long side", "2048")
    expect(visitor.control("Poster's long side")).to_contain_text("2048 px · 17×3 cm")
    visitor.press("Make the poster")
    expect(visitor.stage.locator("[data-stat=poster] b")).to_have_text("2048×300")
    visitor.stage.locator(".lab-frame").hover()
    visitor.button("Zoom to the photo's own pixels").click()
    visitor.stage.locator(".lab-close-up").wait_for()

    slider = visitor.control("Style weight")
    slider.hover(position={"x": 30, "y": 4})
    visitor.page.mouse.down()
    slider.hover(position={"x": 60, "y": 4})
    expect(visitor.stage.locator(".lab-direction")).to_be_visible()
    expect(visitor.stage.get_by_role("progressbar")).to_have_count(0)
    visitor.page.mouse.up()
    expect(visitor.stage.locator(".lab-direction")).to_be_hidden(timeout=30_000)
    visitor.settle()
    visitor.stage.get_by_role("button", name="Poster").click()
    expect(visitor.stage.locator(".lab-badge")).to_have_text("Made with earlier settings")
    poster = Image.open(visitor.download("Poster JPEG", tmp_path))
    assert (poster.size, json.loads(poster.info["comment"])["style_weight"]) == ((2048, 300), 5)
