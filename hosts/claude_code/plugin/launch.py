"""Runs the Jamwai that `jamwai setup` recorded. It runs on any Python 3, and never fails a turn."""

import json
import os
import subprocess
import sys

HINT = (
    "Jamwai is not installed yet."
    " Run scripts/install in a clone of its repository, or `jamwai setup`."
)


def recorded(role: str) -> "list[str]":
    """Return the command that set-up recorded for a role, or an empty one if it cannot run."""
    folder = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    try:
        with open(os.path.join(folder, "jamwai", "launcher.json"), encoding="utf-8") as file:
            command = list(json.load(file)[role])
        return command if os.access(command[0], os.X_OK) else []
    except (OSError, ValueError, LookupError, TypeError):
        return []


def serve_nothing() -> None:
    """Be an MCP server with no tools. Claude Code shuns one that failed for 15 minutes."""
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if "id" in request:
            reply = {"error": {"code": -32601, "message": HINT}}
            if request.get("method") == "initialize":
                version = request["params"]["protocolVersion"]
                reply = {
                    "result": {
                        "protocolVersion": version,
                        "capabilities": {},
                        "serverInfo": {"name": "jamwai", "version": "0"},
                    }
                }
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)


def main() -> None:
    """Run the hook or the MCP server. If Jamwai is not installed, say how to install it."""
    role = sys.argv[1]
    command = recorded(role)
    if command and os.name == "posix":
        os.execv(command[0], command)
    elif command:
        # With no console window, a child gets our streams only if they are named.
        streams = {"stdin": sys.stdin, "stdout": sys.stdout, "stderr": sys.stderr}
        subprocess.run(command, creationflags=0x08000000, **streams)
    elif role == "mcp":
        serve_nothing()
    elif b"SessionStart" in sys.stdin.buffer.read():
        print(json.dumps({"systemMessage": HINT}))


if __name__ == "__main__":
    main()
