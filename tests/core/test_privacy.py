"""Secrets never reach the data folder, and what is erased leaves it."""

import json
import os

import pytest

from jamwai_core.memories.memory import text_digest
from jamwai_core.privacy.redact import redact
from testing.world import contents

# Invented, and assembled here so that no scanner takes them for real. {} must not be stored.
FORMS = [
    *(
        "sk-ant-" + "api03-{}{}",
        "sk-" + "proj-{}{}",
        "gh" + "p_{}{}",
        "github_" + "pat_{}{}",
        "gl" + "pat-{}{}",
    ),
    *(
        "xo" + "xb-1234-{}",
        "sk_" + "live_{}",
        "AI" + "za{}{}{}",
        "h" + "f_{}{}",
        "np" + "m_{}{}{}",
        "wh" + "sec_{}{}",
    ),
    "ey" + "JhbGciOi.eyJzdWIi.{}",
    "-----BEGIN RSA " + "PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
    *(
        "postgres://app:{}@db.internal/shop",
        "Authorization: Bearer {}",
        "curl -u admin:{} localhost",
        "mysql -u root -p{}",
    ),
    *(
        "DB_PASSWORD={}",
        "export API_KEY='{}'",
        '"client_secret": "{}"',
        "token: {}",
        "--password {}",
        "my password is {}",
    ),
    *(
        "aws_secret_access_key = {}",
        "https://example.com/hook?token={}&a=1",
        "<private>the door code {}</private>",
    ),
    *("รหัสผ่านคือ{}", "พาสเวิร์ด {}", "รหัสผ่านของ db เป็น {} นะ", "โทเคน: {}"),
]
SECRETS = {f"Zq{number:02}Xv7Lm4Tp9K": form for number, form in enumerate(FORMS)}
TEXTS = [form.replace("{}", secret) for secret, form in SECRETS.items()]


@pytest.mark.parametrize(
    "text",
    [
        "revert 3f786850e387550fdab836ed7e6dc881de23001b",
        "id 123e4567-e89b-12d3-a456-426614174000",
        "the token expires hourly",
        'let secret = std::env::var("SIGNING_SECRET")?;',
        '"newPassword": "Choose a new password"',
        "SLACK_TOKEN=xoxb-your-token-goes-here and OTHER_TOKEN=<paste it>",
        "API_KEY=op://Team/Mail/credential",
        "All checks pass: `mypy` is clean",
        "psql -U app -p 5433, then fix-login-42 needs the password page",
        "pin react to 18 and the password library to 4.2.1",
        "password: str = os.environ['DB_PASSWORD']",
        "hash the password with argon2id",
        "ลืมรหัสผ่านต้องทำยังไง",
        "http://localhost:8080/a@b",
        "set max_tokens=4096",
        "connect(user=cfg.user, password=cfg.password)",
        'curl -H "Authorization: Bearer YOUR_ACCESS_TOKEN"',
        "รหัสลูกค้าคือ CU20481TH7",
        "the password for staging is somewhere in the vault, and the one for prod is different.",
        "add the flag, and pass to `analytics`.",
        "Signing takes a PKey<Private>, which is loaded once",
        "wrap it in `<private>` to hide it",
        'fetch(url, {credentials: "include"})',
        'first pass: "tokenize"',
        "the branch sk-learn-pipeline-v2-experiments",
        "รหัสผ่าน: ต้องมีอย่างน้อยแปดตัว",
        'fields = ["password", "email"]',
        "TOKEN_EXPIRY_SECONDS=3600 SECRET_NAME=prod-db-2024 cache_key=user:123:profile:v2",
        "token คืออะไร แล้ว password ต้องยาว 12 ตัว",
    ],
)
def test_ordinary_text_stays_whole(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "form",
    [
        *FORMS,
        *(
            "DB_PASSWORD_STAGING={}",
            "JWT_SECRET_OLD={}",
            "STRIPE_KEY={}{}",
            'const password: string = "{}"',
        ),
        *(
            "**Password:** {}",
            "Password：{}",
            'define("DB_PASSWORD", "{}")',
            '{"name":"DB_PASSWORD","value":"{}"}',
        ),
        *(
            "- name: API_TOKEN\n  value: {}",
            "password=Summer({})!",
            "AWS_SECRET_ACCESS_KEY=/{}{}{}",
        ),
        *("password ของ admin คือ {}", "รหัส wifi คือ {}", "รหัสผ่าน db: {}"),
    ],
)
def test_a_secret_goes_and_a_second_pass_changes_nothing(form):
    once = redact(form.replace("{}", "Zq7Xv7Lm4Tp9K"))
    assert "Zq7Xv7" not in once
    assert redact(once) == once


@pytest.mark.parametrize(
    "form",
    [
        "the password for the old build server is {}, try it",
        "sign in as dev@example.com / {} to see it",
        "Use {} as the password.",
        'ftp.login("deploy", "{}")',
        "CREATE USER app WITH LOGIN PASSWORD '{}';",
        "รหัสผ่านเครื่องเทสเปลี่ยนเป็น{}แล้ว",
        "ใช้ {} เป็นรหัสผ่าน",
    ],
)
def test_a_password_that_looks_like_a_word_goes_by_its_place(form):
    assert redact(form.format("kolubatemi")) == form.format("[redacted]")


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("I set the password to {} yesterday, by the way", "walnut7ferry"),
        ("try {} as the login for the kiosk", "Copper#Wren4"),
        ("เข้าด้วย admin / {} ได้เลย", "amber-heron-31"),
        ("The PIN of the spare phone is {}.", "480213"),
        ("passphrase ของคีย์นี้คือ {}", "slow-green-river-boat"),
    ],
)
def test_a_chosen_password_goes_near_a_word_about_access(form, secret):
    assert redact(form.format(secret)) == form.format("[redacted]")


def test_a_value_that_takes_over_a_secret_key_is_redacted(world, days):
    days.save("Tr0ub4dor99x", replaces=days.save("in the vault", key="db_password"))
    assert world.files_holding("Tr0ub4dor") == []


def test_erasing_takes_inactive_copies_and_spares_what_only_shares_a_short_value(world, days):
    text, blog = "We never deploy to zebrafish on Fridays", world.repository("blog")
    days.say(text)
    days.say("no worries, no rush", folder=blog)
    first = days.save(text, kind="preference")
    days.do("erase", id=days.save(text, replaces=days.save("any day will do", replaces=first)))
    days.do("erase", id=days.save("no", key="semicolons"))
    assert world.files_holding("zebrafish") == []
    assert contents(days.do("history", blog)) == ["no worries, no rush"]
    row = {
        "type": "user",
        "sessionId": "s",
        "cwd": str(blog),
        "message": {"content": f"remember that {text}"},
    }
    (path := world.home / "old.jsonl").write_text(json.dumps(row), "utf-8")
    assert world.api().import_from(path)["added"] == 0


@pytest.mark.anyio
async def test_thirty_secrets_by_every_way_in_are_in_no_byte(world, days):
    assert len(SECRETS) == 30
    blob = "\n".join(TEXTS)
    for text in TEXTS:
        days.say(f"remember that the deploy needs {text}")
        days.event("reply", text=text)
        days.shell(f"run {text}", f"failed with {text}")
        days.tool("save_lesson", situation=text, mistake=text, correction=text, cues=[text])
        days.do(
            "edit", id=days.save(text, tags=[text], key=text, category=text), content=f"now {text}"
        )
    days.save(next(iter(SECRETS)), key="db_password")
    days.event("summary", text="x " * 1990 + TEXTS[0])
    world.cli("remember", blob)
    world.fails("remember", "x", "--kind", TEXTS[0], status=2)
    async with world.mcp() as client:
        await client.call_tool("remember", {"content": f"by tool {blob}"})
    (world.shop / "README.md").write_text(
        "\n\n".join(f"The service needs {text} to start." for text in TEXTS), "utf-8"
    )
    world.api().bootstrap()
    row = {
        "type": "user",
        "sessionId": "s",
        "cwd": str(world.shop),
        "uuid": "u",
        "message": {"content": blob},
    }
    for name, text in (
        ("notes.txt", "\n".join(f"- note {text}".replace("\n", "\n  ") for text in TEXTS)),
        ("chat.jsonl", json.dumps(row)),
    ):
        (world.home / name).write_text(text, "utf-8")
        assert world.api().import_from(world.home / name)["added"]
    world.api().distill()
    world.api().export(interactions=True)
    with days.store.write():  # a locked database sends the hook's write to the spool
        world.prompt(blob)
        assert list(world.data.glob("spool/*"))
        assert world.files_holding(*SECRETS) == []
    world.api().stats()
    assert world.files_holding(*SECRETS) == []
    if os.name == "posix":
        assert [
            path for path in (world.data, *world.data.rglob("*")) if path.stat().st_mode & 0o077
        ] == []


def test_a_private_span_stays_hidden_when_a_document_is_split_up(world):
    text = "- It has a <private>walrus\n- second walrus\n\nthird walrus</private> code.\n\n"
    text += "And one <private>open walrus"
    for name in ("README.md", "notes.md"):
        (world.shop / name).write_text(text, "utf-8")
    assert world.api().bootstrap()["added"]
    world.api(world.home).import_from(world.shop / "notes.md")
    assert world.files_holding("walrus") == []


@pytest.mark.parametrize("way", ["erase", "bin", "project"])
def test_erased_text_is_in_no_byte(world, days, way):
    markers = ("quixotrellium", "ฮิปโปโปเตมัส", "vorpalgrommet")
    english, thai = f"the vault is called {markers[0]}", f"ระบบสำรองชื่อ{markers[1]}"
    days.save("an innocent bystander", scope="global")
    for text in (english, thai):
        days.say(f"remember that {text}")
        days.event("reply", text=f"Noted: {text.upper()}, as you say")
        for session in "abc":
            days.say(f"is it true that {text} or not", session)
    days.do("edit", id=2, content=f"the vault is now {markers[2]}", cues=[f"open {markers[2]}"])
    days.do("link", source=1, target=2, relation="mentions")
    days.do("distill")
    assert {word for _, word in world.files_holding(*markers)} == set(markers)
    if way == "project":
        assert "--yes" in world.run("jamwai", "project", "erase").stderr
        world.cli("project", "erase", "--yes")
    for memory in (2, 3) if way != "project" else ():
        days.do("erase" if way == "erase" else "forget", id=memory)
    if way == "bin":
        days.wait(8)
        days.do("distill")
    assert world.files_holding(*markers) == []
    assert contents(days.do("listing", state="all")) == ["an innocent bystander"]
    assert list(world.data.glob("snapshots/*.db"))
    (notes := world.home / "notes.txt").write_text(english, "utf-8")
    assert world.api().import_from(notes)["added"] == 0
    assert world.api().remember(english)["outcome"] == "created"


def test_capture_and_memory_can_be_switched_off_for_one_process(world):
    world.serve()
    world.api().remember("Invoices are rendered by zephyrpdf")
    assert world.prompt("how are invoices rendered", env={"JAMWAI_DISABLE": "1"}) == ("", "")
    assert (
        "zephyrpdf" in world.prompt("how are invoices rendered", env={"JAMWAI_CAPTURE": "off"})[0]
    )
    world.prompt("this one is kept")
    assert contents(world.api().history()) == ["this one is kept"]


@pytest.mark.parametrize("way", ["memory", "project"])
def test_no_plain_hash_of_an_erased_memory_remains(world, days, way):
    text = "Invoices are rendered by zephyrpdf"
    days.save(text)
    assert text in days.say("how are invoices rendered")[0]
    assert world.files_holding(text_digest(text))
    if way == "memory":
        days.do("erase", id=1)
        assert "disregard: #1" in days.say("carry on")[0]
    else:
        days.do("project_erase")
    assert world.files_holding(text_digest(text)) == []


@pytest.mark.parametrize("served", [False, True])
def test_with_capture_off_in_the_file_a_busy_database_spools_nothing(world, days, served):
    (world.data / "config.toml").write_text("capture = false", "utf-8")
    if served:
        world.serve()
    with days.store.write():
        assert "queued" not in world.prompt("the walrus merger is off")[1]
        world.hook("Stop", last_assistant_message="noted, the walrus merger")
        assert world.files_holding("walrus") == []


def test_a_forgotten_interaction_is_shown_to_the_user(days):
    days.say("the webhook retries twice")
    days.tool("forget", target_id="i1")
    assert "forgot i1" in days.event("notices")[1]


def test_the_record_of_what_was_given_keeps_nothing_erased_or_forgotten(world, days):
    def record():
        return "\n".join(
            injection["text"] or "" for injection in days.do("injections", limit=50)["results"]
        )

    long = days.save("The wombat ledger " + "is reconciled by hand, line by line, " * 30)
    days.save("Orders are kept for a year")
    days.start("first")
    days.say("rework the quokka report so that it " + "sums every column and " * 20, "first")
    assert "quokka" in days.say("where were we?", "second")[0]
    assert "quokka" in days.event("command", "second", name="search_history", text="report")[0]
    assert record().count("quokka") == 1 and "wombat" in record()
    days.do("erase", id=long)
    days.tool("forget", target_id="i1")
    assert "quokka" not in record() and "Orders are kept" in record()
    assert world.files_holding("wombat") == []


@pytest.mark.parametrize(
    "text",
    [
        "api_key=api_key, base_url=base_url",
        "PASS: test_login_redirects",
        "The design token: spacing-16px is the default gutter",
        "secret: 'db-credentials' is the name of the Kubernetes secret",
        "pass=first in the compiler options",
        "the token fix is in commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    ],
)
def test_talk_about_secrets_is_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "Cookie: sessionid={}",
        "redis-cli -a {} ping",
        "db.example:5432:app:app:{}",
        "https://share.example/secret/{}",
        "the staging login is admin / {}",
    ],
)
def test_a_secret_is_known_by_its_place(text):
    assert redact(text.format("q7Xk2Lm9Zp4Rt8Vb")) == text.format("[redacted]")
