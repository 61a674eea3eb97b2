"""What every tab is made of: a stage for the result, controls beside it, and the events between them.

Controls report to the tab's script (assets/js/tab.js). That redraws at once for `live` ones and
asks the server again for `server` ones, sending all the settings as one JSON message.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal

import gradio as gr

from components import files, frontend, running, shelf, widgets
from components.messages import Ask, Reply, dump
from pipelines.errors import LabError
from pipelines.models import ASSETS
from pipelines.settings import Spec

Mode = Literal["live", "server", "manual"]  # manual ones wait for a button, or for Enter
PRIVATE: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}


class Tab:
    def __init__(self, name: str, title: str) -> None:
        self.name, self.title = name, title
        self._script = f"Lab.tabs.{name}"
        self._controls: dict[str, gr.components.Component] = {}
        self._about: dict[str, dict[str, Any]] = {}

    @contextmanager
    def panel(self, *server_functions: Callable[..., Any]) -> Iterator[None]:
        """Lay the tab out. Controls made inside this context stand beside the stage."""
        with gr.Tab(self.title, id=self.name, elem_id=f"tab-{self.name}") as page, gr.Row(elem_classes="lab-tab"):
            with gr.Column(elem_classes="lab-main", min_width=0):
                self._stage = frontend.widget(
                    f"{self._script}.mount(element, props, watch, server, {{edit: () => trigger('edit'), "
                    "refresh: () => trigger('refresh'), run: () => trigger('run')})",
                    server_functions=[stop, *server_functions],
                )
                self._outbox = frontend.widget(f"{self._script}.listen(props, watch)", elem_classes="lab-unseen")
                self._line = frontend.widget(f"{self._script}.listen(props, watch)", elem_classes="lab-line")
                self._ask = gr.Textbox(visible=False)
            with gr.Column(elem_classes="lab-panel", min_width=0):
                yield
                with widgets.fold("How it works"):
                    gr.Markdown(
                        (ASSETS / "help" / f"{self.name}.md").read_text(encoding="utf-8"), elem_classes="lab-help"
                    )
        controls = list(self._controls.values())
        page.select(None, js=f"() => {{ Lab.open('{self.name}') }}", **PRIVATE)
        self._stage.edit(None, None, controls, js=f"() => {self._script}.values()", **PRIVATE)

    def describe(self) -> dict[str, Any]:
        """For the page's script."""
        return {"name": self.name, "title": self.title, "settings": self._about}

    def control(self, name: str, spec: Spec, mode: Mode = "server", **options: Any) -> Any:
        """A widget for a setting. `options` go to `widgets.for_spec`."""
        widget = self._controls[name] = widgets.for_spec(spec, **options)
        widget.change(None, widget, js=f"(value) => {{ {self._script}.changed('{name}', value) }}", **PRIVATE)
        self._about[name] = {
            "mode": mode,
            "when": options.get("when"),
            "typed": isinstance(widget, gr.Textbox),
            **vars(spec),
        }
        if mode == "manual" and isinstance(widget, gr.Textbox):
            gr.on([widget.submit, widget.blur], None, js=f"() => {{ {self._script}.commit('{name}') }}", **PRIVATE)
        return widget

    def controls(self, specs: Mapping[str, Spec], *names: str, mode: Mode = "server", **options: Any) -> None:
        for name in names:
            self.control(name, specs[name], mode, **options)

    def state(self, name: str, default: object, mode: Mode = "server", **traits: bool | str) -> None:
        """A setting with no widget of Gradio's, such as a clicked point.

        It may be `per_picture` (cleared for a new one) or `private` (kept out of links and reports).
        """
        self._about[name] = {"mode": mode, "default": default, "bare": True, **traits}

    def button(self, label: str, call: str, when: widgets.When = None, **options: Any) -> gr.Button:
        """A button that calls a method of the tab's script."""
        button = widgets.button(label, when, **options)
        button.click(None, js=f"() => {{ {self._script}.{call} }}", **PRIVATE)
        return button

    def shows(self, handler: Callable[[Ask], Reply], lane: running.Lane) -> None:
        """`handler` gives the stage its data whenever the picture or a server setting changes."""
        event = self._stage.refresh(
            lambda text: _answer(text, lambda ask: {"data": handler(ask)}),
            self._ask,
            self._stage,
            js=f"() => {self._script}.question",
            trigger_mode="multiple",
            **running.lane(lane),
            **PRIVATE,
        )
        event.failure(None, js=f"() => {{ {self._script}.unanswered() }}", **PRIVATE)

    def runs(self, handler: Callable[[Ask], Iterator[Reply]]) -> None:
        """`handler` is the tab's long job. Each reply has `done`, from 0 to 1."""

        def stream(text: str) -> Iterator[str]:
            for reply in _job(handler, Ask(text)):
                yield dump(reply)

        event = self._stage.run(
            stream,
            self._ask,
            self._line,
            js=f"() => {self._script}.order",
            trigger_mode="multiple",
            api_visibility="private",
            show_progress="minimal",
            **running.lane("job"),
        )
        event.failure(None, js=f"() => {{ {self._script}.unstarted() }}", **PRIVATE)

    def exports(
        self,
        formats: Mapping[str, str],
        handler: Callable[[Ask, str, Path], Path],
        when: widgets.When = None,
        sticky: bool = True,
    ) -> None:
        """A row of download buttons. `handler` writes the chosen format into a folder."""
        with widgets.row(when, "lab-exports" if sticky else "lab-row"):
            for kind, label in formats.items():

                def download(text: str, kind: str = kind) -> str:
                    return _answer(text, lambda ask: {"download": files.url(handler(ask, kind, files.new_folder()))})

                widgets.button(label).click(
                    download,
                    self._ask,
                    self._outbox,
                    js=f"() => {self._script}.export()",
                    **running.lane("export"),
                    **PRIVATE,
                )

    def upload(
        self, label: str, handler: Callable[[Ask, Sequence[str]], Reply], many: bool = False, when: widgets.When = None
    ) -> None:
        """An upload button. `handler` checks the files, and returns the settings that they change."""
        button = widgets.upload_button(label, many, when)

        def receive(text: str, paths: str | list[str]) -> str:
            return _answer(text, lambda ask: {"edit": handler(ask, [paths] if isinstance(paths, str) else paths)})

        button.upload(
            receive,
            [self._ask, button],
            self._outbox,
            js=f"(_, files) => [{self._script}.ask(), files]",
            trigger_mode="multiple",
            **running.lane("model"),
            **PRIVATE,
        )


class _Stopped:
    """On the shelf under a run's id."""


def stop(run: object) -> None:
    shelf.put(_Stopped(), token=f"stop {str(run)[:64]}")


def _is_stopped(run: object) -> bool:
    try:
        return bool(shelf.get(f"stop {run}", _Stopped, "run"))
    except LabError:
        return False


def _answer(text: str, respond: Callable[[Ask], Reply]) -> str:
    serial = None
    try:
        ask = Ask(text)
        serial = ask["serial"]
        reply = respond(ask)
    except Exception as error:
        reply = {"error": running.explain(error)}
    return dump(reply | {"serial": serial})


def _job(handler: Callable[[Ask], Iterator[Reply]], ask: Ask) -> Iterator[Reply]:
    """Every message repeats the latest reply, since the page may see only the last of several."""
    run, began = ask["run"], time.perf_counter()
    message: Reply = {"run": run, "job": None, "seconds": 0}
    try:
        if not _is_stopped(run):
            yield message
            with closing(running.in_background(lambda: handler(ask))) as replies:
                for reply in replies:
                    yield (message := message | {"job": reply, "seconds": time.perf_counter() - began})
                    if _is_stopped(run):
                        break
    except Exception as error:
        message = message | {"error": running.explain(error)}
    yield message | {"ended": True}
