"""Serving the page, with Gradio's sharing defaults changed to safe ones."""

import os
import re
from typing import Any

import gradio as gr
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from components import frontend
from pipelines import limits
from pipelines.errors import LabError
from pipelines.models import ASSETS

LOGIN_VARIABLE = "VISIONLAB_LOGIN"


class NoRelay:
    """Gradio's file route would fetch any public URL for a visitor."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        relayed = re.search(r"/(file[=/]|proxy=)\s*https?:", scope.get("path", ""), re.IGNORECASE)
        await (PlainTextResponse("Only this app's own files are served.", 403) if relayed else self._app)(
            scope, receive, send
        )


def login() -> tuple[str, str] | None:
    if (text := os.environ.get(LOGIN_VARIABLE)) is None:
        return None
    name, _, password = text.partition(":")
    if not (name and password):
        raise LabError(f"{LOGIN_VARIABLE} must read name:password.")
    return name, password


def launch(page: gr.Blocks, **options: Any) -> str:
    """Start serving, and return the address. `options` go to Gradio's `launch`."""
    page.queue(max_size=limits.QUEUE_LENGTH, api_open=False)
    defaults: dict[str, Any] = {
        "theme": frontend.THEME,
        "css_paths": frontend.STYLES,
        "favicon_path": ASSETS / "logo.svg",
        "footer_links": ["api"],
        "auth": login(),
        "share": False,
        "ssr_mode": False,
        "mcp_server": False,
        "run_history": False,
        "enable_monitoring": False,
        "max_file_size": limits.ARCHIVE_BYTES,
        "app_kwargs": {"middleware": [Middleware(NoRelay)]},
        "prevent_thread_lock": True,
        "quiet": True,
    }
    _, local, public = page.launch(**defaults | options)
    return public or local
