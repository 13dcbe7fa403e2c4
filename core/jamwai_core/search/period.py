"""The time that a query names, as in "the bug we fixed in March" or "เมื่อวาน"."""

import re
from datetime import UTC, datetime

from ..times import DAY

_MONTHS = (
    "January February March April May June July August September October November December"
    " มกรา กุมภา มีนา เมษา พฤษภา มิถุนา กรกฎา สิงหา กันยา ตุลา พฤศจิกา ธันวา"
).split()
_DATE = re.compile(
    rf"(?:(?<!\d)(\d{{1,2}})(?:st|nd|rd|th)? ?(?:of )?)?(?!^May [a-zI])({'|'.join(_MONTHS)})(?:คม|ยน|พันธ์)?(?![a-z])"
    r"(?: (\d{1,2})(?:st|nd|rd|th)?\b)?(?:,? ?(\d{4}))?"
)
_DAYS_AGO = {"yesterday|เมื่อวาน": (2, 0.25), "last week|(?:อาทิตย์|สัปดาห์)(?:ที่แล้ว|ก่อน)": (14, 2)}
_BUDDHIST_ERA = 543
_TOLD_WITHIN = 4 * DAY  # what happened on a day is often spoken of a little later


def period(query: str, now: float) -> tuple[float, float] | None:
    """Its start and end, in seconds."""
    for words, (start, end) in _DAYS_AGO.items():
        if re.search(words, query, re.I):
            return now - start * DAY, now - end * DAY
    if not (found := _DATE.search(query)):
        return None
    today, month, day = datetime.fromtimestamp(now, UTC), _MONTHS.index(found[2]) % 12 + 1, found[1] or found[3]
    year = int(found[4] or today.year - (month > today.month))
    try:
        first = datetime(year - _BUDDHIST_ERA * (year > 2400), month, int(day or 1), tzinfo=UTC).timestamp()
    except ValueError:
        return None
    return first - DAY, first + (1 if day else 31) * DAY + _TOLD_WITHIN
