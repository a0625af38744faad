"""A request in doubt holds up reports of its own problem, and no others."""

import pytest

from tests.support.groups import groups_of

EXPORT, EXPORT_ZH = "Export crashes when the table is empty", "导出空表格的时候程序崩溃"
START = "The app crashes on startup"
PAIRS = [
    (EXPORT, "Printing crashes on long pages", False),
    (EXPORT, "The app crashes when I open settings", False),
    (EXPORT, "Login crashes on Android", False),
    (START, "The app crashes when I print", False),
    (EXPORT_ZH, "打印预览的时候程序崩溃", False),
    (EXPORT_ZH, "上传图片就崩溃", False),
    (EXPORT, "Crash on export with no rows", True),
    (EXPORT_ZH, "表里没数据，一导出程序就崩溃", True),
    ("The app crashes when I open settings", "the settings page crashes every time", True),
]
BY_MEANING = [(START, "crashes right after launch", True), (EXPORT_ZH, "Export crashes on an empty table", True)]


async def held_up(chaos, github, first, second, is_drafted_first):
    """Whether the second report is stopped, when it is made or when it is confirmed."""
    github.will("lost_502")
    async with groups_of(chaos) as groups:
        await groups.say(first, "bo", "b")
        said = await groups.say(second) if is_drafted_first else ""
        await groups.say("/issue", "bo", "b")
        assert len(groups.app.ledger.in_states(["issue_unknown"])) == 1
        said += ("" if is_drafted_first else await groups.say(second)) + await groups.say("/issue")
    assert len(github.issues) == ("/different" not in said)
    return not github.issues


@pytest.mark.parametrize("is_drafted_first", [False, True])
@pytest.mark.parametrize(("first", "second", "is_same"), PAIRS)
async def test_by_words_alone(chaos, words_only, github, first, second, is_same, is_drafted_first):
    assert await held_up(chaos, github, first, second, is_drafted_first) == is_same


@pytest.mark.parametrize(("first", "second", "is_same"), PAIRS + BY_MEANING)
async def test_by_meaning(chaos, github, first, second, is_same):
    assert await held_up(chaos, github, first, second, False) == is_same
