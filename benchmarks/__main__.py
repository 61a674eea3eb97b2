"""Time Vision Lab beside its peers. Each part gets a freshly started, warmed-up app."""

import argparse
import importlib
import os
import sys
from pathlib import Path

from benchmarks.driving import serve
from benchmarks.measuring import say

PARTS = (
    "overview",
    "style",
    "poster",
    "detect",
    "sets",
    "segment",
    "cutout",
    "learning",
    "teaching",
    "features",
    "labels",
    "page",
    "room",
    "load",
)
AVX2 = {"ATEN_CPU_CAPABILITY": "avx2", "ONEDNN_MAX_CPU_ISA": "AVX2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "data", type=Path, help="a folder that holds VOC2007, coco, CamVid, hymenoptera, BCCD and cards"
    )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--avx2", action="store_true", help="hold the app and its peers to AVX2, without bf16")
    parser.add_argument("--pairs", type=int, default=4, help="of pictures for style transfer")
    parser.add_argument("--pictures", type=int, help="use only this many of a data set")
    parser.add_argument("--minutes", type=float, default=10, help="of the load test, and the most that a peer trains")
    parser.add_argument("--seeds", type=int, default=3, help="for teaching a detector")
    parser.add_argument("--cases", type=int, help="teach on only this many of the sets")
    options = parser.parse_args()
    if options.avx2 and not AVX2.items() <= os.environ.items():
        os.execve(sys.executable, [sys.executable, "-m", "benchmarks", *sys.argv[1:]], os.environ | AVX2)
    for part in options.parts:
        with serve() as app:
            app.wait_until_idle()
            say(f"\n## {part}", f"{app.log.splitlines()[0]} Up in {app.started_in:.1f} s.")
            importlib.import_module(f"benchmarks.{part}").run(app, options)


if __name__ == "__main__":
    main()
