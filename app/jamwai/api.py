"""The Python API. Each method is a command, and returns the dict that it prints with `--json`."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self, overload

from jamwai_core.errors import InvalidInput
from jamwai_core.files import data_folder
from jamwai_core.memories.memory import stated
from jamwai_operations import catalogue
from jamwai_protocols.host_kit.payloads import LONGEST_COMMAND
from jamwai_protocols.transport import client
from jamwai_protocols.transport.runner import Runner

from . import hosts

if TYPE_CHECKING:
    from jamwai_core.exchange.sync import Synced
    from jamwai_core.lifecycle.undoing import Undone
    from jamwai_core.memories.links import Edge
    from jamwai_distill.retention import Maintained
    from jamwai_distill.review import Pair
    from jamwai_operations import (
        bulk,
        handoffs,
        projects,
        reading,
        sharing,
        upkeep,
        workspaces,
        writing,
    )
    from jamwai_operations.auditing import Audit
    from jamwai_operations.checking import Checked, Published
    from jamwai_operations.events import previews
    from jamwai_operations.events.trial import Explained
    from jamwai_operations.guards import Guards
    from jamwai_operations.history import History

    from .importing.intake import Imported

    class DistillResult(Maintained):
        """What `distill` did, and what now awaits a judgement."""

        waiting: int
        conflicts: list[Pair]

    class Reviewed(writing.Judged, upkeep.Review):
        """What `review` judged, and what is still waiting."""


Folders = str | Path | Sequence[str | Path]
_EVERYTHING = 1_000_000
_LONGEST_PROMPT = 64_000


def _folders(given: Folders) -> list[str]:
    return [str(given)] if isinstance(given, str | Path) else [str(folder) for folder in given]


def _texts(values: Sequence[str] | None) -> list[str] | None:
    if values is None:
        return None
    return [values] if isinstance(values, str) else [*values]


def _numbers(given: Sequence[int | Sequence[int]]) -> list[int]:
    return [
        memory_id for part in given for memory_id in ([part] if isinstance(part, int) else part)
    ]


class Jamwai:
    """The memory as seen from one directory, which decides the project.

    Failures raise a `JamwaiError`.
    """

    def __init__(
        self,
        home: str | Path | None = None,
        directory: str | Path | None = None,
        *,
        project: str | None = None,
        all_projects: bool = False,
        service: bool = True,
    ) -> None:
        """Open nothing yet.

        `home` is the data folder. `project` names another project than the directory's, and
        `all_projects` widens reading to all. With `service=False` no background service is
        started, though one that is running is still used.
        """
        self.home = os.path.abspath(os.path.expanduser(home)) if home else data_folder()
        self.directory = os.path.abspath(directory or os.getcwd())
        self._runner = Runner(
            self.home,
            {"directory": self.directory, "project": project, "all_projects": all_projects},
            starts_service=service,
        )

    def __enter__(self) -> Self:
        """Allow `with Jamwai() as memory:`."""
        return self

    def __exit__(self, *_: object) -> None:
        """Do nothing, as nothing is held open between calls."""

    def remember(
        self,
        text: str,
        *,
        kind: str = "fact",
        key: str | None = None,
        category: str | None = None,
        cues: Sequence[str] = (),
        tags: Sequence[str] = (),
        scope: str | None = None,
        replaces: int | None = None,
        pin: bool = False,
        commands: Sequence[str] | None = None,
        files: Sequence[str] | None = None,
        forbids: Sequence[str] | None = None,
        protects: Sequence[str] | None = None,
        requires: Sequence[str] | None = None,
        guards: Sequence[Mapping[str, object]] | None = None,
        until: str | date | None = None,
    ) -> writing.Saved:
        """Save a memory, and name close ones under `similar`.

        The same text again reinforces it, and a new value for a `key` supersedes the old one.
        `commands` and `files` are its triggers; `forbids`, `protects` and `requires` are the
        short way to write plain `guards`. `until` is its last day, as a date or in words.
        """
        return self._runner.run(
            catalogue.REMEMBER,
            content=text,
            kind=kind,
            key=key,
            category=category,
            cues=_texts(cues) or (),
            tags=_texts(tags) or (),
            scope=scope,
            replaces=replaces,
            pin=pin,
            until=None if until is None else str(until),
            actions=stated(
                guards,
                commands=commands,
                files=files,
                forbids=forbids,
                protects=protects,
                requires=requires,
            ),
        )

    def recall(
        self,
        query: str,
        *,
        limit: int = 8,
        kind: str | None = None,
        tag: str | None = None,
        related: bool = False,
    ) -> reading.Recalled:
        """Search memories, best first. `related` adds those within two links of a result."""
        return self._runner.run(
            catalogue.RECALL, query=query, limit=limit, kind=kind, tag=tag, related=related
        )

    def list(
        self,
        *,
        state: str = "active",
        kind: str | None = None,
        limit: int | None = None,
        stale: bool = False,
        batch: int | None = None,
    ) -> reading.Listed:
        """List memories, newest first. `state` may also be "all"."""
        limit = _EVERYTHING if limit is None else limit
        return self._runner.run(
            catalogue.LISTING, state=state, kind=kind, limit=limit, stale=stale, batch=batch
        )

    def show(self, id: int) -> reading.Shown:
        """Return one memory with its earlier wordings, links, uses and source prompts."""
        return self._runner.run(catalogue.SHOW, id=id)

    def edit(
        self,
        id: int,
        *,
        content: str | None = None,
        cues: Sequence[str] | None = None,
        tags: Sequence[str] | None = None,
        scope: str | None = None,
        feedback: str | None = None,
        kind: str | None = None,
        commands: Sequence[str] | None = None,
        files: Sequence[str] | None = None,
        forbids: Sequence[str] | None = None,
        protects: Sequence[str] | None = None,
        requires: Sequence[str] | None = None,
        guards: Sequence[Mapping[str, object]] | None = None,
        until: str | date | None = None,
    ) -> writing.Changed:
        """Change what is given. A list replaces the one that it had, and `until` may be "never"."""
        return self._runner.run(
            catalogue.EDIT,
            id=id,
            content=content,
            cues=_texts(cues),
            tags=_texts(tags),
            scope=scope,
            feedback=feedback,
            until=None if until is None else str(until),
            kind=kind,
            actions=stated(
                guards,
                commands=commands,
                files=files,
                forbids=forbids,
                protects=protects,
                requires=requires,
            ),
        )

    def forget(self, id: int, *, erase: bool = False) -> writing.Changed | upkeep.Erased:
        """Move a memory to the bin for 7 days, or erase it from every file now."""
        if erase:
            return self._runner.run(catalogue.ERASE, id=id)
        return self._runner.run(catalogue.FORGET, id=id)

    def restore(self, id: int) -> writing.Changed:
        """Undo a forget or a replacement. What had taken its place is superseded."""
        return self._runner.run(catalogue.RESTORE, id=id)

    def promote(self, id: int) -> writing.Changed:
        """Put a memory in the hot cache until it goes unused."""
        return self._runner.run(catalogue.PROMOTE, id=id)

    def demote(self, id: int) -> writing.Changed:
        """Take a memory's promotion away."""
        return self._runner.run(catalogue.DEMOTE, id=id)

    def pin(self, id: int) -> writing.Changed:
        """Have a memory open every session."""
        return self._runner.run(catalogue.PIN, id=id)

    def unpin(self, id: int) -> writing.Changed:
        """Let a memory take its chance with the others again."""
        return self._runner.run(catalogue.UNPIN, id=id)

    def link(self, source: int, target: int, relation: str) -> Edge:
        """Link two memories. With "supersedes", the source replaces the target."""
        return self._runner.run(catalogue.LINK, source=source, target=target, relation=relation)

    def unlink(self, source: int, target: int) -> writing.Unlinked:
        """Remove the links between two memories, in both directions."""
        return self._runner.run(catalogue.UNLINK, source=source, target=target)

    @overload
    def explain(self, prompt: str) -> Explained: ...

    @overload
    def explain(
        self, *, command: str | None = None, file: str | None = None, edit: bool = False
    ) -> previews.Tried: ...

    def explain(
        self,
        prompt: str | None = None,
        *,
        command: str | None = None,
        file: str | None = None,
        edit: bool = False,
    ) -> Explained | previews.Tried:
        """Show what a prompt, a command or a file would bring or stop. It runs nothing."""
        if sum(value is not None for value in (prompt, command, file)) != 1:
            raise InvalidInput("operations.explain_what")
        if prompt is not None:
            return self._runner.run(
                catalogue.EXPLAIN, prompt=prompt[:_LONGEST_PROMPT], hosts=hosts.readers()
            )
        command = command and command[:LONGEST_COMMAND]
        return self._runner.run(
            catalogue.TRY_CALL, command=command, file=file, edit=edit, hosts=hosts.readers()
        )

    def opening(self) -> previews.Opening:
        """Return what a new session would be given, and what is left out and why."""
        return self._runner.run(catalogue.OPENING)

    def handoff(self, session: str | int | None = None) -> handoffs.HandedOff:
        """Return where the last session here stopped, or the one with this name or id."""
        return self._runner.run(
            catalogue.HANDOFF, session=None if session is None else str(session)
        )

    def share(self, *ids: int | Sequence[int], yes: bool = False) -> sharing.Shared:
        """Write memories into the repository's `.jamwai/memories`. A global one needs `yes`."""
        return self._runner.run(catalogue.SHARE, ids=_numbers(ids), also_global=yes)

    def unshare(self, *ids: int | Sequence[int]) -> sharing.Shared:
        """Delete their files. The memories stay, as your own."""
        return self._runner.run(catalogue.UNSHARE, ids=_numbers(ids))

    def sync(
        self, folder: str | Path | None = None, *, off: bool = False, handoffs: bool | None = None
    ) -> Synced:
        """Sync with your other machines. A folder that is named once is synced from then on.

        `handoffs` says whether each project's latest hand-off travels too, and is remembered.
        """
        path = str(Path(folder).expanduser().resolve()) if folder else None
        return self._runner.run(catalogue.SYNC, path=path, off=off, handoffs=handoffs)

    def guards(self) -> Guards:
        """List the guards, each with how often it has stopped the agent, and its latest stops."""
        return self._runner.run(catalogue.GUARDS)

    def guard(
        self,
        id: int,
        rule: str,
        patterns: Sequence[str] = (),
        *more: str,
        at: Sequence[str] | None = None,
        files: Sequence[str] | None = None,
        branches: Sequence[str] | None = None,
        only: str | None = None,
        ask: bool = False,
    ) -> writing.Changed:
        """Add a guard to a memory. `past` says what it would have stopped."""
        lists = {"at": _texts(at), "files": _texts(files), "branches": _texts(branches)}
        every = [*(_texts(patterns) or ()), *more]
        guard = {"rule": rule, "patterns": every, **lists, "only": only, "ask": ask}
        return self._runner.run(catalogue.GUARD, id=id, guard=guard)

    def unguard(self, id: int, number: int | None = None) -> writing.Changed:
        """Remove a memory's guard by its number, counted from 1, or all of its guards."""
        return self._runner.run(catalogue.UNGUARD, id=id, number=number)

    def audit(self, *, days: float = 30, progress: Callable[[str], None] | None = None) -> Audit:
        """Say for each guard how often it applied, was broken and was stopped, the worst first."""
        from jamwai_operations import auditing, dispatch

        asked = client.request(catalogue.AUDIT.name, {}, self._runner.caller)
        with dispatch.in_process(self.home, asked) as request:
            return auditing.with_progress(request, days, progress, brief=False)

    def check(
        self,
        *,
        staged: bool = False,
        since: str | None = None,
        message_file: str | Path | None = None,
    ) -> Checked:
        """Hold a change against the repository's shared guards. `results` lists the breaks."""
        from jamwai_operations import checking

        path = os.fspath(message_file) if message_file else None
        return checking.check(self.directory, staged=staged, since=since, message_file=path)

    def publish(self, file: str | Path | None = None) -> Published:
        """Write the shared memories into one block of a rule file, by default `AGENTS.md`."""
        from jamwai_operations import checking

        return checking.publish(self.directory, os.fspath(file) if file else None)

    def profile(self) -> reading.Profile:
        """Return the pinned rules, top preferences, latest lessons and the distiller's counts."""
        return self._runner.run(catalogue.PROFILE)

    def hot_cache(self) -> reading.HotCache:
        """Return what is in the hot cache, and why."""
        return self._runner.run(catalogue.HOT_CACHE)

    def stats(self) -> reading.Stats:
        """Count memories and interactions."""
        return self._runner.run(catalogue.STATS)

    def history(
        self,
        query: str | None = None,
        *,
        kind: str | None = None,
        limit: int = 20,
        since: str | date | None = None,
        until: str | date | None = None,
        file: str | None = None,
        around: int | str | None = None,
    ) -> History:
        """Search earlier interactions, or with no query, list the newest. A prompt has its `reply`.

        `since` and `until` take a date or words such as "last month". `file` is one that a session
        changed, and `around` opens an interaction with its neighbours.
        """
        return self._runner.run(
            catalogue.HISTORY,
            query=query,
            kind=kind,
            limit=limit,
            since=None if since is None else str(since),
            until=None if until is None else str(until),
            file=file,
            around=around,
        )

    def distill(
        self, *, dry_run: bool = False, retention_days: float | str | None = None
    ) -> DistillResult:
        """Learn from new interactions, then prune and erase what is past its time."""
        done = self._runner.run(catalogue.DISTILL, dry_run=dry_run, retention_days=retention_days)
        waiting = self._runner.run(catalogue.REVIEW)
        return {**done, "waiting": len(waiting["results"]), "conflicts": waiting["conflicts"]}

    def review(self, *, approve: Sequence[int] = (), reject: Sequence[int] = ()) -> Reviewed:
        """Judge candidates and proposed guards, and return what still waits, with conflicts."""
        judged: writing.Judged = {"approved": [], "rejected": []}
        if approve or reject:
            judged = self._runner.run(
                catalogue.JUDGE_CANDIDATES, approved=[*approve], rejected=[*reject]
            )
        return {**judged, **self._runner.run(catalogue.REVIEW)}

    def project_list(self) -> projects.Projects:
        """List the known projects."""
        return self._runner.run(catalogue.PROJECT_LIST)

    def project_off(self, name: str | None = None) -> projects.Switched:
        """Stop all capture, import and injection for a project, by default this one."""
        return self._runner.run(catalogue.PROJECT_SWITCH, enabled=False, name=name)

    def project_on(self, name: str | None = None) -> projects.Switched:
        """Turn memory on again for a project, by default this one."""
        return self._runner.run(catalogue.PROJECT_SWITCH, enabled=True, name=name)

    def project_merge(self, source: str, target: str | None = None) -> projects.Merged:
        """Move everything of one project into another, by default this one."""
        return self._runner.run(catalogue.PROJECT_MERGE, source=source, target=target)

    def project_erase(
        self, name: str | None = None, *, dry_run: bool = False
    ) -> projects.ProjectErased:
        """Erase a project's memories and history from every file. This cannot be undone."""
        return self._runner.run(catalogue.PROJECT_ERASE, name=name, dry_run=dry_run)

    def workspace_list(self) -> workspaces.Workspaces:
        """List the workspaces and their projects."""
        return self._runner.run(catalogue.WORKSPACE_LIST)

    def workspace_add(
        self, name: str, folders: Folders = (), *more: str | Path
    ) -> workspaces.Joined:
        """Put projects in a workspace, by default this one. Give their folders or names."""
        given = _folders(folders) + _folders(more)
        return self._runner.run(catalogue.WORKSPACE_ADD, name=name, folders=given)

    def workspace_remove(
        self, name: str, folders: Folders = (), *more: str | Path
    ) -> workspaces.Removed:
        """Take projects out of a workspace, or with none given remove it. No memory is lost."""
        given = _folders(folders) + _folders(more)
        return self._runner.run(catalogue.WORKSPACE_REMOVE, name=name, folders=given)

    @overload
    def undo(self, batch: int | None = None) -> Undone: ...

    @overload
    def undo(self, *, list: Literal[True]) -> bulk.Batches: ...

    def undo(self, batch: int | None = None, *, list: bool = False) -> Undone | bulk.Batches:
        """Take back a bootstrap, an import or a bulk action, by default the newest."""
        if list:
            return self._runner.run(catalogue.BATCHES)
        return self._runner.run(catalogue.UNDO, batch=batch)

    def bootstrap(
        self, directory: str | Path | None = None, *, dry_run: bool = False
    ) -> upkeep.Bootstrapped:
        """Learn a project's README, docs and rule files. A second run follows their changes."""
        there = replace(
            self._runner, caller={"directory": os.path.abspath(directory or self.directory)}
        )
        return there.run(catalogue.BOOTSTRAP, dry_run=dry_run)

    def import_from(
        self,
        path: str | Path,
        *,
        dry_run: bool = False,
        progress: Callable[[str], None] | None = None,
    ) -> Imported:
        """Import history, notes, an export or another tool's memories. Nothing is added twice."""
        from .importing import import_path

        return import_path(
            self._runner, Path(path).expanduser().absolute(), progress, dry_run=dry_run
        )

    def export(
        self, output: str | Path | None = None, *, interactions: bool = False, format: str = "json"
    ) -> upkeep.Exported:
        """Write the memories to a file, by default in the data folder's `exports/`."""
        path = str(Path(output).expanduser().absolute()) if output else None
        return self._runner.run(
            catalogue.EXPORT, output=path, interactions=interactions, format=format
        )
