"""The Style tab's paintings."""

from components.page.request import Request
from components.page.tab import Command
from components.server import store
from pipelines.images.pictures import Picture
from pipelines.networks import device


def tokens(request: Request) -> list[str]:
    return [token for token in (request["painting"], request["second"]) if token]


def paintings(request: Request) -> list[Picture]:
    return [store.picture(token) for token in tokens(request)]


def title(token: str) -> str:
    return store.PAINTINGS.get(token) or store.picture(token).path.name


def titles(request: Request) -> list[str]:
    return [title(token) for token in tokens(request)]


def on_release(command: Command) -> Command | None:
    """What letting go of a weight's slider runs. On ZeroGPU, no slider spends the visitor's quota."""
    return None if device.ZERO_GPU else command
