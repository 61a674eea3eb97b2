"""The Overview, the tour, what is dropped on the page, and each tab's lesson."""

import base64
import re

import pytest
from playwright.sync_api import expect

from benchmarks.driving import ROOT

OVERVIEW = "?tab=overview&v=4"
SEND = """([kind, name, data]) => {
    const transfer = new DataTransfer();
    if (name) transfer.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], name));
    else transfer.setData("text/plain", data);
    const Kind = kind === "paste" ? ClipboardEvent : DragEvent;
    document.dispatchEvent(new Kind(kind, { clipboardData: transfer, dataTransfer: transfer }));
}"""


def drop(visitor, path):
    visitor.page.evaluate(SEND, ["drop", path.name, base64.b64encode(path.read_bytes()).decode()])
    visitor.settle()


def open_tab(visitor):
    return visitor.page.locator("[role=tab][aria-selected=true]")


def serious_faults(visitor):
    if not visitor.page.evaluate("'axe' in window"):
        visitor.page.evaluate((ROOT / "node_modules/axe-core/axe.min.js").read_text() + ";0")
    found = visitor.page.evaluate("axe.run({ resultTypes: ['violations'] }).then(({ violations }) => violations)")
    grave = [each for each in found if each["impact"] in ("serious", "critical") or each["id"] == "heading-order"]
    return [(each["id"], node["html"][:120]) for each in grave for node in each["nodes"][:3]]


def test_the_overview_shows_five_methods_and_leads_into_their_tabs(visit):
    visitor = visit(OVERVIEW)
    tiles = {name: visitor.page.get_by_role("region", name=name) for name in ("Augmented", "Anchors", "Detected")}
    expect(tiles["Augmented"].locator("img")).to_have_count(8)
    expect(tiles["Anchors"].locator("rect")).to_have_count(5)
    expect(tiles["Detected"].locator(".lab-tag")).to_have_text([re.compile("horse")] * 5)
    expect(visitor.stage.locator(".lab-mask")).to_have_count(5)
    expect(visitor.stage.locator(".lab-after")).to_be_visible()
    assert visitor.page.evaluate("document.documentElement.scrollHeight") <= 768

    tiles["Detected"].get_by_role("slider").fill("0.9")
    count = tiles["Detected"].locator(".kept").get_attribute("d").count("M")
    visitor.button("Open Detect").click()
    expect(visitor.control("Overlap allowed (NMS IoU)")).to_have_value("0.9")
    visitor.settle()
    assert visitor.stat("kept") == count > 15
    visitor.press("Example: dog")  # that picture's low threshold does not follow
    expect(visitor.control("Least confidence (score)")).to_have_value("0.8")

    visitor.press("Example: horses")
    visitor.open("Overview")
    tiles["Augmented"].get_by_role("slider").fill("1")
    visitor.settle()
    visitor.button("Open Augment").click()
    expect(visitor.control("Brightness: Amount")).to_have_value("0.4")


def test_a_photo_fills_the_overview_in_despite_a_reload(visit, dog, saved):
    visitor = visit("?tab=gan&v=4")
    expect(visitor.button("Example: dog")).to_be_hidden()
    visitor.give("Upload a photo", saved(dog.rgb(500), "rex.png"), wait=False)
    expect(visitor.stage.locator(".lab-tag")).to_contain_text("dog", timeout=30_000)
    expect(open_tab(visitor)).to_have_text("Overview")
    visitor.reload()
    visitor.page.wait_for_function("!document.querySelector('.lab-method-status > *')")
    visitor.settle()
    assert visitor.session("session.workspace.result('overview', 'looks').status") == "finished"
    expect(visitor.stage.locator(".lab-mask")).to_have_count(1)
    before = visitor.stage.locator(".lab-after").get_attribute("src")
    visitor.stage.get_by_role("slider", name="Style weight").click(position={"x": 40, "y": 4})
    expect(visitor.stage.locator(".lab-after")).not_to_have_attribute("src", before, timeout=30_000)


def test_what_is_no_photo_goes_where_it_can_be_used(visit, zipped, saved, blotches):
    visitor = visit()
    drop(visitor, zipped({f"{name}/{n}.png": blotches(n) for name in ("cats", "dogs") for n in range(2)}))
    expect(open_tab(visitor)).to_have_text("Fine-tune")
    expect(visitor.stage).to_contain_text("Your classes")
    labelled = zipped({"a.png": blotches(0), "a.csv": "file,label,x1,y1,x2,y2\na.png,mug,1,1,30,20"}, "mugs.zip")
    drop(visitor, labelled)
    expect(visitor.control("Detector")).to_be_checked()
    visitor.open("GAN")
    drop(visitor, labelled)
    expect(open_tab(visitor)).to_have_text("Detect")
    expect(visitor.stage.locator("[data-stat=pictures]")).to_have_text("1 picture", timeout=30_000)
    visitor.open("Anchors")
    drop(visitor, saved('[{"op": "rotate"}]', "recipe (1).json"))
    expect(visitor.control("Rotate: Up to (degrees)")).to_be_visible()
    drop(visitor, saved(b"\0\0\0\x18ftypmp42", "clip.mp4"))
    visitor.page.evaluate(SEND, ["paste", None, "https://example.com/cat.jpg"])
    expect(visitor.stage.locator(".lab-notice.note")).to_contain_text(["That is a video", "That is an address"])
    drop(visitor, saved(b"PK\3\4 cut short", "broken.zip"))
    expect(visitor.stage.get_by_role("alert")).to_contain_text("“broken.zip” could not be used")


def test_the_tour_sets_the_real_controls_and_gives_them_back(visitor):
    page, card = visitor.page, visitor.page.get_by_role("region", name="Tour")
    visitor.session("session.edit('style', { size: 128, quality: 'draft' })")
    visitor.session("session.edit('finetune', { epochs: 1, depth: 'head', backbone: 'resnet18' })")
    visitor.session("session.edit('detect', { iou: 0.3 })")
    visitor.button("Tour").click()
    seen = []
    for step in range(1, 13):
        expect(card).to_contain_text(f"{step} of 12")
        page.locator(f"#tab-{visitor.session('session.workspace.tab')}").wait_for()
        visitor.settle()
        expect(visitor.stage.get_by_role("alert")).to_have_count(0)
        seen.append(visitor.stage.locator(".lab-summary").inner_text().replace("\n", " "))
        if step == 5:
            expect(visitor.control("Overlap allowed (NMS IoU)")).to_have_value("0.9")
            visitor.reload()
        if step == 10:
            expect(visitor.stage).to_contain_text("This picture is unlike every class")
        page.keyboard.press("ArrowRight" if step < 12 else "ArrowLeft")
    wanted = [
        "8 samples",
        "anchors in all",
        "positive",
        r" ([3-9]|\d\d) kept",
        " 1 kept",
        "1 object",
        "1 object",
        "steps",
        "held-out",
    ]
    assert [bool(re.search(*pair)) for pair in zip(wanted, seen[1:], strict=False)] == [True] * 9, seen
    page.keyboard.press("Escape")
    expect(card).to_be_hidden()
    assert visitor.picture["name"].endswith("my dog.png")
    assert visitor.session("session.workspace.changed.detect") == {"iou": 0.3}


def test_the_main_path_needs_only_the_keyboard(visit, dog, saved):
    visitor = visit("?tab=anchors&v=4")
    page, keys = visitor.page, visitor.page.keyboard

    def tab_to(target):
        for _ in range(80):
            if target.evaluate("(element) => element === document.activeElement"):
                return
            keys.press("Tab")
        pytest.fail(f"{target} cannot be reached")

    tab_to(visitor.button("Upload a photo"))
    with page.expect_file_chooser() as chooser:
        keys.press("Enter")
    chooser.value.set_files(saved(dog.rgb(500), "rex.png"))
    visitor.settle()
    tab_to(open_tab(visitor))
    keys.press("ArrowRight")
    expect(visitor.stage.locator(".lab-tag")).to_contain_text("dog", timeout=30_000)
    tab_to(visitor.button("How it works"))
    keys.press("Enter")
    expect(page.get_by_role("dialog")).to_be_visible()
    keys.press("Escape")
    expect(visitor.button("How it works")).to_be_focused()
    tab_to(visitor.control("Overlap allowed (NMS IoU)"))
    keys.press("End")
    assert (kept := visitor.stat("kept")) > 1
    tab_to(visitor.button("CSV"))
    with page.expect_download() as download:
        keys.press("Enter")
    assert download.value.path().read_text("utf-8").count("rex.png,dog,") == kept


@pytest.fixture
def lesson(visit):
    def open_lesson(tab):
        visitor = visit(f"?tab={tab}&v=4")
        visitor.button("How it works").click()
        return visitor, visitor.page.get_by_role("dialog")

    return open_lesson


def test_iou_is_the_shaded_areas(lesson):
    visitor, sheet = lesson("anchors")
    # 0.25 x 0.4 of the picture is shared, of 0.45 x 0.55 and 0.45 x 0.5.
    expect(sheet.locator("[data-stat=iou] b")).to_have_text("0.27")
    anchor, truth = (sheet.get_by_label(name).bounding_box() for name in ("Anchor", "True box"))
    visitor.page.mouse.move(anchor["x"] + 50, anchor["y"] + 30)
    visitor.page.mouse.down()
    visitor.page.mouse.move(truth["x"] + 50, truth["y"] + 35, steps=3)
    visitor.page.mouse.up()
    expect(sheet.locator("[data-stat=iou] b")).to_have_text("0.91")  # the one lies within the other
    expect(sheet).to_contain_text("that is a match")


def test_nms_is_stepped_through(lesson):
    _, sheet = lesson("detect")
    expect(sheet).to_contain_text("DETR needs neither anchors nor NMS")
    kept = []
    for iou in ("0.2", "0.9"):
        sheet.get_by_role("slider").fill(iou)
        while sheet.locator("[data-stat=waiting] b").inner_text() != "0":
            sheet.get_by_role("button", name="Next box").click()
        kept.append(int(sheet.locator("[data-stat=taken] b").inner_text()))
        assert kept[-1] + int(sheet.locator("[data-stat=removed] b").inner_text()) == 24
    assert kept[1] > 3 * kept[0] > 0


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious(visit, scheme):
    """The lessons are checked in one theme, and each shows its pictures."""
    visitor = visit(OVERVIEW, color_scheme=scheme)
    assert serious_faults(visitor) == []
    pictures = {"Augment": 6, "Anchors": 1, "Detect": 1, "Style": 6, "Segment": 31, "Fine-tune": 6, "GAN": 6}
    for title, count in pictures.items():
        visitor.open(title)
        assert serious_faults(visitor) == [], title
        if scheme == "light":
            visitor.button("How it works").click()
            expect(visitor.page.locator("dialog img:visible")).to_have_count(count, timeout=60_000)
            assert serious_faults(visitor) == [], title
            visitor.page.keyboard.press("Escape")
