"""What a model gets right reaches the person as it is."""

import random

import pytest

from chaos.knowledge.memory.entries import Entry
from tests.support.groups import groups_of
from tests.support.reports import REPORT, TITLE
from tests.support.standins.model import calls, finishes, says

CRASH = "导出表格时程序崩溃"
STEPS = "1. Stop the service.\n2. Back up: `pg_dump acme > backup.sql`.\n3. Drop the database."
PORT = "https://docs.example/guide/port"


@pytest.fixture
async def groups(chaos, github, model):
    memory = chaos.app().memory
    memory.put("port", Entry("Change the port", "Set `server.port` and restart.", "a.md", "", "trusted", url=PORT))
    async with groups_of(chaos) as running:
        yield running


def states(groups):
    return [groups.app.ledger.get(name).state for name in groups.app.ledger.all_ids()]


async def test_a_file_of_the_persons_own_is_no_citation(groups, model):
    model.will(finishes(reply=STEPS))
    assert (await groups.say("How do I reset the database?")).startswith(STEPS)
    assert len(model.requests) == 1


@pytest.mark.parametrize("intent", ["follow_up", "question"])
@pytest.mark.parametrize("first", ["bug", "question"])
async def test_yes_to_the_models_question_is_no_word_that_it_works(groups, model, first, intent):
    model.will(
        finishes(first, "你用的是 Docker 吗？", stage="ask"), finishes(intent, "那就把数据卷挂上。", stage="try")
    )
    await groups.say("重启以后数据没了")
    assert await groups.say("是的") == "那就把数据卷挂上。"
    assert "cancelled" not in states(groups)


async def test_a_question_with_also_in_it_is_not_anothers_crash(groups, model):
    model.will(finishes("bug", "抱歉。", title=CRASH), finishes(reply="可以，在文件菜单里。", supported=False))
    await groups.say(CRASH)
    assert await groups.say("我也能导出 PDF 吗？", "bo") == "可以，在文件菜单里。"
    assert groups.subscribers == []


@pytest.mark.parametrize(("words", "fields"), [("同上", {}), ("我的电脑上也是这个毛病", {"me_too": True})])
async def test_same_here_follows_the_others_report(groups, model, words, fields):
    model.will(finishes("bug", "抱歉。", title=CRASH), finishes("follow_up", "收到。", **fields))
    await groups.say(CRASH)
    assert (await groups.say(words, "bo")).startswith(f"收到。\n收到，你也遇到了「{CRASH}」")
    assert [who for _, who in groups.subscribers] == ["bo"]


async def test_a_fix_at_the_third_try_is_sent_and_the_draft_still_waits(groups, model):
    tries = ["Try safe mode.", "Try a new profile.", "That proxy strips cookies: exempt the site."]
    model.will(finishes("bug", tries[0], title=TITLE, stage="try"))
    model.will(*(finishes("follow_up", reply, stage="try") for reply in tries[1:]))
    assert [await groups.say(text) for text in (REPORT, "no luck", "nope. I am behind a proxy")] == tries
    preview = await groups.say("/issue")
    assert (TITLE in preview, "behind a proxy" in preview, "no luck" in preview) == (True, True, False)


@pytest.mark.parametrize(
    ("fields", "state"),
    [({"security": False}, "offered"), ({}, "withheld"), ({"security": False, "amends": True}, "withheld")],
)
async def test_a_model_may_call_a_report_harmless_after_a_withheld_one(groups, model, fields, state):
    model.will(finishes("bug", security=True), finishes("bug", "Sorry.", **fields))
    await groups.say("The login form has an SQL injection")
    await groups.say("The login form's button is cut off on small screens")
    assert states(groups) == [state, "withheld"]


@pytest.mark.parametrize(
    ("said", "given", "is_kept"),
    [
        ("win11", "Windows 11", True),
        ("苹果电脑", "macOS", True),
        ("乌班图22.04", "Ubuntu 22.04", True),
        ("w10", "Windows 10", True),
        ("win11, 10 times a day", "Windows 10", False),
        ("my laptop", "macOS 14.2", False),
    ],
)
async def test_a_system_may_be_respelled_but_not_given_another_number(groups, model, said, given, is_kept):
    model.will(finishes("bug", "Sorry.", title="Export crashes", system=given))
    assert (given in await groups.say(f"Export crashes on {said}")) == is_kept


@pytest.mark.parametrize("fields", [{"supported": False}, {}])
async def test_a_model_that_does_not_know_says_so_once(chaos, model, fields):
    model.will(finishes(reply="I don't know whether vouchers are accepted.", **fields))
    assert (await chaos.ask("Vouchers accepted?")).reply == "I don't know whether vouchers are accepted."


@pytest.mark.parametrize("answers", [finishes, lambda reply: says(reply)])
async def test_a_false_citation_goes_back_to_the_model_once(groups, model, answers):
    model.will(answers(reply="It is in src/ghost.py:3. See #999."), answers(reply="It is in src/export.py:4."))
    assert await groups.say("Where is the export written?") == "It is in src/export.py:4."
    assert all(each in model.requests[1]["messages"][-1]["content"] for each in ("src/ghost.py:3", "#999"))


async def test_a_false_citation_that_stays_costs_the_whole_reply(groups, model):
    model.will(*[finishes(reply="Stop the service first. The port is set in src/ghost.py:3.")] * 2)
    said = await groups.say("How do I change the port?")
    assert ("Stop the service" in said, "server.port" in said, len(model.requests)) == (False, True, 2)
    assert "unavailable" not in said


@pytest.mark.parametrize(
    ("reply", "fields", "ending"),
    [
        ("Set `server.port`, then restart.", {}, f"\n{PORT}"),
        ("改一下配置里的端口就行。", {"page": PORT}, f"\n{PORT}"),
        ("Set `server.port`.", {"page": "https://docs.example/invented"}, f"\n{PORT}"),
        (f"Set `server.port`: {PORT}", {"page": PORT}, ""),
        ("The docs do not say whether server.port takes a range.", {"supported": False}, ""),
        ("Any `server.port` will do; restart nginx.", {"page": ""}, ""),
        ("Ask your network's administrator.", {}, ""),
    ],
)
async def test_an_answer_from_the_manual_ends_with_its_page(groups, model, reply, fields, ending):
    model.will(finishes(reply=reply, **fields))
    assert await groups.say("How do I change the port?") == reply + ending


async def test_the_page_may_come_from_the_models_own_search(groups, model):
    model.will(calls(("search", {"query": "port"})), finishes(reply="Set `server.port` and restart."))
    assert (await groups.say("7000 被占了")).endswith(PORT)


PIECES = [
    *STEPS.splitlines(),
    "Glad that it works!",
    "我不知道。",
    "还是不行的话，看 `/etc/acme/app.py`。",
    "Same here: colour #333, step #2, and other/project#12.",
    "```sh\nacme --host db.example:5432 > out.json\n```",
    "See src/export.py:4 (or https://elsewhere.example/a_(b)).",
    "- **Either** *.log or __init__.py;  two  spaces",
    "#1 is fixed.",
    "",
]
MESSAGES = [
    REPORT,
    CRASH,
    "是的",
    "还是不行",
    "that worked",
    "+1",
    "any news?",
    "add to #1: on 2.1",
    "How do I export?",
]


async def test_an_accepted_reply_arrives_unchanged(chaos, github, model):
    """Whatever the conversation's state and the other fields are, Chaos only adds lines after it."""
    pick = random.Random(25)
    github.add_issue(TITLE)
    async with groups_of(chaos) as groups:
        for _ in range(150):
            reply = "\n".join(["Well:", *pick.choices(PIECES, k=pick.randint(1, 5)), "That is all."])
            fields = {
                "intent": pick.choice(["bug", "feature", "question", "follow_up", "chatter"]),
                "stage": pick.choice([None, "try", "ask", "file", "solved"]),
                "duplicate_of": pick.choice([None, "1", "404"]),
                **{name: pick.choice([None, True, False]) for name in ("amends", "supported", "me_too", "regression")},
            }
            model.will(finishes(reply=reply, security=False, **fields))
            who, chat = pick.choice(["ann", "bo"]), pick.choice("abc")
            await groups.say(pick.choice(MESSAGES), who, chat)
            if model.script:  # It was a choice, which no model is asked about.
                model.script.clear()
                continue
            [answer] = [item.text for item in groups.items if item.kind == "answer"]
            assert f"{answer}\n".startswith(f"{reply}\n"), fields


async def test_someone_whose_question_goes_to_the_maintainers_is_told(chaos, github, model):
    model.will(finishes(reply="I don't know.", supported=False))
    async with groups_of(chaos, MAINTAINERS_CHAT="qq:900") as groups:
        assert (
            await groups.say("Is there paid support?") == "I don't know.\nI've passed your question to the maintainers."
        )
