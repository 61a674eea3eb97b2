"""Warming the server up, and telling the page how far that is."""

import contextlib
import secrets
import threading

from components.page.protocol import Status
from components.server import store
from pipelines import catalogue
from pipelines.detect.detectors import candidates
from pipelines.detect.settings import DetectSettings
from pipelines.errors import LabError
from pipelines.finetune import pace
from pipelines.networks import device
from pipelines.segment import objects
from pipelines.style.settings import StyleSettings
from pipelines.style.transfer import transfer

_INSTANCE = secrets.token_hex(8)
_warming = threading.Lock()


def warm_up() -> None:
    """Have the opening example's results ready, and time this server for the estimates."""
    photo, painting = store.picture(store.PHOTOS[0]), store.picture(next(iter(store.PAINTINGS)))
    with _warming, contextlib.suppress(LabError):  # the page shows which model failed, and its first use tries again
        catalogue.load(catalogue.DEFAULT)
        candidates(photo, DetectSettings())
        objects.segment(photo)
        pace.calibrate()
        for _ in range(2):  # the first run also compiles kernels
            list(transfer(photo, [painting], StyleSettings(size=256, quality="draft")))


def current(build: str) -> Status:
    loading = [model for model in (*catalogue.DEFAULT, *catalogue.ON_DEMAND) if model.progress.state == "loading"]
    ready = sum(model.progress.state == "ready" for model in catalogue.DEFAULT)
    so_far = f" ({ready} of {len(catalogue.DEFAULT)} ready)" if ready < len(catalogue.DEFAULT) else ""
    return Status(
        _INSTANCE,
        build,
        device.describe(),
        device.why_not_cuda,
        _warming.locked(),
        f"{loading[-1].title} {loading[-1].progress.detail}".strip() + so_far if loading else "",
        [model.progress.detail for model in catalogue.DEFAULT if model.progress.state == "failed"],
    )
