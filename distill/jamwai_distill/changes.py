"""Finding the memory that a statement such as "use bun instead of pnpm" replaces."""

import re
from dataclasses import dataclass

from jamwai_core.memories.memory import Kind, Memory, Origin
from jamwai_core.search import ranking
from jamwai_core.storage.store import Store

from . import statements
from .grammar import grammar
from .utterance import Utterance

_LONGEST_PROMPT, _LONGEST_DECLARATION = 300, 140
_ONE_POINT = 140  # characters; a longer statement or memory says more than one thing


@dataclass(frozen=True)
class Replacing:
    """The memory that a statement would replace, and how sure that is."""

    old: Memory
    certain: bool  # if not, only the user or the agent may replace it
    reworded: str | None  # the old text with the new value, if the statement names no subject
    is_number: bool = False  # so the statement means nothing by itself


def replaced_by(
    store: Store, statement: str, project: int, *, also_global_from: int | None = None
) -> Replacing | None:
    """Find the one memory that states the value which a statement gives up.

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
        stated = terms(_affirmed(memory))
        return (
            memory.kind is not Kind.LESSON
            and memory.origin is not Origin.FILE
            and old <= stated
            and not (new and new <= stated)
        )

    holders = list(filter(states_it, ranking.holding_all(store, project, named["old"])))
    own = [memory for memory in holders if memory.project == project]
    wider = also_global_from is not None and statements.scope_of(statement) != "project"
    matches = own or [
        holder for holder in holders if wider and holder.saved_from == also_global_from
    ]
    if len(matches) != 1:
        return None

    def subject(text: str) -> set[str]:
        bare = rules.without("filler", rules.without("denied", rules.without("reason", text)))
        return terms(bare) - old - new

    # "The docs site uses bun instead of pnpm" is about something else than "the API uses pnpm".
    memory, after = matches[0], said.text[found.end() :] if new else ""
    ours = subject(f"{said.text[: found.start()]} {after}")
    theirs = subject(Utterance(memory.text).text)
    context = theirs | terms(" ".join(store.analyser.default_cues(memory.text)))
    if ours and not ours & context and (theirs or not outright):
        return None
    says_more = bool(theirs - ours and rules.find("several_parts", _affirmed(memory).strip(" ,;.")))
    is_long = max(len(statement), len(memory.text)) > _ONE_POINT
    certain = not (memory.pinned or memory.is_guard or says_more or is_long)
    reworded = _reworded(memory, named) if theirs and not ours else None
    return Replacing(memory, certain, reworded, named["old"].strip().isdigit())


def _affirmed(memory: Memory) -> str:
    unquoted = memory.text.replace("`", "").replace('"', "")
    return grammar().without("denied", Utterance(unquoted).text)


def _reworded(memory: Memory, named: dict[str, str]) -> str | None:
    if "new" not in named:
        return None
    new = re.sub(r"(?i)^(?:use|using) ", "", named["new"].strip())
    value = rf"(?i)(?<![a-z\d]){re.escape(named['old'].strip())}(?![a-z\d])"
    text, count = re.subn(value, lambda _: new, memory.content)
    return text if count == 1 and new.lower() not in memory.content.lower() else None


def statement_in(said: Utterance) -> str | None:
    """Return the sentence of a prompt that may announce a change."""
    rules = grammar()
    for start, end in said.sentences() if len(said.source) <= _LONGEST_PROMPT else []:
        text = said.text[start:end]
        contrast = rules.find("contrast", text) and not rules.find("instance", text)
        if (rules.find("change", text) or contrast) and not statements.is_passing(text):
            return said.original(start, end).strip()
    return None


def is_explicit(said: Utterance) -> bool:
    """Return whether a prompt is one sentence, which says itself that it is to last."""
    whole = len(said.sentences()) == 1 and "\n" not in said.source
    return whole and bool(grammar().find("explicitly_lasting", said.text))


def is_declaration(said: Utterance) -> bool:
    """Return whether a prompt only says how things are."""
    return (
        len(said.source) <= _LONGEST_DECLARATION
        and not statements.is_passing(said.text)
        and bool(grammar().find("declares", said.text))
    )
