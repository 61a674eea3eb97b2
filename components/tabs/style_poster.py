"""The Style tab's poster: the picture on screen, enlarged for print."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct
from PIL import Image

from components.page.jobs import Step, Steps
from components.page.protocol import Part
from components.page.request import Request
from components.page.tab import Output, Tab
from components.server.running import Needs
from components.tabs import close_ups, style_inputs
from components.tabs.drawn import inline
from pipelines import limits
from pipelines.errors import LabError
from pipelines.images import pictures
from pipelines.settings import Choice
from pipelines.style import finishing, planning, sources
from pipelines.style.enlarging import enlarge
from pipelines.style.planning import Pace
from pipelines.style.settings import StyleSettings
from pipelines.style.transfer import Frame

SIDES = (2048, 3072, 4096, 6144, 8192)
SHOWING = Choice("Showing", "picture", {"picture": "Picture", "poster": "Poster"})
PICTURE, POSTER = ({"showing": name} for name in SHOWING.options)
REPORTS = 25  # each holds a preview
SHOWN_SIDE, PREVIEW_SIDE = 1280, 512


class Print(Struct):
    size: tuple[int, int]
    centimetres: tuple[float, float]


class Poster(Struct):
    src: str
    print: Print


class Offer(Struct):
    print: Print
    seconds: float | None


@dataclass(frozen=True)
class Enlarged:
    image: Image.Image  # finished
    settings: StyleSettings


def size_choice() -> Choice:
    return Choice(
        "Poster's long side", "4096", {str(side): f"{side} px" for side in SIDES if side <= planning.poster_spec().high}
    )


def add_controls(tab: Tab, poster: Output, painted: Output) -> None:
    with tab.fold("Poster"):
        tab.control("poster_size", size_choice(), poster, widget="menu")
        command = tab.command("poster", poster, _enlarge, continues=[painted])
        tab.run_button("Make the poster", command, primary=False, edits=POSTER)
    tab.control("showing", SHOWING, widget="none")
    for name, suffix in (("PNG", ".png"), ("JPEG", ".jpg")):
        tab.download(f"poster_{name.lower()}", f"Poster {name}", poster, partial(_save, suffix), POSTER)
    tab.call("close_up", _close_up)


def offers(shape: tuple[int, int], settings: StyleSettings) -> dict[str, Offer]:
    start = max(planning.screen_side(settings), settings.size)
    return {
        side: Offer(_print(pictures.fit(shape, int(side))), Pace.of_enlarging(shape, start, int(side)))
        for side in size_choice().options
    }


def _print(size: tuple[int, int]) -> Print:
    width, height = (round(2.54 * side / finishing.DOTS_AN_INCH, 1) for side in size)
    return Print(size, (width, height))


def _enlarge(request: Request) -> Steps:
    frame, side, photo = request.artefact("painted", Frame), int(request["poster_size"]), request.picture
    settings, start = frame.settings, max(frame.image.size)
    if side <= start:
        raise LabError(f"The picture is {start} px already; choose a larger poster.")
    yield Needs(planning.memory(photo.size, settings, side), Pace.of_enlarging(photo.size, start, side))
    palette = sources.palette_of(style_inputs.paintings(request), settings.blend)
    shown, reported = frame.image, -1
    for each in enlarge(photo, palette, settings, frame.image, side):
        doing = f"Enlarging from {max(each.image.size)} px"
        if each.image is shown:
            yield Step(each.done, doing, is_quiet=int(REPORTS * each.done) == reported)
            reported = int(REPORTS * each.done)
            continue
        shown, image = each.image, finishing.finished(photo, settings, each.image)
        src = inline(image, "WEBP", *((SHOWN_SIDE, 80) if each.done == 1 else (PREVIEW_SIDE, 60)))
        size = 4 * image.width * image.height + limits.MB
        data, record = Poster(src, _print(image.size)), settings.as_record()
        yield Step(each.done, doing, data, Enlarged(image, settings), size, record, is_quiet=each.done == 1)


def _close_up(request: Request) -> str:
    part = msgspec.convert(request.argument, Part)
    return inline(close_ups.of_image(request.artefact("poster", Enlarged).image, part), "WEBP", quality=90)


def _save(suffix: str, request: Request, folder: Path) -> Path:
    poster = request.artefact("poster", Enlarged)
    return finishing.save(poster.image, poster.settings, style_inputs.titles(request), folder / f"poster{suffix}")
