"""The shared picture, the layout, links and reports."""

import base64
import shutil

import pytest
from playwright.sync_api import expect

TABS = ["Augment", "Anchors", "Detect", "Style", "Segment", "Fine-tune", "GAN"]


@pytest.mark.parametrize(("width", "height", "scheme"), [(1366, 768, "light"), (390, 844, "dark")])
def test_every_tab_opens_with_a_result_that_fits(visit, width, height, scheme):
    visitor = visit(width=width, height=height, color_scheme=scheme)
    for title in TABS:
        visitor.open(title)
        expect(visitor.stage.locator("img").first).to_be_visible()
        expect(visitor.stage.get_by_role("alert")).to_be_hidden()
        box = visitor.stage.bounding_box()
        assert box["width"] > 0.7 * width
        assert width < 800 or box["y"] + box["height"] <= height
        assert visitor.page.evaluate("document.documentElement.scrollWidth") <= width
    visitor.button("Full screen").click()
    visitor.page.wait_for_function("document.fullscreenElement")


def test_a_bad_file_gets_a_message_and_the_work_stays(visitor, saved):
    visitor.give("Upload a photo", saved("not a picture", "notes.jpg"))
    expect(visitor.stage.get_by_role("alert")).to_contain_text("not a readable")
    with (huge := saved(b"", "huge.jpg")).open("wb") as file:
        file.truncate(100_000_001)
    visitor.give("Upload a photo", huge)
    expect(visitor.stage.get_by_role("alert")).to_contain_text("100 MB")
    assert visitor.picture["width"] == 1024
    assert visitor.stat("samples") == 8


def test_paste_drop_and_camera(visit, saved, blotches):
    visitor = visit()
    send = """([kind, data]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], "a.tif"));
        const Kind = kind === "paste" ? ClipboardEvent : DragEvent;
        document.dispatchEvent(new Kind(kind, { clipboardData: transfer, dataTransfer: transfer }));
    }"""
    for kind, width in (("paste", 70), ("drop", 80)):
        data = base64.b64encode(saved(blotches(0, (width, 50)), "a.tif").read_bytes()).decode()
        visitor.page.evaluate(send, [kind, data])
        visitor.settle()
        expect(visitor.stage).to_contain_text(f"{width}×50")
    visitor.button("Take a photo").click()
    visitor.press("Take the photo")
    assert visitor.picture["name"] == "camera.jpg"


def test_a_slow_answer_never_lands_on_a_new_picture(visit):
    visitor = visit("?picture=chickens")
    visitor.open("Detect")
    visitor.unfold("Suppression and tiles")
    visitor.control("Tiles, for small objects").click()
    visitor.page.evaluate("""() => { window.mixed = false; new MutationObserver(() => {
        const labels = document.querySelector("[data-stage=detect] .lab-body").textContent;
        mixed ||= document.querySelector("[data-stage=detect] img")?.alt === "dog.jpg" && labels.includes("bird");
    }).observe(document.body, { subtree: true, childList: true }); }""")
    visitor.press("Example: dog")
    expect(visitor.stage.locator(".lab-tag").first).to_contain_text("dog")
    assert not visitor.page.evaluate("mixed")


def test_an_expired_upload_is_asked_for_again(visit, app, saved, blotches):
    visitor, path = visit(), saved(blotches(7, (2000, 100)), "expiring.png")
    visitor.upload(path)
    visitor.fill("Seed", "5")
    for upload in list((app.folder / "cache").rglob("expiring.png")):
        shutil.rmtree(upload.parent)
    visitor.unfold("Labels, size and count")
    visitor.fill("Working size", 2048)
    expect(visitor.stage.get_by_role("alert")).to_contain_text("Your picture has expired")
    visitor.upload(path)
    expect(visitor.stage.get_by_role("alert")).to_be_hidden()
    expect(visitor.stage).to_contain_text("Seed 5")


def test_closing_the_page_frees_the_machine(visit, app):
    app.wait_until_idle()
    visitor = visit('?tab=style&settings={"size":1024,"quality":"fine"}')
    visitor.button("Run").click()
    visitor.stage.locator(".lab-after").wait_for()
    visitor.page.close()
    assert any(app.process.cpu_percent(1) < 20 for _ in range(8))  # the job had a minute to go


def copied(visitor):
    visitor.page.locator(".lab-toast").last.wait_for()
    return "?" + visitor.page.evaluate("navigator.clipboard.readText()").partition("?")[2]


def test_a_link_reopens_the_tab_settings_and_example(visit):
    visitor = visit("?picture=mariachi")
    visitor.open("Detect")
    visitor.fill("Overlap allowed (NMS IoU)", 0.9)
    visitor.unfold("Suppression and tiles")
    visitor.select("NMS method", "DIoU")
    visitor.button("Copy link").click()
    other = visit(copied(visitor))
    expect(other.control("Overlap allowed (NMS IoU)")).to_have_value("0.9")
    other.settle()
    assert other.stat("kept") == visitor.stat("kept")
    other.unfold("Suppression and tiles")
    expect(other.control("NMS method")).to_have_value("diou")


@pytest.mark.parametrize(("choice", "name"), [("Settings only", "horses.jpg"), ("Include my picture", "my dog.png")])
def test_an_upload_enters_a_link_only_by_choice(visitor, visit, choice, name):
    visitor.button("Copy link").click()
    visitor.button(choice).click()
    assert visit(copied(visitor)).picture["name"].endswith(name)


def test_the_apis_docs_are_a_page_of_their_own(visit):
    visitor = visit()
    assert visitor.page.evaluate("gradio_config.components.filter((each) => each.type === 'file').length") == 0
    with visitor.page.expect_popup() as popup:
        visitor.page.get_by_role("link", name="Use via API").click()
    expect(popup.value.get_by_text("/train_detector").first).to_be_visible(timeout=30_000)


def test_a_report_works_offline(visit, browser, tmp_path):
    visitor = visit('?tab=style&settings={"size":128,"quality":"draft"}')
    visitor.open("Style")
    visitor.press("Run")
    for title in TABS:
        visitor.open(title)
    report = visitor.download("Save report", tmp_path)
    for secret in visitor.session("[session.workspace.owner, ...session.workspace.tokens()]"):
        assert secret not in report.read_text()
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("requestfailed", lambda request: faults.append(request.url))
    page.goto(report.as_uri())
    expect(page.locator("h2")).to_have_text(TABS)
    expect(page.locator("[data-stat=kept] b")).to_have_text("5")
    page.get_by_role("slider", name="Overlap allowed (NMS IoU)").fill("0")
    expect(page.locator("[data-stat=kept] b")).not_to_have_text("5")
    page.get_by_role("slider", name="Opacity").fill("0.9")
    expect(page.locator("[data-stage=segment] .lab-mask").first).to_have_css("fill-opacity", "0.9")
    page.get_by_role("slider", name="Before and after").fill("70")
    expect(page.locator(".lab-after")).to_have_css("clip-path", "inset(0px 0px 0px 70%)")
    expect(page.locator(".js-plotly-plot")).to_have_count(2)
    page.close()
    assert faults == []
