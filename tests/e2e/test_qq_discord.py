"""Discord through the plugin: the real AstrBot, its `discord` adapter and Pycord, and a real `listen`."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.astrbot import DiscordAstrBot
from tests.support.installation import Installation
from tests.support.onebot import PNG, question
from tests.support.service import Service, eventually
from tests.support.standins.discord import BOT, CHANNELS, OWN_ROLE, SHARED_ROLE, Discord
from tests.support.standins.model import FakeModel, echo, finishes, message_of

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(scope="module")
def _discord(tmp_path_factory):
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    assert not routes, "AstrBot would call the internet from here. Run scripts/test --e2e."
    chaos = Installation(tmp_path_factory.mktemp("chaos"))
    with FakeModel() as model, Discord() as discord:
        model.default = echo
        chaos.settings.update(model.settings)
        with Service(chaos) as service:
            astrbot = DiscordAstrBot(tmp_path_factory.mktemp("astrbot"), discord)
            assert chaos.run("plugin", "install", astrbot.folder, **service.settings).returncode == 0
            try:
                astrbot.start()
                yield SimpleNamespace(model=model, discord=discord, service=service, astrbot=astrbot)
            finally:
                astrbot.kill()


@pytest.fixture
def live(_discord):
    _discord.service.wait_until_idle()
    yield _discord
    print(_discord.astrbot.log[-6000:], _discord.service.log[-3000:], sep="\n")


def answer_to(live, message):
    [post] = eventually(lambda: live.discord.replies_to(message))
    assert post["channel"] == message["channel_id"]
    return post["content"]


def reply(quoted):
    where = {"message_id": quoted["id"], "channel_id": quoted["channel_id"]}
    return {"type": 19, "message_reference": where, "referenced_message": quoted}


def test_only_a_mention_of_the_bot_or_its_own_role_is_answered_wherever_it_stands(live):
    discord, room = live.discord, CHANNELS[0]
    own = discord.say(room, BOT, "An earlier answer")
    discord.say(room, 1, question(1))
    discord.say(room, 2, f"<@5> {question(2)}", [5])
    discord.say(room, 3, f"<@&{SHARED_ROLE}> {question(3)}", mention_roles=[SHARED_ROLE])
    discord.say(room, 4, f"@everyone {question(4)}", mention_everyone=True)
    discord.say(room, 5, question(5), [BOT], **reply(own))
    for user, (form, fields) in enumerate(
        [
            (f"<@{BOT}> {{}}", {"mentions": [BOT]}),
            (f"{{}} <@!{BOT}>", {"mentions": [BOT]}),
            (f"<@&{OWN_ROLE}> {{}}", {"mention_roles": [OWN_ROLE]}),
        ],
        6,
    ):
        asked = discord.say(room, user, form.format(question(user)), **fields)
        assert answer_to(live, asked) == f"About: {question(user)}"
    assert sum(post["channel"] == room for post in discord.posts) == 3


def test_a_quote_a_picture_and_the_names_of_others_reach_chaos(live):
    discord, room = live.discord, CHANNELS[1]
    discord.files["shot.png"] = PNG
    url = f"{discord.url}/files/shot.png"
    picture = {"id": "1", "filename": "shot.png", "size": len(PNG), "url": url, "proxy_url": url}
    quoted = discord.say(room, 11, "in-the-quote")
    fields = {"attachments": [picture | {"content_type": "image/png"}], **reply(quoted)}
    answer_to(live, discord.say(room, 12, f"<@{BOT}> Why does export fail for <@11>?", [BOT, 11], **fields))
    assert message_of(live.model.requests[-1]).startswith("Why does export fail for @user11")
    seen = json.dumps(live.model.requests[-1])
    assert ("in-the-quote" in seen, "data:image/png;base64,iVBOR" in seen) == (True, True)


def test_a_reply_calls_nobody_whom_its_text_names(live):
    words = f"Ask @everyone, @here, <@5> or <@&{SHARED_ROLE}>."
    live.model.will(finishes(reply=words))
    posted = answer_to(live, live.discord.say(CHANNELS[2], 21, f"<@{BOT}> {question(21)}", [BOT]))
    assert posted.startswith(words.replace("@", "@\u200b"))
