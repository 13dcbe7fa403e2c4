"""Reference: what bootstrap took from a README or a manual. It is found, but never volunteered.

The file's name decides, so that it holds for memories of any age. A memory that someone has
pinned, promoted, or given a trigger or a guard is wanted, and is no longer mere reference.
"""

from fnmatch import fnmatchcase

from .memory import SHARED, Memory, Origin

_PROSE = ("docs/*", "readme*", "architecture*", "contributing*", ".github/contributing*")
_INSTRUCTIONS = ("*/claude.md", "*/agents.md", "*/gemini.md")  # wherever they lie


def _named(globs: tuple[str, ...]) -> str:
    return " OR ".join(f"m.source LIKE '{glob.replace('*', '%')}'" for glob in globs)


FROM_A_DOCUMENT = f"(m.origin = 'file' AND ifnull(m.source_key, '') NOT LIKE '{SHARED}%')"
FROM_PROSE = f"(m.source IS NOT NULL AND ({_named(_PROSE)}) AND NOT ({_named(_INSTRUCTIONS)}))"
REFERENCE = (
    f"({FROM_A_DOCUMENT} AND {FROM_PROSE} AND NOT m.pinned AND m.promoted_at IS NULL"
    " AND m.commands = '[]' AND m.files = '[]' AND m.guards = '[]')"
)


def is_prose(name: str) -> bool:
    """Return whether the file at this path describes the project, and is no rule file."""
    prose, instructions = (
        any(fnmatchcase(name.lower(), glob) for glob in globs) for globs in (_PROSE, _INSTRUCTIONS)
    )
    return prose and not instructions


def is_reference(memory: Memory) -> bool:
    """Return whether a memory is given only to someone who searches for it."""
    if memory.origin is not Origin.FILE or memory.is_repositorys:
        return False
    wanted = memory.pinned or memory.promoted_at or memory.commands or memory.files or memory.guards
    return not wanted and is_prose(memory.source or "")
