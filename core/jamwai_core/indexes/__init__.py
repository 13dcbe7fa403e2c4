"""What memories and interactions are searched by: their terms and their vectors."""

from enum import StrEnum


class Indexed(StrEnum):
    """The kinds of item that the search indexes hold."""

    MEMORY = "memory"
    INTERACTION = "interaction"
