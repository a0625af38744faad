"""Where the plugin meets AstrBot."""

import asyncio
import os
import sys
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import Any

import aiohttp
from aiocqhttp.exceptions import ActionFailed, ApiNotAvailable
from astrbot.api import logger
from astrbot.api import message_components as parts
from astrbot.api.event import AstrMessageEvent, MessageChain, filter
from astrbot.api.platform import MessageType
from astrbot.api.star import Context, Star, StarTools

from . import discord, official, onebot, parsed
from .adapters import Adapters
from .bridge import Bridge
from .courier import Courier
from .events import take_notice
from .ledger import Ledger
from .messages import Chat, Mention, Outcome, Reply
from .options import Options
from .relay import Relay
from .wording import language_of, notice

_ONEBOT = "aiocqhttp"
_STATUS_SECONDS = 10
_HIDDEN = "chaos_hidden_from_commands"


def _mentions_bot(event: AstrMessageEvent) -> bool:
    if event.get_platform_name() == _ONEBOT:
        return onebot.mentions_bot(event.message_obj.raw_message)
    return parsed.mentions_bot(event)


def _chat_of(event: AstrMessageEvent) -> Chat:
    if event.get_platform_name() == _ONEBOT:
        return onebot.chat_of(event.message_obj.raw_message)
    return parsed.chat_of(event)


class MayWake(filter.CustomFilter):
    """Whatever Chaos or AstrBot's model might answer, and all that is said in a watched group.

    AstrBot tries every command's filter before any handler runs, and takes "@bot new tables are empty" for its /new,
    which it refuses in the chat. So this, the first filter, hides from the others that Chaos's message woke the bot.
    """

    direct_messages = False
    """The plugin's setting. AstrBot makes the filter before the plugin."""
    relay: Relay | None = None
    adapters: Adapters | None = None

    @classmethod
    def can_answer(cls, event: AstrMessageEvent) -> bool:
        if event.get_platform_name() == _ONEBOT:
            return bool(event.message_obj.raw_message["post_type"] == "message")
        if cls.adapters is None or event.get_message_type() == MessageType.OTHER_MESSAGE:  # Such as a broadcast
            return False
        return cls.adapters.takes_messages(event.get_platform_id(), event.get_platform_name())

    @classmethod
    def is_watched(cls, event: AstrMessageEvent) -> bool:
        return cls.relay is not None and cls.relay.watches(_chat_of(event))

    @classmethod
    def is_for_chaos(cls, event: AstrMessageEvent) -> bool:
        return _mentions_bot(event) or (event.is_private_chat() and cls.direct_messages)

    def filter(self, event: AstrMessageEvent, cfg: Any) -> bool:
        try:
            if not self.can_answer(event):
                return False
            if not self.is_for_chaos(event):
                return bool(event.is_at_or_wake_command or event.is_private_chat() or self.is_watched(event))
            event.set_extra(_HIDDEN, event.is_at_or_wake_command)
            event.is_at_or_wake_command = False
            return True
        except Exception:
            # AstrBot would post the error in the chat.
            logger.exception("Chaos: could not tell whether a message mentions the bot")
            return False


class Unhide(filter.CustomFilter):
    """The last filter. Content safety needs what `MayWake` hid, as does a session that has this plugin switched off."""

    def filter(self, event: AstrMessageEvent, cfg: Any) -> bool:
        if event.get_extra(_HIDDEN):
            event.is_at_or_wake_command = True
        return False


class Chaos(Star):
    def __init__(self, context: Context, config: dict[str, Any]) -> None:
        super().__init__(context)
        self._options = Options.read(config, os.environ, logger)
        MayWake.direct_messages = self._options.direct_messages
        MayWake.adapters = self._adapters = Adapters(context.get_platform_inst, logger)
        self._resources = AsyncExitStack()
        self._official = official.Sender()
        self._hooked: list[Any] = []

    async def initialize(self) -> None:
        options, resources = self._options, self._resources
        ledger = Ledger(StarTools.get_data_dir("astrbot_plugin_chaos") / "ledger.db")
        resources.callback(ledger.close)
        # Two pools, so that slow downloads cannot hold up the bridge.
        self._downloads = await resources.enter_async_context(aiohttp.ClientSession())
        bridge = Bridge(await resources.enter_async_context(aiohttp.ClientSession()), options, logger)
        self._relay = Relay(bridge, ledger, Courier(ledger, self._send, options, logger), options, logger)
        self._relay.start()
        MayWake.relay = self._relay
        resources.push_async_callback(self._relay.stop)
        resources.callback(asyncio.create_task(self._watch_accounts()).cancel)
        await self.hook_clients()

    @filter.on_platform_loaded()
    async def hook_clients(self) -> None:
        """Hear OneBot's events ahead of AstrBot, which may stall or drop a notice. They then go their usual way."""
        for client in self._onebot_clients():
            if client not in self._hooked:
                self._hooked.append(client)
                for kind in ("message", "notice"):
                    client.hook_before(kind, hook := partial(self._hear, client))
                    self._resources.callback(client.unhook_before, kind, hook)

    async def _hear(self, client: Any, event: dict[str, Any]) -> None:
        try:
            if event["post_type"] == "message":
                onebot.mend(event)
            else:
                await take_notice(event, self._relay, client.call_action)
        except Exception as error:  # It would keep the event from AstrBot and its other plugins.
            logger.warning(f"Chaos: could not take note of a OneBot event ({type(error).__name__})")

    async def terminate(self) -> None:
        MayWake.relay = None
        await self._resources.aclose()

    async def _watch_accounts(self) -> None:
        """AstrBot goes on polling when QQ has signed the bot out, so Chaos could not tell by itself."""
        while True:
            await asyncio.sleep(_STATUS_SECONDS)
            with suppress(Exception):  # An adapter that is starting, or a client that does not say, proves nothing.
                self._relay.is_offline = any([await onebot.is_offline(client) for client in self._onebot_clients()])

    def _onebot_clients(self) -> list[Any]:
        platforms = self.context.platform_manager.platform_insts
        return [platform.get_client() for platform in platforms if platform.meta().name == _ONEBOT]

    # Ahead of AstrBot's handler for a bare @, which answers with its own model.
    @filter.custom_filter(MayWake, priority=sys.maxsize)
    async def on_message(self, event: AstrMessageEvent) -> None:
        """Passes mentions of the bot to Chaos."""
        if not MayWake.is_for_chaos(event):
            self._overhear(event)
            return self._keep_model_quiet(event)
        event.stop_event()
        if str(event.get_sender_id()) == str(event.get_self_id()):
            return None
        try:
            await self._relay.accept(await self._read(event))
        except Exception:
            logger.exception("Chaos: could not read a mention")
            with suppress(Exception):
                if not (self._relay.shadows(chat := _chat_of(event)) or self._relay.is_muted(chat)):
                    await event.send(MessageChain([parts.Plain(notice("rejected", language_of(event.message_str)))]))
        return None

    @filter.custom_filter(Unhide, priority=-sys.maxsize)
    async def after_commands(self, event: AstrMessageEvent) -> None:
        """Never runs: only its filter is needed."""

    def _overhear(self, event: AstrMessageEvent) -> None:
        """The event goes on to AstrBot's other handlers, as it would without this plugin."""
        try:
            if MayWake.is_watched(event) and str(event.get_sender_id()) != str(event.get_self_id()):
                is_onebot = event.get_platform_name() == _ONEBOT
                self._relay.overhear(
                    onebot.overheard(event.message_obj.raw_message) if is_onebot else parsed.overheard(event)
                )
        except Exception as error:  # Its text might quote the message, and AstrBot would post it in the chat.
            logger.warning(f"Chaos: could not read a message in a watched group ({type(error).__name__})")

    def _keep_model_quiet(self, event: AstrMessageEvent) -> None:
        """In a group, a quote of the bot or a leading slash would have AstrBot's model speak in Chaos's name."""
        if event.is_at_or_wake_command and not event.is_private_chat():
            event.should_call_llm(True)  # Inverted in AstrBot: True blocks the model. Commands still work.
            if len(event.get_messages()) == 1 and not event.message_str:
                event.stop_event()  # A lone slash is treated like a bare @.

    async def _read(self, event: AstrMessageEvent) -> Mention:
        if event.get_platform_name() == _ONEBOT:
            reader = onebot.Reader(event.message_obj.raw_message, event.bot.call_action, self._downloads, logger)
            return await reader.mention()
        mention = await parsed.mention(event)
        if official.is_official(mention.chat):
            self._official.remember(mention, getattr(event.message_obj.raw_message, "raw_data", {}))
        return mention

    async def _send(self, reply: Reply) -> Outcome:
        chat = reply.chat
        if chat.platform == "qq":
            return await self._send_by_onebot(reply)
        if not self._adapters.can_answer(chat.account, chat.platform):
            return "offline"
        if official.is_official(chat):
            return await self._official.send(self.context.get_platform_inst(chat.account).get_client().api, reply)
        quote = [parts.Reply(id=reply.quoted)] if reply.quoted else []
        mentions = [parts.At(qq=user, name=user) for user in reply.mentions if user != "all"]
        text = discord.inert(reply.text) if chat.platform == "discord" else reply.text
        chain = MessageChain([*quote, *mentions, parts.Plain(text)]).use_markdown(False)
        kind = "GroupMessage" if chat.chat_type == "group" else "FriendMessage"
        return "sent" if await self.context.send_message(f"{chat.account}:{kind}:{chat.chat_id}", chain) else "offline"

    async def _send_by_onebot(self, reply: Reply) -> Outcome:
        action, parameters = onebot.sending(reply)
        for client in self._onebot_clients():
            try:
                await client.call_action(action, **parameters)
            except ApiNotAvailable:
                continue  # The account is not connected to this adapter.
            except ActionFailed as error:
                return onebot.outcome_of_failure(error.result)
            return "sent"
        return "offline"
