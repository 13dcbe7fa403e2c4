"""`installed.json`: what set-up has to remember about a host in order to undo itself."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from .json_files import Layout, json_text, read_object

# Digests of the blocks that go with a first-format record, which does not name them.
_FIRST_BLOCKS = {"en": "c20de6d929ec4fcb09ce19909dacf8d4", "th": "741f68a967a685b2b243fc1fd7473a8f"}


@dataclass
class SetupRecord:
    """Remembers what set-up found. It holds no copy of a file, as that may have API keys in it.

    `found` has a key for each shared file, table and entry that was there before the first
    set-up. Its value is the text of an entry that was replaced, or of a blank file.
    """

    is_new: bool = True  # the host has not been set up
    language: str = ""
    instructions: str = ""  # their digest as written, which tells an upgrade from a user's edit
    found: dict[str, str] = field(default_factory=dict)
    layout: Layout | None = None  # of the shared JSON file, if set-up once reformatted it

    def keep(self, name: str, text: str = "") -> None:
        """Note something that was there before. Only the first set-up can tell that."""
        if self.is_new:
            self.found.setdefault(name, text)

    def text(self) -> str:
        """Return the content of `installed.json`."""
        return json_text({name: value for name, value in vars(self).items() if name != "is_new"})


def read_record(path: Path) -> SetupRecord:
    """Read a host's record, also in the first format, where each host had fields of its own."""
    saved = read_object(path)
    found, language = saved.get("found", {}), saved.get("language", "")
    found.update(dict.fromkeys(saved.get("had", ()), ""))
    if saved.get("had_servers"):
        found["mcpServers"] = ""
    if "had" in saved and saved["layout"] and '""' in saved["layout"]["frame"]:
        found["hooks"] = ""
    for table, entries in saved.get("before", {}).items():
        found[table] = ""
        found.update({f"{table}/{key}": json.dumps(value) for key, value in entries.items()})
    written = saved.get("instructions", _FIRST_BLOCKS.get(language, ""))
    return SetupRecord(not saved, language, written, found, saved.get("layout"))
