"""The plugin's files. `python -m jamwai_claude_code.plugin .` writes the repository's copy."""

import sys
from pathlib import Path

from jamwai_core import __version__
from jamwai_protocols import instructions
from jamwai_protocols.host_kit.installation import hook_group
from jamwai_protocols.host_kit.json_files import json_text

from .adapter import GUARDED_TOOLS, OUR_TOOLS

_DESCRIPTION = "Long-term memory in Thai and English, kept on this machine"
_OURS = f"{OUR_TOOLS[0]}.*"
# PostToolBatch reports all calls of a step at once, so PostToolUse only shows what our tools did.
_EVENTS = {
    **dict.fromkeys(("SessionStart", "SubagentStart", "UserPromptSubmit", "UserPromptExpansion")),
    "PreToolUse": f"^(?:{'|'.join([*GUARDED_TOOLS, _OURS])})$",
    "PostToolUse": _OURS,
    **dict.fromkeys(("PostToolUseFailure", "PostToolBatch", "Stop", "PostCompact", "SessionEnd")),
}


def marketplace(source: str) -> str:
    """Return a `marketplace.json` that lists the plugin in this folder."""
    listed = [{"name": "jamwai", "source": source, "description": _DESCRIPTION}]
    return json_text(
        {
            "name": "jamwai",
            "owner": {"name": "Jamwai"},
            "metadata": {"description": _DESCRIPTION},
            "plugins": listed,
        }
    )


def _command(name: str) -> str:
    description, hint = instructions.COMMANDS[name]
    head = [f"name: {name}", f'description: "{description}"']
    if hint:
        head.append(f'argument-hint: "{hint}"')
    head.append("disable-model-invocation: true")
    return "\n".join(["---", *head, "---", instructions.command_body(name)])


def files(hook: list[str] | str, server: list[str]) -> dict[str, str]:
    """Return the text of each of the plugin's files, by its path in the plugin."""
    # With `args`, no shell is used.
    line = {"command": hook} if isinstance(hook, str) else {"command": hook[0], "args": hook[1:]}
    hooks = {name: [hook_group(tools, {**line, "timeout": 5})] for name, tools in _EVENTS.items()}
    about = {
        "name": "jamwai",
        "version": __version__,
        "description": _DESCRIPTION,
        "author": {"name": "Jamwai"},
        "license": "MIT",
    }
    commands = {f"commands/{name}.md": _command(name) for name in instructions.COMMANDS}
    return {
        ".claude-plugin/plugin.json": json_text(about),
        "hooks/hooks.json": json_text({"hooks": hooks}),
        ".mcp.json": json_text(
            {
                "mcpServers": {
                    "jamwai": {"command": server[0], "args": server[1:], "alwaysLoad": True}
                }
            }
        ),
        **commands,
    }


def repository_files() -> dict[str, str]:
    """Return the files of the repository's copy, which finds Jamwai through `launch.py`."""
    launch = ["python3", "${CLAUDE_PLUGIN_ROOT}/launch.py"]
    # A shell line, as other hosts drop `args`, and `python3` would then run the payload.
    hook = 'python3 "${CLAUDE_PLUGIN_ROOT}/launch.py" hook'
    own = {
        f"hosts/claude_code/plugin/{name}": text
        for name, text in files(hook, [*launch, "mcp"]).items()
    }
    return {".claude-plugin/marketplace.json": marketplace("./hosts/claude_code/plugin"), **own}


if __name__ == "__main__":
    for name, text in repository_files().items():
        path = Path(sys.argv[1], name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")
