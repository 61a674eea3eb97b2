"""Make the README's animation from the real page: `python -m benchmarks.filming`."""

import io
import time

from PIL import Image

from benchmarks.driving import ROOT, Visitor, chromium, serve

WIDTH, PAUSE = 1024, 1400  # pixels, and milliseconds


class Film:
    def __init__(self, visitor: Visitor) -> None:
        self.visitor = visitor
        self.frames: list[tuple[Image.Image, int]] = []

    def take(self, milliseconds: int = PAUSE) -> None:
        screen = Image.open(io.BytesIO(self.visitor.page.screenshot())).convert("RGB")
        screen.thumbnail((WIDTH, WIDTH), Image.Resampling.LANCZOS)
        self.frames.append((screen, milliseconds))

    def while_busy(self) -> None:
        """In real time."""
        while self.visitor.stage.get_attribute("aria-busy") == "true":
            began = time.perf_counter()
            self.visitor.page.wait_for_timeout(500)
            self.take()
            self.frames[-1] = self.frames[-1][0], round(1000 * (time.perf_counter() - began))
        self.take()


def main() -> None:
    with serve() as app, chromium() as browser:
        app.wait_until_idle()
        film = Film(visitor := Visitor(browser, app.url))
        visitor.settle()
        film.take(2 * PAUSE)
        visitor.give("Choose a photo", ROOT / "assets/photos/chickens.jpg", wait=False)
        film.while_busy()
        visitor.button("Open Detect").click()
        visitor.open("Detect")
        for overlap in (0.5, 0.8, 0.9, 0.5):
            visitor.fill("Overlap allowed (NMS IoU)", overlap)
            visitor.page.wait_for_timeout(600)
            film.take(PAUSE // 2)
        visitor.open("Style")
        visitor.button("Run").click()
        visitor.stage.locator(".lab-after").wait_for()
        film.take(PAUSE // 2)
        visitor.settle()
        film.take()
        visitor.open("Segment")
        for view in ("Inside", "Cut out"):
            visitor.choose(view)
            visitor.page.wait_for_timeout(300)
            film.take()
    (first, *rest), durations = zip(*film.frames, strict=True)
    first.save(ROOT / "docs/page.webp", save_all=True, append_images=rest, duration=durations, loop=0, quality=70)


if __name__ == "__main__":
    main()
