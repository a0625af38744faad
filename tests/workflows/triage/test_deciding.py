"""The table, driven with bare readings."""

from dataclasses import replace
from typing import get_args

import pytest

from chaos.domain.context import Context, TrackerState
from chaos.domain.evidence import Issue
from chaos.domain.reading import Act, Reading
from chaos.domain.requests import NewRequest, State
from chaos.domain.turns import Turn
from chaos.domain.verdict import Report
from chaos.workflows.triage.deciding import TABLE, Place, decide, place_of
from chaos.workflows.triage.decision import Situation
from tests.support.records import message

REPLY = "1. Stop it.\n2. Back up: `pg_dump acme > backup.sql`.\n3. Drop the database."
FIRST = Report("bug", "en", "Export crashes", ("Export crashes",))
SAID = Report("bug", "en", "On big tables", ("on big tables",))
OPEN = Issue("7", "Export crashes", state="open", url="https://git.example/o/r/issues/7")
FIXED = replace(OPEN, state="closed", released_in="v2")
TURN = Turn("How do I export?", "Like so.", "question", "en", 1, sender_id="1", own="How do I export?")

# Each place as the reading's target, the changes to a request, and further fields of the reading.
PLACES = {
    Place.NEW: ("nothing", None, {}),
    Place.UNKNOWN: ("unknown", None, {}),
    Place.ANSWERED: ("turn", None, {}),
    Place.HELD: ("request", {"held": "try"}, {}),
    Place.SHOWN: ("request", {}, {}),
    Place.SOLVED: ("request", {"state": State.CANCELLED, "reason": "solved"}, {}),
    Place.CONFIRMED: ("request", {"state": State.CREATING_ISSUE}, {}),
    Place.ISSUE: ("issue", None, {"issue": OPEN}),
    Place.REGRESSED: ("issue", None, {"issue": FIXED, "is_regression": True}),
    Place.OTHERS: ("other", {}, {}),
    Place.OTHERS_WITHHELD: ("other", {"state": State.WITHHELD}, {}),
    Place.WITHHELD: ("withheld", {"state": State.WITHHELD}, {}),
}

ROWS = [
    (Place.NEW, "small_talk", {}, ""),
    (Place.NEW, "question", {}, ""),
    (Place.NEW, "question", {"issue": OPEN, "is_sure": True}, "link"),
    (Place.NEW, "report", {}, "draft"),
    (Place.NEW, "wish", {"stage": "file"}, "draft"),
    (Place.NEW, "report", {"stage": "ask"}, "held"),
    (Place.NEW, "report", {"stage": "try"}, "held"),
    (Place.NEW, "report", {"issue": OPEN, "is_sure": True}, "match counted"),
    (Place.NEW, "report", {"issue": OPEN}, "match"),
    (Place.NEW, "report", {"stage": "try", "issue": OPEN, "is_sure": True}, "held link counted"),
    (Place.NEW, "report", {"stage": "try", "issue": OPEN}, "held link"),
    (Place.NEW, "report", {"stage": "try", "issue": FIXED, "is_sure": True}, "held link counted"),
    (Place.NEW, "report", {"is_vulnerability": True}, "withheld replaced"),
    (Place.UNKNOWN, "question", {}, ""),
    (Place.UNKNOWN, "detail", {}, ""),
    (Place.UNKNOWN, "failed", {}, ""),
    (Place.UNKNOWN, "worked", {}, ""),
    (Place.UNKNOWN, "me_too", {}, ""),
    (Place.ANSWERED, "question", {}, ""),
    (Place.ANSWERED, "worked", {}, "helped"),
    (Place.ANSWERED, "failed", {"stage": "try"}, ""),
    (Place.ANSWERED, "detail", {}, ""),
    (Place.ANSWERED, "failed", {"stage": "file"}, "draft unanswered"),
    (Place.ANSWERED, "me_too", {}, ""),
    (Place.HELD, "question", {}, ""),
    (Place.HELD, "failed", {"stage": "try"}, "kept"),
    (Place.HELD, "detail", {"stage": "ask"}, "kept added"),
    (Place.HELD, "failed", {"stage": "try", "issue": OPEN, "is_sure": True}, "kept link counted"),
    (Place.HELD, "failed", {"stage": "file"}, "shown"),
    (Place.HELD, "detail", {}, "shown added"),
    (Place.HELD, "detail", {"is_bare_answer": True}, "shown"),
    (Place.HELD, "me_too", {}, "shown"),
    (Place.HELD, "worked", {}, "solved helped"),
    (Place.SHOWN, "question", {}, ""),
    (Place.SHOWN, "failed", {}, ""),
    (Place.SHOWN, "failed", {"issue": FIXED, "is_regression": True}, "shown"),
    (Place.SHOWN, "me_too", {}, ""),
    (Place.SHOWN, "detail", {"stage": "try"}, "shown added"),
    (Place.SHOWN, "worked", {}, "solved helped"),
    (Place.SHOWN, "question", {"is_vulnerability": True}, "withheld replaced withdrawn"),
    (Place.SOLVED, "failed", {}, "draft"),
    (Place.SOLVED, "detail", {}, ""),
    (Place.SOLVED, "worked", {}, ""),
    *((Place.CONFIRMED, act, {}, "") for act in ("question", "detail", "failed", "worked", "me_too")),
    (Place.ISSUE, "question", {}, "link"),
    (Place.ISSUE, "failed", {}, "link"),
    (Place.ISSUE, "detail", {}, "comment"),
    (Place.ISSUE, "worked", {}, ""),
    (Place.ISSUE, "me_too", {}, "match counted"),
    (Place.ISSUE, "me_too", {"stage": "try", "is_sure": True}, "link counted"),
    *((Place.REGRESSED, act, {}, "draft") for act in ("detail", "failed", "me_too")),
    (Place.OTHERS, "me_too", {}, "counted"),
    (Place.OTHERS_WITHHELD, "me_too", {}, "replaced"),
    *((Place.WITHHELD, act, {}, "withheld replaced") for act in ("report", "detail")),
    (Place.WITHHELD, "failed", {}, ""),
    (Place.WITHHELD, "question", {}, ""),
    (Place.WITHHELD, "worked", {}, ""),
]


@pytest.fixture
def situation(chaos):
    app = chaos.app(TARGET_REPO="o/r", GITHUB_TOKEN="unused", GITHUB_API_URL="http://127.0.0.1:9")
    made = app.request_builder().build(message("Export crashes"), NewRequest(FIRST))

    def at(place, act, reply=REPLY, **more):
        target, changes, fields = PLACES[place]
        request = None if changes is None else replace(made, **changes)
        own, theirs = (None, request) if target == "other" else (request, None)
        context = Context(message("on big tables"), (TURN,), subject=own, other=replace(TURN, intent="bug"))
        state = TrackerState(can_offer=True, can_follow=True, subject=own, others_request=theirs, writes_to="o/r")
        return Situation(Reading(act, reply, SAID, target, **fields | more), context, state, app.views)

    return at


def effects(now):
    decision = decide(now)
    new, change = decision.new, decision.amendment
    found = {
        "link": OPEN.url in decision.reply(now.reading),
        "counted": decision.counted_under,
        "replaced": decision.instead,
        "added": change and SAID.words[0] in change.report.words,
        **{name: getattr(decision, name) for name in ("solved", "helped", "unanswered", "withdrawn")},
    }
    if new:
        kinds = {"withheld": new.state == State.WITHHELD, "held": new.held, "comment": new.is_addition}
        found[next((kind for kind, it_is in kinds.items() if it_is), "match" if new.match else "draft")] = True
    if change:
        found["kept" if change.held else "shown"] = True
    return {name for name, value in found.items() if value}


def test_each_row(situation):
    wrong = [
        (place, act, fields, found)
        for place, act, fields, expected in ROWS
        if (found := effects(situation(place, act, **fields))) != set(expected.split())
    ]
    assert wrong == []


def test_the_rows_above_cover_the_table(situation):
    assert {(place, act) for place, act, *_ in ROWS} == {(place, act) for place in TABLE for act in TABLE[place]}
    assert [place_of(situation(place, "detail")) for place in Place] == list(Place)


def test_any_pair_keeps_a_reply_whole_and_no_silent_reasoner_leaves_a_message_unanswered(situation):
    for place in Place:
        for act in get_args(Act):
            now, silent = situation(place, act), situation(place, act, reply="")
            assert decide(now).reply(now.reading).startswith(REPLY) or "security" in decide(now).instead
            decision = decide(silent)
            is_shown = decision.new and not decision.new.held
            assert decision.reply(silent.reading) or is_shown or (place, act) == (Place.NEW, "question")
