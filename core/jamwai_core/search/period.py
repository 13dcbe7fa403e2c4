"""The time that a query names, as in "the bug we fixed in March" or "เมื่อวาน"."""

import re
from datetime import UTC, datetime

from ..text import thai
from ..times import DAY

_MONTHS = (
    "January February March April May June July August September October November December"
    " มกรา กุมภา มีนา เมษา พฤษภา มิถุนา กรกฎา สิงหา กันยา ตุลา พฤศจิกา ธันวา"
).split()
_DATE = re.compile(
    rf"(?:(?<!\d)(\d{{1,2}})(?:st|nd|rd|th)? ?(?:of )?)?(?!^May [a-zI])"
    rf"({'|'.join(_MONTHS)})(?:คม|ยน|พันธ์)?(?![a-z])"
    r"(?: (\d{1,2})(?:st|nd|rd|th)?\b)?(?:,? ?(\d{4}))?"
)
_DAYS_AGO = {"yesterday|เมื่อวาน": (2, 0.25), "last week|(?:อาทิตย์|สัปดาห์)(?:ที่แล้ว|ก่อน)": (14, 2)}
_UNDER_TWENTY = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
    " sixteen seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_NUMBERS = {
    "a": 1,
    **{word: place for place, word in enumerate(_UNDER_TWENTY, 1)},
    **{word: 10 * place for place, word in enumerate(_TENS, 2)},
}
_ENGLISH_COUNT = rf"\b(?:(?:{'|'.join(_TENS)})[ -])?(?:{'|'.join(_NUMBERS)})"
_THAI_COUNT = "(?:หนึ่ง|เอ็ด|สอง|ยี่|สาม|สี่|ห้า|หก|เจ็ด|แปด|เก้า|สิบ|ร้อย){1,5}"
_UNITS = {"day": 1, "week": 7, "month": 30, "วัน": 1, "อาทิตย์": 7, "สัปดาห์": 7, "เดือน": 30}
_AGO = re.compile(
    rf"(?:(?P<digits>\d{{1,3}})|(?P<english>{_ENGLISH_COUNT})|(?P<thai>{_THAI_COUNT}))"
    rf" ?(?P<unit>{'|'.join(_UNITS)})(?:s? ago|ก่อน|ที่แล้ว)"
)
_WEEKDAYS = (
    "monday tuesday wednesday thursday friday saturday sunday จันทร์ อังคาร พุธ พฤหัส ศุกร์ เสาร์ อาทิตย์"
).split()
_WEEKDAY = re.compile(rf"(?:last |เมื่อวัน|วัน(?=[ก-๎]{{3,8}}ที่แล้ว))({'|'.join(_WEEKDAYS)})")
_BUDDHIST_ERA, _FIRST_BUDDHIST_YEAR = 543, 2400
_TOLD_WITHIN = 4 * DAY  # what happened on a day is often spoken of a little later


def period(query: str, now: float) -> tuple[float, float] | None:
    """Its start and end, in seconds."""
    today = datetime.fromtimestamp(now, UTC)
    if days := _days_ago(query.lower(), today):
        return now - days[0] * DAY, now - days[1] * DAY
    if not (found := _DATE.search(query)):
        return None
    month, day = _MONTHS.index(found[2]) % 12 + 1, found[1] or found[3]
    year = int(found[4] or (today.year - 1 if month > today.month else today.year))
    if year > _FIRST_BUDDHIST_YEAR:
        year -= _BUDDHIST_ERA
    try:
        first = datetime(year, month, int(day or 1), tzinfo=UTC).timestamp()
    except ValueError:
        return None
    return first - DAY, first + (1 if day else 31) * DAY + _TOLD_WITHIN


def _count(found: re.Match[str]) -> int | None:
    if found["digits"]:
        return int(found["digits"])
    if found["english"]:
        return sum(_NUMBERS[word] for word in re.split("[ -]", found["english"]))
    try:
        return thai.number(found["thai"])
    except ValueError:  # number words in an order that makes no number
        return None


def _days_ago(query: str, today: datetime) -> tuple[float, float] | None:
    if (found := _AGO.search(query)) and (count := _count(found)) is not None:
        unit = _UNITS[found["unit"]]
        return count * unit + max(1, unit / 2), count * unit - max(1, unit / 2)
    if found := _WEEKDAY.search(query):
        days = (today.weekday() - _WEEKDAYS.index(found[1])) % 7 or 7
        return days + 1, days - 1
    return next((days for words, days in _DAYS_AGO.items() if re.search(words, query)), None)
