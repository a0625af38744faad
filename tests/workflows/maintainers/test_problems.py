"""Problems and gaps: what counts, and what maintainers do with them."""

import json
import sqlite3
import time
from contextlib import asynccontextmanager, closing

import pytest

from chaos.domain.commands import ProblemCommand, problem_command, typed_command
from chaos.domain.requests import Event
from chaos.platforms.terminal import typed
from chaos.store.activity import Activity
from chaos.store.reports import Reports
from chaos.workflows.maintainers.grouping import Grouping
from chaos.workflows.quality.rehearsal import rehearse
from chaos.workflows.quality.replay_file import Case
from chaos.workflows.upkeep.resuming import stop_unfinished
from chaos.workflows.upkeep.retention import DAY
from tests.support.groups import Groups, groups_of
from tests.support.records import message, retain
from tests.support.reports import REPORT
from tests.support.standins.model import finishes

SETTINGS = {"MAINTAINERS_CHAT": "qq:staff", "MAINTAINERS": "qq:boss", "MAINTAINERS_LANGUAGE": "en"}
CHINESE = "登录不了，输完密码就白屏"
OTHER = "The app crashes when I print a document"
FILE = "/problems file P1 Session cookie is dropped\nSeen since 3.2."


class Office:
    """Groups, and a maintainer in the maintainers' chat. The jobs run after each message."""

    def __init__(self, groups):
        self.groups, self.app = groups, groups.app
        self.grouping = Grouping(self.app.database, self.app.recent_reports)

    async def say(self, *arguments, **fields):
        said = await self.groups.say(*arguments, **fields)
        self.grouping.group()
        items = self.groups.items
        said += await self.groups.hear()
        self.told = {
            (item.to.chat.id, *item.mentions): item.text for item in items + self.groups.items if item.mentions
        }
        return said

    async def boss(self, text):
        return await self.say(text, "boss", "staff")

    def overhear(self, text, intent="bug", who="quiet"):
        Reports(self.app.database).overhear(message(text, who, "a"), intent)
        self.grouping.group()

    @property
    def problems(self):
        digest = Activity(self.app.database).digest(0, time.time() + 1, 10)
        return [(each.number, each.issue, each.reporters) for each in digest.problems]


@asynccontextmanager
async def office_of(chaos, **settings):
    async with groups_of(chaos, **SETTINGS, **settings) as groups:
        yield Office(groups)


@pytest.fixture
async def office(chaos, github):
    async with office_of(chaos) as office:
        yield office


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("/problems", ProblemCommand("")),
        ("／问题　合并 Ｐ３，p5", ProblemCommand("merge", (3, 5))),
        ("/problem link P3 https://github.com/acme/widget/issues/12", ProblemCommand("link", (3, 12))),
        ("/问题 提交P3：404 页面\n概述", ProblemCommand("file", (3,), "404 页面\n概述")),
        ("/problems split P3 the second", ProblemCommand("help")),
        ("/problems dismiss 99999999999999999999", ProblemCommand("help")),
        ("/问题 登录不了", None),
        ("/problems link is broken", None),
    ],
)
def test_commands_are_read_as_typed(text, meant):
    command = typed_command(text)
    assert (command and problem_command(command.argument)) == meant


async def test_people_are_counted_once_across_chats_without_filing_or_a_model(chaos):
    app = chaos.app(**SETTINGS)
    async with app.triage(app.repo_path) as triage:
        office = Office(Groups(app, triage))
        for text, who, chat in (REPORT, "ann", "a"), ("same here", "bo", "a"), (REPORT, "ann", "b"), (OTHER, "cy", "c"):
            await office.say(text, who, chat)
        await office.groups.conversations.answer(typed(REPORT, "local"))
        await rehearse(office.groups.conversations, Case(text=REPORT))
        await office.say("good morning", "di")
        assert office.problems == [(1, "", 2), (3, "", 1)]
        assert "P1 Not filed `Login is broken" in await office.say("/digest", "intern", "staff")
        assert "Filing is not set up" in await office.boss(FILE)
        for text, who in ("/digest", "ann"), ("/digest", "boss"), ("/problems P1", "boss"):
            assert "Login" not in await office.say(text, who, "c")


@pytest.mark.parametrize("settings", [{}, {"GITHUB_TOKEN": ""}])
async def test_a_vulnerability_never_shows_even_when_it_is_recognised_late(chaos, github, model, settings):
    async with office_of(chaos, **settings) as office:
        model.will(finishes(intent="bug", reply="Sorry.", title="Wrong notebook", security=False))
        await office.say("Clicking my notebook opens a different one")
        office.overhear(OTHER)
        assert len(office.problems) == 2
        model.will(finishes(intent="bug", reply="Thanks.", security=True))
        await office.say("Wait, it is someone else's notebook. Is that a security hole?")
        assert office.problems == [(2, "", 1)]


async def test_a_maintainer_files_their_own_words_once_and_the_reporters_follow(chaos, office, github):
    await office.say(REPORT)
    await office.say("same here", "bo")
    await office.say(CHINESE, "cy", "c")
    office.overhear(REPORT)
    preview = await office.boss(FILE)
    assert all(part in preview for part in ("Session cookie is dropped", "Seen since 3.2.", "Reported by 4 people"))
    assert "is being filed" in await office.boss("/problems split P1 R1")
    assert github.posts == 0
    await office.boss("/issue")
    [issue] = github.issues
    assert not any(word in issue["title"] + issue["body"] for word in ("blank", "白屏"))
    assert "issues/1" in office.told["a", "ann", "bo"]
    assert "跟进" in office.told["c", "cy"]
    assert office.groups.subscribers == [("1", who) for who in ("ann", "bo", "boss", "cy")]
    assert office.problems == [(1, "1", 4)]
    assert "already has issue #1" in await office.boss(FILE)
    assert "#1" in await office.say("/issue", "cy", "c")
    assert len(github.issues) == 1


async def test_a_problem_that_a_reporter_files_meanwhile_is_not_filed_again(office, github):
    await office.say(REPORT)
    await office.say(REPORT, "bo", "b")
    await office.boss(FILE)
    await office.say("/issue")
    assert (office.problems, list(office.told)) == ([(1, "1", 2)], [("b", "bo")])
    assert "#1" in await office.boss("/issue")
    await office.boss("/same")
    assert (len(github.issues), list(office.told)) == (1, [])


async def test_while_a_maintainers_request_is_in_doubt_nobody_files_the_problem(office, github):
    await office.say(REPORT)
    await office.boss(FILE)
    ledger = office.app.ledger
    request = ledger.move(ledger.named(ledger.all_ids()[0]), Event.CREATE_ISSUE, "test")
    request = ledger.move(ledger.record_attempt(request), Event.DOUBT, "test")
    assert "is being filed" in await office.boss(FILE)
    assert "being filed" in await office.say("/issue")
    assert github.posts == 0
    stop_unfinished(office.app.database)
    github.add_issue("Session cookie is dropped")
    await office.boss(f"/resolve {request.id} #1")
    assert (office.told, ("1", "ann") in office.groups.subscribers) == ({}, True)


async def test_merging_splitting_dismissing_and_linking(office, github):
    await office.say(REPORT)
    await office.say(OTHER, "bo", "b")
    await office.say("same here", "cy", "b")
    await office.boss("/problems merge P1 P2")
    assert office.problems == [(1, "", 3)]
    assert "R2" in await office.boss("/problems P1")
    assert "not all" in await office.boss("/problems split P1 R1 R2")
    await office.boss("/problems split P1 R2")
    await office.boss("/problems dismiss P1")
    await office.say(REPORT, "di", "d")
    assert office.problems == [(3, "", 2)]
    await office.boss("/problems reopen P1")
    assert "can't find" in await office.boss("/problems link P3 #1")
    github.add_issue("A typo")
    github.add_issue("Spooler fault")
    for text in "/problems link P3 #1", "/problems link P3 #2":
        await office.boss(text)
        assert ("b", "bo", "cy") in office.told
    assert office.groups.subscribers == [("2", "bo"), ("2", "cy")]
    assert "subscribed: 0" in await office.boss("/problems link P3 #2")
    await office.say("#2 same here", "ed", "e")
    assert office.problems == [(3, "2", 3), (1, "", 2)]


async def test_one_answer_reaches_all_who_asked(chaos, office):
    await office.say("How do I change the colour theme?")
    await office.say("怎么更换颜色主题？", "bo", "b")
    await office.say("Where can I request an invoice?", "cy", "c")
    office.overhear("how can I change the color theme", "question")
    assert "Q1 `How do I change the colour theme?` (3 people)" in await office.boss("/digest")
    await office.groups.send("answer Q1 Open Settings.", "boss", "staff")
    assert "2 people" in await office.groups.hear()
    assert [item.mentions for item in office.groups.items if "Open Settings." in item.text] == [("ann",), ("bo",)]
    assert "no open question" in await office.boss("answer Q2 Again.")
    assert "Unanswered questions: 1" in await office.boss("/digest")


async def test_the_answer_to_a_private_question_reaches_no_other_chat(office):
    await office.boss("How do I change the colour theme?")
    await office.say("How do I change the colour theme?")
    assert (await office.boss("answer Q1 With your key 4711.")).count("4711") == 1
    assert "Q2" in await office.boss("/digest")


@pytest.mark.slow
@pytest.mark.parametrize("how", ["retention", "erasure"])
async def test_reports_and_their_vectors_are_removed(chaos, github, how):
    def vectors():
        with closing(sqlite3.connect(chaos.home.indexes / "vectors.db")) as store:
            return store.execute("SELECT count(*) FROM vectors WHERE collection = 'problems'").fetchone()[0]

    async with office_of(chaos) as office:
        office.overhear("The zanzibar window is blank")
        assert "zanzibar" in await office.boss("/problems")
        assert vectors() == 1
        if how == "retention":
            office.app.database.execute("UPDATE reports SET created_at = created_at - ?", 400 * DAY)
            await retain(office.app)
            office.app.search.index_all()
    if how == "erasure":
        assert chaos.run("erase", "qq:quiet").returncode == 0
        assert b"zanzibar" not in chaos.stored_bytes()
    assert (vectors(), office.app.database.value("SELECT count(*) FROM problems")) == (0, 0)


@pytest.mark.slow
async def test_the_command_line_previews_and_files_after_a_restore(chaos, office, github, tmp_path):
    await office.say(REPORT)
    await office.say(OTHER, "bo", "b")
    assert chaos.run("backup", str(tmp_path / "copy.tar.gz")).returncode == 0
    home = {"CHAOS_HOME": str(tmp_path / "restored")}
    assert chaos.run("restore", str(tmp_path / "copy.tar.gz"), **home).returncode == 0
    assert "There is no problem P9" in chaos.run("problems", "merge", "P1", "P9", **home).stderr
    file = "problems", "file", "p1", "--title", "Session cookie is dropped"
    assert "Reported by 1 person" in chaos.run(*file, input="n\n", **home).stdout
    assert github.posts == 0
    assert "issues/1" in chaos.run(*file, input="y\n", **home).stdout
    assert "already has issue" in chaos.run(*file, input="y\n", **home).stderr
    listed = json.loads(chaos.run("problems", "list", "--json", **home).stdout)
    assert ([each["issue"] for each in listed["problems"]], len(github.issues)) == (["1", ""], 1)


async def test_a_link_can_be_corrected_and_corrected_back(office, github):
    await office.say(REPORT)
    await office.say(REPORT, "bo", "b")
    for title in "Spooler fault", "A typo":
        github.add_issue(title)
    for issue in "212":
        assert "subscribed: 2" in await office.boss(f"/problems link P1 #{issue}")
        assert [f"issues/{issue}" in text for text in office.told.values()] == [True, True]
    github.close(1)
    assert await office.groups.sync() == ""
    github.close(2)
    await office.groups.sync()
    assert [item.mentions for item in office.groups.items] == [("ann",), ("bo",)]


async def test_undoing_a_link_leaves_the_wrong_issue_its_own_people(office, github):
    github.add_issue("Spooler fault")
    await office.groups.sync()
    await office.say("#1 same here", "cy", "c")
    await office.say("/same", "cy", "c")
    await office.say(REPORT)
    await office.boss("/problems link P2 #1")
    assert office.problems == [(1, "1", 2)]
    assert "Other problems with this issue: P2" in await office.boss("/problems P1")
    await office.boss("/问题 取消关联 P2")
    assert (office.problems, office.groups.subscribers) == ([(1, "1", 1), (2, "", 1)], [("1", "cy")])


async def test_a_report_that_is_split_off_no_longer_follows_the_issue(office, github):
    await office.say(REPORT)
    await office.say(REPORT, "bo", "b")
    await office.say("/issue")
    await office.boss("/problems split P1 R2")
    github.close(1)
    await office.groups.sync()
    assert [item.mentions for item in office.groups.items] == [("ann",)]


async def test_joining_an_issue_shows_in_the_digest_at_once(office, github):
    github.add_issue("Login fails with a blank page after entering the password")
    await office.groups.sync()
    await office.groups.say(CHINESE)
    await office.groups.say("/same")
    assert office.problems == [(1, "1", 1)]


async def test_an_old_follower_keeps_their_place_and_loses_their_words(office, github):
    await office.say(REPORT)
    await office.say("/issue")
    await office.say(OTHER, "bo", "b")
    await office.say("/cancel", "bo", "b")
    office.app.database.execute("UPDATE reports SET created_at = created_at - ?", 400 * DAY)
    await retain(office.app)
    assert [tuple(row) for row in office.app.database.rows("SELECT person, text FROM reports")] == [("qq:ann", "")]
    github.close(1)
    assert "was closed" in await office.groups.sync()


async def test_a_correction_retires_the_entry_that_gave_the_wrong_answer(office):
    asked = "Which port does the sync server listen on?"
    await office.boss("/remember shared: To change the theme, open Settings.")
    await office.say(asked)
    await office.boss("/answer Q2 The sync server listens on port 7421.")
    assert "7421" in await office.say(asked, "bo", "b")
    await office.say("/wrong", "bo", "b")
    assert "forgotten the entry" in await office.boss("/answer Q4 The sync server listens on port 7500.")
    said = await office.say(asked, "cy", "c")
    assert ("7500" in said, "7421" in said) == (True, False)
    assert len(office.app.maintainer_commands.curation.entries()) == 2


@pytest.mark.slow
async def test_the_command_line_says_why_a_filing_failed_and_can_cancel_it(chaos, office, github):
    await office.say(REPORT)
    github.will(403)
    failed = chaos.run("problems", "file", "P1", "--title", "Session cookie is dropped", input="y\n").stderr
    assert "(403)" in failed
    request = office.app.problems.filing(1)
    assert f"requests cancel {request.id}" in " ".join(failed.split())
    assert "is cancelled" in chaos.run("requests", "cancel", request.id).stdout
    assert "Only an open one" in chaos.run("requests", "cancel", request.id).stderr
    assert (office.app.problems.filing(1), office.problems) == (None, [(1, "", 1)])


@pytest.mark.parametrize("is_filed", [True, False])
async def test_same_here_means_the_issue_that_the_problem_has_now(office, github, is_filed):
    await office.say(REPORT)
    if is_filed:
        await office.say("/issue")
    number = github.add_issue("Spooler fault")["number"]
    await office.boss(f"/problems link P1 #{number}")
    said = await office.say("same here", "bo")
    assert ("Spooler fault" in said, "no issue yet" in said) == (True, False)
    assert office.groups.subscribers == [(str(number), "ann"), (str(number), "bo")]


async def test_a_maintainer_who_cancels_a_draft_unsubscribes_nobody(office, github):
    github.add_issue("Spooler fault")
    await office.groups.sync()
    await office.say("#1 same here")
    assert "Cancelled" in await office.boss(f"/cancel {office.app.ledger.all_ids()[0]}")
    assert office.groups.subscribers == [("1", "ann")]
