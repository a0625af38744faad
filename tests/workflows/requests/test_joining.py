"""A report of a known problem joins it. Chaos runs inside the test, against the loopback GitHub."""

import pytest

from chaos.domain.errors import ChaosError
from tests.support.groups import groups_of
from tests.support.previews import unseen_words
from tests.support.reports import EIGHT, LOOKALIKE, REPORT, TITLE
from tests.support.service import Service, eventually
from tests.support.standins.github import TOKEN

DETAILS = f"{REPORT}, v2.1.0 on Windows 11. Mail someone@example.org, key ghp_{'a1B2' * 9}"


@pytest.fixture
async def groups(chaos, github):
    async with groups_of(chaos) as running:
        yield running


@pytest.fixture
async def known(github, groups):
    github.add_issue(TITLE)
    await groups.sync()


async def test_by_words_alone_eight_reports_are_one_issue_and_a_lookalike_is_another(words_only, github, groups):
    people = [(f"p{n}", "abc"[n % 3]) for n in range(8)]
    for text, person in zip(EIGHT[:4], people, strict=False):
        assert "/same" not in await groups.say(text, *person)
    for person in people[:4]:
        await groups.send("/issue", *person)
    assert (await groups.hear()).count("/same") == 3
    for person in people[1:4]:
        await groups.say("/same", *person)
    for text, person in zip(EIGHT[4:], people[4:], strict=True):
        if "/same" not in await groups.say(text, *person):
            await groups.say("/issue", *person)
        assert "issues/1" in await groups.say("/相同", *person)
    assert (github.posts, groups.subscribers) == (1, [("1", who) for who, _ in people])

    assert "/different" in await groups.say(LOOKALIKE)
    assert LOOKALIKE in await groups.say("/different")
    assert "Filed as #2" in await groups.say("/issue")


@pytest.mark.parametrize("first", [0, 2, 4])
async def test_by_meaning_eight_reports_in_two_languages_are_one_issue(chaos, github, first):
    async with groups_of(chaos) as groups:
        await groups.say(EIGHT[first], "first")
        assert "#1" in await groups.say("/issue", "first")
        await groups.sync()
        for number, text in enumerate(EIGHT[:first] + EIGHT[first + 1 :]):
            person = f"p{number}", f"group {number}"
            assert "issues/1" in await groups.say(text, *person), text
            await groups.say("/same", *person)
        assert (github.posts, len(groups.subscribers)) == (1, 8)
        assert "issues/1" not in await groups.say("导出的表格里日期少了一天")


@pytest.mark.parametrize("why", ["a feature", "an hour ago", "closed", "comparable"])
async def test_an_unrelated_bug_is_asked_only_about_a_present_outage(github, groups, why):
    await groups.say("Please add a dark mode" if why == "a feature" else REPORT, "bo")
    await groups.say("/issue", "bo")
    if why == "closed":
        github.close(1)
    if why == "an hour ago":
        groups.app.database.execute("UPDATE reports SET claimed_at = claimed_at - 4000")
    await groups.say("Printing crashes" if why == "comparable" else "导出时崩溃")
    assert "#2" in await groups.say("/issue")


async def test_a_comment_is_masked_previewed_and_posted_once(github, groups, known):
    shown = await groups.say(DETAILS)
    assert github.posts == 0
    await groups.send("/same")
    assert "posted as a comment" in await groups.say("/same")
    [comment] = github.comments
    body = comment["body"].split("\n", 1)[1]
    assert unseen_words("", body, [shown]) == []
    assert "Windows 11" in body
    assert not any(private in body for private in ("someone@", "ghp_"))
    assert (github.posts, groups.subscribers) == (1, [("1", "ann")])


async def test_a_report_that_adds_nothing_subscribes_and_posts_nothing(github, groups, known):
    assert "Nothing is published" in await groups.say(REPORT)
    await groups.say("/issue")
    await groups.say("/same")
    assert (github.posts, groups.subscribers) == (0, [("1", "ann")])


@pytest.mark.parametrize(
    ("fault", "heard"), [("stored_502", "posted as"), ("lost_502", "didn't confirm"), (403, "couldn't post")]
)
async def test_a_comment_that_fails_is_not_repeated_and_still_subscribes(github, groups, known, fault, heard):
    github.will(fault)
    await groups.say(DETAILS)
    assert heard in await groups.say("/same")
    await groups.say("/same")
    assert (github.posts, groups.subscribers) == (1, [("1", "ann")])


def test_a_comment_is_not_repeated_after_a_kill(chaos, github):
    github.add_issue(TITLE)
    with Service(chaos) as service:
        eventually(lambda: service.rows("SELECT 1 FROM issues"))
        service.offer(DETAILS)
        github.will(lambda store: (store(), service.kill()))
        service.post("/same")
        eventually(lambda: service.process.poll() is not None)
        service.start()
        assert "following" in service.hears("posted as a comment")
        assert (github.posts, len(github.comments)) == (1, 1)


async def test_an_issue_filed_on_github_meanwhile_is_proposed_before_filing(github, groups):
    await groups.say(REPORT)
    github.add_issue(TITLE)
    assert TITLE in await groups.say("/issue")
    assert github.posts == 0
    await groups.say("/different")
    assert "Filed as #2" in await groups.say("/issue")


async def in_doubt(github, groups, fault):
    github.will(fault)
    github.list_lags = True
    await groups.say(f"{REPORT}, seen at Initech", "bo", "b")
    assert "don't know whether" in await groups.say("/issue", "bo", "b")


@pytest.mark.parametrize("is_found", [True, False])
async def test_a_match_with_a_request_in_doubt_shows_none_of_it_and_tells_how_it_ended(github, groups, is_found):
    await in_doubt(github, groups, "stored_502" if is_found else "lost_502")
    [other] = groups.app.ledger.in_states(["issue_unknown"])
    said = await groups.say("login crashes to a blank page after the password") + await groups.say("/same")
    assert "no link yet" in said
    assert not any(part in said for part in ("Initech", "is broken", other.code, other.id))

    github.list_lags = False
    await (groups.filing.reconcile() if is_found else groups.filing.resolve(other, None, "maintainer"))
    await groups.hear()
    [news] = [item.text for item in groups.items if item.to.chat.id == "a"]
    assert ("what you reported: #1" if is_found else "not filed after all") in news
    assert ("Initech" in news) == is_found
    assert groups.subscribers == [("1", "ann"), ("1", "bo")] * is_found
    assert (await groups.hear(), github.posts) == ("", 1)


async def test_a_request_that_was_turned_down_is_not_proposed_again_as_an_issue(github, groups):
    await in_doubt(github, groups, "stored_502")
    await groups.say(REPORT)
    await groups.say("/different")
    github.list_lags = False
    await groups.filing.reconcile()
    assert "Filed as #2" in await groups.say("/issue")


async def test_an_issue_that_was_closed_while_in_doubt_is_announced(github, groups):
    await in_doubt(github, groups, "stored_502")
    github.list_lags = False
    github.close(1)
    await groups.sync()
    await groups.filing.reconcile()
    assert "was closed." in await groups.hear()


async def test_the_issue_that_a_maintainer_names_is_checked_and_masked(chaos, github, groups):
    await in_doubt(github, groups, "lost_502")
    [request] = groups.app.ledger.in_states(["issue_unknown"])
    github.add_pull("A change")
    github.add_issue("Someone else's", "<!-- chaos-request:ab12 -->")
    github.add_issue("Filed by hand", f"My token is {TOKEN}")
    for number, refusal in ((1, "no issue #1"), (2, "another request")):
        with pytest.raises(ChaosError, match=refusal):
            await groups.filing.resolve(request, number, "maintainer")
    assert (await groups.filing.resolve(request, 3, "maintainer")).issue_id == "3"
    assert groups.app.issues.get("3").body == "My token is [secret]"
    assert TOKEN.encode() not in chaos.stored_bytes()


async def test_the_daily_limit_stops_one_persons_issues_in_every_chat_but_not_joining(chaos, github):
    async with groups_of(chaos, PERSON_DAILY_ISSUES="1") as groups:
        await groups.say(REPORT)
        await groups.say("/issue")
        for who, heard in (("ann", "as many issues"), ("bo", "Filed as #2")):
            await groups.say("Please add a dark mode", who, "b")
            assert heard in await groups.say("/issue", who, "b")
        await groups.say("Please add a dark mode", "ann", "c")
        assert "following" in await groups.say("/same", "ann", "c")
        assert github.posts == 2


async def test_only_summoners_and_maintainers_may_summon(chaos, github):
    people = {"SUMMONERS": "feishu:ou_ann", "MAINTAINERS": "feishu:ou_boss"}
    async with groups_of(chaos, SYNERGY_BOT_OPEN_ID="ou_synergy", **people) as groups:
        for who, may in (("ou_ann", True), ("ou_boss", True), ("ou_eve", False)):
            assert ("/dev" in await groups.say(REPORT, who, platform="feishu")) == may
            assert ("Calling" in await groups.say("/dev", who, platform="feishu")) == may


async def test_an_issue_that_was_deleted_is_not_joined(github, groups, known):
    await groups.say(REPORT)
    github.issues.clear()
    assert "deleted or moved" in await groups.say("/same")
    assert groups.subscribers == []
