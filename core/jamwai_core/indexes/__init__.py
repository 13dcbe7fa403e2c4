"""What memories and interactions are searched by: their terms and their vectors."""

from enum import StrEnum


class Indexed(StrEnum):
    MEMORY = "memory"
    INTERACTION = "interaction"
