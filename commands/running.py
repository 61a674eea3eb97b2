"""Running a command, and telling how it ended."""

import argparse
import sys
from collections.abc import Callable

from commands import options, picture_commands, set_commands, teaching_commands
from commands.output import Output
from pipelines.errors import LabError

FAILED, INTERRUPTED = 1, 130

HANDLERS: dict[str, Callable[..., None]] = {
    "detect": picture_commands.detect,
    "segment": picture_commands.segment,
    "cutout": picture_commands.cutout,
    "classify": picture_commands.classify,
    "stylize": picture_commands.stylize,
    "augment": picture_commands.augment,
    "evaluate": set_commands.evaluate,
    "labels": set_commands.labels,
    "finetune": set_commands.finetune,
    "train-detector": teaching_commands.train_detector,
    "export-onnx": teaching_commands.export_onnx,
}


def run(arguments: argparse.Namespace) -> int:
    """The exit status."""
    given = options.given(arguments)
    try:
        with Output(arguments.command, arguments.source, arguments.folder, given) as output:
            HANDLERS[arguments.command](output, **given)
    except KeyboardInterrupt:
        print("Stopped. The same command carries on from here.", file=sys.stderr)
        return INTERRUPTED
    if output.has_failures:
        raise LabError(f"Some files were skipped. The results of the others are in {arguments.folder}.")
    print(f"The results are in {arguments.folder}.", file=sys.stderr)
    return 0
