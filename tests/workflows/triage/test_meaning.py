"""What a person reads once Chaos searches by meaning."""

from itertools import count

import pytest

from chaos.domain.evidence import Issue
from chaos.knowledge.memory.entries import Entry
from tests.support.groups import groups_of
from tests.support.reports import REPORT, TITLE
from tests.support.service import Service, eventually
from tests.support.standins.model import finishes

MANUAL = """\
## Change the port
Set `server.port` in the settings file.

## Limit the bandwidth
Set `transfer.limit` to the most that an upload may use.

## Back up your data
Run `acme backup` to write all notebooks to one archive."""


@pytest.fixture
def manual(chaos):
    chaos.app().memory.put("guide", Entry("Guide", MANUAL, "guide.md", "", "trusted", url="https://docs.example/guide"))


async def test_a_chinese_question_gets_the_english_manuals_section_and_one_link(chaos, manual):
    verdict = await chaos.ask("上传太占网速了，怎么限一下速")
    assert "transfer.limit" in verdict.sources[0].text
    assert "transfer.limit" in verdict.reply
    assert verdict.reply.count("https://") == 1
    assert "https://docs.example/guide#limit-the-bandwidth" in verdict.reply


async def test_a_model_that_names_no_duplicate_is_not_overruled(chaos, github, model):
    github.add_issue(TITLE)
    model.will(*[finishes(intent="bug", reply="This one is different.", title="Blank page in the kiosk")] * 2)
    async with groups_of(chaos) as groups:
        assert "/same" not in await groups.say(TITLE)
        assert "#2" in await groups.say("/issue")


@pytest.mark.parametrize(
    ("said", "withheld"),
    [({"intent": "question"}, False), ({"intent": "bug", "security": False}, False), ({"intent": "bug"}, True)],
)
async def test_the_classifier_withholds_only_what_a_model_has_not_judged(chaos, model, said, withheld):
    model.will(finishes(**said))
    assert (await chaos.ask("The search box has an SQL injection")).withheld is withheld


async def test_a_recent_issue_that_does_not_match_is_no_source(chaos, github, model):
    model.will(finishes(intent="bug", reply="Sorry.", title=TITLE), finishes(intent="question", reply="It is 42."))
    async with groups_of(chaos) as groups:
        await groups.say(REPORT)
        await groups.say("/issue")
        said = await groups.say("How many seats does my licence have?", "bo", "b")
    assert TITLE in model.requests[-1]["messages"][1]["content"]
    assert "don't know" in said


@pytest.mark.slow
def test_listen_answers_at_once_and_by_meaning_when_it_has_indexed(chaos):
    chaos.app().issues.put([Issue("7", TITLE, state="open"), Issue("8", "Icons are blurry", state="open")])
    with Service(chaos, EMBEDDING_MODEL="") as service:
        assert "#7" in service.say(REPORT)
        people = ({"sender_id": str(number), "chat_id": str(number)} for number in count(1000))
        eventually(lambda: "#7" in service.say("输完密码就白屏，登录不了", **next(people)))
        assert service.stop() == 0
