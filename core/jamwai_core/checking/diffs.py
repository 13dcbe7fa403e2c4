"""The change that `check` looks at: the working tree, the index, or the commits since a base."""

import os
import re
from collections import Counter
from dataclasses import dataclass, field

from ..decoding import source_text
from ..errors import InvalidInput
from ..guards.changes import added_lines
from ..projects import git_changes, repository
from ..projects.git_changes import Commit, FileDiff
from ..projects.repository import Place, required_git

_SECONDS = 600
_SCISSORS = re.compile(r"(?m)^\S+ -+ >8 -+$")


@dataclass
class ProposedChange:
    """Changed files, with the commits that hold them if there are any yet."""

    files: list[FileDiff]
    commits: list[Commit] = field(default_factory=list)
    beside: list[str] = field(default_factory=list)  # files that changed earlier on the branch
    is_merge: bool = False


def _diff(place: Place, *selection: str, with_lines: bool) -> list[FileDiff]:
    """Run `git diff-index` or `git diff-tree`, which unlike `git diff` never write the index."""
    options = git_changes.diff_options(with_lines=with_lines)
    listing = required_git(place, selection[0], *options, "--text", *selection[1:], "--")
    files = git_changes.parse_diff(listing.decode(errors="replace"), with_lines=with_lines)
    _read_other_encodings(place, files)
    return files


def _read_other_encodings(place: Place, files: list[FileDiff]) -> None:
    """Compare the files whose text a patch cannot show, such as those saved as UTF-16."""
    names = [name for file in files for name in file.unread or ()]
    blobs = git_changes.blobs(place, names, _SECONDS)
    for file in files:
        if file.unread:
            before, after = map(blobs.get, file.unread)
            _compare(file, before or b"", _on_disk(place, file.path) if after is None else after)


def _on_disk(place: Place, path: str) -> bytes:
    file = place.tree / path
    return file.read_bytes() if file.is_file() and not file.is_symlink() else b""


def _compare(file: FileDiff, before: bytes, after: bytes) -> FileDiff:
    old, new = source_text(before) or "", source_text(after)
    file.is_binary = new is None
    file.added = [(line.text, line.number or 1) for line in added_lines(old, new or "")]
    file.lost = Counter(line.text.strip() for line in added_lines(new or "", old))
    return file


def _commit_of(place: Place, name: str) -> str:
    """Return the hash of the commit with a name, or nothing if there is none."""
    asked = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    return repository.git(place, *asked, seconds=_SECONDS) or ""


def is_merging(place: Place) -> bool:
    """Return whether the next commit will conclude a merge."""
    return bool(_commit_of(place, "MERGE_HEAD"))


def message_in(place: Place, text: str) -> str:
    """Return what git will keep of a message file.

    Comments go only if an editor was opened. Where none was, git tells its hooks so.
    """
    options = () if os.environ.get("GIT_EDITOR") == ":" else ("--strip-comments",)
    typed = _SCISSORS.split(text)[0].encode()
    return required_git(place, "stripspace", *options, given=typed).decode().strip()


def uncommitted(place: Place, *, staged: bool, with_lines: bool) -> ProposedChange:
    """Return what is staged, or else all that differs from the last commit.

    During a merge, what the other side brings is left out.
    """
    last = _commit_of(place, "HEAD")
    last = last or required_git(place, "hash-object", "-t", "tree", "--stdin").decode().strip()
    command = ("diff-index", "--cached") if staged else ("diff-index",)
    # Only a patch leaves out a file that has been touched and not changed.
    files = _diff(place, *command, last, with_lines=with_lines or not staged)
    if is_merge := is_merging(place):
        theirs = _diff(place, *command, "MERGE_HEAD", with_lines=with_lines or not staged)
        files = _in_both(files, theirs)
    if not staged:
        listed = required_git(place, "ls-files", "-z", "--others", "--exclude-standard")
        names = filter(None, listed.split(b"\0"))
        files += [_new_file(place, name, with_lines=with_lines) for name in names]
    return ProposedChange(files, is_merge=is_merge)


def _in_both(ours: list[FileDiff], theirs: list[FileDiff]) -> list[FileDiff]:
    new_to_them = {file.path: set(file.added) for file in theirs}
    kept = [file for file in ours if file.path in new_to_them]
    for file in kept:
        file.added = [line for line in file.added if line in new_to_them[file.path]]
    return kept


def _new_file(place: Place, name: bytes, *, with_lines: bool) -> FileDiff:
    data = _on_disk(place, os.fsdecode(name)) if with_lines else b""
    return _compare(FileDiff(name.decode(errors="replace"), existed=False), b"", data)


def earlier_on_branch(place: Place, branch: str | None) -> list[str]:
    """Return the files that this branch has changed since it left the default branch."""
    base = git_changes.default_branch(place, _SECONDS)
    if not base or base.removeprefix("origin/") == branch:
        return []
    return git_changes.changed_since_fork(place, base, _SECONDS) or []


def fork_point(place: Place, base: str) -> tuple[str, str]:
    """Return the base's commit, and the one at which this branch left it."""
    is_shallow = bool(place.common and (place.common / "shallow").exists())
    commit = _commit_of(place, base)
    fork = commit and repository.git(place, "merge-base", commit, "HEAD", seconds=_SECONDS)
    if fork and not (is_shallow and _is_cut(place, fork)):
        return commit, fork
    if is_shallow:
        raise InvalidInput("checking.shallow", base=base)
    raise InvalidInput("checking.unrelated" if commit else "checking.no_base", base=base)


def _is_cut(place: Place, fork: str) -> bool:
    """Return whether the history of a shallow clone ends among the commits after `fork`."""
    return bool(required_git(place, "rev-list", "--max-parents=0", f"{fork}..HEAD", "--"))


def since(place: Place, fork: str, *, with_lines: bool) -> ProposedChange:
    """Return the commits after `fork`, with what they change as a whole."""
    commits = git_changes.commits(place, [f"{fork}..HEAD"], _SECONDS, with_lines=with_lines)
    if commits is None:
        raise InvalidInput("checking.git_failed", cause="git log")
    _read_other_encodings(place, [file for commit in commits for file in commit.files])
    return ProposedChange(
        _diff(place, "diff-tree", "-r", fork, "HEAD", with_lines=with_lines), commits
    )
