"""Detect > Data set, in the real page."""

import csv
import json
import zipfile

import pytest
from playwright.sync_api import expect

from tests.plain_scoring import coco_ap, made_up, plain_counts, plain_nms

# As a browser would give a drop of these files.
DROP = """(files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
    document.dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
}"""


def drop(visitor, **files):
    visitor.page.evaluate(DROP, {f"{name}.json": json.dumps(contents) for name, contents in files.items()})
    visitor.page.wait_for_timeout(100)
    visitor.settle()


def table(archive, name):
    return list(csv.reader(zipfile.ZipFile(archive).read(name).decode("utf-8-sig").splitlines()))


@pytest.fixture
def predicted(visit):
    """Labels without pictures are dropped on the Photo view, and then predictions for them."""
    visitor, (document, results) = visit("?tab=detect"), made_up(3, pictures=40)
    drop(visitor, truth=document)
    expect(visitor.stage).to_contain_text("without their pictures")
    drop(visitor, found=results)
    return visitor, document, results


def test_the_figures_follow_both_sliders_with_no_request(predicted):
    visitor, document, results = predicted
    visitor.page.wait_for_timeout(1000)  # for the thumbnails and the charts' library
    asked = len(visitor.requests)
    for score, iou in ((0.29, 0.5), (0.57, 0.8), (0.01, 0.2)):
        visitor.fill("Least confidence (score)", score)
        visitor.fill("Overlap allowed (NMS IoU)", iou)
        counts = plain_counts(document, kept := plain_nms(results, iou), score)
        hits, false, missed = (
            sum(n for key, n in counts.items() if key[1] == kind) for kind in ("hits", "false", "missed")
        )
        expected = [hits / (hits + false), hits / (hits + missed), *coco_ap(document, kept)]
        shown = [visitor.stat(name) / 100 for name in ("precision", "recall", "ap", "ap50")]
        assert shown == pytest.approx(expected, abs=0.00051)
    assert [url for url in visitor.requests[asked:] if "queue" in url] == []


def test_the_best_thresholds_the_map_and_the_report(predicted, browser, tmp_path):
    visitor, *_ = predicted
    before = visitor.stat("f1")
    visitor.press("Best thresholds")
    saved = json.loads(visitor.download("Thresholds", tmp_path).read_text())
    best = saved["best"]["The best F1"]
    assert before < visitor.stat("f1") == round(100 * best["f1"], 1) == round(100 * saved["f1"], 1)
    assert (saved["settings"]["score"], saved["settings"]["iou"]) == (best["score"], best["iou"])
    area = visitor.stage.locator(".nsewdrag").first.bounding_box()
    visitor.page.wait_for_timeout(300)  # for the chart to be redrawn
    visitor.page.mouse.click(area["x"] + 0.795 * area["width"], area["y"] + 0.1 * area["height"], delay=50)
    expect(visitor.control("Least confidence (score)")).to_have_value("0.8")
    assert float(visitor.control("Overlap allowed (NMS IoU)").input_value()) == pytest.approx(0.9, abs=0.021)

    visitor.fill("Least confidence (score)", 0.3)
    report, at_saving = visitor.download("Save report", tmp_path), visitor.stat("f1")
    assert not any(token in report.read_text() for token in visitor.session("session.workspace.tokens()"))
    page = browser.new_page(offline=True)
    page.goto(report.as_uri())
    expect(page.locator("[data-stat=f1] b")).to_have_text(f"{at_saving:.1f}")
    page.get_by_role("button", name="Best thresholds").click()
    expect(page.locator("[data-stat=f1] b")).to_have_text(f"{100 * best['f1']:.1f}")
    page.get_by_role("slider", name="Least confidence (score)").fill("1")
    expect(page.locator("[data-stat=recall] b")).to_have_text("0.0")
    page.close()


def test_the_errors_on_screen_are_those_of_the_tables_and_narrow_the_gallery(predicted, tmp_path):
    visitor, *_ = predicted
    visitor.press("Errors")
    tables = visitor.download("Tables", tmp_path)
    titles = visitor.stage.locator(".lab-count").evaluate_all("cells => cells.map(cell => cell.title)")
    shown = {name: int(count) for name, _, count in (title.rpartition(": ") for title in titles)}
    for kind, *counts in table(tables, "errors.csv")[1:]:
        name = "Removed by NMS" if "NMS" in kind else kind.capitalize()
        assert [shown.get(f"{name}, {size}", 0) for size in ("small", "medium", "large")] == list(map(int, counts))
    (_, *found, _), *rows, (_, *on_nothing, _) = table(tables, "confusion.csv")
    assert "'=fox" in found
    names = [name.lstrip("'") for name in found]
    for truth, (_, *counts, missed) in zip(names, rows, strict=True):
        assert [shown.get(f"{truth} found as {name}", 0) for name in names] == list(map(int, counts))
        assert shown.get(f"{truth}, missed", 0) == int(missed)
    assert [shown.get(f"{name} on no object", 0) for name in names] == list(map(int, on_nothing))

    pictures, tiles = table(tables, "pictures.csv")[1:], visitor.stage.locator(".lab-set-tile")
    assert tiles.evaluate_all("tiles => tiles.map(tile => tile.title)") == [row[0] for row in pictures[:24]]
    visitor.stage.get_by_title("Removed by NMS: ").click()
    suppressed = {row[0] for row in pictures if int(row[4])}
    assert suppressed and set(tiles.evaluate_all("tiles => tiles.map(tile => tile.title)")) == suppressed


def test_a_folder_is_searched_stopped_carried_on_and_matched(visit, dog, horses, tmp_path):
    (folder := tmp_path / "farm" / "day 1").mkdir(parents=True)
    rows = ["filename,class,xmin,ymin,xmax,ymax", "horses.jpg,<b>pony,0,0,9,9"]
    for number in range(14):
        dog.rgb(400).rotate(number / 10).save(folder / f"{number}.jpg")
        rows.append(f"{number}.jpg,Hound,18,11,367,293")
    horses.rgb(400).save(folder / "horses.jpg")
    (folder / "broken.jpg").write_text("junk")
    (folder.parent / "labels.csv").write_text("\n".join(rows))
    visitor = visit('?tab=detect&settings={"view":"set","model":"ssd","score":0.35}')
    assert visitor.stat("pictures") == 11
    visitor.give("Add a folder", folder.parent, wait=False)
    expect(visitor.stage).to_contain_text("CSV · 16 pictures", timeout=30_000)
    visitor.control("Detector").select_option("detr")
    expect(visitor.stage.get_by_role("progressbar")).to_contain_text("2 of 16", timeout=30_000)
    visitor.press("Stop")
    kept = visitor.stat("pictures")
    visitor.reload()
    expect(visitor.stage).to_contain_text("Stopped after")
    assert 1 <= kept == visitor.stat("pictures") < 15
    visitor.press("Carry on")
    expect(visitor.stage.locator(".lab-understood")).to_contain_text("broken.jpg” was skipped")
    expect(visitor.stage.locator(".lab-understood")).to_contain_text("no class of the detector: “<b>pony”, “Hound”")
    expect(visitor.button("Find them by name")).to_be_visible()
    match = visitor.stage.get_by_label("Detector's class for Hound")
    match.focus()
    match.select_option("dog")
    visitor.settle()
    assert (visitor.stat("recall"), visitor.stat("pictures")) == (100, 15)

    archive = zipfile.ZipFile(visitor.download("Full zip", tmp_path))
    assert {"previews/horses.jpg", "labels/3.txt", "detections.json", "skipped.txt"} < set(archive.namelist())
    visitor.stage.get_by_title("horses.jpg").click()
    visitor.button("Open in the Photo view").click()
    expect(visitor.stage.locator("[data-stat=kept] b")).to_have_text("5")
    assert visitor.picture["name"] == "horses.jpg"


@pytest.mark.parametrize(("method", "kept"), [("Hard", 1), ("Soft, linear", 2), ("Soft, Gaussian", 2), ("DIoU", 2)])
def test_predictions_on_one_photo_under_each_nms(visit, saved, method, kept):
    visitor = visit("?tab=detect&picture=dog")
    visitor.select("Detector", "Your model")
    expect(visitor.stage.get_by_role("alert")).to_have_count(0)
    # Their IoU is 0.504, and 0.484 less the distance between them.
    found = "file,label,score,x1,y1,x2,y2\ndog.jpg,tail,0.9,0,0,100,100\ndog.jpg,tail,0.8,33,0,133,100"
    visitor.give("Upload your model", saved(found, "found.csv"))
    visitor.unfold("Suppression")
    visitor.select("NMS method", method)
    assert (visitor.stat("before"), visitor.stat("kept")) == (2, kept)


def test_too_many_pictures_are_refused_before_any_upload(visit):
    visitor = visit("?tab=detect")
    visitor.page.evaluate(DROP, {f"{number}.jpg": "" for number in range(5001)})
    expect(visitor.stage.get_by_role("alert")).to_contain_text("5,001 pictures, over the limit of 5,000")
    assert not [url for url in visitor.requests if url.endswith("upload")]
