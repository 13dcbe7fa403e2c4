"""`forbids`, `protects` and `requires`: the short way to write the plain guards.

A plain guard has patterns and nothing else. A plain `require` has one pattern, and its `at` is the
memory's `commands`. A plain `protect` leaves no file out: a release that knows only these lists
would pass over the `!`, and stop more.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, get_args

from .guard import Guard

ShortList = Literal["forbids", "protects", "requires"]
SHORT_LISTS: tuple[ShortList, ...] = get_args(ShortList)


def list_of(guard: Guard, commands: Sequence[str]) -> ShortList | None:
    """Return the short list that a guard appears in, or None if it is not plain."""
    is_single = guard.rule == "require" and len(guard.patterns) == 1
    if is_single and guard == Guard("require", guard.patterns, at=guard.at):
        return "requires" if set(guard.at) == set(commands) else None
    if guard == Guard("forbid", guard.patterns):
        return "forbids"
    leaves_out = any(pattern.startswith("!") for pattern in guard.patterns)
    return "protects" if guard == Guard("protect", guard.patterns) and not leaves_out else None


def patterns_in(name: ShortList, guards: Sequence[Guard], commands: Sequence[str]) -> list[str]:
    """Return one short list of a memory's guards."""
    if not guards:
        return []
    plain = (guard for guard in guards if list_of(guard, commands) == name)
    return list(dict.fromkeys(pattern for guard in plain for pattern in guard.patterns))


def others(guards: Sequence[Guard], commands: Sequence[str]) -> list[Guard]:
    """Return the guards that appear in no short list."""
    return [guard for guard in guards if list_of(guard, commands) is None]


def spelt_out(name: ShortList, patterns: Sequence[str], commands: Sequence[str]) -> list[Guard]:
    """Return the guards that a short list stands for. Each of `requires` has to pass."""
    if name != "requires":
        return [Guard(name.removesuffix("s"), tuple(patterns))] if patterns else []
    return [Guard("require", (pattern,), at=tuple(commands)) for pattern in patterns]


def with_lists(
    guards: Sequence[Guard],
    commands: Sequence[str],
    lists: Mapping[ShortList, Sequence[str]],
    new_commands: Sequence[str] | None = None,
) -> list[Guard]:
    """Return the guards with some short lists replaced, and all else left alone and in its place.

    If the memory's commands change too, its plain `require` guards follow them.
    """
    wanted, after = dict(lists), commands if new_commands is None else new_commands
    if list(after) != list(commands):
        wanted.setdefault("requires", patterns_in("requires", guards, commands))
    elif all(list(wanted[name]) == patterns_in(name, guards, commands) for name in wanted):
        return list(guards)
    new = {name: spelt_out(name, patterns, after) for name, patterns in wanted.items()}
    kept: list[Guard] = []
    for guard in guards:
        name = list_of(guard, commands)
        kept += new.pop(name, []) if name and name in wanted else [guard]
    return list(dict.fromkeys([*kept, *(guard for own in new.values() for guard in own)]))


def joined(
    guards: Sequence[Guard], commands: Sequence[str], lists: Mapping[ShortList, Sequence[str]]
) -> list[Guard]:
    """Return the guards with those that some short lists add to them."""
    whole = {
        name: [*dict.fromkeys([*patterns_in(name, guards, commands), *patterns])]
        for name, patterns in lists.items()
    }
    return with_lists(guards, commands, whole)


class ShortLists:
    """Gives whatever has `guards` and `commands` its short lists."""

    __slots__ = ()
    guards: Sequence[Guard]
    commands: Sequence[str]

    @property
    def forbids(self) -> list[str]:
        """The commands of its plain `forbid` guards."""
        return patterns_in("forbids", self.guards, self.commands)

    @property
    def protects(self) -> list[str]:
        """The globs of its plain `protect` guards."""
        return patterns_in("protects", self.guards, self.commands)

    @property
    def requires(self) -> list[str]:
        """The commands of its plain `require` guards."""
        return patterns_in("requires", self.guards, self.commands)

    @property
    def other_guards(self) -> list[Guard]:
        """Its guards that appear in no short list."""
        return others(self.guards, self.commands)
