"""The triggers that a memory's own words imply, for one that states none."""

import re
from collections.abc import Iterator

from ..text.analyser import Analyser
from . import globs

_MOST, _READ = 8, 2000
# Programs with sub-commands, each with those that prose names without back quotes.
_PACKAGES = "add audit build ci dev exec install lint publish remove run test update"
_VERBS = {
    "git": "add branch checkout cherry-pick clean commit merge pull push rebase reset revert stash"
    " switch tag worktree",
    "gh": "api issue pr release run workflow",
    "docker": "build compose exec push run",
    "go": "build generate get mod run test vet",
    "cargo": "add build check clippy fmt publish run test",
    "make": "build check clean deploy format install lint test",
    "kubectl": "apply delete rollout",
    "terraform": "apply destroy init plan",
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun", "pip", "uv", "poetry"), _PACKAGES),
}
_TOO_GENERAL = ("git", "gh", "go", "make")
_TOOLS = frozenset(
    "alembic ansible aws biome black composer curl cypress dotnet eslint flutter gcloud gofmt"
    " golangci-lint gradle helm jest mvn mypy mysql playwright pre-commit prettier prisma psql"
    " pyright pytest rspec rsync rubocop ruff sqlite3 ssh supabase swiftlint tox tsc vercel vite"
    " vitest wrangler xcodebuild".split()
)
_STARTERS = ("npx", "pnpx", "bunx", "uvx", "node", "python", "python3", "bash", "sh", "rm", "sudo")
# Deeds, by their search term, so that Thai counts too.
_DEEDS = {
    "commit": ("git add", "git commit"),
    "push": ("git push",),
    "pr": ("gh pr",),
    "rebas": ("git rebase",),
    "branch": ("git checkout", "git switch", "git branch"),
    "depend": ("npm install", "pnpm add", "yarn add", "pip install", "uv add", "go get"),
}
_SPAN = re.compile(r"`([^`\n]{2,120})`")
_WORD = re.compile(r"[\w./:@*-]+", re.A)
_PATH = re.compile(r"(?<![\w:/.@<>$~-])(?:\./)?[\w.*][\w.*/-]*", re.A)
_FILE = re.compile(
    r"[\w*-]*(?:\.[\w*-]+)*\.(?:c|cfg|conf|cpp|cs|css|env|go|graphql|h|html|ini|java|[cm]?[jt]sx?"
    r"|json|kt|lock|mdx?|mod|php|prisma|proto|py|rb|rs|scss|sh|sql|swift|tf|toml|txt|vue|xml|ya?ml)"
    r"|Makefile|Dockerfile|\.env\.\w+|\.\w+(?:rc|ignore)"
)
_FRAMEWORK = re.compile(r"(?i)(?:node|next|nuxt|vue|nest|three|express|react|chart|d3)\.js")


def commands(text: str, analyser: Analyser) -> list[str]:
    """Return the commands that a memory's text names, to serve as its triggers."""
    text = text[:_READ]
    spans = [span.split() for span in _SPAN.findall(text)]
    prose = [word.strip(".:").lower() for word in _WORD.findall(_SPAN.sub(" . ", text))]
    terms = set(analyser.terms(text))
    found = [
        *filter(None, map(_of_span, spans)),
        *_of_prose(prose),
        *(command for term, own in _DEEDS.items() if term in terms for command in own),
    ]
    return list(dict.fromkeys(found))[:_MOST]


def _of_span(words: list[str]) -> str | None:
    if not words or not (words[0] in _VERBS or words[0] in _TOOLS or words[0] in _STARTERS):
        return None
    lead = words[:1]
    for word in words[1 : 3 if words[1:2] in (["run"], ["compose"], ["pr"]) else 2]:
        if not re.fullmatch(r"\w[\w:./-]*", word, re.A):
            break
        lead.append(word)
    if lead[0] in _TOOLS:
        return lead[0]
    return " ".join(lead) if lead[1:] or lead[0] not in (*_TOO_GENERAL, *_STARTERS) else None


def _of_prose(words: list[str]) -> Iterator[str]:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if following in _VERBS.get(word, "").split():
            yield f"{word} {following}"
        elif word in _TOOLS or (word in _VERBS and word not in _TOO_GENERAL):
            yield word


def files(text: str) -> list[str]:
    """Return globs for the paths that a memory's text names, to serve as its triggers."""
    found = (_glob(name.removeprefix("./").rstrip(".")) for name in _PATH.findall(text[:_READ]))
    return [glob for glob in dict.fromkeys(found) if glob and not globs.fault(glob)][:_MOST]


def _glob(name: str) -> str | None:
    """Prose often leaves a path's first folders out, so it may stand at any depth."""
    if "/" not in name:
        return name if _FILE.fullmatch(name) and not _FRAMEWORK.fullmatch(name) else None
    head, _, last = name.rpartition("/")
    is_path = not last or "*" in last or _FILE.fullmatch(last) or "/" in head or head in _FOLDERS
    return f"**/{name.removeprefix('**/').rstrip('/')}" if is_path else None


_FOLDERS = "app apps cmd config db docs internal lib packages pkg scripts src test tests".split()
