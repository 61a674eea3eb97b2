"""The detector that a visitor has taught in Fine-tune, for the tabs that can use it."""

from typing import Any

from msgspec import Struct

from components.page import specs
from components.page.request import Request
from components.page.tab import Condition, Output, Tab
from components.server import store
from pipelines.errors import AwaitedError
from pipelines.settings import Switch
from pipelines.teach.detector import TaughtDetector

NONE_YET = "No taught detector is ready; train one, or open a saved one, in Fine-tune > Detector."


class Taught(Struct):
    run: str
    score: float  # its default threshold


def add_setting(tab: Tab, *outdates: Output, when: Condition, separates: bool = False) -> None:
    """Which follows Fine-tune's result."""
    spec = specs.Data("Taught detector", None, Taught | None)
    tab.control(
        "taught", spec, *outdates, when=when, separates=separates, private=True, mirror=("finetune", "detector")
    )


def add_switch(tab: Tab, label: str, *outdates: Output, **options: Any) -> None:
    """The settings that `if_switched_on` reads. The `options` are `Tab.control`'s."""
    tab.control("use_taught", Switch(label, False), *outdates, **options)
    add_setting(tab, *outdates, when={"use_taught": True})


def detector(request: Request) -> TaughtDetector:
    if not request["taught"]:
        raise AwaitedError(NONE_YET)
    job = store.get(request["taught"].run, store.Job, "taught detector")
    found = job.artefact(job.state.revision)
    assert isinstance(found, TaughtDetector)
    return found


def if_switched_on(request: Request) -> TaughtDetector | None:
    return detector(request) if request["use_taught"] else None
