"""What git says has changed: in the working tree, on a branch, and in commits.

A function here returns None if git gave no answer in time.
"""

import codecs
import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from itertools import pairwise
from typing import NamedTuple

from .repository import Place, git, git_output

ABSENT = "absent"  # in place of the hash of a file that is not there
_RECENT_MOVES = 100  # entries of the reflog
_OWN_COMMIT = re.compile(r"commit(?: \((?:amend|initial)\))?:")
_RAW = re.compile(r":\d+ \d+ (\w+) \w+ \w\d*\0([^\0]*)\0")
_INDEX = re.compile(r"\nindex (\w+)\.\.(\w+)")
# A file over the threshold is shown as binary, and is not compared line by line.
_DIFFING = ("-c", "core.quotepath=off", "-c", "core.bigFileThreshold=1m")
_PLAIN = ("--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/")
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10}


class StatusEntry(NamedTuple):
    """A file that differs from the last commit."""

    committed: str  # the hash of its committed text, or ABSENT
    is_staged: bool = False
    is_tracked: bool = True


class WorkingTree(NamedTuple):
    """What `git status` shows."""

    head: str  # empty before the first commit
    files: dict[str, StatusEntry]
    has_conflicts: bool


@dataclass
class FileDiff:
    """What a commit or a diff does to one file."""

    path: str
    existed: bool = True
    is_binary: bool = False  # or too large to be compared
    added: list[tuple[str, int]] = field(default_factory=list)  # each line with its number
    lost: Counter[str] = field(default_factory=Counter)  # lines that it no longer has, stripped
    unread: tuple[str, str] | None = None  # its blobs before and after, if it is not plain UTF-8


class Commit(NamedTuple):
    """A commit, with what it changes."""

    hash: str
    time: float
    message: str
    files: list[FileDiff]


def blob_hash(data: bytes) -> str:
    """Return the name that git gives these bytes."""
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def _text(place: Place, arguments: Sequence[str], seconds: float) -> str | None:
    output = git_output(place, arguments, seconds)
    return None if output is None else output.decode(errors="replace")


def _hash_or_absent(name: str) -> str:
    return name if name.strip("0") else ABSENT


def status(place: Place, seconds: float) -> WorkingTree | None:
    """Return the files that differ from the last commit. Git takes no lock for this."""
    options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "-uall")
    output = _text(
        place, ("--no-optional-locks", "status", *options, "--ignore-submodules=dirty"), seconds
    )
    if not output:
        return None
    head, files, has_conflicts = "", dict[str, StatusEntry](), False
    for row in output.split("\0"):
        if row.startswith("# branch.oid ") and "(" not in row:
            head = row.split()[2]
        elif row.startswith("? ") and not row.endswith("/"):  # that would be another repository
            files.setdefault(row[2:], StatusEntry(ABSENT, is_tracked=False))
        elif row[:1] in _FIELDS_BEFORE_PATH:
            *fields, path = row.split(" ", _FIELDS_BEFORE_PATH[row[0]])
            files[path] = StatusEntry(_hash_or_absent(fields[-2]), fields[1][0] != ".")
            has_conflicts |= row[0] == "u"
    return WorkingTree(head, files, has_conflicts)


def committed_here(place: Place, since: str, seconds: float) -> dict[str, str]:
    """Return the files in the commits that were made in this checkout after HEAD was at `since`.

    What a pull, a merge or a rebase brought is not among them. Each comes with its earlier hash.
    """
    moves = git(place, "reflog", f"-{_RECENT_MOVES}", "--format=%H %gs", seconds=seconds) or ""
    made = ""  # each commit with the one before it, so that an amended one counts only for its news
    for move, earlier in pairwise([*moves.splitlines(), ""]):
        commit, _, how = move.partition(" ")
        if commit == since:
            break
        if _OWN_COMMIT.match(how):
            made += f"{commit} {earlier.partition(' ')[0]}".strip() + "\n"
    listing = ("diff-tree", "--stdin", "--root", "-r", "-z", "--no-abbrev", "--no-renames")
    output = (git_output(place, listing, seconds, made.encode()) or b"") if made else b""
    found = _RAW.findall(output.decode(errors="replace"))
    return {path: _hash_or_absent(earlier) for earlier, path in found}


def blobs(place: Place, names: Sequence[str], seconds: float) -> dict[str, bytes]:
    """Return those of some blobs that git has. Each is named by its hash, or as `HEAD:path`."""
    asked = [name for name in dict.fromkeys(names) if name not in ("", ABSENT) and "\n" not in name]
    given = "\n".join([*asked, ""]).encode(errors="replace")
    listing = ("cat-file", "--batch=%(objectsize)")
    output = BytesIO(git_output(place, listing, seconds, given) or b"" if asked else b"")
    found = {ABSENT: b""}
    for name in asked:
        if (size := output.readline().strip()).isdigit():
            found[name] = output.read(int(size) + 1)[:-1]
    return found


def are_committed(place: Place, paths: Sequence[str], seconds: float) -> set[str] | None:
    """Return those of the files and folders that the last commit holds."""
    listing = ("--literal-pathspecs", "ls-tree", "-z", "--name-only", "HEAD", "--", *paths)
    output = _text(place, listing, seconds)
    return None if output is None else set(output.split("\0"))


def are_ignored(place: Place, paths: Sequence[str], seconds: float) -> set[str]:
    """Return those of the paths that git ignores. One that is gone may have been a folder."""
    asked = (*paths, *(f"{path}/" for path in paths))
    output = _text(place, ("-c", "core.quotepath=off", "check-ignore", "--", *asked), seconds) or ""
    return {_unquoted(line).rstrip("/") for line in output.splitlines()}


def default_branch(place: Place, seconds: float) -> str | None:
    """Return the reference of the branch that others start from, such as `origin/main`."""
    names = [
        f"refs/{kind}/{name}"
        for name in ("main", "master", "trunk")
        for kind in ("heads", "remotes/origin")
    ]
    listing = ("for-each-ref", "--format=%(refname) %(symref)", "refs/remotes/origin/HEAD", *names)
    found = dict(
        line.partition(" ")[::2]
        for line in (git(place, *listing, seconds=seconds) or "").splitlines()
    )
    name = found.get("refs/remotes/origin/HEAD") or next(filter(found.__contains__, names), None)
    return name and name.removeprefix("refs/heads/").removeprefix("refs/remotes/")


def changed_since_fork(place: Place, base: str, seconds: float) -> list[str] | None:
    """Return the files that commits have changed since this branch left another."""
    listing = ("diff", "--name-only", "-z", "--no-renames", f"{base}...HEAD", "--")
    output = _text(place, listing, seconds)
    return None if output is None else [path for path in output.split("\0") if path]


def commits(
    place: Place, selection: Sequence[str], seconds: float, *, with_lines: bool
) -> list[Commit] | None:
    """Return the commits that options of `git log` select, newest first and without merges."""
    detail = diff_options(with_lines=with_lines)
    listing = (
        *_DIFFING,
        "log",
        "--no-merges",
        "--no-show-signature",
        "--format=%x00%H %ct%n%B%x00",
        *detail,
        *selection,
        "--",
    )
    if (output := _text(place, listing, seconds)) is None:
        return None
    found = []
    for head, body in re.findall(
        r"(?s)(?:^|(?<=\n))\0(\w+ \d+\n[^\0]*)\0(.*?)(?=\n\0\w+ \d+\n|\Z)", output
    ):
        first, _, message = head.partition("\n")
        files = parse_diff(body, with_lines=with_lines)
        found.append(Commit(first.split()[0], float(first.split()[1]), message.strip(), files))
    return found


def changed_together(
    place: Place, commits: Sequence[Commit], seconds: float
) -> dict[str, list[str]]:
    """Return for each commit that was made on a branch the files that the branch has changed.

    A branch is what one merge brought into the default branch, or what is not merged yet.
    """
    base = default_branch(place, seconds) or "HEAD"
    listing = git(place, "rev-list", "--parents", base, "HEAD", "--", seconds=seconds) or ""
    parents = {row[0]: row[1:] for row in map(str.split, listing.splitlines())}
    tips = (git(place, "rev-parse", base, "HEAD", seconds=seconds) or "").split()
    main_line = tips[:1]
    while main_line and parents.get(main_line[-1]):
        main_line.append(parents[main_line[-1]][0])
    seen, files, together = set(main_line), {own.hash: own.files for own in commits}, {}
    for waiting in (*(parents.get(own, [])[1:] for own in reversed(main_line)), tips[1:]):
        paths: list[str] = []
        while waiting:
            if (commit := waiting.pop()) not in seen:
                seen.add(commit)
                waiting += parents.get(commit, ())
                paths += [file.path for file in files.get(commit, ())]
                together[commit] = paths
    return together


def diff_options(*, with_lines: bool) -> tuple[str, ...]:
    """Return the options by which git lists changes for `parse_diff`."""
    return (
        ("-p", "-U0", "--find-renames", *_PLAIN)
        if with_lines
        else ("--name-status", "--no-renames")
    )


def parse_diff(listing: str, *, with_lines: bool) -> list[FileDiff]:
    """Return the files in git's list of changes."""
    return list(_parse_patch(listing) if with_lines else _parse_names(listing))


def _parse_names(listing: str) -> Iterator[FileDiff]:
    for letter, _, path in (line.partition("\t") for line in listing.split("\n")):
        if path:
            yield FileDiff(_unquoted(path), existed=letter != "A")


def _unquoted(path: str) -> str:
    if not path.startswith('"'):
        return path
    return codecs.escape_decode(path[1:-1].encode())[0].decode(errors="replace")


def _parse_patch(patch: str) -> Iterator[FileDiff]:
    """Yield the files of a patch without context. A rename is a removal and a new file."""
    for section in f"\n{patch}".split("\ndiff --git ")[1:]:
        head, *hunks = section.split("\n@@ ")
        names = head.partition("\n")[0]
        moved = dict(re.findall(r"(?m)^rename (from|to) (.*)", head))
        path = _unquoted(moved["to"]) if moved else _unquoted(names[len(names) // 2 + 1 :])[2:]
        if moved:
            yield FileDiff(_unquoted(moved["from"]))
        diff = FileDiff(
            path,
            not (moved or "\nnew file mode" in head),
            "\nBinary files " in head or "\0" in section,
        )
        if not diff.is_binary:
            diff.lost.update(text.strip() for hunk in hunks for text in _marked(hunk, "-"))
            diff.added = list(_added_in(hunks, diff.lost))
        if (diff.is_binary or "\ufffd" in section) and (index := _INDEX.search(head)):
            diff.unread = _hash_or_absent(index[1]), _hash_or_absent(index[2])
        yield diff


def _added_in(hunks: Sequence[str], removed: Counter[str]) -> Iterator[tuple[str, int]]:
    """Yield the lines that a file gains. One that is moved or indented is taken off `removed`."""
    for hunk in hunks:
        first = int(hunk.split(maxsplit=2)[1].lstrip("+").partition(",")[0])
        for number, text in enumerate(_marked(hunk, "+"), first):
            if removed.get(text.strip()):
                removed[text.strip()] -= 1
            else:
                yield text, number


def _marked(hunk: str, mark: str) -> Iterator[str]:
    lines = (line for line in hunk.split("\n")[1:] if line.startswith(mark))
    return (line[1:].removesuffix("\r").removeprefix("\ufeff") for line in lines)
