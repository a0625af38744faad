"""An adapter that would post every answer in one fixed group: the real AstrBot's `wecom_ai_bot`."""

from pathlib import Path

import pytest

from tests.support.astrbot import WeComAstrBot
from tests.support.onebot import question
from tests.support.service import Service, eventually
from tests.support.standins.wecom import Webhook, WeCom

pytestmark = pytest.mark.timeout(600)


def test_wecom_is_left_to_astrbot_and_a_waiting_reply_is_not_sent(chaos, tmp_path):
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    assert not routes, "AstrBot would call the internet from here. Run scripts/test --e2e."
    with Service(chaos) as service, Webhook() as webhook, WeCom(webhook) as wecom:
        astrbot = WeComAstrBot(tmp_path / "astrbot", wecom)
        assert chaos.run("plugin", "install", astrbot.folder, **service.settings).returncode == 0
        try:
            astrbot.start()
            service.post(question(1), platform="wecom_ai_bot", account="my-wecom", chat_id="earlier")
            eventually(lambda: webhook.posts or "earlier ended as" in astrbot.log)
            assert webhook.posts == []
            for group in ("sales", "support"):
                wecom.ask(group, "/sid")
            eventually(lambda: {reply["headers"]["req_id"] for reply in wecom.replies} == {"sales", "support"})
        finally:
            astrbot.kill()
            print(astrbot.log[-6000:])
        assert service.rows("SELECT count(*) FROM seen") == [(1,)]
    assert astrbot.log.count("is left to AstrBot") == 1
