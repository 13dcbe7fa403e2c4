"""`config.toml` as a file. A hook that is short of time reads it without loading pydantic."""

import json
import tomllib
from pathlib import Path
from typing import Any

from .errors import InvalidInput

FILE = "config.toml"


def _setting_name(key: str) -> str:
    return key.lower().removeprefix("jamwai_")


def read_config(home: Path) -> dict[str, Any]:
    """Return the file's settings by their names in lower case. It may be in any UTF."""
    path = home / FILE
    if not path.exists():
        return {}
    try:
        data = path.read_bytes()
        table = tomllib.loads(data.decode(json.detect_encoding(data)))
    except OSError as error:
        raise InvalidInput("files.cannot_read", path=str(path), cause=error.strerror) from error
    except ValueError as error:
        raise InvalidInput("files.bad_toml", path=str(path), error=str(error)) from error
    return {_setting_name(key): value for key, value in table.items()}


def config_with(text: str, values: dict[str, str]) -> str:
    """Return `config.toml` with these values set, and the user's other lines as they were."""
    import tomlkit

    document = tomlkit.parse(text)
    keys = {_setting_name(key): key for key in document}
    for name, value in sorted(values.items()):
        document[keys.get(name, name)] = value
    return tomlkit.dumps(document)
