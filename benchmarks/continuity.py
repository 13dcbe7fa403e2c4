"""The hand-off on real sessions, and what staleness, shared files and sync cost at size."""

import json
import time
from collections.abc import Callable
from pathlib import Path

from bench import rows, scratch, share, show, warm
from jamwai_distill import stale
from replay import claude, projects, sessions
from speed import timed
from testing.world import Days, git


def handoffs(data: Path, sample: Path | None) -> None:
    lengths, named, pairs = [], [], []
    for project in projects(data):
        continues = {row["session"] for row in rows(project / "needs.jsonl") if row["continues"]}
        with claude(quick=True, model="none") as host:
            assert host.days
            text = ""
            for turns in sessions(project / "turns.jsonl"):
                if turns[0]["session"] in continues and text:
                    pairs.append({"handoff": text, "next": turns[0]["prompt"][:400]})
                for turn in turns:
                    list(host.play(turn))
                host.days.wait(0.1)
                text = host.days.do("handoff")["text"]
                lengths.append(len(text))
                if changed := {
                    action["path"]
                    for turn in turns
                    for action in turn["actions"]
                    if action["tool"] == "edit"
                }:
                    named.append(any(path in text for path in changed))
    show("longest hand-off, characters", max(lengths))
    show("names a changed file, of the sessions that changed one", share(named))
    with warm(model="none") as store:
        prompts = rows(data / "dev_prompts/prompts.jsonl")
        asked = [
            row["text"]
            for row in prompts
            if store.do("explain", prompt=row["text"])["intent"] == "handoff"
        ]
    show(
        "real prompts that would bring it as a session's first",
        f"{len(asked)} of {len(prompts):,}: {sorted(set(asked))}",
    )
    if sample:
        sample.write_text("".join(f"{json.dumps(pair)}\n" for pair in pairs), encoding="utf-8")


def _seconds(action: Callable[[], object]) -> str:
    started = time.perf_counter()
    action()
    return f"{time.perf_counter() - started:.2f} s"


def staleness() -> None:
    with warm(model="none") as store:
        shop = store.world.shop
        for number in range(50_000):
            path = shop / f"src/p{number // 100}/m{number}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"value = {number}\n", encoding="utf-8")
        git(shop, "add", ".")
        git(shop, "-c", "gc.auto=0", "commit", "-m", "first")
        for number in range(0, 50_000, 50):
            store.save(
                f"Rule {number} is kept in src/p{number // 100}/m{number}.py; run make t{number}"
            )
        for number in range(50):
            git(shop, "mv", f"src/p{number}", f"src/q{number}")
        git(shop, "-c", "gc.auto=0", "commit", "-m", "second")
        took = _seconds(lambda: stale.check(store.store))
        show(
            "1,000 memories against 50,000 files",
            f"{took}, {store.do('listing', stale=True)['total']} stale",
        )


def sharing() -> None:
    with scratch(model="none") as world:
        texts = [f"Rule {number} of this team is about module {number}" for number in range(500)]
        blog, folder = world.repository("blog"), world.shop / ".jamwai/memories"
        folder.mkdir(parents=True)
        for number, text in enumerate(texts):
            (folder / f"{number}.md").write_text(text, encoding="utf-8")
            world.api(blog).remember(text)
        world.api().list()
        world.serve()
        for name, place in (("500 memories of one's own", blog), ("500 shared files", world.shop)):
            times = timed(
                lambda n, at=place: world.hook("SessionStart", f"s{n}", at, source="startup"),
                range(40),
            )
            show(f"session start with {name}", times)
    with warm(model="none") as here:
        there, folder = Days(here.world, here.world.home / "other"), here.world.home / "sync"
        folder.mkdir()
        with here.store.write():
            for number in range(10_000):
                here.save(f"Note {number} concerns item{number}")
        for side in (here, there, here):
            side.do("sync", path=str(folder))
        here.do("edit", id=5, content="A changed note")
        show("sync of 10,000 memories, sending one change", _seconds(lambda: here.do("sync")))
        show("the same, taking it", _seconds(lambda: there.do("sync")))
        assert there.show(5)["content"] == "A changed note"
        there.store.close()
