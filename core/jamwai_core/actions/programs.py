"""What is known of particular programs: which start another, and which files they change."""

import re
from collections.abc import Iterable, Iterator, Sequence

from . import spellings
from .spellings import Words, is_flag

# Programs that run the command which follows their own options.
_WRAPPERS = frozenset(
    "builtin caffeinate command corepack cross-env doas env exec ionice nice nohup setsid stdbuf"
    " sudo time timeout watch xargs".split()
)
# These start a tool or a script too, but are often the approved way to, so guards tell them apart.
_RUNNERS = frozenset(
    "bun run|bun x|bundle exec|bunx|node|npm exec|npx|pipenv run|pipx run|pnpm dlx|pnpm exec"
    "|pnpx|poetry run|python|uv run|uvx|yarn dlx|yarn exec".split("|")
)
_SCRIPT_RUNNERS = ("npm", "pnpm", "yarn", "bun")  # `npm run build` counts as `npm build` too
_SHELLS = ("bash", "sh", "zsh", "dash", "ksh")
_PYTHON = re.compile(r"python[\d.]*|py")
_IN_PLACE = re.compile(r"--in-place|-[0Enprsuwz]*i")
_FIELD = re.compile(r"%%|%[-\d.]*[a-z]")
# Programs that change no file, unless their output is redirected.
_ONLY_LOOKING = frozenset(
    "[ basename cat cd cut date df diff dirname du echo env false file grep head jq less ls nl ps"
    " printf pwd realpath rg sleep stat tail test tr tree true type uniq wc which whoami".split()
)
# One of these words is in every command that `files_changed` finds a file in.
WRITERS = frozenset(
    "checkout cp dd delete install ln mv perl restore rm rmdir rsync sed shred sponge tee touch"
    " truncate unlink".split()
)
_ONLY_LOOKING_GIT = frozenset(
    "add blame branch describe diff fetch grep log ls-files push remote rev-parse show status"
    " tag".split()
)


def name_of(path: str) -> str:
    """Return a program's name, without its folder."""
    return re.split(r"[/\\]", path)[-1].removesuffix(".exe")


def _read(words: Sequence[str]) -> Words:
    return spellings.shipped().read(tuple(words))


def without_interpreter(words: tuple[str, ...]) -> tuple[str, ...]:
    """Return `pip …` for `python -m pip …`, which is only another spelling of it."""
    return words[2:] if _PYTHON.fullmatch(words[0]) and words[1:3] == ("-m", "pip") else words


def started_by(words: Sequence[str]) -> tuple[list[str], bool]:
    """Return the command that this one starts, if any, and whether it does so as a runner."""
    if words[0] == "find":
        starts = (place for place, word in enumerate(words) if word in ("-exec", "-execdir"))
        return list(words[next(starts, len(words)) + 1 :]), False
    read = _read(words)
    program, places = read.program, [operand.place for operand in read.operands]
    first = words[places[0]] if places else ""
    if program in _WRAPPERS:
        only_looks = program == "command" and words[1] in ("-v", "-V") if places else False
        rest = places[1:] if program == "timeout" else places  # after its duration
        return list(words[rest[0] :]) if rest and not only_looks else [], False
    if f"{program} {first}" in _RUNNERS or read.command in _RUNNERS - {program}:
        return list(words[places[1] :]) if places[1:] else [], True
    if other := _other_form(read, words):
        return other, first == "run"
    if (program in _RUNNERS or program in _SHELLS) and places:
        takes_code = any(re.fullmatch(r"-[a-z]*c[a-z]*|-e", word) for word in words[: places[0]])
        is_runner = program not in _SHELLS and first != "pip"
        return [] if takes_code else list(words[places[0] :]), is_runner
    return [], False


def _other_form(read: Words, words: Sequence[str]) -> list[str]:
    """Return the same program's command that this one amounts to, if there is one."""
    program, operands = read.program, read.operands
    if read.command == "terraform apply" and "-destroy" in read.flags:
        return [program, "destroy"]
    if program not in _SCRIPT_RUNNERS or not operands[1:]:
        return []
    after = words[operands[1].place :]
    if operands[0].text == "workspace":
        return [program, *after[1:]]
    script = _read([program, after[0]])
    is_built_in = script.command != program and not script.about.get("script")
    return [program, *after] if operands[0].text == "run" and not is_built_in else []


def scripts_in(commands: Iterable[Sequence[str]], stdin: str | None) -> Iterator[str]:
    """Yield the text that `bash -c`, `eval` and a shell that reads its input would run."""
    for program, *arguments in commands:
        if program == "eval":
            yield " ".join(arguments)
        elif program in _SHELLS:
            for place, word in enumerate(arguments):
                if re.fullmatch(r"-[a-z]*c[a-z]*", word):
                    yield next((text for text in arguments[place:] if not is_flag(text)), "")
                    break
            else:
                if stdin and ("-s" in arguments or all(map(is_flag, arguments))):
                    yield stdin


def printed_by(words: Sequence[str], stdin: str | None) -> str | None:
    """Return what a command prints, if that can be told without running it."""
    match words:
        case ["cat"] | ["cat", "-"] | ["tee", *_]:
            return stdin
        case ["echo", "-e" | "-ne" | "-en", *texts]:
            return " ".join(texts).replace("\\n", "\n")
        case ["printf", "--", form, *texts] | ["printf", form, *texts]:
            return _formatted(form, texts).replace("\\n", "\n")
        case ["echo", "-n", *texts] | ["echo", *texts]:
            return " ".join(texts)
    return None


def _formatted(form: str, texts: Sequence[str]) -> str:
    """Fill in a format of `printf`, which is used again until every text has its place."""
    left, pieces = list(reversed(texts)), list[str]()
    while True:
        before = len(left)
        pieces.append(
            _FIELD.sub(lambda field: "%" if field[0] == "%%" else left.pop() if left else "", form)
        )
        if len(left) in (0, before):
            return "".join(pieces)


def folder_of(words: Sequence[str]) -> str:
    """Return where a command's own option makes it work."""
    return "/".join(_read(words).values_of("folder")[-1:]) if words else ""


def only_looks(words: Sequence[str]) -> bool:
    """Return whether a command is known to change no file of the working tree by itself."""
    if words[0] == "git":
        verb, *rest = [own.text for own in _read(words).operands] or [""]
        return verb in _ONLY_LOOKING_GIT or (verb == "stash" and rest[:1] in (["list"], ["show"]))
    if words[0] in ("sed", "find"):
        return not any(_IN_PLACE.match(word) or word == "-delete" for word in words)
    return words[0] in _ONLY_LOOKING or words[0] in _WRAPPERS


def files_changed(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the files that a command writes, and the files or folders that it takes away."""
    if not words or (read := _read(words)).idle_flags:
        return [], []
    command, files = read.command, read.arguments
    if command in ("rm", "rmdir", "unlink", "shred", "git rm"):
        return [], [] if "--cached" in read.flags else files
    if command in ("mv", "git mv", "cp", "ln", "install", "rsync") and files:
        folders = [value for option, value in read.values if option == "--target-directory"]
        *sources, target = [*files, *folders[:1]]
        inside = [f"{target}/{name_of(source.rstrip('/'))}" for source in sources]
        is_folder = "." not in name_of(target).strip(".")
        return [target, *(inside if is_folder else ())], sources if command.endswith("mv") else []
    if command == "dd":
        return [word.removeprefix("of=") for word in files if word.startswith("of=")], []
    return _edited(read, words), []


def _edited(read: Words, words: Sequence[str]) -> list[str]:
    command, files = read.command, read.arguments
    if command in ("sed", "perl") and any(map(_IN_PLACE.match, words[1:])):
        given_apart = command == "sed" and read.flags & {"--expression", "--file"}
        return [name for name in files if name][0 if given_apart else 1 :]
    if command == "git checkout":
        after_revision = [] if read.flags & {"-b", "-B", "--orphan"} else files[1:]
        return list(words[words.index("--") + 1 :]) if "--" in words else after_revision
    if command == "git restore":
        return [] if read.flags & {"--staged", "--worktree"} == {"--staged"} else files
    return files if command in ("tee", "touch", "truncate", "sponge") else []
