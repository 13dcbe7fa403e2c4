"""Interactions: what was asked, answered, run and summarised."""

import re
import sqlite3
from dataclasses import dataclass
from typing import Any

from .errors import NotFound
from .memories import record
from .redact import redact
from .search import keywords
from .sessions import Session
from .storage.snapshots import reserve_id
from .store import EACH, Store, each
from .text.normal import digest, fold, one_line

LIMITS = {"prompt": 4000, "reply": 4000, "summary": 4000, "tool_call": 500, "error": 500}
KINDS = tuple(LIMITS)
EMBEDDED = ("prompt", "summary")
FENCE = "jamwai-memory"
_OURS = re.compile(f"<{FENCE}>.*?(?:</{FENCE}>|\\Z)", re.S)
_READ_AHEAD = 8000  # a secret that straddles the cut must still be seen whole
_WITHDRAWN = 500  # how many of the latest withdrawn memories history is compared with


@dataclass
class Interaction:
    kind: str
    content: str
    ref: str = ""  # the host's id for the turn or the call
    time: str | None = None
    tool: str | None = None
    target: str | None = None  # the command or the path
    outcome: str | None = None  # ok or failed
    key: str | None = None


def clean(text: str, limit: int) -> str:
    """Without our own injected text, redacted, and then cut."""
    return redact(_OURS.sub("", text[: limit * 16])[: limit + _READ_AHEAD]).strip()[:limit]


def of_tool(
    ref: str, tool: str, target: str, error: str | None, time: str | None = None
) -> Interaction:
    target = clean(target, 300)
    line = f"{tool}: {one_line(target, 160 if error else None)}" if target else tool
    if error is None:
        return Interaction("tool_call", line, ref, time, tool, target or None, "ok")
    error, room = clean(error, 60_000), LIMITS["error"] - len(line) - 4
    if len(error) > room:  # some programs name the trouble first, others last
        error = f"{error[: room // 2]}\n…\n{error[-(room // 2) :]}"
    return Interaction("error", f"{line}\n{error}", ref, time, tool, target or None, "failed")


def key_of(host: str, item: Interaction, content: str) -> str:
    """The same whether the host's hook or its history file reports it, also in a forked transcript."""
    if item.key or item.tool:
        return item.key or digest(host, item.ref)
    # A turn's id is shared by whatever happens while it runs. A summary's spacing and ending differ in the two places.
    text = (
        re.sub(r"\W", "", content)[:1000]
        if item.kind == "summary"
        else fold(re.sub(r'["\\]', "", content))
    )
    return digest(host, item.ref, item.kind, text)


def capture(store: Store, session: Session, item: Interaction) -> int | None:
    """None if it is empty or has been seen before."""
    content = clean(item.content, LIMITS[item.kind])
    key = key_of(session.host, item, content)
    known = "SELECT 1 FROM interactions WHERE key = ?1 UNION ALL SELECT 1 FROM seen WHERE key = ?1"
    if not content or store.value(known, key):
        return None
    terms, time = store.analyser.terms(content), item.time or store.now()
    row = store.insert(
        "interactions",
        key=key,
        session=session.id,
        project=session.project,
        kind=item.kind,
        length=len(terms),
        time=time,
        stored_at=store.now(),
        tool=item.tool and clean(item.tool, 100),
        target=item.target and clean(item.target, 300),
        outcome=item.outcome,
        content=content,
    )
    reserve_id(store.settings.home, "interactions", row)
    store.run("UPDATE sessions SET last_at = ?1 WHERE id = ?2 AND last_at < ?1", time, session.id)
    keywords.add(store, "interaction", row, session.project, terms, embed=item.kind in EMBEDDED)
    return row


def rewrite(store: Store, row: sqlite3.Row, content: str, target: str | None) -> None:
    terms = store.analyser.terms(content)
    changed = (content, target, len(terms), row["id"])
    store.run("UPDATE interactions SET content = ?, target = ?, length = ? WHERE id = ?", *changed)
    keywords.drop(store, "interaction", [row["id"]])
    keywords.add(
        store, "interaction", row["id"], row["project"], terms, embed=row["kind"] in EMBEDDED
    )


def delete(store: Store, ids: list[int]) -> None:
    """Their keys stay, so that importing the same history again brings nothing back."""
    store.run(
        f"INSERT OR IGNORE INTO seen SELECT key FROM interactions WHERE id IN {EACH}", each(ids)
    )
    store.run(f"DELETE FROM interactions WHERE id IN {EACH}", each(ids))
    keywords.drop(store, "interaction", ids)


def cite(store: Store, memory_id: int, interaction: int | None) -> None:
    if interaction:
        store.run("INSERT OR IGNORE INTO sources VALUES (?, ?)", memory_id, interaction)


def within(projects: list[int] | None, column: str = "i.project") -> str:
    return (
        "1" if projects is None else f"{column} IN ({', '.join(str(int(one)) for one in projects)})"
    )


def move_to_bin(store: Store, interaction: int, projects: list[int] | None) -> None:
    hide = f"UPDATE interactions AS i SET binned_at = ifnull(binned_at, ?) WHERE id = ? AND {within(projects)}"
    if not store.run(hide, store.now(), min(interaction, 2**62)).rowcount:
        raise NotFound(f"There is no interaction i{interaction}. `jamwai history` shows the ids.")


def shown(store: Store, projects: list[int] | None, ids: list[int]) -> list[dict[str, Any]]:
    """The read path of history, in the order given. What stated a binned memory is hidden with it, and what stated
    a superseded or retired one is marked as outdated."""
    rows = store.rows(
        "SELECT i.id, s.name AS session, s.host, nullif(p.name, 'global') AS project, i.kind, i.content, i.time,"
        " i.tool, i.target, i.outcome, (SELECT group_concat(state) FROM sources JOIN memories m ON m.id = memory"
        " WHERE interaction = i.id) AS stated FROM interactions i JOIN sessions s ON s.id = i.session"
        f" JOIN projects p ON p.id = i.project WHERE i.id IN {EACH} AND {within(projects, '+i.project')}"
        " AND binned_at IS NULL",
        each(ids),
    )
    withdrawn = _withdrawn(store, projects) if rows else []
    found = {}
    for row in rows:
        item = dict(row)
        text = fold(item["content"]) if withdrawn else ""
        states = {
            *(item.pop("stated") or "").split(","),
            *(state for state, said in withdrawn if said in text),
        }
        if "binned" not in states:
            found[item["id"]] = {**item, "outdated": bool(states & {"superseded", "retired"})}
    return [found[one] for one in ids if one in found]


def _withdrawn(store: Store, projects: list[int] | None) -> list[tuple[str, str]]:
    scope = within(projects and [0, *projects], "m.project")
    rows = store.rows(
        f"SELECT state, content FROM memories m WHERE state IN ('binned', 'superseded', 'retired') AND {scope}"
        " AND (key IS NULL OR state = 'binned')"
        " AND NOT EXISTS (SELECT 1 FROM memories twin WHERE twin.digest = m.digest"
        f" AND +twin.state = 'active' AND {record.in_scope(projects[0] if projects else None, '+twin.project')})"
        f" ORDER BY state = 'binned' DESC, state_at DESC LIMIT {_WITHDRAWN}"
    )
    rows += store.rows(
        "SELECT 'superseded', v.content FROM versions v CROSS JOIN memories m ON m.id = v.memory WHERE m.key IS NULL"
        f" AND {scope} AND NOT instr(lower(m.content), lower(v.content)) ORDER BY v.rowid DESC LIMIT {_WITHDRAWN}"
    )
    return [(state, fold(content)) for state, content in rows if record.is_telling(content)]


def latest(
    store: Store, projects: list[int] | None, kind: str | None, limit: int
) -> list[dict[str, Any]]:
    newest = "SELECT time, id FROM interactions WHERE project = ? AND kind = ifnull(?, kind) ORDER BY time DESC LIMIT ?"
    everywhere = store.column("SELECT id FROM projects") if projects is None else projects
    rows = sorted(
        (tuple(row) for one in everywhere for row in store.rows(newest, one, kind, limit + 50)),
        reverse=True,
    )
    return shown(store, projects, [row_id for _, row_id in rows[: limit + 50]])[:limit]
