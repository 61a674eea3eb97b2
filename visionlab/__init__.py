"""The launcher of the `visionlab` command. The app's own folders are installed privately, in visionlab/_app."""

import sys
from pathlib import Path


def main() -> None:
    here = Path(__file__).resolve().parent
    sys.path.insert(0, str(here / "_app" if (here / "_app").is_dir() else here.parent))
    import app

    app.main()
