"""What Chaos does with a picture's text. Here a picture holds its text as bytes; the scenario has real ones."""

import base64
import json
import time
from contextlib import asynccontextmanager

import pytest

from chaos.cli.diagnosis import _ocr
from chaos.domain.messages import Attachment
from chaos.services.recognition.recogniser import Recognised
from chaos.store.retention import remove_messages
from tests.support.groups import groups_of
from tests.support.screenshots import sent_pictures
from tests.support.standins.model import finishes

ERROR = "ValueError: cannot export an empty table"
SCREEN = "\n".join(["File Edit View", *(f"menu item {n}" for n in range(30)), f"[12:00:01] [Core] {ERROR}", "OK"])
DAMAGED, CUT = "damaged", "cut:"
KEY = "sk-4fT9xQ2mLp7Zr1Vb8Nc3Kd6Wy5Hs"


class Literal:
    async def read(self, pictures, to_paint):
        return [self._read(picture.decode(), to_paint) for picture in pictures]

    def _read(self, text, to_paint):
        if text == DAMAGED:
            return Recognised()
        if text.startswith(CUT):
            return Recognised(text.removeprefix(CUT).splitlines())
        left = (line for at, line in enumerate(text.splitlines()) if at not in to_paint(text))
        return Recognised(text.splitlines(), True, pictures("\n".join(left))[0].content)


def pictures(*texts):
    urls = (f"data:image/png;base64,{base64.b64encode(text.encode()).decode()}" for text in texts)
    return tuple(Attachment("image", "image", url) for url in urls)


@pytest.fixture
def talking(chaos, github, monkeypatch):
    @asynccontextmanager
    async def talk(installed=True, **settings):
        monkeypatch.setattr("chaos.app.wiring.is_installed", lambda: installed)
        monkeypatch.setattr("chaos.app.wiring.Recogniser", Literal)
        async with groups_of(chaos, **settings) as groups:
            yield groups

    return talk


def drafts(groups):
    return [request.draft for request in groups.app.ledger.in_states(["offered"])]


async def test_a_picture_alone_is_searched_with_and_drafted_without_its_clutter(talking):
    async with talking() as groups:
        assert "看不到图片" not in await groups.say("", attachments=pictures(SCREEN))
        [draft] = drafts(groups)
    assert draft.title == ERROR
    assert "[截图识别]" in draft.body and ERROR in draft.body and "src/export.py" in draft.body
    assert "File Edit View" not in draft.body


async def test_a_picture_after_a_report_adds_to_it(talking):
    async with talking() as groups:
        await groups.say("The export crashes every time I click the button")
        await groups.say("", attachments=pictures(ERROR))
        [draft] = drafts(groups)
    assert draft.title == "The export crashes every time I click the button"
    assert f"[Recognised from a screenshot]\n{ERROR}" in draft.body


@pytest.mark.parametrize("installed", [True, False])
async def test_a_picture_alone_is_answered_in_the_senders_language_or_else_the_groups(talking, installed):
    async with talking(installed) as groups:
        await groups.say("你好", who="li")
        await groups.say("hello", who="li", chat="b")
        await groups.say("你好", who="bo", chat="b")
        for who, chat, note in (("li", "b", "cannot see"), ("li", "a", "看不到"), ("new", "a", "看不到")):
            assert note in await groups.say("", who=who, chat=chat, attachments=pictures(""))
        await groups.say("hello", chat="c")
        assert "cannot see" in await groups.say("", who="new", chat="c", attachments=pictures(DAMAGED))


async def test_only_a_picture_that_was_not_read_is_mentioned(talking):
    async with talking() as groups:
        said = await groups.say("it crashes", attachments=pictures(ERROR, DAMAGED, ""))
    assert "I could not read 1 of the pictures" in said and "cannot see" not in said


async def test_a_text_only_model_gets_all_the_text_masked_and_retention_removes_it(chaos, talking, model):
    model.default = lambda _: finishes("chatter", "I see.")
    attached = pictures(f"{SCREEN}\nkey sk-4fT9xQ2mLp7Zr1Vb8\nNc3Kd6Wy5Hs", f"{CUT}hunter22\nthe last line")
    async with talking(LLM_IMAGES="0") as groups:
        assert await groups.say("what is this?", attachments=attached) == "I see."
        prompt, stored = json.dumps(model.requests[0]), chaos.stored_bytes().decode(errors="replace")
        for shown in (prompt, stored):
            assert "File Edit View" in shown and "the last line" in shown
            assert [part for part in ("4fT9xQ2m", "Nc3Kd6Wy", "hunter22") if part in shown] == []
        assert "image_url" not in prompt and "cannot see" not in prompt
        remove_messages(groups.app.database, time.time() + 1, 10)
        assert "File Edit View" not in "\n".join(groups.app.database._connection.iterdump())


@pytest.mark.parametrize(
    ("installed", "setting", "sent"),
    [
        (True, "", [ERROR]),
        (True, "1", [ERROR, DAMAGED, f"{CUT}top\nbottom"]),
        (True, "0", []),
        (False, "", []),
        (False, "1", [f"{ERROR}\n{KEY}", DAMAGED, f"{CUT}top\nbottom"]),
    ],
)
async def test_a_picture_that_was_not_painted_is_sent_only_when_the_operator_says_so(
    talking, model, installed, setting, sent
):
    model.default = lambda _: finishes("chatter", "I see.")
    async with talking(installed, LLM_IMAGES=setting) as groups:
        said = await groups.say("what is this?", attachments=pictures(f"{ERROR}\n{KEY}", DAMAGED, f"{CUT}top\nbottom"))
        assert "data:image" not in "\n".join(groups.app.database._connection.iterdump())
    assert [each.decode() for each in sent_pictures(model)] == sent
    assert ("cannot see" in said) == (not installed and not sent)
    assert ("I could not read 1 of the pictures" in said) == (installed and DAMAGED not in sent)


def test_doctor_says_how_to_install_the_extra(chaos, monkeypatch):
    monkeypatch.setattr("chaos.services.recognition.recogniser.is_installed", lambda: False)
    finding = _ocr(chaos.app())
    assert finding.status == "warn" and "scripts/run --with-ocr" in finding.fix
    assert finding.detail.endswith("no model gets them")
    assert _ocr(chaos.app(LLM_IMAGES="1")).detail.endswith("with their keys")
