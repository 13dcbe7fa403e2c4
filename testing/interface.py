"""Everything that a program may rely on, as a set of facts. A release keeps all of the last one's.

`python -m testing.interface FILE` records the installed version's.
"""

import asyncio
import inspect
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import typer

import jamwai
from jamwai.cli import data, machine, memories, sharing, views, workspaces  # noqa: F401  (they add commands)
from jamwai.cli.base import app
from jamwai_core.settings import Settings
from testing.world import ROOT, World

STORED = ROOT / "tests/stored"
# In this order, on the format 1 store, each gives lists that are not empty.
COMMANDS = """
remember Migrations_run_nightly | recall alembic --related | list | show 3 | show 5 | show 1
explain run_alembic_migrations | explain from_now_on_use_flyway_instead_of_alembic
profile | hot-cache | stats
history | history migrations | edit 5 --tag db | pin 5 | unpin 5 | promote 6 | demote 6 | forget 6
restore 6 | link 5 3 contradicts | review --approve 12 --reject 16 | distill --dry-run | unlink 5 3
forget 8 --erase | bootstrap | export | import | import notes.md | project list | project off
project on | project merge blog | project erase wiki --yes | setup --print
setup --host claude-code --host opencode | service status | service start --wait | doctor
service stop | schedule status | uninstall
"""


def _keys(value, path):
    if isinstance(value, dict):
        for name, item in value.items():
            yield f"{path}.{name}"
            yield from _keys(item, f"{path}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from _keys(item, f"{path}[]")


def _json_keys(world):
    world.data.mkdir()
    shutil.copy(STORED / "format-1-full.db", world.data / "memory.db")
    shop = world.repository("clone", "https://example.com/team/shop")
    (shop / "notes.md").write_text("- Carts live in redis", "utf-8")
    for line in COMMANDS.strip().replace("\n", "|").split("|"):
        words = [word.replace("_", " ") for word in line.split()]
        # So that the hot cache of that store is not out of date.
        result = world.cli(*words, folder=shop, JAMWAI_DEMOTE_AFTER_DAYS="36500")
        yield from _keys(result, f"json: {line.strip()} ")


def commands(group=None, prefix=""):
    """Each command's name, with its parameters."""
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command.params


def _flags():
    for name, parameters in commands():
        flags = [
            flag for parameter in parameters for flag in parameter.opts + parameter.secondary_opts
        ]
        yield from (f"command: {name} {flag}" for flag in flags if flag.startswith("-"))


async def _tools(world):
    async with world.mcp() as client:
        listed = await client.list_tools()
    facts = []
    for tool in listed.tools:
        schema = tool.input_schema
        facts.append(f"tool: {tool.name} requires {sorted(schema.get('required', []))}")
        for name, argument in schema["properties"].items():
            facts.append(f"tool: {tool.name}({name}: {argument['type']})")
            facts += [f"tool: {tool.name}({name}={value})" for value in argument.get("enum", [])]
    return facts


def _python():
    yield from (f"python: jamwai.{name}" for name in jamwai.__all__)
    for name, method in inspect.getmembers(jamwai.Jamwai, inspect.isfunction):
        if name.startswith("_") and name != "__init__":
            continue
        for place, argument in enumerate(inspect.signature(method).parameters.values()):
            yield f"python: {name}({argument.name})"
            if argument.default is not argument.empty:
                yield f"python: {name}({argument.name}={argument.default!r})"
            if argument.kind is argument.POSITIONAL_OR_KEYWORD:
                yield f"python: {name}({argument.name} at {place})"


def facts(world):
    settings = (f"setting: {name}" for name in Settings.model_fields)
    return {*_json_keys(world), *_flags(), *asyncio.run(_tools(world)), *_python(), *settings}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, JAMWAI_HOME=f"{home}/data", JAMWAI_MODEL="none")
        os.environ["PATH"] = home  # so that neither a host nor a scheduler of this machine is found
        os.symlink(shutil.which("git", path=os.defpath), f"{home}/git")
        scratch = World(Path(home))
        found = sorted(facts(scratch))
        scratch.cli("service", "stop")
    Path(sys.argv[1]).write_text(json.dumps(found, indent=0, ensure_ascii=False) + "\n", "utf-8")
