"""Operations that change memories."""

from .approving import Judged, approve, approve_guards, judge_candidates, reject
from .editing import edit
from .linking import Unlinked, link, unlink
from .marking import demote, forget, forget_interaction, pin, promote, restore, unpin
from .remembering import Saved, remember, save
from .steps import Changed

__all__ = [
    "Changed",
    "Judged",
    "Saved",
    "Unlinked",
    "approve",
    "approve_guards",
    "demote",
    "edit",
    "forget",
    "forget_interaction",
    "judge_candidates",
    "link",
    "pin",
    "promote",
    "reject",
    "remember",
    "restore",
    "save",
    "unlink",
    "unpin",
]
