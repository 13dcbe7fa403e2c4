"""Reading a tool call alike in every host: how it ended, and what an MCP tool does.

On the hook's warm path.
"""

from __future__ import annotations

from . import edit_texts, payloads
from .payloads import LONGEST_COMMAND, Payload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from jamwai_core.history.capture import ToolKind
    from jamwai_operations.wire import ToolCall

# The words of a tool's name by which it plainly changes a file, or gives text to a shell.
_CHANGING = set(
    "write edit create append insert replace update patch save move rename copy delete"
    " remove".split()
)
_FILES = set("file files directory folder text content lines block symbol notebook".split())
_SHELLS = set("bash powershell shell terminal command process stdin keys".split())
_PATH_FIELDS = (
    "path file_path filePath filepath file filename relative_path pathInProject source"
    " destination old_path new_path"
).split()
_REMOTE_FIELDS = ("repo", "repository", "project_id", "bucket", "url")
_SHELL_FIELDS = ("command", "cmd", "input", "chars", "keys")
# For a hook's matcher: a regular expression for the names that those words could be in.
GUARDED_NAMES = ".*(?:{}).*".format(
    "|".join(f"[{word[0].upper()}{word[0]}]{word[1:]}" for word in sorted(_CHANGING | _SHELLS))
)
_LONGEST_ANSWERS = 20_000
_OUTPUT_END = 6000  # characters


class Endings:
    """The words with which a host begins the error of a call that did not simply fail."""

    def __init__(
        self,
        *,
        denied: tuple[str, ...],
        rejected: tuple[str, ...],
        stopped: tuple[str, ...],
        feedback: str = "",
    ) -> None:
        """Keep the words by which a host reports each way that a call did not run."""
        self.denied = denied  # by a hook or a policy
        self.rejected = rejected  # by the user
        self.stopped = stopped  # while it ran
        self.feedback = feedback  # comes before the user's reason

    def apply(self, call: ToolCall) -> ToolCall:
        """Return the call, with such an error turned into the outcome that it stands for."""
        error = call["error"] or ""
        if error.startswith(self.rejected):
            said = error.partition(self.feedback)[2].strip() if self.feedback else ""
            return {**call, "error": None, "rejected": True, "said": said}
        if error.startswith(self.denied):
            return {**call, "error": None, "denied": True}
        if error.startswith(self.stopped):
            return {**call, "error": None, "unfinished": True}
        return call


def _words(name: str) -> set[str]:
    spaced = "".join(f" {letter}" if letter.isupper() else letter for letter in name)
    return set(spaced.lower().replace("_", " ").replace("-", " ").split())


def unlisted(
    kind: ToolKind, name: str, arguments: Payload, ref: str, error: str | None, folder: str = ""
) -> ToolCall:
    """Return the call of a tool that is not the host's own, such as an MCP server's.

    It is an edit if its name says that it changes a file, and it names one on this machine.
    """
    words, paths = _words(name.rpartition("__")[2]), []
    is_remote = any(map(arguments.is_set, _REMOTE_FIELDS))
    if words & _CHANGING and words & _FILES and not (is_remote or arguments.is_set("dryRun")):
        only_read = ("source",) if "copy" in words else ()
        paths = [arguments.first(field) for field in _PATH_FIELDS if field not in only_read]
    if any(paths):
        return payloads.tool_call("edit", name, ref=ref, paths=paths, error=error, folder=folder)
    subject = arguments.first("command", "file_path", "filePath", "path", "pattern", "url")
    return payloads.tool_call(kind, name, ref=ref, subject=subject, error=error, folder=folder)


def as_guarded(call: ToolCall, arguments: Payload) -> ToolCall:
    """Return a call as guards see it: with an edit's text, or text for a shell as its command.

    Neither is stored. The second may be the answer to a password prompt.
    """
    if call["kind"] == "edit":
        return {**call, "texts": edit_texts.of(arguments, call["paths"])}
    if call["kind"] not in ("mcp", "other") or not _words(call["name"]) & _SHELLS:
        return call
    text = arguments.first(*_SHELL_FIELDS, limit=LONGEST_COMMAND).replace("{enter}", "\n")
    return {**call, "kind": "shell", "command": text, "is_typed": True} if text else call


def with_output(call: ToolCall, output: str) -> ToolCall:
    """Return a command with both ends of its output, if a pipe may have hidden its status."""
    if "|" not in (call["command"] or ""):
        return call
    if len(output) > 2 * _OUTPUT_END:
        output = f"{output[:_OUTPUT_END]}\n{output[-_OUTPUT_END:]}"
    return {**call, "output": output}


def answers(pairs: Iterable[tuple[str, str]]) -> str:
    """Return the user's answers as one prompt, given each question and its answer."""
    return "\n".join(f"{answer} (asked: “{question}”)" for question, answer in pairs if answer)


def quoted_answers(result: str) -> str:
    """Return the answers in a result that lists them as `"question"="answer"`."""
    import re  # slow to load, and seldom needed

    pair = r'(?s)"((?:(?!"=").){1,500}?)"="(.*?)"(?=, "|\.? |\.?\s*$)'
    return answers(re.findall(pair, result[:_LONGEST_ANSWERS]))
