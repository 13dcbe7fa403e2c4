"""A statement that names the value it gives up, and the one memory that states that value."""

from jamwai_core.memories.memory import Kind, Memory, Origin
from jamwai_core.search import ranking
from jamwai_core.store import Store

from . import statements
from .grammar import grammar
from .utterance import Utterance

_LONGEST_PROMPT = 300


def replaced_by(
    store: Store, statement: str, project: int, *, also_global_from: int | None = None
) -> Memory | None:
    """Return the one memory that states the value which a statement gives up.

    With no match in the project, a global memory will do that was saved from `also_global_from`.
    """
    said, rules = Utterance(statement), grammar()
    outright = rules.find("change", said.text)
    if not (found := outright or rules.find("contrast", said.text)):
        return None
    named = {
        name.rstrip("_"): said.original(*found.span(name))
        for name, value in found.groupdict().items()
        if value
    }

    def terms(text: str) -> set[str]:
        return set(store.analyser.terms(text.lower()))

    old = terms(named["old"])
    new = terms(named.get("new", "")) - old

    def states_it(memory: Memory) -> bool:
        stated = terms(
            rules.without("denied", Utterance(memory.text.replace("`", "").replace('"', "")).text)
        )
        return (
            memory.kind is not Kind.LESSON
            and memory.origin is not Origin.FILE
            and old <= stated
            and not (new and new <= stated)
        )

    holders = [
        memory for memory in ranking.holding_all(store, project, named["old"]) if states_it(memory)
    ]
    own = [memory for memory in holders if memory.project == project]
    wider = also_global_from is not None and statements.scope_of(statement) != "project"
    matches = own or [
        memory for memory in holders if wider and memory.saved_from == also_global_from
    ]
    if len(matches) != 1:
        return None

    def subject(text: str) -> set[str]:
        return (
            terms(rules.without("filler", rules.without("denied", rules.without("reason", text))))
            - old
            - new
        )

    # "The docs site uses bun instead of pnpm" is about something else than "the API uses pnpm".
    ours = subject(
        said.text[: found.start()] + " " + said.text[found.end() :]
        if new
        else said.text[: found.start()]
    )
    theirs = subject(Utterance(matches[0].text).text)
    context = theirs | terms(" ".join(store.analyser.default_cues(matches[0].text)))
    return None if ours and not ours & context and (theirs or not outright) else matches[0]


def statement_in(said: Utterance) -> str | None:
    """Return the sentence of a prompt that announces a change, as against asking for one edit."""
    rules = grammar()
    for start, end in said.sentences() if len(said.source) <= _LONGEST_PROMPT else []:
        text = said.text[start:end]
        contrast = rules.find("contrast", text) and not rules.find("instance", text)
        if (rules.find("change", text) or contrast) and not statements.is_passing(text):
            return said.original(start, end).strip()
    return None
