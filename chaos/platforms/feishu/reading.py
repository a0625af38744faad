"""Fetch what a message's event only pointed to: its quote, its forwards, its thread and its files."""

import asyncio
import logging
from collections.abc import Awaitable, Sequence, Set
from contextlib import suppress
from dataclasses import replace

from pydantic import AliasPath, BaseModel, Field

from chaos.domain.attachments import MAX_ATTACHMENTS, read_attachment
from chaos.domain.choices import typed_choice
from chaos.domain.messages import MAX_MESSAGE_CHARACTERS, Attachment, Message, Unfetched
from chaos.domain.redaction.masking import shorten_masked
from chaos.platforms.feishu.api import EXTERNAL_GROUP, NO_SCOPE, NOT_PERMITTED, Api, FeishuError, path
from chaos.platforms.feishu.content import FORWARD, Content, File, Mention, mentions_bot, read_content
from chaos.platforms.feishu.events import References

log = logging.getLogger(__name__)

READING_SECONDS = 20

_UNFETCHED: dict[int, Unfetched | None] = {
    EXTERNAL_GROUP: "external_group",
    NOT_PERMITTED: "forbidden",
    NO_SCOPE: "forbidden",
    234037: None,  # The file is too large.
    234038: "forbidden",  # The message or the group is confidential.
    234040: "forbidden",  # The message is hidden from the bot.
}


class _Fetched(BaseModel):
    message_id: str
    chat_id: str = ""
    msg_type: str = ""
    create_time: int = 0
    deleted: bool = False
    mentions: list[Mention] | None = None
    sender: str | None = Field(None, validation_alias=AliasPath("sender", "id"))
    raw: str | None = Field(None, validation_alias=AliasPath("body", "content"))

    def content(self, bot: Set[str]) -> Content:
        with suppress(ValueError):
            if not self.deleted:
                return read_content(self.msg_type, self.raw or "", self.mentions or [], bot)
        return Content("")


class _Page(BaseModel):
    items: list[_Fetched] | None = Field(None, validation_alias=AliasPath("data", "items"))


class Reading:
    """One message's fetches. Each keeps what it got, so one that fails or runs out of time only narrows the rest."""

    def __init__(self, api: Api, message: Message, bot: str) -> None:
        self._api = api
        self._message = message
        self._bot = {bot, message.chat.account}
        self._scope = "im:message.group_msg" if message.chat.type == "group" else "im:message"
        self._quotes: list[tuple[str | None, str]] = []
        """Each author and text."""
        self._context = ""
        self._attachments = list(message.attachments)

    async def whole(self) -> Message:
        message = self._message
        references = References.model_validate_json(message.references or "{}")
        fetches = [
            self._download(place, message.id, File(attachment.name, *file))
            for place, (attachment, file) in enumerate(zip(message.attachments, references.files, strict=False))
        ]
        if references.forward:
            fetches.append(self._quote(message.id))
        if references.quoted:
            fetches.append(self._quote(references.quoted))
        if references.thread and not typed_choice(message.text):
            fetches.append(self._thread(references.thread))
        if not fetches:
            return message
        await asyncio.gather(*(_if_possible(asyncio.wait_for(fetch, READING_SECONDS)) for fetch in fetches))
        quote = await _joined([text for _, text in self._quotes])
        message = replace(message, quote_is_own={who for who, text in self._quotes if text} == {message.sender_id})
        return replace(message, quote=quote, context=self._context, attachments=tuple(self._attachments))

    async def _fetch(self, route: str, **query: str) -> list[_Fetched]:
        body = await self._api.call("GET", route, scope=self._scope, card_msg_content_type="user_card_content", **query)
        return _Page.model_validate(body).items or []

    async def _quote(self, message_id: str) -> None:
        """A merged forward comes with its children, whose files Feishu does not give out."""
        items = await self._fetch(f"im/v1/messages/{path(message_id)}")
        if any(item.message_id == message_id and item.chat_id not in ("", self._message.chat.id) for item in items):
            return
        for item in items:
            content = item.content(self._bot)
            self._quotes.append((item.sender, content.text))
            await self._attach(item, content.files, is_forwarded=item.message_id != message_id)

    async def _thread(self, thread_id: str) -> None:
        message = self._message
        query = {"container_id_type": "thread", "container_id": thread_id, "sort_type": "ByCreateTimeDesc"}
        items = await self._fetch("im/v1/messages", **query, page_size="50")
        if message.thread and all(item.message_id != message.thread for item in items):
            with suppress(FeishuError):
                items += (await self._fetch(f"im/v1/messages/{path(message.thread)}"))[:1]
        until = round(message.sent_at * 1000)
        before = [item for item in reversed(items) if item.message_id != message.id and item.create_time <= until]
        said: list[str] = []
        fresh: list[_Fetched] = []
        for item in sorted(before, key=lambda item: item.create_time):
            if item.sender == message.chat.account or mentions_bot(item.mentions or [], self._bot):
                fresh.clear()
            elif item.sender == message.sender_id:
                fresh.append(item)
            if item.sender != message.chat.account:
                said.append(item.content(self._bot).text)
        self._context = await _joined(said)
        await asyncio.gather(*(_if_possible(self._bring(item)) for item in fresh))

    async def _bring(self, item: _Fetched) -> None:
        """What the sender posted just before calling the bot. A file or a forward cannot carry a mention itself."""
        if item.msg_type == FORWARD:
            await self._quote(item.message_id)
            return
        content = item.content(self._bot)
        if item.message_id == self._message.thread:
            self._quotes.append((item.sender, content.text))
        await self._attach(item, content.files)

    async def _attach(self, item: _Fetched, files: Sequence[File], is_forwarded: bool = False) -> None:
        first = len(self._attachments)
        files = files[: max(MAX_ATTACHMENTS - first, 0)]
        is_own = item.sender == self._message.sender_id
        for file in files:
            why: Unfetched | None = "forwarded" if is_forwarded and file.key else file.unfetched
            self._attachments.append(Attachment(file.name, "unreadable", unfetched=why, is_own=is_own))
        if not is_forwarded:
            downloads = (self._download(place, item.message_id, file) for place, file in enumerate(files, first))
            await asyncio.gather(*map(_if_possible, downloads))

    async def _download(self, place: int, message_id: str, file: File) -> None:
        if not file.key:
            return
        noted = self._attachments[place]
        self._attachments[place] = replace(noted, unfetched="failed")  # It stays so if the time runs out.
        route = f"im/v1/messages/{path(message_id, 'resources', file.key)}"
        try:
            data = await self._api.download(route, scope="im:message", type=file.type)
        except FeishuError as error:
            self._attachments[place] = replace(noted, unfetched=_UNFETCHED.get(error.code, "failed"))
            facts = {"chat": self._message.chat.address, "reason": str(error)}
            log.warning("a picture or file could not be fetched from Feishu", extra=facts)
        else:
            read = await asyncio.to_thread(read_attachment, file.name, data)
            self._attachments[place] = replace(read, is_own=noted.is_own)


async def _joined(texts: list[str]) -> str:
    return await asyncio.to_thread(shorten_masked, "\n\n".join(filter(None, texts)), MAX_MESSAGE_CHARACTERS)


async def _if_possible(fetch: Awaitable[None]) -> None:
    try:
        await fetch
    except (FeishuError, TimeoutError, ValueError) as error:
        reason = str(error) if isinstance(error, FeishuError) else type(error).__name__
        log.info("a part of a Feishu message could not be read", extra={"reason": reason})
