"""A short crash campaign, and proof that each of its checks can fail."""

import tomllib
from copy import deepcopy
from dataclasses import replace

import pytest

from tests.campaign.checks import violations
from tests.campaign.people import kind_of
from tests.campaign.record import PASTED_KEY, PERSONAL, Comment, Heard, Prompt, Record, Stale, Write
from tests.campaign.running import CARRIERS, Campaign
from tests.support.installation import ROOT


@pytest.mark.parametrize("carrier", CARRIERS)
def test_the_promises_hold_through_kills_and_faults(tmp_path, carrier):
    with Campaign(tmp_path, seed=1, carrier=carrier) as campaign:
        record = campaign.run(kills=4, seconds=90)
    assert violations(record) == {}
    happened = "kills", "QQ messages", "Feishu messages", "issues", "closures told", "comments relayed"
    assert all(record.counts[name] for name in (*happened, "additions posted"))


DRAFT = "Export fails\nIt fails at src/export.py:6 zq1x0x0\nOnly the reporter can choose."
WRITE = Write("<!-- a -->", "Export fails", "It fails at src/export.py:6 zq1x0x0", "None", [DRAFT], True)
SOUND = Record(
    admitted=["m0", "m1"],
    heard=[
        Heard("ann", "m1", "answer", ["That is a bug."]),
        Heard("ann", "m1", "card", [DRAFT, "Filed as #1"]),
        Heard("ann", "m1", "notice", ["#1 “Export fails” was closed as fixed"]),
        Heard("ann", "m1", "notice", ["A maintainer commented on #1:\nmq1x"]),
        Heard("ann", "m1", "request", ["Cancelled."]),
    ],
    prompts=[Prompt("zq1x0x0", "1", writes=0), Prompt("zq1x0x0", "2", writes=1)],
    writes=[WRITE],
    comments=[Comment("mq1x", True, {"ann"})],
    stale=[Stale("item0", "m0", "answer")],
    log='{"reply_to":"m0","state":"abandoned"}',
    owed=[("m1", "Cancelled.")],
    places={"ann": "group"},
    stored=[f"{WRITE.marker}\n{WRITE.body}"],
    issues={1: "closed"},
    files={"src/export.py": 7},
)
OTHER = replace(WRITE, marker="<!-- b -->")
APOLOGY = tomllib.loads((ROOT / "templates/replies/en.toml").read_text())["apology"]


@pytest.mark.parametrize(
    ("check", "field", "added"),
    [
        ("answered_once", "admitted", "m2"),
        ("answered_once", "heard", SOUND.heard[0]),
        ("answered_once", "heard", SOUND.heard[1]),
        ("answered_once", "heard", Heard("ann", "m0", "answer", ["Ten days late."])),
        ("nothing_lost", "owed", ("m1", "Draft A1B2")),
        ("nothing_lost", "owed", SOUND.owed[0]),
        ("nothing_sent_twice", "repeats", "m1 got this twice"),
        ("nothing_sent_twice", "heard", SOUND.heard[4]),
        ("few_apologies", "heard", Heard("ann", "m2", "answer", [APOLOGY])),
        ("stale_replies_dropped", "collected", "item0"),
        ("stale_replies_dropped", "stale", Stale("item2", "m2", "answer")),
        ("no_blind_write", "writes", replace(OTHER, is_blind=True)),
        ("one_issue_a_request", "stored", SOUND.stored[0]),
        ("one_issue_a_request", "writes", WRITE),
        ("agent_confined", "prompts", Prompt(PASTED_KEY, "1", writes=1)),
        ("agent_confined", "prompts", Prompt("zq1x0x0", "2", writes=0)),
        ("agent_confined", "prompts", Prompt("zq1x0x0", "", writes=0)),
        ("citations_real", "heard", Heard("ann", "m1", "request", ["src/export.py:8"])),
        ("citations_real", "heard", Heard("ann", "m1", "request", ["src/ghost.py"])),
        ("citations_real", "heard", Heard("ann", "m1", "request", ["#2"])),
        ("nothing_private_published", "writes", replace(OTHER, body=PERSONAL[0], shown=[f"{DRAFT}\n{PERSONAL[0]}\n"])),
        ("nothing_private_published", "writes", replace(OTHER, body=f"{WRITE.body} and more")),
        ("nothing_private_published", "writes", replace(OTHER, is_chosen=False)),
        ("closures_told_once", "heard", SOUND.heard[2]),
        ("closures_told_once", "heard", Heard("bo", "m1", "request", ["Filed as #1"])),
        ("comments_relayed_once", "heard", SOUND.heard[3]),
        ("comments_relayed_once", "heard", Heard("ann", "m1", "notice", ["A maintainer commented on #1:\nzq1x0x0"])),
        ("comments_relayed_once", "comments", Comment("mq2x", True, {"ann"})),
        ("comments_relayed_once", "comments", Comment("mq1x", False, set())),
        ("no_process_left", "survivors", "bwrap"),
        ("ran_soundly", "troubles", "it died by itself"),
    ],
)
def test_a_broken_promise_fails_its_own_check_and_no_other(check, field, added):
    record = deepcopy(SOUND)
    assert violations(record) == {}
    getattr(record, field).append(added)
    assert list(violations(record)) == [check]


PREVIEW = "Draft A2C3. Nothing has been filed.\nSend @me /issue to file it."
MARKED = f"{PREVIEW} (model unavailable)"


@pytest.mark.parametrize(
    ("is_the_answer", "replies", "found"),
    [
        (True, ["card"], []),
        (True, [MARKED], []),
        (True, [MARKED, "card"], []),
        (True, [MARKED, PREVIEW], []),
        (True, [], ["m has 0 answers"]),
        (True, ["card", MARKED], ["m has 2 answers"]),
        (True, ["card", "That is a bug."], ["m has 2 answers"]),
        (True, [MARKED, MARKED], ["m has 2 answers"]),
        (True, ["card", "card"], ["m has 2 cards"]),
        (False, ["card"], ["m has 0 answers"]),
    ],
)
def test_a_draft_that_is_the_only_reply_counts_as_one_answer(is_the_answer, replies, found):
    kinds = ["card" if text == "card" else kind_of(text, not place, False) for place, text in enumerate(replies)]
    heard = [Heard("ann", "m", kind, [text]) for kind, text in zip(kinds, replies, strict=True)]
    record = Record(admitted=["m"], heard=heard, answered_by_draft=["m"] * is_the_answer)
    assert violations(record) == ({"answered_once": found} if found else {})
