import json
from pathlib import Path

from jamwai_core.history.capture import Interaction
from jamwai_core.history.interactions import InteractionKind
from jamwai_protocols.host import Host, Probe
from jamwai_protocols.transcript import Entry

from . import adapter

FOLDER = Path.home() / ".toy"
HOOK = FOLDER / "hook.json"


class Setup:
    def is_present(self):
        return FOLDER.is_dir()

    def install(self, plan, launcher, language):
        plan.write(HOOK, json.dumps(launcher.hook(adapter.HOST)))

    def uninstall(self, plan):
        plan.remove(HOOK)

    def probe(self):
        return Probe(json.loads(HOOK.read_bytes()), {"in": str(FOLDER)}) if HOOK.exists() else None


class History:
    def default_paths(self):
        return list(FOLDER.glob("*.toy"))

    def recognises(self, path):
        return path.suffix == ".toy"

    def read(self, path, known):
        for line in path.read_text("utf-8").splitlines():
            yield Entry(adapter.HOST, path.stem, None, Interaction(InteractionKind.PROMPT, line))


HOST = Host("Toy", adapter, Setup(), History())
