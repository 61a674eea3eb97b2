"""What the server says when it is up."""

import argparse
import socket

from components.server import launching
from pipelines.networks import device


def greeting(address: str, options: argparse.Namespace, port: int | None, is_shared: bool) -> str:
    if is_shared:
        reach = "Anyone with that link can use it"
    elif options.host in ("127.0.0.1", "localhost", "::1"):
        reach = "Only this machine can reach it; for colleagues, start it with --host 0.0.0.0 or --share"
    else:
        reach = (
            f"Colleagues can open http://{socket.gethostname() if options.host == '0.0.0.0' else options.host}:{port}"
        )
    guard = (
        "It asks for a login."
        if launching.login()
        else f"Set {launching.LOGIN_VARIABLE}=name:password to ask for a login."
    )
    failed = "The public link could not be made." if options.share and not is_shared else ""
    lines = (
        f"Vision Lab is running at {address} ({device.describe()}).",
        device.why_not_cuda,
        failed,
        f"{reach}. {guard}",
    )
    return "\n".join(filter(None, lines))
