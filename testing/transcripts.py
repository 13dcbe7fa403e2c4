"""Small history files for tests to import."""

import json


def transcript(world, *contents, folder=None, name="t"):
    """Write a Claude Code transcript with one row for each content, and return its path."""
    path = world.home / f"{name}.jsonl"
    rows = (
        {
            "type": "assistant" if "tool_use'," in str(content) else "user",
            "sessionId": name,
            "uuid": f"{name}{place}",
            "cwd": str(folder or world.shop),
            "message": {"content": content},
        }
        for place, content in enumerate(contents)
    )
    path.write_text("\n".join(map(json.dumps, rows)))
    return path
