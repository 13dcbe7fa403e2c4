"""The twelve tools as a model sees them. Every character here is paid for in every conversation."""

import re
from typing import Any

from jamwai_core.errors import InvalidInput

Json = dict[str, Any]
SESSION = (
    "jamwai_session"  # added to a call by our own hooks, as a host does not tell its MCP servers
)


def _text(description: str = "") -> Json:
    return {"type": "string", **({"description": description} if description else {})}


def _choice(words: str) -> Json:
    return {"type": "string", "enum": words.split()}


_ID, _FLAG, _TEXTS = (
    {"type": "integer"},
    {"type": "boolean"},
    {"type": "array", "items": {"type": "string"}},
)
_LIMIT = {"type": "integer", "minimum": 1}
_CUES = {
    **_TEXTS,
    "description": "3-6 future requests at which this should come up, in each of the user's languages",
}
_KIND, _SCOPE = _choice("preference lesson fact"), _choice("global project")


def _tool(description: str, required: str = "", **properties: Json) -> Json:
    schema = {
        "type": "object",
        "properties": properties,
        **({"required": required.split()} if required else {}),
    }
    return {"description": description, "inputSchema": schema}


TOOLS = {
    "remember": _tool(
        "Save a lasting preference or fact. Give content, or category + key + value. Always add cues. "
        "Preferences default to global scope, facts to this project.",
        content=_text("One self-contained statement"),
        cues=_CUES,
        kind=_KIND,
        scope=_SCOPE,
        tags=_TEXTS,
        replaces={**_ID, "description": "Id of the memory that this makes outdated"},
        pin={**_FLAG, "description": "Only for a rule that applies to every reply"},
        category=_text(),
        key=_text("A new value for a key replaces the old"),
        value=_text(),
    ),
    "recall": _tool(
        "Search memories, then matching recent interactions, in any language. Use before a large task.",
        query=_text(),
        topic=_text("Same as query"),
        limit=_LIMIT,
        kind=_KIND,
        include_related={**_FLAG, "description": "Follow links"},
    ),
    "get_profile": _tool("Pinned rules, top preferences and latest lessons."),
    "save_lesson": _tool(
        "Save what went wrong and how to do it right, when the user corrects you or a fix was hard to find.",
        "situation mistake correction",
        situation=_text(),
        mistake=_text(),
        correction=_text(),
        cues={**_TEXTS, "description": "Requests or error lines at which this should come up"},
        scope=_SCOPE,
    ),
    "search_history": _tool(
        "Search the user's earlier prompts in this project.", "query", query=_text(), limit=_LIMIT
    ),
    "forget": _tool(
        "Move a memory (#12) or an interaction (i12) to the bin, when the user asks. A memory is restorable for"
        " 7 days.",
        "target_id",
        target_id=_ID,
        type={
            **_choice("preference lesson fact memory interaction"),
            "description": "Needed for an interaction",
        },
    ),
    "memory_stats": _tool("Counts and health of the memory."),
    "get_recent_interactions": _tool(
        "This project's latest interactions.",
        limit=_LIMIT,
        kind=_choice("prompt reply tool_call error summary"),
    ),
    "export_memory": _tool(
        "Write a backup into the exports folder and give its path.",
        includeInteractions=_FLAG,
        filename=_text("name.json"),
    ),
    "update_memory": _tool(
        "Edit a memory, add its cues, act on it, or say how it served.",
        "id",
        id=_ID,
        content=_text(),
        cues=_TEXTS,
        tags=_TEXTS,
        scope=_SCOPE,
        replaces=_ID,
        action=_choice("pin unpin promote demote approve reject restore"),
        feedback=_choice("used confirmed outdated wrong"),
    ),
    "link_memories": _tool(
        "Link two memories, or remove a link. For supersedes, link from the newer.",
        "from_memory_id to_memory_id",
        from_memory_id=_ID,
        to_memory_id=_ID,
        relation_type=_choice(
            "relates_to depends_on supersedes refines contradicts elaborates mentions"
        ),
        remove=_FLAG,
    ),
    "distill": _tool(
        "Smart distill: candidates to judge, possible conflicts, memories that lack cues, and recent prompts."
    ),
}
READ_ONLY = ("recall", "get_profile", "search_history", "memory_stats", "get_recent_interactions")


def checked(name: str, given: Json) -> Json:
    """A model's usual slips are mended: a null, "#12" for 12, one cue without its list."""
    from jsonschema import Draft202012Validator

    if name not in TOOLS:
        raise InvalidInput(f"There is no tool {name}.")
    schema = TOOLS[name]["inputSchema"]
    arguments = {
        key: value
        for key, value in given.items()
        if value is not None and key in schema["properties"]
    }
    for key, value in list(arguments.items()):
        wanted = schema["properties"][key]["type"]
        if wanted == "integer" and (
            number := re.fullmatch(r"([#i]?)(\d{1,18})(?:\.0)?", str(value))
        ):
            arguments[key] = int(number[2])
            if number[1] == "i" and key == "target_id":
                arguments.setdefault("type", "interaction")
        elif wanted == "array" and isinstance(value, str):
            arguments[key] = [value]
    for error in Draft202012Validator(schema).iter_errors(arguments):
        raise InvalidInput(f"{'.'.join(map(str, error.path)) or name}: {error.message[-200:]}.")
    return arguments
