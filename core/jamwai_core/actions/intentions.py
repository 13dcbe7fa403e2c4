"""The commands and files that a prompt points to, and what follows a command in any project."""

import re
from typing import NamedTuple

from ..text.normal import normalise
from . import shell
from .action import Action, Checkout, Step

_SHORT = 400  # characters; a longer prompt is a task, and names such things in passing
_READ, _MOST_QUOTED = 2000, 4
_QUOTED = re.compile(r"`([a-z./][^`\n]{1,79})`")
_MOST_FILES = 6
_FILE = re.compile(r"(?<![\w.-])(?:\./)?([\w./-]{0,200}\w\.[a-z]{1,7})(?![\w/])", re.A)
# An order opens a clause, or follows a word such as "and" or "please".
_ORDER = (
    r"(?:^|[.,;:!?\n] ?|\b(?:and|then|please|pls|now|just|ok|okay|yes|also|let's|lets|you|to"
    r"|go ahead|can we|should we|&) )"
)
_COMMIT = ("git add", "git commit")
_PUSH = (*_COMMIT, "git push")
_PULL_REQUEST = (*_PUSH, "gh pr create")
_TESTS = ("pytest", "go test", "cargo test", "npm test", "jest", "vitest")


class Deed(NamedTuple):
    """Something that a prompt asks for: its usual commands, and a word that others for it have."""

    commands: tuple[str, ...] = ()
    word: str = ""


# Each is asked for by an English order, or by a Thai word anywhere.
_DEEDS = {
    ("commit", "คอมมิ[ตท]|commit ?(?:ให้|เลย|ได้|ไว้|แล้ว)"): Deed(_COMMIT),
    ("push(?! back)", "พุช|push ?(?:ให้|เลย|ได้|ขึ้น|ไป)"): Deed(_PUSH),
    ("(?:ship|land) (?:it|this|that|these|them)", "ส่งงาน|ส่งขึ้น"): Deed(_PULL_REQUEST),
    (
        r"(?:create|open|make|raise|submit|send|put up)(?: \w+){0,2} (?:pr|pull request)",
        "(?:เปิด|สร้าง|ส่ง) ?(?:pr\\b|pull request)",
    ): Deed(_PULL_REQUEST),
    (
        r"(?:create|make|start|cut)(?: \w+){0,3} branch",
        "(?:แตก|สร้าง|เปิด) ?(?:branch|บรานช์)",
    ): Deed(("git checkout -b x", "git switch -c x")),
    ("merge", "เมิร์จ|merge ?(?:ให้|เลย|ได้|เข้า)"): Deed(("git merge", "gh pr merge")),
    ("rebase", "รีเบส|rebase ?(?:ให้|เลย|กับ)"): Deed(("git rebase",)),
    ("deploy", "ดีพลอย|deploy ?(?:ให้|เลย|ได้|ขึ้น|ไป)"): Deed(word="deploy"),
    ("publish", "publish ?(?:ให้|เลย|ได้|ขึ้น)"): Deed(word="publish"),
    ("release|(?:cut|make|do) (?:a|the) release", "ปล่อยเวอร์ชัน|ออก ?release"): Deed(
        ("git tag",), "release"
    ),
    (r"(?:re-?)?run(?: \w+){0,3} tests", "รัน ?(?:เทส|test)"): Deed(_TESTS, "test"),
    (r"run(?: \w+){0,2} migrations?", "รัน ?(?:migrat|ไมเกร)"): Deed(word="migrat"),
}
# What follows a command in nearly every project, before its own history says anything.
USUALLY_NEXT = {"git add": "git commit", "git push": "gh pr create"}


def asked_for(prompt: str) -> list[Deed]:
    """Return what a prompt asks to be run: in so many words, or as a command in back quotes."""
    quoted = _QUOTED.findall(prompt[:_READ])[:_MOST_QUOTED]
    deeds = [Deed(tuple(quoted))] if quoted else []
    text = normalise(prompt).lower().strip() if len(prompt) <= _SHORT else ""
    for (english, thai), deed in _DEEDS.items():
        if re.search(rf"{_ORDER}(?:{english})\b|{thai}", text):
            deeds.append(deed)
    return deeds


def files_in(prompt: str) -> list[str]:
    """Return the first few names of files in a prompt."""
    return list(dict.fromkeys(_FILE.findall(prompt[:_READ])))[:_MOST_FILES]


def as_action(command: str) -> Action:
    """Return a command that may come as triggers see it. No file that it names is looked for."""
    found = enumerate(shell.commands_in(command))
    return Action(Checkout("/"), steps=[Step(own, place, "/", [], []) for place, own in found])
