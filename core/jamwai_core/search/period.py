"""The time that a query names, as in "the bug we fixed in March" or "เมื่อวาน".

Days, weeks and months are those of the local calendar.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from .. import times
from ..errors import InvalidInput
from ..text import thai
from ..text.normal import normalise, one_line

_ENGLISH_MONTHS = (
    "january february march april may june july august september october november december"
).split()
_THAI_MONTHS = "มกรา กุมภา มีนา เมษา พฤษภา มิถุนา กรกฎา สิงหา กันยา ตุลา พฤศจิกา ธันวา".split()
_THAI_SHORT_MONTHS = "ม.ค. ก.พ. มี.ค. เม.ย. พ.ค. มิ.ย. ก.ค. ส.ค. ก.ย. ต.ค. พ.ย. ธ.ค.".split()
MONTHS = {
    name: number
    for names in (
        _ENGLISH_MONTHS,
        [name[:3] for name in _ENGLISH_MONTHS],
        _THAI_MONTHS,
        _THAI_SHORT_MONTHS,
    )
    for number, name in enumerate(names, 1)
} | {"sept": 9}
# These name a month only beside a number or after a word such as "in".
_ALSO_WORDS = {"march", *(name[:3] for name in _ENGLISH_MONTHS)}
_ISO_DATE = re.compile(r"(?<![\w.-])(\d{4})[-/](\d\d?)(?:[-/](\d\d?))?(?![\d.-])", re.A)
_DATE = re.compile(
    r"(?P<lead>\b(?:in|during|last|of|from|early|late|mid)[ -])?"
    r"(?:(?<!\d)(?P<before>\d\d?)(?:st|nd|rd|th)? ?(?:of )?)?(?<![a-z])"
    rf"(?P<month>{'|'.join(map(re.escape, sorted(MONTHS, key=len, reverse=True)))})"
    r"(?:คม|ยน|พันธ์)?(?![a-z])(?:\.? (?P<after>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? ?(?P<year>\d{4}))?"
)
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
WEEKDAYS = (
    "monday tuesday wednesday thursday friday saturday sunday จันทร์ อังคาร พุธ พฤหัส ศุกร์ เสาร์ อาทิตย์"
).split()
_THAI_LAST = "(?:ที่แล้ว|ก่อน|ที่ผ่านมา)"
_WEEKDAY = re.compile(
    rf"(?:\blast |\bon |เมื่อวัน|วัน(?=[ก-๎]{{3,8}}{_THAI_LAST}))({'|'.join(WEEKDAYS)})(?!s)"
)
_FAR_AHEAD = 1e11  # seconds since the epoch, which can still be written as a date


class Period(NamedTuple):
    """A run of whole days."""

    first: date
    days: int = 1

    @property
    def start(self) -> float:
        """The first moment, in seconds since the epoch."""
        return datetime.combine(self.first, time()).timestamp()

    @property
    def end(self) -> float:
        """The first moment after the period, in seconds since the epoch."""
        return Period(self.first + timedelta(self.days)).start


def _week_of(day: date) -> Period:
    return Period(day - timedelta(day.weekday()), 7)


def _month_of(day: date) -> Period:
    first = day.replace(day=1)
    return Period(first, ((first + timedelta(31)).replace(day=1) - first).days)


def _year(year: int) -> Period:
    return Period(date(year, 1, 1), (date(year + 1, 1, 1) - date(year, 1, 1)).days)


_RELATIVE: dict[str, Callable[[date], Period]] = {
    "day before yesterday|วานซืน": lambda today: Period(today - timedelta(2)),
    "yesterday|last night|เมื่อวาน|เมื่อคืน": lambda today: Period(today - timedelta(1)),
    r"\btoday|this morning|วันนี้|เมื่อเช้า": Period,
    "last weekend": lambda today: Period(_week_of(today).first - timedelta(2), 2),
    f"last week|(?:อาทิตย์|สัปดาห์){_THAI_LAST}": lambda today: _week_of(today - timedelta(7)),
    "this week|(?:อาทิตย์|สัปดาห์)นี้": _week_of,
    f"last month|เดือน{_THAI_LAST}": lambda today: _month_of(today - timedelta(today.day)),
    "this month|เดือนนี้": _month_of,
    f"last year|ปี{_THAI_LAST}": lambda today: _year(today.year - 1),
}


def period(query: str, now: float) -> Period | None:
    """Return the time that a query names, or None if it names none or an impossible date."""
    text, today = normalise(query).lower(), date.fromtimestamp(now)
    with suppress(ValueError, OverflowError):
        found = _dated(text, today) or _counted_back(text, today)
        relative = (named(today) for words, named in _RELATIVE.items() if re.search(words, text))
        found = found or next(relative, None)
        if found and found.start > 0:
            return found
    return None


def bounds(named: str, now: float) -> tuple[float, float]:
    """Return the first moment of a time that is given by itself, and the first one after it."""
    text = named.strip()
    with suppress(ValueError, OverflowError, OSError):
        if ":" in text:
            moment = min(datetime.fromisoformat(text).timestamp(), _FAR_AHEAD)
            return moment, moment + 1
        if text.lower() in ("this year", "ปีนี้"):
            text = str(date.fromtimestamp(now).year)
        if len(text) == len("2026") and text.isdigit():
            year = _year(_on(int(text), 1, None).first.year)
            return year.start, year.end
        if iso := _ISO_DATE.fullmatch(text):  # unlike a query's, it may be as early as it likes
            days = _on(int(iso[1]), int(iso[2]), iso[3])
            return days.start, days.end
    # A word such as "Tuesday" or "May" names a time here, as it would not in a sentence.
    forms = (text, f"on {text}", f"in {text}", f"เมื่อ{text}", f"เมื่อวัน{text}")
    if found := next(filter(None, (period(form, now) for form in forms)), None):
        return found.start, found.end
    raise InvalidInput("history.bad_time", given=one_line(named, 60))


def without_times(query: str) -> str:
    """Return a query without the words that name a time."""
    text = normalise(query).lower()
    for pattern in (_ISO_DATE, _DATE, _AGO, _WEEKDAY, *map(re.compile, [*_RELATIVE, _THAI_LAST])):
        text = pattern.sub(" ", text)
    return text


def _dated(query: str, today: date) -> Period | None:
    if found := _ISO_DATE.search(query):
        return _on(int(found[1]), int(found[2]), found[3])
    for found in _DATE.finditer(query):
        month, day = MONTHS[found["month"]], found["before"] or found["after"]
        if found["month"] in _ALSO_WORDS and not (found["lead"] or day or found["year"]):
            continue
        is_ahead = (month, int(day or 1)) > (today.month, today.day)
        return _on(int(found["year"] or today.year - is_ahead), month, day)
    return None


def _on(year: int, month: int, day: str | None) -> Period:
    year = times.common_era(year)
    return Period(date(year, month, int(day))) if day else _month_of(date(year, month, 1))


def _count(found: re.Match[str]) -> int:
    if found["digits"]:
        return int(found["digits"])
    if found["english"]:
        return sum(_NUMBERS[word] for word in re.split("[ -]", found["english"]))
    return thai.number(found["thai"])


def _counted_back(query: str, today: date) -> Period | None:
    if found := _AGO.search(query):
        unit = _UNITS[found["unit"]]
        return Period(today - timedelta(_count(found) * unit + unit // 2), unit)
    if found := _WEEKDAY.search(query):
        days = (today.weekday() - WEEKDAYS.index(found[1])) % 7 or 7
        return Period(today - timedelta(days))
    return None
