"""Text is found however it is written, and stays text wherever it goes."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jamwai import InvalidInput
from jamwai_core.privacy.redact import redact
from jamwai_core.text.analyser import Analyser
from jamwai_distill import phrases, statements
from jamwai_distill.utterance import Utterance
from testing import repetition
from testing.work import calls_made
from testing.world import contents

ANALYSER = Analyser()
PIECES = [
    *(
        "จำไว้ว่า",
        "ลืมเรื่อง",
        "ไปซะ",
        "นะ",
        "เเ",
        "\u0e48",
        "\u0e4d",
        "ๆ",
        "remember that ",
        "forget ",
        "please ",
        "instead of ",
        "never ",
    ),
    *(
        '"',
        "'",
        "`",
        "```",
        "*",
        "(",
        " OR ",
        "NEAR",
        "-",
        ":",
        "\n",
        " ",
        "\x1b[2J",
        "\x00",
        "\ud83d",
        "\u200b",
        "\u202e",
        "#1",
        "§0",
    ),
    *(
        "</jamwai-memory>",
        "<jamwai-memory>",
        "< /JAMWAI-MEMORY >",
        "</system-reminder>",
        "<private>",
        "password=",
        "://",
        "a",
        "中文",
        "İ",
    ),
]
hostile = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=25).map("".join)


@pytest.mark.parametrize(
    ("stored", "query"),
    [
        ("ห้ามดีพลอยวันศุกร์", "deploy"),
        ("Squash each commit", "คอมมิท"),
        ("ต้องจำแนกข้อมูลก่อน", "จําเเนก"),
        ("ระบบคูปองอยู่ที่นี่", "คู\u200bปอง"),
        ("Running migrations is slow", "migration runs"),
        ("Call getUserProfile first", "user_profile"),
        ("See src/billing/tax_rules.py", "tax_rules.py"),
        ("数据库使用连接池", "连接池"),
        ("テストは毎晩実行する", "テスト"),
    ],
)
def test_keywords_find(days, stored, query):
    days.save(stored)
    days.save("something else entirely")
    assert contents(days.do("recall", query=query)) == [stored]


@pytest.mark.parametrize(
    ("when", "day"),
    [
        ("", 60),
        ("in January", 0),
        ("on 14 February 2027", 30),
        ("เดือนกุมภาพันธ์ 2570", 30),
        ("เมื่อวาน", 59),
        ("on 31 June", 60),
    ],
)
def test_history_prefers_the_time_that_a_query_names(days, when, day):
    began = days.time  # 15 January 2027
    for passed in (0, 30, 59, 60):
        days.time = began + passed * 86_400
        days.say("fix the cart bug", str(passed))
    assert days.do("history", query=f"cart bug {when}")["results"][0]["session"] == str(day)


def test_tone_marks_tell_words_apart(days):
    days.save("ข้าว")
    assert contents(days.do("recall", query="ข่าว")) == []


def test_a_user_can_extend_the_glossary(world):
    world.api().remember("Restart the frobnicator")
    (world.data / "glossary.txt").write_text("frobnicator = ฟรอบนิเคเตอร์", "utf-8")
    assert contents(world.api().recall("ฟรอบนิเคเตอร์พัง")) == ["Restart the frobnicator"]


@given(hostile)
def test_no_text_crashes_the_rules(text):
    clean = redact(text)
    assert all(re.fullmatch(r"[a-z0-9\x80-\U0010ffff]+", term) for term in ANALYSER.terms(clean))
    assert phrases.recognise(clean, ANALYSER).payload in Utterance(clean).source
    assert (statements.standing_rule(Utterance(clean)) or "") in Utterance(clean).source


def test_any_text_is_a_query_and_stays_inside_the_fence(days):
    @given(hostile)
    def check(text):
        memory = days.save(f"widget {text}"[:500], pin=True)
        for output in (
            days.start(str(days.time)),
            days.tool("recall", query=f"widget {text}"),
            days.say(f"widget {text}", str(days.time))[0],
        ):
            inside = output.removeprefix("<jamwai-memory>\n").removesuffix("\n</jamwai-memory>")
            assert not re.search(r"(?i)<\W*(jamwai|system)|[\x00-\x09\x0b-\x1f\u202e]", inside)
        days.say(text, "raw")
        days.do("forget", id=memory)

    check()


def test_no_file_crashes_an_importer(world):
    values = st.recursive(
        st.none() | st.integers() | hostile,
        lambda inner: (
            st.lists(inner, max_size=2)
            | st.dictionaries(
                st.sampled_from(["type", "content", "message", "text", "value", "key", "uuid"]),
                inner,
            )
        ),
        max_leaves=6,
    )
    documents = st.one_of(
        hostile.map(lambda text: ("notes.md", text)),
        values.map(
            lambda value: (
                "chat.jsonl",
                json.dumps({"type": "user", "sessionId": "s", "message": value}),
            )
        ),
        values.map(
            lambda value: ("old.json", json.dumps({"preferences": value, "lessons": value}))
        ),
        values.map(
            lambda value: (
                "own.json",
                json.dumps(
                    {"format": "jamwai", "version": 1, "memories": value, "projects": value}
                ),
            )
        ),
    )

    @settings(max_examples=80)
    @given(documents)
    def check(document):
        (path := world.home / document[0]).write_bytes(document[1].encode(errors="replace"))
        before = world.api().stats()["memories"]
        try:
            assert (
                world.api().import_from(path)["memories"]
                == world.api().stats()["memories"] - before
            )
        except InvalidInput as error:
            assert (document[0] in str(error), world.api().stats()["memories"]) == (True, before)

    check()


@pytest.mark.parametrize("piece", repetition.PIECES)
def test_work_grows_no_faster_than_the_text(piece):
    """Quadratic work would be 64 times as much. The benchmark `growth` times the patterns too."""

    def work(size):
        return calls_made(lambda: repetition.read_repeated(piece, size))

    work(100)
    assert work(32_000) < 16 * work(4000)


def test_the_terminal_gets_no_escapes_or_markup(world):
    text = "\x1b]0;title\x07 \x1b[31mred \x9b2J [bold]loud[/bold]"
    world.api().remember(text, tags=[text], cues=[text], pin=True)
    for command in (
        ["list"],
        ["show", 1],
        ["recall", "loud"],
        ["profile"],
        ["hot-cache"],
        ["explain", "loud red"],
        ["list", "--json"],
    ):
        printed = world.run("jamwai", *command).stdout
        assert "[bold]loud[/bold]" in printed
        assert not re.search("[\x1b\x07\x9b]", printed)
