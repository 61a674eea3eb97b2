"""The Style tab."""

import functools
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from components.page.jobs import Step, Steps
from components.page.protocol import Changes
from components.page.request import Request
from components.page.specs import Token, Upload
from components.page.tab import Tab
from components.server import store
from components.server.running import Needs
from components.tabs import segment_cutout, taught
from components.tabs.drawn import inline
from pipelines.cutout.settings import EDGES, REFINE
from pipelines.errors import LabError
from pipelines.images.pictures import Picture
from pipelines.networks import device
from pipelines.style.finishing import Finish
from pipelines.style.planning import size_spec
from pipelines.style.settings import QUALITY, StyleSettings
from pipelines.style.transfer import Frame, Pace, memory, transfer, transfer_each

STRIP_WEIGHTS, STRIP_SIZE = (1.5, 3, 5, 7.5, 10), 256


class Painting(Struct):
    title: str
    src: str


class Setup(Struct):
    paintings: list[Painting]  # the chosen ones
    estimates: dict[str, float | None]  # seconds, for each quality


class Painted(Struct):
    src: str
    losses: list[list[float]]
    seconds: float
    paintings: list[Painting]


class Strength(Struct):
    weight: float
    src: str


@dataclass(frozen=True)
class Strip:
    frames: tuple[Frame, ...]


def build() -> Tab:
    tab, specs = Tab("style", "Style"), StyleSettings.specs()
    setup = tab.query("setup", _setup, "light", volatile=True, reported=False)
    picker = tab.query("picker", _picker, "light", per_picture=False, reported=False)
    painted, strip = tab.job("painted", Painted), tab.job("strip", list[Strength])
    run, finish = (
        tab.command("run", painted, _run),
        tab.command("finish", painted, _finish, continues=[painted], interrupts=False),
    )
    carry_on = tab.command("carry_on", painted, _carry_on, continues=[painted])
    tab.command("from_strip", painted, _from_strip, continues=[strip])
    runs, in_part = (painted, strip), {"region": ("objects", "background")}

    first = Token("Painting", next(iter(store.PAINTINGS)), str, "picture")
    tab.control("painting", first, setup, *runs, separates=True, widget="paintings")
    tab.control("own_paintings", Token("Uploaded painting", [], list[Upload]), picker)
    tab.upload("painting", "Upload a painting", partial(_receive_painting, "painting"))
    on_release = None if device.ZERO_GPU else carry_on  # there, no slider spends the visitor's quota
    tab.control("content_weight", specs["content_weight"], *runs, then=on_release)
    tab.control("style_weight", specs["style_weight"], painted, then=on_release)
    tab.control("quality", specs["quality"], painted)
    with tab.row():
        tab.run_button("Run", run)
        tab.run_button("Weak to strong", tab.command("strip", strip, _strip), primary=False)
    with tab.fold("Strokes, colours and region"):
        for name in ("region", "keep_colours"):
            tab.control(name, specs[name], *runs, then=finish)
        tab.note("The objects are those that you chose in Segment > Cut out, or else all that are found.", in_part)
        for name, spec in (("steps", segment_cutout.STEPS), ("refine", REFINE), ("edges", EDGES)):
            tab.control(
                name, spec, *runs, when=in_part, widget="none", mirror=("segment", name), private=name == "steps"
            )
        taught.add_switch(tab, "Find the objects with the detector that you taught", *runs, when=in_part, then=finish)
        for name in ("stroke", "smoothness"):
            tab.control(name, specs[name], *runs)
    with tab.fold("Blend two paintings"):
        tab.control(
            "second", Token("Second painting", "", str, "picture"), setup, *runs, separates=True, widget="paintings"
        )
        tab.upload("second", "Upload a second painting", partial(_receive_painting, "second"))
        tab.control("blend", specs["blend"], *runs)
    with tab.fold("Size, network and seed"):
        tab.control("size", size_spec(), setup, *runs)
        tab.control("network", specs["network"], *runs)
        tab.control("seed", specs["seed"], *runs, widget="seed")
    tab.download("png", "PNG with its settings", painted, _save)
    return tab


def _receive_painting(setting: str, request: Request) -> Changes:
    token = request.keep_picture()
    return Changes({setting: token}, {"own_paintings": Upload(token, store.picture(token).path.name)})


def _paintings(request: Request) -> list[Picture]:
    return [store.picture(token) for token in (request["painting"], request["second"]) if token]


def _painting(token: str, side: int) -> Painting:
    picture = store.picture(token)
    return Painting(store.PAINTINGS.get(token, picture.path.name), inline(picture.rgb(), side=side))


@functools.cache
def _shipped_thumbnails() -> dict[str, Painting]:
    return {token: _painting(token, 160) for token in store.PAINTINGS}


def _picker(request: Request) -> dict[str, Painting]:
    return _shipped_thumbnails() | {each.token: _painting(each.token, 160) for each in request["own_paintings"]}


def _chosen(request: Request) -> list[Painting]:
    return [_painting(token, 300) for token in (request["painting"], request["second"]) if token]


def _setup(request: Request) -> Setup:
    settings = request.settings(StyleSettings)
    return Setup(
        _chosen(request),
        {name: Pace.estimate(request.picture.size, replace(settings, quality=name)) for name in QUALITY},
    )


def _objects(request: Request) -> dict[str, Any]:
    """The settings that say which objects a region means."""
    if request["region"] == "all":
        return {"cutout": None, "weights": None}
    if request["steps"]:
        return {"cutout": segment_cutout.of_steps(request, request["steps"]), "weights": None}
    return {"cutout": None, "weights": taught.if_switched_on(request)}


def _step(frame: Frame, finish: Finish, paintings: list[Painting]) -> Step:
    shown = Painted(inline(finish(frame.image), quality=90), frame.losses, frame.seconds, paintings)
    size = 4 * frame.image.width * frame.image.height
    return Step(frame.done, data=shown, artefact=frame, size=size, settings=frame.settings.as_record())


def _paint(request: Request, start: Frame | None) -> Steps:
    settings = request.settings(StyleSettings, **_objects(request))
    finish, chosen = Finish(request.picture, settings), _chosen(request)
    yield Needs(memory(request.picture.size, settings), Pace.estimate(request.picture.size, settings))
    for frame in transfer(request.picture, _paintings(request), settings, start):
        yield _step(frame, finish, chosen)


def _run(request: Request) -> Steps:
    return _paint(request, None)


def _carry_on(request: Request) -> Steps:
    return _paint(request, request.artefact("painted", Frame))


def _from_strip(request: Request) -> Steps:
    frames = request.artefact("strip", Strip).frames
    start = next((frame for frame in frames if frame.settings.style_weight == request["style_weight"]), None)
    if start is None:
        raise LabError("That strength is not in the strip; press Run.")
    return _paint(request, start)


def _finish(request: Request) -> Steps:
    """The same painting with other colours or in another region, which needs no new run."""
    frame = request.artefact("painted", Frame)
    settings = replace(
        frame.settings, keep_colours=request["keep_colours"], region=request["region"], **_objects(request)
    )
    yield _step(replace(frame, settings=settings, done=1), Finish(request.picture, settings), _chosen(request))


def _strip(request: Request) -> Steps:
    small = request.settings(StyleSettings, size=min(request["size"], STRIP_SIZE), quality="draft", **_objects(request))
    runs = [replace(small, style_weight=weight) for weight in STRIP_WEIGHTS]
    finish, each_takes = Finish(request.picture, small), Pace.estimate(request.picture.size, small)
    yield Needs(memory(request.picture.size, small), each_takes and each_takes * len(runs))
    frames: tuple[Frame, ...] = ()
    for frame in transfer_each(request.picture, _paintings(request), runs):
        done, doing = (len(frames) + frame.done) / len(runs), f"Strength {len(frames) + 1} of {len(runs)}"
        if frame.done < 1:
            yield Step(done, doing)
            continue
        frames += (frame,)
        shown = [Strength(each.settings.style_weight, inline(finish(each.image))) for each in frames]
        yield Step(done, doing, shown, Strip(frames), size=4 * STRIP_SIZE**2 * len(frames))


def _save(request: Request, folder: Path) -> Path:
    frame = request.artefact("painted", Frame)
    return Finish(request.picture, frame.settings).save(frame.image, folder / "stylised.png")
