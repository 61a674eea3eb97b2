"""A start with no models, against a stand-in for the Hub on loopback that refuses, breaks off and is slow."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from benchmarks import driving
from benchmarks.driving import Visitor
from pipelines.detect import detr
from pipelines.networks import models

PATH = f"/{detr.REPO}/resolve/main/model.safetensors"


class Hub(BaseHTTPRequestHandler):
    """It has DETR alone. When it is slow, it sends half and waits to be released."""

    mood, released, weights = "refusing", threading.Event(), b""

    def do_HEAD(self):
        is_served = self.path == PATH and Hub.mood != "refusing"
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")[0])
        self.send_response((206 if start else 200) if is_served else 403)
        self.send_header("Content-Length", str(len(self.weights) - start if is_served else 0))
        if is_served:
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", hashlib.sha256(self.weights).hexdigest())
        self.end_headers()
        return start if is_served else None

    def do_GET(self):
        if (start := self.do_HEAD()) is None:
            return
        half = max(start, len(self.weights) // 2)
        self.wfile.write(self.weights[start:half])
        if Hub.mood == "slow":
            Hub.released.wait()
            self.wfile.write(self.weights[half:])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    Hub.weights = models.hub_file(detr.REPO).read_bytes()
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        Hub.released.set()
        server.shutdown()


def test_a_first_start_outlasts_a_bad_hub(hub, browser, tmp_path):
    empty = {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), models.FOLDER_VARIABLE: ""}
    patient = {"HF_HUB_DOWNLOAD_TIMEOUT": "100", "HF_HUB_ETAG_TIMEOUT": "1500000000"}
    with driving.serve(HF_ENDPOINT=hub, HF_HUB_OFFLINE="0", **patient, **empty) as app:
        visitor = Visitor(browser, app.url + "?picture=dog")
        alert, status = visitor.stage.get_by_role("alert"), visitor.page.locator(".lab-status")
        visitor.open("Detect")
        expect(alert).to_contain_text(f"{detr.REPO} could not be downloaded")

        Hub.mood = "breaking off"
        visitor.press("Try again")
        expect(alert).to_contain_text(f"{detr.REPO} could not be downloaded")

        Hub.mood = "slow"
        visitor.button("Try again").click()
        expect(status).to_contain_text("% of 167 MB", timeout=60_000)
        other = Visitor(browser, app.url)
        other.open("GAN")  # a network runs meanwhile
        expect(other.stage.locator("img").first).to_be_visible()
        Hub.released.set()
        expect(visitor.stage.locator(".lab-tag")).to_contain_text("dog", timeout=60_000)
        visitor.context.close(), other.context.close()
        assert "Traceback" not in app.log, app.log
