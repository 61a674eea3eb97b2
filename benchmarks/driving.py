"""Running the real app on loopback and using it through Chromium. The benchmarks and the tests share this."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from gradio_client import Client
from playwright.sync_api import Browser, Locator, sync_playwright

ROOT = Path(__file__).resolve().parent.parent
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
_FAKE_CAMERA = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]


@dataclass(frozen=True)
class App:
    url: str
    process: psutil.Process
    folder: Path  # holds its cache and its log
    started_in: float

    def client(self, **options: Any) -> Client:
        return Client(
            self.url, verbose=False, analytics_enabled=False, download_files=self.folder / "client", **options
        )

    @property
    def log(self) -> str:
        return (self.folder / "log").read_text()

    def wait_until_idle(self) -> None:
        """Until the warm-up, or whatever else it is doing, is over."""
        while self.process.cpu_percent(1) > 20:
            pass

    def memory(self) -> float:
        """Resident, in GB, with any process in which it reads labels."""
        resident = self.process.memory_info().rss
        with suppress(psutil.NoSuchProcess):
            resident += sum(child.memory_info().rss for child in self.process.children())
        return resident / 1e9

    def disk(self) -> float:
        """Of its uploads and results, in GB."""
        sizes = []
        for folder, _, names in os.walk(self.folder / "cache"):
            with suppress(OSError):  # they expire meanwhile
                sizes += [os.path.getsize(Path(folder, name)) for name in names]
        return sum(sizes) / 1e9

    @contextmanager
    def peak_memory(self) -> Iterator[list[float]]:
        """The list's one number becomes the largest resident size meanwhile, in GB."""
        peak, over = [0.0], threading.Event()

        def watch() -> None:
            while not over.wait(0.05):
                peak[0] = max(peak[0], self.memory())

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield peak
        finally:
            over.set()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(url: str, process: subprocess.Popen[bytes], seconds: float = 120) -> None:
    for _ in range(int(seconds * 20)):
        try:
            urllib.request.urlopen(url).close()
        except urllib.error.URLError:
            if process.poll() is None:
                time.sleep(0.05)
                continue
            raise RuntimeError(f"{process.args!r} ended with {process.returncode}") from None
        return
    raise TimeoutError(url)


@contextmanager
def serve(
    *flags: str, command: Sequence[str] = (sys.executable, str(ROOT / "app.py")), port: int = 0, **variables: str
) -> Iterator[App]:
    """From an empty working folder, with these environment variables added."""
    port, began = port or free_port(), time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, open(Path(folder, "log"), "w") as log:
        environment = os.environ | {"GRADIO_TEMP_DIR": str(Path(folder, "cache")), "PYTHONUNBUFFERED": "1"} | variables
        process = subprocess.Popen(
            [*command, "--port", str(port), *flags], cwd=folder, env=environment, stdout=log, stderr=log
        )
        try:
            wait_for(url := f"http://127.0.0.1:{port}/", process)
            yield App(url, psutil.Process(process.pid), Path(folder), time.perf_counter() - began)
        finally:
            process.terminate()
            try:
                process.wait(15)
            finally:
                process.kill()


@contextmanager
def chromium(camera: Path | None = None) -> Iterator[Browser]:
    """The one on the PATH, or else Playwright's own. Its camera shows `camera`, a Motion JPEG file."""
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        video = [f"--use-file-for-fake-video-capture={camera}"] if camera else []
        yield playwright.chromium.launch(executable_path=found, args=_QUIET + _FAKE_CAMERA + video)


class Visitor:
    """One person's page."""

    def __init__(self, browser: Browser, url: str, width: int = 1366, height: int = 768, **options: Any) -> None:
        self.context = browser.new_context(
            viewport={"width": width, "height": height}, permissions=["clipboard-read", "clipboard-write"], **options
        )
        self.page = self.context.new_page()
        self.page.set_default_timeout(90_000)
        self.errors: list[str] = []
        self.requests: list[str] = []
        self.page.on("console", lambda message: self.errors.append(message.text) if message.type == "error" else None)
        self.page.on("pageerror", lambda error: self.errors.append(str(error.stack)))
        self.page.on("request", lambda request: self.requests.append(request.url))
        # Playwright does not wait for its first listener to take effect, so a key press could overtake a later one.
        self.page.on("filechooser", lambda _: None)
        self.page.goto(url)

    @property
    def stage(self) -> Locator:
        return self.page.locator(".lab-tab > .lab-stage:visible")

    def session(self, expression: str) -> Any:
        """Evaluate JavaScript in which `session` is the page's own."""
        module = "import(new URL('visionlab/js/main.js', location.href))"
        return self.page.evaluate(f"{module}.then(({{ session }}) => {expression})")

    @property
    def picture(self) -> dict[str, Any]:
        return self.session("({ ...session.pictures.get(session.workspace.picture), src: null })")

    def settle(self) -> None:
        """Until the open tab shows the answer to its present settings."""
        self.page.locator(".lab-stage[aria-busy=false]:visible").wait_for()

    def press(self, name: str) -> None:
        self.button(name).click()
        self.settle()

    def open(self, title: str) -> None:
        self.page.get_by_role("tab", name=title).click()
        self.page.locator(f"#tab-{title.lower().replace('-', '')}").wait_for()
        self.settle()

    def button(self, name: str) -> Locator:
        """The first whose name starts so."""
        return self.page.get_by_role("button", name=re.compile(f"^{re.escape(name)}")).first

    def unfold(self, title: str) -> None:
        self.page.locator("details:not([open]) > summary:visible", has_text=title).click()

    def control(self, label: str) -> Locator:
        return self.page.locator(".lab-panel:visible").get_by_label(label, exact=True).locator("visible=true").first

    def choose(self, label: str) -> None:
        self.control(label).click()
        self.settle()

    def select(self, menu: str, option: str) -> None:
        """The first option whose title starts so."""
        title = self.control(menu).locator("option", has_text=re.compile(f"^{re.escape(option)}")).first
        self.control(menu).select_option(title.get_attribute("value"))
        self.settle()

    def fill(self, label: str, value: str | float) -> None:
        """A slider, or a field, which is then left."""
        self.control(label).fill(value if isinstance(value, str) else f"{value:g}")
        self.control(label).blur()
        self.settle()

    def give(self, button: str, *paths: Path, wait: bool = True) -> None:
        with self.page.expect_file_chooser() as chooser:
            self.button(button).click()
        chooser.value.set_files(paths)
        if wait:
            self.settle()

    def upload(self, path: Path) -> None:
        self.give("Upload a photo", path)

    def download(self, button: str, folder: Path) -> Path:
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=button, exact=True).last.click()
        download.value.save_as(path := folder / download.value.suggested_filename)
        return path

    def reload(self) -> None:
        earlier = len(self.errors)
        self.page.reload()
        self.settle()
        self.errors[earlier:] = [error for error in self.errors[earlier:] if "visionlab/" in error]  # not cut streams

    def stat(self, name: str) -> float:
        return float(self.stage.locator(f"[data-stat={name}] b").inner_text().replace(",", "").rstrip("%"))
