"""Whether a command's output shows a failure, for when a pipe hides its status."""

import re

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# What the common compilers, linters, test runners and build tools print when they fail.
_FAILURE = re.compile(
    "|".join(
        (
            r"(?<![\d.])[1-9]\d* (?:tests? |examples?, [1-9]\d* )?(?:failed|failing|failures?)\b",
            r"(?<![\d.])[1-9]\d* (?:errors?|issues?)\b(?! (?:fixed|suppressed|ignored))"
            r"(?! \(\d+ fixed, 0 remaining)",
            r"\b(?:[Ff]ailures?|[Ff]ailed|[Ee]rrors?)[:=] ?[1-9]",
            r"^\W{0,6}(?:FAIL(?:ED|URES?)?|BUILD FAIL(?:ED|URE)|ERRORS?(?= =)"
            r"|not ok|# fail [1-9]\d*)(?!\w)",
            r"\.{3,}Failed$|test result: FAILED",
            r"^\W{0,4}Failed to compile|\bBuild (?:failed|FAILED)",
            r"^(?:\S+: )?(?:fatal |Syntax|Type|Assertion|Import|ModuleNotFound)?"
            r"[Ee]rror(?:\[\w+\]| \w+\d+)?:",
            r"^\S+[:(]\d+(?:[:,]\d+)?\)?(?::| -) (?:fatal )?error\b",
            r"^\S+\.(?:go|py):\d+:\d+: (?!note|warning)\S",
            r"^\s*\d+:\d+\s+error\s",
            r"^g?make(?:\[\d+\])?: \*\*\*|^npm (?:ERR!|error)|ELIFECYCLE|ERR_PNPM_",
            r"^error Command failed|^error: script .* exited|^Traceback \(most recent|^panic: ",
            r"^Would reformat|would be reformatted|Code style issues found|^Diff in ",
            r"(?:command not found|: not found|No such file or directory)$|^Segmentation fault",
            r"\bexit(?:ed with)? (?:code|status) [1-9]",
        )
    ),
    re.M,
)


def shows_failure(output: str) -> bool:
    """Return whether output reads as that of a build, a linter or a test run that failed."""
    return bool(_FAILURE.search(_COLOUR.sub("", output).replace("\r", "")))
