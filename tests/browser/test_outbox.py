"""The outbox alone, in a browser, against a server that answers each edit as the test tells it to."""

import json
from queue import Queue

import pytest

from app.ui.assets import STATIC
from tests.browser.conftest import PATIENCE
from tests.servers import Handler, listening

PAGE = b"""<button>Touch</button><script type="module">
import { Outbox } from "./static/outbox.js";
import { TabState } from "./static/state.js";

const session = new TabState(new URLSearchParams(location.search).get("project") ?? "ours", "tab", {}, {});
Object.assign(window, { said: [], answered: [] });
session.on("say", ({ text }) => said.push(text));
window.outbox = new Outbox(session, "edit", "object_id", ({ edit }) => answered.push(edit.token));
outbox.resume();
</script>"""
CLICK = {"points": [[1, 2]]}


class Server:
    def __init__(self):
        self.edits, self.answers, self.address = Queue(), Queue(), ""

    def gets(self, token):
        edit = self.edits.get(timeout=PATIENCE / 1000)
        assert edit["token"] == token
        return edit

    def saves(self, token, selected=None):
        edit = self.gets(token)
        self.answers.put((200, {"selected": selected}))
        return edit

    def fails(self, token, status, error="It failed."):
        self.gets(token)
        self.answers.put((status, {"error": error}))


@pytest.fixture
def server():
    scripted = Server()

    class Routes(Handler):
        def do_GET(self):
            if self.path.startswith("/static/"):
                return self.reply(200, (STATIC / self.path.removeprefix("/static/")).read_bytes(), "text/javascript")
            return self.reply(200, PAGE, "text/html")

        def do_POST(self):
            scripted.edits.put(json.loads(self.read_body())["edit"])
            status, answer = scripted.answers.get()
            if status:
                self.reply(status, json.dumps(answer).encode())

    with listening(Routes) as scripted.address:
        yield scripted


@pytest.fixture
def page(server, new_page):
    return new_page(server.address, ready=False)


def push(page, token, selection="first", **fields):
    page.evaluate("([edit, selection]) => outbox.push(edit, selection)", [{"token": token, **fields}, selection])


def finished(page):
    """Return the edits that were answered, once none is left in memory or in storage."""
    page.evaluate("outbox.drained()")
    assert page.evaluate("[outbox.entries, outbox.trouble]") == [[], ""]
    assert page.evaluate("Object.keys(localStorage).filter((key) => key.startsWith(outbox.prefix))") == []
    return page.evaluate("answered")


def warns_before_closing(page):
    return not page.evaluate("dispatchEvent(new Event('beforeunload', { cancelable: true }))")


def test_edits_go_in_order_and_follow_the_object_that_the_one_before_selected(page, server):
    push(page, "click", object_id=None, **CLICK)
    push(page, "name", object_id=None)
    push(page, "delete another", None, object_id=3)
    push(page, "accept", "second", object_id=4)
    server.saves("click", selected=7)
    assert [server.saves(token, 9)["object_id"] for token in ("name", "delete another", "accept")] == [7, 3, 4]
    assert finished(page) == ["click", "name", "delete another", "accept"]


def test_an_edit_is_sent_again_until_it_is_saved_and_none_overtakes_it(page, server):
    push(page, "one")
    push(page, "two")
    server.fails("one", None)
    server.fails("one", 503, "The disk is full.")
    page.wait_for_function("outbox.trouble === 'The disk is full.'")
    assert warns_before_closing(page)
    server.saves("one")
    server.saves("two")
    assert finished(page) == ["one", "two"]
    assert page.evaluate("said") == [] and not warns_before_closing(page)


def test_a_reload_resumes_in_order_with_what_the_answers_so_far_selected(page, server):
    tokens = [f"edit {number}" for number in range(12)]
    for token in tokens:
        push(page, token, object_id=None)
    server.saves(tokens[0], selected=7)
    server.gets(tokens[1])
    page.goto(f"{server.address}/?project=another")
    server.answers.put((None, None))
    assert finished(page) == []

    page.goto(server.address)
    assert [server.saves(token, 7)["object_id"] for token in tokens[1:]] == [7] * 11
    assert finished(page) == tokens[1:]


def test_a_refused_gesture_takes_with_it_only_the_keys_pressed_for_its_object(page, server):
    push(page, "click", **CLICK)
    push(page, "accept")
    push(page, "next click", **CLICK)
    push(page, "rename another", "second")
    push(page, "accept another", "second")
    server.fails("click", 400, "SAM failed.")
    server.saves("next click")
    server.fails("rename another", 400, "That name is too long.")
    server.saves("accept another")
    assert finished(page) == ["next click", "accept another"]
    said = ["SAM failed. What you pressed after that was not applied.", "That name is too long."]
    assert page.evaluate("said") == said


@pytest.mark.parametrize("full", [False, True], ids=["with room", "with full storage"])
def test_after_an_ended_login_the_page_warns_only_if_closing_would_lose_an_edit(page, server, full):
    fill = """() => {
        for (let size = 1 << 23, count = 0; size; count++) {
            try { localStorage[count] = "x".repeat(size); } catch { size >>= 1; }
        }
    }"""
    if full:
        page.evaluate(fill)
    push(page, "one")
    push(page, "two")
    server.fails("one", 401, "You are not logged in.")
    page.wait_for_function("outbox.trouble === 'You are not logged in.'")
    assert warns_before_closing(page) == full
    server.saves("one")
    server.saves("two")
    assert finished(page) == ["one", "two"]
    assert not warns_before_closing(page)
    page.reload()
    assert finished(page) == []
