"""What a release offered to programs is still there."""

import json

from testing import interface

# A call that gave what was required is still right when a tool requires less.
_NOW_OPTIONAL = {
    "tool: search_history requires []": ["tool: search_history requires ['query']"],
    "tool: update_memory requires []": ["tool: update_memory requires ['id']"],
}


def test_every_released_key_flag_tool_argument_and_method_is_kept(world):
    offered = interface.facts(world)
    offered |= {released for fact in offered for released in _NOW_OPTIONAL.get(fact, ())}
    releases = sorted(interface.STORED.glob("interface-*.json"))
    missing = {path.name: sorted(set(json.loads(path.read_bytes())) - offered) for path in releases}
    assert releases and missing == {path.name: [] for path in releases}
