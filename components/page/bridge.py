"""The page's way through Gradio. assets/js/gradio.js is the other half.

One `gr.HTML` starts the page, and carries the calls that skip the queue. Each of the others is a channel for one queued
request at a time: the script triggers its event with the message as data, and watches its value for the replies.
"""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import gradio as gr
import msgspec

from components.page import protocol
from components.page.dispatch import Dispatcher
from components.server import running
from components.server.launching import ASSETS_PATH

CHANNELS: dict[protocol.Lane, int] = {"light": 2, "model": 3, "export": 2, "job": 4}
# Hidden progress would still run a timer at every frame of the screen, if it had a component to show on.
_PRIVATE: dict[str, Any] = {
    "api_visibility": "private",
    "show_progress": "hidden",
    "show_progress_on": [],
    "trigger_mode": "multiple",
}


def build(dispatcher: Dispatcher) -> None:
    def call(text: str) -> str:
        return dispatcher.answer(text, protocol.Direct)

    def answer(event: gr.EventData) -> str:
        return dispatcher.answer(event.message, protocol.Queued)

    def stream(event: gr.EventData) -> Iterator[object]:
        with closing(dispatcher.stream(event.message)) as replies:
            for reply in replies:
                yield reply or gr.skip()

    manifest = msgspec.json.encode(dispatcher.manifest).decode()
    _element("main", "start(props.value, server)", manifest, server_functions=[call])
    for lane, count in CHANNELS.items():
        for number in range(count):
            name = f"{lane}-{number}"
            channel = _element("gradio", f"addChannel('{name}', '{lane}', props, trigger, watch)")
            event = channel.submit(stream if lane == "job" else answer, None, channel, **running.lane(lane), **_PRIVATE)
            event.failure(None, js=_listener(f"failChannel({name!r})"), **_PRIVATE)


def show_api_docs(page: gr.Blocks) -> None:
    """As soon as the route that is being built has loaded."""
    page.load(None, js=_listener("showApiDocs()"), **_PRIVATE)


def _script(module: str, call: str) -> str:
    return f"import(new URL('{ASSETS_PATH}/js/{module}.js', location.href)).then((module) => module.{call})"


def _listener(call: str) -> str:
    """An event's `js`, which makes this call of gradio.js."""
    return f"() => {{ {_script('gradio', call)} }}"


def _element(module: str, call: str, value: str = "", **options: Any) -> gr.HTML:
    return gr.HTML(value, html_template="<span></span>", js_on_load=_script(module, call), **options)
