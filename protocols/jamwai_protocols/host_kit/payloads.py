"""What every host's adapter needs in order to read a payload. On the hook's warm path."""

from __future__ import annotations

from ..transport import quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from jamwai_core.history.capture import ToolKind
    from jamwai_operations.wire import ToolCall

_LONGEST_TEXT, _LONGEST_FIELD, _MOST_PATHS = 64_000, 8000, 200
LONGEST_COMMAND = 1_200_000
_PATCH_HEADS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")
_RECENT_BYTES = 1 << 19


def cut(value: object, limit: int = _LONGEST_TEXT) -> str:
    """Return a payload's field if it is text, and otherwise nothing."""
    return value[:limit] if isinstance(value, str) else ""


class Payload:
    """Another program's JSON object. A field that is absent or of another type reads as empty."""

    def __init__(self, parsed: object) -> None:
        """Wrap a parsed value. Anything but an object counts as an empty one."""
        self.fields: dict[str, object] = parsed if isinstance(parsed, dict) else {}

    @classmethod
    def of(cls, value: object) -> Payload:
        """Read an object that may have come as JSON text. Other text gives an empty one."""
        if not isinstance(value, str):
            return cls(value)
        try:
            return cls(quick_json.loads(value.encode(errors="replace")))
        except ValueError:
            return cls(None)

    def __contains__(self, name: str) -> bool:
        """Return whether the field is present, even if it is null."""
        return name in self.fields

    def is_set(self, name: str) -> bool:
        """Return whether the field is present, and neither false nor empty."""
        return bool(self.fields.get(name))

    def text(self, name: str, limit: int = _LONGEST_TEXT) -> str:
        """Return a text field, cut to `limit` characters."""
        return cut(self.fields.get(name), limit)

    def shown(self, name: str) -> str | None:
        """Return a field of any type as text, and None if it is absent or null."""
        return None if self.fields.get(name) is None else str(self.fields[name])

    def part(self, name: str) -> Payload:
        """Return the object in a field."""
        return Payload(self.fields.get(name))

    def parts(self, name: str) -> list[Payload]:
        """Return the objects of the list in a field."""
        listed = self.fields.get(name)
        return [Payload(item) for item in listed] if isinstance(listed, list) else []

    def first(self, *names: str, limit: int = _LONGEST_FIELD) -> str:
        """Return the first of these text fields that is not empty."""
        return next(filter(None, (self.text(name, limit) for name in names)), "")

    def command(self) -> str:
        """Return the shell command. Its limit is high, as it may hold a long here-document."""
        return self.text("command", LONGEST_COMMAND)


def patch_sections(patch: str) -> list[tuple[str, list[str]]]:
    """Return each file that an `apply_patch` call changes, with the patch's lines for it.

    A header may be indented, except inside an update, where a space begins a line of context.
    """
    sections: list[tuple[str, list[str]]] = []
    in_update = False
    for line in patch.split("\n"):
        header = line if in_update else line.lstrip()
        if header.startswith(_PATCH_HEADS):
            sections.append((header.partition(":")[2].strip(), []))
            in_update = header.startswith(("*** Update", "*** Move"))
        elif sections:
            sections[-1][1].append(line)
    return sections[:_MOST_PATHS]


def patched_paths(patch: str) -> list[str]:
    """Return the files that an `apply_patch` call changes."""
    return [path for path, _ in patch_sections(patch)]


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
    """Build a tool call. It keeps no other arguments, as they may hold a whole file."""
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


def recent_rows(path: str, mark: str, size: int = _RECENT_BYTES) -> Iterator[Payload]:
    """Yield the rows that hold `mark` in the last bytes of a host's transcript, latest first.

    The file may not exist yet, and a row that is half written is passed over.
    """
    try:
        with open(path, "rb") as file:
            file.seek(max(0, file.seek(0, 2) - size))
            data = file.read()
    except (OSError, ValueError):
        return
    wanted, start = mark.encode(errors="replace"), len(data)
    while wanted and (found := data.rfind(wanted, 0, start)) >= 0:
        start, end = data.rfind(b"\n", 0, found) + 1, data.find(b"\n", found)
        try:
            yield Payload(quick_json.loads(data[start : end if end >= 0 else None]))
        except ValueError:
            continue
