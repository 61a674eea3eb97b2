"""From the page's messages to the tabs' handlers, and back."""

import hashlib
import os
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import msgspec

from components.page import jobs, links, sharing, status
from components.page import protocol as p
from components.page.request import Request
from components.page.tab import Tab
from components.server import faults, files, store
from components.server.turns import visitor
from components.tabs import close_ups
from components.tabs.drawn import described, inline
from pipelines import limits
from pipelines.errors import AwaitedError, LabError
from pipelines.images.pictures import open_picture
from pipelines.networks.models import ASSETS
from pipelines.uploads import kinds


class Dispatcher:
    def __init__(self, tabs: Sequence[Tab]) -> None:
        self._tabs = {tab.name: tab for tab in tabs}
        infos = [tab.info() for tab in tabs]
        scripts = (path.read_bytes() for path in sorted((ASSETS / "js").rglob("*.js")))
        self.manifest = p.Manifest(
            hashlib.sha256(b"".join((*scripts, msgspec.json.encode(infos)))).hexdigest()[:12],
            infos,
            [p.Example(name, inline(store.picture(name).rgb(), side=104, quality=70)) for name in store.PHOTOS],
            list(store.PAINTINGS),
            links.VERSION,
            limits.PICTURE_BYTES,
            limits.ARCHIVE_BYTES,
            f"https://huggingface.co/spaces/{space}" if (space := os.environ.get("SPACE_ID")) else None,
        )

    def answer(self, text: str, accepted: Any) -> str:
        """The one reply to a message of an `accepted` kind."""
        id = ""
        try:
            envelope = msgspec.json.decode(text, type=p.Envelope)
            id = envelope.id
            visitor.set(envelope.owner)
            if not isinstance(envelope.request, accepted):
                raise TypeError(f"{type(envelope.request).__name__} came by the wrong way.")
            return _encoded(p.Reply(id, self._value(envelope.request, envelope.owner)))
        except Exception as error:
            return _encoded(p.Reply(id, fault=_fault(error)))

    def stream(self, text: str) -> Generator[str | None]:
        """The replies to a `Run`, and None while it goes on with nothing new to tell."""
        id, state = "", None
        try:
            envelope = msgspec.json.decode(text, type=p.Envelope)
            id, message = envelope.id, envelope.request
            assert isinstance(message, p.Run)
            visitor.set(envelope.owner)
            with self._run(message, envelope.owner) as progress:
                for news in jobs.states(id, envelope.owner, progress):
                    if news is None:
                        yield None
                    else:
                        state = news
                        yield _encoded(p.Reply(id, state, last=state.status in ("finished", "stopped")))
        except Exception as error:
            yield _encoded(p.Reply(id, state, _fault(error)))

    def prepare_opening(self) -> None:
        """Run what the page runs when it opens. The result is kept, as any run's on an example is."""
        tab = self.manifest.tabs[0]
        for command in filter(lambda each: each.automatic, tab.commands):
            with self._run(p.Run(tab.name, command.name, store.OPENING_PHOTO, {}), "") as progress:
                deque(progress, maxlen=0)

    @contextmanager
    def _run(self, message: p.Run, owner: str) -> Iterator[sharing.Stream]:
        tab = self._tabs[message.tab]
        command, key = tab.commands[message.name], _example_key(tab, message)
        with closing(_request(tab, message, owner, tab.inputs(command.info.output))) as request:
            start = partial(jobs.progress, partial(command.handler, request))
            yield sharing.shared(key, start) if key else start()

    def _value(self, message: p.Queued | p.Direct, owner: str) -> Any:
        match message:
            case p.OfTab():
                return self._of_tab(message, owner)
            case p.AddPicture(file):
                return _add_picture(file, owner)
            case p.Sort(uploaded):
                return _sorted(uploaded)
            case p.Describe(token):
                return described(token)
            case p.CloseUp(token, part):
                picture = store.picture(token)
                return close_ups.of_photo(picture.path, picture.size, part)
            case p.GetStatus():
                return status.current(self.manifest.build)
            case p.CheckTokens(tokens):
                return [token for token in tokens if not store.has(token)]
            case p.Recall(run):
                return jobs.recall(run)
            case p.Stop(run):
                return jobs.stop(run)
            case p.OpenLink(query):
                return links.opened(query, self._tabs)
            case p.ClearWork():
                return store.forget(owner)

    def _of_tab(self, message: p.OfTab, owner: str) -> Any:
        tab = self._tabs[message.tab]
        if isinstance(message, p.QuickQuery) and not tab.outputs[message.name].info.quick:
            raise TypeError(f"{message.name} must go through the queue.")
        readable = tab.inputs(message.name) if isinstance(message, p.Query) else list(tab.specs)
        with closing(_request(tab, message, owner, readable)) as request:
            if isinstance(message, p.Export):
                with files.result_folder() as folder:
                    return p.Download(files.url(tab.downloads[message.name](request, folder)))
            if isinstance(message, p.Receive):
                return _checked(tab.uploads[message.name](request), tab)
            handler = tab.outputs[message.name].handler if isinstance(message, p.Query) else tab.calls[message.name]
            assert handler
            return handler(request)


def _request(tab: Tab, message: p.OfTab, owner: str, readable: Sequence[str]) -> Request:
    if unknown := message.settings.keys() - tab.specs.keys():
        raise KeyError(f"The {tab.name} tab has no setting {min(unknown)!r}.")
    return Request(message, owner, {name: tab.specs[name] for name in readable})


def _example_key(tab: Tab, message: p.Run) -> bytes | None:
    """Equal for equal runs that are made of shipped examples alone. A run on anything of a visitor's has none."""
    inputs = tab.inputs(tab.commands[message.name].info.output)
    settings = {name: message.settings.get(name, tab.controls[name].default) for name in inputs}
    tokens = [message.picture, *(value for name, value in settings.items() if tab.controls[name].token)]
    if (
        message.files
        or message.uses
        or any(value for name, value in settings.items() if tab.controls[name].private)
        or not all(isinstance(each, str) and store.is_example(each) for each in tokens if each)
    ):
        return None
    return msgspec.json.encode([tab.name, message.name, message.picture, settings])


def _checked(changes: p.Changes, tab: Tab) -> p.Changes:
    for name, value in msgspec.to_builtins(
        changes.set | {name: [each] for name, each in changes.append.items()}
    ).items():
        tab.specs[name].check(value)
    return changes


def _add_picture(file: p.UploadedFile, owner: str) -> p.PictureInfo:
    (path,) = files.adopt([(file.path, file.name)])
    try:
        return described(store.put_picture(open_picture(path), owner))
    except LabError:
        files.discard([path])
        raise


def _sorted(uploaded: Sequence[p.UploadedFile]) -> kinds.Kind:
    try:
        return kinds.of(files.peek([(file.path, file.name) for file in uploaded]))
    except LabError:
        files.discard(files.adopt([(file.path, file.name) for file in uploaded]))
        raise


def _fault(error: Exception) -> p.Fault:
    expired = error.token if isinstance(error, store.ExpiredError) else None
    return p.Fault(faults.explain(error), expired, isinstance(error, AwaitedError))


def _encoded(reply: p.Reply) -> str:
    """Gradio warns of a value that looks as if it held a script."""
    return msgspec.json.encode(reply).decode().replace("<", "\\u003c")
