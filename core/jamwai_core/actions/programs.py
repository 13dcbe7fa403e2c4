"""What is known of particular programs: which start another, and which options take a value."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, takewhile

# Programs that run the command which follows their own options.
_WRAPPERS = frozenset(
    "builtin caffeinate command doas env exec ionice nice nohup setsid stdbuf sudo time timeout"
    " watch xargs".split()
)
# These start a tool or a script too, but are often the approved way to, so guards tell them apart.
_RUNNERS = frozenset(
    "bash|bun run|bun x|bundle exec|bunx|node|npm exec|npx|pipenv run|pipx run|pnpm dlx|pnpm exec"
    "|pnpx|poetry run|python|python3|sh|uv run|uvx|yarn dlx|yarn exec".split("|")
)
_SCRIPT_RUNNERS = ("npm", "pnpm", "yarn", "bun")  # `pnpm run build` is `pnpm build`
_SHELLS = ("bash", "sh", "zsh", "dash", "ksh")
# A program's own options that take the next word as their value.
_VALUED = {
    "aws": "--profile --region --endpoint-url",
    "bun": "--cwd --filter",
    "cargo": "-C -Z --config --manifest-path",
    "doas": "-u",
    "docker": "-H --host --context -f --file -p --project-name --env-file --profile",
    "env": "-u --unset -C --chdir",
    "gh": "-R --repo",
    "git": "-C -c --git-dir --work-tree --namespace",
    "go": "-C",
    "helm": "-n --namespace --kube-context",
    "ionice": "-c -n",
    "kubectl": "-n --namespace --context --kubeconfig",
    "make": "-C --directory -f --file",
    "nice": "-n",
    "npm": "--prefix -w --workspace --registry --loglevel",
    "npx": "-p --package",
    "pnpm": "-C --dir -F --filter",
    "poetry": "-C --directory",
    "rsync": "-e -f --exclude --exclude-from --include --filter",
    "stdbuf": "-i -o -e",
    "sudo": "-u --user -g --group -h --host -p --prompt -C -D -R -T -U",
    "timeout": "-s --signal -k --kill-after",
    "uv": "--directory --project -p --python --with --extra --group",
    "watch": "-n --interval",
    "xargs": "-I -n -P -L -d -E -s -a",
    "yarn": "--cwd",
}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_IN_PLACE = re.compile(r"--in-place|-[0Enprsuwz]*i")


def name_of(path: str) -> str:
    return re.split(r"[/\\]", path)[-1].removesuffix(".exe")


def is_flag(word: str) -> bool:
    return word.startswith("-") and word not in ("-", "--")


def operands(words: Sequence[str]) -> Iterator[int]:
    """Yield the places of the arguments that are neither an option nor an option's value."""
    valued = _VALUED.get(words[0], "").split()
    for place, word in enumerate(words[1:], 1):
        is_value = words[place - 1] in valued or (words[place - 1] == "-j" and word.isdigit())
        is_setting = words[0] in ("make", "env", "sudo") and _ASSIGNMENT.match(word)
        is_toolchain = words[0] == "cargo" and word.startswith("+")
        if not (is_flag(word) or word == "--" or is_value or is_setting or is_toolchain):
            yield place


def started_by(words: Sequence[str]) -> tuple[list[str], bool]:
    """Return the command that this one starts, if any, and whether it does so as a runner."""
    program, places = words[0], list(operands(words))
    first = words[places[0]] if places else ""
    if program == "find":
        start = next(
            (place for place, word in enumerate(words) if word in ("-exec", "-execdir")), 0
        )
        return list(words[start + 1 :]) if start else [], False
    if program in _WRAPPERS:
        only_looks = program == "command" and words[1:2] in (("-v",), ("-V",))
        rest = places[1:] if program == "timeout" else places  # after its duration
        return list(words[rest[0] :]) if rest and not only_looks else [], False
    if f"{program} {first}" in _RUNNERS:
        return list(words[places[1] :]) if places[1:] else [], True
    if program in _SCRIPT_RUNNERS and first == "run":
        return [program, *words[places[0] + 1 :]], True
    if program in _RUNNERS and places and "-c" not in words[: places[0]]:
        return list(words[places[0] :]), True
    return [], False


def scripts_in(commands: Iterable[Sequence[str]]) -> Iterator[str]:
    """Yield the text that `bash -c` and `eval` would run as shell."""
    for program, *arguments in commands:
        if program == "eval":
            yield " ".join(arguments)
        elif program in _SHELLS:
            for place, word in enumerate(arguments):
                if re.fullmatch(r"-[a-z]*c[a-z]*", word):
                    yield next((one for one in arguments[place:] if not one.startswith("-")), "")
                    break


def _value(words: Sequence[str], *options: str) -> str:
    return next((value for word, value in pairwise(words) if word in options), "")


def folder_of(words: Sequence[str]) -> str:
    """Return where a command's own option makes it work."""
    return _value(words[:3], "-C") if words[:1] == ("git",) else ""


def files_changed(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the files that a command writes, and the files or folders that it takes away."""
    if not words:
        return [], []
    program, files = words[0], [words[place] for place in operands(words)]
    if program == "git" and files and files[0] in ("rm", "mv", "restore", "checkout"):
        program, files = f"git {files[0]}", files[1:]
    flags = [word for word in words if is_flag(word)]
    if program in ("rm", "rmdir", "unlink", "shred", "git rm") and "--cached" not in flags:
        return [], files
    if program in ("mv", "git mv", "cp", "ln", "install", "rsync") and files:
        target = _value(words, "-t", "--target-directory") if program != "rsync" else ""
        *sources, target = [*(one for one in files if one != target), target] if target else files
        inside = [f"{target}/{name_of(source.rstrip('/'))}" for source in sources]
        is_folder = "." not in name_of(target).strip(".")
        return [target, *(inside if is_folder else ())], sources if program.endswith("mv") else []
    if program == "dd":
        return [word.removeprefix("of=") for word in files if word.startswith("of=")], []
    return _edited(program, files, flags, words), []


def _edited(program: str, files: list[str], flags: list[str], words: Sequence[str]) -> list[str]:
    if program in ("sed", "perl") and any(map(_IN_PLACE.match, flags)):
        given_apart = any(flag.startswith(("--expression=", "--file=")) for flag in flags)
        return [one for one in files if one][0 if given_apart else 1 :]
    if program == "git checkout":
        after_revision = [] if {"-b", "-B", "--orphan"} & set(flags) else files[1:]
        return list(words[words.index("--") + 1 :]) if "--" in words else after_revision
    if program == "git restore":
        return [] if flags in (["--staged"], ["-S"]) else files
    if program == "find" and ("-delete" in flags or _value(words, "-exec") == "rm"):
        return list(takewhile(lambda word: not is_flag(word), words[1:]))
    return files if program in ("tee", "touch", "truncate", "sponge") else []
