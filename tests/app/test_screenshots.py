"""Real screenshots reach one real `listen`."""

import base64
import json

import pytest

from tests.support.feishu_world import World
from tests.support.screenshots import CHINESE, needs_ocr, screenshot, sent_pictures
from tests.support.service import Service, eventually
from tests.support.standins.model import finishes

pytestmark = [pytest.mark.slow, needs_ocr]

ERROR = "ValueError: cannot export an empty table"
KEY = "sk-4fT9xQ2mLp7Zr1Vb8", "Nc3Kd6Wy5Hs2Ju9Ae4Gt7"


def on_qq(*pictures):
    return {"attachments": [{"name": "image", "data": base64.b64encode(each).decode()} for each in pictures]}


def test_on_feishu_a_picture_alone_is_read_for_the_model_and_filed_without_its_key(tmp_path):
    with World(tmp_path, LLM_IMAGES="0").start() as world:
        feishu, shot = world.feishu, screenshot(f"Using {KEY[0]}\n{KEY[1]}\n{ERROR}", dark=True)
        feishu.answer(feishu.say({"text": "hello"}, "text", chat="oc_direct_bo"))
        world.model.will(finishes("bug", "That is a bug.", title="Export fails"))
        message = feishu.say({"image_key": "img_1"}, "image", chat="oc_direct_bo", files={"img_1": shot})
        assert ERROR in world.prompt(message) and "cannot see" not in feishu.answer(message).text
        feishu.click(feishu.card(message, "create_issue"), "create_issue")
        filed = json.dumps(eventually(lambda: world.github.issues))
        assert "[Recognised from a screenshot]" in filed and ERROR in filed
        shown = filed + json.dumps(world.model.requests) + world.service.log
        stored = world.chaos.stored_bytes()
        assert [part for part in (KEY[0][-8:], KEY[1][-8:]) if part in shown or part.encode() in stored] == []


def test_with_default_settings_the_model_gets_the_picture_with_its_key_painted_over(tmp_path):
    from chaos.services.recognition.engine import Engine

    with World(tmp_path).start() as world:
        shot = screenshot(f"Export log\nUsing {KEY[0]}\n{KEY[1]}\n{ERROR}", dark=True)
        world.model.will(finishes("bug", "That is a bug.", title="Export fails"))
        feishu = world.feishu
        feishu.answer(feishu.say({"image_key": "img_1"}, "image", chat="oc_direct_bo", files={"img_1": shot}))
        [sent] = sent_pictures(world.model)
    assert list(Engine().lines(sent)) == [ERROR, "Export log"]


def test_on_qq_a_picture_is_read_with_no_model_and_erased_with_its_sender(chaos, github):
    with Service(chaos) as service:
        assert "看不到图片" in service.say("", sender_id="2", **on_qq(CHINESE.read_bytes()[:200]))
        service.say("", **on_qq(CHINESE.read_bytes()))
        preview = service.hears("截图识别")
        assert "导出失败" in preview and ERROR in preview
        assert sum("看不到图片" in item["text"] for item in service.items) == 1

        service.post("", sender_id="3", **on_qq(*[screenshot(f"{'a routine line of the log ' * 4}\n" * 50)] * 10))
        eventually(lambda: service.rows("SELECT 1 FROM messages WHERE state = 'waiting' AND attempts = 1"))
        assert service.stop() == 0
        assert service.rows("SELECT attempts FROM messages WHERE state = 'waiting'") == [(0,)]
    assert "无法写入文件".encode() in chaos.stored_bytes()
    assert chaos.run("erase", "qq:1").returncode == 0
    assert "无法写入文件".encode() not in chaos.stored_bytes()
