"""Which of a project's files bootstrap reads, and to which paths each one's rules are limited."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from jamwai_core.decoding import read_text
from jamwai_core.errors import InvalidInput

from . import markdown

LARGEST = 1_000_000  # bytes
_INSTRUCTIONS = ("CLAUDE.md", "AGENTS.md", "GEMINI.md")
_RULES = (
    "CLAUDE.md .claude/CLAUDE.md AGENTS.md GEMINI.md .claude/rules/**/*.md .cursorrules"
    " .cursor/rules/**/*.md* .github/copilot-instructions.md .github/instructions/**/*.md"
).split()
_PROSE = (
    "[Rr][Ee][Aa][Dd][Mm][Ee]* CONTRIBUTING* [Cc]ontributing.md .github/CONTRIBUTING.md"
    " ARCHITECTURE* [Aa]rchitecture.md docs/**/*.md docs/**/*.mdx"
).split()
_SUFFIXES = ("", ".md", ".mdx", ".mdc", ".markdown", ".txt")
_NOT_OURS = ("node_modules", "vendor", "third_party", "dist", "build", "target", "venv")
# A folder or a file that tells of the past, or of the community, and not of the project today.
_NOT_TODAY = re.compile(
    r"(?:change[-_ ]?logs?|changes|history|news|whats[-_ ]?new|releases|release[-_ ]?notes?"
    r"|code[-_ ]?of[-_ ]?conduct|coc|conduct|licen[cs]e|authors|contributors|archived?|blog"
    r"|deprecated|migration|migrating|upgrade|upgrading|breaking[-_ ]changes)"
    r"(?:[-_ .](?:guides?|notes|from.*|to.*|v?\d.*|[a-z]{2}))?|v?\d+(?:\.\w+)*-to-v?\d.*"
    r"|v\d+\.\d.*",
    re.I,
)
_INCLUDE = re.compile(r"(?<![\w`])@(?:\./)?([\w./-]+\.md)")
_SCOPE = re.compile(r"(?m)^(?:globs|paths|applyTo):(.*(?:\n[ \t]*-.*|\n[ \t]+\S.*)*)")
_GLOB = re.compile(r"(?:[^\s,\"'\[\]{}]|\{[^}]*\})+")
_DEEPEST = 4
_FEW_FOLDERS, _FEW_BYTES = 300, 12_000


def find(root: Path, *, rules_only: bool = False) -> Iterator[Path]:
    """Yield the documents of a project that bootstrap reads.

    Instruction files come first, so that a repeated sentence belongs to the file that a host loads.
    """
    rules = _without_aliases([*_matching(root, _RULES), *_nested(root)])
    included = [
        linked for path in rules if path.name in _INSTRUCTIONS for linked in _included(path)
    ]
    prose = [
        path
        for path in _matching(root, [] if rules_only else _PROSE)
        if not any(map(_NOT_TODAY.fullmatch, path.relative_to(root).with_suffix("").parts))
    ]
    seen = set()
    for path in (*rules, *included, *prose):
        real = path.resolve()
        if (
            path.is_file()
            and path.suffix.lower() in _SUFFIXES
            and real.is_relative_to(root)  # a link must not lead out of the repository
            and path.is_relative_to(root)
            and real not in seen
            and "node_modules" not in path.relative_to(root).parts
        ):
            seen.add(real)
            yield path


def rule_files_at_top(root: Path) -> list[str]:
    """Return the names of a project's main rule files, without searching its folders."""
    files = _without_aliases(_matching(root, _RULES))
    paths = (path for path in files if path.is_file() and path.stat().st_size)
    return [path.relative_to(root).as_posix() for path in paths]


def are_many(root: Path) -> bool:
    """Return whether a project's documents, or the search for them, would outlast a hook."""
    folders = islice(_folders(root), _FEW_FOLDERS, None)
    return any(folders) or sum(path.stat().st_size for path in find(root)) > _FEW_BYTES


def _matching(root: Path, patterns: list[str]) -> list[Path]:
    return [path for pattern in patterns for path in sorted(root.glob(pattern))]


def _without_aliases(paths: list[Path]) -> list[Path]:
    """Leave out a link to another of the files. Hosts that load either know it by its own name."""
    files = {str(path) for path in paths if not path.is_symlink()}
    return [path for path in paths if str(path) in files or os.path.realpath(path) not in files]


def _nested(root: Path) -> Iterator[Path]:
    for folder, names in _folders(root):
        yield from (Path(folder, name) for name in _INSTRUCTIONS if name in names)


def _folders(root: Path) -> Iterator[tuple[str, list[str]]]:
    """Yield the folders that may hold an instruction file, each with the names of its files."""
    for folder, inner, names in os.walk(root):
        is_deep = len(Path(folder).relative_to(root).parts) >= _DEEPEST
        inner[:] = sorted(
            name
            for name in inner
            if not (
                is_deep
                or name[0] == "."
                or name in _NOT_OURS
                or Path(folder, name, ".git").exists()
            )
        )
        yield folder, names


def _included(path: Path) -> list[Path]:
    with suppress(InvalidInput, OSError):  # it is named as unread when its own turn comes
        if path.stat().st_size <= LARGEST:
            names = _INCLUDE.findall(read_text(path))
            return [Path(os.path.normpath(path.parent / name)) for name in names]
    return []


def scope(name: str, document: str) -> list[str]:
    """Return the globs to which a file's rules are limited, or none if they hold everywhere."""
    folder, _, file = name.rpartition("/")
    if file in _INSTRUCTIONS and folder and not folder.startswith("."):
        return [f"{folder}/**"]
    head = markdown.front_matter(document)[0]
    if re.search(r"(?m)^alwaysApply: *true", head) or not (found := _SCOPE.search(head)):
        return []
    return [glob for glob in _GLOB.findall(found[1]) if glob not in ("-", "null", "|", ">")]


def holds_rules(name: str) -> bool:
    """Return whether a file is taken to hold instructions, and not descriptive prose."""
    return not re.match(r"(?i)docs/|readme|architecture", name)
