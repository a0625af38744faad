"""The OneBot notices that Chaos acts on: a mute, its end, and a recall."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from chaos.domain.messages import Chat
from chaos.platforms.onebot.segments import PLATFORM, Id

EVERYONE = "0"
"""The `user_id` of a mute of the whole group."""


class _Notice(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    self_id: Id
    user_id: Id
    group_id: Id | None = None

    @property
    def chat(self) -> Chat:
        return Chat(PLATFORM, self.self_id, "group" if self.group_id else "direct", self.group_id or self.user_id)


class Ban(_Notice):
    notice_type: Literal["group_ban"]
    sub_type: Literal["ban", "lift_ban"]
    duration: Annotated[int, Field(lt=2**32)] = 0
    """In seconds. A mute of the whole group has no end, and gives -1."""


class Recall(_Notice):
    notice_type: Literal["group_recall", "friend_recall"]
    message_id: Id


NOTICE_TYPES = "group_ban", "group_recall", "friend_recall"
NOTICE: TypeAdapter[Ban | Recall] = TypeAdapter(Ban | Recall)
