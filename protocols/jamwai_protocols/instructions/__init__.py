"""The instructions that tell an agent how to use Jamwai, and every host's slash commands."""

from pathlib import Path

LANGUAGES = ("en", "th")
FILE = "memory-protocol.md"
COMMAND_OPENING = "The user ran Jamwai's"
COMMANDS = {
    "remember": ("Save something to long-term memory", "<statement>"),
    "recall": ("Search long-term memory", "<query>"),
    "forget": ("Move a memory to the bin", "<id or description>"),
    "list": ("List the newest memories", "[kind]"),
    "profile": ("Show pinned rules, preferences and lessons", ""),
    "hot-cache": ("Show the memories that each session starts with", ""),
    "link": ("Link two memories", "<id> <id> [relation]"),
    "stats": ("Show the counts and health of the memory", ""),
    "handoff": ("Show where the last session in this project stopped", ""),
    "audit": ("Show which rules were broken lately", "[days]"),
    "distill": ("Review what Jamwai has noticed, and save what lasts", ""),
    "bootstrap": ("Learn this project's README, docs and rule files", ""),
}


def text(language: str = "en") -> str:
    """Return the instructions for the agent in a language."""
    name = FILE if language == "en" else FILE.replace(".md", f".{language}.md")
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def command_body(name: str) -> str:
    """The hook carries the command out, so it works whatever the model does with this."""
    return (
        f'{COMMAND_OPENING} "{name}" command with: $ARGUMENTS\n\n'
        "Jamwai has already carried it out, and the result is in the memory block that came"
        " with this message. "
        "Do what that block asks, then report it briefly in the user's language."
        " If there is no result, use "
        "Jamwai's tools instead, or say that `jamwai doctor` will show what is wrong.\n"
    )
