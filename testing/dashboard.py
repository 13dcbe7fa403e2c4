"""The dashboard in this process, and ways to read and use its pages."""

import re
import socket
import threading
from contextlib import contextmanager
from html.parser import HTMLParser

import uvicorn

from jamwai.dashboard.server import application
from jamwai_core import messages

from .world import until

TOKEN = "made-up"
PAGES = (  # each of them, given a memory, a session and a stop
    *("/", "/review", "/memories", "/memories/1", "/graph", "/batches"),
    *("/guards", "/guards/form?memory=1", "/stops", "/stops/1", "/audit"),
    *("/opening", "/hot-cache", "/try?q=widget", "/injections"),
    *("/sessions", "/sessions/1", "/history"),
)


@contextmanager
def serving():
    """Yield a dashboard's address. It has answered its last request when the block ends."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = listener.getsockname()[1]
        config = uvicorn.Config(application(TOKEN, port), log_config=None, lifespan="off")
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            until(lambda: server.started)
            yield f"http://localhost:{port}"
        finally:
            server.should_exit = True
            thread.join()


class _Texts(HTMLParser):
    def __init__(self, tag, attributes):
        super().__init__()
        self.wanted, self.attributes, self.found, self.depth = tag, attributes, [], 0

    def handle_starttag(self, tag, attrs):
        if tag == self.wanted and (self.depth or self.attributes.items() <= dict(attrs).items()):
            self.found += [] if self.depth else [""]
            self.depth += 1

    def handle_endtag(self, tag):
        self.depth -= bool(self.depth and tag == self.wanted)

    def handle_data(self, data):
        if self.depth:
            self.found[-1] += data


def texts(response, tag, css_class=None, **attributes):
    """Return the text of each such element in a page."""
    parser = _Texts(tag, {**attributes, **({"class": css_class} if css_class else {})})
    parser.feed(response.text)
    return parser.found


def in_thai(english):
    """Return the dashboard's Thai for some English words, or for part of an entry, part of that."""
    entries = messages.sections()["dashboard"].entries.values()
    whole = (thai for words, thai in entries if words == english)
    parts = (re.split(r"{.*?}|`", thai) for words, thai in entries if english in words)
    return next(whole, None) or max(next(parts), key=len).strip()


def press(page, name, role="button", within=None):
    """Press what leads to another page, and wait for that."""
    with page.expect_navigation():
        (within or page).get_by_role(role, name=name, exact=True).first.click()


def press_key(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def answer_questions(page, *, agree):
    """Answer the next question that the page asks. Returns the list that will hold it."""
    asked = []

    def answer(dialog):
        asked.append(dialog.message)
        (dialog.accept if agree else dialog.dismiss)()

    page.once("dialog", answer)
    return asked
