"""Times are stored as ISO 8601 UTC text with milliseconds, which sorts as time does."""

from datetime import UTC, datetime

DAY = 86_400


def iso(seconds: float) -> str:
    return (
        datetime.fromtimestamp(max(seconds, 0), UTC)
        .isoformat(timespec="milliseconds")
        .replace("+00:00", "Z")
    )


def seconds(time: str) -> float:
    moment = datetime.fromisoformat(time)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def after(time: str) -> str:
    """The next time that sorts later."""
    return iso(seconds(time) + 0.0015)


def parse(value: object) -> str | None:
    """Another program's time: ISO 8601 (UTC if it names no zone) or epoch milliseconds."""
    try:
        return iso(value / 1000 if isinstance(value, int | float) else seconds(str(value)))
    except (ValueError, OverflowError, OSError):
        return None
