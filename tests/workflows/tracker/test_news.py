"""Subscribers hear what the tracker shows and what maintainers write, and nothing else."""

import time

import pytest

from chaos.domain.issue_status import IssueStatus
from chaos.store.bookmarks import Bookmarks
from chaos.workflows.tracker.announcing import Announcing
from chaos.workflows.tracker.regressions import is_regression
from chaos.workflows.upkeep.resuming import RESTORED, CatchingUp
from tests.support.groups import Groups, groups_of
from tests.support.reports import REPORT, TITLE


@pytest.fixture
async def groups(chaos, github):
    """Ann follows #1."""
    github.add_issue(TITLE)
    async with groups_of(chaos) as running:
        await follow(running)
        yield running


async def follow(groups, who="ann", **where):
    await groups.say(REPORT, who, **where)
    await groups.say("/same", who, **where)


def writes(github, text, **fields):
    return github.add_comment(1, text, "maria", "MEMBER", **fields)


@pytest.mark.parametrize("reason", ["completed", "not_planned", "duplicate", None])
async def test_a_closing_without_a_fix_gives_the_maintainers_reason_once(github, groups, reason):
    writes(github, "This is a wrong proxy setting.")
    github.add_comment(1, "It is fixed!")
    github.close(1, reason)
    said = await groups.sync()
    assert (len(groups.items), "was closed" in said, "fixed" in said) == (1, True, False)
    assert "A maintainer wrote: “This is a wrong proxy setting.”" in said
    assert await groups.sync() == ""
    assert "wrong proxy setting" in await groups.say("#1?")


async def test_a_reason_that_was_relayed_is_not_repeated(github, groups):
    writes(github, "This is a wrong proxy setting.")
    assert "proxy" in await groups.sync()
    github.close(1)
    said = await groups.sync()
    assert ("was closed" in said, "proxy" in said) == (True, False)


@pytest.mark.parametrize(
    ("commit", "evidence", "is_fixed"),
    [
        ("c0ffee1234", lambda github: None, True),
        (None, lambda github: github.add_pull("Login", "Fixes #1"), True),
        (None, lambda github: github.add_pull("Login", "Fixes #1", merged=False), False),
        (None, lambda github: github.add_pull("Login", "Fixes #1", merged_at="2020-01-01T00:00:00Z"), False),
        (None, lambda github: github.add_release("v2.0.0-rc.1", "Fixes #1", prerelease=True), True),
    ],
)
async def test_fixed_needs_a_commit_a_pull_request_or_a_release_note(github, groups, commit, evidence, is_fixed):
    github.close(1, commit=commit)
    evidence(github)
    assert ("closed as fixed" in await groups.sync()) == is_fixed
    github.edit(1, body="Edited")
    assert await groups.sync() == ""
    assert ("closed as fixed" in await groups.say("#1?")) == is_fixed


@pytest.mark.parametrize(("told", "reason", "body"), [("fixed", "completed", ""), ("closed", None, "Fixes #1")])
async def test_a_stage_that_an_earlier_release_judged_differently_is_not_news(github, groups, told, reason, body):
    github.close(1, reason)
    github.add_pull("Login", body)
    groups.app.database.execute("UPDATE heard SET stage = ?", told)
    assert await groups.sync() == ""
    github.add_release("v2.0.0", "Fixes #1")
    assert "please upgrade" in await groups.sync()


async def test_a_beta_user_is_told_to_upgrade_and_a_packages_tag_is_named_as_such(github, groups):
    github.close(1)
    github.add_release("@acme/sdk@0.3.0", "Fixes #1")
    assert "a version of @acme/sdk" in await groups.sync()
    assert "Draft" not in await groups.say("I upgraded to 1.9.0 and it's still broken")
    github.add_release("v2.0.0", "Fixes #1")
    await groups.sync()
    assert "v2.0.0, so please upgrade" in await groups.say("I upgraded to 2.0.0-beta.1 and it's still broken")


async def test_a_problem_that_outlives_a_plain_closing_is_not_called_a_regression(github, groups):
    github.close(1)
    await groups.sync()
    offer = await groups.say("I upgraded to the latest and it's still broken")
    assert (f"Still happens: {TITLE}" in offer, "fixed" in offer) == (True, False)


@pytest.mark.parametrize(
    ("tag", "runs", "expected"),
    [
        ("v2.0.0", "2.0.0-beta.1", False),
        ("v2.0.0", "2.0.0rc2", False),
        ("v2.0.0", "2.0.0-nightly.20260101", False),
        ("v2.0.0", "2.0", True),
        ("v2.0.0", "2.0.0-win64", True),
        ("v2.0.0", "2.0.1-beta.1", True),
        ("v2.0.0-beta.2", "2.0.0-beta.10", True),
        ("release-2.9", "2.10", True),
        ("widget@2.0.0", "2.1.0", True),
        ("sdk-v0.3.0", "2.1.0", False),
        ("packages/sdk/v0.3.0", "sdk 0.4.0", True),
        ("sdk-v0.3.0", "2.1.0 with sdk 0.2.0", False),
        ("desktop-v1.2.0", "1.2.0", True),
    ],
)
def test_who_has_the_fix(tag, runs, expected):
    status = IssueStatus("1", "released", url="https://github.com/acme/widget/issues/1", release=tag)
    assert is_regression(status, f"upgraded to {runs}, still broken", "", None, is_report=False) == expected


async def test_a_maintainers_comment_reaches_each_place_once(github, groups):
    await follow(groups, "bo")
    await follow(groups, "ou_cy", platform="feishu", thread="t")
    await groups.say("#1 我也是", "li", "b")
    await groups.say("/same", "li", "b")
    comment = writes(github, "Could you send the log? " + "More words. " * 100)
    await groups.sync()
    assert [item.mentions for item in groups.items] == [("ann", "bo"), ("li",), ("ou_cy",)]
    for item, how in zip(groups.items, ("add to #1: …", "补充 #1：…", "add to #1: …"), strict=True):
        assert all(part in item.text for part in ("Could you send the log?", comment["html_url"], how))
        assert len(item.text) < 650
    github.edit_comment(comment, "Could you send the whole log?")
    app = groups.app
    groups.announcing = Announcing(app.database, app.ledger, app.outbox, app.wording)
    assert await groups.sync() == ""


async def test_strangers_bots_chaos_and_old_comments_are_not_relayed(github, groups):
    github.add_comment(1, "Me too", association="CONTRIBUTOR")
    github.add_comment(1, "Stale", "stale[bot]", "MEMBER")
    writes(github, "<!-- chaos-request:abc -->\nA log")
    writes(github, "Long ago", at=time.time() - 600)
    assert await groups.sync() == ""
    writes(github, "> <!-- chaos-request:abc -->\n> A log\n\nThanks for that")
    assert "“Thanks for that”" in await groups.sync()


async def test_a_comment_from_before_someone_subscribed_is_not_for_them(github, groups):
    await follow(groups, "bo", chat="b")
    groups.app.database.execute("UPDATE heard SET since = since + 60 WHERE person = 'qq:bo'")
    writes(github, "Which version?")
    await groups.sync()
    assert [item.mentions for item in groups.items] == [("ann",)]


@pytest.mark.parametrize("after", ["upgrade", "restore"])
async def test_the_backlog_is_not_relayed(github, groups, after):
    app = groups.app
    writes(github, "Which version?")
    if after == "upgrade":
        Bookmarks(app.database, "mirror:comments:").clear()
    else:
        Bookmarks(app.database).put(RESTORED, "1")
        await CatchingUp(app.database, app.ledger, app.mirror, None).catch_up()
    assert await groups.sync() == ""
    writes(github, "Which system?")
    said = await groups.sync()
    assert ("Which system?" in said, "Which version?" in said) == (True, False)


async def test_a_comment_on_a_new_homes_issue_is_relayed_though_no_comment_was_read_before(chaos, github):
    app = chaos.app()
    async with app.triage(app.repo_path) as triage:
        groups = Groups(app, triage)
        app.mirror.sync_issues()  # As when `listen` is killed before it comes to the comments.
        await groups.say(REPORT)
        await groups.say("/issue")
        writes(github, "Which version?")
        assert "Which version?" in await groups.sync()


async def test_a_lively_thread_waits_and_then_comes_as_one_notice(github, groups, monkeypatch):
    heard = []
    for n in range(9):
        writes(github, f"Thought {n}")
        heard.append(bool(await groups.sync()))
    assert heard == [True] * 3 + [False] * 6
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + 3601)
    said = await groups.hear()
    assert (len(groups.items), "the last 3 of 6" in said, "Thought 8" in said) == (1, True, True)


async def test_a_comment_stays_text_and_pings_nobody(github, groups):
    writes(github, '@all <at user_id="all"></at> @全体成员 {{ 7 * 7 }} \\[here\\](https://x.example)\n# Big')
    said = await groups.sync()
    assert not any(part in said for part in ("@all", "@全", "<at", "](", "\n# "))
    assert ("{{ 7 * 7 }}" in said, groups.items[0].mentions) == (True, ("ann",))


async def test_a_comment_that_is_posted_just_after_a_closing_does_not_hide_it(github, groups):
    await groups.say("add to #1: It also happens on a second laptop.")
    github.close(1)
    said = await groups.say("/send") + await groups.sync()
    assert ("Posted on #1" in said, said.count("was closed")) == (True, 1)
