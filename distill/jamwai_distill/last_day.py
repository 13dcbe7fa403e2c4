"""The last day on which a memory holds, from words such as "until Friday" or "ถึงสิ้นเดือน".

Days are those of the local calendar. Where words could mean two days, the later one is taken, as a
memory that ends too early does more harm.
"""

import re
from calendar import monthrange
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta

from jamwai_core.errors import InvalidInput
from jamwai_core.search.period import MONTHS, WEEKDAYS
from jamwai_core.text.normal import normalise, one_line
from jamwai_core.times import common_era

from .utterance import Utterance

NEVER = ("", "never", "none", "forever", "ตลอดไป", "ไม่มี")  # the ways to say that there is no end
_WEEK, _YEAR = 7, 12
_LONGEST = 80  # characters of a date that an error repeats
_WEEKDAYS = [*WEEKDAYS, *"mon tue wed thu fri sat sun".split()]
_ANY_WEEKDAY = "|".join(_WEEKDAYS)
_WEEKDAY = f"(?P<weekday>{_ANY_WEEKDAY})(?:บดี)?"
_MONTH = (
    f"(?P<month>{'|'.join(map(re.escape, sorted(MONTHS, key=len, reverse=True)))})(?:คม|ยน|พันธ์)?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_IN_YEAR = r"(?:,? ?(?:ปี|พ\.ศ\.|ค\.ศ\.)? ?(?P<year>\d{4}))?"
_UNITS = {
    **dict.fromkeys(("day", "วัน"), "day"),
    **dict.fromkeys(("week", "weekend", "สัปดาห์", "อาทิตย์"), "week"),
    **dict.fromkeys(("month", "เดือน"), "month"),
    **dict.fromkeys(("quarter", "ไตรมาส"), "quarter"),
    **dict.fromkeys(("year", "ปี"), "year"),
}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": _YEAR}
_UNIT = f"(?P<unit>{'|'.join(sorted(_UNITS, key=len, reverse=True))})"
_COUNTS = {
    word: number
    for words in ("one two three four five six", "หนึ่ง สอง สาม สี่ ห้า หก", "a")
    for number, word in enumerate(words.split(), 1)
}
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
_UNTIL = re.compile(
    r"\b(?:untill?|till?|through|thru) |\bfor (?=the (?:next|rest of) )"
    r"|(?:จน|ไป)?(?<!เมื่อ)(?<!พอ)(?<!ก่อน)(?<!ใกล้)(?<!จะ)(?<!ถ้า)(?<!พูด)(?<!หมาย)(?<!ไม่)ถึง(?:แค่)? ?"
    r"|จน(?=สิ้น|วัน)"
)
# A statement with any of these tells of a habit, of the past or of opening hours, and has no end.
_NO_END = re.compile(
    r"\b(?:(?:every|each) (?:day|week|month|year|sprint|release)|daily|weekly|monthly|yearly"
    r"|usually|always (?:wait|hold)|was|were|had|did|didn't|wasn't|(?:we|i|they|it) (?:used|ran))\b"
    r"|ทุก(?:วัน|สัปดาห์|อาทิตย์|เดือน|ปี)|ของทุก|เคย|ปกติ(?:จะ|แล้ว)"
    rf"|(?:{_ANY_WEEKDAY}) ?(?:until|till?|through|thru|ถึง) ?(?:วัน)?"
    rf"(?:{_ANY_WEEKDAY})"
)


def _end_of_month(today: date, later: int = 0) -> date:
    year, month = divmod(today.year * _YEAR + today.month - 1 + later, _YEAR)
    return date(year, month + 1, monthrange(year, month + 1)[1])


def _end_of(today: date, unit: str, later: int) -> date:
    """Return the last day of the week, month or such that is `later` ones after today's."""
    if unit == "day":
        return today + timedelta(later)
    if unit == "week":
        return today + timedelta(_WEEK * (later + 1) - 1 - today.weekday())
    months = _MONTHS_IN[unit]
    return _end_of_month(today, months * later + -today.month % months)


def _in_numbers(found: re.Match[str], _today: date) -> date | None:
    return date(common_era(int(found["year"])), int(found["month"]), int(found["day"]))


def _day_or_month_first(found: re.Match[str], _today: date) -> date | None:
    """Read `31/1/2027`. Only Thailand counts years in the Buddhist era, and it puts days first."""
    first, second, written = (int(found[name]) for name in ("first", "second", "year"))
    year = common_era(written)
    if first > _YEAR or first == second or year != written:
        return date(year, second, first)
    return date(year, first, second) if second > _YEAR else None


def _in_a_month(found: re.Match[str], today: date) -> date:
    month, day = MONTHS[found["month"]], int(found.groupdict().get("day") or 0)
    is_over = (month, day or today.day) < (today.month, today.day)
    year = common_era(int(found["year"])) if found["year"] else today.year + is_over
    return date(year, month, day or monthrange(year, month)[1])


def _of_this_month(found: re.Match[str], today: date) -> date:
    day = int(found["day"])
    return _end_of_month(today, bool(found["next"]) or day < today.day).replace(day=day)


def _weekday(found: re.Match[str], today: date) -> date:
    number = _WEEKDAYS.index(found["weekday"]) % _WEEK
    if found["next"] or found["after"]:
        return _end_of(today, "week", 0) + timedelta(number + 1)
    ahead = (number - today.weekday()) % _WEEK
    return today + timedelta(ahead if found["this"] or found["here"] else ahead or _WEEK)


def _end_of_unit(found: re.Match[str], today: date) -> date:
    return _end_of(today, _UNITS[found["unit"]], bool(found["next"]))


def _counted(found: re.Match[str], today: date) -> date:
    unit, count = _UNITS[found["unit"]], _COUNTS.get(found["count"]) or int(found["count"])
    if unit not in _MONTHS_IN:
        return today + timedelta(count * (_WEEK if unit == "week" else 1))
    end = _end_of_month(today, count * _MONTHS_IN[unit])
    return end.replace(day=min(today.day, end.day))


# The first form that matches decides. A date may follow the name of its weekday.
_ON = rf"(?:(?:วัน)?(?:{_ANY_WEEKDAY})(?:บดี)?,? ?)?(?:the |(?:วัน)?ที่ ?)?"
_FORMS: dict[str, Callable[[re.Match[str], date], date | None]] = {
    r"(?:วันที่ ?)?(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)"
    r"(?:[t ]\d\d:\S+)?": _in_numbers,
    rf"{_ON}(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?P<year>\d{{4}})": _day_or_month_first,
    rf"{_ON}{_DAY} ?(?:of )?{_MONTH}{_IN_YEAR}": _in_a_month,
    rf"{_ON}{_MONTH}\.? (?:the )?{_DAY}{_IN_YEAR}": _in_a_month,
    rf"(?:(?:the )?end of |(?:สิ้น|ปลาย)?(?:เดือน)?){_MONTH}{_IN_YEAR}": _in_a_month,
    rf"(?:the (?=\d+[snrt])|วันที่ ?){_DAY}(?P<next> of next month| ?เดือนหน้า)?"
    r"(?![-/]| (?:release|version|run|try|attempt|time|sprint|week)\b)": _of_this_month,
    r"(?:the )?day after tomorrow|(?:วัน)?มะรืน(?:นี้)?": lambda _, today: today + timedelta(2),
    r"tomorrow|(?:วัน)?พรุ่งนี้": lambda _, today: today + timedelta(1),
    r"today|tonight|eod|วันนี้|คืนนี้|เย็นนี้": lambda _, today: today,
    rf"(?:(?:the )?(?:end|rest) of (?:the |this )?|this |the (?=weekend)|(?=next ))"
    rf"(?P<next>next )?{_UNIT}": _end_of_unit,
    rf"(?:สิ้น|ปลาย|สุด|หมด|(?=(?:สัปดาห์|อาทิตย์|เดือน|ปี)(?:นี้|หน้า))){_UNIT}(?:นี้|(?P<next>หน้า))?": (
        _end_of_unit
    ),
    rf"(?:(?P<this>this )|(?P<next>next )|วัน)?{_WEEKDAY}"
    r"(?:(?P<here>นี้)|(?P<after>หน้า| next week| ?(?:สัปดาห์|อาทิตย์)หน้า))?": _weekday,
    rf"(?:the next |in |อีก ?)?{_COUNT} ?{_UNIT}s?(?: from now)?"
    r"(?! (?:before|after|of|old)| ?ก่อน| ?หลัง)": _counted,
}


def _day_at(text: str, today: date, *, is_whole: bool) -> date | None:
    """Return the day that a text begins with, or with `is_whole` consists of."""
    for form, meaning in _FORMS.items():
        is_a_span = meaning is _counted and not text.startswith(("the next", "อีก"))
        found = re.match(f"(?:{form})" + (r"\.?$" if is_whole else r"(?![a-z\d])"), text)
        if found and (is_whole or not is_a_span):
            with suppress(ValueError, OverflowError):
                return meaning(found, today)
            return None
    return None


def read(words: str, today: date) -> str | None:
    """Return the day that a caller states, as YYYY-MM-DD, or None for "never".

    Words that name no day, or one that has passed, are refused.
    """
    text = " ".join(normalise(words).lower().split())
    if text in NEVER:
        return None
    lead = _UNTIL.match(text)
    day = _day_at(text[lead.end() :] if lead else text.removeprefix("for "), today, is_whole=True)
    if day is None:
        raise InvalidInput("memory_fields.until_unread", words=one_line(words, _LONGEST))
    if day < today:
        raise InvalidInput("memory_fields.until_past", day=str(day), today=str(today))
    return day.isoformat()


def named_in(statement: str, today: date) -> str | None:
    """Return the day on which a statement says that it ends, or in doubt None."""
    text = " ".join(normalise(Utterance(statement).text).lower().split())
    if _NO_END.search(text):
        return None
    days = {_day_at(text[lead.end() :], today, is_whole=False) for lead in _UNTIL.finditer(text)}
    named = [day for day in days if day]
    return named[0].isoformat() if len(named) == 1 and named[0] >= today else None
