"""What a tab declares: its outputs, the controls that they are made from, and its commands, uploads and downloads."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_type_hints

import msgspec

from components.page import protocol as p
from components.page.jobs import Steps
from components.page.request import Request
from components.page.specs import ControlSpec, Data, Token
from pipelines.networks.models import ASSETS
from pipelines.settings import Choice, Number, Switch

Condition = Mapping[str, str | bool | Sequence[str]] | None  # each of these settings has this value, or one of these


@dataclass(frozen=True)
class Output:
    """A kind of result. A query's is made whenever it is missing or out of date, and a job's on command."""

    info: p.OutputInfo
    type: Any
    handler: Callable[[Request], Any] | None = None  # a query's


@dataclass(frozen=True)
class Command:
    info: p.CommandInfo
    handler: Callable[[Request], Steps]


class Tab:
    """Whatever is declared inside `with tab.row()` or `with tab.fold(…)` goes there, and the rest into the panel."""

    def __init__(self, name: str, title: str, purpose: str = "") -> None:
        self.name, self.title, self.purpose = name, title, purpose
        self.specs: dict[str, ControlSpec] = {}
        self.controls: dict[str, p.ControlInfo] = {}
        self.outputs: dict[str, Output] = {}
        self.commands: dict[str, Command] = {}
        self.uploads: dict[str, Callable[[Request], p.Changes]] = {}
        self.downloads: dict[str, Callable[[Request, Path], Path]] = {}
        self.calls: dict[str, Callable[[Request], Any]] = {}
        self._footer: list[p.DownloadNode] = []
        self._reopeners: list[p.Node] = []
        self._open: list[list[p.Node]] = [[]]
        self._condition: p.When = {}
        self.control("learning", Switch("How it works", False), widget="none", private=True)

    def query(
        self,
        name: str,
        handler: Callable[[Request], Any],
        lane: p.Lane,
        *,
        when: Condition = None,
        heavy_when: Condition = None,
        per_picture: bool = True,
        uses: Sequence[Output] = (),
        volatile: bool = False,
        reported: bool = True,
        asked: p.Asked = "at the end",
        quick: bool = False,
        after: Output | None = None,
    ) -> Output:
        """`handler` can read only the settings that outdate this output."""
        heavy = _when(heavy_when) if heavy_when else None
        earlier = after.info.name if after else None
        info = p.OutputInfo(
            name,
            False,
            lane,
            heavy,
            self._when(when),
            per_picture,
            _names(uses),
            volatile,
            reported,
            asked,
            quick,
            earlier,
        )
        return _add(self.outputs, name, Output(info, get_type_hints(handler)["return"], handler))

    def lesson(self, handler: Callable[[Request], Any], lane: p.Lane, per_picture: bool = True) -> Output:
        """The query behind the figure of "How it works"."""
        return self.query("lesson", handler, lane, when={"learning": True}, per_picture=per_picture, reported=False)

    def job(
        self, name: str, type: Any, *, when: Condition = None, per_picture: bool = True, reported: bool = True
    ) -> Output:
        info = p.OutputInfo(
            name, True, "job", None, self._when(when), per_picture, [], False, reported, "at the end", False, None
        )
        return _add(self.outputs, name, Output(info, type))

    def command(
        self,
        name: str,
        output: Output,
        handler: Callable[[Request], Steps],
        *,
        continues: Sequence[Output] = (),
        interrupts: bool = True,
        automatic: bool = False,
    ) -> Command:
        info = p.CommandInfo(name, output.info.name, _names(continues), interrupts, automatic)
        return _add(self.commands, name, Command(info, handler))

    def control(
        self,
        name: str,
        spec: ControlSpec,
        *outdates: Output,
        when: Condition = None,
        widget: str | None = None,
        hint: str = "",
        separates: bool = False,
        per_picture: bool = False,
        presets: Mapping[str, p.Values] | None = None,
        then: Command | None = None,
        mirror: tuple[str, str] | None = None,
        private: bool = False,
    ) -> None:
        """A setting, and the outputs that a change to it outdates. With none, it acts in the browser alone."""
        _add(self.specs, name, spec)
        self.controls[name] = p.ControlInfo(
            name,
            spec.label,
            msgspec.to_builtins(spec.default),
            widget or _widget(spec),
            p.Range(spec.low, spec.high, spec.step) if isinstance(spec, Number) else None,
            list(spec.options.items()) if isinstance(spec, Choice) else [],
            hint,
            self._when(when),
            _names(outdates),
            separates,
            per_picture,
            spec.holds if isinstance(spec, Token) else None,
            dict(presets or {}),
            then.info.name if then else None,
            mirror,
            private,
        )
        if self.controls[name].widget != "none":
            self._open[-1].append(p.ControlNode(name))

    def button(
        self, label: str, *, edits: p.Values | None = None, action: str | None = None, when: Condition = None
    ) -> None:
        self._open[-1].append(p.ButtonNode(label, self._when(when), edits=edits, action=action))

    def run_button(self, label: str, command: Command, primary: bool = True, edits: p.Values | None = None) -> None:
        """The primary one has Stop beside it, never in its place, so that a double click still runs."""
        self._open[-1].append(p.ButtonNode(label, self._when(None), edits, command.info.name, primary=primary))
        if primary:
            self._open[-1].append(p.StopNode())

    def upload(
        self,
        name: str,
        label: str,
        target: Callable[[Request], p.Changes] | Command,
        *,
        many: bool = False,
        when: Condition = None,
        edits: p.Values | None = None,
        needs: str | None = None,
        folder: bool = False,
        drops: Sequence[p.Drop] = (),
        most_pictures: int | None = None,
    ) -> None:
        """The files go to a command, or to a handler that checks them and says which settings they change."""
        command = target.info.name if isinstance(target, Command) else None
        if not isinstance(target, Command):
            _add(self.uploads, name, target)
        node = p.UploadNode(
            name, label, self._when(when), many, command, edits or {}, needs, folder, list(drops), most_pictures
        )
        self._open[-1].append(node)

    def download(
        self,
        name: str,
        label: str,
        output: Output,
        handler: Callable[[Request, Path], Path],
        when: Condition = None,
        saves: str | None = None,
    ) -> None:
        """`handler` writes a file into a folder. It is given the picture and settings of the result on screen."""
        _add(self.downloads, name, handler)
        node = p.DownloadNode(name, label, output.info.when | self._when(when), output.info.name, saves)
        (self._open[-1] if self._open[1:] else self._footer).append(node)

    @contextmanager
    def under_downloads(self) -> Iterator[None]:
        """For the uploads that open what a download saved."""
        self._open.append(self._reopeners)
        yield
        self._open.pop()

    def call(self, name: str, handler: Callable[[Request], Any]) -> None:
        """For the tab's script. It skips the queue, so it must guard itself."""
        _add(self.calls, name, handler)

    def note(self, text: str, when: Condition = None) -> None:
        self._open[-1].append(p.NoteNode(text, self._when(when)))

    @contextmanager
    def fold(self, title: str | None, when: Condition = None) -> Iterator[None]:
        self._open.append([])
        yield
        children = self._open.pop()
        self._open[-1].append(p.GroupNode(title, self._when(when), children))

    @contextmanager
    def only(self, when: Condition) -> Iterator[None]:
        """All that is declared inside has this condition too."""
        self._condition = _when(when)
        yield
        self._condition = {}

    def _when(self, condition: Condition) -> p.When:
        return self._condition | _when(condition)

    def row(self, when: Condition = None) -> Any:
        return self.fold(None, when)

    def inputs(self, output: str) -> list[str]:
        return [name for name, control in self.controls.items() if output in control.outdates]

    def info(self) -> p.TabInfo:
        outputs = [output.info for output in self.outputs.values()]
        commands = [command.info for command in self.commands.values()]
        help = ASSETS / "help" / f"{self.name}.md"
        words = self.title, self.purpose, help.read_text(encoding="utf-8") if help.exists() else ""
        self._check_names(self._open[0] + self._reopeners)
        controls = list(self.controls.values())
        return p.TabInfo(self.name, *words, controls, outputs, commands, self._open[0], self._footer, self._reopeners)

    def _check_names(self, nodes: Sequence[object]) -> None:
        """Whatever names a setting must name one of this tab's."""
        parts = (*nodes, *self._footer, *self.controls.values(), *(output.info for output in self.outputs.values()))
        for part in parts:
            named = {*getattr(part, "when", ()), *(getattr(part, "edits", None) or ())}
            if unknown := named - self.specs.keys():
                raise KeyError(f"The {self.name} tab has no setting {min(unknown)!r}.")
            if isinstance(part, p.GroupNode):
                self._check_names(part.children)


def _add[Declared](declared: dict[str, Declared], name: str, value: Declared) -> Declared:
    if name in declared:
        raise KeyError(f"{name!r} is declared twice.")
    declared[name] = value
    return value


def _names(outputs: Sequence[Output]) -> list[str]:
    return [output.info.name for output in outputs]


def _when(condition: Condition) -> p.When:
    return {
        name: [value] if isinstance(value, str | bool) else list(value) for name, value in (condition or {}).items()
    }


def _widget(spec: ControlSpec) -> str:
    if isinstance(spec, Data):
        return "none"
    if isinstance(spec, Number):
        return "slider"
    return "choice" if isinstance(spec, Choice) else "switch" if isinstance(spec, Switch) else "text"
