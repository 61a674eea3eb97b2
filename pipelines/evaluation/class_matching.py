"""Which of a detector's classes stands for each of a set's."""

import re
from collections.abc import Iterable, Mapping

import msgspec

from pipelines.errors import LabError

# Each row's spellings, less spaces and hyphens, name one class. COCO's comes first.
_SPELLINGS = (
    "airplane aeroplane plane aircraft", "motorcycle motorbike", "couch sofa", "tv tvmonitor television",
    "pottedplant houseplant", "person people human pedestrian", "bicycle bike", "car automobile",
    "cellphone mobilephone smartphone phone", "refrigerator fridge", "hairdrier hairdryer", "donut doughnut",
    "remote remotecontrol", "truck lorry", "trafficlight trafficsignal", "skis ski", "knife knives", "mouse mice",
    "microwave microwaveoven", "keyboard computerkeyboard",
)  # fmt: skip
_USUAL = {spelling: row.split()[0] for row in _SPELLINGS for spelling in row.split()}


def parse(text: str) -> dict[str, str]:
    try:
        return msgspec.json.decode(text.strip() or "{}", type=dict[str, str])
    except msgspec.DecodeError as error:
        raise LabError(
            'The classes must be JSON, from your names to the detector\'s, such as {"van": "car"}.'
        ) from error


def same_class(first: str, second: str) -> bool:
    return bool(_forms(first) & _forms(second))


def match(true_names: Iterable[str], detector_names: Iterable[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """The detector's name for each true class, or "" if it has none. The visitor's `chosen` ones prevail."""
    known = list(detector_names)
    exact = set(known)
    by_form = {form: name for name in reversed(known) for form in _forms(name)}
    by_letters = {name.casefold(): name for name in reversed(known)}

    def counterpart(name: str) -> str:
        if chosen.get(name) == "" or chosen.get(name) in exact:
            return chosen[name]
        if name in exact:
            return name
        alike = (by_form[form] for form in sorted(_forms(name), key=len, reverse=True) if form in by_form)
        return by_letters.get(name.casefold()) or next(alike, "")

    return {name: counterpart(name) for name in true_names}


def _forms(name: str) -> set[str]:
    """The name in its usual spelling, as it stands and as the singular that it may be the plural of."""
    bare = re.sub(r"[\s_\-/]+", "", re.sub(r"^an? ", "", name.casefold()))
    singulars = [bare[:-1]] if len(bare) > 3 and re.search("[^s]s$", bare) else []
    singulars += [bare[:-2]] if re.search("(s|x|ch|sh)es$", bare) else []
    return {_USUAL.get(form, form) for form in (bare, *singulars) if form}
