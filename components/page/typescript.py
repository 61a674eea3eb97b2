"""Writes assets/js/protocol.d.ts from the Python types: `python -m components.page.typescript`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, get_type_hints

from msgspec import inspect as mi

from components.page import protocol
from components.page.specs import ControlSpec, Data
from components.page.tab import Tab
from components.tabs import all_tabs
from pipelines.networks.models import ASSETS
from pipelines.settings import Choice

PATH = ASSETS / "js/protocol.d.ts"
_PLAIN = {
    mi.IntType: "number",
    mi.FloatType: "number",
    mi.StrType: "string",
    mi.BoolType: "boolean",
    mi.NoneType: "null",
    mi.AnyType: "any",
}


class _Writer:
    def __init__(self) -> None:
        self.interfaces: dict[str, str] = {}
        self._classes: dict[str, type] = {}

    def of(self, hint: Any) -> str:
        return self._written(mi.type_info(hint))

    def of_spec(self, spec: ControlSpec) -> str:
        if isinstance(spec, Choice):
            return " | ".join(map(json.dumps, spec.options))
        return self.of(spec.type if isinstance(spec, Data) else type(spec.default))

    def _written(self, info: mi.Type) -> str:
        match info:
            case mi.ListType() | mi.VarTupleType():
                return f"Array<{self._written(info.item_type)}>"
            case mi.TupleType():
                return f"[{', '.join(map(self._written, info.item_types))}]"
            case mi.DictType():
                return f"Record<string, {self._written(info.value_type)}>"
            case mi.UnionType():
                return " | ".join(dict.fromkeys(map(self._written, info.types)))
            case mi.LiteralType():
                return " | ".join(map(json.dumps, info.values))
            case mi.StructType() | mi.DataclassType():
                return self._interface(info)
        return _PLAIN[type(info)]

    def _interface(self, info: mi.StructType | mi.DataclassType) -> str:
        name = info.cls.__name__
        if name not in self._classes:
            self._classes[name] = info.cls
            is_request = issubclass(info.cls, protocol.OfTab)  # only there may a field be left out
            tag = {"kind": json.dumps(info.tag)} if isinstance(info, mi.StructType) and info.tag else {}
            fields = {
                each.name + "?" * (is_request and not each.required): self._written(each.type) for each in info.fields
            }
            self.interfaces[name] = _block(f"export interface {name}", tag | fields)
        if self._classes[name] is not info.cls:
            raise TypeError(f"Two message classes are named {name}.")
        return name


def _block(heading: str, fields: Mapping[str, str]) -> str:
    return "\n".join([f"{heading} {{", *(f"  {name}: {written};" for name, written in fields.items()), "}"])


def _nested(fields: Mapping[str, str]) -> str:
    return _block("", fields).strip().replace("\n", "\n  ") if fields else "Record<never, never>"


def _union(names: Iterable[str]) -> str:
    return " | ".join(map(json.dumps, names)) or "never"


def source(tabs: Sequence[Tab]) -> str:
    writer = _Writer()
    for message in (protocol.Manifest, protocol.Envelope, protocol.Reply):
        writer.of(message)
    blocks = [
        _block("export interface Answers", {kind.__name__: writer.of(hint) for kind, hint in protocol.ANSWERS.items()})
    ]
    for name in ("Lane", "Node", "Queued", "Direct"):
        blocks.append(f"export type {name} = {writer.of(getattr(protocol, name))};")
    for tab in tabs:
        contract = {
            "settings": _nested({name: writer.of_spec(spec) for name, spec in tab.specs.items()}),
            "outputs": _nested({name: writer.of(output.type) for name, output in tab.outputs.items()}),
            "calls": _nested({name: writer.of(get_type_hints(call)["return"]) for name, call in tab.calls.items()}),
            "commands": _union(tab.commands),
        }
        blocks.append(_block(f"export interface {tab.name.title()}Tab", contract))
    heading = "// Made by `make types` from components/page/protocol.py and the tabs. Do not edit."
    return "\n\n".join([heading, *(writer.interfaces[name] for name in sorted(writer.interfaces)), *blocks]) + "\n"


if __name__ == "__main__":
    PATH.write_text(source(all_tabs.build()), encoding="utf-8")
