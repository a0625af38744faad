"""Erasure is judged by searching every byte that Chaos keeps."""

import sqlite3
from contextlib import closing

import pytest

from chaos.domain.outgoing import Origin, Outgoing
from chaos.domain.requests import Event, State
from tests.support.distilling import distil
from tests.support.records import REPORT, age, answer, counts, message, request_after, retain, states
from tests.support.service import Service, eventually

pytestmark = pytest.mark.slow

ID, NAME = "7654321098", "Quillon"
THEIRS = {"sender_id": ID, "sender_name": NAME}
TRACES = (ID, NAME, "zanzibar", "marzipan")


def traces(chaos):
    stored = chaos.stored_bytes().lower()
    return [trace for trace in TRACES if trace.lower().encode() in stored]


def erase(chaos, *options, person=f"qq:{ID}"):
    done = chaos.run("erase", person, *options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_no_byte_of_a_person_is_left_and_others_lose_nothing(chaos, github):
    with Service(chaos, MEMORY_QUIET_SECONDS="0.3", MAINTAINERS_CHAT="qq:900") as service:
        service.say("How do I get the zanzibar preview window to show?", **THEIRS)
        service.hears("Q1")
        service.say("Solved it by turning off marzipan acceleration", **THEIRS)
        eventually(lambda: list(chaos.home.memory.glob("chats/*/learned-*")))
        service.say("/wrong", **THEIRS)
        service.say("/new", **THEIRS)
        service.offer("Login fails with a blank page after entering the password", chat_id="200", **THEIRS)
        service.say("/issue", chat_id="200", **THEIRS)
        service.hears("issues/1")
        service.offer(f"{REPORT} in zanzibar", chat_id=ID, chat_type="direct", **THEIRS)
        service.offer("Please add a dark mode for the settings page", sender_id="2")
        assert "Stop it first" in chaos.run("erase", f"qq:{ID}").stderr
        assert "Would erase" in erase(chaos, "--dry-run")
    assert traces(chaos) == list(TRACES)

    assert "GitHub" in erase(chaos)

    assert traces(chaos) == []
    assert sorted(states(chaos).values()) == [State.EXPIRED, State.ISSUE_CREATED, State.OFFERED]
    assert "Nothing of" in erase(chaos)
    assert sum(b"dark mode" in file.read_bytes() for file in chaos.home.archive.rglob("*.jsonl")) == 1
    with Service(chaos) as service:
        service.say("/issue", sender_id="2")
        service.hears("issues/2")
        assert "job failed" not in service.log


@pytest.mark.parametrize("archive_too", [False, True])
async def test_erasure_reaches_what_outlived_retention(chaos, archive_too):
    app = chaos.app(RUN_RETENTION_DAYS="1")
    for text in "Why is the zanzibar preview window blank?", "Solved it by turning off marzipan acceleration":
        answer(app, message(text, ID, "oc_a", "feishu", thread="omt_1"))
    assert await distil(app) == 1
    app.archive.flush()
    age(app, 2)
    await retain(app)
    assert counts(app) == [0, 0, 0]
    for file in chaos.home.archive.rglob("*.jsonl") if archive_too else ():
        file.unlink()
    assert "Nothing of" in erase(chaos)
    assert "marzipan" in traces(chaos)
    erase(chaos, person=f"feishu:{ID}")
    assert traces(chaos) == []


def test_a_thread_keeps_the_others_but_not_the_context(chaos):
    app, place = chaos.app(), {"chat": "oc_a", "platform": "feishu", "thread": "omt_1"}
    answer(app, first := message("zanzibar", ID, **place))
    other = answer(app, message("Mine too", "ou_bo", context="zanzibar", **place))
    app.outbox.add(Outgoing(Origin.of(first), "notice", "It is fixed", (ID, "ou_bo")))
    erase(chaos, person=f"feishu:{ID}")
    assert traces(chaos) == []
    assert app.messages.get(other)[0].text == "Mine too"
    assert app.outbox.latest_texts(first.conversation) == ["It is fixed", "An answer"]


def test_an_erased_request_is_never_filed_and_one_in_doubt_is_still_found(chaos, github):
    app = chaos.app()
    confirmed, attempted = (request_after(app, message("zanzibar", ID), Event.CREATE_ISSUE) for _ in range(2))
    app.ledger.record_attempt(attempted)
    erase(chaos)
    assert traces(chaos) == []
    assert states(chaos) == {confirmed.id: State.EXPIRED, attempted.id: State.ISSUE_UNKNOWN}
    github.add_issue("It arrived", attempted.public_body("text"), user=github.login)
    with Service(chaos) as service:
        eventually(lambda: states(chaos)[attempted.id] == State.ISSUE_CREATED, 20)
        assert (service.collect(), github.posts) == ([], 0)


def test_a_bare_id_is_wrong_usage(chaos):
    assert chaos.run("erase", ID).returncode == 2


async def test_the_vectors_of_a_persons_words_go_with_them(chaos):
    app = chaos.app()
    for text in "Why is the zanzibar preview window blank?", "Solved it by turning off marzipan acceleration":
        answer(app, message(text, ID, "oc_a", "feishu", thread="omt_1"))
    assert await distil(app) == 1
    app.memory.search_everywhere("blank window")
    with closing(sqlite3.connect(chaos.home.indexes / "vectors.db")) as connection:
        vectors = [row[0] for row in connection.execute("SELECT vector FROM vectors WHERE collection LIKE 'memory/%'")]
    assert vectors
    erase(chaos, person=f"feishu:{ID}")
    assert not any(vector in chaos.stored_bytes() for vector in vectors)
