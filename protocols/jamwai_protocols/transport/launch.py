"""Starting the service. A cold hook imports this, so it needs only the standard library."""

import os
import subprocess
import sys
import time
from contextlib import suppress

from jamwai_core.errors import JamwaiError
from jamwai_core.files import detached, private_folder, private_opener
from jamwai_core.log import log
from jamwai_operations import SWITCHES

from . import client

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
    """Return the service's environment, which leaves out the host's API keys and the like."""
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


def note_failure(home: str) -> None:
    """Count a failed start, which doubles the wait before the next attempt."""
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
    """Start the service without waiting, unless a start is under way or has lately failed."""
    private_folder(home)
    if not (_claim(home) or force):
        return None
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "jamwai_protocols.service.server"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=os.path.abspath(os.sep),
        env=environment(home),
        **detached(),
    )


def start_module(module: str, *arguments: str) -> None:
    """Run one of our modules in a process that outlives this one, and return at once."""
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", module, *arguments]
    subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, **detached())


def start_if_useful(home: str, *, for_hooks: bool = False) -> None:
    """Start the service for hooks, or to keep a model warm. A failure is only logged."""
    try:
        if not for_hooks:
            from jamwai_core.settings import load_settings

            if load_settings(home).keywords_only:
                return
        start(home)
    except (OSError, JamwaiError) as error:
        log(home, "starting the service", error)


def hand_over(home: str, *, start: bool) -> None:
    """After long work in this process, have the service embed what is new and drop what is gone."""
    try:
        client.send(home, client.request("settle", {}), 60)
    except client.NoAnswer as silence:
        if start and not silence.running:
            start_if_useful(home)
