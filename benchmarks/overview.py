"""The Overview: how soon its tiles are there, for the opening example and for a new photo."""

import argparse
from statistics import median

from PIL import Image

from benchmarks.driving import App, Visitor, chromium
from benchmarks.measuring import say
from pipelines.networks.models import ASSETS

# When the page first had each part of the picture with this name, in seconds since `began`.
WATCH = """async ([name, began]) => {
    const main = await import(new URL("visionlab/js/main.js", location.href));
    while (!main.session) await new Promise((done) => setTimeout(done, 10));
    const [{ session }, times] = [main, {}];
    const redraw = session.onChange;
    return new Promise((done) => {
        session.onChange = () => {
            redraw();
            requestAnimationFrame(look);
        };
        function look() {
            const shown = document.querySelector(".lab-overview") && session.shown("overview");
            const { varied, anchored, looks } = shown?.picture.name === name ? shown.results : {};
            const { first_boxes, candidates: boxes, regions: masks, painted: preview } = looks?.data ?? {};
            const painted = looks?.status === "finished";
            const parts = { varied, anchored, "first boxes": first_boxes, boxes, masks, preview, painted };
            for (const [part, is] of Object.entries(parts)) {
                if (is) times[part] ??= (performance.now() - began) / 1000;
            }
            if (Object.keys(times).length < Object.keys(parts).length) return;
            session.onChange = redraw;
            done(times);
        }
        session.onChange();
    });
}"""


def report(title: str, runs: list[dict[str, float]]) -> None:
    parts = {**{part: [run[part] for run in runs] for part in runs[0]}, "all five": [max(run.values()) for run in runs]}
    say(title, ", ".join(f"{part} {median(times):.2f} s (worst {max(times):.2f})" for part, times in parts.items()))


def run(app: App, options: argparse.Namespace) -> None:
    with chromium() as browser:
        openings = []
        for _ in range(5):
            page = browser.new_page()
            page.goto(app.url, wait_until="commit")
            openings.append(page.evaluate(WATCH, ["horses.jpg", 0]))
            page.context.close()
        report("The opening example, from asking for the page", openings)

        visitor = Visitor(browser, app.url)
        visitor.settle()
        coco = sorted((options.data / "coco/val2017").iterdir())[-(options.pictures or 12) :]
        for title, paths, side in (
            ("COCO photos", coco, 0),
            ("12 MP photos", coco[:4], 4000),
            ("A crowd", [ASSETS / "photos/orchestra.jpg"], 1000),
        ):
            runs = []
            for number, path in enumerate(paths):
                photo = Image.open(path)
                photo.resize((side, side * 3 // 4) if side else photo.size).save(
                    own := app.folder / f"{side}-{number}.jpg", quality=90
                )
                with visitor.page.expect_file_chooser() as chooser:
                    visitor.button("Choose a photo").click()
                began = visitor.page.evaluate("performance.now()")
                chooser.value.set_files(own)
                runs.append(visitor.page.evaluate(WATCH, [own.name, began]))
            report(f"{title}, from choosing the file", runs)
