"""A day as it is stored: YYYY-MM-DD, which sorts as days do."""

import re
from contextlib import suppress
from datetime import date

from ..errors import InvalidInput
from ..times import common_era
from .normal import normalise, one_line

_DAY = re.compile(r"([12]\d{3})[-/](\d\d?)[-/](\d\d?)(?:[T ]\d\d:\S+)?", re.A)
_SHOWN = 80  # characters of a bad value


def checked(value: str) -> str:
    """Return a date as it is stored. It may be written with slashes, or with a time."""
    with suppress(ValueError):
        if found := _DAY.fullmatch(normalise(value).strip()):
            year, month, day = map(int, found.groups())
            return date(common_era(year), month, day).isoformat()
    raise InvalidInput("memory_fields.until_no_date", words=one_line(value, _SHOWN))
