import pytest

from benchmarks.driving import Visitor
from components.page import links


@pytest.fixture
def visit(app, browser):
    """Opens the page. At the end, no visitor may have had an error in the console or asked anything of another host."""
    visitors = []

    def open_page(query="", **options):
        if "tab=" not in query:  # the Overview would run every network on each picture
            query = f"{query or '?'}&tab=augment&v={links.VERSION}"
        visitors.append(Visitor(browser, app.url + query, **options))
        visitors[-1].settle()
        return visitors[-1]

    yield open_page
    for visitor in visitors:
        visitor.context.close()
        assert visitor.errors == []
        assert [url for url in visitor.requests if not url.startswith((app.url, "data:", "blob:"))] == []


@pytest.fixture
def visitor(visit, dog, saved):
    """With their own photo in."""
    visitor = visit()
    visitor.upload(saved(dog.rgb(), "<b>my dog.png"))
    return visitor


@pytest.fixture
def drag():
    def across(visitor, start, end):
        """Between two points given as fractions of the picture."""
        frame = visitor.stage.locator(".lab-frame").first.bounding_box()
        (x1, y1), (x2, y2) = (
            (frame["x"] + x * frame["width"], frame["y"] + y * frame["height"]) for x, y in (start, end)
        )
        visitor.page.mouse.move(x1, y1)
        visitor.page.mouse.down()
        visitor.page.mouse.move(x2, y2, steps=3)
        visitor.page.mouse.up()

    return across
