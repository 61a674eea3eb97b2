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
from components.tabs import segment_cutout, style_inputs, style_lesson, style_poster, taught
from components.tabs.drawn import inline
from pipelines.cutout.settings import EDGES, REFINE
from pipelines.errors import LabError
from pipelines.style import finishing, planning
from pipelines.style.planning import Pace, size_spec
from pipelines.style.settings import QUALITY, StyleSettings
from pipelines.style.transfer import Frame, transfer, transfer_each

PURPOSE = "Repaint a photo in the manner of a painting."
STRIP_WEIGHTS, STRIP_SIZE = (1.5, 3, 5, 7.5, 10), 256
PREVIEWS, PREVIEW_SIDE, PREVIEW_QUALITY, FINAL_QUALITY = 10, 448, 35, 78  # which keep a run under 1.5 MB
SHARPENING = "Sharpening"


class Painting(Struct):
    title: str
    src: str
    is_shipped: bool


class Setup(Struct):
    paintings: list[Painting]  # the chosen ones
    estimates: dict[str, float | None]  # seconds, for each quality
    posters: dict[str, style_poster.Offer]  # for each size


class Painted(Struct):
    src: str
    size: tuple[int, int]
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
    tab, specs = Tab("style", "Style", PURPOSE), StyleSettings.specs()
    setup = tab.query("setup", _setup, "light", volatile=True, reported=False)
    picker = tab.query("picker", _picker, "light", per_picture=False, reported=False)
    painted, strip = tab.job("painted", Painted), tab.job("strip", list[Strength])
    poster = tab.job("poster", style_poster.Poster)
    run, finish = (
        tab.command("run", painted, _run),
        tab.command("finish", painted, _finish, continues=[painted], interrupts=False),
    )
    carry_on = tab.command("carry_on", painted, _carry_on, continues=[painted])
    tab.command("from_strip", painted, _from_strip, continues=[strip])
    runs, in_part = (painted, strip, poster), {"region": ("objects", "background")}

    lesson = tab.lesson(style_lesson.plates, "model")
    tab.control("lesson_of", style_lesson.SOURCE, lesson, widget="none", separates=True, private=True)

    with tab.row():
        tab.run_button("Run", run, edits=style_poster.PICTURE)
        tab.run_button("Weak to strong", tab.command("strip", strip, _strip), primary=False, edits=style_poster.PICTURE)
    first = Token("Painting", store.OPENING_PAINTING, str, "picture")
    tab.control("painting", first, setup, lesson, *runs, separates=True, widget="paintings")
    tab.control("own_paintings", Token("Uploaded painting", [], list[Upload]), picker)
    tab.upload("painting", "Upload a painting", partial(_receive_painting, "painting"))
    on_release = style_inputs.on_release(carry_on)
    tab.control("content_weight", specs["content_weight"], *runs, then=on_release)
    tab.control("style_weight", specs["style_weight"], painted, poster, then=on_release)
    tab.control("quality", specs["quality"], painted, poster)
    style_poster.add_controls(tab, poster, painted)
    with tab.fold("Strokes, colours and region"):
        tab.control("protect", specs["protect"], *runs)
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
    tab.download("png", "PNG with its settings", painted, _save, style_poster.PICTURE)
    return tab


def _receive_painting(setting: str, request: Request) -> Changes:
    token = request.keep_picture()
    return Changes({setting: token}, {"own_paintings": Upload(token, store.picture(token).path.name)})


def _painting(token: str, side: int) -> Painting:
    src = inline(store.picture(token).rgb(side), "WEBP", quality=70)
    return Painting(style_inputs.title(token), src, token in store.PAINTINGS)


@functools.cache
def _shipped_thumbnails() -> dict[str, Painting]:
    return {token: _painting(token, 160) for token in store.PAINTINGS}


def _picker(request: Request) -> dict[str, Painting]:
    return _shipped_thumbnails() | {each.token: _painting(each.token, 160) for each in request["own_paintings"]}


def _chosen(request: Request, side: int = 300) -> list[Painting]:
    return [_painting(token, side) for token in style_inputs.tokens(request)]


def _setup(request: Request) -> Setup:
    settings, shape = request.settings(StyleSettings), request.picture.size
    estimates = {name: Pace.estimate(shape, replace(settings, quality=name)) for name in QUALITY}
    return Setup(_chosen(request), estimates, style_poster.offers(shape, settings))


def _objects(request: Request) -> dict[str, Any]:
    """The settings that say which objects a region means."""
    if request["region"] == "all":
        return {"cutout": None, "weights": None}
    if request["steps"]:
        return {"cutout": segment_cutout.of_steps(request, request["steps"]), "weights": None}
    return {"cutout": None, "weights": taught.if_switched_on(request)}


def _step(request: Request, frame: Frame, goes_on: bool = False) -> Step:
    """A finished picture is sent with the job's end, unless that `goes_on` to sharpen it."""
    image, is_whole = finishing.finished(request.picture, frame.settings, frame.image), frame.done == 1
    src = (
        inline(image, "WEBP", quality=FINAL_QUALITY)
        if is_whole
        else inline(image, "WEBP", PREVIEW_SIDE, PREVIEW_QUALITY)
    )
    losses = [[float(f"{value:.3g}") for value in row] for row in frame.losses]
    shown = Painted(src, image.size, losses, frame.seconds, _chosen(request, 300 if is_whole and not goes_on else 64))
    size, record = 4 * image.width * image.height, frame.settings.as_record()
    return Step(frame.done, SHARPENING * goes_on, shown, frame, size, record, is_whole and not goes_on, goes_on)


def _paint(request: Request, start: Frame | None) -> Steps:
    settings, photo = request.settings(StyleSettings, **_objects(request)), request.picture
    side, previews = planning.screen_side(settings), 0
    yield Needs(planning.memory(photo.size, settings, side), Pace.estimate(photo.size, settings))
    for frame in transfer(photo, style_inputs.paintings(request), settings, start, side):
        if 0 < frame.enlarged < 1:
            yield Step(1, SHARPENING, is_quiet=True, is_extra=True)
        elif frame.done < previews / PREVIEWS:
            yield Step(frame.done, is_quiet=True)
        else:
            previews = min(PREVIEWS, int(frame.done * PREVIEWS) + 1)
            yield _step(request, frame, goes_on=frame.done == 1 and max(frame.image.size) < side)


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
    yield _step(request, replace(frame, settings=settings, done=1))


def _strip(request: Request) -> Steps:
    small = request.settings(StyleSettings, size=min(request["size"], STRIP_SIZE), quality="draft", **_objects(request))
    runs = [replace(small, style_weight=weight) for weight in STRIP_WEIGHTS]
    each_takes = Pace.estimate(request.picture.size, small)
    yield Needs(planning.memory(request.picture.size, small), each_takes and each_takes * len(runs))
    frames: tuple[Frame, ...] = ()
    shown: list[Strength] = []
    for frame in transfer_each(request.picture, style_inputs.paintings(request), runs):
        done, doing = (len(frames) + frame.done) / len(runs), f"Strength {len(frames) + 1} of {len(runs)}"
        if frame.done < 1:
            yield Step(done, doing, is_quiet=bool(frames))
            continue
        frames += (frame,)
        image = finishing.finished(request.picture, small, frame.image)
        shown = [*shown, Strength(frame.settings.style_weight, inline(image, "WEBP", quality=FINAL_QUALITY))]
        yield Step(done, doing, shown, Strip(frames), size=4 * STRIP_SIZE**2 * len(frames))


def _save(request: Request, folder: Path) -> Path:
    frame = request.artefact("painted", Frame)
    image = finishing.finished(request.picture, frame.settings, frame.image)
    return finishing.save(image, frame.settings, style_inputs.titles(request), folder / "stylised.png")
