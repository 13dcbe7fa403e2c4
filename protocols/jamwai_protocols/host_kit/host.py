"""What a host's package declares, in its `declaration.py`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from jamwai_operations.wire import Envelope, HostCapabilities, Json, Loads, Reply

from .installation import Setup
from .payloads import Payload
from .transcript import Found


class Adapter(Protocol):
    """Describes a host's `adapter.py`. The hook imports it, so it needs to stay light.

    Our tools learn their session from `adapters.with_session`, or if the host names it to an MCP
    server, from the adapter's optional `session_in(metadata)`.
    """

    HOST: str
    CAPABILITIES: HostCapabilities
    LOADS: Loads
    PROJECT_VARIABLE: str  # names the launch directory to the programs that the host starts

    def envelope_of(self, payload: Payload) -> Envelope | None:
        """Translate a hook's payload into events, or return None if it is of no interest."""

    def output_of(self, payload: Payload, reply: Reply) -> Json:
        """Translate Jamwai's reply into the JSON that the host expects for this payload."""


class HistoryReader(Protocol):
    """Describes a host's `history.py`, which reads the sessions that the host has stored."""

    def default_paths(self) -> list[Path]:
        """Return the places on this machine where the host has history."""

    def recognises(self, path: Path) -> bool:
        """Return whether a file or folder holds this host's history."""

    def read(self, path: Path, known: list[str]) -> Iterator[Found]:
        """Yield what a path holds. `known` are the folders of projects that Jamwai has seen."""


@dataclass(frozen=True)
class Host:
    """Names the parts of a host's package that the front ends use."""

    title: str
    adapter: Adapter
    setup: Setup
    history: HistoryReader
