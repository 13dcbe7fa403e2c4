"""Guards and reminders on real sessions. The recorded commands are text, and are never run."""

from pathlib import Path
from statistics import mean

from bench import rows, show
from jamwai_core.text.normal import one_line
from jamwai_operations.events.reminders import REMINDER
from replay import claude, projects, sessions

_NUDGES = (REMINDER, "sounds like a standing rule", "wants something from this conversation")


def guards(data: Path) -> None:
    """List every real command that the memories' `forbids` would deny, to be read."""
    for project in projects(data):
        with claude(quick=True, model="none") as host:
            for row in rows(project / "memories.jsonl"):
                if row["forbids"]:
                    host.save(content=row["content"], scope="project", forbids=row["forbids"])
            turns = [*rows(project / "past.jsonl"), *rows(project / "turns.jsonl")]
            commands = [
                action["command"]
                for turn in turns
                for action in turn["actions"]
                if "command" in action
            ]
            assert host.days
            tried = [(command, host.days.do("try_call", command=command)) for command in commands]
            denied = [
                (command, result["results"][0]) for command, result in tried if result["decision"]
            ]
            show(f"{project.name}: commands denied", f"{len(denied)} of {len(commands)}")
            for command, guard in sorted(denied, key=lambda pair: pair[1]["id"]):
                print(f"    #{guard['id']} {guard['reason']}: {one_line(command, 200)}")
            for content in sorted({f"#{guard['id']} {guard['content']}" for _, guard in denied}):
                print(f"    {content}")


def reminders(data: Path) -> None:
    covers, rates = [], []
    for project in projects(data):
        taught = {row["at"] for row in rows(project / "memories.jsonl") if row["at"] is not None}
        covered, prompts, count = set(), 0, 0
        with claude(quick=True, model="none") as host:
            for turns in sessions(project / "past.jsonl"):
                host.send("SessionStart", turns[0]["session"], source="startup")
                for order, turn in enumerate(turns):
                    given = sum(any(nudge in text for nudge in _NUDGES) for text in host.play(turn))
                    prompts, count = prompts + 1, count + given
                    covered.update(earlier["id"] for earlier in turns[: order + 1] if given)
        covers.append(len(taught & covered) / len(taught))
        rates.append(count / prompts)
        show(project.name, f"{covers[-1]:.2f} of {len(taught)} covered, {rates[-1]:.2f} a prompt")
    show("mean", f"{mean(covers):.2f} covered, {mean(rates):.2f} a prompt")
