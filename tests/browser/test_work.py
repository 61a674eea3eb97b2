"""Nothing that a visitor made or brought is lost, and a download or a report is what the screen shows."""

import base64
import json
import random
import re
import shutil
from contextlib import ExitStack

import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks import driving
from benchmarks.driving import Visitor
from components.tabs import style
from components.tabs.drawn import inline

SMALL_STYLE = '?tab=style&settings={"size":128,"quality":"draft"}'


def on_screen(visitor):
    after = visitor.stage.locator(".lab-after:visible")
    return after.get_attribute("src") if after.count() else None


def is_the_same(src, path):
    """Sent as a result or as a preview, the file gives the very bytes that are on screen."""
    image = Image.open(path).convert("RGB")
    return src in (
        inline(image, "WEBP", quality=style.FINAL_QUALITY),
        inline(image, "WEBP", style.PREVIEW_SIDE, style.PREVIEW_QUALITY),
    )


def reported(visitor, folder):
    text = visitor.download("Save report", folder).read_text()
    return json.loads(re.search(r'id="report">(.*?)</script>', text)[1])["parts"]


def test_a_style_result_outlives_other_pictures_a_reload_and_a_reset(visit, dog, tmp_path):
    visitor = visit(SMALL_STYLE)
    visitor.give("Upload a painting", dog.path)
    visitor.button("Run").dblclick()
    visitor.settle()
    painted = on_screen(visitor)
    expect(visitor.stage.locator(".lab-badge")).to_have_count(0)
    for away, back in (("Example: cat", "Example: horses"), ("The Scream", "dog.jpg")):
        visitor.press(away)
        assert on_screen(visitor) is None
        visitor.press(back)
        assert on_screen(visitor) == painted
    visitor.choose("Fine")
    visitor.button("Light or dark").click()
    visitor.reload()
    expect(visitor.stage.locator(".lab-after")).to_have_attribute("src", painted)
    expect(visitor.stage.locator(".lab-badge")).to_have_text("Made with earlier settings")
    expect(visitor.page.locator("body")).to_have_class(re.compile("dark"))
    visitor.press("Reset")
    assert on_screen(visitor) is None
    visitor.stage.get_by_role("status").get_by_role("button", name="Undo").click()
    saved = visitor.download("PNG with its settings", tmp_path)
    assert (is_the_same(painted, saved), json.loads(Image.open(saved).text["visionlab-style"])["quality"]) == (
        True,
        "draft",
    )


def test_a_download_during_a_run_is_the_preview_on_screen(visit, tmp_path):
    visitor = visit('?tab=style&settings={"size":384,"quality":"fine"}')
    visitor.button("Run").click()
    visitor.stage.locator(".lab-after").wait_for()
    click = "(button) => { button.click(); return document.querySelector('.lab-after').src }"
    with visitor.page.expect_download() as download:
        shown = visitor.button("PNG with its settings").evaluate(click)
    assert is_the_same(shown, download.value.path())
    visitor.reload()  # which interrupts it
    expect(visitor.stage.locator(".lab-badge")).to_have_text("Stopped early")
    assert is_the_same(on_screen(visitor), visitor.download("PNG with its settings", tmp_path))


def test_a_report_has_this_pictures_tabs_and_others_only_by_choice(visit, tmp_path):
    visitor = visit()
    for title in ("Anchors", "Detect", "Segment"):
        visitor.open(title)
    visitor.press("Example: dog")
    visitor.press("Example: horses")
    visitor.reload()
    visitor.open("Anchors")
    visitor.fill("Sizes", "huge")  # a tab in error is reported with the settings that made what it shows
    (part,) = reported(visitor, tmp_path)
    assert [tab["name"] for tab in part["tabs"]] == ["augment", "anchors", "detect", "segment"]
    assert part["tabs"][1]["settings"]["sizes"] == "0.75, 0.5, 0.25"
    visitor.button("Add other pictures").click()
    visitor.page.get_by_label("dog.jpg").check()
    assert "dog.jpg" in visitor.download("Save this report", tmp_path).read_text()


def test_classes_can_be_corrected_and_survive(visit, app, saved, zipped, blotches):
    visitor = visit("?tab=finetune")
    photos = [saved(blotches(number), f"own-{number}.png") for number in range(6)]
    names = visitor.stage.locator(".lab-classes .lab-name")
    visitor.unfold("Add pictures class by class")
    visitor.fill("Class name", "cts")
    held = []
    visitor.page.route("**/gradio_api/upload", lambda route: held.append(route), times=1)
    visitor.give("Add pictures to this class", *photos[:3], wait=False)
    expect(visitor.stage.get_by_role("progressbar")).to_contain_text("Uploading 3 files")
    visitor.control("Class name").fill("dogs")
    visitor.page.unroute("**/gradio_api/upload")
    visitor.settle()
    visitor.give("Add pictures to this class", *photos[3:])
    names.first.fill("cats")
    names.first.blur()
    visitor.stage.get_by_role("button", name="Leave out own-5.png").click()
    visitor.fill("Class name", "junk")
    visitor.give("Add pictures to this class", saved("junk", "damaged.zip"))
    expect(visitor.stage.get_by_role("alert")).to_contain_text("is not a zip")
    visitor.reload()
    assert (names.evaluate_all("(all) => all.map((each) => each.value)"), visitor.stat("pictures")) == (
        ["cats", "dogs"],
        5,
    )
    visitor.give("Upload a zip", zipped({f"{name}/{n}.png": blotches(n) for name in "abc" for n in range(2)}))
    visitor.press("Remove the class c")
    assert visitor.stat("classes") == 2
    visitor.press("Undo")
    visitor.press("Undo")
    expect(names.first).to_have_value("cats")

    shutil.rmtree(next((app.folder / "cache").rglob("own-0.png")).parents[1])
    visitor.press("Train")
    expect(visitor.stage.get_by_role("status")).to_contain_text("no longer has your class “cats”")
    visitor.unfold("Add pictures class by class")
    visitor.fill("Class name", "cats")
    visitor.give("Add pictures to this class", *photos[:3])
    assert (visitor.stat("classes"), visitor.stage.get_by_role("alert").count()) == (2, 0)


def test_a_name_that_matches_nothing_says_so(visit):
    visitor = visit("?tab=segment&picture=mariachi")
    visitor.fill("Find by name instead", "trumpet")
    visitor.press("Example: horses")
    expect(visitor.stage).to_contain_text("“trumpet” matched nothing")
    expect(visitor.control("Find by name instead")).to_be_in_viewport()


def test_a_link_to_what_is_gone_says_so_for_good(visit):
    visitor = visit(f'?v=2&tab=style&picture={"0" * 32}&settings={{"painting":"{"1" * 32}"}}')
    visitor.open("Detect")
    expect(visitor.stage.get_by_role("status")).to_have_text(
        [re.compile("link's picture"), re.compile("link's painting")]
    )


def test_clear_my_work(visitor, app, saved, blotches):
    visitor.upload(saved(blotches(5), "private.png"))
    visitor.fill("Seed", "9")
    visitor.button("Clear my work").click()
    visitor.button("Clear it all").click()
    visitor.open("Augment")
    expect(visitor.control("Seed")).to_have_value("0")
    visitor.reload()
    assert (visitor.picture["name"], list((app.folder / "cache").rglob("private.png"))) == ("horses.jpg", [])
    assert "private" not in visitor.page.evaluate("JSON.stringify([sessionStorage, localStorage])")


@pytest.mark.parametrize("title", ["Augment", "Anchors", "Detect", "Style", "Segment", "Fine-tune", "GAN"])
def test_on_a_phone_the_result_stays_in_view_and_targets_are_large(visit, title):
    visitor = visit(width=390, height=720, has_touch=True, is_mobile=True)
    visitor.open(title)
    visitor.page.evaluate("document.querySelectorAll('details').forEach((fold) => { fold.open = true })")
    measure = """(all) => all.filter((each) => each.checkVisibility()).flatMap((each) => {
        const target = each.matches("[type=checkbox], [type=radio]") ? each.parentElement : each;
        target.scrollIntoView({ block: "nearest", inline: "nearest" });
        const { width, height, top, bottom } = target.getBoundingClientRect();
        const stage = document.querySelector(".lab-tab:not([hidden]) .lab-stage").getBoundingClientRect();
        const isBeside = !each.closest(".lab-panel") || (stage.top >= -1 && top >= stage.bottom - 1 && bottom <= 721);
        return Math.min(width, height) >= 43.5 && isBeside ? [] : [each.outerHTML.slice(0, 90)];
    })"""
    targets = ":is(header, .lab-head, .lab-foot, .lab-panel) :is(button, input, select, summary)"
    assert visitor.page.locator(targets).evaluate_all(measure) == []


@pytest.mark.parametrize("seed", [1])
def test_after_a_random_walk_screen_download_and_report_agree(browser, saved, blotches, tmp_path, seed):
    chance, port, servers = random.Random(seed), driving.free_port(), ExitStack()
    with servers:
        visitor = Visitor(browser, servers.enter_context(driving.serve(port=port)).url + SMALL_STYLE)

        def restart():
            servers.close()
            expect(visitor.stage.get_by_role("alert").first).to_contain_text("cannot be reached", timeout=30_000)
            expect(visitor.page.locator(".lab-status")).to_have_text("Server down")
            servers.enter_context(driving.serve(port=port))
            expect(visitor.page.locator(".lab-status")).not_to_have_text("Server down", timeout=30_000)

        def reset_and_undo():
            visitor.press("Reset")
            visitor.press("Undo")

        def run_and_stop():
            visitor.button("Run").click()
            visitor.page.wait_for_timeout(chance.uniform(0, 900))
            visitor.session("session.jobs.stop('style')")

        actions = [
            *[lambda: visitor.button("Run").click()] * 3,
            lambda: visitor.button(f"Example: {chance.choice(['horses', 'dog'])}").click(),
            lambda: visitor.button(chance.choice(["The Starry Night", "The Scream"])).click(),
            lambda: visitor.upload(saved(blotches(chance.randrange(2), (200, 150)))),
            lambda: visitor.fill("Style weight", chance.randrange(1, 10)),
            lambda: (visitor.open("Anchors"), visitor.open("Style")),
            run_and_stop,
            reset_and_undo,
            visitor.reload,
        ]
        walk = [*chance.sample(actions, len(actions)), actions[0], restart, *chance.sample(actions, len(actions))]
        visitor.settle()
        compared = 0
        for step, action in enumerate(walk):
            action()
            if step % 2 and action is not restart:
                continue  # so that the next action comes while this one is under way
            visitor.settle()
            visitor.page.wait_for_timeout(300)  # a released slider carries on
            visitor.settle()
            if shown := on_screen(visitor):
                file = visitor.download("PNG with its settings", tmp_path)
                (part,) = (tab for tab in reported(visitor, tmp_path)[0]["tabs"] if tab["name"] == "style")
                assert part["results"]["painted"]["data"]["src"] == shown
                if file.suffix == ".png":
                    assert is_the_same(shown, file)
                    made_with = json.loads(Image.open(file).text["visionlab-style"])
                    assert made_with["style_weight"] == part["settings"]["style_weight"]
                else:  # the server has lost it
                    assert base64.b64encode(file.read_bytes()).decode() in shown
                compared += 1
        assert compared > 3
        assert [
            error for error in visitor.errors if "Error" in error and "    at " in error and "visionlab/" in error
        ] == []
        visitor.context.close()
