"""What a visitor chooses for a cut-out. It imports no torch, so that a command's help is quick."""

from dataclasses import dataclass

from pipelines.settings import Choice, Colour, Settings, Switch, Text, setting

FORMATS = {"canvas": "PNG", "cropped": "Cropped", "objects": "Each object"}
FORMAT = Choice("Format", "canvas", FORMATS)
BOXES = Text("Boxes around the objects to cut out, as JSON", "[]", 20_000)
POINTS = Text("Points, as JSON: [x, y, 1] keeps and [x, y, 0] removes", "[]", 20_000)
EDGES = Choice("Edges", "auto", {"auto": "Auto", "soft": "Fur and hair", "crisp": "Crisp"})
REFINE = Switch("Refine with SAM 2.1", True)


@dataclass(frozen=True)
class Backdrop(Settings):
    backdrop: str = setting(Choice("Behind it", "none", {"none": "Nothing", "colour": "Colour", "blur": "Blur"}))
    colour: str = setting(Colour("Colour", "#ffffff"))
