"""What identifies a folder's project. This runs at every prompt, so it reads git's files itself."""

import os
import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import InvalidInput
from ..files import NO_WINDOW

_REMOTE = re.compile(r'^[ \t]*\[remote[ \t]+"([^"]+)"\]([^\[]*)', re.M)
_URL = re.compile(r"^[ \t]*url[ \t]*=[ \t]*(.+?)[ \t\r]*$", re.M)


@dataclass(frozen=True)
class Place:
    """Where a folder lies: its working tree, and its repository if it has one."""

    root: Path  # the main working tree, or the folder itself
    tree: Path  # the working tree that holds the folder
    remote: str | None = None
    git: bool = False
    common: Path | None = None  # git's own folder, which all worktrees share


def locate(folder: str | Path) -> Place | None:
    """Return a folder's place. The home folder and the root are no project, and give None."""
    # Paths are texts here, as a call is located several times and `Path` is slow to build.
    start = tree = os.path.realpath(os.fsencode(folder).decode(errors="replace"))
    while True:
        if (common := _common_folder(tree)) and not _is_home(tree):
            root = common.parent if common.name == ".git" else common
            return Place(root, Path(tree), _remote(common), git=True, common=common)
        if (above := os.path.dirname(tree)) == tree:
            return None if start == tree or _is_home(start) else Place(Path(start), Path(start))
        tree = above


def _is_home(real: str) -> bool:
    return os.path.normcase(real) == os.path.normcase(os.path.realpath(os.path.expanduser("~")))


def _read(*parts: str | Path) -> str:
    try:
        with open(os.path.join(*parts), "rb", buffering=0) as file:
            text = file.read().decode(errors="replace")
    except OSError:
        return ""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _common_folder(tree: str) -> Path | None:
    if not os.access(marker := os.path.join(tree, ".git"), os.F_OK):
        return None
    if os.path.isdir(marker):  # as git does, pass over one that is empty or half made
        is_whole = all(os.path.exists(f"{marker}/{name}") for name in ("HEAD", "objects", "refs"))
        return Path(marker) if is_whole else None
    if not (pointer := _read(marker)).startswith("gitdir:"):
        return None
    own = os.path.join(tree, pointer.removeprefix("gitdir:").strip())
    return Path(os.path.realpath(os.path.join(own, _read(own, "commondir").strip())))


def _remote(common: Path) -> str | None:
    urls = {
        name: url[1]
        for name, body in _REMOTE.findall(_read(common, "config"))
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
    """Return a remote as `host/owner/name`, whatever the protocol, port and credentials."""
    url, has_scheme = re.subn(r"^\w[\w+]*://", "", url.strip().strip('"'))
    url = re.sub(r"^.*@(?=[^@]*[:/])", "", url).partition("?")[0]
    port = r"\d+/|" if has_scheme else ""  # in `host:1001/app` the number is an owner
    url = re.sub(rf"^([^/:]{{2,}}):(?:{port}/)?", r"\1/", url)
    return url.rstrip("/").removesuffix(".git").rstrip("/").lower()


def real_remote(place: Place) -> str | None:
    """Return the remote with git's `insteadOf` and ssh's host aliases spelt out."""
    if not place.remote or os.path.isabs(place.remote):
        return place.remote
    url = git(place, "ls-remote", "--get-url", "origin") or ""  # it asks no server
    host, _, path = (normal_remote(url) if ":" in url else place.remote).partition("/")
    for block in re.split(r"(?im)^\s*host[ \t=]+", _read(Path.home() / ".ssh/config"))[1:]:
        name = re.search(r"(?im)^\s*hostname[ \t=]+([\w.-]+)", block)
        if name and host in block.partition("\n")[0].lower().split():
            return f"{name[1].lower().removeprefix('ssh.')}/{path}"
    return f"{host}/{path}"


def birth(place: Place) -> str:
    """Return what differs between two repositories that have stood at one path."""
    for name in ("description", "hooks", "info") if place.common else ():
        with suppress(OSError):
            return str(os.stat(f"{place.common}/{name}").st_mtime_ns)
    return ""


def head(place: Place) -> tuple[str | None, str | None]:
    """Return the checkout's branch and commit."""
    if place.common is None:
        return None, None
    if os.path.isdir(f"{place.common}/reftable"):  # its references are in a binary format
        branch = git(place, "branch", "--show-current")
        return branch or None, git(place, "rev-parse", "--verify", "--quiet", "HEAD") or None
    marker = os.path.join(place.tree, ".git")
    own = marker if os.path.isdir(marker) else _read(marker).removeprefix("gitdir:").strip()
    pointer = _read(place.tree, own, "HEAD").strip()
    if not pointer.startswith("ref: "):
        return None, pointer or None
    ref = pointer.removeprefix("ref: ")
    if not (commit := _read(place.common, ref).strip()):
        packed = re.search(rf"(?m)^(\w+) {re.escape(ref)}$", _read(place.common, "packed-refs"))
        commit = packed[1] if packed else ""
    return ref.removeprefix("refs/heads/"), commit or None


def _run(
    place: Place, arguments: Sequence[str], seconds: float | None, given: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        ["git", "-C", str(place.tree), "-c", "core.fsmonitor=false", *arguments],
        input=given,
        capture_output=True,
        timeout=seconds,
        creationflags=NO_WINDOW,
    )


def git_output(
    place: Place, arguments: Sequence[str], seconds: float, given: bytes = b""
) -> bytes | None:
    """Return git's output, which is empty if it refuses, and None if it gives no answer."""
    if not place.git:
        return None
    try:
        done = _run(place, arguments, seconds, given)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return b"" if done.returncode else done.stdout


def required_git(place: Place, *arguments: str, given: bytes = b"") -> bytes:
    """Return git's output however long it takes, and raise with git's own words if it fails."""
    try:
        done = _run(place, arguments, None, given)
    except OSError as error:
        raise InvalidInput("checking.git_failed", cause=str(error)) from error
    if done.returncode:
        raise InvalidInput("checking.git_failed", cause=done.stderr.decode(errors="replace"))
    return done.stdout


def git(place: Place, *arguments: str, seconds: float = 0.4) -> str | None:
    """Return git's output as trimmed text."""
    output = git_output(place, arguments, seconds)
    return None if output is None else output.decode(errors="replace").strip()


def root_commit(place: Place) -> str | None:
    """Return the first commit. It is empty if there is none, and None if git gives no answer."""
    listed = git(place, "rev-list", "--max-parents=0", "HEAD")
    return listed and min(listed.split())
