"""A reporter's choice, as a button sends it, as a command, or as a whole message that answers Chaos's question."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import product

from chaos.domain.requests import Event
from chaos.domain.turns import Hold

CODE_ALPHABET = "ACDEFGHJKMNPRTUVWXY"
CODE = re.compile(r"\b[A-Z]\d[A-Z]\d\b", re.ASCII)

_WORDS = {
    Event.CREATE_ISSUE: ("issue", "提交", "提issue", "创建issue", "建issue", "提单"),
    Event.CANCEL: ("cancel", "取消", "end", "结束"),
    Event.SAME: ("same", "相同", "一样", "同一个"),
    Event.DIFFERENT: ("different", "不同", "不一样"),
    Event.SEND: ("send", "发送"),
    Event.SUMMON: ("dev", "开发", "召唤"),
}
_EVENTS = {word: event for event, words in _WORDS.items() for word in words}
_TYPED = re.compile(rf"(?:@\S+\s+)?/\s?({'|'.join(_EVENTS)})\s*#?([a-z]\d[a-z]\d)?[\s.。!]*")
_MISTYPED = re.compile(rf"(?:@\S+\s+)?/\s?(?:{'|'.join(_EVENTS)})(?!/).{{0,12}}")
_REMOVAL = re.compile(
    r"\b(?:remove|delete|take)\b.{0,80}\b(?:from|out of) (?:the|my|this) draft\W*$"
    r"|(?:从草稿|草稿[里中]).{0,40}(?:删|去掉)|(?:删[掉除去]|去掉)草稿[里中]"
)


def _answers(before: str, words: str) -> frozenset[str]:
    """Each of `words`, with or without one of `before` and a closing courtesy. Spaces do not count."""
    parts = (each.replace(" ", "").split("|") for each in (f"|{before}", words, "|please|thanks|吧|谢谢|吧谢谢"))
    return frozenset(map("".join, product(*parts)))


_YES, _NO = "yes|yeah|yep|是|是的|对|对的|没错|嗯", "no|nope|不是|不是的|不对"
_AGREEING = f"{_YES}|ok|okay|sure|please|yes please|just|好|好的|可以|行|确认|那|那就|直接|帮我"
_SAME = (
    "same|the same|same problem|it's the same|that's it|that's the one|it's the same one|the same one"
    "|一样|一样的|同一个|是同一个|是同一个问题|就是这个|是这个|就是这个问题|是这个问题"
)
_DIFFERENT = "different|it's different|mine is different|not the same|that's not it|不一样|不是这个|不是同一个"
_FILE = "file it|submit|submit it|report it|file an issue|提交|提交一下|提|提个issue|反馈|反馈一下"
_DROP = "cancel|cancel it|never mind|don't file it|取消|算了|不用了|不提了|不用提交了"
_ANSWERS = {
    Event.CREATE_ISSUE: _answers(_AGREEING, _FILE),
    Event.SEND: _answers(_AGREEING, "send|send it|post it|submit|submit it|发送|发|提交"),
    Event.SAME: _answers("", _YES) | _answers(_YES, _SAME),
    Event.DIFFERENT: _answers("", _NO) | _answers(_NO, _DIFFERENT),
    Event.CANCEL: _answers("no|ok|never mind|算了|那", _DROP),
}
_YES_OR_NO = _answers("", f"{_YES}|{_NO}|same|the same|一样|一样的|不一样")
_BUTTONS = ("submit", "send", "cancel", "提交", "发送", "取消", "反馈")
_VAGUE = _answers(_AGREEING, f"{_YES}|{_NO}|sure|go ahead|do it|可以|行|确认|1|2|3")
"""After a preview, which may also ask for details, these do not say what is wanted."""
_ME_TOO = _answers("", "+1|same here|me too|same|ditto|同上|同问|我也是|我也一样|俺也一样|我也遇到了")
_FAILED = _answers("no|nope", "no luck|didn't work|still broken|still not working|不行|还是不行|没用|还是一样")


@dataclass(frozen=True)
class Click:
    request_id: str
    event: Event
    revision: int
    chat_address: str
    sender_id: str


@dataclass(frozen=True)
class TypedChoice:
    event: Event
    code: str


def typed_choice(text: str) -> TypedChoice | None:
    """The choice that a whole message is. Pass the sender's own text: never a quote, a forward or a file."""
    match = _TYPED.fullmatch(_normal(text)) if len(text) < 100 else None
    return TypedChoice(_EVENTS[match[1]], (match[2] or "").upper()) if match else None


def command_for(event: Event) -> str:
    return f"/{_WORDS[event][0]}"


def worded_choices(text: str, asked: Hold = "") -> list[Event]:
    """The choices that a whole message would be, each as the answer to its own question.

    `asked` is what the reasoner waits to hear. "Yes" may be the answer to that, and so may the name of a button.
    """
    whole = _whole(text)
    if (asked and whole in _YES_OR_NO) or (asked == "ask" and whole in _BUTTONS):
        return []
    return [event for event, answers in _ANSWERS.items() if whole in answers]


def asks_for_draft(text: str, asked: Hold = "") -> bool:
    is_command = typed_choice(text) == TypedChoice(Event.CREATE_ISSUE, "")
    return is_command or Event.CREATE_ISSUE in worded_choices(text, asked)


def is_mistyped_choice(text: str) -> bool:
    return bool(_MISTYPED.fullmatch(_normal(text)))


def is_vague_choice(text: str) -> bool:
    return _whole(text) in _VAGUE


def asks_for_removal(text: str) -> bool:
    return bool(_REMOVAL.search(_normal(text)))


def is_bare_answer(text: str) -> bool:
    """Whether a message, such as "yes" or "no luck", means nothing without Chaos's question."""
    return is_vague_choice(text) or _whole(text) in _FAILED


def is_bare_me_too(text: str) -> bool:
    return _whole(text) in _ME_TOO


def _normal(text: str) -> str:
    return unicodedata.normalize("NFKC", text[:300]).strip().lower()


def _whole(text: str) -> str:
    """A question mark stays, so that a question is no answer."""
    return re.sub(r"[\s,.!~。、]", "", _normal(text)).replace("’", "'")
