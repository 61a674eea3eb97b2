"""The figure of Style's "How it works"."""

from components.page.request import Request
from components.server import store
from components.tabs.drawn import Plate, inline
from pipelines.settings import Choice
from pipelines.style import textures

SOURCE = Choice("Lesson's source", "painting", {"painting": "The painting", "photo": "Your photo"})
HELD = ("Colours", "Grain and short edges", "Strokes", "Groups of strokes", "Larger shapes")


def plates(request: Request) -> list[Plate]:
    source = request.picture if request["lesson_of"] == "photo" else store.picture(request["painting"])
    grown = zip(textures.of_each_layer(source).items(), HELD, strict=True)
    return [
        Plate(SOURCE.options[request["lesson_of"]], "", inline(source.rgb(textures.SOURCE_SIDE))),
        *(Plate(held, f"Layer {layer}", inline(image)) for (layer, image), held in grown),
    ]
