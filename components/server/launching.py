"""Serving the page, with Gradio's sharing defaults changed to safe ones."""

import os
import re
from collections.abc import Iterable
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any

import gradio as gr
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from components.server import running
from pipelines import limits
from pipelines.errors import LabError
from pipelines.networks.models import ASSETS

LOGIN_VARIABLE = "VISIONLAB_LOGIN"
ASSETS_PATH = "visionlab"  # under which the scripts and styles are served, at the same addresses after any restart
FIRST_SCRIPTS = ASSETS / "js/main.js", ASSETS / "js/tabs/overview/index.js"

# Gradio draws only the login form and the API's docs.
THEME = gr.themes.Base(
    primary_hue="indigo",
    neutral_hue="slate",
    radius_size="lg",
    font=[gr.themes.LocalFont("IBM Plex Sans", weights=(400, 700)), "system-ui", "sans-serif"],
    font_mono=["ui-monospace", "monospace"],
).set(
    body_background_fill="#f4f5f9",
    body_background_fill_dark="#0b0e17",
    panel_background_fill="#fff",
    panel_background_fill_dark="#141927",
    panel_border_width="1px",
    block_background_fill="#fff",
    block_background_fill_dark="#141927",
    block_border_width="0px",
    form_gap_width="0px",
    input_border_width="1px",
    input_background_fill="#fff",
    input_background_fill_dark="#0e121d",
    button_primary_background_fill="#4f46e5",
    button_primary_background_fill_dark="#4f46e5",
    button_primary_text_color="white",
)


class NoRelay:
    """Gradio's file route would fetch any public URL for a visitor."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        relayed = re.search(r"/(file[=/]|proxy=)\s*https?:", scope.get("path", ""), re.IGNORECASE)
        answer = PlainTextResponse("Only this app's own files are served.", 403) if relayed else self._app
        await answer(scope, receive, send)


def _with_imports(scripts: Iterable[Path]) -> set[Path]:
    found, waiting = set[Path](), list(scripts)
    while waiting:
        found.add(script := waiting.pop())
        named = re.findall(r'^(?:import|}) .*from "(.+)";$', script.read_text(encoding="utf-8"), re.MULTILINE)
        waiting += {(script.parent / name).resolve() for name in named} - found
    return found


class QuickStart:
    """Compresses the page's document, and has the first scripts fetched while Gradio's own load, not after them."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._compressing = app, GZipMiddleware(app, compresslevel=4)
        first = (path.relative_to(ASSETS).as_posix() for path in sorted(_with_imports(FIRST_SCRIPTS)))
        self._links = ", ".join(f"<{ASSETS_PATH}/{path}>; rel=modulepreload" for path in first)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_links(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).append("Link", self._links)
            await send(message)

        if scope.get("path") == "/":
            await self._compressing(scope, receive, send_with_links)
        else:
            await self._app(scope, receive, send)


def _static_route(name: str, folder: Path) -> Route:
    """Not a mount, which would look for the proxy's sub-path in addresses from which the proxy has taken it."""
    files = StaticFiles(directory=folder)

    async def serve(request: Request) -> Response:
        response = await files.get_response(request.path_params["path"], request.scope)
        response.headers["Cache-Control"] = "no-cache"  # so that a browser never mixes two releases' scripts
        return response

    return Route(f"/{ASSETS_PATH}/{name}/{{path:path}}", serve)


def login() -> tuple[str, str] | None:
    if (text := os.environ.get(LOGIN_VARIABLE)) is None:
        return None
    name, _, password = text.partition(":")
    if not (name and password):
        raise LabError(f"{LOGIN_VARIABLE} must read name:password.")
    return name, password


def launch(page: gr.Blocks, **options: Any) -> str:
    """Start serving, and return the address. `options` go to Gradio's `launch`."""
    folders = {"js": ASSETS / "js", "css": ASSETS / "css", "plotly": Path(str(package_files("plotly")), "package_data")}
    routes = [_static_route(name, folder) for name, folder in folders.items()]
    page.queue(max_size=limits.QUEUE_LENGTH, api_open=False)
    defaults: dict[str, Any] = {
        "theme": THEME,
        "head": _styles(),
        "favicon_path": ASSETS / "logo.svg",
        "footer_links": ["api"],
        "auth": login(),
        "auth_message": (ASSETS / "login.html").read_text(encoding="utf-8"),
        "share": False,
        "ssr_mode": False,
        "mcp_server": False,
        "run_history": False,
        "enable_monitoring": False,
        "max_file_size": limits.ARCHIVE_BYTES,
        "app_kwargs": {"middleware": [Middleware(NoRelay), Middleware(QuickStart)], "routes": routes},
        "prevent_thread_lock": True,
        "max_threads": sum(running.WORKERS.values()) + 20,  # the rest are for calls that skip the queue
        "quiet": True,
    }
    _, local, public = page.launch(**defaults | options)
    return public or local


def _styles() -> str:
    return "".join(
        f'<link rel="stylesheet" href="{ASSETS_PATH}/css/{name}.css">' for name in ("stage", "page", "gradio")
    )
