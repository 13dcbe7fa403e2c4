"""Commands for the installation and its processes."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jamwai_core.errors import InvalidInput
from jamwai_core.files import data_folder

from .. import hosts
from .base import AsJson, DryRun, Yes, app, confirm, emit, offer
from .data import import_lines, run_import

if TYPE_CHECKING:
    from jamwai_protocols.host_kit.plan import FileChange
    from jamwai_protocols.service.control import Status

    from ..schedule import Schedule

service_app = typer.Typer(help="The background service that keeps the model warm.")
schedule_app = typer.Typer(help="A daily distill by the system's scheduler.")
app.add_typer(service_app, name="service")
app.add_typer(schedule_app, name="schedule")
_HOSTS = f"{', '.join(hosts.PACKAGES)}; those found by default. Repeatable."


def _change_lines(changes: list["FileChange"], bundles: Sequence[Path] = ()) -> Iterator[str]:
    """Yield a line for each changed file. A plugin's many small files are only counted."""
    for change in changes:
        if not any(Path(change["path"]).is_relative_to(bundle) for bundle in bundles):
            yield f"  {change['action']:<7}{change['path']}"
    for bundle in bundles:
        if count := sum(Path(change["path"]).is_relative_to(bundle) for change in changes):
            yield f"  write  {bundle}{os.sep} ({count} plugin files)"


def _print_client_setup(language: str | None, *, as_json: bool) -> None:
    from .. import installer

    result = installer.for_other_clients(language)
    lines = [
        "MCP configuration:",
        json.dumps({"mcpServers": result["mcpServers"]}, indent=2, ensure_ascii=False),
        "",
        "Instructions, for the client's rules or a project's AGENTS.md:",
        result["instructions"],
    ]
    emit(result, lines, as_json=as_json)


def _offer_import(foreign: Path, *, yes: bool) -> list[str]:
    found = "MEMORY_DB_PATH holds another program's memories."
    if yes or offer(f"{found} Import {foreign}?"):
        return list(import_lines(run_import(foreign)))
    return [f"{found} To bring them in: jamwai import {foreign}"]


@app.command()
def setup(
    *,
    host: Annotated[list[str] | None, typer.Option(metavar="NAME", help=_HOSTS)] = None,
    dry_run: DryRun = False,
    show: Annotated[
        bool, typer.Option("--print", help="Print the configuration for any other MCP client.")
    ] = False,
    language: Annotated[
        str | None, typer.Option(help="en or th: the language of the agent's instructions.")
    ] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Install Jamwai into the coding agents on this machine."""
    from .. import installer
    from ..importing import host_history

    if show:
        _print_client_setup(language, as_json=as_json)
        return
    plan, chosen, foreign = installer.plan_setup(host, language)
    changes = plan.described()
    if changes and not as_json:
        head = "Setup would change:" if dry_run else "Setup will change:"
        emit({}, [head, *_change_lines(changes, plan.bundles)], as_json=False)
    if not dry_run:
        if changes and not yes and sys.stdin.isatty() and not offer("Go on?"):
            raise typer.Abort
        plan.apply()
        host_history.survey(data_folder(), os.getcwd())
        if foreign:
            plan.notes += _offer_import(foreign, yes=yes)
    lines = list(plan.notes)
    if not chosen:
        titles = ", ".join(known.title for known in hosts.declared().values())
        lines.append(
            f"Found none of these: {titles}. Install one and run `jamwai setup` again,"
            " or see `jamwai setup --print`."
        )
    elif not dry_run:
        effect = "It starts with the next session." if changes else "Nothing needed changing."
        lines.append(f"Jamwai is set up for {', '.join(chosen)}. {effect}")
    lines.append(
        "Next: start your agent in a project and say “distill memory”. It learns the project's"
        " rule files and, if you agree, your earlier sessions there."
    )
    result = {"hosts": chosen, "changes": changes, "notes": plan.notes, "dry_run": dry_run}
    emit(result, lines, as_json=as_json)


@app.command()
def uninstall(
    *,
    erase: Annotated[
        bool,
        typer.Option("--erase", help="Also erase your memories, but not your exports."),
    ] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Take Jamwai out of the hosts. It stops the service and removes the schedule."""
    from .. import installer

    everything = "every memory, with all history, snapshots and settings"
    if erase and not yes and not (sys.stdin and sys.stdin.isatty()):
        raise InvalidInput("cli.erase_needs_yes")
    if erase:
        confirm(f"Erase {everything}?", yes=yes)
    result = installer.uninstall(erase=erase)
    lines = list(_change_lines(result["changes"]))
    if erase:
        lines.append(f"Erased {everything}.")
    lines.append("Jamwai is out of the hosts. What remains:")
    emit(result, [*lines, *(f"  {line}" for line in result["remains"])], as_json=as_json)


@app.command()
def doctor(
    *,
    fix: Annotated[bool, typer.Option("--fix", help="Rebuild what can be rebuilt.")] = False,
    restore: Annotated[
        str | None,
        typer.Option(metavar="SNAPSHOT", help="Go back to a snapshot. The present file is kept."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check the store, the model, the service and each host's hook."""
    from ..doctor import examine

    result = examine(fix=fix, restore=restore, progress=lambda text: print(text, file=sys.stderr))
    lines = list(result["done"])
    for check in result["checks"]:
        lines.append(f"{check['status']:<5}{check['name']:<12}{check['detail']}")
        if check["remedy"]:
            lines.append(f"{'':<17}→ {check['remedy']}")
    emit(
        result, [*lines, *(f"{'':<17}{line}" for line in result["recent_errors"])], as_json=as_json
    )
    if not result["ok"]:
        failed = ", ".join(check["name"] for check in result["checks"] if check["status"] == "FAIL")
        print(
            f"jamwai: these checks failed, each with its remedy above: {failed}.", file=sys.stderr
        )
        raise typer.Exit(1)


def _show_service(state: "Status", *, as_json: bool) -> None:
    line = "Not running. It starts when it is needed."
    if state["running"]:
        backend = "loading the model" if state["loading"] else f"backend {state['backend']}"
        line = f"Running (pid {state['pid']}), {backend}, {state['pending']} pending."
    emit(state, filter(None, [line, state["problem"]]), as_json=as_json)


@service_app.command("start")
def service_start(
    *,
    wait: Annotated[
        bool, typer.Option("--wait", help="Return when the model is loaded and the queue is empty.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Start the service."""
    from jamwai_protocols.service import control

    _show_service(control.start(data_folder(), wait=wait), as_json=as_json)


@service_app.command("stop")
def service_stop(*, as_json: AsJson = False) -> None:
    """Stop the service."""
    from jamwai_protocols.service import control

    stopped = control.stop(data_folder())
    line = "Stopped." if stopped else "It was not running."
    emit({"stopped": stopped, "running": False}, [line], as_json=as_json)


@service_app.command("status")
def service_status(*, as_json: AsJson = False) -> None:
    """Show whether the service runs, and with which backend."""
    from jamwai_protocols.service import control

    _show_service(control.status(data_folder()), as_json=as_json)


def _show_schedule(state: "Schedule", *, as_json: bool) -> None:
    line = "No schedule. The service still distils when it is a day overdue."
    if state["enabled"]:
        line = f"A daily distill is scheduled with {state['scheduler']}."
    emit(state, [line], as_json=as_json)


@schedule_app.command("on")
def schedule_on(*, as_json: AsJson = False) -> None:
    """Schedule a daily distill."""
    from .. import schedule

    _show_schedule(schedule.on(), as_json=as_json)


@schedule_app.command("off")
def schedule_off(*, as_json: AsJson = False) -> None:
    """Remove the schedule."""
    from .. import schedule

    _show_schedule(schedule.off(), as_json=as_json)


@schedule_app.command("status")
def schedule_status(*, as_json: AsJson = False) -> None:
    """Show whether a distill is scheduled."""
    from .. import schedule

    _show_schedule(schedule.status(), as_json=as_json)


@app.command()
def dashboard(
    *,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    browser: Annotated[bool, typer.Option(help="Open the link.")] = True,
    as_json: AsJson = False,
) -> None:
    """See what the agent was told and why, in the browser."""
    from ..dashboard.server import serve

    def announce(url: str) -> None:
        emit(
            {"url": url},
            [f"The dashboard is at {url}", "Press Ctrl+C to stop it."],
            as_json=as_json,
        )
        sys.stdout.flush()

    serve(port, announce, open_browser=browser and sys.stdout.isatty())


@app.command()
def mcp(
    *,
    instructions: Annotated[
        bool, typer.Option(help="Send the memory protocol as the server's instructions.")
    ] = True,
    as_json: AsJson = False,
) -> None:
    """Run the MCP server on stdio."""
    from jamwai_protocols.mcp.server import serve

    serve(hosts.launch_directory() or os.getcwd(), hosts.session_in, with_instructions=instructions)
