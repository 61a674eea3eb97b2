"""The contract between the page and the server, and links."""

import json
import re
from urllib.parse import urlencode

import msgspec
import pytest

from components.page import links, protocol, typescript
from components.page.dispatch import Dispatcher
from components.page.request import Request
from components.page.tab import Tab
from components.tabs import all_tabs
from pipelines.networks import device
from pipelines.networks.models import ASSETS
from pipelines.settings import Switch

TABS = {tab.name: tab for tab in all_tabs.build()}
OLD_ANCHORS = {"levels": "4x4 | 0.15 | 1, 2, 0.5\n2x2 | 0.4 | 1, 2, 0.5\n1x1 | 0.8 | 1, 2, 0.5", "preset": "classic"}


def opened(**fields):
    return links.opened(urlencode(fields | {"settings": json.dumps(fields.get("settings", {}))}), TABS)


def test_the_scripts_types_are_the_servers():
    assert typescript.PATH.read_text(encoding="utf-8") == typescript.source(list(TABS.values())), "Run `make types`."


def test_every_widget_and_action_has_its_script():
    for tab in TABS.values():
        scripts = "".join(path.read_text(encoding="utf-8") for path in (ASSETS / "js/tabs" / tab.name).iterdir())
        shared = (ASSETS / "js/ui/controls.js").read_text(encoding="utf-8").partition("export const CONTROLS")[2]
        for widget in {control.widget for control in tab.controls.values()} - {"none"}:
            assert f"widgets: {{ {widget}:" in scripts or widget in re.findall(r"\w+", shared)
        for action in re.findall(r'"action":"(\w+)"', msgspec.json.encode(tab.info()).decode()):
            assert f"{action}:" in scripts


def test_an_undeclared_name_raises(caplog):
    with pytest.raises(KeyError, match="score"):
        Request(protocol.Query("detect", "candidates", None, {"score": 1}), "", {})["score"]
    tab = Tab("gan", "GAN")
    tab.control("shown", Switch("Shown", True), when={"veiw": "a"})
    with pytest.raises(KeyError, match="veiw"):
        tab.info()
    with pytest.raises(KeyError, match="twice"):
        tab.control("shown", Switch("Shown", True))
    dispatcher = Dispatcher([TABS["anchors"]])
    for name, settings in (("pixel", {"sises": "1"}), ("pixle", {})):
        message = msgspec.json.encode(protocol.Envelope("1", "ada", protocol.Query("anchors", name, "dog", settings)))
        assert json.loads(dispatcher.answer(message, protocol.Queued))["fault"]
    assert "sises" in caplog.text and "pixle" in caplog.text


def test_queued_work_cannot_skip_the_queue(caplog):
    message = msgspec.json.encode(protocol.Envelope("1", "ada", protocol.Query("anchors", "pixel", "dog", {})))
    answers = [
        json.loads(Dispatcher([TABS["anchors"]]).answer(message, way)) for way in (protocol.Queued, protocol.Direct)
    ]
    assert (answers[0]["value"]["count"], answers[1]["value"]) == (1024 * 768 * 5, None)
    assert json.loads(Dispatcher([TABS["anchors"]]).answer(message.replace(b"Query", b"QuickQuery"), protocol.Direct))[
        "fault"
    ]


@pytest.mark.skipif(device.is_gpu(), reason="Style's default size is the device's")
def test_the_defaults_are_those_of_this_version_of_links():
    """A link holds only what differs from them. After a change, raise `links.VERSION` and add a migration."""
    recorded = json.loads((ASSETS.parent / "tests/components/link-defaults.json").read_text())
    assert recorded["version"] == links.VERSION
    for name, defaults in recorded["defaults"].items():
        assert {key: TABS[name].controls[key].default for key in defaults} == defaults


@pytest.mark.parametrize(
    ("tab", "old", "new"),
    [
        ("detect", {"iou": 0.9, "hidden": '["person"]'}, {"iou": 0.9, "hidden": ["person"]}),
        ("augment", {"steps": '[{"op":"rotate","p":1}]', "seed": 3}, {"steps": [{"op": "rotate", "p": 1}], "seed": 3}),
        ("anchors", {"boxes": '[[1,2,3,4,"a"]]'}, {"boxes": [{"box": [1, 2, 3, 4], "label": "a"}], **OLD_ANCHORS}),
        ("segment", {"boxes": "[[1,2,3,4]]"}, {"boxes": [{"box": [1, 2, 3, 4], "label": "drawn"}]}),
        ("gan", {"view": "points", "seed": 4, "start": 2}, {"view": "points", "seed": 4, "start": 2, "points_seed": 4}),
        (
            "style",
            {"painting": "harvest", "second": "night_cafe"},
            {"painting": "harvest", "second": "night_cafe", "protect": 0},
        ),
    ],
)
def test_version_1_links_open(tab, old, new):
    link = opened(tab=tab, picture="dog", settings=old)
    assert (link.tab, link.picture, json.loads(json.dumps(link.settings)), link.notices) == (tab, "dog", new, [])


def test_version_3_links_keep_the_defaults_of_their_day():
    assert opened(v=3, tab="anchors", settings={"preset": "d2l"}).settings == OLD_ANCHORS | {"preset": "d2l"}
    assert [step.get("amount") for step in opened(v=3, tab="augment").settings["steps"]][2:] == [0.4, 0.4, 0.4, 0.06]
    assert opened(v=4, tab="anchors").settings == {}


def test_a_link_says_what_is_gone_or_wrong():
    link = opened(v=3, tab="style", picture="0" * 32, settings={"painting": "1" * 32, "blend": 7, "stroke": 2})
    assert (link.picture, link.settings) == (None, {"stroke": 2})
    assert [("picture" in a, "painting" in b, "Share" in c) for a, b, c in [link.notices]] == [(True,) * 3]
    assert opened(v=2, tab="segment", picture="0" * 32, settings={"hidden": ["dog"]}).settings == {}
