"""The commands and their options, which are the endpoints' parameters. It imports no torch, so that help is quick."""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pipelines import parameters
from pipelines.parameters import Parameters
from pipelines.settings import Choice, File, Number, Spec, Switch

PICTURES, SET = "a picture, a folder or a zip", "a folder, a zip or a label file"


@dataclass(frozen=True)
class Command:
    about: str
    takes: str
    parameters: Parameters  # the first is IN


_LABEL_PNGS = replace(parameters.MASK_FILE, default="labels")  # as /segment gives

COMMANDS = {
    "detect": Command("find objects, and write detections.json", PICTURES, parameters.EXPORT_DETECTIONS),
    "segment": Command("write each picture's masks", PICTURES, parameters.EXPORT_MASKS | {"format": _LABEL_PNGS}),
    "cutout": Command("cut each picture's main subject out, as a PNG", PICTURES, parameters.CUTOUT),
    "classify": Command("write each picture's five likeliest classes", PICTURES, parameters.CLASSIFY),
    "stylize": Command("paint each picture in a painting's style", PICTURES, parameters.STYLIZE),
    "augment": Command("write seeded samples of each picture", PICTURES, parameters.AUGMENT),
    "evaluate": Command("score a detector or its predictions, and find the best thresholds", SET, parameters.EVALUATE),
    "labels": Command("convert labels to COCO, YOLO or VOC", SET, parameters.LABELS),
    "finetune": Command("train a classifier on a folder for each class", "a folder or a zip", parameters.FINETUNE),
    "train-detector": Command(
        "teach a detector from labelled pictures", "a folder or a zip", parameters.TRAIN_DETECTOR
    ),
    "export-onnx": Command("write a taught detector as ONNX", "its safetensors file", parameters.EXPORT_ONNX),
}


def add_commands(parser: argparse.ArgumentParser) -> None:
    subparsers = parser.add_subparsers(
        dest="command", metavar="COMMAND", title="commands (with none, the page is served)"
    )
    for name, command in COMMANDS.items():
        own = subparsers.add_parser(
            name, help=command.about, description=f"{command.about[0].upper()}{command.about[1:]}."
        )
        own.add_argument("source", metavar="IN", type=Path, help=command.takes)
        own.add_argument("folder", metavar="OUT", type=Path, help="the folder for the results")
        for option, spec in list(command.parameters.items())[1:]:
            flags = dict.fromkeys((f"--{option.replace('_', '-')}", f"--{option}"))
            own.add_argument(*flags, default=spec.default, help=_help(spec), **_parsing(spec))
        own.add_argument("--device", default=argparse.SUPPRESS, help="cpu, cuda or cuda:N")


def given(options: argparse.Namespace) -> dict[str, Any]:
    """The command's own options, checked."""
    values = {}
    for name, spec in list(COMMANDS[options.command].parameters.items())[1:]:
        value = getattr(options, name)
        values[name] = value if value is None or isinstance(spec, File) else spec.check(value)
    return values


def _parsing(spec: Spec) -> dict[str, Any]:
    match spec:
        case File():
            return {"type": Path, "required": spec.required, "metavar": "FILE"}
        case Number():
            return {"type": int if isinstance(spec.step, int) else float, "metavar": "N"}
        case Choice():
            return {"choices": list(spec.options)}
        case Switch():
            return {"type": _switch, "nargs": "?", "const": True, "metavar": "true|false"}
    return {"metavar": "TEXT"}


def _switch(text: str) -> bool | str:
    """Any other text is left for the setting's own check to refuse."""
    return {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}.get(text.lower(), text)


def _help(spec: Spec) -> str:
    shown = str(spec.default).lower() if isinstance(spec, Switch) else spec.default
    default = "" if spec.default in (None, "") else f" (default: {shown})"
    return f"{spec.label}{default}".replace("%", "%%")
