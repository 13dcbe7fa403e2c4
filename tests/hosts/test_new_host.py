"""A host is one folder and one line."""

import json
import os

from testing.world import ROOT, contents

THE_LINE = 'import jamwai.hosts; jamwai.hosts.PACKAGES["toy"] = "jamwai_toy"'


def test_a_toy_host_reaches_the_hook_setup_doctor_and_import(world, monkeypatch):
    (folder := world.home / ".toy").mkdir()
    (folder / "sitecustomize.py").write_text(THE_LINE, "utf-8")
    (folder / "old.toy").write_text("an earlier prompt", "utf-8")
    monkeypatch.setenv("PYTHONPATH", f"{folder}{os.pathsep}{ROOT / 'tests/toy'}")
    world.serve()

    assert "toy" in world.cli("setup")["hosts"]
    [check] = [check for check in world.cli("doctor")["checks"] if check["name"] == "toy"]
    assert "hook answered" in check["detail"]
    assert [imported["source"] for imported in world.cli("import", "--yes")["imported"]] == ["toy"]

    for name in "กขค":
        world.api().remember(f"ใบแจ้งหนี้สร้างด้วยเครื่องมือชื่อ {name} ทุกครั้งเท่านั้น")
    world.serve()
    payload = json.dumps({"say": "ใบแจ้งหนี้สร้างด้วยเครื่องมืออะไร", "in": str(world.shop)}).encode()
    context = json.loads(world.run("jamwai-hook", "toy", stdin=payload).stdout)["context"]
    assert (context.count("ใบแจ้งหนี้"), len(context.encode()) <= 400) == (2, True)
    assert contents(world.api().history())[1:] == ["an earlier prompt"]

    world.cli("uninstall")
    assert not (folder / "hook.json").exists()
