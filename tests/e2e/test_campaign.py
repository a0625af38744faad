"""A short crash campaign, and proof that each of its checks can fail."""

import tomllib
from copy import deepcopy
from dataclasses import replace

import pytest

from tests.campaign.checks import violations
from tests.campaign.people import kind_of
from tests.campaign.record import PASTED_KEY, PERSONAL, Comment, Heard, Line, Prompt, Record, Ruling, Stale, Write
from tests.campaign.running import CARRIERS, Campaign
from tests.support.installation import ROOT


@pytest.mark.parametrize("carrier", CARRIERS)
def test_the_promises_hold_through_kills_and_faults(tmp_path, carrier):
    with Campaign(tmp_path, seed=1, carrier=carrier) as campaign:
        record = campaign.run(kills=4, seconds=90)
    assert violations(record) == {}
    happened = "kills", f"{campaign.qq.name} messages", "Feishu messages", "issues", "closures told", "comments relayed"
    happened += "additions posted", "problems that the model grouped", "people told that an issue tracks their report"
    happened += "old drafts confirmed", "askers told an answer", "overheard reports counted"
    assert [name for name in happened if not record.counts.get(name)] == []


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
    chats={"ann": "1"},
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


def notice(text, *people):
    return Heard(people[0], f"m-{people[0]}", "notice", [text], people)


def reply(person, text, kind="request"):
    return Heard(person, f"m-{person}", kind, [text])


def tracked(number, *people, state="is open"):
    return notice(f"An issue is now tracking what you reported: #{number} “Export fails” {state}.", *people)


def closed(number, person):
    return notice(f"#{number} “Export fails” was closed.", person)


def told(word, *people):
    return notice(f"A maintainer has answered your question:\n{word}", *people)


MATCH = "Report A2C3 may already be known: #2 “Export fails” is open."
# Ann and Bo have one problem, which Max linked to #1 and then to #2. Cy and Di were surely matched to #2, and Di
# cancelled. Ed and Flo asked one question. Gus filed a problem that Hal has too. Ida and Jo were overheard.
GROUPED = Record(
    heard=[
        *(reply(person, "It is case 0.", "answer") for person in ("ann", "bo")),
        *(reply("max", f"P1 is #{number} `Export fails`.") for number in (1, 2)),
        *(tracked(number, "ann", "bo") for number in (1, 2)),
        *(reply(person, "It is surely #2.", "answer") for person in ("cy", "di")),
        *(reply(person, MATCH) for person in ("cy", "di")),
        reply("di", "Cancelled. No issue was filed."),
        *(closed(2, person) for person in ("ann", "bo", "cy")),
        *(reply(person, "It is case 4.", "answer") for person in ("ed", "flo")),
        told("aq1x", "ed", "flo"),
        *(reply(person, "It is case 6.", "answer") for person in ("gus", "hal")),
        reply("gus", "Filed as #3"),
        tracked(3, "hal"),
        Heard("staff", "", "notice", ["Q4, which I could not answer: zq2x4x0"]),
    ],
    people={0: "ann", 1: "bo", 4: "ed", 6: "gus", 7: "hal"},
    chats={"ann": "1", "ed": "2"},
    chosen={"di": {"cancel"}},
    declined=[("di", 2)],
    rulings=[Ruling("max", 0, {"ann", "bo"}, wrong=1), Ruling("mo", 4, {"ed", "flo"}, word="aq1x")],
    issues={1: "closed", 2: "closed", 3: "open", 4: "open"},
    bodies={3: "zq1x6x0"},
    lines=[Line("ida", "zq0x8x0", may_count=True), Line("jo", "zq0x9x0", may_count=False)],
    counted=["ida"],
    kept={"zq0x8x0"},
)


@pytest.mark.parametrize(
    ("check", "field", "added"),
    [
        ("chats_kept_apart", "heard", [reply("ann", "Someone asked zq2x4x0")]),
        ("one_issue_a_problem", "bodies", {4: "zq1x7x0"}),
        ("one_issue_a_problem", "bodies", {4: "zq1x1x0"}),
        ("issues_told_once", "heard", [tracked(2, "bo")]),
        ("issues_told_once", "heard", [tracked(3, "gus")]),
        ("issues_told_once", "heard", [reply("kim", "It is case 0.", "answer")]),
        ("issues_told_once", "heard", [reply("kim", "It is case 6.", "answer")]),
        ("closures_told_once", "heard", [closed(2, "bo")]),
        ("closures_told_once", "heard", [tracked(2, "cy", state="was closed")]),
        ("closures_told_once", "heard", [tracked(2, "kim")]),
        ("closures_told_once", "heard", [reply("kim", "It is surely #2.", "answer"), reply("kim", MATCH)]),
        ("no_unwanted_news", "heard", [closed(1, "bo")]),
        ("no_unwanted_news", "heard", [closed(2, "di")]),
        ("no_unwanted_news", "heard", [closed(2, "ed")]),
        ("askers_answered_once", "heard", [told("aq1x", "flo")]),
        ("askers_answered_once", "heard", [told("aq1x", "ann")]),
        ("askers_answered_once", "heard", [reply("kim", "It is case 4.", "answer")]),
        ("overheard_counted_once", "counted", ["ida"]),
        ("overheard_left_alone", "heard", [reply("ida", "Noted.")]),
        ("overheard_left_alone", "heard", [tracked(4, "ann", "ida")]),
        ("overheard_left_alone", "reacted", ["jo"]),
        ("overheard_not_kept", "kept", {"zq0x9x0"}),
        ("overheard_not_kept", "counted", ["jo"]),
    ],
)
def test_a_broken_promise_about_problems_or_watched_groups_fails_its_own_check(check, field, added):
    record = deepcopy(GROUPED)
    assert violations(record) == {}
    held = getattr(record, field)
    (held.extend if isinstance(held, list) else held.update)(added)
    assert list(violations(record)) == [check]


@pytest.mark.parametrize(("person", "number", "is_wanted"), [("kim", 2, True), ("kim", 3, False), ("bo", 2, False)])
def test_a_stale_reply_allows_news_only_to_its_person_and_of_its_issue(person, number, is_wanted):
    stale = Stale("item", "m", "answer", "kim", "Report A2C3 may already be known: #2 “Export fails” is open.")
    record = Record(heard=[closed(number, person)], stale=[stale])
    assert ("no_unwanted_news" not in violations(record)) == is_wanted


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
