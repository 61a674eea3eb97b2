import os
import re
import shutil
import subprocess
import sys

import yaml
from packaging.requirements import Requirement
from playwright.sync_api import expect

from benchmarks import driving
from benchmarks.driving import ROOT, Visitor


def test_a_wheel_runs_every_tab_and_a_command_from_another_folder(browser, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "runs", "build", "*.egg-info", "node_modules"))
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, source], check=True)
    assert {path.name for path in site.iterdir() if "dist-info" not in path.name} == {"bin", "visionlab"}
    installed = site / "visionlab/_app"
    assert [
        p
        for p in (*ROOT.glob("pipelines/**/*.py"), *ROOT.glob("components/**/*.py"), *ROOT.glob("commands/*.py"))
        if not (installed / p.relative_to(ROOT)).exists()
    ] == []
    command = [site / "bin/visionlab", "detect", ROOT / "assets/photos/dog.jpg", "out", "--format", "csv"]
    subprocess.run(command, check=True, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)})
    assert "dog.jpg,dog," in (tmp_path / "out/detections.csv").read_text("utf-8")
    with driving.serve(command=[str(site / "bin/visionlab")], PYTHONPATH=str(site)) as app:
        visitor = Visitor(browser, app.url)
        for title in ("Augment", "Anchors", "Detect", "Style", "Segment", "Fine-tune", "GAN"):
            visitor.open(title)
            expect(visitor.stage.get_by_role("alert")).to_be_hidden()
        visitor.context.close()
        assert visitor.errors == []


def test_the_front_matter_suits_a_space():
    front = yaml.safe_load(re.match(r"---\n(.*?)\n---", (ROOT / "README.md").read_text(), re.DOTALL)[1])
    wanted = {each.name: each.specifier for each in map(Requirement, (ROOT / "requirements.txt").read_text().split())}
    assert (front["sdk"], front["app_file"], front["python_version"]) == ("gradio", "app.py", "3.12")
    assert front["sdk_version"] in wanted["gradio"]
    assert "2.11.0" in wanted["torch"]
    assert len(front["short_description"]) <= 60
