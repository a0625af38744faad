"""A chat's messages: what people see of them, and their shape on the wire."""

import re
import time
from dataclasses import dataclass, field

BOT, USERNAME = 7_000_000_001, "Chaos_Bot"
ANONYMOUS_ADMIN, CHANNEL = 1087968824, 136817688
"""The bots that Telegram names as the sender of what is posted in a group's or a channel's name."""
SUPERGROUPS = -1_000_000_000_000
"""A supergroup's id is below this, a basic group's is above it, and a direct chat has its person's id."""

_FOUND = {
    "bot_command": re.compile(r"(?<![\w/<>])/\w{1,64}(?:@\w{3,32})?(?![\w/<>])", re.ASCII),
    "mention": re.compile(r"(?<!\w)@\w{2,32}\b", re.ASCII),
}


def units(text):
    """Telegram counts in UTF-16."""
    return len(text.encode("utf-16-le")) // 2


def entity(kind, text, part, **fields):
    return {"type": kind, "offset": units(text[: text.index(part)]), "length": units(part), **fields}


def with_found_entities(text, given):
    """Telegram finds mentions and commands by itself, but not inside code or another mention."""
    entities = list(given)
    for kind, pattern in _FOUND.items():
        for match in pattern.finditer(text):
            start, end = units(text[: match.start()]), units(text[: match.end()])
            if not any(each["offset"] < end and start < each["offset"] + each["length"] for each in entities):
                entities.append({"type": kind, "offset": start, "length": end - start})
    return sorted(entities, key=lambda each: each["offset"])


def user(number):
    if number == BOT:
        return {"id": BOT, "is_bot": True, "first_name": "Chaos", "username": USERNAME}
    return {"id": number, "is_bot": number in (ANONYMOUS_ADMIN, CHANNEL), "first_name": f"Person {number % 1000}"}


def chat_of(number):
    return {"id": number, "type": "private" if number > 0 else "group" if number > SUPERGROUPS else "supergroup"}


@dataclass(eq=False)
class Message:
    chat: int
    id: int
    sender: int
    views: list
    """Each text that it has had. An edit adds one."""
    entities: list = field(default_factory=list)
    answering: "Message | None" = field(default=None, repr=False)
    topic: "Message | None" = field(default=None, repr=False)
    """The service message that opened its topic."""
    extra: dict = field(default_factory=dict)
    """Further fields on the wire, such as `photo` or `forward_origin`."""
    created: float = field(default_factory=time.time)
    keyboard: list = field(default_factory=list)
    is_card: bool = False
    """Whether it has ever had buttons."""
    has_link_preview: bool = False
    deleted: bool = False

    @property
    def text(self):
        return self.views[-1]

    @property
    def buttons(self):
        """Each button's data, by the action with which that starts."""
        return {each["callback_data"].split(":")[0]: each["callback_data"] for row in self.keyboard for each in row}

    @property
    def pinged(self):
        """Whom it really mentions: ids, and names with their @."""
        wide = self.text.encode("utf-16-le")
        return [
            each["user"]["id"]
            if each["type"] == "text_mention"
            else wide[2 * each["offset"] : 2 * (each["offset"] + each["length"])].decode("utf-16-le")
            for each in self.entities
            if each["type"] in ("mention", "text_mention")
        ]

    def as_json(self, with_reply=True):
        found = {
            "message_id": self.id,
            "from": user(self.sender),
            "chat": chat_of(self.chat),
            "date": int(self.created),
        }
        is_caption = self.extra.keys() & {"photo", "document", "video", "voice", "audio"}
        if self.text:
            found["caption" if is_caption else "text"] = self.text
        if self.entities:
            found["caption_entities" if is_caption else "entities"] = self.entities
        if self.topic:
            found |= {"message_thread_id": self.topic.id, "is_topic_message": True}
        if with_reply and (quoted := self.answering or self.topic) and not quoted.deleted:
            found["reply_to_message"] = quoted.as_json(with_reply=False)
        return found | self.extra
