"""The MCP server on stdio. It only forwards calls, so that every session shares the one service."""

import os
import threading
import time
from contextlib import suppress
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from jamwai_core import __version__
from jamwai_core.errors import JamwaiError
from jamwai_core.files import data_folder, switch
from jamwai_core.log import describe, log

from .. import client, instructions
from ..service import launch
from . import schemas


def _hold(home: str) -> None:
    """The service stays for as long as a host is open. One that was stopped is not started again from here."""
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


def _call(home: str, name: str, given: dict[str, Any]) -> str:
    named = given.get(schemas.SESSION)
    session = (
        dict(zip(("host", "name", "agent"), named.split(" ", 2), strict=False))
        if isinstance(named, str) and " " in named
        else None
    )
    directory = os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()
    arguments = {"name": name, "arguments": schemas.checked(name, given)}
    return str(
        client.call(
            home,
            client.request("tool", arguments, directory=directory, session=session, actor="agent"),
        )["text"]
    )


def serve(*, with_instructions: bool = True) -> None:
    home, enabled = data_folder(), not switch("JAMWAI_DISABLE", False)
    tools = [
        types.Tool(
            name=name,
            description=tool["description"],
            input_schema=tool["inputSchema"],
            annotations=types.ToolAnnotations(read_only_hint=True)
            if name in schemas.READ_ONLY
            else None,
        )
        for name, tool in schemas.TOOLS.items()
    ]

    async def list_tools(_: Any, __: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools if enabled else [])

    async def call_tool(_: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            if not enabled:
                raise JamwaiError("JAMWAI_DISABLE is set, so memory is off in this run.")
            text, failed = (
                await anyio.to_thread.run_sync(_call, home, params.name, params.arguments or {}),
                False,
            )
        except Exception as error:  # noqa: BLE001  (entry point)
            if not isinstance(error, JamwaiError):
                log(home, "mcp", error)
            text, failed = describe(error), True
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=text)], is_error=failed
        )

    async def run() -> None:
        text = instructions.text() if with_instructions and enabled else None
        server: Server[Any] = Server(
            "jamwai",
            version=__version__,
            instructions=text,
            on_list_tools=list_tools,
            on_call_tool=call_tool,
        )
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    if enabled:
        threading.Thread(target=_hold, args=(home,), daemon=True).start()
    with suppress(KeyboardInterrupt):
        anyio.run(run)
