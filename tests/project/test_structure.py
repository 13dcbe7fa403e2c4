"""The shape of the code, where ruff, mypy and import-linter cannot see it."""

import ast
import re
import sys

import grimp

from jamwai import hosts
from jamwai.dashboard.translation import MESSAGES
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


def test_every_table_has_one_owner(days):
    tables = days.store.texts(
        "SELECT name FROM pragma_table_list"
        " WHERE type IN ('table', 'virtual') AND name NOT LIKE 'sqlite%'"
    )
    assert sorted(table for owner in TABLE_RULES for table in owner.tables) == sorted(tables)


def test_only_the_row_reader_builds_a_memory():
    builders = [
        path.name for path in SOURCES if re.search(r"(?<!\w)Memory\(", path.read_text("utf-8"))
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


def test_loose_types_stay_few():
    assert (
        sum(len(re.findall(r"\b(?:Json|Any)\b", one.read_text("utf-8"))) for one in SOURCES) <= 120
    )


def test_no_module_needs_a_posix_only_import():
    imported = {
        name
        for path in SOURCES
        for name in re.findall(r"(?m)^\s*(?:import|from) (\w+)", path.read_text("utf-8"))
    } & sys.stdlib_module_names
    assert "sqlite3" in imported
    assert not imported & {"fcntl", "pwd", "grp", "resource", "termios", "pty", "syslog"}


def test_each_message_that_the_dashboard_translates_is_one_that_the_code_gives():
    def template(node):
        parts = node.values if isinstance(node, ast.JoinedStr) else [node]
        return "".join(str(one.value) if isinstance(one, ast.Constant) else "{}" for one in parts)

    texts = (one for path in SOURCES for one in nodes(path))
    given = {template(one) for one in texts if isinstance(one, ast.JoinedStr | ast.Constant)}
    assert MESSAGES.keys() - given == set()
