"""Work on the CPU in a process of its own, such as reading large label files.

In the server's process, seconds of Python would starve every other thread of the interpreter's lock, and the memory
would not all come back.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pipelines import limits
from pipelines.errors import LabError
from pipelines.images import pictures
from pipelines.uploads import archives

ROOT = Path(__file__).resolve().parents[2]
_WITHOUT_GPU = {"CUDA_VISIBLE_DEVICES": "", "SPACES_ZERO_GPU": ""}

_one_at_a_time = threading.Lock()  # which bounds their memory


def run[Result](task: Callable[..., Result], paths: Sequence[str | Path], *arguments: Any) -> Result:
    """`task(paths, *arguments)`. Only the server's own objects are pickled, never an upload."""
    if archives.unpacked_size(paths, leaving_out=pictures.SUFFIXES) < limits.LABELS_READ_APART_BYTES:
        return task(paths, *arguments)
    return always(task, paths, *arguments)


def always[Result](task: Callable[..., Result], *arguments: Any) -> Result:
    with _one_at_a_time:
        message = pickle.dumps((task, arguments))
        command = [sys.executable, "-m", __name__]
        worker = subprocess.run(command, input=message, capture_output=True, cwd=ROOT, env=os.environ | _WITHOUT_GPU)
    if worker.returncode:
        raise MemoryError if worker.returncode < 0 else RuntimeError(worker.stderr.decode(errors="replace"))
    result = pickle.loads(worker.stdout)
    if isinstance(result, Exception):
        raise result
    return result


def _work() -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    gc.disable()
    answers, sys.stdout = sys.stdout.buffer, sys.stderr  # whatever a library prints must not mix with the answer
    task, arguments = pickle.load(sys.stdin.buffer)
    try:
        result = task(*arguments)
    except (LabError, OSError, MemoryError) as error:
        result = error
    pickle.dump(result, answers)


if __name__ == "__main__":
    _work()
