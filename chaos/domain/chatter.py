"""Recognise messages that are nothing but courtesy, so that no model call is spent on them.

A miss costs one model call; a false match ignores a person. So every word must be a known one, and whatever could
answer a question ("yes", "对", "可以", a number) or ask one ("ok?", "[图片]") is left alone.
"""

import re
import unicodedata
from typing import Literal

Chatter = Literal["greeting", "thanks", "acknowledgement"]

_LONGEST = 80
# In order of precedence: "ok, thanks" is thanks.
_PHRASES: dict[Chatter, str] = {
    "thanks": r"(many )?thanks?( you| u)?( (so|very) much| a lot| again| for (the|your) help)?|thx|tks|ty|tysm"
    r"|3q|cheers"
    r"|(much )?appreciated|(非常|十分|万分|太)?(感谢|谢谢|謝謝|感謝|多谢|多謝|谢啦|谢了|辛苦)[你您]?们?了?",
    "greeting": r"hi+|hello+|hey+|hiya|howdy|good (morning|afternoon|evening)|morning"
    r"|[你您]们?好|大家好|(早上|上午|中午|下午|晚上)好|早安?|哈[喽啰罗]|嗨|在[吗么嘛嗎]|在不在",
    "acknowledgement": r"ok(ay)?|okk+|got it|noted|understood|i see|will do|cool|nice|great|awesome|lol|lmao"
    r"|(ha){2,}h?|(he){2,}|hhh+|好的|好[嘞滴哒]|收到了?|明白了?|了解了?|知道了|懂了|[哦噢]+|哈{2,}|嘿{2,}"
    r"|呵{2,}|嘻{2,}|笑死",
}
# Forms of address and particles, which say nothing alone.
_FILLER = r"there|all|everyone|guys|folks|team|bot|chaos|大佬们?|大家|各位|老师|老板|机器人|[啊呀啦哈哟呐喔]"
_STICKER = (
    r"\[(表情包?|动画表情|贴纸|sticker|emoji|face"
    r"|微笑|呲牙|偷笑|捂脸|笑哭|大笑|赞|强|玫瑰|抱拳|握手|爱心|鼓掌|ok|smile|thumbsup)\]"
)
# These ask, object or answer.
_TELLING = "❓❔⁉❌❎✅✔☑👎🆘🐛🐞💥⚠🚫😡😠🤬😭🤔"
_PAUSES = " ,.!~。、…\u200b\u200d\ufe0f"


def plain_chatter(text: str) -> Chatter | None:
    """The kind of courtesy that the whole message is, or None if it may be anything more."""
    if len(text) > _LONGEST:
        return None
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    text = re.sub(_STICKER, "🙂", text)
    words = "".join(" " if char in _PAUSES or _is_emoji(char) else char for char in text)
    kinds = _kinds(" ".join(words.replace("?", " ").split()))
    if kinds is None:
        return None
    # "hello?" still greets, but "ok?" asks.
    if "?" in text:
        return "greeting" if kinds == {"greeting"} else None
    if not words.strip() and any(map(_is_emoji, text)):
        return "acknowledgement"
    return next((kind for kind in _PHRASES if kind in kinds), None)


def _kinds(words: str) -> set[str] | None:
    """Read known phrases from left to right, never backing up; None at the first unknown word."""
    kinds = set()
    while words:
        for kind, pattern in (*_PHRASES.items(), ("filler", _FILLER)):
            if phrase := re.match(rf"(?:{pattern})(?!(?<=[a-z])[a-z0-9]) ?", words):
                kinds.add(kind)
                words = words[phrase.end() :]
                break
        else:
            return None
    return kinds - {"filler"}


def _is_emoji(char: str) -> bool:
    return ("\U0001f300" <= char <= "\U0001faff" or "\u2600" <= char <= "\u27bf") and char not in _TELLING
