"""The pages of "distill memory": what they show of real histories, and how long one takes."""

import re
import shutil
import time
from pathlib import Path
from statistics import median

from bench import rows, scratch, share, show, warm
from jamwai_core.history import capture, sessions
from jamwai_core.history.interactions import InteractionKind
from jamwai_core.lifecycle import project_identity
from jamwai_core.memories.reference import is_prose
from jamwai_core.text.normal import one_line
from jamwai_distill.distiller import distil
from replay import claude, import_past, projects
from testing.pages import read_all, token
from testing.world import ROOT, Days

_TIMED_PAGES, _SESSION_LENGTH = 6, 50
_ORDINARY = (
    "fix the failing test",
    "add a command that lists the projects",
    "why is the hook slow?",
    "commit this and push",
    "update the docs for the new setting",
    "how does sync handle a conflict?",
    "refactor the search code",
    "ช่วยแก้บั๊กในหน้า dashboard หน่อย",
)


def coverage(data: Path) -> None:
    """A prompt counts as shown if a line of a page has the id under which it was stored."""
    for project in projects(data):
        past = rows(project / "past.jsonl")
        taught = {memory["at"] for memory in rows(project / "memories.jsonl")}
        with claude(quick=True, model="none") as host:
            import_past(host, project)
            stored = host.days.do("history", kind="prompt", limit=len(past) * 2)["results"]
            pages = read_all(host.days)
            again = len(read_all(host.days)) - 1
        ids = {int(number) for page in pages for number in re.findall(r"(?m)^i(\d+) user", page)}
        shown = {
            (own["session"], one_line(own["content"], 40)) for own in stored if own["id"] in ids
        }
        keys = [
            (f"past-{turn['session']}", one_line(turn["prompt"], 40))
            for turn in past
            if turn["id"] in taught
        ]
        show(f"{project.name}: teaching prompts shown", share(key in shown for key in keys))
        show("  characters for each prompt", round(sum(map(len, pages)) / len(past)))
        estimate = re.search(r"about (\d+) more", pages[0])
        show("  pages; as foretold", f"{len(pages) - 1}; {estimate and int(estimate[1]) + 1}")
        show("  the largest, in bytes", f"{max(len(page.encode()) for page in pages):,}")
        show("  pages of a second run", again)


def speed(data: Path) -> None:
    """The replay's turns are repeated until the store holds enough, all in one project."""
    turns = [turn for project in projects(data) for turn in rows(project / "past.jsonl")]
    for size in (1000, 100_000):
        with scratch(model="none") as world, (days := Days(world)).store as store:
            with store.write():
                project = project_identity.resolve(store, world.shop)
                for number in range(size):
                    days.time += 1
                    name, turn = str(number // _SESSION_LENGTH), turns[number // 2 % len(turns)]
                    kind = InteractionKind.REPLY if number % 2 else InteractionKind.PROMPT
                    item = capture.Interaction(kind, turn[kind] or "done", str(number))
                    capture.capture(store, sessions.enter(store, "bench", name, project), item)
            distil(store)
            seconds, after = [], None
            for _ in range(_TIMED_PAGES + 1):
                started = time.process_time()
                after = token(days.tool("distill", after=after))
                seconds.append(time.process_time() - started)
        first, later = seconds[0] * 1000, median(seconds[1:]) * 1000
        show(f"a page, with {size:,} interactions", f"{later:.0f} ms; the first {first:.0f} ms")


def reference(documents: Path | None) -> None:
    """Bootstrap a project's README and docs, and send ordinary prompts."""
    source = documents or ROOT
    with warm() as store:
        shutil.copytree(source / "docs", store.world.shop / "docs")
        shutil.copy(source / "README.md", store.world.shop)
        store.do("bootstrap")
        store.settle()
        memories = store.do("listing", limit=10**6)["results"]
        prose = {memory["id"] for memory in memories if is_prose(memory["source"])}
        given = "\n".join(store.say(prompt)[0] for prompt in _ORDINARY)
        found = sum(bool(store.do("recall", query=text)["results"]) for text in _ORDINARY)
    count = len(prose & set(map(int, re.findall(r"#(\d+)", given))))
    show(f"of {len(prose):,} reference memories, given with 8 prompts", count)
    show("of those prompts, answered by recall", found)


def run(data: Path, documents: Path | None) -> None:
    """Print every figure of this part."""
    coverage(data)
    reference(documents)
    speed(data)
