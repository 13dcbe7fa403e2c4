"""What in a prompt the user really typed, for every host, live and on import. On the warm path."""

from __future__ import annotations

from jamwai_operations import OUR_REFUSAL, REFUSAL_END

OUR_COMMANDS = (
    "remember recall forget list profile hot-cache link stats distill bootstrap handoff audit"
).split()
_HOSTS_OWN = "clear compact config cost exit help init login logout model plugin quit resume status"
# Context that a host or an editor puts beside the user's words.
_ADDED = (
    r"(?s)<(ide_[\w-]+|system[-_]reminder|hook_context|environment_context|current_datetime"
    r"|user_instructions|session_context|local-command-caveat|jamwai-memory|skill-context|hook_prompt)\b[^>]*>.*?(?:</\1>|\Z)"
)
# A whole message from another agent, or from the host.
_RELAYED = (
    r"(?:[^\n<]{0,80}\bsent a message[^\n<]{0,40}:\s*)?"
    r"<(?:[\w-]+[-_](?:message|notification)|local-command-|bash-|turn_aborted|user_shell_command)"
)
_REFERENCED_FILES = "--- Content from referenced files ---"  # Gemini CLI's, for an `@file`
_REQUEST_HEADING = "\n## My request for Codex:"  # the last section that its editor extension sends


def typed_part(prompt: str) -> str:
    """Return the user's own words, or nothing. A slash command counts, unless it is ours."""
    text = prompt.partition(_REFERENCED_FILES)[0].strip()
    if OUR_REFUSAL in text:
        before, _, rest = text.partition(OUR_REFUSAL)
        after = rest.rpartition(REFUSAL_END)[2] if REFUSAL_END in rest else ""
        text = f"{before.strip().removesuffix('Stop hook feedback:')} {after}".strip()
    if text.startswith("#"):
        text = f"\n{text}".rpartition(_REQUEST_HEADING)[2].strip()
    if "<" in text:
        text = _without_wrappers(text)
    if text.startswith("/"):
        name = text[1:200].split(maxsplit=1)[0] if text[1:200].strip() else ""
        if name.startswith(("jamwai:", "jamwai-")) or name in (*OUR_COMMANDS, *_HOSTS_OWN.split()):
            return ""
    return text


def _without_wrappers(text: str) -> str:
    import re  # few prompts need it

    text = re.sub(_ADDED, "", text).strip()
    if text.startswith("<command-"):  # as a transcript records a slash command
        name, given = (re.search(f"(?s)<command-{tag}>(.*?)</", text) for tag in ("name", "args"))
        words = given[1].strip() if given else ""
        return f"/{name[1].strip().lstrip('/')} {words}" if name and words else ""
    return "" if re.match(_RELAYED, text) else text
