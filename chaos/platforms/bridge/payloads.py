"""The bridge's JSON, in both directions."""

import base64
from dataclasses import replace
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from chaos.domain.attachments import MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS, read_attachment
from chaos.domain.bounded_json import TooManyValuesError, parse_json
from chaos.domain.messages import MAX_MESSAGE_CHARACTERS, Attachment, Chat, ChatType, Message
from chaos.domain.outgoing import Delivery, Outgoing
from chaos.domain.platforms import BRIDGED
from chaos.domain.text import clip, well_formed
from chaos.platforms.plain_text import as_plain_text

Text = Annotated[str, BeforeValidator(lambda value: well_formed(value) if isinstance(value, str) else value)]
Id = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]+$")]
Ack = Literal[Delivery, "later"]
Shape = TypeVar("Shape", bound=BaseModel)


class RefusalError(Exception):
    def __init__(self, status: Literal[400, 413], reason: str) -> None:
        super().__init__(reason)
        self.status = status


class _File(BaseModel):
    name: Text = ""
    data: str | None = None
    is_own: bool | None = None
    unread: Literal["voice", "video", "quote", "unsupported"] | None = None


class _Place(BaseModel):
    """Which message is meant."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    message_id: Id
    chat_id: Id
    platform: str = Field("qq", pattern=r"^[a-z0-9_]{1,32}$")
    account: str = Field("", max_length=200)
    chat_type: ChatType = "group"

    def chat(self) -> Chat:
        chat = Chat(self.platform, self.account, self.chat_type, self.chat_id)
        if chat.capabilities != BRIDGED:
            raise RefusalError(400, f"platform: {self.platform} is not served by the bridge.")
        return chat


class _Posted(_Place):
    sender_id: Id
    sender_name: Text = ""
    text: Text
    timestamp: float = Field(allow_inf_nan=False, lt=1e11)  # A larger one is in milliseconds, and never stale.
    sender_is_bot: bool = False
    mentioned: bool = True
    quote: Text | None = None
    quote_is_own: bool = False
    quoted_id: str = Field("", max_length=200)
    attachments: list[_File] = Field([], max_length=MAX_ATTACHMENTS)


class _Ack(BaseModel):
    status: Ack


def _parse(shape: type[Shape], body: bytes) -> Shape:
    try:
        return shape.model_validate(parse_json(body))
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise RefusalError(400, f"{where}: {problem['msg']}" if where else "The body must be a JSON object.") from None
    except TooManyValuesError as error:
        raise RefusalError(400, str(error)) from None
    except ValueError:
        raise RefusalError(400, "The body is not valid JSON.") from None


def parse_message(body: bytes) -> Message:
    posted = _parse(_Posted, body)
    if max(len(posted.text), len(posted.quote or "")) > MAX_MESSAGE_CHARACTERS:
        raise RefusalError(413, f"A message may have {MAX_MESSAGE_CHARACTERS:,} characters at most.")
    # Even an empty quote may stand for a quoted picture, which a client that marks no files does not tell apart.
    all_is_own = posted.quote is None or posted.quote_is_own
    return Message(
        posted.chat(),
        posted.message_id,
        posted.sender_id,
        clip(posted.sender_name, 100),
        posted.text,
        posted.timestamp,
        quote=posted.quote or "",
        quote_is_own=posted.quote_is_own,
        attachments=tuple(_attachment(file, all_is_own) for file in posted.attachments) if posted.mentioned else (),
        from_bot=posted.sender_is_bot or posted.sender_id == posted.account,
        mentioned=posted.mentioned,
        quoted_id=posted.quoted_id,
    )


def _attachment(file: _File, all_is_own: bool) -> Attachment:
    try:
        data = None if file.data is None else base64.b64decode("".join(file.data.split()), validate=True)
    except ValueError:
        raise RefusalError(400, "attachments: data must be base64.") from None
    if data and len(data) > MAX_ATTACHMENT_BYTES:
        raise RefusalError(413, "An attachment may have 10 MB at most.")
    is_own = all_is_own if file.is_own is None else file.is_own
    return replace(read_attachment(file.name, None if file.unread else data), unfetched=file.unread, is_own=is_own)


def parse_recall(body: bytes) -> tuple[Chat, str]:
    place = _parse(_Place, body)
    return place.chat(), place.message_id


def parse_ack(body: bytes) -> Ack:
    return _parse(_Ack, body).status


def render_item(item: Outgoing) -> dict[str, Any]:
    chat = item.to.chat
    return {
        "id": item.id,
        "platform": chat.platform,
        "account": chat.account,
        "chat_type": chat.type,
        "chat_id": chat.id,
        "reply_to": item.to.message_id,
        "kind": "notice" if item.kind == "acknowledgement" else item.kind,
        "text": as_plain_text(item),
        "mentions": item.mentions,
    }
