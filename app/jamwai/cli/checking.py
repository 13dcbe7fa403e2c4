"""`jamwai check`. It does not load typer or the store, so that it runs with few packages."""

import os
import sys
from collections.abc import Iterator

from jamwai_core import messages
from jamwai_core.errors import JamwaiError
from jamwai_core.projects import repository
from jamwai_core.text.normal import one_line
from jamwai_operations import checking
from jamwai_operations.checking import Checked, CheckResult

from .output import emit, terminal_language

CLEAN, BROKEN, UNCHECKED = 0, 1, 2
_LONGEST_MESSAGE = 500


def main(arguments: list[str]) -> int:
    """Run the command, and return its status."""
    from argparse import ArgumentParser

    parser = ArgumentParser("jamwai check", add_help=False, allow_abbrev=False)
    parser.add_argument("--staged", action="store_true")
    parser.add_argument("--since", metavar="REF")
    parser.add_argument("--message-file", metavar="F")
    parser.add_argument("--json", action="store_true", dest="as_json")
    return run(**vars(parser.parse_args(arguments)))


def run(*, staged: bool, since: str | None, message_file: str | None, as_json: bool) -> int:
    """Check a change, print what was found, and return the status."""
    language = terminal_language() or "en"
    try:
        result = checking.check(
            os.getcwd(), staged=staged, since=since, message_file=message_file, language=language
        )
    except Exception as error:  # noqa: BLE001  (entry point; status 1 would say that a rule is broken)
        is_ours = isinstance(error, JamwaiError)
        cause = (
            messages.render(error.message, language) if isinstance(error, JamwaiError) else error
        )
        print(one_line(f"jamwai: {cause if is_ours else repr(error)}"), file=sys.stderr)
        return UNCHECKED
    emit(result, _lines(result, message_file), as_json=as_json)
    if not as_json and (summary := _summary(result, language)):
        print(one_line(summary), file=sys.stderr)
    return BROKEN if result["results"] else CLEAN


def _lines(result: Checked, message_file: str | None) -> Iterator[str]:
    place = repository.locate(os.getcwd())
    top = os.path.relpath(place.tree) if place else "."
    levels = (
        ("", "error", result["results"]),
        ("warning: ", "warning", result["warnings"]),
        ("note: ", "notice", result["excused"]),
    )
    for prefix, level, found in levels:
        for own in found:
            said = one_line(own["message"], _LONGEST_MESSAGE)
            # An editor looks for a path from the folder in which the command ran.
            is_given = own["path"] == message_file
            path = one_line(own["path"] if is_given else os.path.relpath(f"{top}/{own['path']}"))
            # A line that begins with `::` would be a command to GitHub Actions.
            yield f"{'./' if path.startswith(':') else ''}{path}:{own['line']}: {prefix}{said}"
            if os.environ.get("GITHUB_ACTIONS") == "true":
                yield _annotation(level, own, said)


def _annotation(level: str, found: CheckResult, said: str) -> str:
    file = found["path"].translate({ord(own): f"%{ord(own):02X}" for own in "%\r\n:,"})
    return f"::{level} file={file},line={found['line']},title=Jamwai::{said.replace('%', '%25')}"


def _summary(result: Checked, language: str) -> str:
    if broken := [own["file"] for own in result["results"] if own["rule"] != "publish"]:
        return messages.text("checking.way_through", language, file=os.path.basename(broken[0]))
    key = "checking.clean" if result["guards"] else "checking.no_guards"
    return "" if result["results"] else messages.text(key, language, guards=result["guards"])
