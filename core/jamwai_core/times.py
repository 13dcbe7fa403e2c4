"""Times are stored as ISO 8601 UTC text with milliseconds, which sorts as time does."""

from datetime import UTC, datetime

DAY = 86_400
_BUDDHIST_ERA, _FIRST_BUDDHIST_YEAR = 543, 2400


def iso(seconds: float) -> str:
    """Return seconds since the epoch as a stored time. Earlier times become the epoch."""
    return (
        datetime.fromtimestamp(max(seconds, 0), UTC)
        .isoformat(timespec="milliseconds")
        .replace("+00:00", "Z")
    )


def seconds(time: str) -> float:
    """Return an ISO 8601 time as seconds since the epoch. Without a zone it is UTC."""
    moment = datetime.fromisoformat(time)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def after(time: str) -> str:
    """Return a time about a millisecond later, which sorts after the given one."""
    return iso(seconds(time) + 0.0015)


def parse(value: object) -> str | None:
    """Return another program's time as a stored time, or None if it cannot be read.

    It may be ISO 8601, which is UTC if it names no zone, or milliseconds since the epoch.
    """
    try:
        return iso(value / 1000 if isinstance(value, int | float) else seconds(str(value)))
    except (ValueError, OverflowError, OSError):
        return None


def common_era(year: int) -> int:
    """Return a year as the Common Era counts it, though it may be written in the Buddhist one."""
    return year - _BUDDHIST_ERA if year > _FIRST_BUDDHIST_YEAR else year
