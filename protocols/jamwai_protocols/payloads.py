"""What every host's adapter needs in order to read a payload. On the hook's warm path."""

from __future__ import annotations

from jamwai_core.files import switch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jamwai_core.history.capture import ToolKind

    from .wire import ToolCall

_LONGEST_TEXT, _LONGEST_FIELD, _MOST_PATHS = 64_000, 8000, 200
NO_ID = "~"  # the `ref` from a host that gives its turns and calls none
LONGEST_COMMAND = 1_200_000
_PATCH_HEADS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def cut(value: object, limit: int = _LONGEST_TEXT) -> str:
    """Return a payload's field if it is text, and otherwise nothing."""
    return value[:limit] if isinstance(value, str) else ""


def field(arguments: object, *names: str, limit: int = _LONGEST_FIELD) -> str:
    """Return the first of these that a tool was given as text."""
    given = arguments if isinstance(arguments, dict) else {}
    return next((cut(given[name], limit) for name in names if cut(given.get(name), 1)), "")


def command_of(arguments: object, name: str = "command") -> str:
    """Whole, as a command may follow a long here-document."""
    return field(arguments, name, limit=LONGEST_COMMAND)


def patched_paths(patch: str) -> list[str]:
    """Return the files that an `apply_patch` call changes."""
    heads = (line for line in patch.splitlines() if line.startswith(_PATCH_HEADS))
    return [line.partition(": ")[2].strip() for line in heads][:_MOST_PATHS]


def tool_call(
    kind: ToolKind,
    name: str,
    *,
    ref: str = "",
    command: str = "",
    paths: list[str] | None = None,
    subject: str = "",
    error: str | None = None,
    folder: str = "",
) -> ToolCall:
    """Only the command or the paths are kept: a call's other arguments may be a whole file."""
    return {
        "kind": kind,
        "name": name or "tool",
        "command": command or None,
        "paths": [path for path in paths or () if path],
        "subject": subject,
        "ref": ref,
        "error": error,
        "folder": folder,
    }


def last_lines(path: str, size: int = 1 << 19) -> list[bytes]:
    """Return the end of a host's transcript, the latest line first. It may not exist yet."""
    try:
        with open(path, "rb") as file:
            file.seek(max(0, file.seek(0, 2) - size))
            return file.read().split(b"\n")[::-1]
    except (OSError, ValueError):
        return []


def is_attended() -> bool:
    """For a host that does not say whether a person is typing."""
    return not switch("CI")
