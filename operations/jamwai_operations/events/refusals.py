"""What the agent and the user are told when a guard is broken."""

from collections.abc import Iterator, Sequence

from jamwai_core import messages
from jamwai_core.enforcement.verdicts import Broken
from jamwai_core.guards.rule_kind import Firmness
from jamwai_core.memories.memory import Memory
from jamwai_core.text.normal import one_line

from .. import OUR_DENIAL, OUR_QUESTION, OUR_REFUSAL, REFUSAL_END
from ..rendering import fenced, memory_line, safe, shown_whole

_FINDINGS_SHOWN = 4  # for each guard
_ROOM, _SHORTEST, _LONGEST = 3000, 80, 600  # characters, for the memories' own words
_LONGEST_ADVICE = 700
_IN_A_NOTICE = 70  # characters of a memory


def memories_of(found: Sequence[Broken]) -> list[Memory]:
    """Return the memories whose guards are broken, each once."""
    return list({broken.memory.id: broken.memory for broken in found}.values())


def _advice(found: Sequence[Broken]) -> Iterator[str]:
    by_guard: dict[tuple[int, str], dict[str, None]] = {}
    for broken in found:
        if broken.finding.advice:
            lines = by_guard.setdefault((broken.memory.id, broken.guard.digest), {})
            lines[messages.render(broken.finding.advice)] = None
    for (memory, _), lines in by_guard.items():
        for line in list(lines)[:_FINDINGS_SHOWN]:
            yield f"#{memory}: {safe(line, _LONGEST_ADVICE)}"
        if len(lines) > _FINDINGS_SHOWN:
            yield f"#{memory}: The same goes for {len(lines) - _FINDINGS_SHOWN} more places."


def _body(found: Sequence[Broken]) -> list[str]:
    memories = memories_of(found)
    width = min(max(_ROOM // len(memories), _SHORTEST), _LONGEST)
    return [*_advice(found), fenced(memory_line(memory.json(), width) for memory in memories)]


def shown_in(reason: str, found: Sequence[Broken]) -> list[int]:
    """Return the ids of the memories whose whole words a reason shows to the agent."""
    lines = (memory_line(memory.json(), _LONGEST) for memory in memories_of(found))
    return shown_whole(line for line in lines if line in reason)


def _way_past(found: Sequence[Broken], otherwise: str) -> str:
    firm = [broken for broken in found if broken.firmness is Firmness.FIRM]
    barring = [broken for broken in firm if not broken.guard.ask]
    ids = " ".join(f"#{memory.id}" for memory in memories_of(barring or firm))
    if not firm:
        return otherwise
    if not barring:
        return f"This needs the user's yes. Ask them; they give it with “allow {ids} once”."
    return f"Do not work around it. Only the user lifts it, with “allow {ids}”."


def of_call(found: Sequence[Broken]) -> str:
    """Return the reason for refusing a call."""
    again = "If the rule is kept or does not apply here, try again: the call then goes through."
    head = f"{OUR_DENIAL}, for a rule that the user keeps."
    return "\n".join([head, *_body(found), _way_past(found, again)])


def of_turn(found: Sequence[Broken]) -> str:
    """Return the reason for sending the agent back. Its first and last lines mark it as ours."""
    return "\n".join([OUR_REFUSAL, *_body(found), REFUSAL_END])


def of_last_turn(found: Sequence[Broken]) -> str:
    """Return what an agent is told at a prompt, in a host that could not send it back."""
    head = "Jamwai: your last turn left a rule of the user's broken."
    tail = "Put that right first, unless the user's request says otherwise."
    return "\n".join([head, *_body(found), tail])


def question(found: Sequence[Broken], language: str) -> str:
    """Return what the user is shown when a call is put to them."""
    return " ".join([f"{OUR_QUESTION}call needs your yes.", *notices("asking", found, language)])


def notices(key: str, found: Sequence[Broken], language: str) -> list[str]:
    """Return a line for the user about each memory."""
    return [
        messages.text(
            f"notice.{key}", language, id=memory.id, text=one_line(memory.readable, _IN_A_NOTICE)
        )
        for memory in memories_of(found)
    ]
