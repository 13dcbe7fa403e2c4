"""A table of ours in another program's TOML file."""

from dataclasses import dataclass
from pathlib import Path

import tomlkit
from tomlkit.container import Container
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Comment, InlineTable, Table, Whitespace

from jamwai_core.errors import InvalidInput
from jamwai_operations.wire import Json

from .edits import Edit
from .plan import Plan
from .record import SetupRecord


def parse_toml(text: str, path: Path) -> tomlkit.TOMLDocument:
    """Parse a file's text into a document that keeps its layout when it is edited."""
    try:
        return tomlkit.parse(text)
    except TOMLKitError as error:
        raise InvalidInput("setup.not_toml", path=str(path), cause=str(error)) from error


def _comments(table: object) -> str:
    """Return the comments and blank lines after a table's last key, which head what follows."""
    lines = ""
    for _, item in table.value.body if isinstance(table, Table) else ():
        lines = (
            lines + item.as_string() if isinstance(item, Comment | Whitespace) else _comments(item)
        )
    return lines


def _cut(container: Container, keys: tuple[str, ...]) -> None:
    """Cut out every part of a table, wherever in the file it stands. `del` would take comments."""
    for at, (key, item) in enumerate(container.body):
        if key is not None and key.key == keys[0]:
            if keys[1:]:
                _cut(item.value, keys[1:])
            else:
                container.body[at] = (None, Whitespace(_comments(item)))


@dataclass
class TomlTable(Edit):
    """Sets keys of the table `parent.name`. The result is parsed and compared before it is kept."""

    parent: str
    name: str
    values: Json
    conflicts: tuple[str, ...] = ()  # keys beside which ours would make the file invalid

    def _read(self, plan: Plan) -> tuple[str, tomlkit.TOMLDocument, Table]:
        text = plan.read_text(self.path)
        document = parse_toml(text, self.path)
        tables = document.get(self.parent, {})
        if not isinstance(tables, dict) or not isinstance(tables.get(self.name, {}), dict):
            raise InvalidInput("setup.not_a_table", name=self.parent, path=str(self.path))
        return text, document, tables.get(self.name, {})

    def _split(self, text: str) -> tuple[Json | None, Json, Json]:
        """Return our table, the tables beside it, and the rest of the document, as plain values."""
        rest = tomlkit.parse(text).unwrap()
        tables = rest.pop(self.parent, {})
        return tables.pop(self.name, None), tables, rest

    def _write(self, plan: Plan, table: Json | None, *texts: str) -> None:
        """Write the first text in which our table is as given, and nothing else has changed."""
        wanted = (table, *self._split(plan.read_text(self.path))[1:])
        for text in texts:
            try:
                if self._split(text) == wanted:
                    return plan.write_text(self.path, text)
            except TOMLKitError:
                continue
        raise InvalidInput(
            "setup.table_not_editable", parent=self.parent, name=self.name, path=str(self.path)
        )

    def apply(self, plan: Plan, record: SetupRecord) -> None:
        """Add the table, or set our keys in it and keep those that others have added."""
        text, document, table = self._read(plan)
        if self.path.exists():
            record.keep(self.path.name)
        if table.keys() & self.conflicts:
            raise InvalidInput(
                "setup.table_taken", path=str(self.path), parent=self.parent, name=self.name
            )
        stale = {key: value for key, value in self.values.items() if table.get(key) != value}
        if table:
            for key in stale:
                record.keep(f"{self.parent}/{key}", table[key].as_string() if key in table else "")
            table.update(stale)
        elif isinstance(tables := document.get(self.parent), InlineTable):
            tables[self.name] = self.values
        else:  # as a document of its own, which puts it last and leaves every other line alone
            added = "\n" + tomlkit.dumps({self.parent: {self.name: self.values}})
            document = parse_toml(
                text + (added.replace("\n", "\r\n") if "\r\n" in text else added), self.path
            )
        if stale:
            self._write(plan, {**(self._split(text)[0] or {}), **stale}, tomlkit.dumps(document))

    def undo(self, plan: Plan, record: SetupRecord) -> None:
        """Remove the table with all that was added to it. One that was the user's is restored."""
        text, document, table = self._read(plan)
        if not table or (record.is_new and not self.check(record)):
            return
        if keys := [key for key in self.values if f"{self.parent}/{key}" in record.found]:
            for key in keys:
                if replaced := record.found[f"{self.parent}/{key}"]:
                    table[key] = tomlkit.value(replaced)
                else:
                    table.pop(key, None)
            self._write(plan, table.unwrap(), tomlkit.dumps(document))
        elif isinstance(tables := document[self.parent], InlineTable):
            del tables[self.name]
            self._write(plan, None, tomlkit.dumps(document))
        else:
            _cut(document, (self.parent, self.name))
            rest = tomlkit.dumps(document)
            at = next((at for at, letter in enumerate(rest) if letter != text[at]), len(rest))
            at = rest.rfind("\n", 0, at) + 1  # where our table began
            head = rest[:at].removesuffix("\n").removesuffix("\r")  # the line that set-up added
            self._write(plan, None, head + rest[at:], rest)
        self._remove_if_created(plan, record)
