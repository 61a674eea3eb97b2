"""The page itself: from a slider to its paint, and the first result on a slow line."""

import argparse
from statistics import median

from benchmarks.driving import App, Visitor, chromium
from benchmarks.measuring import say

SLOW_LINE = {"offline": False, "latency": 150, "downloadThroughput": 1.25e6, "uploadThroughput": 1.25e6}

# From an input event to the end of the next frame. The page redraws within the event. The pauses vary, or the events
# would lock onto one phase of the screen's 60 Hz, and the median would be that phase's wait.
SLIDER_TIMES = """async (slider) => {
    const times = [];
    for (let step = 1; step <= 60; step++) {
        const began = performance.now();
        slider.value = ((step * 37) % 101) / 100;
        slider.dispatchEvent(new Event("input", { bubbles: true }));
        await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
        times.push(performance.now() - began);
        await new Promise((done) => setTimeout(done, 30 + ((step * 7) % 17)));
    }
    return times;
}"""


def run(app: App, _: argparse.Namespace) -> None:
    with chromium() as browser:
        for picture in ("orchestra", "horses"):
            visitor = Visitor(browser, f"{app.url}?tab=detect&picture={picture}")
            visitor.settle()
            visitor.fill("Least confidence (score)", 0.01)
            visitor.page.wait_for_selector(".js-plotly-plot")
            visitor.page.locator("#tab-gan").wait_for(state="attached")  # the last of the tabs that load meanwhile
            asked, count = len(visitor.requests), visitor.stat("before")
            times = sorted(visitor.control("Overlap allowed (NMS IoU)").evaluate(SLIDER_TIMES))
            say(
                f"Slider to paint, {count:.0f} candidates",
                f"median {median(times):.1f} ms, 95% {times[56]:.1f} ms, requests: {visitor.requests[asked:]}",
            )
            visitor.context.close()
        seconds = []
        for _visit in range(5):
            page = browser.new_page()
            page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", SLOW_LINE)
            page.goto(app.url, wait_until="commit")
            shown = "document.querySelector('.lab-after[src]')?.complete && performance.now()"
            seconds.append(page.wait_for_function(shown).json_value() / 1000)
            page.context.close()
        say(
            "The Overview's painted tile at 10 Mbit/s and 150 ms, with an empty cache",
            f"median {median(seconds):.2f} s, worst {max(seconds):.2f} s",
        )
