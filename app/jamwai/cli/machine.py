"""Commands for the installation and its processes."""

import json
import os
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from jamwai_core.files import data_folder

from .base import AsJson, DryRun, Json, Yes, app, confirm, emit, offer
from .data import import_lines, run_import

service_app = typer.Typer(help="The background service that keeps the model warm.")
schedule_app = typer.Typer(help="A daily distill by the system's scheduler.")
app.add_typer(service_app, name="service")
app.add_typer(schedule_app, name="schedule")


def _change_lines(result: Json) -> Iterator[str]:
    """A plugin is many small files, so those are counted."""
    inside = os.path.join("jamwai", "marketplace", "")
    plugin = [change for change in result["changes"] if inside in change["path"]]
    yield from (
        f"  {change['action']:<7}{change['path']}"
        for change in result["changes"]
        if change not in plugin
    )
    if plugin:
        yield f"  write  {plugin[0]['path'].partition(inside)[0]}{inside} ({len(plugin)} plugin files)"


@app.command()
def setup(
    host: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="claude-code or opencode; those found by default. Repeatable."
        ),
    ] = None,
    dry_run: DryRun = False,
    show: Annotated[
        bool,
        typer.Option(
            "--print", help="Print the configuration and instructions for any other MCP client."
        ),
    ] = False,
    language: Annotated[
        str | None, typer.Option(help="en or th: the language of the agent's instructions.")
    ] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Install Jamwai into Claude Code and OpenCode."""
    from .. import installer

    if show:
        heads = (
            "MCP configuration:",
            "Instructions, for the client's rules or a project's AGENTS.md:",
        )
        emit(
            installer.for_other_clients(language),
            as_json,
            lambda result: [
                heads[0],
                json.dumps({"mcpServers": result["mcpServers"]}, indent=2, ensure_ascii=False),
                "",
                heads[1],
                result["instructions"],
            ],
        )
        return
    plan, hosts, foreign = installer.plan_setup(host, language)
    result = {"hosts": hosts, "changes": plan.described(), "notes": plan.notes, "dry_run": dry_run}
    if not as_json and plan.changes:
        emit(
            result,
            False,
            lambda result: [
                "Setup would change:" if dry_run else "Setup will change:",
                *_change_lines(result),
            ],
        )
    if not dry_run:
        if plan.changes and not yes and sys.stdin.isatty() and not offer("Go on?"):
            raise typer.Abort
        plan.apply()
        if foreign and (
            yes or offer(f"MEMORY_DB_PATH holds another program's memories. Import {foreign}?")
        ):
            plan.notes += import_lines(run_import(foreign))
        elif foreign:
            plan.notes.append(
                f"MEMORY_DB_PATH holds another program's memories. To bring them in: jamwai import {foreign}"
            )

    def lines(_: Json) -> Iterator[str]:
        yield from plan.notes
        if not hosts:
            yield (
                "Found neither Claude Code nor OpenCode. Install one and run `jamwai setup` again, or see `jamwai"
                " setup --print`."
            )
        elif not dry_run:
            yield (
                f"Jamwai is set up for {' and '.join(hosts)}."
                f" {'It starts with the next session.' if plan.changes else 'Nothing needed changing.'}"
            )
        yield "Next: `jamwai bootstrap` in a project learns its docs, and `jamwai import` brings in your history."

    emit(result, as_json, lines)


@app.command()
def uninstall(
    erase: Annotated[
        bool,
        typer.Option(
            "--erase", help="Also erase the data folder. It asks first only at a terminal."
        ),
    ] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Take Jamwai out of the hosts. It stops the service and removes the schedule."""
    from .. import installer

    if erase and sys.stdin.isatty():
        confirm("Erase every memory, with all history, snapshots and the exports folder?", yes)
    emit(
        installer.uninstall(erase),
        as_json,
        lambda result: [
            *_change_lines(result),
            *["Erased every memory, with all history, snapshots and the exports folder."] * erase,
            "Jamwai is out of the hosts. What remains:",
            *(f"  {line}" for line in result["remains"]),
        ],
    )


@app.command()
def doctor(
    fix: Annotated[bool, typer.Option("--fix", help="Rebuild what can be rebuilt.")] = False,
    restore: Annotated[
        str | None,
        typer.Option(metavar="SNAPSHOT", help="Go back to a snapshot. The present file is kept."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check the store, the model, the service and each host's hook."""
    from .. import doctor as checks

    def lines(result: Json) -> Iterator[str]:
        yield from result["done"]
        for check in result["checks"]:
            yield f"{check['status']:<5}{check['name']:<12}{check['detail']}"
            yield from [f"{'':<17}→ {check['remedy']}"] * bool(check["remedy"])
        yield from (f"{'':<17}{line}" for line in result["recent_errors"])

    result = checks.examine(
        fix=fix, restore=restore, progress=lambda text: print(text, file=sys.stderr)
    )
    emit(result, as_json, lines)
    if not result["ok"]:
        failed = ", ".join(check["name"] for check in result["checks"] if check["status"] == "FAIL")
        print(
            f"jamwai: these checks failed, each with its remedy above: {failed}.", file=sys.stderr
        )
        raise typer.Exit(1)


def _service_lines(state: Json) -> Iterator[str]:
    backend = "loading the model" if state["loading"] else f"backend {state['backend']}"
    yield (
        f"Running (pid {state['pid']}), {backend}, {state['pending']} pending."
        if state["running"]
        else "Not running. It starts when it is needed."
    )
    yield from filter(None, [state["problem"]])


@service_app.command("start")
def service_start(
    wait: Annotated[
        bool, typer.Option("--wait", help="Return when the model is loaded and the queue is empty.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Start the service."""
    from jamwai_protocols.service import control

    emit(control.start(data_folder(), wait=wait), as_json, _service_lines)


@service_app.command("stop")
def service_stop(as_json: AsJson = False) -> None:
    """Stop the service."""
    from jamwai_protocols.service import control

    emit(
        {"stopped": control.stop(data_folder()), "running": False},
        as_json,
        lambda result: ["Stopped." if result["stopped"] else "It was not running."],
    )


@service_app.command("status")
def service_status(as_json: AsJson = False) -> None:
    """Show whether the service runs, and with which backend."""
    from jamwai_protocols.service import control

    emit(control.status(data_folder()), as_json, _service_lines)


def _schedule(action: str, summary: str) -> None:
    @schedule_app.command(action, help=summary)
    def command(as_json: AsJson = False) -> None:
        from .. import schedule

        idle = "No schedule. The service still distils when it is a day overdue."
        emit(
            getattr(schedule, action)(),
            as_json,
            lambda result: [
                f"A daily distill is scheduled with {result['scheduler']}."
                if result["enabled"]
                else idle
            ],
        )


_schedule("on", "Schedule a daily distill.")
_schedule("off", "Remove the schedule.")
_schedule("status", "Show whether a distill is scheduled.")


@app.command()
def dashboard(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    browser: Annotated[bool, typer.Option(help="Open the link.")] = True,
    as_json: AsJson = False,
) -> None:
    """See what the agent was told and why, in the browser."""
    from ..dashboard.server import serve

    def announce(url: str) -> None:
        emit(
            {"url": url},
            as_json,
            lambda _: [f"The dashboard is at {url}", "Press Ctrl+C to stop it."],
        )
        sys.stdout.flush()

    serve(port, announce, open_browser=browser and sys.stdout.isatty())


@app.command()
def mcp(
    instructions: Annotated[
        bool, typer.Option(help="Send the memory protocol as the server's instructions.")
    ] = True,
    as_json: AsJson = False,
) -> None:
    """Run the MCP server on stdio."""
    from jamwai_protocols.mcp.server import serve

    serve(with_instructions=instructions)
