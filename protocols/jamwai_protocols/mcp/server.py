"""The MCP server on stdio. It only forwards calls, so that every session shares the one service."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from jamwai_core import __version__
from jamwai_core.errors import JamwaiError
from jamwai_core.files import data_folder, switch
from jamwai_core.log import describe, log
from jamwai_operations.catalogue import TOOL
from jamwai_operations.tools import schemas
from jamwai_operations.wire import Caller, Json, SessionName

from .. import instructions
from ..host_kit.installation import ASKED_ABOUT
from ..host_kit.payloads import Payload
from ..transport import client, launch
from ..transport.runner import Runner

_SECONDS = 20


def _hold(home: str) -> None:
    """Keep the service running while the host is open. One that was stopped is not restarted."""
    first = True
    while True:
        try:
            connection = client.connect(home, client.request("hold", {}), None)
            with suppress(OSError):
                connection.recv(1)
            connection.close()
        except client.NoAnswer:
            if first:
                with suppress(OSError):  # the first tool call reports what is wrong with the folder
                    launch.start(home)
        time.sleep(1 if first else 5)
        first = False


def _session(given: Json) -> SessionName | None:
    match str(given.get(schemas.SESSION, "")).split(" ", 2):
        case [host, name, *agent]:
            return {"host": host, "name": name, "agent": "".join(agent)}
    return None


def _call(home: str, caller: Caller, name: str, given: Json) -> str:
    return Runner(home, caller, _SECONDS).run(TOOL, name=name, arguments=given)["text"]


def _annotations(tool: type[schemas.Tool]) -> types.ToolAnnotations | None:
    if tool.read_only:
        return types.ToolAnnotations(read_only_hint=True)
    harmless = types.ToolAnnotations(destructive_hint=False, open_world_hint=False)
    return None if tool.name in ASKED_ABOUT else harmless


def serve(
    directory: str,
    session_in: Callable[[Payload], SessionName | None],
    *,
    with_instructions: bool = True,
) -> None:
    """Serve the tools on stdio until the host leaves. With JAMWAI_DISABLE it lists none.

    `session_in` finds the caller's session in a call's metadata, where no hook has added it.
    """
    home, enabled = data_folder(), not switch("JAMWAI_DISABLE")
    tools = [
        types.Tool(
            name=name,
            description=tool.description(),
            input_schema=tool.input_schema(),
            annotations=_annotations(tool),
        )
        for name, tool in schemas.TOOLS.items()
    ]

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools if enabled else [])

    async def call_tool(_: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        failed = False
        try:
            if not enabled:
                raise JamwaiError("service.disabled")
            given = params.arguments or {}
            session = session_in(Payload(params.meta)) or _session(given)
            caller: Caller = {"directory": directory, "session": session, "actor": "agent"}
            text = await anyio.to_thread.run_sync(_call, home, caller, params.name, given)
        except Exception as error:  # noqa: BLE001  (entry point)
            if not isinstance(error, JamwaiError):
                log(home, "mcp", error)
            text, failed = describe(error), True
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=text)], is_error=failed
        )

    async def run() -> None:
        server = Server(
            "jamwai",
            version=__version__,
            instructions=instructions.text() if with_instructions and enabled else None,
            on_list_tools=list_tools,
            on_call_tool=call_tool,
        )
        try:
            async with stdio_server() as (reader, writer):
                await server.run(reader, writer, server.create_initialization_options())
        except* (ConnectionError, anyio.BrokenResourceError, anyio.ClosedResourceError):
            pass  # the host left before it was answered, as one does after a short turn

    if enabled:
        threading.Thread(target=_hold, args=(home,), daemon=True).start()
    with suppress(KeyboardInterrupt):
        anyio.run(run)
