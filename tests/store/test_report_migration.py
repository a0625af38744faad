"""What becomes of format 2's subscriptions, problems and open questions.

In the sample, person 1 filed #1 and follows it, 4 and 5 share problem P3 with open drafts, and 3 waits for Q7.
"""

import json
import time
from contextlib import asynccontextmanager

import pytest

from chaos.store.needs import Needs
from tests.support.groups import groups_of
from tests.support.old_homes import change, old_home
from tests.support.reports import REPORT

DRAFT_OF_4 = "2c2d5eea9e52"


@pytest.fixture(autouse=True)
def home(chaos, github, words_only):
    old_home(chaos, 2)
    change(chaos, "UPDATE outbox SET state = 'sent'")
    github.add_issue(REPORT)
    github.add_issue("Blank sheets")


def subscribe(chaos, person, topic, told="open", active=1):
    """At the place of their report, or else at a message that has none."""
    change(
        chaos,
        "INSERT INTO subscriptions SELECT ?2, json_extract(origin, '$.conversation'), ?1, chat, origin, 'en', '', ?3,"
        " ?5, ?4 FROM reports ORDER BY person = 'qq:' || ?1 DESC LIMIT 1",
        *(person, topic, told, active, time.time() - 60),
    )


@asynccontextmanager
async def upgraded(chaos):
    async with groups_of(chaos, MAINTAINERS="qq:9", MAINTAINERS_CHAT="qq:900") as groups:
        yield groups


def heard(groups):
    return sorted(person for item in groups.items for person in item.mentions)


def counts(chaos):
    listed = json.loads(chaos.run("problems", "list", "--json", "--days", "3650").stdout)
    return sorted((each["issue"], each["reporters"]) for each in listed["problems"])


async def test_subscribers_hear_nothing_again_and_the_next_change_once(chaos, github):
    subscribe(chaos, "6", "1")
    subscribe(chaos, "4", "2")
    subscribe(chaos, "7", "1", active=0)
    async with upgraded(chaos) as groups:
        assert groups.items == []
        for number, people in (1, ["1", "6"]), (2, ["4"]):
            github.close(number)
            await groups.sync()
            assert heard(groups) == people
        assert await groups.sync() == ""
    assert counts(chaos) == [("", 1), ("", 2), ("1", 1)]


async def test_a_closing_that_was_owed_is_still_told(chaos, github):
    github.close(1)
    async with upgraded(chaos) as groups:
        assert heard(groups) == ["1"]


@pytest.mark.parametrize(
    ("past", "hears"), [("counted", ["4", "5"]), ("unsubscribed", ["5"]), ("turned it down", ["5"])]
)
async def test_those_in_an_issues_problem_hear_its_next_change_unless_they_declined(chaos, github, past, hears):
    change(chaos, "UPDATE problems SET issue = '2' WHERE id = 3")
    if past == "unsubscribed":
        subscribe(chaos, "4", "2", active=0)
    if past == "turned it down":
        change(chaos, "INSERT INTO changes VALUES (?, 1, 'different', 'offered', 'qq:4', 0)", DRAFT_OF_4)
        change(chaos, "UPDATE requests SET step = 1, record = json_set(record, '$.step', 1) WHERE id = ?", DRAFT_OF_4)
    async with upgraded(chaos) as groups:
        assert groups.items == []
        github.close(2)
        await groups.sync()
        assert heard(groups) == hears


async def test_a_subscription_that_a_corrected_link_ended_is_no_unsubscription(chaos):
    subscribe(chaos, "4", "2", active=0)
    async with upgraded(chaos) as groups:
        await groups.say("/problems link P3 #2", "9", "900")
        assert heard(groups) == ["4", "5"]


async def test_someone_who_joined_a_draft_hears_of_its_issue(chaos, github):
    subscribe(chaos, "2", f"request:{DRAFT_OF_4}", told="pending")
    subscribe(chaos, "8", f"request:{DRAFT_OF_4}", told="pending")
    subscribe(chaos, "6", "request:gone", told="pending")
    async with upgraded(chaos) as groups:
        assert (heard(groups), "not filed after all" in groups.items[0].text) == (["6"], True)
        await groups.say("/problems link P3 #2", "9", "900")
        assert heard(groups) == ["2", "4", "5", "8"]


async def test_a_maintainers_draft_still_files_its_problem(chaos, github):
    change(chaos, "DELETE FROM reports WHERE request = ?", DRAFT_OF_4)
    change(chaos, "UPDATE problems SET request = ? WHERE id = 3", DRAFT_OF_4)
    async with upgraded(chaos) as groups:
        assert groups.app.problems.filing(3).id == DRAFT_OF_4
    assert counts(chaos) == [("", 1), ("", 1), ("1", 1)]


@pytest.mark.parametrize("record", ["", "{", "{}"])
def test_a_damaged_request_does_not_keep_the_home_from_opening(chaos, record):
    change(chaos, "DELETE FROM reports WHERE request = ?", DRAFT_OF_4)
    change(chaos, "UPDATE problems SET request = ? WHERE id = 3", DRAFT_OF_4)
    change(chaos, "UPDATE requests SET record = ?", record)
    assert counts(chaos) == [("", 1), ("", 1), ("1", 1)]


def test_what_was_not_grouped_yet_gets_a_problem_and_no_number_is_used_again(chaos):
    change(chaos, "UPDATE reports SET problem = NULL, issue = iif(id = 2, '1', '') WHERE id > 1")
    change(chaos, "UPDATE sqlite_sequence SET seq = 900 WHERE name IN ('problems', 'reports')")
    assert counts(chaos) == [("", 1), ("", 1), ("1", 2)]
    database = chaos.app().database
    assert [row[0] > 900 for row in database.rows("SELECT id FROM problems ORDER BY id")] == [False, True, True, True]
    assert database.value("SELECT seq FROM sqlite_sequence WHERE name = 'reports'") == 900
    assert database.rows("PRAGMA foreign_key_check") == []


@pytest.mark.parametrize(
    ("marks", "waiting"),
    [
        ({}, [("answers", "7")]),
        ({"answered:7": 9}, []),
        ({"wrong:8": 9}, [("corrections", "8"), ("answers", "7")]),
        ({"wrong:7": 9}, [("corrections", "7")]),
        ({"wrong:8": 5, "answered:8": 9, "answered:7": 9}, []),
    ],
)
async def test_open_questions_and_wrong_answers_still_wait(chaos, marks, waiting):
    change(chaos, "DELETE FROM reports WHERE seq = 7")
    change(chaos, "UPDATE messages SET message = replace(message, 'a new laptop', '13812345678') WHERE seq = 7")
    for name, at in marks.items():
        change(chaos, "INSERT INTO bookmarks VALUES (?, ?)", name, at)
    async with upgraded(chaos) as groups:
        assert [(each.kind, each.key) for each in Needs(groups.app.database).all()] == waiting
        if "answered:7" not in marks:
            assert groups.app.reports.question(7).text == "How do I move my notebooks to [phone]?"
            await groups.say("/answer Q7 Copy the folder.", "9", "900")
            assert [(item.to.chat.id, item.mentions) for item in groups.items if item.mentions] == [("100", ("3",))]
