"""Loading weights: pretrained ones from the Hugging Face Hub or a local folder, ours from assets/."""

import errno
import functools
import io
import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from tqdm import tqdm

from pipelines import host
from pipelines.errors import LabError
from pipelines.networks import device
from pipelines.networks.convolution import fold_batch_norms

ASSETS = Path(__file__).resolve().parents[2] / "assets"
WEIGHTS = ASSETS / "weights"
FOLDER_VARIABLE = "VISIONLAB_MODELS"

# Hosts behind a slow mirror set this to years, and the Hub's HTTP client overflows on a wait of over 24 days.
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 24 * 3600)


@dataclass
class Progress:
    state: str = "waiting"  # then loading, and ready or failed
    detail: str = ""


class Model[Loaded]:
    """A network that loads on its first call, once per device and precision. A failed load is tried again."""

    too_late = ""  # why none can load any more

    def __init__(self, title: str, load: Callable[[], Loaded]) -> None:
        self.title = title
        self.progress = Progress()
        self._load = load
        self._loaded: dict[tuple[torch.device, torch.dtype], Loaded] = {}
        self._lock = threading.Lock()

    def __call__(self) -> Loaded:
        where = device.current(), device.precision()
        if where not in self._loaded:
            if Model.too_late:
                raise LabError(f"{self.title} did not load. {Model.too_late}")
            with host.current.stepping_aside(), self._lock:
                if where not in self._loaded:
                    self._loaded[where] = self._load_and_report()
        return self._loaded[where]

    @property
    def fault(self) -> str:
        """Why its latest load failed, if it did."""
        return self.progress.detail if self.progress.state == "failed" else ""

    def _load_and_report(self) -> Loaded:
        self.progress = _loading.progress = progress = Progress("loading")
        try:
            with torch.inference_mode(False):  # weights made in inference mode could not pass gradients on
                loaded = self._load()
        except Exception as error:
            progress.state, progress.detail = "failed", str(error)
            raise
        progress.state, progress.detail = "ready", ""
        return loaded


def model[Loaded](title: str) -> Callable[[Callable[[], Loaded]], Model[Loaded]]:
    return functools.partial(Model, title)


_loading = threading.local()


class _DownloadProgress(tqdm):
    """Reports a download to the model that this thread is loading, not to the terminal."""

    def __init__(self, **options: Any) -> None:
        self._progress = getattr(_loading, "progress", Progress())
        super().__init__(total=options.get("total"), initial=options.get("initial", 0), file=io.StringIO())

    def update(self, n: float | None = 1) -> None:
        super().update(n)
        if self.total:
            self._progress.detail = f"{self.n / self.total:.0%} of {self.total / 1e6:.0f} MB"


def hub_file(repo: str, name: str = "model.safetensors") -> Path:
    """The file from $VISIONLAB_MODELS/<repo>/ or the Hub's cache. Only if neither has it is the network used."""
    folder = os.environ.get(FOLDER_VARIABLE)
    if folder and (local := Path(folder, repo, name)).is_file():
        return local
    if isinstance(cached := try_to_load_from_cache(repo, name), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(repo, name, tqdm_class=_DownloadProgress))
    except Exception as error:  # the Hub's client raises its own, its HTTP library's and the system's errors
        if getattr(error, "errno", None) == errno.ENOSPC:
            raise LabError(f"The disk is too full to download {repo}; free some space and retry.") from error
        raise LabError(
            f"The model {repo} could not be downloaded; check that huggingface.co can be reached and retry, "
            f"or put its files in ${FOLDER_VARIABLE}/{repo}."
        ) from error


def pretrained(repo: str, prefix: str = "") -> dict[str, Tensor]:
    """The tensors of a Hub model whose names start with `prefix`, less that prefix."""
    path = hub_file(repo)
    try:
        return read_weights(path, prefix)[0]
    except SafetensorError as error:
        if Path(os.environ.get(FOLDER_VARIABLE, ASSETS)) in path.parents:
            raise LabError(f"The copy of {repo} in ${FOLDER_VARIABLE} is incomplete; replace it and retry.") from error
        path.resolve().unlink()
        raise LabError(f"The download of {repo} was incomplete and has been removed; retry to fetch it.") from error


def shipped[Network: nn.Module](network: Network, name: str) -> Network:
    """Fill a network, which may have been built on the meta device, from assets/weights/<name>.safetensors."""
    return fill(network, read_weights(WEIGHTS / f"{name}.safetensors")[0])


def shipped_for_inference[Network: nn.Module](build: Callable[[], Network], name: str) -> Network:
    """With its batch norms folded into the convolutions."""
    with torch.device("meta"):
        network = build()
    fold_batch_norms(shipped(network, name))
    return network


def fill[Network: nn.Module](network: Network, weights: Mapping[str, Tensor]) -> Network:
    full = {key: value.float() if value.is_floating_point() else value for key, value in weights.items()}
    network.load_state_dict(full, assign=True)
    return network.eval()


def read_weights(path: Path, prefix: str = "") -> tuple[dict[str, Tensor], dict[str, str]]:
    with safe_open(path, "pt") as file:
        names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
        return {name.removeprefix(prefix): file.get_tensor(name) for name in names}, file.metadata() or {}


def write_weights(network: nn.Module, path: Path, metadata: dict[str, str], dtype: torch.dtype) -> None:
    weights = {
        key: (value.to(dtype) if value.is_floating_point() else value).cpu().contiguous()
        for key, value in network.state_dict().items()
    }
    save_file(weights, path, metadata)
