"""The login, what is served, a proxy, a full queue and a missing network."""

import re
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from argparse import Namespace

import pytest
from gradio_client import Client, handle_file
from PIL import Image
from playwright.sync_api import expect

from benchmarks import driving
from benchmarks.driving import ROOT, Visitor


def status(url, data=None):
    try:
        return urllib.request.urlopen(urllib.request.Request(url, data, {"Content-Type": "application/json"})).status
    except urllib.error.HTTPError as error:
        return error.code


def log_in(visitor):
    visitor.page.get_by_label("username").fill("ada")
    visitor.page.get_by_label("password").fill("pass:word")
    visitor.press("Login")


def test_only_the_apps_own_files_are_served(app, saved):
    assert urllib.request.urlopen(f"{app.url}visionlab/js/main.js").headers.get_content_subtype() == "javascript"
    assert {
        status(f"{app.url}visionlab/{path}")
        for path in ("js/%2e%2e/weights/ssd.md", "js/%2e%2e/%2e%2e/app.py", f"js/{ROOT}/app.py")
    } == {404}
    for target in (ROOT / "app.py", app.folder / "log", saved("secret", "secret.txt"), app.folder / "cache", app.url):
        assert status(f"{app.url}gradio_api/file={target}") == 403
    assert status(f"{app.url}monitoring/summary") in (403, 404)
    assert status(f"{app.url}gradio_api/run/generate", b'{"data": [1, 0]}') == 404
    assert {each.laddr.ip for each in app.process.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}
    assert "--host 0.0.0.0" in app.log


@pytest.mark.skipif(not shutil.which("nginx"), reason="needs nginx")
def test_a_login_behind_nginx_under_a_sub_path(browser, dog, tmp_path):
    with driving.serve("--root-path", "/lab", VISIONLAB_LOGIN="ada:pass:word") as app:
        port, location = (
            driving.free_port(),
            re.search(r"```nginx\n(.*?)```", (ROOT / "docs/hosting.md").read_text(), re.DOTALL)[1],
        )
        folders = "".join(
            f"{kind}_temp_path {tmp_path}; " for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} http {{ access_log off; {folders}"
            f"server {{ listen 127.0.0.1:{port}; add_header X-Content-Type-Options nosniff; "
            f"{location.replace('http://127.0.0.1:7860/', app.url)} }} }}"
        )
        nginx = subprocess.Popen(["nginx", "-e", "stderr", "-c", tmp_path / "nginx.conf"])
        try:
            driving.wait_for(url := f"http://127.0.0.1:{port}/lab/", nginx)
            assert {
                status(url + path) for path in ("config", "gradio_api/info", f"gradio_api/file={app.folder}/log")
            } == {401}
            assert {
                status(f"{url}gradio_api/{path}", b"{}") for path in ("queue/join", "upload", "component_server")
            } == {401}
            visitor = Visitor(browser, url.rstrip("/") + "?tab=anchors")
            log_in(visitor)
            visitor.upload(dog.path)
            visitor.open("Detect")
            visitor.page.wait_for_selector(".js-plotly-plot")
            assert "dog.jpg,dog" in visitor.download("CSV", tmp_path).read_text()
            assert [each for each in visitor.requests if not each.startswith((url.rstrip("/"), "data:", "blob:"))] == []
            with visitor.page.expect_popup() as docs:
                visitor.page.get_by_role("link", name="Use via API").click()
            expect(docs.value.get_by_text(url).first).to_be_visible(timeout=30_000)
            docs.value.close()
            visitor.context.clear_cookies()
            visitor.select("Detector", "Quick")
            expect(visitor.stage.get_by_role("alert")).to_contain_text("login has lapsed")
            visitor.button("Log in again").click()
            log_in(visitor)
            expect(visitor.stage.locator(".lab-tag")).to_contain_text("dog", timeout=60_000)
            expect(visitor.control("Detector")).to_have_value("ssd")
            visitor.context.close()
            client = Client(
                url, auth=("ada", "pass:word"), verbose=False, analytics_enabled=False, download_files=tmp_path
            )
            assert client.predict(handle_file(dog.path), api_name="/segment")[1] == {"18": "dog"}
        finally:
            nginx.terminate()
            nginx.wait()
        app.process.terminate()
        app.process.wait(15)
        assert list(app.folder.glob("cache/visionlab-*")) == []


def test_a_share_link_that_could_not_be_made_is_not_announced():
    from components.server.greeting import greeting

    said = greeting("http://127.0.0.1:7860", Namespace(share=True, host="127.0.0.1"), 7860, is_shared=False)
    assert "could not be made" in said and "Only this machine" in said and "Anyone" not in said


def test_those_in_line_see_their_place_and_can_leave_it(browser, dog, painting):
    code = "import pipelines.limits; pipelines.limits.RUNNING_JOBS = 1; import app; app.main()"
    with driving.serve(command=[sys.executable, "-c", code], PYTHONPATH=str(ROOT)) as app:
        app.wait_until_idle()  # or the warm-up's own job may be in line too
        first, second = (
            Visitor(browser, app.url + f'?tab=finetune&settings={{"depth":"all","epochs":{epochs}}}')
            for epochs in (40, 39)
        )
        for visitor, text in (
            (first, r"Epoch 1 of 40 · about \d+ min left"),
            (second, r"Number 1 in line · about \d+ min"),
        ):
            visitor.open("Fine-tune")
            expect(visitor.control("What trains")).to_contain_text(re.compile(r"Every layer · about \d+ min"))
            visitor.button("Train").click()
            expect(visitor.stage.get_by_role("progressbar")).to_contain_text(re.compile(text), timeout=60_000)
        job = app.client().submit(handle_file(dog.path), handle_file(painting.path), api_name="/stylize")
        assert Image.open(next(job)).format == "JPEG"
        job.cancel()
        first.context.close()
        expect(second.stage.get_by_role("progressbar")).to_contain_text("Epoch 1 of 39", timeout=60_000)
        second.press("Stop")
        assert app.client().predict(handle_file(dog.path), handle_file(painting.path), size=128, api_name="/stylize")
        second.context.close()


def test_without_models_the_other_tabs_work_and_a_full_queue_says_so(browser, tmp_path):
    code = "import pipelines.limits; pipelines.limits.QUEUE_LENGTH = 1; import app; app.main()"
    with driving.serve(
        command=[sys.executable, "-c", code], PYTHONPATH=str(ROOT), HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="1"
    ) as app:
        first = Visitor(browser, app.url)
        first.open("Detect")
        expect(first.stage.get_by_role("alert")).to_contain_text("facebook/detr-resnet-50 could not be downloaded")
        expect(first.page.locator(".lab-status")).to_contain_text("a model is missing")
        visitors = [first]
        for _ in range(3):
            visitors.append(Visitor(browser, app.url + '?tab=gan&settings={"view":"points","steps":10000}'))
            visitors[-1].open("GAN")
        for each in visitors[1:]:
            each.page.get_by_role("button", name="Train", exact=True).click()
            each.page.wait_for_timeout(500)
        expect(visitors[-1].page.get_by_text(re.compile("busy|queue is full", re.IGNORECASE)).first).to_be_visible()
        for each in visitors:
            each.context.close()
