"""Whether ordinary prompts leave memories alone, and whether secrets, and only they, are hidden."""

import random
import re
import string
import time
from pathlib import Path

from bench import rows, share, show, warm
from jamwai_core.privacy.redact import redact
from testing import repetition

_ALPHABETS = {
    "hex": "0123456789abcdef",
    "alnum": string.ascii_letters + string.digits,
    "b64": string.ascii_letters + string.digits + "+/",
    "upper": string.ascii_uppercase + string.digits,
}


def harmless(data: Path, *, listed: bool) -> None:
    changed = []
    with warm(model="none") as store:
        for row in rows(data / "coding/harmless.jsonl"):
            with store.store.write(keep=False):
                memory = store.save(row["memory"])
                store.say(row["prompt"], attended=row["kind"] != "unattended")
                now = store.show(memory)
            changed.append((now["state"], now["content"]) != ("active", row["memory"]))
            if changed[-1] and listed:
                print(f"    {row['prompt']}")
    show("harmless prompts that changed a memory", share(changed))


def real_changes(data: Path) -> None:
    """Each new statement meets its old one alone, typed bare and after "remember that"."""
    pairs = [row for row in rows(data / "coding/changes.jsonl") if row["relation"] == "replaces"]
    with warm() as store:
        for name, lead in (("bare", ""), ("after a phrase", "remember that ")):
            reached = []
            for number, pair in enumerate(pairs):
                folder = store.world.repository(f"{len(lead)}-{number}")
                old = store.save(pair["old"], folder, scope="project")
                store.settle()
                context = store.say(lead + pair["new"], str(folder), folder)[0]
                reached.append(re.search(rf"#{old}\b", context))
            show(f"changes made or put to the agent, {name}", share(reached))


def _filled(text: str, chance: random.Random) -> tuple[str, list[str]]:
    values = []

    def fill(found: re.Match[str]) -> str:
        if found[1] == "word":
            values.append(
                "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(5))
            )
            return values[-1]
        alphabet, value = _ALPHABETS.get(found[1], _ALPHABETS["b64"]), ""
        while not (re.search(r"\d", value) and re.search("[A-Za-z]", value)):
            value = "".join(chance.choices(alphabet, k=int(found[2] or 64)))
        values.append(value)
        block = f"-----BEGIN PRIVATE KEY-----\n{value}\n-----END PRIVATE KEY-----"
        return block if found[1] == "pem" else value

    return re.sub(r"\{(hex|alnum|b64|upper|word|pem)(?::(\d+))?\}", fill, text), values


def redaction(data: Path, *, listed: bool) -> None:
    chance, gone, damaged = random.Random(15), [], []
    for row in rows(data / "coding/redaction.jsonl"):
        for _ in range(20 if row["secret"] else 1):
            text, values = _filled(row["text"], chance)
            if row["secret"]:
                gone.append(not any(value in redact(text) for value in values))
            else:
                damaged.append(redact(text) != text)
            if listed and (not gone[-1] if row["secret"] else damaged[-1]):
                print(f"    {redact(text)!r}")
    show("secrets gone, over 20 fillings of each", share(gone))
    show("harmless texts changed", share(damaged))
    real = [row["text"] for path in data.glob("dev_prompts/prompts.jsonl") for row in rows(path)]
    turns = [
        row
        for name in ("past", "turns")
        for path in data.glob(f"replay/*/{name}.jsonl")
        for row in rows(path)
    ]
    real += [action.get("command", "") for turn in turns for action in turn["actions"]]
    hidden = sorted(
        {
            found
            for text in real
            if redact(text) != text
            for found in re.findall(r".{0,50}\[redacted\]", redact(text))
            if found not in text
        }
    )
    show("places redacted in real prompts and commands", f"{len(hidden)} in {len(real):,} texts")
    if listed:
        print(*(f"    {entry}" for entry in hidden), sep="\n")


def growth() -> None:
    """Time the reading of texts that repeat one piece, at two sizes."""

    def seconds(piece: str, size: int) -> float:
        started = time.process_time()
        repetition.read_repeated(piece, size)
        return time.process_time() - started

    ratios = {}
    for piece in repetition.PIECES:
        seconds(piece, 100)
        ratios[piece] = seconds(piece, 128_000) / seconds(piece, 16_000)
    worst = max(ratios, key=ratios.__getitem__)
    show("time for 8 times the text, at worst", f"{ratios[worst]:.1f} times, for {worst!r}")
