"""The memories whose commands usually follow a command in a project.

A command is kept only as a salted hash of its name, so nothing of an erased history stays here.
"""

import re
from collections.abc import Iterable, Mapping

from ..actions.action import Action
from ..actions.spellings import Words
from ..storage import meta
from ..storage.store import EACH, Store, each
from ..storage.table_rules import CASCADES, TableRules, sql

_NAMING_WORDS = 2  # after the program, as in `npm run build`
_WORD = re.compile(r"[a-z][\w:-]*", re.A)
# These come between any two commands, and say nothing of the next.
_PLUMBING = frozenset(
    "awk cat cd cut echo find grep head jq ls printf pwd rg sed sleep sort tail test tr true wc"
    " xargs".split()
)
_FORGET_PROJECT = sql("DELETE FROM habits WHERE project = :old")

RULES = TableRules(
    tables=("habits",),
    erase_memory=CASCADES,
    merge_memories=CASCADES,
    erase_project=_FORGET_PROJECT,
    merge_projects=_FORGET_PROJECT,
)


def names_in(action: Action) -> set[str]:
    """Return the names of a call's commands, such as `git add` or `npm run build`."""
    return {_name(words) for words in action.words if words.program not in _PLUMBING}


def _name(words: Words) -> str:
    if " " in words.command and not words.command.endswith(" run"):
        return words.command
    name = [words.program]
    for operand in words.usual[:_NAMING_WORDS]:
        if not _WORD.fullmatch(operand.text):
            break
        name.append(operand.text)
    return " ".join(name)


def put(store: Store, project: int, earlier: Mapping[int, Iterable[str]]) -> None:
    """Replace the names of the commands that usually come before each memory's own."""
    own = f"DELETE FROM habits WHERE +project = ? AND memory IN {EACH}"
    store.run(own, project, each(earlier))
    rows = [
        (project, meta.salted(store, name), memory)
        for memory, names in earlier.items()
        for name in names
    ]
    store.db.executemany(
        "REPLACE INTO habits SELECT ?, ?, memory FROM weights WHERE memory = ?", rows
    )


def after(store: Store, project: int, names: Iterable[str], most: int) -> list[int]:
    """Return the ids of the memories whose commands usually follow any of these."""
    hashes = each(meta.salted(store, name) for name in names)
    following = (
        f"SELECT DISTINCT memory FROM habits WHERE project = ? AND command IN {EACH} LIMIT ?"
    )
    return store.numbers(following, project, hashes, most)
