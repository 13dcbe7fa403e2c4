"""The shape of the code, where ruff, mypy and import-linter cannot see it."""

import ast
import re
import sys
from collections import Counter
from string import Formatter

import grimp

from jamwai import hosts
from jamwai_core import errors, messages
from jamwai_core.lifecycle.table_registry import TABLE_RULES
from testing.world import ROOT

LAYERS = ["jamwai", "jamwai_protocols", "jamwai_operations", "jamwai_distill", "jamwai_core"]
SOURCES = sorted(
    path
    for pattern in ("*/jamwai*", "hosts/*/jamwai_*")
    for package in ROOT.glob(pattern)
    for path in package.rglob("*.py")
)
SQL = re.compile(
    r"\bSELECT .* FROM\b|\b(?:INSERT|REPLACE) .*INTO\b|\bUPDATE .* SET\b|\bDELETE FROM\b"
    r"|\b(?:PRAGMA|VACUUM|WHERE|ORDER BY)\b"
)
STORE_METHODS = re.compile(
    r"store\.(?:db|run|rows|numbers?|texts?|exists|counts|insert)\b"
    r"|\b(?:record|interactions)\.(?:select|served)\("
)


def nodes(path):
    return ast.walk(ast.parse(path.read_text("utf-8")))


def test_sql_is_only_in_core_and_in_readers_of_other_programs_databases():
    def has_sql(path):
        texts = (node.value for node in nodes(path) if isinstance(node, ast.Constant))
        return any(isinstance(text, str) and SQL.search(text) for text in texts)

    outside = [path for path in SOURCES if not path.is_relative_to(ROOT / "core")]
    assert any(map(has_sql, set(SOURCES) - set(outside)))
    for path in outside:
        text = path.read_text("utf-8")
        assert not STORE_METHODS.search(text), path
        assert not has_sql(path) or "foreign_database" in text, path


def test_sql_on_memories_stands_in_few_modules():
    querying = {
        path.relative_to(ROOT).as_posix()
        for path in SOURCES
        if re.search(r"\b(?:FROM|INTO|UPDATE|JOIN) memories\b", path.read_text("utf-8"))
        and path.is_relative_to(ROOT / "core")
        and path.name != "schema.py"
    }
    assert 0 < len(querying) <= 6
    assert all(path.startswith("core/jamwai_core/memories/") for path in querying)


def test_every_table_has_one_owner(days):
    tables = days.store.texts(
        "SELECT name FROM pragma_table_list"
        " WHERE type IN ('table', 'virtual') AND name NOT LIKE 'sqlite%'"
    )
    assert sorted(table for owner in TABLE_RULES for table in owner.tables) == sorted(tables)


def test_only_the_row_reader_builds_a_memory():
    builders = [
        path.name
        for path in SOURCES
        if re.search(r"(?<!\w)(?<!class )Memory\(", path.read_text("utf-8"))
    ]
    assert builders == ["record.py"]


def test_hosts_stand_apart_and_only_the_table_of_hosts_leads_to_them():
    packages = sorted(hosts.PACKAGES.values())
    assert packages == sorted(path.name for path in ROOT.glob("hosts/*/jamwai_*"))
    graph = grimp.build_graph(*LAYERS, *packages, cache_dir=None)
    for package in packages:
        assert not graph.nominate_cycle_breakers(package)
        assert not graph.direct_import_exists(importer=package, imported="jamwai", as_packages=True)
        for other in {*LAYERS, *packages} - {package}:
            assert not graph.direct_import_exists(
                importer=other, imported=package, as_packages=True
            )


def test_no_public_class_name_is_defined_twice():
    names = Counter(
        node.name
        for path in SOURCES
        for node in nodes(path)
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_no_variable_is_named_one():
    def names(path):
        for node in nodes(path):
            yield node.arg if isinstance(node, ast.arg) else getattr(node, "id", None)

    folders = (ROOT / name for name in ("tests", "testing", "benchmarks", "scripts"))
    paths = [*SOURCES, *(path for folder in folders for path in folder.rglob("*.py"))]
    assert [path for path in paths if "one" in names(path)] == []


def test_core_has_few_loose_modules():
    assert 0 < len(list(ROOT.glob("core/jamwai_core/[!_]*.py"))) <= 8


def test_loose_types_stay_few():
    assert (
        sum(len(re.findall(r"\b(?:Json|Any)\b", path.read_text("utf-8"))) for path in SOURCES)
        <= 120
    )


def test_no_module_needs_a_posix_only_import():
    imported = {
        name
        for path in SOURCES
        for name in re.findall(r"(?m)^\s*(?:import|from) (\w+)", path.read_text("utf-8"))
    } & sys.stdlib_module_names
    assert "sqlite3" in imported
    assert not imported & {"fcntl", "pwd", "grp", "resource", "termios", "pty", "syslog"}


def placeholders(words):
    return {name for _, name, _, _ in Formatter().parse(words) if name}


def test_every_message_has_both_languages_with_the_same_placeholders():
    for section_name, section in messages.sections().items():
        for name, (english, thai) in section.entries.items():
            key = f"{section_name}.{name}"
            assert english and thai, key
            assert placeholders(english) == placeholders(thai), key


def test_every_key_that_the_source_uses_is_in_the_catalogue():
    catalogue = {
        f"{section_name}.{name}": placeholders(words[0])
        for section_name, section in messages.sections().items()
        for name, words in section.entries.items()
    }
    takes_a_key = {"message", "messages.message", "messages.text", *errors.BY_NAME}
    checked = 0
    for path in SOURCES:
        for call in (node for node in nodes(path) if isinstance(node, ast.Call) and node.args):
            key, given = call.args[0], {keyword.arg for keyword in call.keywords}
            if ast.unparse(call.func) not in takes_a_key or not isinstance(key, ast.Constant):
                continue
            if re.fullmatch(r"\w+\.\w+", key.value):
                checked += 1
                assert key.value in catalogue, path
                assert None in given or catalogue[key.value] <= given, (path, key.value)
    assert checked > 50
    for path in (ROOT / "app/jamwai/dashboard/templates").iterdir():
        for name in re.findall(r"\b(?:t|empty)\('(\w+)'[,)]", path.read_text("utf-8")):
            assert f"dashboard.{name}" in catalogue, path


def test_an_error_that_users_see_is_a_key_of_the_catalogue():
    """Only an agent reads the tools' errors, and those about a hook's input go to the log."""
    spelt_out = [
        f"{path}:{call.lineno}"
        for path in SOURCES
        if path.parent.name != "tools" and path.stem not in ("hook", "adapter", "adapters")
        for call in nodes(path)
        if isinstance(call, ast.Call) and ast.unparse(call.func) in errors.BY_NAME and call.args
        if re.match(r"f?['\"].* ", ast.unparse(call.args[0]))
        and not isinstance(call.args[0], ast.IfExp)
    ]
    assert spelt_out == []
