"""Real sessions, replayed: is a needed memory there before the agent acts?

The recorded commands are only ever text for the hook. Nothing here runs them.
"""

import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import groupby, product
from pathlib import Path
from statistics import mean
from time import perf_counter
from typing import Any

from bench import Row, Warm, rows, scratch, show, transcript_row
from jamwai_claude_code import adapter
from jamwai_core.search import learning
from jamwai_operations.catalogue import TOOL
from jamwai_protocols.host_kit.payloads import Payload
from jamwai_protocols.transport.runner import Runner
from testing.world import World

VARIANTS = ("as saved", "bare", "crowded")
OPENING_SIZES = (2000, 4000, 8000, 9500)
_TOOLS = {"shell": "Bash", "read": "Read", "edit": "Edit"}
_GIVEN = re.compile(r"(?m)^#(\d+) ")


class Claude:
    """Sends what Claude Code would: through the real hook, or quickly in this process."""

    def __init__(self, world: World, *, quick: bool) -> None:
        self.world = world
        self.waits: list[float] = []  # the seconds of each real hook
        self.days = Warm(world) if quick else None
        if self.days:
            self.days.time = datetime.now(UTC).timestamp()
        self.settle()

    def settle(self) -> None:
        if self.days:
            self.days.settle()
            learning.catch_up(self.days.store)
        else:
            self.world.serve()

    def send(self, event: str, session: object, **fields: Any) -> str:
        if not self.days:
            started = perf_counter()
            context = self.world.hook(event, str(session), **fields)[0]
            self.waits.append(perf_counter() - started)
            return str(context)
        payload = {"hook_event_name": event, "session_id": str(session), **fields}
        if not (envelope := adapter.envelope_of(Payload({**payload, "cwd": str(self.world.shop)}))):
            return ""
        caller = {"actor": "agent", "session": envelope["session"]}
        return str(self.days.do("event", None, caller, event=envelope["event"]).get("context", ""))

    def save(self, **arguments: object) -> int:
        if self.days:
            text = self.days.tool("remember", **arguments)
        else:
            runner = Runner(
                str(self.world.data), {"directory": str(self.world.shop), "actor": "agent"}
            )
            text = runner.run(TOOL, name="remember", arguments=arguments)["text"]
        return int(re.findall(r"(?:Saved|Reinforced) #(\d+)", text)[0])

    def call(self, action: Row) -> Row:
        given = (
            {"command": action["command"]}
            if action["tool"] == "shell"
            else {"file_path": str(self.world.shop / action["path"])}
        )
        return {"tool_name": _TOOLS[action["tool"]], "tool_input": given}

    def play(self, turn: Row) -> Iterator[str]:
        """Yield what is given with the prompt, and then at each action."""
        session, ref = turn["session"], f"turn-{turn['id']}"
        yield self.send("UserPromptSubmit", session, prompt=turn["prompt"], prompt_id=ref)
        for place, action in enumerate(turn["actions"]):
            call = {**self.call(action), "tool_use_id": f"{ref}-{place}"}
            before = self.send("PreToolUse", session, **call) if action["tool"] != "read" else ""
            result = f"Exit code 1\n{action['error']}" if action.get("error") else "ok"
            yield before + self.send(
                "PostToolBatch", session, tool_calls=[{**call, "tool_response": result}]
            )
        self.send("Stop", session, last_assistant_message=turn["reply"] or "", prompt_id=ref)


@contextmanager
def claude(*, quick: bool, **settings: object) -> Iterator[Claude]:
    with scratch(**settings) as world:
        host = Claude(world, quick=quick)
        try:
            yield host
        finally:
            if host.days:
                if host.days.engine:
                    host.days.engine.close()
                host.days.store.close()


def projects(data: Path) -> list[Path]:
    return sorted(path.parent for path in data.glob("replay/*/needs.jsonl"))


def sessions(path: Path) -> Iterator[list[Row]]:
    return (list(turns) for _, turns in groupby(rows(path), key=lambda turn: turn["session"]))


def import_past(host: Claude, project: Path) -> None:
    """Import a project's earlier sessions as transcripts that end yesterday."""
    past, folder = rows(project / "past.jsonl"), host.world.home / "transcripts"
    shift = (
        datetime.now(UTC).replace(tzinfo=None)
        - timedelta(1)
        - datetime.fromisoformat(past[-1]["time"])
    )
    lines: dict[str, list[str]] = defaultdict(list)
    for turn in past:
        said: list[tuple[str, object]] = [("user", turn["prompt"])]
        for place, action in enumerate(turn["actions"]):
            call, ref = host.call(action), f"past-{turn['id']}-{place}"
            use = {
                "type": "tool_use",
                "id": ref,
                "name": call["tool_name"],
                "input": call["tool_input"],
            }
            result = {
                "type": "tool_result",
                "tool_use_id": ref,
                "content": action.get("error") or "ok",
            }
            said += [("assistant", [use]), ("user", [{**result, "is_error": "error" in action}])]
        said.append(("assistant", [{"type": "text", "text": turn["reply"] or ""}]))
        time, name = datetime.fromisoformat(turn["time"]) + shift, f"past-{turn['session']}"
        for role, content in said:
            row = transcript_row(
                host.world.shop,
                name,
                len(lines[name]),
                role,
                content,
                timestamp=f"{time.isoformat()}Z",
            )
            lines[name].append(row)
    folder.mkdir()
    for name, own in lines.items():
        (folder / f"{name}.jsonl").write_text("".join(own), encoding="utf-8")
    host.world.api().import_from(folder)


def _save(host: Claude, project: Path, variant: str) -> dict[int, str]:
    """Return the project's own memories, by their ids here."""
    memories = [(True, row) for row in rows(project / "memories.jsonl")]
    if variant == "crowded":
        others = [other for other in projects(project.parent.parent) if other != project]
        memories += [(False, row) for other in others for row in rows(other / "memories.jsonl")]
        random.Random(1).shuffle(memories)
    names = {}
    for is_own, row in memories:
        lists = (
            {} if variant == "bare" else {name: row[name] for name in ("cues", "commands", "files")}
        )
        pin = is_own and row["always"]
        number = host.save(
            content=row["content"], kind=row["kind"], scope="project", pin=pin, **lists
        )
        names[number] = row["id"] if is_own else "other"
    return names


@dataclass
class Score:
    in_time: list[bool] = field(default_factory=list)
    characters: list[int] = field(default_factory=list)
    useful: list[bool] = field(default_factory=list)
    lost: int = 0
    waits: list[float] = field(default_factory=list)
    misses: list[Row] = field(default_factory=list)


def _cause(need: Row, memory: Row, *, late: bool) -> str:
    if late:
        return "given too late"
    if need["action"] is None:
        return "not in the opening, and the prompt did not bring it"
    return (
        "no trigger fired, or others came first"
        if memory["commands"] or memory["files"]
        else "no trigger"
    )


def _score(host: Claude, project: Path, names: dict[int, str]) -> Score:
    score, labels = Score(), {row["session"]: row for row in rows(project / "needs.jsonl")}
    memories = {row["id"]: row for row in rows(project / "memories.jsonl")}
    for turns in sessions(project / "turns.jsonl"):
        if host.days:
            host.settle()
        texts = [((-1, -1), host.send("SessionStart", turns[0]["session"], source="startup"))]
        for order, turn in enumerate(turns):
            texts += [((order, place - 1), text) for place, text in enumerate(host.play(turn))]
        if not (label := labels.get(turns[0]["session"])):
            continue
        given = [
            (when, names.get(int(memory_id)))
            for when, text in texts
            for memory_id in _GIVEN.findall(text)
        ]
        first = {name: when for when, name in reversed(given)}
        orders = {turn["id"]: order for order, turn in enumerate(turns)}
        for need in label["needed"]:
            order, when = orders[need["turn"]], first.get(need["memory"])
            score.in_time.append(when is not None and when < (order, need["action"] or 0))
            if not score.in_time[-1]:
                memory = memories[need["memory"]]
                cause = _cause(need, memory, late=when is not None)
                score.misses.append({**need, "cause": cause, "content": memory["content"]})
        wanted = {*label["related"], *(need["memory"] for need in label["needed"])}
        score.useful += [name in wanted for when, name in given if when[0] >= 0]
        score.characters.append(sum(len(text) for _, text in texts))
    active = {memory["id"] for memory in host.world.api().list()["results"]}
    score.lost = len(names.keys() - active)
    return score


def _line(scores: list[Score]) -> str:
    in_time, characters = (
        mean(mean(getattr(scored, name)) for scored in scores) for name in ("in_time", "characters")
    )
    useful = mean(mean(scored.useful or [1]) for scored in scores)
    lost = sum(scored.lost for scored in scores)
    return f"{in_time:.3f} in time, {characters:,.0f} characters, {useful:.2f} useful, {lost} lost"


def _replayed(project: Path, variant: str, *, quick: bool, **settings: object) -> Score:
    with claude(quick=quick, **settings) as host:
        import_past(host, project)
        names = _save(host, project, variant)
        host.settle()
        score = _score(host, project, names)
    score.waits = host.waits
    return score


def _chosen(data: Path, only: list[str] | None) -> list[Path]:
    return [project for project in projects(data) if not only or project.name in only]


def run(
    data: Path, *, quick: bool, misses: Path | None, variants: list[str], only: list[str] | None
) -> None:
    chosen, listed = _chosen(data, only), []
    sizes = [sum(len(row["content"]) + 3 for row in rows(own / "memories.jsonl")) for own in chosen]
    show("every memory in a rule file", f"1.000 in time, {mean(sizes):,.0f} characters")
    for variant in variants:
        scores = []
        for project in chosen:
            scores.append(score := _replayed(project, variant, quick=quick))
            show(f"{variant}: {project.name}", _line([score]))
            if score.waits:
                count = len(list(sessions(project / "turns.jsonl")))
                waited = f"{len(score.waits) / count:.0f} hooks, {sum(score.waits) / count:.1f} s"
                show("  a session waited for", waited)
            listed += [
                {"variant": variant, "project": project.name, **miss} for miss in score.misses
            ]
        show(f"{variant}: mean", _line(scores))
    if misses:
        misses.write_text("".join(f"{json.dumps(miss)}\n" for miss in listed), encoding="utf-8")
        for cause, count in Counter(miss["cause"] for miss in listed).most_common():
            show(f"missed: {cause}", count)


def openings(data: Path, variants: list[str], only: list[str] | None) -> None:
    """The same replay, in this process, with openings of other sizes."""
    for variant, size in product(variants, OPENING_SIZES):
        scores = [
            _replayed(project, variant, quick=True, opening_characters=size)
            for project in _chosen(data, only)
        ]
        show(f"{variant}: an opening of {size:,}", _line(scores))
