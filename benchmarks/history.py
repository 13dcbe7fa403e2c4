"""Whether `history` finds the right conversation, once imported as Claude Code transcripts."""

import json
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from bench import Row, Warm, rows, share, show, transcript_row, warm

Conversation = tuple[
    datetime, list[tuple[str, str]]
]  # when it began, and each turn's role and text


def load(store: Warm, conversations: Iterable[Conversation]) -> None:
    """Sessions are named by their place, so that no name can give the answer away."""
    (folder := store.world.home / "transcripts").mkdir()
    for place, (began, turns) in enumerate(conversations):
        lines = (
            transcript_row(
                store.world.shop, str(place), number, role, text, timestamp=began.isoformat()
            )
            for number, (role, text) in enumerate(turns)
        )
        (folder / f"{place:04}.jsonl").write_text("".join(lines), "utf-8")
    store.world.api().import_from(folder)
    store.settle()


def sessions_for(store: Warm, question: str) -> list[int]:
    found = store.do("history", query=question, limit=50)["results"]
    return list(dict.fromkeys(int(item["session"]) for item in found))


def locomo_sessions(chat: Row) -> Iterable[Conversation]:
    """Both speakers are people, so every turn is a prompt."""
    number = 1
    while isinstance(turns := chat.get(f"session_{number}"), list):
        began = datetime.strptime(str(chat[f"session_{number}_date_time"]), "%I:%M %p on %d %B, %Y")
        yield began, [("user", f"{turn['speaker']}: {turn['text']}") for turn in turns]
        number += 1


def locomo(data: Path) -> None:
    outcomes = []
    for chat in json.loads((data / "locomo/locomo_first5.json").read_bytes()):
        with warm() as store:
            load(store, locomo_sessions(chat["conversation"]))
            for qa in chat["qa"]:
                if gold := {
                    int(number) - 1 for number in re.findall(r"D:?(\d+):", " ".join(qa["evidence"]))
                }:
                    found = sessions_for(store, qa["question"])
                    outcomes.append((qa["category"], gold & set(found[:1]), gold & set(found[:5])))
    for title, last in (("categories 1-4", 4), ("all categories", 5)):
        chosen = [outcome for outcome in outcomes if outcome[0] <= last]
        show(
            title,
            f"first {share(row[1] for row in chosen)}, top 5 {share(row[2] for row in chosen)}",
        )


def _moment(date: str) -> datetime:
    return datetime.strptime(date, "%Y/%m/%d (%a) %H:%M").replace(tzinfo=UTC)


def longmemeval_sessions(question: Row) -> Iterable[Conversation]:
    for date, turns in zip(question["haystack_dates"], question["haystack_sessions"], strict=True):
        yield _moment(date), [(turn["role"], turn["content"]) for turn in turns]


def longmemeval(data: Path) -> None:
    every, some = [], []
    for question in rows(data / "longmemeval/longmemeval_s_fifth.jsonl.gz"):
        with warm() as store:
            load(store, longmemeval_sessions(question))
            store.time = _moment(question["question_date"]).timestamp()
            found = {
                question["haystack_session_ids"][place]
                for place in sessions_for(store, question["question"])[:5]
            }
        every.append(found >= set(question["answer_session_ids"]))
        some.append(found & set(question["answer_session_ids"]))
    show("gold sessions in the top 5", f"every {share(every)}, any {share(some)}")
