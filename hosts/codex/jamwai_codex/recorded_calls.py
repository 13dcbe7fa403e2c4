"""The tool calls of a rollout, each once, in whichever forms Codex recorded it."""

import os
import re
import shlex

from jamwai_operations.wire import ToolCall
from jamwai_protocols.host_kit import payloads, tool_calls
from jamwai_protocols.host_kit.payloads import LONGEST_COMMAND, Payload

from . import adapter

_BEGUN = ("function_call", "custom_tool_call")
_ANSWERED = ("function_call_output", "custom_tool_call_output")
_COMMANDS = ("CommandExecution", "exec_command_end")
_PATCHES = ("FileChange", "patch_apply_end")
_SERVERS = ("McpToolCall", "mcp_tool_call_end")
_SHELLS = ("exec_command", "shell_command", "shell")
_STATUS = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (-?\d+)$")
_RUNNING = re.compile(r"(?m)^Process running with session ID (\d+)$")


def _script(command: object) -> Payload:
    """Return a command as a hook is given it. A rollout may list a shell and its arguments."""
    if isinstance(command, list):
        is_script = command[-2:-1] in (["-lc"], ["-c"], ["-Command"])
        command = command[-1] if is_script else shlex.join(command)
    return Payload({"command": command})


class RecordedCalls:
    """Takes a rollout's rows about calls in order, and gives each call when it has ended."""

    def __init__(self, folder: str) -> None:
        """Begin with no calls. Relative paths are taken from the session's `folder`."""
        self._folder = folder
        self._begun: dict[str, Payload] = {}  # the model's raw calls, by id
        self._running: dict[str, str] = {}  # the id of the call that started each process
        self._ended: set[str] = set()

    def reads(self, kind: str) -> bool:
        """Return whether rows of this type are about a call."""
        return kind in (*_BEGUN, *_ANSWERED, *_COMMANDS, *_PATCHES, *_SERVERS)

    def is_new(self, row: Payload) -> bool:
        """Return whether the row is the first about its call."""
        ref = row.first("call_id", "id")
        return ref not in self._begun and ref not in self._ended

    def read(self, kind: str, row: Payload) -> list[ToolCall]:
        """Return the call that this row ends, if it ends one."""
        ref = row.first("call_id", "id")
        if not ref:
            raise KeyError("call_id")
        if ref in self._ended:
            return []
        if kind in _BEGUN:
            self._begun[ref] = row
            return []
        call = self._answered(ref, row) if kind in _ANSWERED else self._completed(kind, ref, row)
        if call is None:
            return []
        self._ended.add(call["ref"])
        self._begun.pop(call["ref"], None)
        return [] if call["name"].startswith(adapter.OUR_TOOLS) else [call]

    def unfinished(self) -> list[ToolCall]:
        """Return the commands whose end the rollout does not show."""
        refs = (ref for ref, begun in self._begun.items() if begun.text("name") in _SHELLS)
        return [{**self._command(ref, None), "unfinished": True} for ref in refs]

    def _completed(self, kind: str, ref: str, row: Payload) -> ToolCall:
        if kind in _COMMANDS:
            call = adapter.tool_call(ref, "Bash", _script(row.fields["command"]), None)
            return adapter.as_recorded(call, row)
        if kind in _PATCHES:
            worked = row.is_set("success") or row.text("status") == "completed"
            error = None if worked else row.text("stderr").partition("\n")[0] or "failed"
            paths = list(row.part("changes").fields)
            call = payloads.tool_call("edit", "apply_patch", ref=ref, paths=paths, error=error)
            return {**call, "rejected": row.text("status") == "declined"}
        asked = row.part("invocation") if "invocation" in row else row
        name = f"mcp__{asked.text('server')}__{asked.text('tool')}"
        error = row.part("error").text("message") or row.part("result").text("Err")
        if row.text("status") == "failed":
            error = error or "failed"
        return adapter.tool_call(ref, name, asked.part("arguments"), error or None)

    def _answered(self, ref: str, row: Payload) -> ToolCall | None:
        begun = self._begun.get(ref, Payload(None))
        name, arguments = begun.text("name"), Payload.of(begun.fields.get("arguments"))
        blocks = "\n".join(block.text("text") for block in row.parts("output"))
        output = blocks or row.text("output", LONGEST_COMMAND)
        if name == "apply_patch":
            patch = Payload({"command": begun.fields.get("input") or arguments.fields.get("input")})
            code, text = _status(output)
            error = None if code == "0" or text.startswith("Success") else text or "failed"
            return adapter.tool_call(ref, name, patch, error, self._folder)
        if name == "request_user_input":
            call = adapter.tool_call(ref, name, arguments, None)
            return {**call, "said": adapter.answers(arguments, output)}
        if name == "write_stdin":
            ref = self._running.get(arguments.shown("session_id") or "", "")
            is_over = ref in self._begun and _status(output)[0] is not None
            return self._command_ending(ref, output) if is_over else None
        return self._command_ending(ref, output) if name in _SHELLS else None

    def _command_ending(self, ref: str, output: str) -> ToolCall | None:
        if running := _RUNNING.search(output.partition("Output:")[0]):
            self._running[running[1]] = ref
            return None
        code, text = _status(output)
        if code is None:  # it was refused, or could not be started
            return self._command(ref, text or "failed")
        if code != "0":
            return self._command(ref, f"Exit code {code}\n{text}")
        return tool_calls.with_output(self._command(ref, None), text)

    def _command(self, ref: str, error: str | None) -> ToolCall:
        arguments = Payload.of(self._begun[ref].fields.get("arguments"))
        script = _script(arguments.fields.get("cmd") or arguments.fields.get("command"))
        folder = os.path.join(self._folder, arguments.text("workdir"))
        return adapter.tool_call(ref, "Bash", script, error, folder)


def _status(output: str) -> tuple[str | None, str]:
    """Return the exit code that an output's header gives, if it gives one, and the text."""
    if "metadata" in (wrapped := Payload.of(output)):
        return wrapped.part("metadata").shown("exit_code"), wrapped.text("output")
    header, _, text = output.partition("Output:")
    found = _STATUS.search(header)
    return (found[1], text.removeprefix("\n")) if found else (None, output)
