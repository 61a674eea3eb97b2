"""Vision Lab: builds the page from components/, reads the flags and serves it."""

import argparse
import os
import signal
import socket
import sys
import threading

os.environ.setdefault("GRADIO_ANALYTICS_ENABLED", "False")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
if os.environ.get("SPACES_ZERO_GPU"):
    import spaces  # noqa: F401  # it must patch torch before anything uses CUDA

import gradio as gr

from components import api
from components.page import bridge, status
from components.page.dispatch import Dispatcher
from components.server import files, launching, tuning
from components.tabs import all_tabs
from pipelines import catalogue
from pipelines.errors import LabError
from pipelines.networks import device, models


def build() -> gr.Blocks:
    files.root()
    with gr.Blocks(title="Vision Lab", fill_width=True, analytics_enabled=False) as page:
        bridge.build(Dispatcher(all_tabs.build()))
        api.build()
    return page


def flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="visionlab", description="Serve the Vision Lab dashboard.")
    host = os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1")
    parser.add_argument("--host", default=host, help="0.0.0.0 lets colleagues connect (default: %(default)s)")
    parser.add_argument("--port", type=int, help="default: $GRADIO_SERVER_PORT, or the first free one from 7860")
    parser.add_argument("--share", action="store_true", help="open a public Gradio tunnel")
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: CUDA if there is one)")
    parser.add_argument("--root-path", help="the sub-path under which a proxy serves the page, such as /lab")
    parser.add_argument("--prefetch", action="store_true", help="download every model, then exit")
    return parser.parse_args()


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


def serve(options: argparse.Namespace) -> None:
    device.choose(options.device)
    tuning.install()
    if options.prefetch or device.ZERO_GPU:  # ZeroGPU packs the weights at launch
        faults = catalogue.load(catalogue.DEFAULT + catalogue.ON_DEMAND)
        print("\n".join(faults) or "Every model is on this machine.")
        if options.prefetch:
            sys.exit(any(model.progress.state == "failed" for model in catalogue.DEFAULT))
        models.Model.too_late = "On ZeroGPU a model can load only at launch, so the Space's owner must restart it."
    page = build()
    address = launching.launch(
        page, server_name=options.host, server_port=options.port, share=options.share, root_path=options.root_path
    )
    tuning.settle_collector()
    print(greeting(address, options, page.server_port, bool(page.share_url)), flush=True)
    if not device.ZERO_GPU:
        threading.Thread(target=status.warm_up, daemon=True).start()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that uploads are removed on the way out
    page.block_thread()


def main() -> None:
    try:
        serve(flags())
    except (LabError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
