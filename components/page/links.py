"""Opening a link. It holds only the settings that differed from the defaults of its version."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl

import msgspec

from components.page.protocol import Link, Values
from components.page.tab import Tab
from components.server import store
from pipelines.errors import LabError

# Raise it whenever a default or a setting's form changes, and add a step to `_MIGRATIONS`.
VERSION = 4


def opened(query: str, tabs: Mapping[str, Tab]) -> Link:
    fields, notices = dict(parse_qsl(query.removeprefix("?"))), []
    tab, picture = tabs.get(fields.get("tab", "")), fields.get("picture")
    if picture and not store.has(picture):
        notices.append("The link's picture is no longer on the server. Ask for the file, and drop it on this page.")
        picture = None
    if fields.get("without"):
        notices.append("The link leaves out the sender's own files and results, so yours may differ from theirs.")
    if not tab:
        return Link(None, picture, {}, notices)
    try:
        settings = _migrated(tab.name, dict(json.loads(fields.get("settings", "{}"))), int(fields.get("v", 1)))
    except (ValueError, TypeError, LookupError, RecursionError):
        return Link(tab.name, picture, {}, [*notices, "The link's settings are damaged, so the defaults are shown."])
    kept = {}
    for name, value in settings.items():
        control = tab.controls.get(name)
        if not control or control.private or control.token == "files":
            continue
        if control.per_picture and "picture" in fields and not picture:
            continue
        try:
            checked = msgspec.to_builtins(tab.specs[name].check(value))
        except LabError:
            notices.append(f"The link's “{control.label}” cannot be used here, so the default is shown.")
            continue
        if control.token and checked and not (isinstance(checked, str) and store.has(checked)):
            notices.append(f"The link's {control.label.lower()} is no longer on the server, so the default is shown.")
        else:
            kept[name] = checked
    return Link(tab.name, picture, kept, notices)


def _migrated(tab: str, settings: Values, version: int) -> Values:
    if version > VERSION:
        raise ValueError(version)
    for earlier in range(version, VERSION):
        settings = _MIGRATIONS[earlier](tab, settings)
    return settings


def _from_version_1(tab: str, settings: Values) -> Values:
    """Lists were JSON text, a drawn box was a row, and the two GANs shared a seed."""
    migrated: dict[str, Any] = {
        name: json.loads(value) if name in ("steps", "hidden", "boxes") and isinstance(value, str) else value
        for name, value in settings.items()
    }
    if migrated.get("boxes"):
        migrated["boxes"] = [{"box": row[:4], "label": row[4] if row[4:] else "drawn"} for row in migrated["boxes"]]
    if tab == "gan" and "seed" in migrated:
        migrated["points_seed"] = migrated["seed"]
    return migrated


def _from_version_2(tab: str, settings: Values) -> Values:
    """People and animals were painted like the rest."""
    return {"protect": 0, **settings} if tab == "style" else settings


def _from_version_3(tab: str, settings: Values) -> Values:
    """Augment and Anchors opened on these."""
    steps = [
        {"op": "horizontal_flip", "p": 0.5},
        {"op": "random_resized_crop", "p": 1.0, "min_area": 0.35, "max_ratio": 1.33, "size": 320},
        *({"op": op, "p": 1.0, "amount": 0.4} for op in ("brightness", "contrast", "saturation")),
        {"op": "hue", "p": 1.0, "amount": 0.06},
    ]
    defaults: dict[str, Values] = {
        "augment": {"steps": steps},
        "anchors": {
            "levels": "4x4 | 0.15 | 1, 2, 0.5\n2x2 | 0.4 | 1, 2, 0.5\n1x1 | 0.8 | 1, 2, 0.5",
            "preset": "classic",
        },
    }
    return defaults.get(tab, {}) | settings


_MIGRATIONS = {1: _from_version_1, 2: _from_version_2, 3: _from_version_3}
