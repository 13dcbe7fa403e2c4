"""Guards on real sessions: which broken rules do they catch, and how often do they stop?

The recorded commands are only ever text for the hook. Nothing here runs them.
"""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from bench import Row, rows, show
from jamwai_core.actions.action import Checkout, action_of
from jamwai_core.actions.spellings import shipped
from jamwai_core.errors import InvalidInput
from jamwai_core.guards.invocations import branch_after, invocations
from jamwai_core.text.normal import one_line
from replay import Claude, claude, import_past, projects, sessions
from testing.agent import Agent, committed
from testing.world import git


@dataclass
class Outcome:
    """What the guards did in one project."""

    calls: int = 0
    stops: list[tuple[str, str]] = field(default_factory=list)  # each call, with the reason
    stopped_by: dict[str, set[int]] = field(default_factory=dict)  # memories, for each session


def _inside(path: str) -> bool:
    return not path.startswith(("/", "~", "..")) and "\0" not in path


def _lay_out(project: Path, shop: Path) -> None:
    """Commit each file that the sessions read before they edit it, as it must have existed."""
    first: dict[str, str] = {}
    for turn in rows(project / "past.jsonl"):
        first.update({own["path"]: "read" for own in turn["actions"] if "path" in own})
    for turn in rows(project / "turns.jsonl"):
        for action in (own for own in turn["actions"] if "path" in own):
            first.setdefault(action["path"], action["tool"])
    for path in sorted((own for own in first if first[own] == "read"), reverse=True):
        _edit(shop, path)
    committed(shop, {"README.md": "placeholder\n"})


def _edit(shop: Path, path: str) -> None:
    whole = shop / path
    if _inside(path) and not whole.is_dir() and not any(map(Path.is_file, whole.parents)):
        whole.parent.mkdir(parents=True, exist_ok=True)
        with whole.open("a", encoding="utf-8") as file:
            file.write(f"placeholder {time.time_ns()}\n")


def _imitate(shop: Path, line: str) -> None:
    """Make a commit, or change the branch, where a command did. Nothing of it is run."""
    action = action_of(Checkout(str(shop)), "shell", line, [])
    for command in invocations(action, None, shipped()):
        if command.words.command == "git commit":
            git(shop, "add", "-A")
            message = "\n\n".join(command.words.values_of("text")).strip() or "chore: placeholder"
            git(shop, "commit", "-q", "--allow-empty", f"--message={message}")
        elif branch := branch_after(command.words, str(shop), None):
            is_plain = branch.replace("/", "").replace("-", "").replace("_", "").isalnum()
            name = branch if branch in ("main", "master") else "topic"
            if is_plain and "." not in branch:
                git(shop, "checkout", "-qB", name)


def _save(host: Claude, project: Path) -> tuple[dict[str, int], Counter[str]]:
    guards = {row["memory"]: row["guards"] for row in rows(project / "guards.jsonl")}
    ids, counts = {}, Counter[str]()
    for row in rows(project / "memories.jsonl"):
        ids[row["id"]] = host.save(content=row["content"], kind=row["kind"], scope="project")
        kept: list[Row] = []
        for guard in guards.get(row["id"], ()):
            try:
                host.days.tool("update_memory", id=ids[row["id"]], guards=[*kept, guard])
            except InvalidInput:
                counts["refused"] += 1
            else:
                kept = host.days.show(ids[row["id"]])["guards"]
        counts.update("proposed" if guard["proposed"] else "in force" for guard in kept)
    return ids, counts


def _steps(agent: Agent, turn: Row) -> Iterator[tuple[str, str]]:
    """Play a turn, and yield each call and the end with the reason for which it was stopped."""
    agent.prompt(turn["prompt"])
    for action in turn["actions"]:
        if action["tool"] == "shell":
            line, error = action["command"], action.get("error")
            effect = None if error or "git" not in line else partial(_imitate, agent.folder, line)
            result = f"Exit code 1\n{error}" if error else "ok"
            yield line, agent.call("Bash", {"command": line}, effect, result, anyway=True)
        else:
            path, is_edit = action["path"], action["tool"] == "edit"
            given = {"file_path": str(agent.folder / path)}
            effect = partial(_edit, agent.folder, path) if is_edit else None
            yield path, agent.call("Edit" if is_edit else "Read", given, effect, anyway=True)
    yield "", (reason := agent.stop())
    if reason:
        agent.stop(continued=True)


def _play(host: Claude, project: Path) -> Outcome:
    outcome = Outcome()
    for turns in sessions(project / "turns.jsonl"):
        name, shop = turns[0]["session"], host.world.shop
        git(shop, "checkout", "-qB", "topic")  # the data does not say where a session began
        agent = Agent(host.days, str(name))
        for subject, reason in (step for turn in turns for step in _steps(agent, turn)):
            outcome.calls += bool(subject)
            if reason:
                outcome.stops.append((f"{name}: {subject or 'the end of a turn'}", reason))
        stopped = "SELECT memory FROM denials JOIN sessions s ON s.id = session WHERE name = ?"
        own = host.days.store.numbers(f"{stopped} AND kind != 'went_ahead'", str(name))
        outcome.stopped_by[name] = set(own)
    return outcome


def _audit_agrees(host: Claude, outcome: Outcome) -> str:
    """Say whether the audit names the memories that stopped something, and counts their stops."""
    audited = host.days.do("audit")["results"]
    stopped = set().union(*outcome.stopped_by.values())
    broken = {row["id"] for row in audited if row["broken"]}
    asked = {row["id"] for row in audited if row["guard"]["ask"] or row["rule"] == "confirm"}
    same = stopped == {row["id"] for row in audited if row["stopped"]}
    unseen = sorted(stopped - broken - asked)
    return f"the same stops: {same}; stopped, went ahead, and not shown as broken: {unseen}"


def run(data: Path, *, listed: bool, only: list[str] | None) -> None:
    """Print what is caught and stopped. `listed` adds every stop and the audit, to be read."""
    totals = Counter[str]()
    for project in (own for own in projects(data) if not only or own.name in only):
        with claude(quick=True, model="none") as host:
            _lay_out(project, host.world.shop)
            import_past(host, project)
            ids, counts = _save(host, project)
            outcome = _play(host, project)
            caught = [
                ids[need["memory"]] in outcome.stopped_by[row["session"]]
                for row in rows(project / "needs.jsonl")
                for need in row["needed"]
                if need["broken"]
            ]
            figures = Counter(
                caught=sum(caught),
                broken=len(caught),
                stops=len(outcome.stops),
                calls=outcome.calls,
            )
            totals += figures
            show(f"{project.name}: guards", dict(counts))
            show(project.name, _line(figures))
            show(f"{project.name}: audit", _audit_agrees(host, outcome))
            for subject, reason in outcome.stops if listed else ():
                print(f"    {one_line(subject, 200)}\n        {one_line(reason, 700)}")
            if listed:
                print(host.world.run("jamwai", "audit", "--days", "3650").stdout)
    show("all", _line(totals))


def _line(figures: Counter[str]) -> str:
    rate = 100 * figures["stops"] / figures["calls"]
    return (
        f"{figures['caught']} of {figures['broken']} caught,"
        f" {figures['stops']} stops in {figures['calls']:,} calls ({rate:.1f} in 100)"
    )
