"""Remove what identifies a person from text that is about to be published, and keep what a developer needs.

Every pattern is bounded or anchored at a word's start, so that the work stays linear on hostile input.
ASCII mode matters: in Chinese text a number often follows a character with no space between.
"""

import re
from collections.abc import Callable, Iterable, Iterator

SHORTEST_ID = 5
"""QQ's shortest numbers. Anything shorter identifies nobody, and is far likelier a version or a line."""

# One character for one, so that a match in the narrowed text has the same place in the original.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans("\u3000\xa0‐‑‒–—−", "  ------")
_FLAGS = re.ASCII | re.VERBOSE | re.IGNORECASE

_EMAIL = re.compile(
    r"""(?<![\w.%+-])(?!git@)(?P<private>[\w.%+-]++(?:@|[ ]?[\[(]at[\])][ ]?)
        (?!\d+\.\d+\.|\dx\.)(?:[a-z0-9-]{1,63}+\.){1,8}(?!(?:service|socket|png|js)\b)[a-z]{2,24}+)""",
    _FLAGS,
)
_HOME = re.compile(
    r"""(?: (?<![\w.@~/\\\])-]) (?-i:(?<!GET[ ]|PUT[ ])(?<!POST[ ]|HEAD[ ])(?<!PATCH[ ])(?<!DELETE[ ]))
          | (?<=\\n) | (?<=file:) | (?<=\s-[IL]) | (?<=[/\\][a-z])
          | [/\\](?:var|usr|mnt|export|data\d?|nfs|host) | wsl(?:\$|\.localhost)[/\\]{1,4}[\w.-]{1,40} )
        (?:\\{0,3}/|\\){1,4}
        (?:home|(?-i:Users)|(?:(?<=/[a-z]/)|(?<=:/)|(?<=\\))users|用户|Documents[ ]and[ ]Settings)
        [/\\]{1,8}+(?!\[user\])
        (?P<private> [^\s/\\:*?"<>|,;]{1,64}+(?:[ ][^\s/\\:*?"<>|,;]{1,32}+){0,2}(?<![.'])(?=[/\\])
                   | [^\s/\\:*?"<>|,;'`()\[\]。、”]{1,64} )""",
    _FLAGS,
)
_FEISHU_ID = re.compile(
    r"(?<![a-z0-9])(?P<private>(?:ou|oc|on|om|omt|od|cli)[_-](?=[a-z_]{0,40}\d)(?:[0-9a-fx]{16}|[a-z0-9]{24})[\w-]*)",
    _FLAGS,
)
_MENTION = re.compile(r"@(?P<private>[^@\n()]{0,60}\(\d{5,12}\))", _FLAGS)
_ACCOUNT = re.compile(
    r"""(?: (?:(?<![a-z])(?:qq|uin)|扣扣|企鹅号|q号|q群|群号|\[at)
            (?:[ _]?(?:号码?|群号?|账号|帐号|id|number|group))?["']?[ ]?(?:是|为|is)?[ :="'(]{0,4}
            (?P<private>[1-9]\d{4,11})(?!\d|\.\d)
          | (?P<whose>(?:[我加他她]的?|联系|\bmy[ ]|\badd[ ])[ ]?)?(?:(?<![a-z])(?:wechat|weixin|wx|vx)|微信|薇信|v信)
            (?: [ _]?(?:号码?|账号|帐号|id\b)[ ]?(?:是|为|is\b)?[ :=]{0,3}
              | (?: [ ]?(?:是|为|is\b|[:=])[ :]{0,3}
                  # With no link, a word that the sentence goes on from is a client's or a protocol's name.
                  | (?:[ ]|(?<=信))(?(whose)|(?![\w-]{6,20}+[ ]?(?!联系|找我|私聊|详聊|谢谢)[a-z一-鿿])) )
                (?=[a-z]{0,19}[\d_]) )
            (?P<wechat>[a-z][\w-]{5,19}|\d{6,12})(?![\w(-]|\.\w)
          | (?<![a-z])(?P<wxid>wxid_\w{6,}) )""",
    _FLAGS,
)
# How bots' logs give a QQ account or group: in a field, or beside a nickname.
_LOGGED_ACCOUNT = re.compile(
    r"""(?: (?<![a-z])(?:user|group|self|sender|target|operator|peer|admins?)_?(?:id|uin)\\?["']?[ ]?[:=][ \\"'\[]{0,4}
          | (?:\[群|私聊|群聊|好友)[ :(]{1,2} | message[ ]-?\d{1,12}[ ]from[ ] )
        (?P<field>[1-9]\d{4,10})(?![a-z\d]|\.\d)
      | \][ ][^\s/][^\n/]{0,40}/(?P<sender>[1-9]\d{4,10})(?=:[ ])
      | (?<=[^\x00-\x7f])(?<![码误常败])[ ]?\((?P<named>[1-9]\d{6,10})\)
      | \((?P<speaker>[1-9]\d{6,10})\)(?=\]|[ ](?:内|的消息))""",
    _FLAGS,
)
_SESSION = re.compile(r"(?:group|friend|private)_?message:(?P<private>[1-9]\d{4,10}(?:_\d{5,11})?)(?![a-z\d])", _FLAGS)
_CITIZEN_ID = re.compile(
    r"""(?<!\d)(?<!\d\.)(?P<private>[1-8]\d{5}[ -]?(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])[ -]?\d{3}[\dx])
        (?!\d)""",
    _FLAGS,
)
_PHONE = re.compile(
    r"""(?<!\d)(?<![\d.]\d\.)(?<!0\.)(?<!/runs/)(?<!/job/)(?P<private>
          (?:\(?(?:\+|00)?86\)?[ -]?)?1[3-9]\d(?:[ -]?\d{4}[ -]?\d{4}|\.\d{4}\.\d{4}|[ -]\d{3}[ -]\d{5})
        | (?<![\w+])\(?\+[1-9](?:[ ()-]{0,2}\d){8,14}(?!\)[ -]?\d|-\d)  # If it can, not into the number after it.
        | (?<![\w+])\(?\+[1-9](?:[ ()-]{0,2}\d){8,14}
        | (?<![\w-])(?:\(0(?:10|2\d|[3-9]\d\d)\)[ -]?|0(?:10|2\d|[3-9]\d\d)[ -]?)[2-9]\d{2,3}[ -]?\d{4}(?!-\w{4}-)
        | (?<![\w-])(?:1[ -])?(?:\([2-9]\d\d\)[ ]?[2-9]\d\d[ -]|[2-9]\d\d-[2-9]\d\d-)\d{4}
        )(?!\d|\.\d|[ ]?bytes)""",
    _FLAGS,
)
_INTRODUCED_PHONE = re.compile(
    r"""(?:(?<![a-z])(?:tel|(?:tele)?phone|mobile|whatsapp|call[ ]me(?:[ ]at|[ ]on)?)|电话|手机号|座机|联系方式)
        (?:号?码?|[ _]?number)["']?[ ]?(?:是|为|is)?[ :="']{0,4}(?!\d{4}-\d\d-\d\d)
        (?P<private>\+?\(?\d(?:(?:[ ()-]{0,2}\d){6,14}|\d\d\.\d{3}\.\d{4}))(?!\d|\.\d)""",
    _FLAGS,
)
_RULES = (
    (_EMAIL, "[email]"),
    (_HOME, "[user]"),
    (_FEISHU_ID, "[id]"),
    (_MENTION, "[user]"),
    (_SESSION, "[id]"),
    (_LOGGED_ACCOUNT, "[id]"),
    (_CITIZEN_ID, "[id]"),
    (_INTRODUCED_PHONE, "[phone]"),
    (_PHONE, "[phone]"),
    (_ACCOUNT, "[id]"),
)


def without_private_details(text: str, ids: Iterable[str] = ()) -> str:
    """`ids` are the chat's and the people's own, which need no telltale shape."""
    for pattern, placeholder in _RULES:
        text = _replace(text, pattern, placeholder, _is_part_of_hash if pattern in (_PHONE, _CITIZEN_ID) else None)
    literals = sorted({value for value in ids if len(value) >= SHORTEST_ID}, key=len, reverse=True)
    if not literals:
        return text
    tokens = "|".join(_whole_token(value.translate(_NARROW)) for value in literals)
    return _replace(text, re.compile(f"(?P<private>{tokens})", re.ASCII), "[id]")


def _whole_token(value: str) -> str:
    return rf"(?<![A-Za-z0-9])(?<!\d\.){re.escape(value)}(?![A-Za-z0-9]|\.\d)"


def _is_part_of_hash(match: re.Match[str]) -> bool:
    before = re.split("[^0-9a-f]", match.string[max(0, match.start() - 16) : match.start()])[-1]
    after = re.split("[^0-9a-f]", match.string[match.end() : match.end() + 16])[0]
    return match[0].isdigit() and len(before + after) >= 5


def _replace(
    text: str, pattern: re.Pattern[str], placeholder: str, keep: Callable[[re.Match[str]], bool] | None = None
) -> str:
    """Replace the named group of each match, reading full-width characters as their ASCII twins."""
    parts, position = [], 0
    for match in pattern.finditer(text.translate(_NARROW)):
        if not (keep and keep(match)):
            start, end = match.span(match.lastgroup or 0)
            parts += [text[position:start], placeholder]
            position = end
    return "".join([*parts, text[position:]])


def contact_details(text: str) -> Iterator[tuple[str, str]]:
    """The kind and the value of each detail that its shape or its label shows to be one. A bare number is none."""
    text = text.translate(_NARROW)
    for kind, pattern in ("email", _EMAIL), ("phone", _PHONE), ("id", _CITIZEN_ID), ("account", _ACCOUNT):
        yield from ((kind, each[each.lastgroup or 0]) for each in pattern.finditer(text) if not _is_part_of_hash(each))
