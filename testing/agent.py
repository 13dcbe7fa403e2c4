"""An agent's session, as Claude Code reports it to the operations in this process."""

import subprocess
import time
from itertools import count

from jamwai_claude_code import adapter
from jamwai_protocols.host_kit.payloads import Payload

_TICK = 0.012  # seconds; files are dated by a coarse clock, and a real hook takes longer to start
_IDENTITY = "git config user.name Test; git config user.email test@example.invalid"


def sh(folder, line):
    """Run a harmless line in a scratch folder, as the user or as a call's effect."""
    done = subprocess.run(["bash", "-ec", line], cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


def committed(folder, files):
    """Give a repository a commit on `main` that holds these files."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    sh(folder, f"{_IDENTITY}; git checkout -qB main; git add -A; git commit -qm 'chore: begin'")
    return folder


class Agent:
    """Each method returns the reason for which it was stopped, or an empty text."""

    def __init__(self, days, session="one", folder=None, **traits):
        self.days, self.session, self.folder = days, session, folder or days.world.shop
        self.traits, self.notices, self.verdict = traits, [], None
        self._ids = count()

    def send(self, name, **fields):
        payload = {"hook_event_name": name, "session_id": self.session, "cwd": str(self.folder)}
        if not (envelope := adapter.envelope_of(Payload({**payload, **fields}))):
            return {}
        traits = {**envelope["session"]["traits"], **self.traits}
        caller = {"actor": "agent", "session": {**envelope["session"], "traits": traits}}
        reply = self.days.do("event", self.folder, caller, event=envelope["event"])
        self.notices += filter(None, reply.get("notice", "").split("\n"))
        return reply

    def prompt(self, text="go on"):
        return self.send("UserPromptSubmit", prompt=text).get("context", "")

    def call(self, tool, given, effect=None, result="ok", *, anyway=False):
        """Make a call. With `anyway` it goes ahead though stopped, as when the user says yes."""
        call = {
            "tool_name": tool,
            "tool_input": given,
            "tool_use_id": f"{self.session}{next(self._ids)}",
        }
        time.sleep(_TICK if effect else 0)
        decision = self.send("PreToolUse", **call).get("decision", {})
        self.verdict = decision.get("verdict")
        if not decision or anyway:
            if effect:
                effect()
                time.sleep(_TICK)
            ended = self.send("PostToolBatch", tool_calls=[{**call, "tool_response": result}])
            self.context = ended.get("context", "")
        return decision.get("reason", "")

    def shell(self, command, result="ok", *, anyway=False, **options):
        """Report a command, which is not run."""
        return self.call("Bash", {"command": command, **options}, None, result, anyway=anyway)

    def run(self, command, *, anyway=False):
        """Report a harmless command, and run it."""
        given = {"command": command}
        return self.call("Bash", given, lambda: sh(self.folder, command), anyway=anyway)

    def script(self, line):
        """Change files by a script, so that the call names none of them."""
        return self.call("Bash", {"command": "./tidy.sh"}, lambda: sh(self.folder, line))

    def write(self, name, text, *, anyway=False):
        path = self.folder / name

        def effect():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")

        return self.call("Write", {"file_path": str(path), "content": text}, effect, anyway=anyway)

    def stop(self, *, continued=False):
        reply = self.send("Stop", last_assistant_message="Done.", stop_hook_active=continued)
        return reply.get("decision", {}).get("reason", "")
