"""Warming the server up, and telling the page how far that is."""

import contextlib
import secrets
import threading
from collections.abc import Callable

from components.page.protocol import Status
from components.server import store
from pipelines import catalogue, overview
from pipelines.errors import LabError
from pipelines.finetune import pace
from pipelines.networks import device
from pipelines.style.transfer import transfer

_INSTANCE = secrets.token_hex(8)
_warming = threading.Lock()


def warm_up(prepare_opening: Callable[[], None]) -> None:
    """Have the opening example's results ready, and time this server for the estimates, if that needs no quota."""
    photo, painting = store.picture(store.OPENING_PHOTO), store.picture(store.OPENING_PAINTING)
    with _warming, contextlib.suppress(LabError):  # the page shows which model failed, and its first use tries again
        catalogue.load(catalogue.DEFAULT)
        prepare_opening()
        if not device.ZERO_GPU:
            pace.calibrate()
            list(transfer(photo, [painting], overview.draft()))  # the opening's run also compiled kernels


def current(build: str) -> Status:
    loading = [model for model in (*catalogue.DEFAULT, *catalogue.ON_DEMAND) if model.progress.state == "loading"]
    ready = sum(model.progress.state == "ready" for model in catalogue.DEFAULT)
    so_far = f" ({ready} of {len(catalogue.DEFAULT)} ready)" if ready < len(catalogue.DEFAULT) else ""
    return Status(
        _INSTANCE,
        build,
        device.title(),
        device.precision_name(),
        device.why_not_cuda,
        _warming.locked(),
        f"{loading[-1].title} {loading[-1].progress.detail}".strip() + so_far if loading else "",
        [model.fault for model in catalogue.DEFAULT if model.fault],
    )
