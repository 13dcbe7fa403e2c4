"""Operations on the store as a whole, and on projects."""

import re
from dataclasses import asdict
from pathlib import Path

from jamwai_core import erasure, projects
from jamwai_core.errors import InvalidInput
from jamwai_core.exchange import export as exports
from jamwai_core.memories import gate
from jamwai_core.repository import locate
from jamwai_core.settings import parse_retention
from jamwai_distill import retention
from jamwai_distill import review as reviews
from jamwai_distill.distiller import distil

from . import reading
from .call import Call, Json

_FILE_NAME = re.compile(
    r"(?!(?:con|prn|aux|nul|com\d|lpt\d)\.)(?!.*\.\.)[\w.-]{1,195}\.json", re.A | re.I
)


def distill(call: Call, dry_run: bool = False, retention_days: float | str | None = None) -> Json:
    try:
        days = (
            call.store.settings.retention_days
            if retention_days is None
            else parse_retention(retention_days)
        )
    except ValueError as error:
        raise InvalidInput(f"The retention {error}.") from None
    return retention.maintain(call.store, days, dry_run=dry_run)


def review(call: Call, limit: int = 100) -> Json:
    found = [memory.json() for memory in reviews.candidates(call.store, call.view, limit)]
    return {"results": found, "conflicts": reviews.conflicts(call.store, call.view)}


def smart_distill(call: Call, seconds: float, *, cues: bool = True) -> Json:
    """For an agent to judge. It never prunes."""
    return {
        "distilled": asdict(distil(call.store, seconds=seconds)),
        **review(call, limit=10),
        "prompts": reading.history(call, kind="prompt", limit=30)["results"],
        "without_cues": [
            memory.json() for memory in reviews.without_cues(call.store, call.project, 10 * cues)
        ],
    }


def export(
    call: Call,
    output: str | None = None,
    filename: str | None = None,
    interactions: bool = False,
    format: str = "json",
) -> Json:
    store = call.store
    gate.choice("format", format, exports.FORMATS)
    if filename is not None and not _FILE_NAME.fullmatch(filename):
        raise InvalidInput(
            "A file name may hold only letters, digits, '.', '_' and '-', and must end in .json."
        )
    stamp = re.sub(r"[-:]", "", store.now()[:19]).replace("T", "-")
    name = filename or f"memory-export-{stamp}.{'json' if format == 'json' else 'md'}"
    path = Path(output) if output and not call.by_agent else store.settings.home / "exports" / name
    if path.is_dir():
        path /= name
    count = exports.write(
        store, path, format, call.project if call.message.get("project") else None, interactions
    )
    return {"path": str(path), "memories": count, "bytes": path.stat().st_size}


def bootstrap(call: Call) -> Json:
    from jamwai_distill.bootstrap import bootstrap as read_documents

    place = locate(call.directory) if Path(call.directory).is_dir() else None
    if place is None:
        raise InvalidInput(
            f"{call.directory} is not a project's folder. Run this in one, or name one."
        )
    if not projects.is_enabled(call.store, call.project):
        raise InvalidInput("Memory is off for this project. Run `jamwai project on` first.")
    return {
        **read_documents(call.store, place.tree, call.project),
        "project": projects.name_of(call.store, call.project),
    }


def project_list(call: Call) -> Json:
    return {
        "results": [
            {**row, "current": row["id"] == call.here} for row in projects.listing(call.store)
        ]
    }


def _chosen(call: Call, name: str | None) -> int:
    """By name, by folder, or the current one."""
    store = call.store
    if name and (
        name in store.column("SELECT name FROM projects") or not Path(call.directory, name).is_dir()
    ):
        project = projects.named(store, name)
    else:
        project = projects.resolve(store, Path(call.directory, name or ""))
    if project == projects.GLOBAL:
        raise InvalidInput(
            "This folder is no project. Run this in one, or name one from `jamwai project list`."
        )
    return project


def project_switch(call: Call, enabled: bool, name: str | None = None) -> Json:
    project = _chosen(call, name)
    call.store.run("UPDATE projects SET enabled = ? WHERE id = ?", enabled, project)
    return {"project": projects.name_of(call.store, project), "enabled": enabled}


def project_merge(call: Call, source: str, target: str | None = None) -> Json:
    merged, kept = _chosen(call, source), _chosen(call, target)
    name = projects.name_of(call.store, merged)
    projects.merge(call.store, merged, kept)
    return {
        "merged": name,
        "project": projects.name_of(call.store, kept),
        "enabled": projects.is_enabled(call.store, kept),
    }


def project_erase(call: Call, name: str | None = None, dry_run: bool = False) -> Json:
    store, project = call.store, _chosen(call, name)
    counts = {
        table: store.value(f"SELECT count(*) FROM {table} WHERE project = ?", project)
        for table in ("memories", "interactions")
    }
    if not dry_run:
        erasure.erase_project(store, project)
        erasure.scrub(store)
    return {
        "project": projects.name_of(store, project),
        **counts,
        "erased": not dry_run,
        "remains": erasure.REMAINS,
    }
