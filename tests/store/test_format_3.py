"""What the step to format 3 makes of a home of format 1 or 2."""

import base64
import json
import sqlite3
import time
from contextlib import closing

import pytest

from tests.support.groups import groups_of
from tests.support.old_homes import change, old_home
from tests.support.service import Service


def listed(chaos, **settings):
    return {row["address"]: row["state"] for row in json.loads(chaos.run("chats", "list", "--json", **settings).stdout)}


def status(service, **fields):
    return service.post("How do I export a table?", **fields)[1]["status"]


@pytest.mark.parametrize(
    ("version", "groups"), [(1, ["feishu:oc_users", "qq:100"]), (2, ["qq:100", "qq:200", "qq:900"])]
)
def test_the_groups_that_were_served_stay_served_and_no_other_chat_does(chaos, version, groups):
    old_home(chaos, version)
    with Service(chaos) as service:
        assert (status(service), status(service, chat_id="300")) == ("queued", "refused")
        assert status(service, chat_id="77", sender_id="77", chat_type="direct") == "refused"
    assert listed(chaos) == dict.fromkeys(groups, "allowed") | {"qq:300": "waiting"}


def test_a_group_that_had_been_taken_out_of_allowed_chats_stays_out(chaos):
    old_home(chaos, 2)
    with Service(chaos, ALLOWED_CHATS="qq:200") as service:
        assert (status(service, chat_id="100"), status(service, chat_id="200")) == ("refused", "queued")


def test_a_group_whose_messages_have_expired_is_known_by_its_subscriptions(chaos):
    old_home(chaos, 2)
    change(chaos, "DELETE FROM messages")
    assert listed(chaos) == {"qq:100": "allowed"}


def test_a_stored_file_is_whole_and_is_not_taken_for_its_senders_own(chaos):
    old_home(chaos, 2)
    log = {"name": "app.log", "kind": "text", "content": 'ERROR "Norvik" 同步失败\n', "recognised": None}
    picture = {"name": "image-2", "kind": "image", "content": base64.b64encode(b"picture").decode()}
    change(
        chaos, "UPDATE messages SET message = json_set(message, '$.attachments', json(?))", json.dumps([log, picture])
    )
    message, _ = chaos.app().messages.get(1)
    assert [file.content for file in message.attachments] == [log["content"], picture["content"]]
    assert ("Norvik" in message.material, "Norvik" in message.own.material) == (True, False)


ISSUES = "https://github.com/acme/widget/issues"
RELAYED = "json_extract(item, '$.text') GLOB 'A maintainer commented on #1 *'"
"""Finds the one notice of a maintainer's comment that the sample holds."""


def notices(chaos):
    with closing(sqlite3.connect(chaos.home.database)) as connection:
        stored = [json.loads(item) for (item,) in connection.execute("SELECT item FROM outbox ORDER BY position")]
    return [item for item in stored if item["kind"] == "notice"]


def add_notice(chaos, text):
    """Format 2 wrote all that it told a subscriber in one shape, so the sample's notice is copied with a new text."""
    change(
        chaos,
        "INSERT INTO outbox (id, channel, conversation, item, state, created_at, due_at, settled_at, revision)"
        " SELECT 'added', channel, conversation, json_set(item, '$.text', ?, '$.id', 'added'), state, created_at + 1,"
        f" due_at, settled_at, revision FROM outbox WHERE {RELAYED}",
        text,
    )


@pytest.mark.parametrize(
    ("text", "issue", "is_comment"),
    [
        (f"#1 “Login is broken” was closed. I see no fix linked to it. {ISSUES}/1", "1", False),
        (f"#12 “Like #3” was closed as not planned. A maintainer wrote: “See #4.” {ISSUES}/12", "12", False),
        (f"#305「2 个窗口」已在 v2.1 中修复并发布，请升级。{ISSUES}/305", "305", False),
        (
            f"维护者在 #27「导出失败」下留言：\n“和 #3 一样吗？”\n{ISSUES}/27#issuecomment-9\n"
            "要答复，可以回复这条消息，或 @ 我发送「补充 #27：…」。",
            "27",
            True,
        ),
    ],
    ids=["closed", "other numbers", "released", "comment"],
)
def test_news_gains_its_issue_and_whether_it_is_a_comment(chaos, text, issue, is_comment):
    old_home(chaos, 2)
    add_notice(chaos, text)
    [relayed] = [item for item in notices(chaos) if item["text"].startswith("A maintainer commented")]
    news = sorted(chaos.app().outbox.news(relayed["to"]["conversation"], 0), key=lambda each: each.at)
    assert [(each.issue_id, each.is_comment, each.text) for each in news] == [
        ("1", True, relayed["text"]),
        (issue, is_comment, text),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "The report that you joined was not filed after all. Please report your problem to me again.",
        "A maintainer has answered your question:\nUse the theme #2 in Settings.",
        f"A maintainer has answered your question:\nTry step #2 of the guide, or else open one at {ISSUES}/new",
        f"A maintainer has answered your question:\nThe fix is in {ISSUES}/8#issuecomment-3, as in {ISSUES}/9",
    ],
    ids=["not filed", "a number", "a number and a link", "a link to a comment"],
)
def test_notices_that_are_not_news_stay_as_they_are(chaos, text):
    """The sample adds two views of a request, which link to its issue, and an alert for the maintainers."""
    old_home(chaos, 2)
    add_notice(chaos, text)
    before = notices(chaos)
    chaos.app().database.close()
    changed = [old["text"] for old, new in zip(before, notices(chaos), strict=True) if old != new]
    assert (len(before), [each[:28] for each in changed]) == (5, ["A maintainer commented on #1"])


@pytest.mark.parametrize("is_quoted", [True, False])
async def test_a_reply_to_a_comment_that_was_relayed_before_the_step_is_offered_as_a_comment(chaos, github, is_quoted):
    old_home(chaos, 2)
    # In the sample the reporter has answered already. Here the comment is the last thing that they heard.
    for table in ("changes", "requests", "messages"):
        change(chaos, f"DELETE FROM {table}")
    change(chaos, f"DELETE FROM outbox WHERE NOT {RELAYED}")
    change(chaos, "UPDATE outbox SET created_at = ?", time.time() - 60)
    change(chaos, "UPDATE subscriptions SET created_at = ?", time.time() - 120)
    [relayed] = notices(chaos)
    github.add_issue("Login is broken, I get a blank page after entering my password")
    log = "ERROR the session cookie was rejected"
    async with groups_of(chaos) as groups:
        quote = relayed["text"] if is_quoted else ""
        shown = await groups.say(f"Here is the log:\n{log}", who="1", chat="100", quote=quote)
        assert (all(part in shown for part in ("On #1", log, "/send")), github.comments) == (True, [])
        assert "Posted on #1" in await groups.say("/send", who="1", chat="100")
    assert [log in comment["body"] for comment in github.comments] == [True]
