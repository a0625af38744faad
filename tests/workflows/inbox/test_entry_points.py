"""`once`, `replay` and a group get one decision."""

import json

import pytest

from tests.support.groups import groups_of
from tests.support.reports import REPORT, TITLE


@pytest.fixture
async def groups(chaos, github):
    github.add_issue(TITLE)
    async with groups_of(chaos) as running:
        yield running


def at_the_terminal(chaos, text):
    (file := chaos.repo.parent / "messages.jsonl").write_text(json.dumps({"text": text}))
    replayed = json.loads(chaos.run("replay", file).stdout)
    assert replayed.items() >= chaos.once(text).items()
    return replayed


async def test_a_known_problem_gets_no_draft_anywhere(chaos, groups):
    result = at_the_terminal(chaos, REPORT)
    assert result["draft"] is None
    assert groups.app.ledger.all_ids() == []
    for said in (result["reply"], await groups.say(REPORT)):
        assert (said.count(TITLE), said.count("/issues/1")) == (1, 1)


async def test_a_problem_seen_after_its_fix_is_a_regression_everywhere(chaos, github, groups):
    github.close(1)
    github.add_release("v2.2.0", "Fixes #1")
    await groups.sync()
    text = f"{REPORT}, on v2.2.0"
    assert at_the_terminal(chaos, text)["draft"]["title"] == f"Regression: {TITLE}"
    assert f"Regression: {TITLE}" in await groups.say(text)
