"""What a model calls private is in nothing that is published."""

import pytest

from tests.support.groups import groups_of
from tests.support.issue_forms import BOT_FORM, LOG, with_forms
from tests.support.standins.model import fails, finishes

REPORT = "Syncing the Norvik customer list freezes the app halfway through"
NAMED = {"private": ["Norvik"]}
BUG = finishes("bug", title="NORVIK list freezes", summary="Norvik's list freezes.", steps=["Sync Norvik's list"])
NAMED_BUG = finishes("bug", title="NORVIK list freezes", summary="Norvik's list freezes.", **NAMED)
ASKED = "How do I stop the Norvik list from freezing the app?"


async def published(chaos, github, *said):
    known = len(github.issues)
    async with groups_of(chaos) as groups:
        for text in said:
            await groups.say(text)
    return str([(each.get("title"), each["body"]) for each in (*github.issues[known:], *github.comments)])


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ([NAMED_BUG], [REPORT]),
        ([NAMED_BUG, finishes("bug", amends=True, title="Norvik freezes")], [REPORT, "Only Norvik has it"]),
        ([NAMED_BUG, fails(400)], [REPORT, "title: Norvik freezes"]),
        ([BUG, finishes("follow_up", amends=True, **NAMED)], [REPORT, "Norvik"]),
        ([BUG, finishes("chatter", amends=False, **NAMED)], [REPORT, "Norvik would rather not be named"]),
        ([finishes("bug", stage="try", **NAMED)], [REPORT, "/issue"]),
        ([finishes("bug", stage="try", **NAMED), finishes("follow_up", stage="solved")], [REPORT, "works", "/issue"]),
        ([finishes(**NAMED)], [ASKED, "/issue"]),
        ([finishes(**NAMED), finishes("follow_up", stage="file")], [ASKED, "that did not work"]),
    ],
    ids=["new", "amended", "outage", "named later", "in passing", "held", "solved", "late", "after help"],
)
async def test_an_issue_leaves_them_out(chaos, github, model, script, said):
    model.will(*script)
    text = await published(chaos, github, *said, "/issue")
    assert ("freez" in text, "[…]" in text, "norvik" in text.lower()) == (True, True, False)


async def test_a_second_problem_leaves_them_out(chaos, github, model):
    words = "the Norvik invoices print blank"
    model.will(finishes("bug", second={"intent": "bug", "title": words, "words": words}, **NAMED))
    async with groups_of(chaos) as groups:
        shown = await groups.say(f"{REPORT}. Also {words}")
    assert ("invoices print" in shown, "Norvik" in shown) == (True, False)


async def test_a_joining_comment_and_an_addition_leave_them_out(chaos, github, model):
    github.add_issue("Syncing a list freezes the app")
    model.will(finishes("bug", duplicate_of="1", version="2.1", **NAMED), finishes("follow_up", private=["Ingrid"]))
    said = f"{REPORT} on 2.1", "/same", "add to #1: Ingrid at Norvik sees it with small lists too", "/send"
    text = await published(chaos, github, *said)
    assert [word in text for word in ("halfway", "small lists", "Norvik", "Ingrid")] == [True, True, False, False]


async def test_a_forms_fields_leave_them_out(chaos, github, model):
    with_forms(chaos.repo, bug_yml=BOT_FORM)
    chaos.commit()
    fields = {"启用的插件": "北岭专用插件"}
    model.will(finishes("bug", title="北岭发图崩溃", fields=fields, private=["北岭", "王芳 13812345678"]))
    said = f"装了北岭专用插件，发图就崩溃，找王芳 13812345678\n{LOG} 北岭"
    text = await published(chaos, github, said, "/issue", "/issue")
    assert [word in text for word in ("专用插件", "北岭", "王芳")] == [True, False, False]


@pytest.mark.parametrize("silly", ["", "a", ".", " ", REPORT, REPORT[:-8], "x" * 10_000, None, {"a": 1}, [[]], True])
async def test_a_silly_value_is_passed_over(chaos, github, model, silly):
    model.will(finishes("bug", title="Freeze in a list", private=[silly, "Norvik"]))
    text = await published(chaos, github, REPORT, "/issue")
    assert ("Freeze in a list" in text, REPORT.replace("Norvik", "[…]") in text) == (True, True)
