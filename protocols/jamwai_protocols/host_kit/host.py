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
    """Its `adapter.py`: all that the hook imports, so it uses only the standard library."""

    HOST: str
    CAPABILITIES: HostCapabilities
    LOADS: Loads
    PROJECT_VARIABLE: str  # names the launch directory to the programs that the host starts

    def envelope_of(self, payload: Payload) -> Envelope | None: ...
    def output_of(self, payload: Payload, reply: Reply) -> Json: ...


class HistoryReader(Protocol):
    """Its `history.py`, which reads the sessions that the host has stored."""

    def default_paths(self) -> list[Path]: ...
    def recognises(self, path: Path) -> bool: ...
    def read(self, path: Path, known: list[str]) -> Iterator[Found]:
        """`known` are the folders of the projects that Jamwai has seen."""


@dataclass(frozen=True)
class Host:
    """Names the parts of a host's package that the front ends use."""

    title: str
    adapter: Adapter
    setup: Setup
    history: HistoryReader
