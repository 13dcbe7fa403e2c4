"""The reference says what the program does."""

import re

from jamwai import Jamwai
from jamwai_core.settings import Settings
from jamwai_operations.tools.schemas import TOOLS
from jamwai_protocols import instructions
from testing import interface
from testing.world import ROOT


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def table(name, heading):
    """Each row's cells."""
    section = page(name).partition(f"# {heading}\n")[2].partition("\n## ")[0]
    return [line.split("|")[1:-1] for line in section.splitlines() if line.startswith("| `")]


def quoted(cell):
    return re.findall(r"`([^`]+)`", cell)


def commands():
    for name, parameters in interface.commands():
        shown = (parameter for parameter in parameters if not getattr(parameter, "hidden", False))
        yield (
            name,
            {
                flag
                for parameter in shown
                for flag in parameter.opts + parameter.secondary_opts
                if flag[:2] == "--"
            },
        )


def test_every_command_and_flag():
    usages = [usage for row in table("commands.md", "Commands") for usage in quoted(row[0])]
    documented = {
        re.match(r"[a-z -]*[a-z]", usage)[0]: {"--json", *re.findall(r"--[a-z-]+", usage)}
        for usage in usages
    }
    assert documented == dict(commands())


def test_commands_on_the_store_are_python_methods_too():
    machine_only = ("setup", "uninstall", "doctor", "service", "schedule", "dashboard", "mcp")
    names = {
        re.sub("[ -]", "_", name) for name, _ in commands() if not name.startswith(machine_only)
    }
    assert {name.removesuffix("_from") for name in vars(Jamwai) if name[0] != "_"} == names


def test_every_tool_and_argument():
    documented = {
        quoted(name)[0]: set(quoted(arguments))
        for name, arguments in table("commands.md", "MCP tools")
    }
    assert documented == {name: set(tool.model_fields) for name, tool in TOOLS.items()}


def test_every_setting_and_its_default():
    documented = {
        name: row[1] for row in table("settings.md", "Settings") for name in quoted(row[0])
    }
    assert documented.keys() == {f"JAMWAI_{name.upper()}" for name in Settings.model_fields}
    for name, field in Settings.model_fields.items():
        if isinstance(field.default, int | str):
            default = (
                {True: "on", False: "off"}[field.default]
                if field.annotation is bool
                else str(field.default)
            )
            assert documented[f"JAMWAI_{name.upper()}"].strip(" `") == default


def test_every_slash_command():
    assert set(re.findall(r"`/([a-z-]+)`", page("hosts.md"))) - {"jamwai-stats"} == set(
        instructions.COMMANDS
    )


def test_every_listed_phrase_is_recognised(days):
    intents = ["remember", "forget", "restore", "distill", "import_history", "status", "export"]
    intents += ["search_history", "allow", "approve", "handoff"]
    for intent, row in zip(intents, table("phrases.md", "Phrases"), strict=True):
        for phrase in quoted(row[0] + row[1]):
            assert (
                days.do("explain", prompt=phrase.replace("…", " we use pnpm"))["intent"] == intent
            ), phrase


def test_every_link_leads_somewhere():
    for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for target, anchor in re.findall(
            r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")
        ):
            linked = path.parent / target if target else path
            assert linked.exists(), (path.name, target)
            if anchor:
                assert f"# {anchor.replace('-', ' ')}\n" in linked.read_text(
                    "utf-8"
                ).lower().replace("-", " "), (
                    path.name,
                    anchor,
                )
