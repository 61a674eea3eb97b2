"""The page's scripts, styles and theme."""

import shutil
from importlib.resources import files as package_files
from typing import Any

import gradio as gr

from components import files
from pipelines.models import ASSETS

# A saved report runs the first list; the page runs both.
DRAWING = (
    "dom",
    "figure",
    "chart",
    "stage",
    "labels",
    *(f"views/{path.stem}" for path in sorted((ASSETS / "js/views").iterdir())),
    "report-viewer",
)
PAGE = ("tab", "tabs", "picture", "camera", "recipe", "paintings", "sharing", "page")
STYLES = [ASSETS / "css/stage.css", ASSETS / "css/page.css"]

THEME = gr.themes.Base(
    primary_hue="indigo",
    neutral_hue="slate",
    spacing_size="sm",
    font=[gr.themes.LocalFont("IBM Plex Sans", weights=(400, 700)), "system-ui", "sans-serif"],
    font_mono=["ui-monospace", "monospace"],
).set(
    block_border_width="0px",
    block_background_fill="transparent",
    block_background_fill_dark="transparent",
    block_padding="0px",
    input_border_width="1px",
    button_primary_background_fill="*primary_600",
    button_primary_background_fill_hover="*primary_500",
    button_primary_text_color="white",
    slider_color="*primary_500",
    slider_color_dark="*primary_400",
)


def publish(setup: str) -> None:
    """Put the scripts in the app's folder, beside Plotly's own. `setup` runs last."""
    static = files.root() / "static"
    for path in (package_files("plotly") / "package_data/plotly.min.js", STYLES[0]):
        shutil.copy(str(path), static)
    for name, parts, end in (("drawing.js", DRAWING, ""), ("page.js", PAGE, setup)):
        (static / name).write_bytes(
            b"".join((ASSETS / "js" / f"{part}.js").read_bytes() for part in parts) + end.encode()
        )


def widget(start: str, **options: Any) -> gr.HTML:
    """An element that a script fills. `start` is the call that does so, once the scripts have loaded."""
    head = "".join(
        f'<script src="{files.url(files.root() / "static" / name)}"></script>' for name in ("drawing.js", "page.js")
    )
    return gr.HTML("", html_template="<div></div>", js_on_load=start, head=head, apply_default_css=False, **options)
