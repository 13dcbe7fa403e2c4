"""Commands in their ordinary spellings, and output behind a pipe. Both tables are model-written."""

import json
from pathlib import Path

from testing.agent import Agent, committed

HERE = Path(__file__).parent


def test_a_pattern_covers_its_spellings_and_no_other_command(days, world):
    committed(world.shop, {"a": "a"})
    rows = [
        line.split(" | ", 2) for line in (HERE / "spellings.txt").read_text("utf-8").splitlines()
    ]
    number, wrong = days.save("A rule"), []
    for label, pattern, line in rows:
        days.do("edit", id=number, actions={"forbids": [pattern]})
        if bool(days.do("try_call", command=line)["decision"]) != (label == "stop"):
            wrong.append((label, pattern, line))
    assert wrong == []
    assert len(rows) >= 120 and 2 * sum(row[0] == "pass" for row in rows) >= len(rows)


def test_output_shows_whether_a_piped_command_failed(days):
    days.save("Check first", guards=[{"rule": "require", "patterns": ["make check"]}])
    wrong = []
    for number, row in enumerate(json.loads((HERE / "outputs.json").read_bytes())):
        agent = Agent(days, str(number))
        agent.shell("make check 2>&1 | tail", row["output"])
        if bool(agent.shell("git commit -m x")) != row["failed"]:
            wrong.append(row)
    assert wrong == []
