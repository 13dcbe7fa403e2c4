"""Recognising a call by which an agent would lift, weaken or approve a guard."""

import re
from collections.abc import Collection, Sequence

from ..actions.action import Action

# Our own commands that can end a guard: by its id, or along with much else.
_BY_ID = {"forget", "edit", "link", "remember", "unshare", "unguard", "review"}
_WHOLESALE = (
    "project off",
    "project erase",
    "project merge",
    "workspace add",
    "workspace remove",
    "uninstall",
    "restore",
    "undo",
    "import",
    "bootstrap",  # it retires a rule that has left its file
    "sync",
    "doctor --restore",
)
_SETTING = (("guard",), ("remember",), ("edit",))
_ONLY_ASKING = {"--help", "-h", "--dry-run", "--list"}


def tampers(action: Action, names: Collection[str], files: Collection[str]) -> bool:
    """Return whether a call could change a guard.

    `names` are the ids and keys of the memories that have guards. `files` hold guards or
    settings, and are spelt as the action's paths are.
    """
    # To copy something into the home folder leaves the data folder inside it alone.
    whole = [*action.removed, *(path for path in action.written if not path.startswith("/"))]
    if any(
        file in action.written or file.startswith(tuple(f"{path}/" for path in whole))
        for file in files
    ):
        return True
    commands = (step.command.words for step in action.steps)
    return any(
        words[0] == "jamwai-hook" or _changes_a_guard(_without_home(words[1:]), names)
        for words in commands
        if words[:1] in (("jamwai",), ("jamwai-hook",))
    )


def sets_guards(action: Action) -> bool:
    """Return whether a call runs one of our commands that can add a guard."""
    commands = (step.command.words for step in action.steps)
    return any(
        _without_home(words[1:])[:1] in _SETTING for words in commands if words[:1] == ("jamwai",)
    )


def _without_home(arguments: Sequence[str]) -> Sequence[str]:
    if arguments[:1] == ("--home",):
        return arguments[2:]
    return arguments[1:] if arguments and arguments[0].startswith("--home=") else arguments


def _changes_a_guard(arguments: Sequence[str], names: Collection[str]) -> bool:
    if not arguments or _ONLY_ASKING.intersection(arguments):
        return False
    line = " ".join(word for word in arguments if word != "--json").replace("=", " ")
    if f"{line} ".startswith(tuple(f"{command} " for command in _WHOLESALE)):
        return True
    values = {word.rpartition("=")[2] if word.startswith("-") else word for word in arguments}
    is_named = any(value in names or value.lstrip("#0") in names for value in values)
    is_computed = any(re.search(r"[$`]|^\{\}$", word) for word in arguments)
    is_fed = not arguments[1:] and arguments[0] != "review"  # as by `xargs`
    is_hidden = (is_computed or is_fed) and arguments[0] != "remember"
    return arguments[0] in _BY_ID and (is_named or is_hidden)
