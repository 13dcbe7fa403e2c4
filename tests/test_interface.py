"""What a release offered to programs is still there."""

import json

import interface


def test_every_released_key_flag_tool_argument_and_method_is_kept(world):
    released = json.loads((interface.STORED / "interface-0.1.0.json").read_bytes())
    assert sorted(set(released) - interface.facts(world)) == []
