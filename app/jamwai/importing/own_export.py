"""Jamwai's own exports."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from jamwai_core.exchange import portable
from jamwai_core.exchange.merge import Merge

from . import json_file
from .intake import BATCH, Intake

Row = TypeVar("Row", bound=BaseModel)


def read(intake: Intake, path: Path) -> None:
    def rows(table: str, model: type[Row]) -> Iterator[Row]:
        return map(model.model_validate, json_file.rows(path, table))

    store, result = intake.store, intake.result
    merge = Merge(
        store, (one for row in rows("memories", portable.PortableMemory) for one in row.uuids)
    )
    with store.write():
        merge.projects(rows("projects", portable.PortableProject))
        merge.tombstones(rows("tombstones", portable.PortableTombstone))
        merge.memories(rows("memories", portable.PortableMemory))
        merge.links(rows("links", portable.PortableLink))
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
