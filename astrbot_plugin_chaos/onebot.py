"""QQ's messages as OneBot v11 gives and takes them.

AstrBot's parsed message will not do: it loses the mention when a look-up fails, drops files that it cannot resolve,
leaves forwards unopened and gives the arrival time for the send time.
"""

import asyncio
import base64
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from logging import Logger
from typing import Any

import aiohttp

from .messages import (
    MAX_ATTACHMENT_BYTES,
    MAX_ATTACHMENTS,
    Attachment,
    Chat,
    Mention,
    Outcome,
    Reply,
    at_name,
    download_failure,
)
from .segments import Json, Segment, card_text, is_gesture, segments_of

Call = Callable[..., Awaitable[Any]]

_LOOKUP_SECONDS = 10
_DOWNLOAD_SECONDS = 30
_MAX_FORWARDS = 5
_WORDS = ("text", "markdown", "at", "reply")
_UNREAD = {"record": "voice", "video": "video"}


def mentions_bot(event: Json) -> bool:
    return any(kind == "at" and str(data.get("qq")) == str(event["self_id"]) for kind, data in segments_of(event))


def chat_of(event: Json) -> Chat:
    group = event.get("group_id") if event["message_type"] == "group" else None
    return Chat("qq", str(event["self_id"]), "group" if group else "direct", str(group or event["user_id"]))


def overheard(event: Json) -> Mention:
    """A message that does not mention the bot: its own words alone, with no look-up and no download."""
    text, sent = _words(event, str(event["self_id"])), int(event.get("time") or time.time())
    return Mention(chat_of(event), str(event["message_id"]), str(event["user_id"]), "", text, sent, mentioned=False)


def _words(message: Json, bot: str) -> str:
    return "".join(_word(kind, data, bot) for kind, data in segments_of(message)).strip()


def _word(kind: str, data: Json, bot: str) -> str:
    if kind == "at":
        return " " if str(data.get("qq")) == bot else at_name(data.get("name") or data.get("qq")) + " "
    if kind == "markdown":
        return str(data.get("content") or data.get("markdown") or "")
    return str(data["text"]) if kind == "text" else ""


def _sender(message: Json) -> Json:
    return sender if isinstance(sender := message.get("sender"), dict) else {}


def _sender_name(message: Json) -> str:
    sender = _sender(message) or message
    return str(sender.get("card") or sender.get("nickname") or sender.get("name") or "")


def _sender_id(message: Json) -> str:
    return str(_sender(message).get("user_id") or message.get("user_id") or "")


def _node(node: object) -> Json:
    """The standard wraps each forwarded message in a `node` segment; NapCat and LLOneBot do not."""
    message = node.get("data", node) if isinstance(node, dict) else node
    return message if isinstance(message, dict) else {"message": [None]}  # Announced like any malformed segment.


def _is_from(chat: Chat, message: Json) -> bool:
    """A message's id holds for the whole account, and two can collide. Not every client names the group."""
    kind = message.get("message_type") or chat.chat_type
    if chat.chat_type == "group":
        return kind == "group" and str(message.get("group_id") or chat.chat_id) == chat.chat_id
    return kind != "group" and _sender_id(message) in (chat.chat_id, chat.account)


@dataclass
class Reader:
    """Reads one message, with what it quotes, forwards and attaches."""

    event: Json
    call: Call
    http: aiohttp.ClientSession
    log: Logger
    _files: list[tuple[str, Json, bool]] = field(default_factory=list)
    """Each one's type and data, and whether the sender posted it."""
    _unread: list[Attachment] = field(default_factory=list)
    _forwards: int = 0
    _authors: set[str] = field(default_factory=set)
    """Of all that is quoted and forwarded."""

    async def mention(self) -> Mention:
        event, group = self.event, self.event.get("group_id") if self.event["message_type"] == "group" else None
        segments = segments_of(event)
        brought = [await self._brought(segment, str(event["user_id"]), is_own=True) for segment in segments]
        quotes = [await self._quoted(data) for kind, data in segments if kind == "reply"] + brought
        member = await self._ask("get_group_member_info", group_id=group, user_id=event["user_id"]) if group else {}
        attachments = await asyncio.gather(*(self._attachment(n, *file) for n, file in enumerate(self._files)))
        return Mention(
            chat_of(event),
            message_id=str(event["message_id"]),
            sender_id=str(event["user_id"]),
            sender_name=_sender_name(event),
            text=_words(event, str(event["self_id"])),
            timestamp=int(event.get("time") or time.time()),
            quote="\n\n".join(filter(None, quotes)),
            quote_is_own=self._authors == {str(event["user_id"])},
            quoted_id=next((str(data.get("id", "")) for kind, data in segments if kind == "reply"), ""),
            sender_is_bot=bool(member.get("is_robot")),
            attachments=[*attachments, *self._unread],
        )

    async def _brought(self, segment: Segment, author: str, is_own: bool) -> str:
        """The text of a forward or a card. Anything else that is not words or a gesture is noted as an attachment."""
        kind, data = segment
        if kind in _WORDS or is_gesture(kind, data):
            return ""
        if kind == "forward":
            return await self._forwarded(data, is_own)
        if card := card_text(kind, data):
            self._authors.add(author)
        elif kind in ("image", "file"):
            self._files.append((kind, data, is_own))
        else:
            self._unread.append(Attachment.unread_as(_UNREAD.get(kind, "unsupported"), is_own))
        return card

    async def _quoted(self, reference: Json) -> str:
        given = str(reference.get("id"))
        message = await self._ask("get_msg", message_id=int(given) if re.fullmatch(r"-?\d+", given) else given)
        if not (message and _is_from(chat_of(self.event), message)):
            return self._lost()
        return await self._post(message, is_own=True)

    async def _post(self, message: Json, is_own: bool) -> str:
        """Whoever makes a forward can name any author in it, so nothing inside another's post is the sender's own."""
        self._authors.add(author := _sender_id(message))
        is_own = is_own and author == str(self.event["user_id"])
        brought = [await self._brought(segment, author, is_own) for segment in segments_of(message)]
        return "\n".join(filter(None, [_words(message, str(self.event["self_id"])), *brought]))

    def _lost(self) -> str:
        self._authors.add("")
        self._unread.append(Attachment.unread_as("quote", is_own=False))
        return ""

    async def _forwarded(self, reference: Json, is_own: bool) -> str:
        nodes = reference.get("content")
        if not nodes and self._forwards < _MAX_FORWARDS:
            self._forwards += 1
            # The standard says `id`, `message` and node segments; go-cqhttp's heirs say the others.
            found = await self._ask("get_forward_msg", id=reference.get("id"), message_id=reference.get("id"))
            nodes = found.get("messages") or found.get("message")
        if not isinstance(nodes, list):
            return self._lost()
        posts = [(_sender_name(each), await self._post(each, is_own)) for each in map(_node, nodes)]
        return "\n".join(f"{name}: {text}" for name, text in posts if text)

    async def _attachment(self, index: int, kind: str, data: Json, is_own: bool) -> Attachment:
        source = str(data.get("url") or data.get("file") or "")
        name = f"image-{index + 1}"
        if kind == "file":
            name = str(data.get("file_name") or data.get("name") or data.get("file") or "file")
        if index >= MAX_ATTACHMENTS:
            return Attachment(name, None, is_own)
        if kind == "file" and not source.startswith(("http://", "https://", "base64://")):
            group = self.event.get("group_id")
            action, where = ("get_group_file_url", {"group_id": group}) if group else ("get_private_file_url", {})
            source = str((await self._ask(action, file_id=data.get("file_id"), **where)).get("url"))
        try:
            return Attachment(name, await self._download(source), is_own)
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            self.log.warning(download_failure(error))
            return Attachment(name, None, is_own)

    async def _download(self, source: str) -> bytes | None:
        """None if it is too large. Never from a path, which would name a file on this machine."""
        if source.startswith("base64://"):
            return base64.b64decode(source.removeprefix("base64://"))
        if not source.startswith(("http://", "https://")):
            raise aiohttp.InvalidURL(source)
        data, timeout = bytearray(), aiohttp.ClientTimeout(total=_DOWNLOAD_SECONDS)
        async with self.http.get(source, timeout=timeout, raise_for_status=True) as response:
            async for chunk in response.content.iter_any():
                data += chunk
                if len(data) > MAX_ATTACHMENT_BYTES:
                    return None
        return bytes(data)

    async def _ask(self, action: str, **parameters: Any) -> Json:
        """A look-up that the mention can do without."""
        try:
            async with asyncio.timeout(_LOOKUP_SECONDS):
                answer = await self.call(action, self_id=self.event["self_id"], **parameters)
        except Exception:
            return {}
        return answer if isinstance(answer, dict) else {}


def mend(event: dict[str, Any]) -> None:
    """Replace the malformed segments in place. For one of them, AstrBot drops the message before any plugin sees it."""
    if isinstance(event.get("message"), list):
        event["message"] = [{"type": kind, "data": data} for kind, data in segments_of(event)]


def sending(reply: Reply) -> tuple[str, dict[str, Any]]:
    """The action that posts a reply. Text is one text segment, in which OneBot expands no CQ code."""
    chat = reply.chat
    message: list[Json] = [{"type": "reply", "data": {"id": reply.quoted}}] if reply.quoted else []
    # Digits only, so that nothing can become @all.
    for user in filter(str.isdecimal, reply.mentions if chat.chat_type == "group" else ()):
        message += [{"type": "at", "data": {"qq": user}}, {"type": "text", "data": {"text": " "}}]
    message.append({"type": "text", "data": {"text": reply.text}})
    action, target = ("send_group_msg", "group_id") if chat.chat_type == "group" else ("send_private_msg", "user_id")
    chat_id = int(chat.chat_id) if chat.chat_id.isdecimal() else chat.chat_id
    return action, {"self_id": chat.account, target: chat_id, "message": message}


def outcome_of_failure(result: Json) -> Outcome:
    """NapCat reports a send that timed out as failed, whether or not it went out.

    LLOneBot's "Disconnected" can follow the send too, and so can 200, which is Lagrange's code for any exception.
    """
    is_in_doubt = result.get("retcode") == 200 or re.search(
        r"time[d ]*out|超时|disconnected", str(result), re.IGNORECASE
    )
    return "unknown" if is_in_doubt else "refused"


async def is_offline(client: Any) -> bool:
    """Whether one of AstrBot's OneBot adapters has no account connected, or one that says it is signed out."""
    accounts = list(client._wsr_api_clients)  # aiocqhttp has no public list of them.
    async with asyncio.timeout(_LOOKUP_SECONDS):
        statuses = [await client.call_action("get_status", self_id=account) for account in accounts]
    return not accounts or any(status.get("online") is False for status in statuses)
