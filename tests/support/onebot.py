"""A real `listen` with QQ's chats before it, and what the tests of both carriers ask of it."""

import base64
import json
import threading
from contextlib import contextmanager
from types import SimpleNamespace

from tests.support.installation import ROOT, Installation
from tests.support.service import Service, eventually
from tests.support.standins.chats import Chats
from tests.support.standins.github import FakeGitHub
from tests.support.standins.model import FakeModel, echo

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
_EVENTS = map(json.loads, (ROOT / "tests/data/cases/qq_events.jsonl").read_text(encoding="utf-8").splitlines())
QQ_EVENTS = {case["kind"]: case for case in _EVENTS}


@contextmanager
def over_onebot(folder, is_forward=False, running_as=Service, **settings):
    chaos = Installation(folder)
    with FakeModel() as model, FakeGitHub() as github, Chats(is_forward, 0.1, 0.05) as chats:
        model.default = echo
        chaos.settings.update(model.settings | github.settings)
        with running_as(chaos, **chats.settings | settings) as service:
            eventually(lambda: chats.socket)
            yield SimpleNamespace(model=model, github=github, chats=chats, service=service)


def reset(live):
    """Undo what an earlier test did to a shared `listen`."""
    live.model.default = echo
    live.model.script.clear()
    live.chats.behave()
    if live.service.process.poll() is not None:
        live.service.start()
    live.service.wait_until_idle()


def question(number):
    return f"How do I export table {number}?"


def asked_and_answered(chats, group, user):
    asked = chats.ask(group, user, question(user))
    assert chats.answer_to(asked) == f"About: {question(user)}"
    return asked


def answers(chats, message_id):
    return [words for words in chats.replies_to(message_id) if words.startswith("About: ")]


def states(service, group):
    rows = service.rows("SELECT state, item FROM outbox ORDER BY position")
    return [state for state, item in rows if json.loads(item)["to"]["chat"]["id"] == str(group)]


def settled(service, group, count, seconds=60):
    def ended():
        found = states(service, group)
        return len(found) >= count and not {"waiting", "leased"} & set(found) and found

    return eventually(ended, seconds)


def hold_model(model, answer=None):
    """Keep every answer back until the returned event is set. The list has the requests that are being held."""
    release, held = threading.Event(), []

    def wait(request):
        held.append(request)
        release.wait(120)
        return answer or echo(request)

    model.default = wait
    return release, held
