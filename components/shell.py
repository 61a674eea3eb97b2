"""The frame around the tabs: the title, the server's status, the shared picture, links and reports."""

from collections.abc import Sequence
from urllib.parse import quote

import gradio as gr

from components import frontend, running, shelf, widgets
from components.messages import Reply, dump, inline
from components.tab import PRIVATE, Tab
from pipelines import catalogue, device, limits
from pipelines.detect.detectors import DEFAULT_SCORES
from pipelines.models import ASSETS
from pipelines.pictures import open_picture


def status(_: object = None) -> Reply:
    everything = (*catalogue.DEFAULT, *catalogue.ON_DEMAND)
    return {
        "device": device.describe(),
        "warming": catalogue.warming.locked(),
        "ready": sum(model.progress.state == "ready" for model in catalogue.DEFAULT),
        "total": len(catalogue.DEFAULT),
        "loading": [
            f"{model.title} {model.progress.detail}".strip()
            for model in everything
            if model.progress.state == "loading"
        ],
        "failed": [model.progress.detail for model in catalogue.DEFAULT if model.progress.state == "failed"],
    }


def describe(token: object) -> Reply:
    """A picture for the page, which is sent it once."""
    try:
        picture = shelf.picture(token)
        about = {"token": token, "name": picture.path.name, "width": picture.width, "height": picture.height}
        return about | {"src": inline(picture.rgb())}
    except Exception as error:
        return {"error": running.explain(error)}


def _receive(path: str) -> str:
    try:
        return dump(describe(shelf.put(open_picture(path))))
    except Exception as error:
        return dump({"error": running.explain(error), "serial": shelf.new_token()})


class Shell:
    """Make it before the tabs, and `connect` it after them."""

    def __init__(self) -> None:
        with gr.Row(elem_id="lab-top"):
            self._bar = frontend.widget(
                "Lab.start(element, props, watch, server, () => trigger('select'))",
                server_functions=[status, describe],
                elem_id="lab-bar",
            )
            upload = widgets.upload_button("Upload a photo", elem_id="lab-upload", variant="primary", scale=0)
        upload.upload(_receive, upload, self._bar, trigger_mode="multiple", **running.lane("light"), **PRIVATE)

    def connect(self, tabs: Sequence[Tab], tab_bar: gr.Tabs) -> None:
        setup = {
            "examples": [[name, inline(shelf.picture(name).rgb(), side=96)] for name in shelf.PHOTOS],
            "paintings": [
                [name, title, inline(shelf.picture(name).rgb(), side=160)] for name, title in shelf.PAINTINGS.items()
            ],
            "logo": "data:image/svg+xml," + quote((ASSETS / "logo.svg").read_text()),
            "scores": DEFAULT_SCORES,
            "pictureBytes": limits.PICTURE_BYTES,
        }
        frontend.publish(f"Lab.prepare({dump([tab.describe() for tab in tabs])}, {dump(setup)});")
        self._bar.select(None, None, tab_bar, js="() => ({__type__: 'update', selected: Lab.active})", **PRIVATE)
