"""The Style tab."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from components import frontend, shelf, widgets
from components.messages import Ask, Reply, inline
from components.tab import PRIVATE, Tab
from pipelines import device
from pipelines.errors import LabError
from pipelines.pictures import Picture, open_picture
from pipelines.style.finishing import Finish
from pipelines.style.settings import QUALITY, StyleSettings, size_spec
from pipelines.style.transfer import Frame, Pace, transfer

STRIP_WEIGHTS, STRIP_SIZE = (1.5, 3, 5, 7.5, 10), 256


def build() -> Tab:
    tab, specs = Tab("style", "Style"), StyleSettings.specs()
    with tab.panel():
        tab.state("painting", next(iter(shelf.PAINTINGS)), "manual", label="Painting", upload=True)
        frontend.widget("Lab.paintingPicker(element, 'painting')")
        tab.upload("Upload a painting", lambda _, paths: {"painting": _keep(paths)})
        for name in ("content_weight", "style_weight"):
            slider = tab.control(name, specs[name], "manual")
            if not device.ZERO_GPU:  # there, no slider spends the visitor's quota
                slider.release(None, js="() => { Lab.tabs.style.carryOn() }", **PRIVATE)
        tab.controls(specs, "quality", mode="manual", elem_id="style-quality")
        with widgets.row():
            tab.button("Run", "start()", kind="lab-start", primary=True)
            tab.button("Stop", "stop()", kind="lab-stop")
            tab.button("Weak to strong", "start({strip: true})")
        with widgets.fold("Strokes, colours and region"):
            tab.controls(specs, "region", "keep_colours")
            tab.controls(specs, "stroke", "smoothness", mode="manual")
        with widgets.fold("Blend two paintings"):
            tab.state("second", "", "manual", label="Second painting", upload=True)
            frontend.widget("Lab.paintingPicker(element, 'second')")
            tab.upload("Upload a second painting", lambda _, paths: {"second": _keep(paths)})
            tab.controls(specs, "blend", mode="manual")
        with widgets.fold("Size, network and seed"):
            tab.control("size", size_spec())
            tab.controls(specs, "network", "seed", mode="manual")
        tab.state("result", "", private=True, per_picture=True)
        tab.exports({"png": "PNG with its settings"}, _export)
    tab.shows(_show, "model")
    tab.runs(_run)
    return tab


def _keep(paths: Sequence[str]) -> str:
    return shelf.put(open_picture(paths[0]))


def _paintings(ask: Ask) -> list[Picture]:
    return [shelf.picture(ask["painting"]), *([shelf.picture(ask["second"])] if ask["second"] else [])]


def _last(ask: Ask) -> Frame:
    if not ask["result"]:
        raise LabError("There is no stylised picture yet; press Run.")
    return shelf.get(ask["result"], Frame, "stylised picture")


def _finish(ask: Ask, frame: Frame) -> Finish:
    """For a frame made earlier, with today's choice of colours and region."""
    chosen = ask.settings(StyleSettings)
    return Finish(ask.picture, replace(frame.settings, keep_colours=chosen.keep_colours, region=chosen.region))


def _show(ask: Ask) -> Reply:
    settings = ask.settings(StyleSettings)
    reply: Reply = {"estimates": [Pace.estimate(ask.picture.size, replace(settings, quality=name)) for name in QUALITY]}
    if ask["result"]:
        frame = _last(ask)
        reply |= {"result": ask["result"], "image": inline(_finish(ask, frame)(frame.image))}
    return reply


def _shelve(frame: Frame, token: str | None = None) -> str:
    return shelf.put(frame, 4 * frame.image.width * frame.image.height, token)


def _run(ask: Ask) -> Iterator[Reply]:
    settings, token = ask.settings(StyleSettings), shelf.new_token()
    if ask["strip"]:
        yield from _strip(ask, settings)
        return
    finish = Finish(ask.picture, settings)
    for frame in transfer(ask.picture, _paintings(ask), settings, _last(ask) if ask["carry_on"] else None):
        yield {
            "done": frame.done,
            "edit": {"result": _shelve(frame, token)},
            "image": inline(finish(frame.image)),
            "losses": frame.losses,
        }


def _strip(ask: Ask, settings: StyleSettings) -> Iterator[Reply]:
    small = replace(settings, size=min(settings.size, STRIP_SIZE), quality="draft")
    finish, strip = Finish(ask.picture, small), []
    for index, weight in enumerate(STRIP_WEIGHTS):
        for frame in transfer(ask.picture, _paintings(ask), replace(small, style_weight=weight)):
            if frame.done == 1:
                strip.append({"weight": weight, "result": _shelve(frame), "image": inline(finish(frame.image))})
            yield {"done": (index + frame.done) / len(STRIP_WEIGHTS), "strip": strip}


def _export(ask: Ask, _: str, folder: Path) -> Path:
    frame = _last(ask)
    return _finish(ask, frame).save(frame.image, folder / "stylised.png")
