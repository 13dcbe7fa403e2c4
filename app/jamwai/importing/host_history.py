"""Finding the sessions that the hosts hold of each project, and importing those of one.

Run as a program, it is the import that a user has agreed to in a session.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from jamwai_core.distilling import host_history
from jamwai_core.distilling.host_history import Stage
from jamwai_core.errors import InvalidInput
from jamwai_core.history import notices
from jamwai_core.log import log
from jamwai_core.projects import projects
from jamwai_core.projects.repository import locate
from jamwai_core.search import learning
from jamwai_core.search.searcher import Searcher
from jamwai_distill.distiller import distil
from jamwai_operations import dispatch
from jamwai_operations.request_context import RequestContext
from jamwai_protocols.host_kit.host import Host
from jamwai_protocols.host_kit.transcript import Entry, files_in
from jamwai_protocols.transport import client, launch

from .. import hosts
from .intake import Imported, Intake

_FILES = ("*.jsonl", "*.json", "*.jsonl.zst")
_FIRST_ROWS = 50  # of a transcript, among which its session and its folder are named


class HostSession(NamedTuple):
    """A person's session in a host's own files."""

    host: str
    name: str
    root: Path  # of its project
    file: Path


def _sessions(known: list[str]) -> Iterator[HostSession]:
    """Yield every session, reading only the start of each transcript."""
    root_of = cache(_root_of)
    for name, host in hosts.declared().items():
        for path in host.history.default_paths():
            for file in files_in(path, *_FILES):
                for entry in _first_entries(host, file, known, is_alone=file != path):
                    if entry.attended and (root := root_of(entry.directory)):
                        yield HostSession(name, entry.session, root, file)


def _first_entries(host: Host, file: Path, known: list[str], *, is_alone: bool) -> list[Entry]:
    """Return an entry of each session in a file. `is_alone` says that it holds one session."""
    with suppress(InvalidInput, OSError):  # `jamwai import` of the file gives the cause
        rows = islice(host.history.read(file, known), _FIRST_ROWS if is_alone else None)
        entries = (row for row in rows if isinstance(row, Entry))
        firsts = islice(entries, 1 if is_alone else None)
        return list({entry.session: entry for entry in firsts}.values())
    return []


def _root_of(directory: str | None) -> Path | None:
    """Return the project of a folder. One that is gone counts for the repository above it."""
    if not (directory and os.path.isabs(directory)):
        return None
    path = Path(directory)
    nearest = next((own for own in (path, *path.parents) if os.path.isdir(own)), None)
    place = locate(nearest) if nearest else None
    return place.root if place and (nearest == path or place.git) else None


def survey(home: str, directory: str) -> None:
    """Note how many sessions of each project are not stored, for its first session to say."""
    found: dict[Path, set[tuple[str, str]]] = defaultdict(set)
    if not any(host.history.default_paths() for host in hosts.declared().values()):
        return
    with dispatch.opened(home) as store:
        for session in _sessions([directory, *projects.paths(store)]):
            if not host_history.is_stored(store, session.host, session.name):
                found[session.root].add((session.host, session.name))
        with store.write():
            host_history.note_survey(store, {root: sorted(own) for root, own in found.items()})


def import_here(request: RequestContext) -> Imported:
    """Import the sessions of the caller's project from every host, and none of another's."""
    store, place = request.store, request.place
    if place is None:
        raise InvalidInput("operations.not_a_projects_folder", folder=request.directory)
    known = [request.directory, *projects.paths(store)]
    names: dict[tuple[str, Path], set[str]] = defaultdict(set)
    for session in _sessions(known):
        if session.root == place.root:
            names[session.host, session.file].add(session.name)
    intake = Intake(request, None, dry_run=False)
    for (host, file), wanted in names.items():
        rows = hosts.declared()[host].history.read(file, known)
        intake.take(row for row in rows if not isinstance(row, Entry) or row.session in wanted)
    distil(store)
    host_history.forget_survey(store, place.root)
    return intake.result


def _main() -> None:
    home, directory = sys.argv[1:]
    message = client.request("import", {}, {"directory": directory})
    with dispatch.opened(home) as store, dispatch.entered(Searcher(store), message) as request:
        event, count = "job_failed", None
        try:
            event, count = "history_imported", import_here(request)["interactions"]
        except Exception as error:  # noqa: BLE001  (entry point)
            log(home, "import", error)
        with store.write():
            notices.post(store, request.project, None, event, None, count)
            host_history.set_stage(store, request.project, Stage.OVER)
        learning.catch_up(store)
    launch.hand_over(home, start=False)


if __name__ == "__main__":
    _main()
