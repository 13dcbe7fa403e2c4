"""The Python API. Each method is a command, and returns what that command prints with `--json`."""

from __future__ import annotations

import builtins
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from jamwai_core.files import data_folder
from jamwai_protocols import client

Json = dict[str, Any]


class Jamwai:
    """The memory as seen from one directory, which decides the project.

    `project` names another project instead, and `all_projects` widens reading to every project.
    With `service=False`, no background service is started; one that is running is still used.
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
        self.home = os.path.abspath(os.path.expanduser(home)) if home else data_folder()
        self.directory = os.path.abspath(directory or os.getcwd())
        self._caller: Json = {
            "directory": self.directory,
            "project": project,
            "all_projects": all_projects,
        }
        self._service = service

    def __enter__(self) -> Jamwai:
        return self

    def __exit__(self, *_: object) -> None:
        """Nothing is held open between calls."""

    def _call(self, operation: str, /, **arguments: object) -> Json:
        wanted = self._service and operation in ("remember", "recall", "explain", "history", "edit")
        return client.call(
            self.home, client.request(operation, arguments, **self._caller), 120, start=wanted
        )

    def _run_here(self, operation: str, /, **arguments: object) -> Json:
        """Long work stays out of the service, where it would slow every prompt."""
        from jamwai_protocols import local

        result = local.run(self.home, client.request(operation, arguments, **self._caller))
        local.hand_over(self.home, start=self._service and operation == "bootstrap")
        return result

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
    ) -> Json:
        return self._call(
            "remember",
            content=text,
            kind=kind,
            key=key,
            category=category,
            cues=_texts(cues),
            tags=_texts(tags),
            scope=scope,
            replaces=replaces,
            pin=pin,
        )

    def recall(
        self,
        query: str,
        *,
        limit: int = 8,
        kind: str | None = None,
        tag: str | None = None,
        related: bool = False,
    ) -> Json:
        return self._call("recall", query=query, limit=limit, kind=kind, tag=tag, related=related)

    def list(
        self, *, state: str = "active", kind: str | None = None, limit: int | None = None
    ) -> Json:
        return self._call(
            "listing", state=state, kind=kind, limit=1_000_000 if limit is None else limit
        )

    def show(self, id: int) -> Json:
        return self._call("show", id=id)

    def edit(
        self,
        id: int,
        *,
        content: str | None = None,
        cues: Sequence[str] | None = None,
        tags: Sequence[str] | None = None,
        scope: str | None = None,
        feedback: str | None = None,
    ) -> Json:
        lists = {
            name: _texts(given)
            for name, given in (("cues", cues), ("tags", tags))
            if given is not None
        }
        return self._call("edit", id=id, content=content, scope=scope, feedback=feedback, **lists)

    def forget(self, id: int, *, erase: bool = False) -> Json:
        return self._run_here("forget", id=id, erase=True) if erase else self._call("forget", id=id)

    def restore(self, id: int) -> Json:
        return self._call("restore", id=id)

    def promote(self, id: int) -> Json:
        return self._call("promote", id=id)

    def demote(self, id: int) -> Json:
        return self._call("demote", id=id)

    def pin(self, id: int) -> Json:
        return self._call("pin", id=id)

    def unpin(self, id: int) -> Json:
        return self._call("unpin", id=id)

    def link(self, source: int, target: int, relation: str) -> Json:
        return self._call("link", source=source, target=target, relation=relation)

    def unlink(self, source: int, target: int) -> Json:
        return self._call("unlink", source=source, target=target)

    def explain(self, prompt: str) -> Json:
        return self._call("explain", prompt=prompt[:64_000])

    def profile(self) -> Json:
        return self._call("profile")

    def hot_cache(self) -> Json:
        return self._call("hot_cache")

    def stats(self) -> Json:
        return self._call("stats")

    def history(
        self, query: str | None = None, *, kind: str | None = None, limit: int = 20
    ) -> Json:
        return self._call("history", query=query, kind=kind, limit=limit)

    def distill(self, *, dry_run: bool = False, retention_days: float | str | None = None) -> Json:
        done = self._run_here("distill", dry_run=dry_run, retention_days=retention_days)
        waiting = self._call("review")
        return {**done, "waiting": len(waiting["results"]), "conflicts": waiting["conflicts"]}

    def review(self, *, approve: Sequence[int] = (), reject: Sequence[int] = ()) -> Json:
        judged = (
            self._call("judge_candidates", approve=[*approve], reject=[*reject])
            if approve or reject
            else {}
        )
        return {**judged, **self._call("review")}

    def project_list(self) -> Json:
        return self._call("project_list")

    def project_off(self, name: str | None = None) -> Json:
        return self._call("project_switch", enabled=False, name=name)

    def project_on(self, name: str | None = None) -> Json:
        return self._call("project_switch", enabled=True, name=name)

    def project_merge(self, source: str, target: str | None = None) -> Json:
        return self._run_here("project_merge", source=source, target=target)

    def project_erase(self, name: str | None = None, *, dry_run: bool = False) -> Json:
        return self._run_here("project_erase", name=name, dry_run=dry_run)

    def bootstrap(self, directory: str | Path | None = None) -> Json:
        return Jamwai(self.home, directory or self.directory, service=self._service)._run_here(
            "bootstrap"
        )

    def import_from(
        self,
        path: str | Path,
        *,
        dry_run: bool = False,
        progress: Callable[[str], None] | None = None,
    ) -> Json:
        from jamwai_protocols import local
        from jamwai_protocols.operations.call import Call

        from .importing import import_path

        with local.opened(self.home) as store:
            result = import_path(
                Call(store, self._caller), Path(path).expanduser().absolute(), dry_run, progress
            )
        if not dry_run:
            local.hand_over(self.home, start=self._service)
        return result

    def export(
        self, output: str | Path | None = None, *, interactions: bool = False, format: str = "json"
    ) -> Json:
        path = output and str(Path(output).expanduser().absolute())
        return self._run_here("export", output=path, interactions=interactions, format=format)


def _texts(values: Sequence[str]) -> builtins.list[str]:
    return [values] if isinstance(values, str) else [*values]
