"""Printing a command's result. `check` uses this without typer."""

import json
import os
import re
import sys
from collections.abc import Iterable, Mapping

from jamwai_core.text.normal import one_line, printable


def emit(result: Mapping[str, object], lines: Iterable[str], *, as_json: bool) -> None:
    """Print a result. Nothing in stored text can move the cursor or be read as markup."""
    if as_json:
        document = json.dumps(result, ensure_ascii=False)
        print(re.sub("[\x7f-\x9f\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", document))
        return
    for line in lines:
        print(printable(line))
    if warning := result.get("warning"):
        print(one_line(str(warning)), file=sys.stderr)
    if "results" in result and (cause := result.get("why_keywords")):
        print(one_line(f"Searched by keywords only. {cause}"), file=sys.stderr)


def terminal_language() -> str | None:
    """Return `th` if the user's locale is Thai, and otherwise None."""
    names = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    return "th" if next(filter(None, names), "").startswith("th") else None
