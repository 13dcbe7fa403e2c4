"""The hosts. Every front end goes by this one table. The hook imports it, so it stays light."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jamwai_operations.events.rehearsal import HostTraits
    from jamwai_operations.wire import SessionName
    from jamwai_protocols.host_kit.host import Adapter, Host
    from jamwai_protocols.host_kit.payloads import Payload

PACKAGES = {
    "claude-code": "jamwai_claude_code",
    "opencode": "jamwai_opencode",
    "codex": "jamwai_codex",
    "gemini": "jamwai_gemini",
    "copilot": "jamwai_copilot",
}


def adapter(name: str) -> Adapter:
    """Import and return a host's adapter, and nothing else of its package."""
    found: Adapter = __import__(f"{PACKAGES[name]}.adapter").adapter
    return found


def declared() -> dict[str, Host]:
    """Import every host's package, and return their declarations by name."""
    return {
        name: __import__(f"{package}.declaration").declaration.HOST
        for name, package in PACKAGES.items()
    }


def launch_directory() -> str | None:
    """Return the project's folder, if the host that started this process has named it."""
    named = (os.environ.get(adapter(name).PROJECT_VARIABLE) for name in PACKAGES)
    return next(filter(None, named), None)


def session_in(metadata: Payload) -> SessionName | None:
    """Return the session that a tool call's metadata names, if a host's adapter can read that."""
    readers = (getattr(adapter(name), "session_in", None) for name in PACKAGES)
    return next(filter(None, (read(metadata) for read in readers if read)), None)


def readers() -> dict[str, HostTraits]:
    """Return what each host can do, and the instruction files that it loads by itself."""
    adapters = {name: adapter(name) for name in PACKAGES}
    return {
        name: {"name": name, "loads": module.LOADS, "capabilities": module.CAPABILITIES}
        for name, module in adapters.items()
    }
