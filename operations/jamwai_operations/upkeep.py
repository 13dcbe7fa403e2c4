"""Operations on the store as a whole."""

import re
from contextlib import nullcontext
from pathlib import Path
from typing import TypedDict

from jamwai_core.choices import choice
from jamwai_core.errors import InvalidInput
from jamwai_core.exchange import export as exports
from jamwai_core.history import notices
from jamwai_core.lifecycle import erasure
from jamwai_core.memories import batches, lookup
from jamwai_core.memories.memory import MemoryJson
from jamwai_core.projects import projects
from jamwai_core.projects.repository import locate
from jamwai_core.settings import parse_retention
from jamwai_core.storage.store import Batch, Store
from jamwai_distill import bootstrap as documents
from jamwai_distill import retention
from jamwai_distill import review as reviews

from . import guards, handoffs, reading, sharing
from .request_context import RequestContext

_LARGE = 1000  # memories
_FILE_NAME = re.compile(
    r"(?!(?:con|prn|aux|nul|com\d|lpt\d)\.)(?!.*\.\.)[\w.-]{1,195}\.json", re.A | re.I
)


class Review(TypedDict):
    """Holds what waits for a person's judgement: candidates, conflicts, stale memories, guards."""

    results: list[MemoryJson]
    conflicts: list[reviews.Pair]
    stale: list[MemoryJson]
    proposed: list[guards.ProposedGuards]


class Erased(TypedDict):
    """Says that a memory was erased, and where copies of it may remain."""

    id: int
    state: str
    erased: bool
    remains: str
    files: list[str]  # shared files that still hold it


class Exported(TypedDict):
    """Says where an export was written, and how much it holds."""

    path: str
    memories: int
    bytes: int


class Bootstrapped(documents.BootstrapCounts):
    """Counts what was read from a project's documents, and names the batch."""

    project: str | None
    batch: int | None
    dry_run: bool
    results: list[MemoryJson]  # on a dry run, what it would add or change


def distill(
    request: RequestContext, *, dry_run: bool = False, retention_days: float | str | None = None
) -> retention.Maintained:
    """Run the daily job now: distil the history, and then prune what is past its retention."""
    days = request.store.settings.retention_days
    try:
        days = days if retention_days is None else parse_retention(retention_days)
    except ValueError as error:
        raise InvalidInput("operations.bad_retention", cause=str(error)) from None
    return retention.maintain(request.store, days, dry_run=dry_run)


def review(
    request: RequestContext, *, limit: int = 100, seconds: float = 10, at_once: bool = False
) -> Review:
    """Return the candidates, conflicts and stale memories in view.

    The search for conflicts stops after `seconds`. `at_once` is for a page, which in a large store
    shows only the newest conflicts.
    """
    if at_once:
        seconds = 0.04 if lookup.last_id(request.store) > _LARGE else 0.4
    return {
        "results": [
            memory.json() for memory in reviews.candidates(request.store, request.view, limit)
        ],
        "conflicts": reviews.conflicts(request.searcher, request.view, seconds),
        "stale": reading.listing(request, stale=True, limit=limit)["results"],
        "proposed": [] if request.by_agent else guards.proposed(request),
    }


def erase(request: RequestContext, *, id: int) -> Erased:
    """Erase a memory for good, from the database and its log. An agent may not."""
    if request.by_agent:
        raise InvalidInput("operations.only_a_person_erases")
    files = sharing.files_holding(request, lookup.by_ids(request.store, [id]))
    remains = erasure.REMAINS + "".join(f" The team still has it in {path}." for path in files)
    request.once("erase", lambda: erasure.erase_memories(request.store, [request.memory(id)]))
    handoffs.scrub(request)
    return {"id": id, "state": "erased", "erased": True, "remains": remains, "files": files}


def export_path(store: Store, style: exports.Style, filename: str | None = None) -> Path:
    """Return where an export goes if no place is chosen for it."""
    stamp = re.sub(r"[-:]", "", store.now()[:19]).replace("T", "-")
    suffix = "json" if style is exports.Style.JSON else "md"
    return store.settings.home / "exports" / (filename or f"memory-export-{stamp}.{suffix}")


def export(
    request: RequestContext,
    *,
    output: str | None = None,
    filename: str | None = None,
    interactions: bool = False,
    format: str = exports.Style.JSON,
    whole: bool = False,
) -> Exported:
    """Write an export file.

    An agent cannot choose the folder, and its export holds only what it may see, unless the user
    asked for the `whole` store.
    """
    store, style = request.store, choice("format", format, exports.Style)
    if filename is not None and not _FILE_NAME.fullmatch(filename):
        raise InvalidInput("operations.bad_file_name")
    usual = export_path(store, style, filename)
    path = Path(output) if output and not request.by_agent else usual
    if path.is_dir():
        path /= usual.name
    scopes = [request.project] if request.named_project else None
    if request.by_agent and not whole:
        scopes = list(dict.fromkeys([request.project, *projects.scopes(store, request.project)]))
    count = exports.write(store, path, style, scopes, history=interactions)
    return {"path": str(path), "memories": count, "bytes": path.stat().st_size}


def bootstrap(request: RequestContext, *, dry_run: bool = False) -> Bootstrapped:
    """Read a project's documents into memories, as one batch. A dry run keeps nothing."""
    return _bootstrap(request, dry_run=dry_run)


def bootstrap_for_agent(request: RequestContext, *, rules_only: bool) -> None:
    """Read the documents as far as that lifts no guard, since the agent can edit them."""
    if batch := _bootstrap(request, rules_only=rules_only, keeps_guards=True)["batch"]:
        request.announce("bootstrapped", None, batch)


def _bootstrap(request: RequestContext, *, dry_run: bool = False, **options: bool) -> Bootstrapped:
    place = locate(request.directory) if Path(request.directory).is_dir() else None
    if place is None:
        raise InvalidInput("operations.not_a_projects_folder", folder=request.directory)
    if not projects.is_enabled(request.store, request.project):
        raise InvalidInput("operations.project_is_off")
    store = request.store.in_batch(batch := Batch("bootstrap"))
    with store.write(keep=False) if dry_run else nullcontext():
        done = documents.bootstrap(store, place.tree, request.project, **options)
        for memory in done["guards_ended"]:
            notices.post(store, request.project, None, "guard_ended", memory)
        for memory in done["guards_proposed"]:
            notices.post(store, request.project, None, "guard_reworded", memory)
        touched = [change.memory for change in batches.changes(store, batch.id or 0) if dry_run]
        results = [memory.json() for memory in lookup.by_ids(store, touched)]
    name, number = projects.name_of(store, request.project), None if dry_run else batch.id
    return {**done, "project": name, "batch": number, "dry_run": dry_run, "results": results}
