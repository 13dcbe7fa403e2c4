"""What the rules make of a sentence: phrases, standing rules, and replacements."""

import re
from pathlib import Path

from bench import Row, rows, share, show, warm
from jamwai_core.text.normal import fold
from recall import LANGUAGES, in_turn
from replay import projects

_UNRELATED = 60  # saves in one store


def phrases(data: Path) -> None:
    with warm(model="none") as store:

        def read(path: str) -> list[tuple[Row, Row]]:
            found = rows(data / path) if (data / path).exists() else []
            return [(row, store.do("explain", prompt=row["text"])) for row in found]

        sentences, corrections = read("coding/phrases.jsonl"), read("coding/corrections.jsonl")
        traffic = {
            "dev_prompts": read("dev_prompts/prompts.jsonl"),
            "wisesight": read("wisesight/messages.jsonl"),
        }
    for tongue in LANGUAGES:
        own = [(row, found) for row, found in sentences if row["lang"] == tongue]
        right = (
            found["intent"] == row["intent"]
            and fold(row.get("payload") or "") in fold(found["payload"] or "")
            for row, found in own
            if row["intent"] != "none"
        )
        show(f"{tongue}: commands recognised with their payload", share(right))
        show(
            f"{tongue}: near misses acted on",
            share(found["intent"] != "none" for row, found in own if row["intent"] == "none"),
        )
        show(
            f"{tongue}: false forgets",
            sum(found["intent"] == "forget" != row["intent"] for row, found in own),
        )
        rules = [
            (row["label"] == "standing_rule", found["standing_rule"])
            for row, found in corrections
            if row["lang"] == tongue
        ]
        precision, recall = (
            share(true for true, said in rules if said),
            share(said for true, said in rules if true),
        )
        show(f"{tongue}: standing rules", f"precision {precision}, recall {recall}")
    for name, answers in traffic.items():
        if answers:
            show(
                f"commands found in {name}",
                share(found["intent"] != "none" for _, found in answers),
            )


def _unrelated_saves(data: Path) -> None:
    """Memories on different subjects are saved in turn, so that no reply should name another."""
    memories = rows(data / "coding/recall.jsonl")
    for place in (0, _UNRELATED):
        own = memories[place : place + _UNRELATED]
        with warm() as store:
            replies = []
            for text, row in zip(in_turn(own), own, strict=True):
                replies.append(store.tool("remember", content=text, cues=row["cues"]))
                store.settle()
        show("unrelated saves that name another", share("Close to" in reply for reply in replies))


def _saves_of_one_project(data: Path) -> None:
    """A real project's memories share many words, though few of them replace another."""
    for project in projects(data):
        with warm() as store:
            replies = []
            for row in rows(project / "memories.jsonl"):
                replies.append(store.tool("remember", content=row["content"], scope="project"))
                store.settle()
        named = share("Close to" in reply for reply in replies)
        show(f"{project.name}: saves that name another", named)


def changes(data: Path) -> None:
    """Each new statement meets a store that holds every row's old one."""
    pairs, outcomes, by_tool = rows(data / "coding/changes.jsonl"), [], []
    with warm() as store:
        olds = [store.save(pair["old"]) for pair in pairs]
        store.settle()
        for pair, old in zip(pairs, olds, strict=True):
            with store.store.write(keep=False):
                saved = store.do("remember", content=pair["new"])
            outcomes.append((pair, old, saved))
            with store.store.write(keep=False):
                reply = store.tool("remember", content=pair["new"])
            by_tool += [re.search(rf"#{old}\b", reply)] * (pair["relation"] == "replaces")
    for tongue in sorted({pair["lang"] for pair in pairs}):
        replacing = [
            (old, saved)
            for pair, old, saved in outcomes
            if (pair["relation"], pair["lang"]) == ("replaces", tongue)
        ]
        named = (
            old in [*saved["replaced"], *(memory["id"] for memory in saved["similar"][:3])]
            for old, saved in replacing
        )
        at_once = share(old in saved["replaced"] for old, saved in replacing)
        show(
            f"{tongue}: replaced memory superseded or in the first 3 similar",
            f"{share(named)}, superseded {at_once}",
        )
    show("the same, in the reply of the MCP tool", share(by_tool))
    _unrelated_saves(data)
    _saves_of_one_project(data)
    distinct = [(pair, old, saved) for pair, old, saved in outcomes if pair["relation"] != "same"]
    show(
        "new statement stored", share(saved["outcome"] != "reinforced" for _, _, saved in distinct)
    )
    wrongly = (
        replaced_id
        for pair, old, saved in distinct
        for replaced_id in saved["replaced"]
        if replaced_id != old or pair["relation"] != "replaces"
    )
    show("memories hidden that still hold", len(list(wrongly)))
