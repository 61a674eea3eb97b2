"""A gallery as a script that needs only torchvision."""

import inspect
import re
from collections.abc import Sequence
from string import Template

from pipelines import limits
from pipelines.augment.recipes import Step
from pipelines.augment.settings import GallerySettings
from pipelines.images import colour, decoding
from pipelines.networks.models import ASSETS

_IMPORT = re.compile(r"^(?:import|from) .*\n", re.MULTILINE)


def for_gallery(steps: Sequence[Step], size: int, settings: GallerySettings) -> str:
    listed = "".join(f"    {step.code()},\n" for step in steps)
    return _script("gallery", size, steps=listed, **vars(settings))


def for_sweep(steps: Sequence[Step], size: int, seed: int) -> str:
    return _script("sweep", size, steps="".join(f"    {step.code(pinned=True)},\n" for step in steps), seed=seed)


def _script(kind: str, size: int, **values: object) -> str:
    """It carries the page's own code for opening a picture, so that both start from the same pixels."""
    sources = [inspect.getsource(module).split('"""', 2)[2] for module in (colour, decoding)]
    imports = {line for source in sources for line in _IMPORT.findall(source) if "pipelines" not in line}
    return _template("augment").substitute(
        imports="".join(sorted(imports, key=lambda line: (line.startswith("from"), line))),
        samples=_template(kind).substitute(values).strip(),
        opening="\n\n\n".join(_IMPORT.sub("", source).strip() for source in sources),
        size=size,
        kept_size=max(size, limits.WORKING_SIDE),
    )


def _template(name: str) -> Template:
    return Template((ASSETS / "scripts" / f"{name}.py.template").read_text(encoding="utf-8"))
