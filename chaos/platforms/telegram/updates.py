"""What Telegram sends, parsed once. Fields that Chaos does not read are ignored."""

from typing import Any, Optional

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from chaos.domain.messages import Unfetched


class User(BaseModel):
    id: int
    is_bot: bool = False
    first_name: str = ""
    username: str = ""
    language_code: str = ""


class Me(User):
    can_join_groups: bool = True
    can_read_all_group_messages: bool = False


class Entity(BaseModel):
    """A marked stretch of a text, counted in UTF-16 units."""

    type: str
    offset: int
    length: int
    user: User | None = None
    url: str = ""


class File(BaseModel):
    file_id: str
    file_name: str = ""
    file_size: int = 0
    width: int = 0


class Post(BaseModel):
    """Telegram's Message."""

    message_id: int
    date: int
    chat_id: int = Field(validation_alias=AliasPath("chat", "id"))
    user: User = Field(User(id=0), validation_alias="from")
    sender_chat: int = Field(0, validation_alias=AliasPath("sender_chat", "id"))
    """The group or channel in whose name it was posted. `user` is then a bot that stands for all such people."""
    text: str = Field("", validation_alias=AliasChoices("text", "caption", AliasPath("sticker", "emoji")))
    entities: list[Entity] = Field([], validation_alias=AliasChoices("entities", "caption_entities"))
    message_thread_id: int = 0
    is_topic_message: bool = False
    forum_topic_created: Any = None
    reply_to_message: Optional["Post"] = None
    excerpt: str = Field("", validation_alias=AliasPath("quote", "text"))
    """The part that the sender picked from the message that they reply to, which may be in another chat."""
    external_reply: Any = None
    forward_origin: Any = None
    media_group_id: str = ""
    photo: list[File] = []
    document: File | None = None
    voice: File | None = Field(None, validation_alias=AliasChoices("voice", "audio"))
    video: File | None = Field(None, validation_alias=AliasChoices("video", "video_note", "animation"))
    unsupported: Any = Field(None, validation_alias=AliasChoices("location", "contact", "poll", "story", "checklist"))
    migrate_to_chat_id: int = 0
    migrate_from_chat_id: int = 0

    @property
    def sender_id(self) -> str:
        return str(self.sender_chat or self.user.id)

    @property
    def unread(self) -> Unfetched | None:
        """What it brings that Chaos cannot read. A reply to another chat comes without that message."""
        if self.voice or self.video:
            return "voice" if self.voice else "video"
        return "unsupported" if self.unsupported else "quote" if self.external_reply and not self.excerpt else None

    @property
    def is_empty(self) -> bool:
        """As a service message is."""
        return not (self.text or self.photo or self.document or self.unread)

    def is_by(self, sender_id: str) -> bool:
        return self.sender_id == sender_id and not self.forward_origin

    @property
    def quoted(self) -> "Post | None":
        """In a forum, a message that replies to nothing seems to reply to the one that opened its topic."""
        quoted = self.reply_to_message
        return quoted if quoted and quoted.forum_topic_created is None else None


class Press(BaseModel):
    """Telegram's CallbackQuery."""

    id: str
    user: User = Field(validation_alias="from")
    message: Post
    data: str = ""


class Update(BaseModel):
    update_id: int
    message: Post | None = None
    callback_query: Press | None = None


def is_anonymous(sender_id: str) -> bool:
    """Several people may share the id of a group or a channel, which is negative."""
    return sender_id.startswith("-")
