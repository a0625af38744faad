"""The tiles and the health check of a real `listen`, while its platforms and its models fail."""

import json
import time

import pytest

from chaos.store.bookmarks import Bookmarks
from tests.support import api
from tests.support.console import Client, tiles
from tests.support.feishu_world import World
from tests.support.onebot import over_onebot
from tests.support.outages import Impatient, die_while_polling, fail_sends, never_confirming, take
from tests.support.service import Service, eventually
from tests.support.standins.model import fails

pytestmark = pytest.mark.slow

WELL = "good Connected", 200


def shown(service, name="QQ"):
    console = Client(service.console_url)
    return tiles(console)[name], console.get("/healthz").status_code


def test_a_bridge_that_never_confirms_is_failing_until_it_does(chaos):
    with Impatient(chaos) as service:
        with never_confirming(service):
            assert shown(service) == ("bad Replies are taken, but not confirmed", 503)
        service.answers(1)
        assert shown(service) == WELL


def test_a_bridge_that_confirms_other_replies_is_only_slow(chaos):
    with Impatient(chaos) as service:
        service.post("hello")
        slow = take(service)
        service.post("hello", chat_id="101")
        [quick] = [item for item in take(service) if item not in slow]
        service.call("POST", f"/v1/outbox/{quick['id']}/ack", {"status": "sent"})
        assert take(service) == slow
        assert shown(service) == WELL


def test_three_failed_sends_in_a_row_fail_the_health_check(chaos):
    with Service(chaos) as service:
        service.post("hello")
        fail_sends(service, 2)
        assert shown(service) == ("bad Sends are failing 1 being tried again", 200)
        fail_sends(service, 1)
        assert shown(service) == ("bad Sends are failing 1 being tried again", 503)
        service.answers(1)
        assert shown(service) == WELL


def test_lost_sends_outlast_a_restart_on_the_tile_but_not_in_the_health_check(chaos):
    with Service(chaos) as service:
        for _ in range(3):
            service.post("hello")
            fail_sends(service, 1, "unknown")
        assert shown(service) == ("bad Sends are failing", 503)
        service.restart()
        assert shown(service) == ("bad Sends are failing", 200)


def test_one_chat_that_refuses_its_reply_is_no_outage(chaos):
    with Service(chaos) as service:
        service.post("hello")
        [refused] = take(service)
        service.post("hello", chat_id="101")
        [other] = take(service)
        for item, status in (refused, "failed"), (other, "sent"):
            service.call("POST", f"/v1/outbox/{item['id']}/ack", {"status": status})
        fail_sends(service, 3)
        assert shown(service) == ("warn Some sends are failing 1 being tried again", 200)


def test_feishu_refusing_every_send_fails_the_health_check(tmp_path):
    with World(tmp_path) as world:
        world.start().feishu.failing["reply"] = 230027
        for _ in range(3):
            world.feishu.mention("hello")
        eventually(lambda: shown(world.service, "Feishu") == ("bad Sends are failing", 503), 20)


def test_a_plugin_that_dies_soon_after_the_start_is_not_awaited(chaos):
    with Impatient(chaos) as service:
        die_while_polling(service)
        time.sleep(3)  # A look at the console would be the first to see it connected.
        assert shown(service) == ("bad Not connected", 503)
        assert Client(service.console_url).metrics()["chaos_platform_up", "qq"] == 0


def test_a_onebot_client_that_dies_soon_after_the_start_is_not_awaited(tmp_path):
    with over_onebot(tmp_path) as live:
        eventually(lambda: "account is connected" in live.service.log)
        live.chats.hang_up()
        eventually(lambda: "account is disconnected" in live.service.log)
        assert shown(live.service, "QQ (OneBot)") == ("bad Not connected", 503)


def test_a_model_that_fails_api_calls_is_shown_and_alerted(chaos, model):
    with Service(chaos, API_TOKEN=api.TOKEN, MAINTAINERS_CHAT="qq:100", MAINTAINERS_LANGUAGE="en") as service:
        service.say("How do I export?")
        model.will(*[fails(402, "no money")] * 3)
        api.ask(service, "How do I import?")
        tile, status = shown(service, "Model · first")
        assert (tile.startswith("bad Last call failed The account has no credit left."), status) == (True, 200)
        for _ in range(2):
            api.ask(service, "How do I import?")
        assert "no money" in service.hears("keeps failing")
        api.ask(service, "How do I import?")
        service.hears("is back")
        assert shown(service, "Model · first") == ("good Last call answered", 200)


async def test_a_model_that_fails_another_processs_mcp_call_is_shown(chaos, model, tmp_path):
    with Service(chaos) as service, (tmp_path / "errors").open("w") as errors:
        service.say("How do I export?")
        model.will(fails(401))
        async with api.mcp_over_stdio(chaos, errors) as client:
            await client.call_tool("triage", {"text": api.NEW_BUG})
        assert shown(service, "Model · first")[0].startswith("bad Last call failed The key was refused.")


def test_a_failing_embeddings_server_has_a_tile_until_it_is_back(chaos, model):
    with Service(chaos, **model.embedding_settings) as service:
        console = Client(service.console_url)
        service.say("How do I export?")
        model.embedding_script.extend([fails(401, "wrong key")] * 100)
        service.say("How do I import?")
        tile = eventually(lambda: tiles(console).get("Embedding model"), 20)
        assert (tile.startswith("bad Unavailable"), "wrong key" in tile) == (True, True)
        assert console.get("/healthz").status_code == 200
        model.embedding_script.clear()
        eventually(lambda: "Embedding model" not in tiles(console))


def test_a_refusal_that_an_earlier_release_stored_is_still_listed(chaos, github):
    stored = {"call": "write", "cause": "forbidden", "detail": "HTTP 403", "since": 1798208817.5}
    Bookmarks(chaos.app().database).put("github:write", json.dumps(stored))
    with Service(chaos) as service:
        console = Client(service.console_url)
        assert tiles(console)["GitHub"].startswith("bad Last call failed The token may not do this")
        assert 'value="github:write"' in console.page("/needs")
        assert "github:write" not in console.post("/needs", data={"item": "github:write"}).text
