"""The real AstrBot, as a process."""

import json
import os
import subprocess

from tests.support.installation import ROOT
from tests.support.service import eventually
from tests.support.standins.onebot import TOKEN

PROGRAM = ROOT / ".venv-astrbot/bin/astrbot"
LATE_SECONDS = 12
# botpy has no setting for QQ's addresses. AstrBot loads its plugins before its adapters, so a plugin can change them.
_TO_LOOPBACK = """
from astrbot.api.star import Star
from botpy.http import Route
from botpy.robot import Token

async def sign_in(token):
    token.access_token = "token"

Route.SCHEME, Route.DOMAIN, Token.update_access_token = "http", "127.0.0.1:{port}", sign_in

class Loopback(Star):
    pass
"""
_DISCORD_TO_LOOPBACK = """
from astrbot.api.star import Star
from discord.http import Route

Route.API_BASE_URL = "http://127.0.0.1:{port}"

class Loopback(Star):
    pass
"""
_LISTENER = """
from astrbot.api import logger
from astrbot.api.event import filter
from astrbot.api.star import Star

class Listener(Star):
    @filter.platform_adapter_type(filter.PlatformAdapterType.AIOCQHTTP)
    async def hear(self, event):
        if event.message_obj.raw_message["post_type"] == "notice":
            logger.info(f"another plugin heard a notice in {event.get_group_id()}")
"""


class AstrBot:
    """Its own model is left on, with no provider: whatever wakes it posts an error, which the tests would see."""

    other_plugin = _LISTENER

    def __init__(self, folder, chats):
        self.folder, self.chats = folder, chats
        self.process = None
        config = {
            "config_version": 5,
            "disable_metrics": True,
            "dashboard": {"enable": False, "host": "127.0.0.1"},
            "platform_settings": {"rate_limit": {"count": 0, "time": 60, "strategy": "stall"}, "unique_session": True},
            "platform": self.platforms(),
        }
        (folder / "data/config").mkdir(parents=True)
        (folder / ".astrbot").touch()
        (folder / "data/cmd_config.json").write_text(json.dumps(config))
        plugin = {"pause_seconds": 0.05, "direct_messages": True}
        (folder / "data/config/astrbot_plugin_chaos_config.json").write_text(json.dumps(plugin))
        (other := folder / "data/plugins/other").mkdir(parents=True)
        (other / "main.py").write_text(self.other_plugin.replace("{port}", str(chats.port)))
        (other / "metadata.yaml").write_text("name: other\ndesc: For tests\nversion: v1\nauthor: Chaos\n")

    def platforms(self):
        chats = self.chats
        onebot = {"ws_reverse_host": "127.0.0.1", "ws_reverse_port": chats.onebot_port, "ws_reverse_token": TOKEN}
        satori = {
            "satori_api_base_url": f"{chats.url}/satori",
            "satori_endpoint": f"ws://127.0.0.1:{chats.port}/satori/events",
        }
        return [
            {"id": "my-qq", "type": "aiocqhttp", "enable": True, **onebot},
            {"id": "my-satori", "type": "satori", "enable": True, **satori},
        ]

    def sockets(self):
        return [self.chats.socket, self.chats.satori]

    @property
    def log(self):
        return (self.folder / "output.log").read_text()

    def start(self):
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "ASTRBOT_DISABLE_METRICS": "1"}
        environment["CHAOS_POLL_TIMEOUT_SECONDS"] = str(LATE_SECONDS)
        with (self.folder / "output.log").open("a") as log:
            self.process = subprocess.Popen(
                [PROGRAM, "run"], cwd=self.folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        eventually(lambda: None not in self.sockets() or self.process.poll() is not None, 300)
        assert self.process.poll() is None, self.log

    def kill(self):
        self.process.kill()
        self.process.wait()
        eventually(lambda: all(socket is None for socket in self.sockets()))


class WeComAstrBot(AstrBot):
    """With the `wecom_ai_bot` adapter alone. `chats` is the stand-in for WeCom."""

    def platforms(self):
        settings = {
            "port": 0,
            "wecom_ai_bot_name": "Chaos",
            "wecom_ai_bot_connection_mode": "long_connection",
            "wecomaibot_ws_url": f"ws://127.0.0.1:{self.chats.port}/",
            "msg_push_webhook_url": f"{self.chats.webhook.url}/send?key=one-group",
        }
        return [{"id": "my-wecom", "type": "wecom_ai_bot", "enable": True, **settings}]

    def sockets(self):
        return [self.chats.socket]


class OfficialAstrBot(AstrBot):
    """With the `qq_official` adapter alone. `chats` is the stand-in for QQ's API."""

    other_plugin = _TO_LOOPBACK

    def platforms(self):
        account = {"appid": "1", "secret": "secret", "enable_group_c2c": True, "enable_guild_direct_message": True}
        return [{"id": "my-bot", "type": "qq_official", "enable": True, **account}]

    def sockets(self):
        return [self.chats.socket]


class DiscordAstrBot(AstrBot):
    """With the `discord` adapter alone. `chats` is the stand-in for Discord."""

    other_plugin = _DISCORD_TO_LOOPBACK

    def platforms(self):
        account = {"discord_token": "token", "discord_command_register": False}
        return [{"id": "my-discord", "type": "discord", "enable": True, **account}]

    def sockets(self):
        return [self.chats.socket]
