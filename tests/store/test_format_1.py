"""Every release must read format 1. The sample was written by Chaos on invented data, and is never edited."""

import json
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from chaos.knowledge.memory.curation import Curation
from chaos.store.activity import Activity
from chaos.store.database import Database
from chaos.store.needs import Needs
from chaos.store.notes import Notes
from chaos.store.outcomes import shares
from chaos.store.releases import ReleaseTable
from chaos.store.runs import Runs
from tests.support.distilling import distil
from tests.support.installation import ROOT

SAMPLE = ROOT / "tests/data/format-1"


@pytest.fixture
def app(chaos):
    for folder in "memory", "archive":
        shutil.copytree(SAMPLE / folder, chaos.home.root / folder)
    chaos.home.prepare()
    with closing(sqlite3.connect(chaos.home.database)) as connection:
        connection.executescript((SAMPLE / "chaos.sql").read_text("utf-8"))
    return chaos.app()


def column(app, sql):
    values = [row[0] for row in app.database.rows(sql)]
    assert values, sql
    return values


def test_the_migrated_sample_has_the_schema_of_a_new_database(app, tmp_path):
    sql = "SELECT name, sql FROM sqlite_schema ORDER BY name"
    assert list(map(tuple, app.database.rows(sql))) == list(map(tuple, Database(tmp_path / "new.db").rows(sql)))


def test_messages_and_runs_are_read(app):
    messages = [app.messages.get(seq)[0] for seq in column(app, "SELECT seq FROM messages")]
    assert [message.conversation for message in messages] == column(
        app, "SELECT conversation FROM messages ORDER BY seq"
    )
    assert [app.messages.get(seq)[0].text for seq in app.messages.waiting()] == ["thanks"]
    assert app.counters.has_seen(messages[0])
    activity = Activity(app.database)
    assert len(Runs(app.database).finished_after(0, 1000)) == len(column(app, "SELECT seq FROM runs"))
    assert {need.kind for need in Needs(app.database).all()} >= {"corrections", "answers"}
    assert shares(app.database, 0).counts["filed"] == 1
    digest = activity.digest(0, 2**40, 10)
    assert (digest.wrong_total, digest.new_issues_total, digest.unanswered_total) == (1, 1, 1)
    assert [(each.issue, each.reporters) for each in digest.problems] == [("2", 2)]


def test_requests_replay_and_keep_their_subscribers(app):
    requests = [app.ledger.get(name) for name in app.ledger.all_ids()]
    assert sorted(each.state for each in requests) == [
        "issue_created",
        "issue_unknown",
        "joined",
        "offered",
        "withheld",
    ]
    assert all(app.views.as_text(request, with_code=True) for request in requests)
    assert [(each.topic, each.reporter) for each in app.followers.of_issues()] == [("2", "2"), ("2", "4")]


async def test_the_outbox_and_the_platforms_notes_are_read(app):
    count = app.database.execute("UPDATE outbox SET state = 'waiting', due_at = 0, created_at = ?", time.time())
    assert len([item for channel in ("qq", "feishu") for item in await app.outbox.lease(channel, 0)]) == count > 0
    notes = [kind.get(name) for kind in vars(Notes(app.database)).values() for name in kind.names()]
    assert len(list(filter(None, notes))) == len(column(app, "SELECT key FROM platform_notes"))


def test_issues_and_releases_are_read(app):
    assert [(issue.id, issue.released_in) for issue in map(app.issues.get, "12")] == [("1", "v1.2.0"), ("2", "")]
    assert app.issues.count() == 2
    assert [release.tag for release in ReleaseTable(app.database).all()] == ["v1.2.0"]


async def test_memory_is_read_and_unwritten_work_is_finished(app):
    assert all(app.memory.read(path) for scope in app.memory.scopes() for path in app.memory.files(scope))
    await distil(app)
    learned = " ".join(item.entry.text for item in Curation(app.memory).entries())
    assert all(words in learned for words in ("hardware acceleration", "Documents folder", "notification sound"))
    assert not list(app.home.memory.glob("shared/learned-*"))
    app.archive.flush()
    lines = [json.loads(line) for file in app.home.archive.rglob("*.jsonl") for line in file.read_bytes().splitlines()]
    assert sorted(line["id"] for line in lines) == column(
        app, "SELECT seq FROM messages WHERE reply NOT NULL ORDER BY 1"
    )


def test_a_person_in_the_sample_can_be_erased(app, chaos):
    assert b"hardware acceleration" in chaos.stored_bytes()
    assert chaos.run("erase", "qq:1").returncode == 0
    assert b"hardware acceleration" not in chaos.stored_bytes()
