"""The file that Gemini CLI takes a path to mean, after its hooks have run. On the warm path."""

from __future__ import annotations

import os

_MOST_FOLDERS = 500  # Gemini searches 50, but does not count those that git ignores
_UNSEARCHED = (".git", "node_modules")


def corrected(path: str, root: str, *, searches: bool) -> list[str]:
    """Return the files that a tool's path may mean.

    Gemini drops a leading `@`. If it `searches`, a relative path that does not exist means any
    file of the project whose path ends so.
    """
    path = path.replace("\0", "")
    if not (path and root) or os.path.exists(os.path.join(root, path)):
        return [path]
    first_folder = path.replace("\\", "/").partition("/")[0]
    if path.startswith("@") and not os.path.exists(os.path.join(root, first_folder)):
        path = path[1:].lstrip("/\\") or path
    if not searches or os.path.isabs(path) or os.path.exists(os.path.join(root, path)):
        return [path]
    return _ending_with(path.replace("\\", "/"), root) or [path]


def _ending_with(ending: str, root: str) -> list[str]:
    """Search the shallowest folders first."""
    name, found, folders = ending.rpartition("/")[2], [], [""]
    for folder in folders:
        try:
            with os.scandir(os.path.join(root, folder)) as listing:
                entries = list(listing)
        except OSError:
            continue
        for entry in entries:
            path = folder + entry.name
            if not entry.is_dir(follow_symlinks=False):
                if entry.name == name and path.endswith(ending):
                    found.append(path)
            elif entry.name not in _UNSEARCHED and len(folders) < _MOST_FOLDERS:
                folders.append(f"{path}/")
    return found
