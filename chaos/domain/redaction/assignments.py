"""Find the values that credentials' names are given: in JSON, YAML, INI, XML, env files, headers, URLs and commands.

People paste parts of files, inside logs and prose, so nothing is parsed whole. From each name, a bounded stretch is
read on either side. Only what is hidden is read to its end, and it is not read again, which keeps the work linear.
"""

import re
from collections.abc import Iterator

from chaos.domain.redaction.credentials import Assignment, Form, Kind, is_credential, kind_of
from chaos.domain.redaction.spans import Span

_JUDGED_CHARACTERS = 200
_CUE = re.compile(r"pass|pwd|secret|token|key|cookie|auth|sess|sid\b|sig|credential|密码|口令|授权码|密钥|秘钥|令牌")
_NAME_PART = re.compile(r"[\w.-]{0,60}", re.ASCII)
_NAME_END = re.compile(r"[\w-]{0,40}", re.ASCII)
_LINK = re.compile(
    r"""(?P<pair>\\?["']?,?\s{1,40}\\?["']?value\\?["']?[ ]?[:=][ ]{0,3} | ",[ ]?"value":)
      | (?:\\?["']\]?|\*\*|`)?(?::[ ]str)?[ \t]{0,24}
        (?P<sign>=>|:=|=(?!=)|:(?!:)|[是为]|\bis\b)(?:\*\*[ ])?[ \t:]{0,24}
        (?P<below>(?:[|>][+-]?)?\r?\n[ \t]{0,40})?
      | (?P<element>>)(?=[^<\s]{4,500}</)
      | [ ]{1,3} | (?<=[码令钥牌])""",
    re.ASCII | re.VERBOSE,
)
_LIST = re.compile(r"\[(?!secret\])\s{0,80}|- {1,3}")
_NEXT_ITEM = re.compile(r"""\\?["']?(?:,\s{0,80}|[ \t]{0,8}\r?\n[ \t]{0,40}- {1,3})""")
_QUOTED = re.compile(
    r"""(?:[bru]?"((?:[^"\\\n]|\\.){0,2000}+)" | [bru]?'((?:[^'\\\n]|\\.){0,2000}+)'
         | \\"([^"\\\n]{0,2000}+)\\" | `([^`\n]{0,2000}+)` | “([^”\n]{0,2000}+)”)(?!\w)""",
    re.ASCII | re.VERBOSE,
)
_OPEN_QUOTE = re.compile(r"""\\?["'“`](?=\w)|""")
# Up to a space, a closing quote or tag, an escaped line break, a link's target, or the next field.
_BARE = re.compile(r"""(?:(?![;,&][\w.-]{1,40}[=:]|["'`](?!\w)|</|\\[nrt"]|\]\(http)[!-~])*+""", re.ASCII)
_CALL = re.compile(r"(?:[\w.:!?&*$<>-]{1,80}[(\[{]|[(\[{])(?:.{0,200}?[)\]}](?!\w)|(?:.{0,200}[,(\[{])?\r?$)", re.M)
# A word and a number, as people build passwords. The number in a function's name is a width, as in `sha256`.
_CHOSEN = re.compile(r"[A-Za-z!$&*]*+(?:(?!(?:16|32|64|128|256|512)\D)\d\d|[(\[{]\d{4})|[A-Z][a-z]*+\d[(\[{]")
_LINE_START = re.compile(r"""(?:\A|\n|\\n)[ \t#>-]*["']?\Z""")
_LINE_END = re.compile(r"[ \t]{0,40}(?:\r?\n|\\n|\Z| #)")
_COOKIES = re.compile(r"""(?:\\?["'])?([\w.-]{1,80}=(?!=)(?:(?!["'`](?![\w%])|\\["n])[ -~]){8,}+)""", re.ASCII)


def named_credentials(text: str) -> Iterator[Span]:
    """Where they stand, in order. A harmless value is searched too: it may be a name, as in `token password: …`."""
    # This is the one letter whose small form is longer, which would shift every position.
    lowered, position = text.replace("İ", "I").lower(), 0
    while cue := _CUE.search(lowered, position):
        start, position = cue.span()
        if cue[0].isascii():
            position = _end(_NAME_END, text, position)
        if not (link := _LINK.match(text, position)):
            continue
        if cue[0].isascii():
            start -= _end(_NAME_PART, text[max(0, start - 60) : start][::-1], 0)
        if kind := kind_of(text[start:position]):
            for span in _values(text, start, kind, link):
                yield span
                position = span[1]


def _values(text: str, name_start: int, kind: Kind, link: re.Match[str]) -> Iterator[Span]:
    name, position = text[name_start : link.start()], link.end()
    if kind is Kind.COOKIE and (cookies := _COOKIES.match(text, position)):
        yield cookies.span(1)
        return
    opening = _LIST.match(text, position) if link["sign"] else None
    position = opening.end() if opening else position
    # A list is given up after a few harmless items, or each name in it would read it to its end.
    harmless = 0
    while harmless < 3:
        start, end, quoted = _value_at(text, position)
        form = _form(text, name_start, link, end, quoted)
        form = Form.LINE if opening and not quoted and opening[0][0] == "-" else form
        is_chosen = kind is Kind.PASSWORD and _CHOSEN.match(text, start)
        is_code = not (quoted or is_chosen) and _CALL.match(text, start)
        if not is_code and is_credential(Assignment(name, kind, form, text[start:end][:_JUDGED_CHARACTERS])):
            end = end if quoted else _bare_end(text, start, len(text), form)
            yield start, end
        else:
            harmless += 1
        if not (opening and (following := _NEXT_ITEM.match(text, end))):
            return
        position = following.end()


def _value_at(text: str, position: int) -> tuple[int, int, bool]:
    if quoted := _QUOTED.match(text, position):
        return *quoted.span(quoted.lastindex or 0), True
    start = _end(_OPEN_QUOTE, text, position)
    return start, _bare_end(text, start, start + _JUDGED_CHARACTERS), False


def _bare_end(text: str, start: int, limit: int, form: Form = Form.INLINE) -> int:
    """Punctuation after a value belongs to the sentence or the code around it, unless it closes the value's bracket."""
    value = found[0] if (found := _BARE.match(text, start, limit)) else ""
    kept = value if form in (Form.ENV, Form.LINE) else value.rstrip(",;:.)]}")
    closes = any(pair[0] in kept and value.startswith(pair[1], len(kept)) for pair in ("()", "[]", "{}"))
    return start + len(kept) + closes


def _form(text: str, name_start: int, link: re.Match[str], end: int, quoted: bool) -> Form:
    name, before = text[name_start : link.start()], text[max(0, name_start - 60) : name_start]
    is_option = name.startswith("--")
    if not (link["sign"] or link["pair"] or link["element"]):
        return Form.QUOTED if quoted and is_option else Form.INLINE if is_option else Form.LOOSE
    if quoted:
        # "Unexpected token: 'x'" is a sentence about a parser's token.
        in_prose = name == "token" and link[0].startswith(":") and re.search(r"[A-Za-z] \Z", before)
        return Form.INLINE if in_prose else Form.QUOTED
    if link["below"] and not link["below"].startswith(("|", ">")):
        return Form.LOOSE
    if link[0] == "=" and not text.startswith((",", ")"), end):
        return Form.ENV if name.isupper() and not before.endswith(("?", "&")) else Form.FIELD
    if link["element"] or link["pair"]:
        return Form.FIELD
    is_line = _LINE_START.search(before) and _LINE_END.match(text, end) and not name.startswith(("self.", "this."))
    return Form.LINE if is_line and link["sign"] not in ("is", ":=") else Form.INLINE


def _end(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position
