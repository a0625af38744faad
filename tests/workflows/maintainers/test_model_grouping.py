"""A model says which open problem or question a message is, and sees only a general title of each."""

import re
import time

import pytest

from chaos.store.activity import Activity
from chaos.store.needs import Needs
from chaos.workflows.maintainers.grouping import Grouping
from chaos.workflows.quality.rehearsal import rehearse
from chaos.workflows.quality.replay_file import Case
from tests.support.groups import groups_of
from tests.support.standins.model import finishes

SETTINGS = {"MAINTAINERS_CHAT": "qq:staff", "MAINTAINERS": "qq:boss", "MAINTAINERS_LANGUAGE": "en"}
WORDS = "Our Zanzibar office gets empty pages out of the printer whenever a table is on them"
TITLE = "Tables print as blank sheets"


@pytest.fixture
async def groups(chaos, github, model):
    async with groups_of(chaos, **SETTINGS) as running:
        yield running


def digest(groups):
    Grouping(groups.app.database, groups.app.recent_reports).group()
    return Activity(groups.app.database).digest(0, time.time() + 1, 50)


def shown(model):
    return re.findall(r"(?m)^P\d+ \(.*", model.requests[-1]["messages"][1]["content"])


def bug(**fields):
    return finishes("bug", "Sorry.", **{"title": TITLE, **fields})


def no_idea(title, **fields):
    return finishes("question", "I don't know.", supported=False, title=title, **fields)


@pytest.mark.parametrize("name", ["P1", " p1 ", 1])
async def test_a_report_joins_the_problem_that_the_model_names_and_hears_of_its_issue(groups, model, github, name):
    model.will(bug(), bug(same_as=name, title="打印出白纸"))
    await groups.say(WORDS)
    await groups.say("带表格的文档打出来全是白纸", "bo", "b")
    assert shown(model) == [f"P1 (report) {TITLE}"]
    assert "Zanzibar" not in str(model.requests[-1])
    assert [(each.number, each.reporters) for each in digest(groups).problems] == [(1, 2)]
    await groups.say("/issue")
    assert ["issues/1" in item.text for item in groups.items if item.mentions == ("bo",)] == [True]

    for column, table in ("created_at", "reports"), ("claimed_at", "reports"), ("since", "heard"):
        groups.app.database.execute(f"UPDATE {table} SET {column} = {column} - 4 * 86400")
    assert "issues/1" in await groups.say("/issue", "bo", "b")
    assert github.posts == 1
    await groups.say("/different", "bo", "b")
    assert "issues/2" in await groups.say("/issue", "bo", "b")
    assert groups.subscribers == [("1", "ann"), ("2", "bo")]


@pytest.mark.parametrize(
    ("fields", "seen"),
    [
        ({"title": "Zanzibar cannot print tables", "private": ["Zanzibar"]}, ["P1 (report) […] cannot print tables"]),
        ({"title": "Printing fails for 13812345678"}, ["P1 (report) Printing fails for [phone]"]),
        ({"title": "Zanzibar office gets empty pages out of the printer"}, []),
        ({"title": ""}, []),
        ({"security": True}, []),
    ],
    ids=["a private name", "a phone number", "their own sentence", "no title", "a vulnerability"],
)
async def test_another_chat_is_never_shown_a_persons_words(groups, model, fields, seen):
    model.will(bug(**fields), bug())
    await groups.say(WORDS)
    await groups.say("Sync is stuck", "bo", "b")
    assert shown(model) == seen


async def test_a_word_that_is_called_private_later_leaves_the_title(groups, model):
    model.will(
        bug(title="Zanzibar cannot print"), finishes("follow_up", "OK.", amends=True, private=["Zanzibar"]), bug()
    )
    await groups.say(WORDS)
    await groups.say("It is version 3.2, and keep our office's name out")
    await groups.say("Sync is stuck", "bo", "b")
    assert shown(model) == ["P1 (report) […] cannot print"]


async def test_a_trial_and_a_replay_are_shown_no_problem(groups, model):
    model.default = bug()
    await groups.say(WORDS)
    await rehearse(groups.conversations, Case(text="Printing is broken"))
    assert shown(model) == []


@pytest.mark.parametrize("name", ["P9", "P2", "the first", ["P1"]])
async def test_a_problem_that_was_not_shown_or_is_a_question_is_not_joined(groups, model, name):
    model.will(bug(), no_idea("Scheduling reports"), bug(same_as=name, title="Sync hangs"))
    for who, text in ("ann", WORDS), ("bo", "Can reports be scheduled?"), ("cy", "Sync is stuck at 99%"):
        await groups.say(text, who, who)
    assert [each.reporters for each in digest(groups).problems] == [1, 1]
    assert [each.askers for each in digest(groups).gaps] == [1]


async def test_no_rule_joins_what_the_model_kept_apart(groups, model):
    model.will(bug(title="Import of CSV crashes"), bug(title="导出崩溃"))
    await groups.say("Importing a CSV file crashes the app")
    await groups.say("导出CSV的时候软件崩溃", "bo", "b")
    assert [each.reporters for each in digest(groups).problems] == [1, 1]


async def test_reports_that_arrive_while_the_model_thinks_are_still_joined_if_very_alike(groups, model):
    model.default = bug()
    await groups.say(WORDS)
    await groups.say(WORDS, "bo", "b")
    groups.app.database.execute("UPDATE reports SET unseen_since = unseen_since - 60")
    assert [each.reporters for each in digest(groups).problems] == [2]


async def test_an_old_problem_is_shown_when_it_is_the_nearest_of_many(groups, model):
    model.will(bug(), *(bug(title=f"Widget {n} is misdrawn") for n in range(10)), bug())
    await groups.say(WORDS)
    for n in range(10):
        await groups.say(f"The icon of widget {n} has the wrong colour", f"p{n}", f"c{n}")
    await groups.say("the printer gives empty pages for tables", "bo", "b")
    assert (shown(model)[0], len(shown(model))) == (f"P1 (report) {TITLE}", 8)


async def test_three_wordings_of_a_question_get_one_answer_and_a_solved_one_leaves(groups, model):
    model.will(no_idea("Scheduling reports"), *[no_idea("Timed reports", same_as="P1")] * 2)
    asked = {"ann": "Can reports be scheduled?", "bo": "周报能自动发吗", "cy": "Could it mail me each Monday?"}
    for who, text in asked.items():
        await groups.say(text, who, who)
    assert [(each.question, each.askers) for each in digest(groups).gaps] == [(1, 3)]
    model.will(finishes("follow_up", "Good.", stage="solved"))
    await groups.say("Found it, all good now", "ann", "ann")
    assert [(each.key, each.count) for each in Needs(groups.app.database).all()] == [("2", 2)]
    assert "2 people" in await groups.say("/answer Q2 Open Automation.", "boss", "staff")
    assert [item.mentions for item in groups.items if item.mentions] == [("bo",), ("cy",)]
    assert list(Needs(groups.app.database).all()) == []


@pytest.mark.parametrize("is_answered", [False, True])
async def test_someone_who_asked_the_same_waits_on_and_the_words_are_erased_with_their_author(
    chaos, groups, model, is_answered
):
    model.will(
        no_idea("Scheduling reports"),
        finishes("follow_up", "I don't know either.", me_too=True),
        finishes("follow_up", "Good.", stage="solved"),
    )
    await groups.say("Can reports be scheduled?")
    await groups.say("same question", "bo")
    await groups.say("Found it, all good now")
    assert [(each.question, each.text, each.askers) for each in digest(groups).gaps] == [
        (2, "Can reports be scheduled?", 1)
    ]
    if is_answered:
        assert "the person who asked" in await groups.say("/answer Q2 Open Automation.", "boss", "staff")
    assert chaos.run("erase", "qq:ann").returncode == 0
    assert b"Can reports be" not in chaos.stored_bytes()


async def test_without_a_model_a_question_is_a_gap_only_once_its_asker_rejects_the_answer(chaos, github):
    async with groups_of(chaos, **SETTINGS) as groups:
        await groups.say("/remember shared: To change the theme, open Settings and pick Appearance.", "boss", "staff")
        assert "passed your question" in await groups.say("Where can I request an invoice?")
        assert "Appearance" in await groups.say("How do I change the theme?", "bo", "b")
        assert (digest(groups).gaps, [each.number for each in digest(groups).unanswered]) == ((), [2])
        assert "Q2 `Where can I request an invoice?`" in await groups.say("/digest", "boss", "staff")
        await groups.say("that didn't help", "bo", "b")
        assert [each.text for each in digest(groups).gaps] == ["How do I change the theme?"]


@pytest.mark.parametrize(
    "pair",
    [
        ("Importing a CSV file crashes the app", "Exporting a CSV file crashes the app"),
        ("The app freezes when I turn on dark mode", "The app freezes when I turn off dark mode"),
        ("上传大文件的时候软件会崩溃", "下载大文件的时候软件会崩溃"),
    ],
)
async def test_without_a_model_one_swapped_word_keeps_two_reports_apart(chaos, github, pair):
    async with groups_of(chaos) as groups:
        for who, text in zip("abc", (*pair, pair[0]), strict=True):
            await groups.say(text, who, who)
        assert [(each.title, each.reporters) for each in digest(groups).problems] == [(pair[0], 2), (pair[1], 1)]


async def test_a_look_alike_in_doubt_does_not_draw_a_report_out_of_its_problem(groups, model, github):
    github.will("stored_502")
    github.list_lags = True
    model.will(bug(), bug(title="Labels print blank"), bug(title="Blank labels", same_as="P2"))
    await groups.say(WORDS)
    await groups.say("/issue")
    await groups.say("Address labels come out white", "cy", "c")
    assert "being filed" not in await groups.say(f"{WORDS}, but only with labels", "bo", "b")
    model.default = bug(title="Labels print blank")
    assert "issues/2" in await groups.say("/issue", "bo", "b")
    assert groups.subscribers == [("2", "bo"), ("2", "cy")]


async def test_a_follower_does_not_leave_their_issue_for_a_request_in_doubt(groups, model, github):
    github.will("stored_502")
    github.list_lags = True
    model.default = bug(title="Labels print blank")
    for who in "ann", "bo":
        await groups.say(WORDS, who, who)
        said = await groups.say("/issue", who, who)
    assert "being filed" in said
    github.add_issue("Opened by hand")
    await groups.say("/problems link P2 #2", "boss", "staff")
    await groups.say("/same", "bo", "bo")
    assert groups.subscribers == [("2", "bo")]
