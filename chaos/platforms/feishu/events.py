"""Read the events that the long connection brings. Anything malformed raises ValueError."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AliasPath, BaseModel, Field

from chaos.domain.attachments import MAX_ATTACHMENTS
from chaos.domain.bounded_json import parse_json
from chaos.domain.choices import Click
from chaos.domain.messages import Attachment, Chat, Message
from chaos.domain.requests import Event
from chaos.platforms.feishu.content import FORWARD, Mention, mentions_bot, read_content

BUTTON_KIND = "chaos_dev_handoff/v1"

Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,200}$")]
OptionalId = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{0,200}$")] | None


class References(BaseModel):
    """What `Message.references` holds."""

    quoted: str = ""
    thread: str = ""
    forward: bool = False
    files: list[tuple[Literal["image", "file"], str]] = []
    """The type and key of each of the message's attachments, which stand as unreadable until they are fetched."""


class _Said(BaseModel):
    message_id: Id
    chat_id: Id
    chat_type: str
    message_type: str
    content: str = ""
    create_time: Annotated[int, Field(ge=0, lt=10**15)]
    root_id: OptionalId = None
    parent_id: OptionalId = None
    thread_id: OptionalId = None
    mentions: list[Mention] | None = None


class Received(BaseModel):
    message: _Said
    sender_type: str = Field(validation_alias=AliasPath("sender", "sender_type"))
    sender_id: OptionalId = Field(None, validation_alias=AliasPath("sender", "sender_id", "open_id"))

    def needs_identity(self, app_id: str) -> bool:
        """Whether only the bot's open_id can tell if this is meant for it."""
        mentions = self.message.mentions or []
        is_in_group = self.sender_type == "user" and self.message.chat_type != "p2p"
        return is_in_group and bool(mentions) and not mentions_bot(mentions, {app_id})

    def for_bot(self, app_id: str, bot: str, watched: Collection[str] = ()) -> Message | None:
        """The message, if a person says it to the bot or in one of the `watched` chats."""
        said, direct, mentions = self.message, self.message.chat_type == "p2p", self.message.mentions or []
        chat = Chat("feishu", app_id, "direct" if direct else "group", said.chat_id)
        mentioned = direct or mentions_bot(mentions, {app_id, bot})
        if self.sender_type != "user" or said.message_type == "system" or not (mentioned or chat.address in watched):
            return None
        if not self.sender_id:
            raise ValueError("the sender has no open_id")
        content = read_content(said.message_type, said.content, mentions, {app_id, bot})
        files = content.files[:MAX_ATTACHMENTS]
        references = References(
            # Inside a thread, `parent_id` names its first message, which nobody chose to quote.
            quoted="" if said.thread_id and said.parent_id == said.root_id else said.parent_id or "",
            thread=said.thread_id or "" if said.root_id else "",
            forward=said.message_type == FORWARD,
            files=[(file.type, file.key) for file in files],
        )
        return Message(
            chat=chat,
            id=said.message_id,
            sender_id=self.sender_id,
            sender_name="",
            text=content.text,
            sent_at=said.create_time / 1000,
            thread="" if direct else said.root_id or said.message_id,
            attachments=tuple(Attachment(file.name, "unreadable", unfetched=file.unfetched) for file in files),
            references="" if references == References() else references.model_dump_json(exclude_defaults=True),
            mentioned=mentioned,
            quoted_id=references.quoted,
        )


class Recalled(BaseModel):
    message_id: Id
    chat_id: Id


class _Button(BaseModel):
    kind: Literal["chaos_dev_handoff/v1"]
    action: Event
    request_id: Id
    revision: int


class _Clicked(BaseModel):
    button: _Button = Field(validation_alias=AliasPath("action", "value"))
    sender_id: Id = Field(validation_alias=AliasPath("operator", "open_id"))
    chat_id: Id = Field(validation_alias=AliasPath("context", "open_chat_id"))


@dataclass(frozen=True)
class StrangeClick:
    """A click on a button that this Chaos did not make. Someone is waiting for a toast all the same."""


@dataclass(frozen=True)
class Unknown:
    type: str


def parse_event(payload: str) -> Received | Recalled | Click | StrangeClick | Unknown:
    try:
        envelope = parse_json(payload)
        kind, event = envelope["header"]["event_type"], envelope.get("event")
    except (KeyError, TypeError):
        raise ValueError("the event has no type") from None
    if kind == "im.message.receive_v1":
        return Received.model_validate(event)
    if kind == "im.message.recalled_v1":
        return Recalled.model_validate(event)
    if kind != "card.action.trigger":
        return Unknown(str(kind)[:100])
    try:
        clicked = _Clicked.model_validate(event)
    except ValueError:
        return StrangeClick()
    button = clicked.button
    return Click(button.request_id, button.action, button.revision, f"feishu:{clicked.chat_id}", clicked.sender_id)
