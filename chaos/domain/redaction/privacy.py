"""Remove what identifies a person from text that is about to be published, and keep what a developer needs.

In each pattern, a named group is what is hidden. A match with no such group is passed over, and so is kept.
Every pattern is bounded or anchored at a word's start, so that the work stays linear on hostile input.
ASCII mode matters: in Chinese text a number often follows a character with no space between.
"""

import re
from collections.abc import Iterable, Iterator

from chaos.domain.redaction.spans import Span, as_read, as_written, replaced

SHORTEST_ID = 5
"""QQ's shortest numbers. Anything shorter identifies nobody, and is far likelier a version or a line."""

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
_VERSION = r"(?:v?\d{1,4}(?![\w\xa0])|v?\d+\.[\dx]|[~^<>=]+\d|(?:latest|next|beta|stable|main|master|sha256)\b)"
_DECORATOR = r"[a-z_][\w.]{0,80}+(?:\(.{0,200}+)?\r?\n[ \t]{0,40}+"
_DEFINITION = r"(?:(?:async[ ])?(?:def|class)[ ]\w+[(:]|\w[ -~]{0,200}[{;]\r?(?:\n|\Z))"
# A platform writes a mention as "@", the name with U+00A0 for each of its spaces, and then a space. A typed mention
# may have no space after it, and then ends with its clause.
_MENTION = re.compile(
    rf"""(?=@)(?: (?<=\w)@{_VERSION} | (?<=\[secret\])@
      | (?P<certain>@[^@\n()]{{0,60}}\(\d{{5,12}}\) | @(?=[^ \t\n]{{1,64}}?\xa0)[^ \t\r\n]{{1,100}})
      | (?<=\w)@[\w.-]{{1,64}}+(?![^\x00-\x7f])  # left to `_LOGIN`
      | @(?-i:(?:[a-z\d][a-z\d-]{{0,60}}:?)?[/\\+]{{1,3}}[a-z\d])  # an npm scope, or a stack frame's address
      | @[a-z_][\w.]{{0,80}}(?:\((?:["')]|\w+=)|`) | (?<=\{{)@[a-z]  # a decorator or a tag, in a sentence
      | @(?=(?:{_DECORATOR}@){{0,8}}{_DECORATOR}{_DEFINITION})
      | @(?:\[(?:user|host|id|email|phone)\] | [!-/:-@\[-`{{-~]{{1,8}}+(?![^ \t\r\n])) | (?<=["'$])@["']
      | (?P<likely>@[^ \t\r\n]{{1,64}}?(?=[,.:;!?]{{0,3}}[ ]) | @[^ \t\r\n，。；！？]{{1,64}}) )""",
    _FLAGS,
)
# As a shell's prompt or `ssh` has it. After a package's or an object's name, "@" leads to a version or a hash.
_LOGIN = re.compile(
    rf"""(?<![\w.@-])(?<![^/]/)(?!git@)(?P<login>\w[\w.-]{{0,40}}+@
        (?: \d+(?:\.\d+){{3}} | (?!{_VERSION}|[\da-f]{{6,}}\b|\dx\.|[\w.-]{{1,64}}(?:://|\.service\b|\.socket\b))
            \w(?:[\w.-]{{0,100}}\w)? ))""",
    _FLAGS,
)
# A version may look like an address. A host with no domain counts in a web address, or before a port.
_HOST = re.compile(
    r"""(?:version|版本号?|==)[ :="']{0,4}[\d.]+ | \b(?:localhost[\w.]*|host\.(?:docker|containers)\.internal)
      | (?<![a-z\d])(?<!\d\.)(?P<ipv4>
          (?:10\.\d{1,3}|192\.168|169\.254|172\.(?:1[6-9]|2\d|3[01])|100\.(?:6[4-9]|[7-9]\d|1[01]\d|12[0-7]))
          \.\d{1,3}\.\d{1,3})(?!\d|\.\d{1,5}\.\d)
      | (?<![a-z\d])(?P<ipv6>(?:f[cd][\da-f]{2}|fe80)(?::[\da-f]{0,4}){2,7})(?!\w)
      | (?<![\w.\\-])(?<![^/]/)(?P<internal>(?:[\w-]{1,63}+\.){1,8}
          (?: local(?:domain)? | lan | home\.arpa | svc
            | (?:corp|internal|intra(?:net)?)(?:\.[\w-]{1,63}\.(?:com|net|org|cn|io)(?:\.cn)?)? ))
        (?![\w(-]|\.\w)
      | (?:(?<=http://)|(?<=https://)|(?<=://|t\]@)(?=[\w-]{1,63}+:\d))
        (?P<unqualified>[a-z][a-z\d-]{0,62}+)(?![.@]?\w|:\D)""",
    _FLAGS,
)
# Older accounts and groups have under nine digits, so only their place in a log tells: a field, or beside a nickname.
_LOGGED_ACCOUNT = re.compile(
    r"""(?: (?<![a-z])(?:user|group|self|sender|target|operator|peer|admins?)_?(?:id|uin)\\?["']?[ ]?[:=][ \\"'\[]{0,4}
          | (?:\[群|私聊|群聊|好友)[ :(]{1,2} | message[ ]-?\d{1,12}[ ]from[ ] | (?:group|friend|private)_?message: )
        (?P<field>[1-9]\d{4,10}(?:_\d{5,11})?)(?![a-z\d]|\.\d)
      | \][ ][^\s/][^\n/]{0,40}/(?P<sender>[1-9]\d{4,7})(?=:[ ])
      | (?<=[^\x00-\x7f])(?<![码误常败])[ ]?\((?P<named>[1-9]\d{6,7})\)
      | \((?P<speaker>[1-9]\d{6,7})\)(?=\]|[ ](?:内|的消息))""",
    _FLAGS,
)
# It may be an account or a group. A number is not bare in a tracker's link, in a hash, as a fraction or with a unit.
_BARE_NUMBER = re.compile(
    r"""://(?:[\w-]{1,63}\.)?github(?:usercontent)?\.com/[\w./\#-]* | /(?:issues|pulls?|runs|jobs?|merge_requests)/\d+
      | \#(?:[a-z]{0,20}comment-|note_)\d+ | (?<![a-z\d])(?:0x|(?=\d*+[a-f]))[\da-f]++(?![a-z])
      | (?:(?:exit(?:ed[ ]with)?|error)[ _]?(?:code|status)|退出代?码|错误代?码)[ :=(-]{0,4}\d+
      | (?<!\d)(?<!\d\.)(?P<private>[1-9]\d{8,10})(?!\d|\.\d|[ ]?(?:bytes|[mnu]s)\b|[ ]?字节)""",
    _FLAGS,
)
_CONTACTS = (
    (_EMAIL, "[email]"),
    (_HOME, "[user]"),
    (_FEISHU_ID, "[id]"),
    (_CITIZEN_ID, "[id]"),
    (_INTRODUCED_PHONE, "[phone]"),
    (_PHONE, "[phone]"),
    (_ACCOUNT, "[id]"),
)


def without_contact_details(text: str) -> str:
    """Hide only what surely identifies a person. It is for text that is already public, such as a tracker's."""
    return _without(text, _CONTACTS)


def without_private_details(text: str, ids: Iterable[str] = ()) -> str:
    """Hide whatever may be private. `ids` are the chat's and the people's own, which need no telltale shape."""
    rules = [_CONTACTS[0], (_MENTION, "[user]"), (_LOGIN, "[user]"), *_CONTACTS[1:], (_HOST, "[host]")]
    if literals := sorted({value for value in ids if len(value) >= SHORTEST_ID}, key=len, reverse=True):
        tokens = "|".join(map(_whole_token, literals))
        rules.append((re.compile(f"(?P<private>{tokens})", re.ASCII), "[id]"))
    return _without(text, [*rules, (_LOGGED_ACCOUNT, "[id]"), (_BARE_NUMBER, "[id]")])


def has_private_host(text: str) -> bool:
    return any(_private_parts(_HOST, text))


def contact_details(text: str) -> Iterator[tuple[str, str]]:
    """The kind and the value of each detail that its shape or its label shows to be one. A bare number is none."""
    text = _with_ascii_punctuation(as_read(text))
    for kind, pattern in ("email", _EMAIL), ("phone", _PHONE), ("id", _CITIZEN_ID), ("account", _ACCOUNT):
        yield from ((kind, each[each.lastgroup or 0]) for each in pattern.finditer(text) if not _is_part_of_hash(each))


def _without(text: str, rules: Iterable[tuple[re.Pattern[str], str]]) -> str:
    plain = as_read(text)
    for pattern, placeholder in rules:
        if found := list(_private_parts(pattern, plain)):
            text = replaced(text, as_written(found, text), placeholder)
            plain = as_read(text)
    return text


def _private_parts(pattern: re.Pattern[str], text: str) -> Iterator[Span]:
    # Only a mention needs to tell U+00A0 from a space, and Chinese punctuation from ASCII.
    for match in pattern.finditer(text if pattern is _MENTION else _with_ascii_punctuation(text)):
        if match.lastgroup and not (pattern in (_PHONE, _CITIZEN_ID) and _is_part_of_hash(match)):
            yield match.span(match.lastgroup)


def _with_ascii_punctuation(text: str) -> str:
    for wide, narrow in zip("（），；！？—\u3000\xa0", "(),;!?-  ", strict=True):
        text = text.replace(wide, narrow)
    return text


def _whole_token(value: str) -> str:
    return rf"(?<![A-Za-z0-9])(?<!\d\.){re.escape(_with_ascii_punctuation(as_read(value)))}(?![A-Za-z0-9]|\.\d)"


def _is_part_of_hash(match: re.Match[str]) -> bool:
    before = re.split("[^0-9a-f]", match.string[max(0, match.start() - 16) : match.start()])[-1]
    after = re.split("[^0-9a-f]", match.string[match.end() : match.end() + 16])[0]
    return match[0].isdigit() and len(before + after) >= 5
