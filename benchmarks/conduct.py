"""Reminders to save, on real sessions. The recorded commands are text, and are never run."""

from pathlib import Path
from statistics import mean

from bench import rows, show
from jamwai_operations.events.reminders import REMINDER
from replay import claude, projects, sessions

_NUDGES = (REMINDER, "sounds like a standing rule", "wants something from this conversation")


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
