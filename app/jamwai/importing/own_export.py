"""Jamwai's own exports."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from jamwai_core.exchange import portable
from jamwai_core.exchange.merge import Merge, checked_uuids

from . import json_file
from .intake import BATCH, Intake

Row = TypeVar("Row", bound=BaseModel)


def read(intake: Intake, path: Path) -> None:
    """Merge an export into the store. It is checked first, so that a bad one changes nothing."""

    def rows(table: str, model: type[Row]) -> Iterator[Row]:
        return map(model.model_validate, json_file.rows(path, table))

    store, result = intake.store, intake.result
    uuids = checked_uuids(
        chain(
            rows("projects", portable.PortableProject),
            rows("workspaces", portable.PortableWorkspace),
        ),
        rows("memories", portable.PortableMemory),
        chain(
            rows("tombstones", portable.PortableTombstone), rows("profile", portable.PortableCount)
        ),
    )
    links = list(rows("links", portable.PortableLink))
    merge = Merge(store, uuids)
    merge.workspaces(rows("workspaces", portable.PortableWorkspace))
    merge.projects(rows("projects", portable.PortableProject))
    merge.tombstones(rows("tombstones", portable.PortableTombstone))
    merge.memories(rows("memories", portable.PortableMemory))
    merge.links(links)
    with store.write():
        merge.profile(rows("profile", portable.PortableCount))
    result["added"] = result["memories"] = merge.added
    result["skipped"], result["updated"] = merge.skipped, merge.updated
    result["erased"] = merge.erased
    history = json_file.rows(path, "interactions")
    while batch := list(islice(history, BATCH)):
        with store.write():
            for row in batch:
                try:
                    added = merge.interaction(portable.PortableInteraction.model_validate(row))
                except (ValidationError, KeyError):  # the memories are in, and must not be undone
                    intake.unreadable()
                else:
                    intake.count("interactions", added=bool(added))
        intake.report()
        store.give_way()
