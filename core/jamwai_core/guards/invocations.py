"""The commands of a call as guards see them: each with its branch and its text."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ..actions.action import Action, Step, texts_of
from ..actions.spellings import Operand, Spellings, Words
from ..decoding import source_text

EVERY_BRANCH = "*"
_LONGEST_MESSAGE = 100_000  # bytes
_NEW_BRANCH = {"-b", "-B", "--create", "--force-create", "--orphan"}
_ON_FILES = {"--", "--ours", "--theirs", "--patch"}
_LIKE_A_FILE = re.compile(r"[*?]|[A-Za-z_]\.[A-Za-z]+$")
_LAST_BRANCH = "@{-1}"
_NEW_CHECKOUT = ("git init", "git clone", "git worktree add")
_FILE_TEXT = re.compile(r"""\$\((?:cat |<) *["']?([^"'()$|;<]+)["']?\)""")
_THIS_BRANCH = re.compile(
    r"\$\(git (?:branch --show-current|(?:rev-parse --abbrev-ref|symbolic-ref --short) HEAD)\)"
)

Resolver = Callable[[str], str | None]  # from a name that git knows to its branch, if it has one


@dataclass(frozen=True)
class Invocation:
    """One simple command."""

    action: Action
    step: Step
    words: Words
    branches: tuple[str, ...]  # the one that it runs on, or pushes to; none if that is not known

    @property
    def shown(self) -> str:
        """The command, with a message cut to its first line."""
        return " ".join(word.partition("\n")[0] for word in self.step.command.words)

    @cached_property
    def texts(self) -> list[str]:
        """Each argument, and what the command is given through its input or a message file."""
        values = (value for _, value in self.words.values)
        given = [*self.step.command.words[1:], *values, *self._given]
        return list(dict.fromkeys(given))

    @property
    def has_known_text(self) -> bool:
        """Whether it takes new text, and the call shows what that is."""
        if "text" not in self.words.about:
            return not self.step.command.computed
        stated = self.words.values_of("text")
        is_computed = self.step.command.computed and any(text[:1] in ("$", "`") for text in stated)
        return bool(stated or self._given) and not is_computed

    @cached_property
    def _given(self) -> list[str]:
        texts = (self.step.command.stdin, *map(self._contents, self._message_files()))
        return [text.replace("\r\n", "\n").strip("\n") for text in texts if text is not None]

    def _message_files(self) -> Iterator[str]:
        """Yield the files that an option names, `$(cat FILE)` quotes, or the input comes from."""
        named, fed_by = self.words.values_of("text_files"), self.step.command.fed_by
        yield from named
        for text in self.words.values_of("text"):
            yield from _FILE_TEXT.findall(text)
        if "-" in named:
            yield from fed_by[1:] if fed_by[:1] == ("cat",) else ()
            for following in self.action.steps[self.step.place + 1 :][:1]:
                yield from () if following.command.words else following.command.read

    def _contents(self, name: str) -> str | None:
        """Return a message file's text, which the same line may be about to write."""
        checkout = self.action.checkout
        path = checkout.path(name, self.step.folder)
        text = read_start(checkout.absolute(name, self.step.folder), _LONGEST_MESSAGE)
        for step in self.action.steps[: self.step.place]:
            if path in step.written:
                edit = next((own for own in texts_of(step) if own["path"] == path), None)
                kept = f"{text}\n" if text and edit and "old" in edit else ""
                text = kept + edit["new"] if edit else None
        return text


def read_start(path: str, most: int) -> str | None:
    """Return the first bytes of a plain file as text, or None if there is no such text."""
    try:
        if not os.path.isfile(path):
            return None
        with open(path, "rb") as file:
            return source_text(file.read(most))
    except (OSError, ValueError):
        return None


def invocations(
    action: Action, branch: str | None, table: Spellings, resolve: Resolver = lambda name: None
) -> Iterator[Invocation]:
    """Yield an action's commands. `branch` is the one on which the line begins."""
    makes_checkout, left = False, dict[str, str | None]()

    def branch_named(name: str) -> str | None:
        return left[name] if name in left else resolve(name)

    for step in action.steps:
        if not step.command.words:
            continue
        if makes_checkout and not _is_in_tree(action, step):
            branch = None  # it may work in the new checkout, which is not there to be asked yet
        words, branches = table.read(step.command.words), tuple(filter(None, [branch]))
        if words.command == "git push":
            words, branches = _as_pushed(words, branch)
        yield Invocation(action, step, words, branches)
        if (after := branch_after(words, step.folder, branch, branch_named)) != branch:
            left[_LAST_BRANCH], branch = branch, after
        makes_checkout |= " ".join(step.command.words).startswith(_NEW_CHECKOUT)


def _is_in_tree(action: Action, step: Step) -> bool:
    return os.path.isdir(step.folder) and not action.checkout.path(step.folder).startswith("/")


def branch_after(
    words: Words, folder: str, branch: str | None, resolve: Resolver = lambda name: None
) -> str | None:
    """Return the branch that is checked out once a command has run, if that can be told."""
    names = words.arguments
    if words.command == "git branch" and "--move" in words.flags and len(names) == 1:
        return names[0]
    if words.command == "gh pr checkout" or (words.command == "git switch" and not names):
        return None
    if words.command not in ("git switch", "git checkout") or not names:
        return branch
    name, is_new = names[0], not _NEW_BRANCH.isdisjoint(words.flags)
    if words.command == "git checkout" and not is_new:
        if names[1:] or words.flags & _ON_FILES or name == "HEAD":
            return branch
        if _LIKE_A_FILE.search(name) or os.path.exists(os.path.join(folder, name)):
            return resolve(name) or branch  # of a branch and a file, git takes the branch
    if "--detach" in words.flags or "$" in name:
        return None
    if name in ("-", _LAST_BRANCH):
        return resolve(_LAST_BRANCH)
    return name.partition("/")[2] if "--track" in words.flags and not is_new else name


def _as_pushed(words: Words, branch: str | None) -> tuple[Words, tuple[str, ...]]:
    """Return a push spelt as `git push REMOTE BRANCH…`, and the branches that it writes."""
    remote, *given = words.arguments or ["origin"]
    flags, targets = set(words.flags), list[str]()
    for refspec in given or ([] if flags & {"--tags", "--all", "--mirror"} else ["HEAD"]):
        source, colon, target = _THIS_BRANCH.sub("HEAD", refspec).removeprefix("+").partition(":")
        flags.update(
            ["--force"] if refspec.startswith("+") else [],
            ["--delete"] if colon and not source else [],
        )
        target = (target or source).removeprefix("refs/heads/")
        targets += filter(None, [branch if target in ("HEAD", "@") else target])
    usual = tuple(Operand(word, 0) for word in ("push", remote, *targets))
    if flags & {"--all", "--mirror"}:
        targets.append(EVERY_BRANCH)
    return replace(words, usual=usual, flags=frozenset(flags)), tuple(targets)
