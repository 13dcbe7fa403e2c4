"""The `distill` tool: each call takes the last page as read, and gives the next."""

import time

from jamwai_core.distilling import host_history, runs, unread
from jamwai_core.distilling.runs import DistillRun
from jamwai_core.history import notices
from jamwai_core.memories import lookup, record
from jamwai_core.memories.memory import State
from jamwai_core.text.normal import digest
from jamwai_distill import documents, stale
from jamwai_distill.distiller import distil

from .. import guards, upkeep
from ..rendering import fenced, short_line
from ..request_context import RequestContext
from . import entries, pages, saving
from .pages import FilledPage, Size

LONG = 3  # pages, beyond which the user is told a run's size
_DISTIL_SECONDS, _IMPORT_SECONDS, _POLL_SECONDS = 4, 10, 0.1
_MOST_RECALLED, _RECALLED_WIDTH = 1500, 60  # bytes in all, and characters of each
_TOKEN_LENGTH = 8
_IMPORTING = "Jamwai is still importing this project's history. Call distill again."
_UNKNOWN = "That value ended no current page, so nothing was marked as read."
_INSTRUCTION = (
    "Save this page's findings, if any, with one call of remember(memories=[…]) for new memories or"
    ' update_memory(updates=[{{id, …}}]) for listed ones, then call distill(after="{token}").'
)


def next_page(request: RequestContext, after: str | None) -> str:
    """Return the first page that is unread, once the page that `after` ended is marked as read."""
    store, project = request.store, request.project
    if not _has_imported(request):
        return _IMPORTING
    earlier = runs.of(store, project) or DistillRun()
    is_first = not (after and earlier.is_open(store))
    if is_first:
        _prepare(request)
    with request.writing():
        run = saving.begun(request)
        notes = [_UNKNOWN] if after and after not in (run.token, run.read_token) else []
        if after and after == run.token:
            _mark_read(request, run)
        runs.put(store, project, run)
    recalled = _saved_before(request, run)
    waiting = entries.waiting(request, with_conflicts=is_first or not run.has_compared)
    page = pages.fill(waiting, pages.LARGEST - pages.FRAME - pages.bytes_in(recalled))
    size = pages.size(store, project)
    with request.writing():
        run = runs.of(store, project) or run
        _note_shown(request, run, page)
        if is_first and size.pages > LONG and run.token:
            notices.post(store, project, run.session, "distill_size", None)
    if not run.token:
        return "\n".join([*notes, *_ending(request, run)])
    head = _head(run, page, size, is_first=is_first)
    body = fenced([*recalled, *page.lines])
    return "\n".join([*notes, head, body, _INSTRUCTION.format(token=run.token)])


def _has_imported(request: RequestContext) -> bool:
    """Wait a little for an import that the user has agreed to, and return whether it is over."""
    deadline = time.monotonic() + _IMPORT_SECONDS
    while host_history.is_importing(request.store, request.project):
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True


def _prepare(request: RequestContext) -> None:
    """Read the rule files and the new history, and look for what has gone stale."""
    if request.place:
        upkeep.bootstrap_for_agent(request, rules_only=documents.are_many(request.place.tree))
    distil(request.store, seconds=_DISTIL_SECONDS)
    stale.check(request.store)


def _mark_read(request: RequestContext, run: DistillRun) -> None:
    unread.mark_read(request.store, run.batch, run.prompts, run.memories)
    run.read_token, run.token, run.pages_read = run.token, "", run.pages_read + 1
    run.prompts, run.memories, run.saved = [], [], []


def _note_shown(request: RequestContext, run: DistillRun, page: FilledPage) -> None:
    run.prompts = [entry.prompt for entry in page.entries if entry.prompt]
    run.memories = [entry.memory for entry in page.entries if entry.memory]
    if page.lines or page.following:
        run.token = digest(repr((run.prompts, run.memories)))[:_TOKEN_LENGTH]
    else:
        unread.mark_read(request.store, run.batch, run.prompts, run.memories)
        run.token, run.prompts, run.saved = "", [], []
    run.has_compared = not (page.following and page.following.title in entries.UP_TO_CONFLICTS)
    runs.put(request.store, request.project, run)


def _saved_before(request: RequestContext, run: DistillRun) -> list[str]:
    """Return the lines that keep an agent from saving an interrupted page's findings twice."""
    saved = record.served_among(request.store, request.project, run.saved)
    lines = [f"{len(saved)} were saved from this page before. Do not save them again:"]
    for memory in saved:
        if pages.bytes_in(lines) < _MOST_RECALLED:
            lines.append(pages.defused(short_line(memory.json(), _RECALLED_WIDTH)))
    return lines if saved else []


def _head(run: DistillRun, page: FilledPage, size: Size, *, is_first: bool) -> str:
    number = f"Distill, page {run.pages_read + 1}."
    if page.following is None:
        return f"{number} Nothing is left after it."
    left = size._replace(pages=max(size.pages - 1, 1))
    head = f"{number} Left after it: about {left.pages} more, some {left.tokens:,} tokens."
    if is_first and size.pages > LONG:
        head += " Tell the user so now: they may stop at any time, and the next run resumes."
    return head


def _ending(request: RequestContext, run: DistillRun) -> list[str]:
    store = request.store
    added, changed = saving.counts(store, run.batch)
    why = "nothing is left to read" if run.pages_read else "no rule file or history here is unread"
    lines = [f"The run is done: {why}."]
    if added or changed:
        lines.append(
            f"It saved {added} and changed {changed}; `jamwai undo {run.batch}` undoes it."
        )
    if count := lookup.count(store, request.project, State.CANDIDATE):
        lines.append(f"Candidates that still wait in `jamwai review`: {count}.")
    if count := len(guards.awaiting_approval(request)):
        lines.append(
            f"Memories with proposed guards: {count}. They stop nothing until the user says"
            " “approve guards” or “approve #” with an id. `jamwai review` shows what each would"
            " have stopped."
        )
    if request.place and (count := host_history.waiting(store, request.place.root)):
        lines.append(f"Earlier sessions not imported: {count}. The user can say “import history”.")
    if request.in_parent_folder:
        lines.append(
            "The rule files and sessions of the repositories in this folder were not read. For"
            " those, the user says “distill memory” in a session that is opened in each."
        )
    return [*lines, "Tell the user this, and what you saved, in a few lines."]
