"""Settings: `JAMWAI_` variables, then `config.toml` in the data folder."""

import math
import os
from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_cache_path
from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from .config import read_config
from .errors import InvalidInput
from .files import data_folder
from .messages import message

DEFAULT_MODEL = "ibm-granite/granite-embedding-311m-multilingual-r2"
SMALL_MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


def parse_retention(value: object) -> float | Literal["never"]:
    """Return a positive number of days or "never", and raise `ValueError` otherwise."""
    if str(value).strip().lower() == "never":
        return "never"
    try:
        days = float(str(value))
    except ValueError:
        days = 0
    if not (math.isfinite(days) and days > 0):
        raise ValueError(f"must be a positive number of days or 'never', not {value!r}")
    return days


class Settings(BaseSettings):
    """Every setting with its default. Use `load_settings`, which reads `config.toml` too."""

    model_config = SettingsConfigDict(
        env_prefix="JAMWAI_", env_ignore_empty=True, extra="ignore", frozen=True
    )

    home: Path
    cache_dir: Path = Field(default_factory=lambda: user_cache_path("jamwai", appauthor=False))
    db_path: Path | None = None
    model: str = DEFAULT_MODEL
    chroma_url: Annotated[str, Field(pattern=r"^https?://\S+$")] | None = None
    chroma_token: str | None = Field(default=None, repr=False)
    retention_days: float | Literal["never"] = 30
    hot_cache_size: int = Field(default=10, ge=0, le=1000)
    promote_after_uses: int = Field(default=3, ge=1)
    demote_after_days: Positive = 14
    idle_minutes: Positive = 30
    opening_characters: int = Field(default=9500, ge=0, le=100_000)
    guards: bool = True
    handoff: bool = True
    reminders: bool = True
    capture: bool = True
    disable: bool = False

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """Let environment variables override the values from `config.toml`."""
        return env_settings, init_settings

    @field_validator("retention_days", mode="before")
    @classmethod
    def _retention(cls, value: object) -> object:
        return parse_retention(value)

    @field_validator("cache_dir", "db_path")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()

    @property
    def database(self) -> Path:
        """Return the path of the database, which is in the data folder unless it is set."""
        return self.db_path or self.home / "memory.db"

    @property
    def keywords_only(self) -> bool:
        """Return whether search by meaning is turned off."""
        return self.model.lower() == "none"


def load_settings(home: str | Path | None = None) -> Settings:
    """Return the settings of a data folder, or raise an error that names a bad one."""
    folder = Path(home or data_folder()).expanduser().absolute()
    try:
        settings = Settings(**{**read_config(folder), "home": folder})
    except ValidationError as error:
        first = error.errors()[0]
        name = f"JAMWAI_{str(first['loc'][0]).upper()}"
        is_variable = bool(os.environ.get(name))
        place = message("files.environment") if is_variable else str(folder / "config.toml")
        cause = first["msg"].removeprefix("Value error, ")
        raise InvalidInput("files.bad_setting", name=name, cause=cause, place=place) from None
    return settings.model_copy(update={"home": folder})
