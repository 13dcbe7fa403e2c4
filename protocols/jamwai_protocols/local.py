"""Running a request without the service, even after an upgrade has replaced this process's code.

An MCP server stays open for days. One of version 0.1 imports this module by its name, and calls
`run` as it stands here, so the module needs only what that version has loaded already.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import jamwai_core
from jamwai_core import errors
from jamwai_core.files import NO_WINDOW


def run(home: str, message: object, *, start: bool = False) -> Any:
    """Return the operation's result, as `client.send` would."""
    asked = json.dumps([home, message, start]).encode()
    if f'"{jamwai_core.__version__}"' in Path(jamwai_core.__file__).read_text("utf-8"):
        reply = json.loads(_answer(asked))
    else:  # new modules cannot be mixed with those that are loaded
        command = [sys.executable, "-P", "-m", __name__]
        done = subprocess.run(command, input=asked, capture_output=True, creationflags=NO_WINDOW)
        if done.returncode:
            raise errors.Unavailable("Jamwai has been upgraded. Restart this session.")
        reply = json.loads(done.stdout)
    if "error" in reply:
        raise errors.BY_NAME[reply["error"]](reply["message"])
    return reply["result"]


def _answer(asked: bytes) -> str:
    from . import in_process

    home, message, start = json.loads(asked)
    try:
        return json.dumps({"result": in_process.run(home, message, start=start)})
    except errors.JamwaiError as error:
        return json.dumps({"error": type(error).__name__, "message": str(error)})


if __name__ == "__main__":
    print(_answer(sys.stdin.buffer.read()))
