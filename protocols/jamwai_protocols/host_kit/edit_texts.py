"""The text that an edit will put into a file, from the arguments of any host's tool.

On the hook's warm path. Only guards see that text, and it is never stored.
"""

from __future__ import annotations

from .payloads import Payload, patch_sections

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jamwai_core.actions.action import TextEdit

_NEW = ("new_string", "newString", "new_str", "newText", "new_source")
_OLD = ("old_string", "oldString", "old_str", "oldText")
_WHOLE = ("content", "file_text")
_PATCH = ("command", "patchText", "input", "patch")
_LONGEST = 1_000_000  # characters; the check on disk says so if a file is larger


def of(arguments: Payload, paths: list[str]) -> list[TextEdit]:
    """Return the texts of a call that changes these files."""
    if patched := patch_sections(arguments.first(*_PATCH, limit=_LONGEST)):
        return [
            {"path": path, "old": _side(lines, "-"), "new": _side(lines, "+")}
            for path, lines in patched
        ]
    texts: list[TextEdit] = []
    for edit in arguments.parts("edits") or [arguments]:
        old, new = edit.first(*_OLD, limit=_LONGEST), edit.first(*_NEW, limit=_LONGEST)
        if old or new:
            texts += [{"path": path, "old": old, "new": new} for path in paths]
        elif whole := edit.first(*_WHOLE, limit=_LONGEST):
            texts += [{"path": path, "new": whole} for path in paths]
    return texts


def _side(lines: list[str], sign: str) -> str:
    return "".join(f"{line[1:]}\n" for line in lines if line.startswith(sign))
