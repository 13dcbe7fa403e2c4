"""Which languages' tools a project uses, and which a text is about."""

import re
from contextlib import suppress
from pathlib import Path

# The files that show an ecosystem, and the words that can mean nothing else.
_KNOWN = {
    "javascript": (
        r"package\.json|deno\.json|.*\.[cm]?[jt]sx?",
        "npm pnpm npx yarn eslint jest vitest typescript javascript tsc",
    ),
    "python": (
        r"pyproject\.toml|requirements.*\.txt|.*\.(?:py|ipynb)",
        "python pip uv poetry pytest ruff mypy django fastapi",
    ),
    "go": (r"go\.mod|.*\.go", "golang gofmt golangci-lint goroutine goroutines"),
    "rust": (r"Cargo\.toml|.*\.rs", "rust cargo clippy rustfmt"),
    "ruby": (r"Gemfile|.*\.rb", "ruby rspec rubocop"),
    "jvm": (r"pom\.xml|.*\.(?:gradle|kts?|java)", "java kotlin gradle maven mvn"),
    "php": (r"composer\.json|.*\.php", "php laravel phpunit"),
    "dotnet": (r".*\.(?:sln|csproj|cs)", "dotnet nuget"),
}
_MOST_FOLDERS = 40


def used_in(root: Path) -> set[str]:
    """Look at the root and the folders in it."""
    names: set[str] = set()
    with suppress(OSError):
        entries = sorted(entry for entry in root.iterdir() if not entry.name.startswith("."))
        names.update(entry.name for entry in entries)
        for folder in [entry for entry in entries if entry.is_dir()][:_MOST_FOLDERS]:
            names.update(entry.name for entry in folder.iterdir())
    listing = "\n".join(names)
    return {name for name, (files, _) in _KNOWN.items() if re.search(f"(?m)^(?:{files})$", listing)}


def named_in(text: str) -> set[str]:
    """Return the ecosystems whose tools a text names."""
    words = set(re.findall(r"[a-z-]+", text.lower()))
    return {name for name, (_, own) in _KNOWN.items() if not words.isdisjoint(own.split())}
