"""Fetch what a message only pointed to: its quote, its forwards and its files."""

import asyncio
import logging
import ssl
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

import aiohttp

from chaos.domain.attachments import MAX_ATTACHMENT_BYTES, read_attachment
from chaos.domain.messages import Message
from chaos.platforms.onebot.content import Content, File
from chaos.platforms.onebot.link import Link
from chaos.platforms.onebot.segments import Said, as_number, forwarded

log = logging.getLogger(__name__)

LOOKUPS_SECONDS = 10
"""For all of a message's quotes and forwards."""
DOWNLOAD_SECONDS = 30
MAX_FORWARDS = 5
MAX_ATTACHED_BYTES = 21_000_000


class Reading:
    """One message's fetches. One that fails or runs out of time is marked as unreadable, and the rest goes on."""

    def __init__(self, message: Message, link: Link | None, http: aiohttp.ClientSession) -> None:
        self._chat = message.chat
        self._link = link
        self._http = http
        self._content = Content(message)
        self._room = MAX_ATTACHED_BYTES

    async def whole(self) -> Message:
        references = self._content.references
        with suppress(TimeoutError):
            async with asyncio.timeout(LOOKUPS_SECONDS):
                await self._read_texts()
        if references.quotes or references.forwards:
            self._content.add_unreadable()
        await asyncio.gather(*map(self._read_file, references.files))
        references.quotes, references.forwards, references.files = [], [], []
        return await asyncio.to_thread(self._content.message)

    async def _read_texts(self) -> None:
        """What has been read leaves the references. A quote may add a forward to them, and a forward another."""
        references = self._content.references
        for quoted in list(references.quotes):
            with suppress(ValueError):
                found = await self._look_up("get_msg", message_id=as_number(quoted))
                if found and self._is_from_this_chat(said := Said.model_validate(found)):
                    self._content.add_quote(said)
                    references.quotes.remove(quoted)
        tried: set[str] = set()
        while len(tried) < MAX_FORWARDS and (left := [each for each in references.forwards if each not in tried]):
            tried.add(forward := left[0])
            # The standard says `id` and `message`; NapCat and LLOneBot say the others.
            found = await self._look_up("get_forward_msg", id=forward, message_id=forward)
            with suppress(ValueError):
                self._content.add_forward(forwarded(found.get("messages") or found.get("message")))
                references.forwards.remove(forward)

    def _is_from_this_chat(self, said: Said) -> bool:
        """A message's id holds for the whole account, and two can collide. Not every client names the group."""
        chat = self._chat
        if chat.type == "group":
            return said.message_type in ("group", "") and said.group_id in (chat.id, None)
        return said.message_type != "group" and said.author in (chat.id, chat.account)

    async def _read_file(self, file: File) -> None:
        try:
            data = await self._download(file.url or await self._address_of(file))
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            reason = getattr(error, "status", None) or type(error).__name__  # Its text holds the signed address.
            log.warning("a QQ attachment could not be fetched", extra={"chat": self._chat.address, "reason": reason})
            return
        noted = self._content.attachments[file.place]
        read = await asyncio.to_thread(read_attachment, noted.name, data)
        self._content.attachments[file.place] = replace(read, is_own=noted.is_own)

    async def _address_of(self, file: File) -> str:
        if self._chat.type == "group":
            found = await self._look_up("get_group_file_url", group_id=as_number(self._chat.id), file_id=file.id)
        else:
            found = await self._look_up("get_private_file_url", user_id=as_number(self._chat.id), file_id=file.id)
        return str(found.get("url") or "")

    async def _download(self, url: str) -> bytes | None:
        """None when it is too large."""
        data, timeout = bytearray(), aiohttp.ClientTimeout(total=DOWNLOAD_SECONDS)
        async with self._http.get(url, timeout=timeout, raise_for_status=True, ssl=_tls()) as response:
            async for chunk in response.content.iter_any():
                data += chunk
                if len(data) > min(MAX_ATTACHMENT_BYTES, self._room):
                    return None
        self._room -= len(data)
        return bytes(data) if self._room >= 0 else None

    async def _look_up(self, action: str, **parameters: Any) -> dict[str, Any]:
        found = await self._link.look_up(action, **parameters) if self._link else None
        return found if isinstance(found, dict) else {}


@cache
def _tls() -> ssl.SSLContext:
    """QQ's image host has refused the shorter list of ciphers that Python offers, so this has OpenSSL's own."""
    context = ssl.create_default_context()
    context.set_ciphers("DEFAULT")
    return context
