"""The audit: which rules are broken most, day by day."""

from datetime import UTC, datetime, timedelta

from jamwai_operations import auditing, catalogue

from ..routing import Values, page
from ..view import View, paged

_SPANS = (7, auditing.DAYS, 90)  # days


@page("/audit")
def audit(view: View) -> Values:
    """Gather how each guard has fared. Only the latest history is read, unless all is asked for."""
    span = next((own for own in _SPANS if str(own) == view.parameter("days")), auditing.DAYS)
    found = view.runner(view.one_project).run(
        catalogue.AUDIT, days=span, brief=not view.parameter("thorough"), language=view.language
    )
    today = datetime.now(UTC).date()  # as the audit's own dates are
    days = [str(today - timedelta(back)) for back in reversed(range(span + 1))]
    rows = [
        {**row, "counts": [row["days"].get(day, 0) for day in days]} for row in found["results"]
    ]
    return {
        "found": found,
        "rows": paged(rows[view.offset :]),
        "days": days,
        "top": max(
            (count for row in found["results"] for count in row["days"].values()), default=1
        ),
        "span": span,
        "spans": _SPANS,
    }
