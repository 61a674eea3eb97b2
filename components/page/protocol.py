"""Every message between the page and the server, but for each tab's own results.

assets/js/protocol.d.ts is made from these classes and the tabs': run `make types` after a change.
"""

from typing import Any, Literal

from msgspec import Struct

from pipelines.uploads.kinds import Kind

Lane = Literal["light", "model", "export", "job"]
Values = dict[str, Any]  # settings, by name
# When a query is asked: once the jobs that it uses have ended, now and then while they run too, or only for a report.
Asked = Literal["at the end", "meanwhile", "in report"]
Drop = Kind | Literal["photo"]  # what an upload takes when it is dropped on the page; one photo only while in view
When = dict[str, list[str | bool]]  # it holds while each of these settings has one of its values


class Tagged(Struct, tag_field="kind", tag=True, forbid_unknown_fields=True):
    pass


# What the page is told at its start


class Range(Struct):
    low: float
    high: float
    step: float


class ControlInfo(Struct):
    name: str
    label: str
    default: Any
    widget: str  # one of ui/controls.js, one of the tab's own, or none
    range: Range | None
    options: list[tuple[str, str]]  # values and their titles
    hint: str
    when: When
    outdates: list[str]  # the outputs that are made from it
    separates: bool  # whether each of its values has results of its own
    per_picture: bool
    token: Literal["picture", "files"] | None  # what it stands for on the server, if anything
    presets: dict[str, Values]  # other settings that choosing an option changes
    then: str | None  # the command that a change runs, if there is a result to carry on from
    # The tab and setting whose value it takes. For a job, that is its ended run and what its steps give as `mirrored`.
    mirror: tuple[str, str] | None
    private: bool  # whether it is the visitor's own work, which no link, report or shared run holds


class OutputInfo(Struct):
    name: str
    is_job: bool
    lane: Lane
    heavy_when: When | None  # when it needs the model lane all the same
    when: When
    per_picture: bool
    uses: list[str]  # the jobs that it is made from
    volatile: bool  # whether it is asked for again each time that its tab opens
    reported: bool  # whether it goes into a report
    asked: Asked
    quick: bool  # whether it skips the queue, whose polling would take longer than its answer
    after: str | None  # a query whose answer it waits for, since it works on from there


class CommandInfo(Struct):
    name: str
    output: str
    continues: list[str]  # the jobs whose results it is given
    interrupts: bool  # or else it waits for the running job
    automatic: bool  # whether it runs by itself when its output is in view and has no result


class ControlNode(Tagged):
    name: str


class ButtonNode(Tagged):
    """It does any of three things."""

    label: str
    when: When
    edits: Values | None = None
    command: str | None = None
    action: str | None = None  # of the tab's script
    primary: bool = False


class StopNode(Tagged):
    pass


class UploadNode(Tagged):
    name: str
    label: str
    when: When
    many: bool
    command: str | None  # that takes the files, in place of a handler of its own
    edits: Values  # that are made when they go to a command
    needs: str | None  # a text setting that must be filled in first
    folder: bool  # whether it asks for one
    drops: list[Drop]
    most_pictures: int | None


class DownloadNode(Tagged):
    name: str
    label: str
    when: When
    output: str
    saves: str | None  # a setting that is lost with the browser's tab, unless it has been downloaded


class NoteNode(Tagged):
    text: str
    when: When


class GroupNode(Tagged):
    """A fold if it has a title, or else a row."""

    title: str | None
    when: When
    children: "list[Node]"


Node = ControlNode | ButtonNode | StopNode | UploadNode | DownloadNode | NoteNode | GroupNode


class TabInfo(Struct):
    name: str
    title: str
    purpose: str  # in one line
    help: str
    controls: list[ControlInfo]
    outputs: list[OutputInfo]
    commands: list[CommandInfo]
    panel: list[Node]
    downloads: list[DownloadNode]
    reopeners: list[Node]  # which lie under the downloads


class Example(Struct):
    token: str
    thumbnail: str


class Manifest(Struct):
    build: str  # changes with the scripts and the tabs
    tabs: list[TabInfo]
    examples: list[Example]
    paintings: list[str]
    link_version: int
    picture_bytes: int
    upload_bytes: int
    address: str | None  # for links, where the page lies in a frame: only a Space's own page knows its visitor


# What the page asks through the queue


class UploadedFile(Struct):
    path: str  # where Gradio put it
    name: str


class Handle(Struct):
    """A job's result as the page last saw it."""

    run: str
    revision: int


class OfTab(Tagged):
    tab: str
    name: str  # of the output, command, upload, download or call
    picture: str | None
    settings: Values
    uses: dict[str, Handle] = {}
    argument: Any = None
    files: list[UploadedFile] = []


class Query(OfTab):
    pass


class Run(OfTab):
    """The envelope's id becomes the run's."""


class Receive(OfTab):
    pass


class Export(OfTab):
    pass


class AddPicture(Tagged):
    file: UploadedFile


class Sort(Tagged):
    """What are these for? The request that uses them follows."""

    files: list[UploadedFile]


# What it asks past the queue


class QuickQuery(Query):
    pass


class Call(OfTab):
    pass


class GetStatus(Tagged):
    pass


class Describe(Tagged):
    token: str


class Part(Struct):
    """Of a picture, as a zoomed figure shows it."""

    box: tuple[int, int, int, int]
    scale: float  # screen pixels for each of the picture's


class CloseUp(Tagged):
    token: str
    part: Part


class CheckTokens(Tagged):
    tokens: list[str]


class Recall(Tagged):
    run: str


class Stop(Tagged):
    run: str


class OpenLink(Tagged):
    query: str


class ClearWork(Tagged):
    pass


Queued = Query | Run | Receive | Export | AddPicture | Sort
Direct = QuickQuery | Call | GetStatus | Describe | CloseUp | CheckTokens | Recall | Stop | OpenLink | ClearWork


class Envelope(Struct):
    id: str
    owner: str  # a secret of that browser tab's, under which its files are kept
    request: Queued | Direct


# The answers


class PictureInfo(Struct):
    token: str
    name: str
    width: int
    height: int
    src: str


class JobState(Struct):
    """Each holds all that there is so far, since the page may see only the last of several."""

    status: Literal["waiting", "running", "finished", "stopped"] = "waiting"
    data: Any = None
    settings: Values = {}  # that made `data`, where they are not those of the request
    revision: int = 0
    done: float = 0
    doing: str = ""
    seconds: float = 0
    seconds_left: float | None = None
    place: int | None = None  # in line
    is_extra: bool = False  # whether the result is whole, and the job only improves it until the visitor does anything


class Changes(Struct):
    """To a tab's settings."""

    set: Values = {}
    append: Values = {}  # one more entry for each of these lists


class Download(Struct):
    url: str


class Status(Struct):
    instance: str  # changes when the server restarts
    build: str
    device: str
    precision: str
    why_not_cuda: str
    warming: bool
    loading: str  # the model that is loading, and how far
    failed: list[str]


class Link(Struct):
    tab: str | None
    picture: str | None
    settings: Values
    notices: list[str]  # what could not be opened


class Fault(Struct):
    message: str
    expired: str | None = None  # the token or run that the server no longer has
    is_awaited: bool = False  # whether nothing is wrong, and the visitor has yet to bring something


class Reply(Struct):
    id: str
    value: Any = None
    fault: Fault | None = None
    last: bool = True


ANSWERS: dict[type, Any] = {
    Query: Any,
    Run: JobState,
    Receive: Changes,
    Export: Download,
    AddPicture: PictureInfo,
    Sort: Kind,
    QuickQuery: Any,
    Call: Any,
    GetStatus: Status,
    Describe: PictureInfo,
    CloseUp: str,
    CheckTokens: list[str],  # those that are gone
    Recall: JobState,
    Stop: None,
    OpenLink: Link,
    ClearWork: None,
}
