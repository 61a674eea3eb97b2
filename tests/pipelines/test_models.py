import errno
import subprocess
import sys
from unittest.mock import patch

import pytest
import torch
import yaml
from safetensors.torch import save

from benchmarks.driving import ROOT
from pipelines.errors import LabError
from pipelines.networks import device, models

WEIGHTS = save({"w": torch.ones(100)})


@pytest.mark.parametrize(
    ("fault", "cause"),
    [(ConnectionError(), "could not be downloaded"), (OSError(errno.ENOSPC, ""), "disk is too full")],
)
def test_a_failed_download_says_why_and_a_retry_works(saved, fault, cause):
    model = models.Model("Test", lambda: models.pretrained("nobody/nothing"))
    with patch.object(models, "hf_hub_download", side_effect=[fault, saved(WEIGHTS, "whole")]):
        with pytest.raises(LabError, match=cause) as caught:
            model()
        assert ("nobody/nothing" in str(caught.value), model.progress.state) == (True, "failed")
        assert (model()["w"].sum(), model.progress.state) == (100, "ready")


def test_a_half_finished_download_is_removed(saved):
    with (
        patch.object(models, "hf_hub_download", return_value=(half := saved(WEIGHTS[:200], "half"))),
        pytest.raises(LabError, match="incomplete"),
    ):
        models.pretrained("nobody/nothing")
    assert not half.exists()


def test_a_local_folder_is_used_and_never_changed(tmp_path, monkeypatch):
    (path := tmp_path / "nobody/nothing/model.safetensors").parent.mkdir(parents=True)
    monkeypatch.setenv(models.FOLDER_VARIABLE, str(tmp_path))
    path.write_bytes(WEIGHTS)
    assert models.pretrained("nobody/nothing")["w"].sum() == 100
    path.write_bytes(WEIGHTS[:200])
    with pytest.raises(LabError, match="replace it"):
        models.pretrained("nobody/nothing")
    assert path.exists()


def test_an_unknown_device():
    with pytest.raises(LabError, match="choose from cpu"):
        device.choose("cuda:99")


@pytest.mark.parametrize(
    ("capability", "device_type"), [((7, 0), "cpu"), ((6, 1), "cpu"), ((8, 6), "cuda"), ((13, 0), "cuda")]
)
def test_a_card_that_torch_was_not_built_for_is_passed_over(monkeypatch, capability, device_type):
    for name in ("_chosen", "why_not_cuda"):
        monkeypatch.setattr(device, name, getattr(device, name))
    with patch.multiple(
        torch.cuda,
        is_available=lambda: True,
        device_count=lambda: 1,
        get_arch_list=lambda: ["sm_75", "sm_80", "sm_90", "sm_120", "compute_120"],
        get_device_capability=lambda _: capability,
        get_device_name=lambda _: "Card",
    ):
        device.choose()
        assert (device.current().type, "not supported" in device.why_not_cuda) == (device_type, device_type == "cpu")


def test_a_space_preloads_every_file_that_its_launch_asks_for():
    listed = yaml.safe_load((ROOT / "README.md").read_text().split("---")[1])["preload_from_hub"]
    code = """if True:
        from pipelines import catalogue
        from pipelines.networks import models
        fetch = models.hub_file
        models.hub_file = lambda repo, name="model.safetensors": print(repo, name) or fetch(repo, name)
        catalogue.load(catalogue.DEFAULT + catalogue.ON_DEMAND)
    """
    asked = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert set(asked.splitlines()) == {
        f"{repo} {name}" for repo, names in map(str.split, listed) for name in names.split(",")
    }


def test_pipelines_and_training_need_no_gradio():
    code = "import sys, pipelines.catalogue, training.score, benchmarks.cuda; sys.exit('gradio' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
