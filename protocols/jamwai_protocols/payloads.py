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


class Payload:
    """Another program's JSON object. A field that is absent or of another type reads as empty."""

    def __init__(self, parsed: object) -> None:
        self.fields: dict[str, object] = parsed if isinstance(parsed, dict) else {}

    def __contains__(self, name: str) -> bool:
        return name in self.fields

    def is_set(self, name: str) -> bool:
        return bool(self.fields.get(name))

    def text(self, name: str, limit: int = _LONGEST_TEXT) -> str:
        return cut(self.fields.get(name), limit)

    def shown(self, name: str) -> str | None:
        """Return a field of any type as text, and None if it is absent or null."""
        return None if self.fields.get(name) is None else str(self.fields[name])

    def part(self, name: str) -> Payload:
        return Payload(self.fields.get(name))

    def parts(self, name: str) -> list[Payload]:
        listed = self.fields.get(name)
        return [Payload(one) for one in listed] if isinstance(listed, list) else []

    def first(self, *names: str, limit: int = _LONGEST_FIELD) -> str:
        return next(filter(None, (self.text(name, limit) for name in names)), "")

    def command(self) -> str:
        """Whole, as a command may follow a long here-document."""
        return self.text("command", LONGEST_COMMAND)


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
