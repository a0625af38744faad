"""Two homes share one QQ account, and each has its own groups."""

from contextlib import contextmanager

import pytest

from tests.support.installation import Installation
from tests.support.onebot import asked_and_answered, over_onebot, question, settled, states
from tests.support.service import Service, eventually
from tests.support.standins.chats import quoted_by, text, words_of
from tests.support.standins.model import FakeModel, finishes

pytestmark = pytest.mark.slow

OURS, THEIRS, NOBODYS = 1, 2, 3


@contextmanager
def two_homes(folder, is_forward):
    (folder / "second").mkdir()
    with (
        over_onebot(folder, is_forward, ALLOWED_CHATS=f"qq:{OURS}", ONEBOT_DIRECT_MESSAGES="1") as live,
        FakeModel() as model,
    ):
        model.default = finishes(reply="The second product answers.")
        settings = {**live.chats.serve_second(), **model.settings, "ALLOWED_CHATS": f"qq:{THEIRS}"}
        with Service(Installation(folder / "second"), **settings) as second:
            eventually(lambda: live.chats.second.socket)
            yield live.chats, live.service, second


@pytest.mark.parametrize("is_forward", [False, True], ids=["reverse", "forward"])
def test_each_home_answers_and_reads_only_its_own_groups(tmp_path, is_forward):
    with two_homes(tmp_path, is_forward) as (chats, first, second):
        chats.ask(NOBODYS, 30, question(30))
        ours, theirs = [asked_and_answered(chats, OURS, 10)], [chats.ask(THEIRS, 10, "Does canary-two export?")]
        assert settled(second, THEIRS, 1) == ["sent"]
        direct = chats.say(None, 10, text(question(11)))
        chats.answer_to(direct)

        second.kill()
        theirs.append(chats.ask(THEIRS, 20, question(20)))
        ours.append(asked_and_answered(chats, OURS, 12))
        second.start()
        assert settled(second, THEIRS, 2) == ["sent"] * 2
        first.restart()
        ours.append(asked_and_answered(chats, OURS, 13))

        assert sorted(map(quoted_by, chats.sends)) == sorted([*ours, *theirs, direct])
        assert set(map(words_of, chats.seen_in(THEIRS))) == {"The second product answers."}
        assert [states(first, THEIRS), states(second, OURS), states(second, 10)] == [[]] * 3
        assert [set(each.listed) for each in (chats.account, chats.second)] == [{OURS}, {THEIRS}]
        assert b"canary-two" not in first.chaos.stored_bytes()


def test_each_home_judges_its_own_send_in_doubt(tmp_path):
    with two_homes(tmp_path, is_forward=False) as (chats, first, second):
        outcomes = {OURS: ["disconnected, lost"], THEIRS: ["timeout"]}
        chats.on_send = lambda send: (outcomes[send["group_id"]] or ["sent"]).pop()
        asked = [chats.ask(group, 10, question(group)) for group in (OURS, THEIRS)]
        assert [settled(first, OURS, 1), settled(second, THEIRS, 1)] == [["sent"]] * 2
        assert sorted(map(quoted_by, chats.sends)) == asked
