"""What a front end sends and gets back, in terms that no host owns.

The hook imports this only for type checking. The names are those in spool files, so they stay.
"""

from collections.abc import Mapping
from typing import Any, Literal, NotRequired, TypedDict

from jamwai_core.actions.action import TextEdit
from jamwai_core.history.capture import ToolKind

Json = dict[str, Any]  # another program's, and not yet checked


class HostCapabilities(TypedDict):
    """What a host can and cannot do."""

    context_limit: int | None  # for what one hook adds
    counts_in: Literal["utf-8", "utf-16"]  # the encoding in whose units it measures that
    can_ask: bool  # the user, before a call
    context_before_tool: bool
    follows_includes: bool  # an instruction file's `@path`
    mute: NotRequired[bool]  # it shows the user nothing of a hook's
    cannot_refuse: NotRequired[bool]  # the end of a turn
    relays_stop_hooks: NotRequired[bool]  # a stop hook's reason arrives as an unmarked prompt


class SessionName(TypedDict):
    """A host's name for a session, and for the subagent in it that is acting."""

    host: str
    name: str
    agent: NotRequired[str]  # a sub-agent's id
    attended: NotRequired[bool]
    traits: NotRequired[HostCapabilities]


class Caller(TypedDict, total=False):
    """Who makes a request, from which folder, and how long they will wait."""

    directory: str
    project: str | None  # another than the directory's, for a person
    all_projects: bool
    language: str  # of warnings, for a caller without a session
    actor: Literal["agent"]
    session: SessionName | None
    deadline: float  # when the caller stops waiting
    switches: dict[str, bool]  # they hold for the caller, whatever the settings say


class Request(Caller):
    """A call of an operation, with its caller. The id lets a repeat be recognised."""

    id: str  # lets it be sent again, or run in process, without writing twice
    version: str
    operation: str
    arguments: Mapping[str, object]  # as the operation's function declares them


class Endpoint(TypedDict):
    """Where a running service listens, and the token that it requires."""

    address: str | int  # a socket's path, or a loopback port
    token: str
    pid: int


class ToolCall(TypedDict):
    """A call of one of the host's tools, in a form that is the same for every host."""

    kind: ToolKind
    name: str  # the host's own
    command: str | None
    paths: list[str]  # one patch touches several
    subject: str  # what a call with no command or path is about, such as a pattern or a URL
    ref: str  # the host's id for the call
    error: str | None
    said: NotRequired[str]  # by the user: their reason for rejecting it, or their answers
    rejected: NotRequired[bool]  # by the user, so it never ran
    denied: NotRequired[bool]  # by a hook or a policy, so it never ran
    unfinished: NotRequired[bool]  # it is in the background, timed out or is still running
    folder: NotRequired[str]  # where it runs, if that is not the launch directory
    # Only guards see these, and they are never stored.
    texts: NotRequired[list[TextEdit]]  # that an edit is about to write
    output: NotRequired[str]  # both ends of it, if a pipe may have hidden a failure
    is_typed: NotRequired[bool]  # the command is text for a program that is running


# Groups of instruction files. Of each group, the host loads the first that exists.
Loads = list[list[str]]


class _Event(TypedDict, total=False):
    copy: str | None  # tells two installed copies of one plugin apart


class Start(_Event):
    """A session has started, resumed or been compacted."""

    kind: Literal["start"]
    # new, compact, resume, or continue: a resume whose opening the host did not keep
    source: NotRequired[str]
    deferred: NotRequired[bool]  # the host would drop an answer, so the next event carries it
    loads: NotRequired[Loads]


class Prompt(_Event):
    """The user has sent a prompt."""

    kind: Literal["prompt"]
    compactions: NotRequired[int]  # so far, from a host that has no event for them
    text: str
    ref: NotRequired[str]
    loads: NotRequired[Loads]


class SlashCommand(_Event):
    """One of our slash commands."""

    kind: Literal["command"]
    name: str
    text: str


class BeforeTool(_Event):
    """The agent is about to make a tool call."""

    kind: Literal["before_tool"]
    call: ToolCall


class AfterTools(_Event):
    """Tool calls have ended."""

    kind: Literal["tools"]
    calls: list[ToolCall]
    loads: NotRequired[Loads]


class Said(_Event):
    """The agent's last words in a turn, or its summary at a compaction."""

    kind: Literal["reply", "summary"]
    text: str
    ref: NotRequired[str]
    continued: NotRequired[bool]  # a stop hook has already sent the agent back in this turn


class End(_Event):
    """The session is over."""

    kind: Literal["end"]


class HotCacheWanted(_Event):
    """A host asks for the hot cache."""

    kind: Literal["hot_cache"]
    force: NotRequired[bool]


class Notices(_Event):
    """Collects what the user has not been shown."""

    kind: Literal["notices"]


class Ping(_Event):
    """`doctor` checks that the hook reaches the store."""

    kind: Literal["ping"]


Event = (
    Start
    | Prompt
    | SlashCommand
    | BeforeTool
    | AfterTools
    | Said
    | End
    | HotCacheWanted
    | Notices
    | Ping
)


class Envelope(TypedDict):
    """An event, with the folder and the session in which it happened."""

    event: Event
    directory: str  # where the host was launched
    session: SessionName


class Decision(TypedDict):
    """A guard's answer: refuse a call or the end of a turn, or put a call to the user."""

    verdict: Literal["deny", "ask"]
    reason: str


class Reply(TypedDict, total=False):
    """The answer to an event: context for the agent, a notice for the user, and a decision."""

    context: str  # for the model
    notice: str  # for the user
    decision: Decision
    imports: (
        bool  # the hook is to start the import of the project's history, as only it knows the hosts
    )
    unguarded: bool  # guards are turned off, so a resident host need not ask before a call
