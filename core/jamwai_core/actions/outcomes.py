"""Whether a command's output shows a failure, for when a pipe hides its status."""

import re


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.M)


# Colours, and the lines of passed tests, whose names can say anything.
_NOISE = _any_of(r"\x1b\[[\d;]*m|\r", r"^[ \t]*(?:[✓✔√]|PASS\b|--- PASS|ok \d).*|^.* PASSED\b.*")
# What the common compilers, linters, test runners and build tools print when they fail.
_FAILED = _any_of(
    r"(?<![\d.])[1-9]\d* (?:tests? |examples?, [1-9]\d* )?(?:failed|failing|failures?)\b",
    r"(?<![\d.])[1-9]\d* (?:errors?|issues?|offenses?)\b(?! (?:fixed|corrected|ignored))"
    r"(?! \(\d+ fixed, 0 remaining| detected, \d+ offenses? corrected$)",
    r"(?<!expected )\b(?:[Ff]ailures?|[Ff]ailed|[Ee]rrors?)[:=] *[1-9]",
    r"^\W{0,6}(?:FAIL(?:ED|URES?)?|BUILD FAIL(?:ED|URE)|ERRORS?(?= =)|not ok)(?!\w)",
    r"^\W{0,4}fail [1-9]|\.{3,}Failed$|test result: FAILED|\brun failed\b",
    r"^\W{0,4}Failed to compile|\bBuild (?:failed|FAILED)|too many warnings",
    r"^\S+[:(]\d+(?:[:,]\d+)?\)?(?::| -) (?:fatal )?error\b|^\s*\d+:\d+\s+error\s",
    r"^\S+\.(?:go|py):\d+:\d+: (?!note|warning)\S|\^-* ?\^? SC\d{4}\b",
    r"^g?make(?:\[\d+\])?: \*\*\*|^npm (?:ERR!|error)|ELIFECYCLE|ERR_PNPM_",
    r"^error Command failed|^error: script .* exited|^Segmentation fault",
    r"^Would reformat|would be reformatted|Code style issues found|^Diff in ",
    r"^\S*sh: .*(?:not found|No such file or directory)",
)
# A test may log one of these and still pass, so they count only without a summary that says so.
_ERROR = _any_of(
    r"^(?:\S+: )?(?:fatal |[A-Z]\w*)?[Ee]rror(?:\[\w+\]| \w+\d+)?:|^\[ERROR\] ",
    r"^Traceback \(most recent|^panic: |\bexit(?:ed with)? (?:code|status) [1-9]",
)
_PASSED = _any_of(r"\b[1-9]\d* (?:passed|passing)\b|^OK\b|^ok\s|BUILD SUCCESS|\b0 failures\b")


def shows_failure(output: str) -> bool:
    """Return whether output reads as that of a build, a linter or a test run that failed."""
    text = _NOISE.sub("", _NOISE.sub("", output))  # a colour may stand before a test's mark
    after_last_pass = _PASSED.split(text)[-1]
    return bool(_FAILED.search(text) or _ERROR.search(after_last_pass))
