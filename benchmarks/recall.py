"""Whether the right memory is given, and nothing is given when none is right."""

import json
import random
import re
from collections.abc import Callable
from itertools import count, product
from pathlib import Path

from bench import Row, Warm, rows, scratch, share, show, warm

LANGUAGES = ("en", "th")
Ask = Callable[[str], list[int]]
_sessions = count()
_LOG = "\n".join(
    f"2025-03-04T10:{n:02}:17Z worker-{n % 3} INFO handled job {8100 + n * 7} in {12 + n}ms"
    for n in range(60)
)


def given(context: str) -> list[int]:
    return [int(found) for found in re.findall(r"^#(\d+) ", context, re.M)]


def asker(store: Warm, pasted: str = "") -> Ask:
    store.settle()
    return lambda prompt: given(store.say(prompt + pasted, f"s{next(_sessions)}", capture=False)[0])


def in_turn(memories: list[Row]) -> list[str]:
    """Alternately in English and in Thai, so that half of the prompts cross languages."""
    return [row[f"memory_{LANGUAGES[place % 2]}"] for place, row in enumerate(memories)]


def _report(title: str, ask: Ask, memories: list[Row], ids: list[int], silence: list[Row]) -> None:
    right = [
        memory_id in ask(row[f"prompt_{tongue}"])
        for (row, memory_id), tongue in product(zip(memories, ids, strict=True), LANGUAGES)
    ]
    show(
        title,
        f"right {share(right)}, spoke on silence {share(ask(row['prompt']) for row in silence)}",
    )


def coding(data: Path) -> None:
    """Through the real hook and service, with a new session for each prompt."""
    memories, silence = rows(data / "coding/recall.jsonl"), rows(data / "coding/silence.jsonl")
    for cued in (True, False):
        with scratch(hot_cache_size=0, opening_characters=0, reminders=False) as world:
            saves = zip(in_turn(memories), memories, strict=True)
            ids = [world.api().remember(text, cues=row["cues"] * cued)["id"] for text, row in saves]
            world.serve()

            def ask(prompt: str) -> list[int]:
                return given(world.prompt(prompt, f"s{next(_sessions)}")[0])

            _report("with cues" if cued else "no cues", ask, memories, ids, silence)


def _save(store: Warm, memories: list[Row], cued: bool) -> list[int]:
    return [
        store.save(text, cues=row["cues"] * cued)
        for text, row in zip(in_turn(memories), memories, strict=True)
    ]


def _sentences(data: Path) -> list[str]:
    """Facts from Wikipedia and from chats, which have nothing to do with programming."""
    texts = [
        paragraph["context"] for tongue in LANGUAGES for paragraph in _paragraphs(data, tongue)
    ]
    chats = json.loads((data / "locomo/locomo_first5.json").read_bytes())
    sessions = [
        turns
        for chat in chats
        for turns in chat["conversation"].values()
        if isinstance(turns, list)
    ]
    texts += [turn["text"] for turns in sessions for turn in turns]
    found = (part for text in texts for part in re.findall(r"\S.{50,}?(?:[.!]|[ก-๎](?= ))", text))
    return list(dict.fromkeys(part for part in found if len(part) < 300))


def sizes(data: Path) -> None:
    """One threshold, in other stores and for other prompts than `coding` has."""
    memories, silence = rows(data / "coding/recall.jsonl"), rows(data / "coding/silence.jsonl")
    for cued in (True, False):
        label, right, spoke = "with cues" if cued else "no cues", [], []
        for start in range(0, len(memories), 5):
            with warm() as store:
                few = memories[start : start + 5]
                ids, ask = _save(store, few, cued), asker(store)
                right += [
                    memory_id in ask(row[f"prompt_{lang}"])
                    for row, memory_id in zip(few, ids, strict=True)
                    for lang in LANGUAGES
                ]
                spoke += [ask(row["prompt"]) for row in silence[start // 5 % 4 :: 4]]
        show(f"5 memories, {label}", f"right {share(right)}, spoke on silence {share(spoke)}")
        with warm() as store:
            ids = _save(store, memories, cued)
            _report(
                f"120, 60 log lines after the prompt, {label}",
                asker(store, f"\n{_LOG}"),
                memories,
                ids,
                silence,
            )
            (notes := store.world.home / "notes.txt").write_text(
                "\n".join(f"- {text}" for text in _sentences(data)[:4880]), "utf-8"
            )
            store.world.api().import_from(notes)
            _report(
                f"{store.do('stats')['memories']:,} memories, {label}",
                asker(store),
                memories,
                ids,
                silence,
            )
    with warm(model="none") as store:
        ids = _save(store, memories, True)
        _report("120, keywords only, with cues", asker(store), memories, ids, silence)


def injections(data: Path, sample: Path | None) -> None:
    """On real prompts from other projects. Only reading an injection tells if it was of use."""
    memories = rows(data / "coding/recall.jsonl")
    prompts = [row["text"] for row in rows(data / "dev_prompts/prompts.jsonl")]
    with warm() as store:
        texts, ask = dict(zip(_save(store, memories, True), memories, strict=True)), asker(store)
        answers = [(prompt, ask(prompt)) for prompt in prompts]
    show("spoke on dev_prompts, with cues", share(ids for _, ids in answers))
    spoken = [
        {
            "prompt": prompt,
            "given": [texts[memory_id]["memory_en"] for memory_id in ids if memory_id in texts],
        }
        for prompt, ids in answers
        if ids
    ]
    if sample:
        chosen = random.Random(0).sample(spoken, min(100, len(spoken)))
        sample.write_text(
            "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in chosen), "utf-8"
        )


def _recalled(store: Warm, query: str, limit: int) -> list[int]:
    return [
        memory["id"]
        for memory in store.do("recall", query=query, limit=limit, use=False)["results"]
    ]


def prefeval(data: Path) -> None:
    pairs = rows(data / "prefeval/pairs_with_cues.jsonl")
    with warm() as store:
        ids = [store.save(pair["preference"], cues=pair["cues"]) for pair in pairs]
        store.settle()
        show(
            "with cues, top 3",
            share(
                memory_id in _recalled(store, pair["question"], 3)
                for pair, memory_id in zip(pairs, ids, strict=True)
            ),
        )


def _paragraphs(data: Path, tongue: str) -> list[Row]:
    articles = json.loads((data / f"xquad/xquad.{tongue}.json").read_bytes())["data"]
    return [paragraph for article in articles for paragraph in article["paragraphs"]]


def xquad(data: Path) -> None:
    for stored, asked, top in (("th", "th", 1), ("en", "th", 5), ("th", "en", 5)):
        with warm() as store:
            ids = [store.save(paragraph["context"]) for paragraph in _paragraphs(data, stored)]
            store.settle()
            questions = zip(_paragraphs(data, asked), ids, strict=True)
            found = (
                memory_id in _recalled(store, qa["question"], top)
                for paragraph, memory_id in questions
                for qa in paragraph["qas"]
            )
            show(f"{asked} question, {stored} paragraph, top {top}", share(found))
