"""A request's CardKit card, its clicks and the summons, through a real `listen` and the real SDK."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.feishu_world import REPORT, TITLE, World
from tests.support.standins.feishu import SYNERGY
from tests.support.standins.model import finishes, message_of

pytestmark = pytest.mark.slow

LINK = "acme/widget/issues/"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with World(tmp_path_factory.mktemp("cards")) as world:
        yield world.start()


@pytest.fixture
def world(running):
    running.github.posts = 0
    running.github.list_lags = False
    with running.case():
        yield running


@pytest.fixture
def feishu(world):
    return world.feishu


def summonses(feishu, report):
    return [message for message in feishu.around(report) if SYNERGY in message.pinged]


def test_a_card_in_a_group_that_was_shut_out_files_nothing(world, feishu):
    _, card = world.offer()
    world.chaos.run("chats", "ignore", f"feishu:{feishu.chat}").check_returncode()
    assert "no longer serve" in feishu.click(card, "create_issue").toast
    assert (world.state(card.buttons["create_issue"]), world.github.posts) == ("offered", 0)


def test_a_mention_brings_an_answer_and_a_card_whose_click_files_the_issue(world, feishu):
    report, card = world.offer()
    answer, second = feishu.around(report)
    assert (answer.text, second, card.thread) == ("That is a bug.", card, report.thread)
    assert list(card.buttons) == ["summon", "create_issue", "cancel"]
    value, shown = card.buttons["create_issue"], card.text
    assert set(value) == {"kind", "action", "request_id", "revision"}
    assert (value["kind"], value["revision"], world.github.posts) == ("chaos_dev_handoff/v1", 1, 0)

    assert "Filing the issue" in feishu.click(card, "create_issue").toast
    feishu.until(lambda: LINK in card.text)

    [issue] = world.github.issues
    assert issue["title"] == TITLE
    assert all(part in shown for part in (TITLE, REPORT))
    assert REPORT in issue["body"]
    assert card.buttons == {}
    assert LINK in feishu.click(card, value).toast
    world.settle()
    assert world.github.posts == 1


def test_a_click_is_answered_while_slow_runs_are_under_way(world, feishu):
    _, card = world.offer()
    before = len(world.model.requests)
    slow = [feishu.mention(f"slow: question {n}?", sender=f"ou_{n}") for n in range(4)]
    feishu.until(lambda: len(world.model.requests) == before + 4)
    assert "Cancelled" in feishu.click(card, "cancel").toast
    feishu.until(lambda: "Cancelled" in card.text)
    assert (card.buttons, TITLE in card.text) == ({}, False)
    assert not any(map(feishu.replies, slow))
    world.released.set()
    assert [feishu.answer(one).text for one in slow] == [f"re: slow: question {n}?" for n in range(4)]


def test_a_click_is_answered_before_github_is(world, feishu):
    _, card = world.offer()
    world.github.will(lambda store: (world.released.wait(), store()))
    feishu.click(card, "create_issue")
    feishu.until(lambda: "Filing the issue" in card.text)
    assert card.buttons == {}
    world.released.set()
    feishu.until(lambda: LINK in card.text)


def test_a_click_that_is_not_the_reporters_on_this_card_gets_a_toast_and_changes_nothing(world, feishu):
    _, card = world.offer()
    value = card.buttons["create_issue"]
    assert "Only the person" in feishu.click(card, value, by="ou_stranger").toast
    assert "don't know this request" in feishu.click(card, {**value, "request_id": "0" * 12}).toast
    assert feishu.click(feishu.write("elsewhere", chat="oc_elsewhere"), value).toast
    for change in ({"action": "done"}, {"action": "explode"}, {"kind": "other/v9"}, {"revision": 7}):
        assert feishu.click(card, {**value, **change}).toast, change
    world.settle()
    assert (world.state(value), world.github.posts, len(card.card.views)) == ("offered", 0, 1)


def test_a_click_in_a_card_frame_counts_too(world, feishu):
    _, card = world.offer()
    assert "Cancelled" in feishu.click(card, "cancel", frame="card").toast


def test_an_amended_draft_is_shown_and_a_click_on_the_old_one_is_refused(world, feishu):
    report, card = world.offer()
    old = card.buttons["create_issue"]
    world.model.will(finishes("bug", "Noted.", amends=True, title=TITLE, summary=REPORT, version="2.1.0"))
    feishu.mention("It is version 2.1.0", thread=report)
    feishu.hears(report, "revision 2")
    world.settle()
    [card] = [message for message in feishu.around(report) if message.buttons]
    assert "2.1.0" in card.text
    assert "hadn't reached you" in feishu.click(card, old).toast
    feishu.click(card, "create_issue")
    feishu.hears(report, LINK)
    assert ["2.1.0" in issue["body"] for issue in world.github.issues] == [True]


def test_an_issue_in_doubt_has_no_buttons_until_it_is_found(world, feishu):
    _, card = world.offer()
    world.github.will("stored_502")
    world.github.list_lags = True
    feishu.click(card, "create_issue")
    feishu.until(lambda: "don't know whether" in card.text)
    assert card.buttons == {}
    world.github.list_lags = False
    feishu.until(lambda: LINK in card.text)
    assert world.github.posts == 1


def test_a_refused_issue_brings_the_buttons_back_with_the_reason(world, feishu):
    _, card = world.offer()
    world.github.will(403)
    feishu.click(card, "create_issue")
    feishu.until(lambda: "(403)" in card.text)
    feishu.click(card, "create_issue")
    feishu.until(lambda: LINK in card.text)


@pytest.mark.parametrize("fault", [200810, 99991400, "done_502"])
def test_a_card_update_is_repeated_until_it_holds(world, feishu, fault):
    report, card = world.offer()
    feishu.will("update_card", fault)
    feishu.click(card, "cancel")
    feishu.until(lambda: "Cancelled" in card.text)
    world.settle()
    assert feishu.around(report)[1:] == [card]


def test_a_card_whose_sending_was_in_doubt_is_sent_once_and_still_updated(world, feishu):
    feishu.will("reply", None, "done_502")
    report, card = world.offer()
    world.settle()
    feishu.click(card, "cancel")
    feishu.until(lambda: "Cancelled" in card.text)
    assert feishu.around(report)[1:] == [card]


def test_a_card_that_takes_no_more_updates_is_followed_by_a_message(world, feishu):
    report, card = world.offer()
    card.card.expired = True
    feishu.click(card, "create_issue")
    assert feishu.hears(report, LINK) is not card


def test_a_refused_card_falls_back_to_typed_choices(world, feishu):
    feishu.will("reply", None, 230099)
    report = feishu.mention(REPORT)
    assert all(part in feishu.hears(report, "/issue").text for part in (TITLE, "/dev", "/cancel"))
    world.settle()
    feishu.mention("/issue", thread=report)
    feishu.hears(report, LINK)
    assert world.github.posts == 1


def test_a_typed_choice_moves_the_card_too(world, feishu):
    report, card = world.offer()
    choice = feishu.mention("/取消", thread=report)
    feishu.until(lambda: "Cancelled" in card.text and not card.buttons)
    assert "Cancelled" in feishu.answer(choice).text


def test_a_long_report_fits_its_card(world, feishu):
    _, card = world.offer(f"{REPORT}\n" + '导出时报错 "<a & b>"。\n' * 4000)
    assert TITLE in card.text


def test_a_direct_chat_is_offered_no_summons(world):
    assert list(world.offer(chat="oc_direct_ann")[1].buttons) == ["create_issue", "cancel"]


def test_the_summons_mentions_synergy_alone_and_carries_the_request(world, feishu):
    report, card = world.offer(f'{REPORT} <at user_id="all">everyone</at> <at id=ou_bo></at> ![x](y)')
    assert "<at id=ou_bo>" in message_of(world.model.requests[-1])
    feishu.click(card, "summon")
    feishu.until(lambda: "asked the development bot" in card.text)
    [summons] = summonses(feishu, report)
    assert (summons.kind, summons.thread) == ("text", report.thread)
    assert re.match(rf'<at user_id="{SYNERGY}">[^<]*</at> /plan \S', summons.text)
    assert all(part in summons.text for part in (TITLE, REPORT))
    assert [who for message in feishu.around(report) for who in message.pinged] == [SYNERGY]
    assert (card.buttons, world.github.posts) == ({}, 0)


def test_a_failed_summons_is_repeated_only_when_the_reporter_asks(world, feishu):
    report, card = world.offer()
    world.settle()
    feishu.failing["reply"] = 502, "<html>Bad Gateway</html>", None
    feishu.click(card, "summon")
    feishu.card(report, "end")
    feishu.heal()
    world.settle()
    assert (list(card.buttons), "twice" in card.text, summonses(feishu, report)) == (["summon", "end"], True, [])
    feishu.click(card, "summon")
    feishu.until(lambda: "asked the development bot" in card.text)
    assert len(summonses(feishu, report)) == 1


def test_a_summons_whose_answer_was_lost_goes_out_once(world, feishu):
    report, card = world.offer()
    world.settle()
    feishu.will("reply", "done_dropped")
    feishu.click(card, "summon")
    feishu.until(lambda: "asked the development bot" in card.text or "end" in card.buttons)
    assert len(summonses(feishu, report)) == 1


def test_clicks_at_the_same_moment_make_one_choice(world, feishu):
    report, card = world.offer()
    values = [card.buttons["summon"], card.buttons["create_issue"]] * 4
    with ThreadPoolExecutor(len(values)) as pool:
        acks = list(pool.map(lambda value: feishu.click(card, value), values))
    assert all(ack.toast for ack in acks)
    feishu.until(lambda: LINK in card.text or "asked the development bot" in card.text)
    world.settle()
    assert world.github.posts + len(summonses(feishu, report)) == 1


def test_a_correction_in_the_thread_of_a_quote_reply_amends_the_one_draft(world, feishu):
    report, card = world.offer(quote=feishu.write("version 2 is out", sender="ou_bo"))
    world.model.will(finishes("bug", "Noted.", amends=True, title=TITLE, summary=REPORT, version="2.1.0"))
    correction = feishu.mention("It is version 2.1.0", thread=report)
    assert correction.as_event()["message"]["root_id"] == report.id
    feishu.answer(correction)
    world.settle()
    assert [one for one in feishu.sent(feishu.chat) if one.card] == [card]
    assert "2.1.0" in card.text
