import itertools
import random

from PIL import ImageColor

from pipelines import classes


def test_no_two_classes_of_a_legend_look_alike():
    chance = random.Random(0)
    for _ in range(30):
        names = chance.sample([*classes.real(classes.COCO), *classes.STREET, *(f"part {n}" for n in range(99))], 20)
        colours = classes.palette(names)
        assert colours[names[0]] == classes.colour(names[0])
        for first, second in itertools.combinations(map(ImageColor.getrgb, colours.values()), 2):
            assert max(abs(a - b) for a, b in zip(first, second, strict=True)) > 25
        assert classes.palette_of_set(names) == classes.palette_of_set(names[::-1])


def test_namesakes_in_colour_are_told_apart():
    assert classes.colour("person") == classes.colour("pedestrian")
    assert len(set(classes.palette(["person", "pedestrian"]).values())) == 2
