import json
from pathlib import Path

from jamwai_core.history.capture import Interaction
from jamwai_core.history.interactions import InteractionKind
from jamwai_protocols.host_kit.edits import WholeFile
from jamwai_protocols.host_kit.host import Host
from jamwai_protocols.host_kit.installation import Probe, Setup
from jamwai_protocols.host_kit.transcript import Entry

from . import adapter

FOLDER = Path.home() / ".toy"


def edits(folder, launcher):
    yield WholeFile(folder / "hook.json", json.dumps(launcher.hook(adapter.HOST)))


def probe(folder, launcher):
    return Probe(launcher.hook(adapter.HOST), {"in": str(folder)})


class History:
    def default_paths(self):
        return list(FOLDER.glob("*.toy"))

    def recognises(self, path):
        return path.suffix == ".toy"

    def read(self, path, known):
        for line in path.read_text("utf-8").splitlines():
            yield Entry(adapter.HOST, path.stem, None, Interaction(InteractionKind.PROMPT, line))


HOST = Host("Toy", adapter, Setup("toy", lambda: FOLDER, edits, probe), History())
