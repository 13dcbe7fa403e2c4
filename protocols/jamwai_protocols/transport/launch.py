"""Starting the service. A cold hook imports this, so it needs only the standard library."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from typing import TypedDict

from jamwai_core.files import NO_WINDOW, private_folder, private_opener
from jamwai_operations import SWITCHES

from .client import request

# Its size counts the starts that have failed. The service removes it once it listens.
CLAIM = "service.starting"
_FIRST_WAIT, _LONGEST_WAIT = 15, 600
_PASSED = frozenset(
    (
        "PATH HOME USER LOGNAME LANG TZ TMPDIR TEMP TMP SYSTEMROOT USERPROFILE LOCALAPPDATA APPDATA"
        " PYTHONPATH PYTHONDONTWRITEBYTECODE LD_LIBRARY_PATH XDG_CACHE_HOME XDG_DATA_HOME"
        " SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY"
        " HF_HOME HF_ENDPOINT"
    ).split()
)
_OWN_TO_A_PROCESS = [f"JAMWAI_{name.upper()}" for name in (*SWITCHES, "disable")]


def environment(home: str) -> dict[str, str]:
    """A host's environment holds its API keys, and a service outlives the host."""
    passed = {
        name: value
        for name, value in os.environ.items()
        if name.upper() in _PASSED
        or (name.startswith(("JAMWAI_", "HF_HUB_", "LC_")) and name not in _OWN_TO_A_PROCESS)
    }
    return {
        **passed,
        "JAMWAI_HOME": home,
        "PYTHONUTF8": "1",
        "MALLOC_ARENA_MAX": "2",
        "OPENBLAS_NUM_THREADS": "1",
    }


class ProcessOptions(TypedDict, total=False):
    creationflags: int
    start_new_session: bool


def process_options(platform: str = sys.platform) -> ProcessOptions:
    new_group = 0x200  # subprocess.CREATE_NEW_PROCESS_GROUP
    return (
        {"creationflags": NO_WINDOW | new_group}
        if platform == "win32"
        else {"start_new_session": True}
    )


def note_failure(home: str) -> None:
    with open(os.path.join(home, CLAIM), "ab", opener=private_opener) as file:
        file.write(b"x")


def _claim(home: str) -> bool:
    path = os.path.join(home, CLAIM)
    try:
        with open(path, "xb", opener=private_opener):
            return True
    except FileExistsError:
        with suppress(FileNotFoundError):
            earlier = os.stat(path)
            if abs(time.time() - earlier.st_mtime) > min(
                _FIRST_WAIT * 2 ** min(earlier.st_size, 10), _LONGEST_WAIT
            ):
                note_failure(home)
                return True
    return False


def start(home: str, *, force: bool = False) -> subprocess.Popen[bytes] | None:
    """Returns at once. Does nothing if a start is under way, or has lately failed."""
    private_folder(home)
    if not (_claim(home) or force):
        return None
    return _detached(home, "server")


def start_job(home: str, operation: str, directory: str, **arguments: object) -> None:
    """Start an operation in a process of its own, and return at once. A hook reports its end."""
    _detached(home, "job", json.dumps(request(operation, arguments, {"directory": directory})))


def _detached(home: str, module: str, *arguments: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", f"jamwai_protocols.service.{module}", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=os.path.abspath(os.sep),
        env=environment(home),
        **process_options(),
    )
