"""The edits that make up a host's set-up. Each can apply, check and undo itself."""

import json
import re
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

from jamwai_core.text.normal import digest

from .. import instructions
from . import json_files
from .plan import Plan
from .record import SetupRecord

_BLOCK = re.compile(
    rb"(?s)(?:\r\n(?=<!-- jamwai -->\r)|\n)?<!-- jamwai -->\r?\n"
    rb"((?:(?!<!-- jamwai -->).)*?)<!-- /jamwai -->(?:\r?\n)?"
)


@dataclass
class Edit:
    """Stands for a path that is Jamwai's: nothing is written there, and undoing removes it."""

    path: Path

    def apply(self, plan: Plan, record: SetupRecord) -> None:
        """Plan the edit, and note in the record what `undo` will need."""

    def check(self, record: SetupRecord) -> bool:
        """Return whether the edit is in place, just as set-up would write it today."""
        self.apply(plan := Plan(), deepcopy(record))
        return not plan.changes

    def undo(self, plan: Plan, record: SetupRecord) -> None:
        """Plan to take the edit out again, keeping whatever else has been added to a file."""
        plan.remove(self.path)

    def _remove_if_created(self, plan: Plan, record: SetupRecord) -> None:
        is_users = self.path.name in record.found or self.path.is_symlink()
        if not is_users and not plan.read_text(self.path).strip():
            plan.remove(self.path)


@dataclass
class WholeFile(Edit):
    """Writes a file that is Jamwai's alone."""

    text: str

    def apply(self, plan: Plan, record: SetupRecord) -> None:
        """Write the file, whatever it held."""
        plan.write(self.path, self.text)


@dataclass
class WholeFolder(Edit):
    """Writes a folder of small files that is Jamwai's alone."""

    files: dict[str, str]

    def apply(self, plan: Plan, record: SetupRecord) -> None:
        """Write each file, and have the plan count them in place of listing them."""
        plan.bundles.append(self.path)
        for name, text in self.files.items():
            plan.write(self.path / name, text)


def _is_edited(written: str | None, record: SetupRecord) -> bool:
    ours = {digest(instructions.text(language)) for language in instructions.LANGUAGES}
    return written is not None and digest(written) not in {record.instructions, *ours}


def _normal(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


class InstructionsFile(Edit):
    """Writes the agent's instructions as a whole file. Once the user has edited them, they stay."""

    def _written(self, plan: Plan) -> str | None:
        return _normal(plan.read(self.path)) if self.path.exists() else None

    def _write(self, plan: Plan, record: SetupRecord, text: bytes) -> None:
        plan.write(self.path, text)

    def _remove(self, plan: Plan, record: SetupRecord) -> None:
        plan.remove(self.path)

    def apply(self, plan: Plan, record: SetupRecord) -> None:
        """Write the instructions in the record's language, or say why they were not written."""
        text = instructions.text(record.language)
        if _is_edited(self._written(plan), record):
            hint = "`jamwai setup --print` shows the current text."
            plan.notes.append(f"Kept your edited {self.path}. {hint}")
        elif self._written(plan) != text:
            self._write(plan, record, text.encode())

    def undo(self, plan: Plan, record: SetupRecord) -> None:
        """Remove the instructions, or say that they remain."""
        if _is_edited(self._written(plan), record):
            plan.notes.append(f"Your edited {self.path} remains.")
        elif self._written(plan):
            self._remove(plan, record)


class MarkedBlock(InstructionsFile):
    """Writes the instructions between two marks in a file of the user's, whatever its encoding."""

    def _written(self, plan: Plan) -> str | None:
        block = _BLOCK.search(plan.read(self.path))
        return _normal(block[1]) if block else None

    def _write(self, plan: Plan, record: SetupRecord, text: bytes) -> None:
        if self.path.exists():
            record.keep(self.path.name)
        block = b"\n<!-- jamwai -->\n%b<!-- /jamwai -->\n" % text
        data, count = _BLOCK.subn(lambda _: block, plan.read(self.path), count=1)
        plan.write(self.path, data if count else data + block)

    def _remove(self, plan: Plan, record: SetupRecord) -> None:
        before, _, after = _BLOCK.split(plan.read(self.path), maxsplit=1)
        would_join = before and after and not before.endswith(b"\n")
        plan.write(self.path, before + (b"\n" if would_join else b"") + after)
        self._remove_if_created(plan, record)


@dataclass
class JsonEntry(Edit):
    """Sets one member or list item in a JSON file of the user's, leaving all other bytes alone."""

    steps: tuple[json_files.Step, ...]
    value: object
    may_be_users: bool = False  # an equal value that is already there is not taken for ours

    def _name(self, depth: int) -> str:
        return "/".join(map(str, self.steps[:depth]))

    def _read(self, plan: Plan) -> tuple[str, list[json_files.JsonSpan], str]:
        """Return the document, the trail towards the entry, and the entry's text if it is there."""
        text = plan.read_text(self.path)
        json_files.parse_object(text, self.path)
        text = text if text.strip() else "{}\n"
        spans = json_files.trail(text, self.steps, self.path)
        is_there = len(spans) > len(self.steps)
        return text, spans, text[spans[-1].value : spans[-1].end] if is_there else ""

    def _replace(self, plan: Plan, entry: str) -> None:
        text, spans, _ = self._read(plan)
        plan.write_text(self.path, text[: spans[-1].value] + entry + text[spans[-1].end :])

    def apply(self, plan: Plan, record: SetupRecord) -> None:
        """Add the entry at the end of its table, or change it where it stands."""
        text, spans, entry = self._read(plan)
        if self.path.exists():
            saved = Plan().read_text(self.path)
            record.keep(self.path.name, "{}" if saved.strip() else saved)
            for depth in range(1, min(len(self._read(Plan())[1]), len(self.steps))):
                record.keep(self._name(depth))
        is_equal = bool(entry) and json.loads(entry) == self.value
        if entry and isinstance(self.steps[-1], str) and (self.may_be_users or not is_equal):
            record.keep(self._name(len(self.steps)), entry)
        if not entry:
            plan.write_text(self.path, json_files.inserted(text, spans, self.steps, self.value))
        elif not is_equal:
            self._replace(plan, json_files.rendered(text, self.value, len(self.steps)))

    def undo(self, plan: Plan, record: SetupRecord) -> None:
        """Put back what the entry replaced, or remove it with the tables that were made for it."""
        text, spans, entry = self._read(plan)
        if not entry or (record.is_new and (self.may_be_users or not self.check(record))):
            return
        if replaced := record.found.get(self._name(len(self.steps))):
            self._replace(plan, replaced)
        else:
            while len(spans) > 1:
                text = json_files.removed(text, spans)
                spans = json_files.trail(text, self.steps[: len(spans) - 2], self.path)
                if (
                    json_files.children(text, spans[-1])
                    or self._name(len(spans) - 1) in record.found
                ):
                    break
            blank = record.found.get(self.path.name, "")
            is_kept = json.loads(text) or blank == "{}" or record.layout or self.path.is_symlink()
            plan.write_text(self.path, text if is_kept else blank)
            self._remove_if_created(plan, record)
        if record.layout:
            plan.write(self.path, json_files.laid_out(plan.read_text(self.path), record.layout))
