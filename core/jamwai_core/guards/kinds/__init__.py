"""The kinds of rule. A new one is a module here, and an entry in `KINDS`."""

from ..rule_kind import RuleKind
from .confirm import Confirm
from .forbid import Forbid
from .forbid_text import ForbidText
from .protect import Protect
from .require import Require
from .require_change import RequireChange
from .require_text import RequireText

KINDS: dict[str, RuleKind] = {
    kind.name: kind
    for kind in (
        Forbid(),
        Protect(),
        ForbidText(),
        RequireText(),
        Require(),
        RequireChange(),
        Confirm(),
    )
}
