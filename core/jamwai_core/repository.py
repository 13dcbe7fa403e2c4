"""What identifies a folder's project. This runs at every prompt, so it reads git's files itself."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .files import NO_WINDOW

_REMOTE = re.compile(r'^[ \t]*\[remote[ \t]+"([^"]+)"\]([^\[]*)', re.M)
_URL = re.compile(r"^[ \t]*url[ \t]*=[ \t]*(.+?)[ \t\r]*$", re.M)


@dataclass(frozen=True)
class Place:
    root: Path  # the main working tree, or the folder itself
    tree: Path  # the working tree that holds the folder
    remote: str | None = None
    git: bool = False


def locate(folder: str | Path) -> Place | None:
    """None for the home folder and the root, which are no project."""
    start = Path(os.path.realpath(os.fsencode(folder).decode(errors="replace")))
    home = Path(os.path.realpath(os.path.expanduser("~")))
    for tree in (start, *start.parents):
        if tree != home and (common := _common_folder(tree / ".git")):
            return Place(
                common.parent if common.name == ".git" else common, tree, _remote(common), git=True
            )
    return None if start in (home, start.parent) else Place(start, start)


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def _common_folder(marker: Path) -> Path | None:
    if os.path.isdir(marker):
        return marker
    if not (pointer := _read(marker)).startswith("gitdir:"):
        return None
    own = marker.parent / pointer.removeprefix("gitdir:").strip()
    return Path(os.path.realpath(own / _read(own / "commondir").strip()))


def _remote(common: Path) -> str | None:
    urls = {
        name: url[1]
        for name, body in _REMOTE.findall(_read(common / "config"))
        if (url := _URL.search(body))
    }
    chosen = urls.get("origin") or next(iter(urls.values()), None)
    if chosen and not re.match(
        r"\w+://|[^/\\]{2,}:", chosen
    ):  # a clone of a local folder belongs with that folder
        source = Path(os.path.realpath(common.parent / chosen.strip('"')))
        return normal_remote(str(source))
    return chosen and normal_remote(chosen)


def normal_remote(url: str) -> str:
    """`host/owner/name`, whatever the protocol, port and credentials."""
    url = re.sub(r"^\w[\w+]*://", "", url.strip().strip('"'))
    url = re.sub(r"^.*@(?=[^@]*[:/])", "", url).partition("?")[0]
    url = re.sub(r"^([^/:]{2,}):(?:\d+/|/)?", r"\1/", url)
    return url.rstrip("/").removesuffix(".git").rstrip("/").lower()


def root_commit(place: Place) -> str | None:
    if not place.git:
        return None
    try:
        listed = subprocess.run(
            ["git", "-C", str(place.tree), "rev-list", "--max-parents=0", "HEAD"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=0.4,
            creationflags=NO_WINDOW,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None  # it only helps to follow a moved folder
    return (
        min(listed.stdout.decode("ascii", "replace").split(), default=None)
        if listed.returncode == 0
        else None
    )
