"""Vision Lab: reads the flags, then runs a command, or builds the page from components/ and serves it.

Gradio and torch take seconds to import, so each is imported only once it is known to be needed.
"""

import argparse
import os
import signal
import sys
import threading
from typing import TYPE_CHECKING

os.environ.setdefault("GRADIO_ANALYTICS_ENABLED", "False")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
if os.environ.get("SPACES_ZERO_GPU"):
    import spaces  # noqa: F401  # it must patch torch before anything uses CUDA

from commands.options import add_commands
from pipelines import limits
from pipelines.errors import LabError

if TYPE_CHECKING:
    from gradio import Blocks

    from components.page.dispatch import Dispatcher


def build(dispatcher: "Dispatcher") -> "Blocks":
    import gradio as gr

    from components import api
    from components.page import bridge
    from components.server import files

    files.root()
    with gr.Blocks(title="Vision Lab", fill_width=True, analytics_enabled=False) as page:
        bridge.build(dispatcher)
    with page.route("API", "endpoints", show_in_navbar=False):  # apart, or every visitor would load its components
        api.build()
        bridge.show_api_docs(page)
    return page


def flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="visionlab", description="Serve the Vision Lab dashboard, or run a command.")
    host = os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1")
    parser.add_argument("--host", default=host, help="0.0.0.0 lets colleagues connect (default: %(default)s)")
    parser.add_argument("--port", type=int, help="default: $GRADIO_SERVER_PORT, or the first free one from 7860")
    parser.add_argument("--share", action="store_true", help="open a public Gradio tunnel")
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: CUDA if there is one)")
    parser.add_argument("--root-path", help="the sub-path under which a proxy serves the page, such as /lab")
    parser.add_argument("--prefetch", action="store_true", help="download every model, then exit")
    add_commands(parser)
    return parser.parse_args()


def serve(options: argparse.Namespace) -> None:
    from components.page import status
    from components.page.dispatch import Dispatcher
    from components.server import launching, tuning
    from components.server.greeting import greeting
    from components.tabs import all_tabs
    from pipelines import catalogue
    from pipelines.networks import device, models

    device.choose(options.device)
    tuning.install(tuning.ServerHost())
    if options.prefetch or device.ZERO_GPU:  # ZeroGPU packs the weights at launch
        faults = catalogue.load(catalogue.DEFAULT + catalogue.ON_DEMAND)
        print("\n".join(faults) or "Every model is on this machine.")
        if options.prefetch:
            sys.exit(any(model.fault for model in catalogue.DEFAULT))
        models.Model.too_late = "On ZeroGPU a model can load only at launch, so the Space's owner must restart it."
    dispatcher = Dispatcher(all_tabs.build())
    page = build(dispatcher)
    address = launching.launch(
        page, server_name=options.host, server_port=options.port, share=options.share, root_path=options.root_path
    )
    tuning.settle_collector()
    print(greeting(address, options, page.server_port, bool(page.share_url)), flush=True)
    threading.Thread(target=status.warm_up, args=[dispatcher.prepare_opening], daemon=True).start()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that uploads are removed on the way out
    page.block_thread()


def run_command(options: argparse.Namespace) -> None:
    limits.lift()
    from commands import running
    from components.server import tuning
    from pipelines.networks import device

    device.choose(options.device)
    tuning.install(tuning.ProcessHost())
    tuning.settle_collector()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(running.run(options))


def main() -> None:
    options = flags()
    try:
        run_command(options) if options.command else serve(options)
    except (LabError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
