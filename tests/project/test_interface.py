"""What a release offered to programs is still there."""

import json

from testing import interface


def test_every_released_key_flag_tool_argument_and_method_is_kept(world):
    offered = interface.facts(world)
    releases = sorted(interface.STORED.glob("interface-*.json"))
    missing = {path.name: sorted(set(json.loads(path.read_bytes())) - offered) for path in releases}
    assert releases and missing == {path.name: [] for path in releases}
