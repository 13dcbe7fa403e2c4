"""The results of operations as lines for a model, whether it asked by a tool or the user did by a phrase."""

from .rendering import Json, interaction_line, memory_line, safe, sections_line


def _titled(title: str, lines: list[str]) -> list[str]:
    return [title, *lines] if lines else []


def keywords_only(result: Json) -> list[str]:
    return (
        [f"Searched by keywords only. {safe(result['why_keywords'])}"]
        if result.get("semantic") is False
        else []
    )


def saved(result: Json) -> list[str]:
    scope = "global" if result["scope"] == "global" else "this project"
    head = f"#{result['id']} ({result['kind']}, {scope}{', pinned' * result['pinned']}, confidence {result['confidence']})"
    verb = "Reinforced" if result["outcome"] == "reinforced" else "Saved"
    replaced = "".join(f" It replaces #{one}, which no longer holds." for one in result["replaced"])
    similar = [memory_line(memory, 160) for memory in result["similar"][:3]]
    advice = f"Close to these. If it replaces one, call update_memory(id={result['id']}, replaces=that id):"
    return [
        f"{verb} {head}.{replaced}",
        *filter(None, [result.get("warning")]),
        *_titled(advice, similar),
    ]


def memories(result: Json, limit: int = 400) -> list[str]:
    def line(memory: Json) -> str:
        edge = memory.get("via")
        return memory_line(memory, limit) + (
            f" (#{edge['from']} {edge['relation']} #{edge['to']})" if edge else ""
        )

    return [
        *(map(line, result["results"]) if result["results"] else ["No memories."]),
        *keywords_only(result),
    ]


def history(result: Json, limit: int = 200) -> list[str]:
    lines = [interaction_line(item, limit) for item in result["results"]]
    return [*(lines or ["No interactions."]), *keywords_only(result)]


def profile(result: Json) -> list[str]:
    lines = [
        line
        for name in ("pinned", "preferences", "lessons")
        for line in _titled(
            f"{name.title()}:", [memory_line(memory, 240) for memory in result[name]]
        )
    ]
    return [*lines, *filter(None, [sections_line(result["sections"])])] or ["The profile is empty."]


def stats(result: Json) -> list[str]:
    def counts(table: dict[str, int]) -> str:
        return ", ".join(f"{count} {name}" for name, count in table.items() if count) or "none"

    span = f", {result['oldest'][:10]} to {result['newest'][:10]}" if result["oldest"] else ""
    return [
        f"Memories here and global: {result['memories']} ({counts(result['kinds'])}); "
        f"{result['pinned']} pinned, {result['promoted']} promoted.",
        f"By state: {counts(result['states'])}.",
        f"Interactions: {result['interactions']} ({counts(result['interaction_kinds'])}){span}.",
        f"Database: {safe(result['database'])}, {result['bytes']:,} bytes. Last distilled:"
        f" {result['distilled_at'] or 'never'}.",
        "Search: by meaning and keywords."
        if result["semantic"]
        else f"Search: keywords only. {safe(result['why_keywords'])}",
    ]


def distilled(result: Json, *, brief: bool = False) -> list[str]:
    """`brief` fits beside a prompt."""
    most, width = (3, 150) if brief else (30, 300)
    pairs = [
        f"{pair['kind']}? {memory_line(pair['newer'], width // 2)} / {memory_line(pair['older'], width // 2)}"
        for pair in result["conflicts"][: 1 if brief else 15]
    ]
    unfinished = "" if result["distilled"]["finished"] else " More remain: call distill again."
    return [
        f"Distilled {result['distilled']['read']} new interactions.{unfinished}",
        *_titled(
            "Unverified candidates, not memories. Approve or reject each with update_memory:",
            [memory_line(memory, width) for memory in result["results"][:most]],
        ),
        *["More candidates are waiting: call the distill tool."] * (len(result["results"]) > most),
        *_titled("Possibly the same, or in conflict:", pairs),
        *_titled(
            "These have no cues. Add some with update_memory:",
            [memory_line(memory, 200) for memory in ([] if brief else result["without_cues"])],
        ),
        *_titled(
            "Recent prompts. Save any lasting pattern in them:",
            [interaction_line(item, 110 if brief else 200) for item in result["prompts"]],
        ),
    ]
