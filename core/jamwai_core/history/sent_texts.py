"""The exact text of injections, for as long as everything that it quotes is still kept."""

import re
from collections.abc import Callable, Iterable, Sequence, Set
from functools import cache

from ..storage.store import EACH, Store, each
from ..storage.table_rules import CASCADES, UNAFFECTED, TableRules, sql

_ID = re.compile(r"#(\d{1,18})\b")


def put(store: Store, injection: int, text: str, sessions: Sequence[int] = ()) -> None:
    """Keep the exact text of an injection.

    `sessions` are those whose history the text quotes, as a hand-off does.
    """
    quoted = each(sessions) if sessions else None
    store.insert("sent_texts", injection=injection, sessions=quoted, text=text)


def of(store: Store, injection: int) -> str | None:
    """Return the exact text of an injection, or None if it is no longer kept."""
    return store.text("SELECT text FROM sent_texts WHERE injection = ?", injection)


def blank(store: Store, memories: Set[int], blanked: Callable[[str], str], mark: str) -> None:
    """Blank each line that names one of the memories, as it may hold a shortened wording.

    Every other line is passed through `blanked`.
    """

    @cache  # openings repeat each other
    def cleared(line: str) -> str:
        own = _ID.match(line)  # a memory's line, in which another number means something else
        if named := [
            number for number in _ID.findall(own[0] if own else line) if int(number) in memories
        ]:
            return f"#{named[0]} {mark}"
        return blanked(line)

    changed = []
    for injection, text in store.run("SELECT injection, text FROM sent_texts"):
        if (left := "\n".join(map(cleared, text.split("\n")))) != text:
            changed.append((left, injection))
    store.db.executemany("UPDATE sent_texts SET text = ? WHERE injection = ?", changed)


def drop_quoting(store: Store, interactions: Iterable[int]) -> None:
    """Drop the texts that quote the sessions of these interactions."""
    store.run(
        "DELETE FROM sent_texts WHERE sessions IS NOT NULL AND EXISTS"
        " (SELECT 1 FROM json_each(sessions) WHERE value IN"
        f" (SELECT session FROM interactions WHERE id IN {EACH}))",
        each(interactions),
    )


# After a merge the ids in a text lead nowhere, so a later erasure could not find it.
RULES = TableRules(
    tables=("sent_texts",),
    erase_memory=UNAFFECTED,  # `erasure` calls `blank`, once for all that it erases
    merge_memories=sql("DELETE FROM sent_texts WHERE text GLOB '*#' || :old || '[^0-9]*'"),
    erase_project=CASCADES,
    merge_projects=sql("DELETE FROM sent_texts WHERE sessions IS NOT NULL"),
)
