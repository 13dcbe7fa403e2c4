"""Stores that do anything, in any order and by any clocks, agree in the end and lose nothing.

`CONVERGENCE_SEEDS=500 pytest tests/core/test_convergence.py` tries more than the usual few stories.
"""

import os
import random
import shutil
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import pytest

from jamwai import InvalidInput
from testing.machines import import_from
from testing.world import Days, git

SEEDS = int(os.environ.get("CONVERGENCE_SEEDS", "12"))
LISTS = ("cues", "forbids", "protects", "requires")
AGREED = ("uuid", "content", "key", "state", "pinned", "kind", "scope", "commands", *LISTS)
STEPS = (
    "save save save restate restate key reword add add clear pin unpin forget forget restore wrong"
    " replace erase erase notes undo export export sync sync sync sync sync sync tear skew"
    " move empty_bin"
)


class Story:
    def __init__(self, world, machines, seed):
        self.world, self.machines, self.chance = world, machines, random.Random(seed)
        self.folder = world.data / "sync"
        self.subjects, self.acts, self.exports, self.log = [], [], [], []
        self.heard = {machine: set() for machine in machines}
        self.published = {}
        self.batches = {machine: [] for machine in machines}

    def note(self, machine, subject, kind, value=None):
        """Record an acknowledged change, with the changes that its machine knew of."""
        self.acts.append(Act(len(self.acts), subject, kind, value, frozenset(self.heard[machine])))
        self.heard[machine].add(len(self.acts) - 1)

    def wording(self, subject=None):
        if subject is None:
            subject = len(self.subjects)
            self.subjects.append([])
        self.subjects[subject].append(f"zebra{subject}x grazes field{len(self.log)}y")
        return subject, self.subjects[subject][-1]

    def some_wording(self):
        if not self.subjects or self.chance.random() < 0.3:
            return self.wording()
        subject = self.chance.randrange(len(self.subjects))
        return subject, self.chance.choice(self.subjects[subject])

    def step(self):
        machine, step = self.chance.choice(self.machines), self.chance.choice(STEPS.split())
        self.log.append([self.machines.index(machine), step])
        for each in self.machines:
            each.time += 60
        with suppress(InvalidInput):
            if step in ("save", "restate", "key"):
                self.save(machine, step)
            elif hasattr(self, step):
                getattr(self, step)(machine)
            elif memories := listing(machine):
                self.change(machine, step, self.chance.choice(memories))

    def save(self, machine, step, **options):
        subject, text = self.some_wording() if step == "restate" else self.wording()
        name, item = self.chance.choice(LISTS), f"tool{len(self.log)}"
        if is_dressed := self.chance.random() < 0.5:
            options |= {name: [item], "commands": ["git commit"], "pin": True}
        if step == "key":
            options["key"] = "editor"
        actions = {name: options.pop(name) for name in ("commands", *LISTS[1:]) if name in options}
        saved = machine.do("remember", content=text, scope="project", actions=actions, **options)
        for displaced in saved["replaced"]:
            self.note(machine, subject_of(machine.show(displaced)), "leave")
        self.log[-1] += [text, options, actions]
        self.note(machine, subject, "say", text)
        if is_dressed:
            self.note(machine, subject, "add", (name, item))
            self.note(machine, subject, "pin")
        if saved["key"]:
            self.note(machine, subject, "key")  # which another value may take

    def change(self, machine, step, memory):
        subject, number = subject_of(memory), memory["id"]
        name, item = self.chance.choice(LISTS), f"tool{len(self.log)}"
        self.log[-1] += [memory["content"], memory["state"], name]
        if step == "reword":
            _, text = self.wording(subject)
            machine.do("edit", id=number, content=text)
            self.note(machine, subject, "say" if memory["state"] == "active" else "touch", text)
        elif step in ("add", "clear"):
            lists = {name: [*memory[name], item] if step == "add" else []}
            cues = lists.pop("cues", None)
            machine.do("edit", id=number, cues=cues, actions={**lists, "commands": ["git commit"]})
            self.note(machine, subject, step, (name, item))
        elif step == "replace":
            self.save(machine, "save", replaces=number)
        elif step == "move":
            scope = "project" if memory["scope"] == "global" else "global"
            machine.do("edit", id=number, scope=scope)
            self.note(machine, subject, "move")
        elif step == "wrong":
            machine.do("edit", id=number, feedback="wrong")
            self.note(machine, subject, "leave")
        else:
            done = machine.do(step, id=number)
            if step == "restore":
                is_back = memory["state"] != "active" == done["state"]
                self.note(machine, subject, "restore" if is_back else "leave")
                for displaced in done["replaced"]:
                    self.note(machine, subject_of(machine.show(displaced)), "leave")
            else:
                self.note(
                    machine, subject, "leave" if step == "forget" else step, memory["content"]
                )

    def notes(self, machine):
        subject, text = self.some_wording()
        (path := self.world.home / "notes.md").write_text(f"- {text}\n", "utf-8")
        self.log[-1].append(text)
        if batch := import_from(machine, path)["batch"]:
            self.batches[machine].append((batch, subject, None))
            self.note(machine, subject, "copy", text)

    def export(self, machine):
        """Write an export, and import any of those that have been written so far."""
        path = self.world.home / f"export-{len(self.log)}.json"
        machine.do("export", output=str(path))
        self.exports.append((path, frozenset(self.heard[machine])))
        path, heard = self.chance.choice(self.exports)
        self.log[-1].append(path.name)
        if batch := import_from(machine, path)["batch"]:
            self.batches[machine].append((batch, None, heard - self.heard[machine]))
        self.heard[machine] |= heard

    def undo(self, machine):
        if self.batches[machine]:
            batch, subject, heard = self.batches[machine].pop()
            machine.do("undo", batch=batch)
            self.heard[machine] -= heard or set()
            self.note(machine, subject, "undo")

    def sync(self, machine):
        machine.do("sync", path=str(self.folder))
        self.heard[machine].update(*self.published.values())
        self.published[machine] = frozenset(self.heard[machine])

    def tear(self, _):
        """Have the carrier leave a conflicted copy, and the file itself half written."""
        for path in self.chance.sample(sorted(self.folder.glob("jamwai-*.json")), 1):
            shutil.copy(path, path.with_stem(f"{path.stem[:23]} (copy {len(self.log)})"))
            path.write_bytes(path.read_bytes()[:200])
        self.published.clear()

    def empty_bin(self, machine):
        for each in self.machines:
            each.wait(8)
        before = {memory["id"]: subject_of(memory) for memory in listing(machine)}
        machine.do("distill")
        for number in before.keys() - {memory["id"] for memory in listing(machine)}:
            self.note(machine, before[number], "expire")

    def skew(self, machine):
        machine.wait(self.chance.choice([-30, -1, -0.01, 0.01, 1, 30]))


@dataclass(frozen=True)
class Act:
    number: int
    subject: int | None
    kind: str
    value: object
    heard: frozenset[int]


def listing(machine):
    return machine.do("listing", state="all", limit=1000)["results"]


def subject_of(memory):
    return int(memory["content"].split()[0].removeprefix("zebra").removesuffix("x"))


def of_kind(acts, *kinds):
    return [act for act in acts if act.kind in kinds]


def follows(act, rivals):
    """Whether an act was done in the knowledge of all these others, so that none can replace it."""
    return all(rival is act or rival.number in act.heard for rival in rivals)


def check_subject(acts, memories):
    """A change may be missing only if one that its machine had not seen could replace it."""
    erasures = of_kind(acts, "erase", "expire")
    for act in of_kind(acts, "say"):
        if follows(act, [*of_kind(acts, "say", "touch"), *erasures]):
            same = [memory for memory in memories if memory["content"] == act.value]
            assert same, act
            if follows(act, of_kind(acts, "leave", "move")):  # another value may take a key
                assert any(memory["state"] == "active" or memory["key"] for memory in same), act
    for act in of_kind(acts, "add"):
        name, item = act.value
        clears = [clear for clear in of_kind(acts, "clear") if clear.value[0] == name]
        if follows(act, clears) and not erasures:
            assert any(item in memory[name] for memory in memories), act
    for act in of_kind(acts, "pin"):
        if follows(act, of_kind(acts, "unpin")) and not erasures:
            assert any(memory["pinned"] for memory in memories), act


def erased_for_good(acts):
    """Yield a word of each wording that was erased in the knowledge of all that asserted it."""
    written = of_kind(acts, "say", "touch", "copy")
    for act in of_kind(acts, "erase"):
        # A wording that is saved again after a rewording, a move or a replacement is a second
        # memory, which the erasure of the first leaves alone.
        is_written_once = [other.value for other in written].count(act.value) == 1
        is_only_wording = {other.value for other in written} == {act.value}
        is_one_memory = is_written_once or (
            is_only_wording and not of_kind(acts, "leave", "move", "key")
        )
        if is_one_memory and follows(act, of_kind(acts, "say", "touch", "restore", "move")):
            yield act.value.split()[-1]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_stores_agree_lose_nothing_and_keep_nothing_erased(world, seed):
    git(world.shop, "remote", "add", "origin", "https://example.com/team/shop")
    (world.data / "sync").mkdir(parents=True)
    with ExitStack() as stack:
        machines = [Days(world, world.data / name) for name in "abc"[: 2 + seed % 2]]
        story = Story(world, machines, seed)
        for machine in machines:
            stack.enter_context(machine.store)
            story.skew(machine)
            story.sync(machine)
        for _ in range(60):
            story.step()
        print(*enumerate(story.log, 1), sep="\n")
        for machine in machines * 3:
            story.sync(machine)
        held = [
            sorted([memory[name] for name in AGREED] for memory in listing(machine))
            for machine in machines
        ]
        assert all(own == held[0] for own in held)
        assert not any(machine.do("sync")["updated"] for machine in machines)
        memories, gone = listing(machines[0]), []
        active = [
            (memory["content"], memory["scope"])
            for memory in memories
            if memory["state"] == "active"
        ]
        assert len(active) == len(set(active))
        for subject in range(len(story.subjects)):
            acts = [act for act in story.acts if act.subject == subject]
            check_subject(acts, [memory for memory in memories if subject_of(memory) == subject])
            gone += erased_for_good(acts)
        assert world.files_holding(*gone) == []
