"""What a host's package declares, in its `declaration.py`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from .installation import Launcher, Plan
from .payloads import Payload
from .transcript import Found
from .wire import Envelope, Json, Loads, Reply, Traits


class Adapter(Protocol):
    """Its `adapter.py`: all that the hook imports, so it uses only the standard library."""

    HOST: str
    TRAITS: Traits
    LOADS: Loads
    PROJECT_VARIABLE: str  # names the launch directory to the programs that the host starts

    def envelope_of(self, payload: Payload) -> Envelope | None: ...
    def output_of(self, payload: Payload, reply: Reply) -> Json: ...


class Probe(NamedTuple):
    command: list[str]  # the installed hook's
    payload: dict[str, str]  # pings through it
    note: str = ""  # what the user still has to do


class Setup(Protocol):
    def is_present(self) -> bool: ...
    def install(self, plan: Plan, launcher: Launcher, language: str | None) -> None: ...
    def uninstall(self, plan: Plan) -> None: ...
    def probe(self) -> Probe | None:
        """Return None if Jamwai is not set up in this host."""


class History(Protocol):
    def default_paths(self) -> list[Path]: ...
    def recognises(self, path: Path) -> bool: ...
    def read(self, path: Path, known: list[str]) -> Iterator[Found]:
        """`known` are the folders of the projects that Jamwai has seen."""


@dataclass(frozen=True)
class Host:
    title: str
    adapter: Adapter
    setup: Setup
    history: History
